"""A summary of scores as one HTML page."""

from collections.abc import Iterator, Mapping
from itertools import chain, product
from typing import Any
from xml.etree.ElementTree import Element

from hpttp_ros.evaluation.charts import FORECAST, NOW, TRUTH, Pen, Series, bar_chart, line_chart, moment_chart
from hpttp_ros.evaluation.markup import legend, page, pair, picture, table, tag
from hpttp_ros.evaluation.moments import STILL
from hpttp_ros.evaluation.scoring import SPEEDS, Scores
from hpttp_ros.evaluation.tables import notes, verdict
from hpttp_ros.evaluation.tally import MPJPE, PATH_COVERED, PATH_ERROR, POSE_COVERED, Metric

Group = Mapping[str, Any]  # `forecasts` and `methods`, as in the JSON

_AIM = 90  # % of truth within the radius
_PEOPLE_SHOWN = 20
_UNCHARTED = STILL  # it is so far off that it would flatten every other line
_BASELINE_PENS = {
    "constant_velocity": Pen("#a0a7b1", "dashed"),
    "smoothed_velocity": Pen("#59616d", "dashed"),
}
_COLOURS = ("#009e73", "#0072b2", "#cc79a7", "#d55e00", "#56b4e9", "#e69f00")  # distinct to the colour-blind too


def html_report(summary: Mapping[str, Any], scores: Scores) -> bytes:
    """`summary` is what the JSON holds. `scores` lends the worst moments."""
    sections = _opening(summary, scores.featured), _errors(summary), _calibration(summary), _worst(scores)
    return page("Forecast report", chain(*sections, _sources(summary)))


def _opening(summary: Mapping[str, Any], featured: str) -> Iterator[Element]:
    yield tag("h1", "Forecast report")
    yield tag("p", tag("b", featured), f". {verdict(summary, featured)}.", class_="verdict")
    counts = f"Moments scored: {summary['forecasts']}. People: {len(summary['by_person'])}."
    yield tag("p", f"{counts} Recordings: {len(summary['recordings'])}. ", *(f"{line}. " for line in notes(summary)))
    truth = (
        " A forecast is compared with what the tracker reported later, not with where the person really was. "
        "The tracker's noise counts as error, and its steady mistakes do not."
    )
    yield tag("p", tag("b", "Truth is the tracker's own."), truth, class_="note")
    yield from (tag("p", warning, class_="note") for warning in summary["warnings"])


def _errors(summary: Mapping[str, Any]) -> Iterator[Element]:
    pens = _pens(summary)
    # Short visits leave the far path without truth.
    known = [ms for ms, mean in summary["methods"][_UNCHARTED][PATH_ERROR.key].items() if mean is not None]
    path_ms = int(known[-1]) if known else PATH_ERROR.milliseconds[0]
    yield tag("h2", "Error by horizon")
    yield legend(pens)
    yield pair(
        _by_horizon(summary, pens, MPJPE, "Joint error, mm"), _by_horizon(summary, pens, PATH_ERROR, "Path error, mm")
    )

    yield tag("h2", "Error by person")
    people = sorted(summary["by_person"].items(), key=lambda item: -item[1]["forecasts"])
    yield _group_table(dict(people[:_PEOPLE_SHOWN]), "Person")
    if rest := dict(people[_PEOPLE_SHOWN:]):
        yield tag("details", tag("summary", f"{len(rest)} more, with fewer moments"), _group_table(rest, "Person"))

    speeds = ", ".join(f"{name} from {least:g} m/s" for name, least in SPEEDS.items())
    watched = "How long that person had been in view. Compare methods within a group, since the motion differs too."
    for groups, title, about in (
        (summary["by_speed"], "Speed", f"Over the last second: {speeds}."),
        (summary["by_time_watched"], "Time watched", watched),
    ):
        yield tag("h2", f"Error by {title.lower()}")
        yield tag("p", about)
        yield legend(pens)
        charts = {
            "Joint error at 1 s, mm": (MPJPE, 1000),
            f"Path error at {path_ms / 1000:g} s, mm": (PATH_ERROR, path_ms),
        }
        yield pair(
            *(
                picture(bar_chart(_by_group(groups, pens, *what), list(groups), title, up), f"{up}, by {title.lower()}")
                for up, what in charts.items()
            )
        )
        yield _group_table(groups, title)


def _calibration(summary: Mapping[str, Any]) -> Iterator[Element]:
    pens = {name: pen for name, pen in _pens(summary).items() if POSE_COVERED.key in summary["methods"][name]}
    yield tag("h2", "Calibration")
    yield tag("p", f"The radius should hold {_AIM} % of true positions. Under that line, it promises too much.")
    yield legend(pens)
    charts = [
        _by_horizon(summary, pens, POSE_COVERED, "Joints covered, %", _AIM),
        _by_horizon(summary, pens, PATH_COVERED, "Path covered, %", _AIM),
    ]
    for groups, title in ((summary["by_speed"], "Speed"), (summary["by_time_watched"], "Time watched")):
        chart = line_chart(_by_group(groups, pens, POSE_COVERED, 1000), list(groups), title, "Covered at 1 s, %", _AIM)
        charts.append(picture(chart, f"Joints covered at 1 s, by {title.lower()}"))
    yield pair(*charts)


def _worst(scores: Scores) -> Iterator[Element]:
    yield tag("h2", "The worst moments")
    about = "by joint error at 1 s. Paths run while there is truth, for up to 3 s, with a dot and the radius at 1 s."
    yield tag("p", f"Those of {scores.featured}, {about}")
    yield legend({"now": Pen(NOW), "forecast for 1 s later": Pen(FORECAST), "what the tracker then saw": Pen(TRUTH)})
    yield pair(
        *(
            tag(
                "figure",
                tag("figcaption", tag("b", f"{error:.0f} mm"), f": {person}, {seconds:.1f} s into the recording"),
                picture(moment_chart(figure, scores.joint_names), "The forecast beside what happened"),
            )
            for error, person, seconds, figure in scores.worst
        )
    )


def _sources(summary: Mapping[str, Any]) -> Iterator[Element]:
    yield tag("h2", "What ran")
    listed = (
        tag("li", f"{name}: {topic}" if (topic := summary["topics"].get(name)) else name)
        for name in summary["recordings"]
    )
    yield tag("details", tag("summary", "Recordings"), tag("ul", *listed))
    columns = summary.get("settings_by_file") or {"Value": summary["settings"]}
    rows = ([name, *(str(one[name]) for one in columns.values())] for name in next(iter(columns.values())))
    yield tag("details", tag("summary", "Settings"), table("", ["Setting", *columns], rows))


def _pens(summary: Mapping[str, Any]) -> dict[str, Pen]:
    others = [name for name in summary["methods"] if name not in (*_BASELINE_PENS, _UNCHARTED)]
    pens = (Pen(colour, style) for style, colour in product(("solid", "dashed", "dotted"), _COLOURS))
    return _BASELINE_PENS | dict(zip(others, pens, strict=False))


def _by_horizon(group: Group, pens: Mapping[str, Pen], metric: Metric, title: str, aim: float | None = None) -> Element:
    values = {name: list(means[metric.key].values()) for name, means in group["methods"].items() if metric.key in means}
    ticks = [f"{ms / 1000:g} s" for ms in metric.milliseconds]
    chart = line_chart({pen: values[name] for name, pen in pens.items()}, ticks, "Horizon", title, aim)
    figures = table("", [title, *ticks], ([name, *map(_whole, line)] for name, line in values.items()))
    return tag("div", picture(chart, f"{title}, by horizon"), figures)


def _by_group(groups: Mapping[str, Group], pens: Mapping[str, Pen], metric: Metric, ms: int) -> Series:
    return {
        pen: [group["methods"][name][metric.key][str(ms)] for group in groups.values()] for name, pen in pens.items()
    }


def _group_table(groups: Mapping[str, Group], title: str) -> Element:
    methods = list(next(iter(groups.values()))["methods"])
    rows = (
        [name, str(group["forecasts"]), *(_whole(group["methods"][method][MPJPE.key]["1000"]) for method in methods)]
        for name, group in groups.items()
    )
    return table("Joint error at 1 s, mm", [title, "Moments", *methods], rows)


def _whole(value: float | None) -> str:
    return "-" if value is None else f"{value:.0f}"
