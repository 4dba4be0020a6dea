"""Tables that read well in a terminal and can be pasted into a page."""

from collections.abc import Callable, Iterable, Sequence


def markdown_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], justify: Callable[[str, int], str] = str.ljust
) -> str:
    lines = [header, ["---"] * len(header), *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(f"| {' | '.join(map(justify, line, widths))} |" for line in lines)
