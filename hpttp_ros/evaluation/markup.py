"""The parts of an HTML page that needs no other file and no network.

The page is built as a tree and never from strings, so a name that holds markup stays text.
"""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from xml.etree.ElementTree import Element, tostring

from hpttp_ros.evaluation.charts import Pen

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 1040px; margin: auto;
  padding: 16px 24px; overflow-wrap: anywhere }
h2 { margin: 1.8em 0 .3em; border-bottom: 1px solid #d5dae1 }
.verdict { font-size: 1.2em }
.note { background: #fff6e0; border-left: 4px solid #e08a00; padding: 8px 14px }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(400px, 100%), 1fr)); gap: 12px 28px }
.key { display: inline-block; margin-right: 1.4em }
.key i { display: inline-block; width: 26px; margin-right: 6px; vertical-align: middle }
.scroll { overflow-x: auto }
img { width: 100%; max-width: 560px }
figure { margin: 0 }
table { border-collapse: collapse; width: 100%; font-size: 14px; font-variant-numeric: tabular-nums;
  overflow-wrap: normal }
caption { text-align: left; color: #59616d }
th, td { padding: 3px 8px; text-align: right; border-bottom: 1px solid #e3e7ec }
th:first-child { text-align: left }
tbody th { font-weight: normal }
summary { cursor: pointer; margin: 8px 0 }
"""


def page(title: str, content: Iterable[Element]) -> bytes:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", content=_POLICY, **{"http-equiv": "Content-Security-Policy"}),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", _STYLE),
    )
    html = tostring(tag("html", head, tag("body", *content), lang="en"), encoding="unicode", method="html")
    return f"<!DOCTYPE html>\n{html}\n".encode(errors="replace")  # a file's name need not be valid text


def table(caption: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> Element:
    head = tag("thead", tag("tr", *(tag("th", title) for title in header)))
    lines = (tag("tr", tag("th", name), *(tag("td", cell) for cell in cells)) for name, *cells in rows)
    return tag("div", tag("table", tag("caption", caption), head, tag("tbody", *lines)), class_="scroll")


def legend(pens: Mapping[str, Pen]) -> Element:
    swatches = {name: tag("i", style=f"border-top: 3px {pen.style} {pen.colour}") for name, pen in pens.items()}
    return tag("p", *(tag("span", swatch, name, class_="key") for name, swatch in swatches.items()))


def pair(*parts: Element) -> Element:
    return tag("div", *parts, class_="pair")


def picture(svg: bytes, description: str) -> Element:
    return tag("img", src=f"data:image/svg+xml;base64,{b64encode(svg).decode()}", alt=description)


def tag(kind: str, /, *content: Element | str, **attributes: str) -> Element:
    element = Element(kind, {name.rstrip("_"): value for name, value in attributes.items()})
    for part in content:
        if isinstance(part, Element):
            element.append(part)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + part
        else:
            element.text = (element.text or "") + part
    return element
