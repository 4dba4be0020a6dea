"""A summary of scores as text."""

from collections.abc import Mapping, Sequence
from typing import Any

from hpttp_ros.evaluation.scoring import SPEEDS
from hpttp_ros.evaluation.tally import MPBLE, MPJPE, P_MPJPE, PATH_COVERED, PATH_ERROR, PCK, POSE_COVERED, Metric

_POSE_COLUMNS = [one._replace(milliseconds=(400, 1000)) for one in (MPJPE, P_MPJPE, PCK, MPBLE, POSE_COVERED)]
_LEGEND = (
    "Errors are in mm, by horizon in ms; truth is the recording itself. Covered: the share of truth within the radius."
)


def headline(summary: Mapping[str, Any]) -> str:
    """The error of poses and paths at every horizon."""
    return _table("Error in mm, by horizon in ms", summary, [MPJPE, PATH_ERROR])


def verdict(summary: Mapping[str, Any], method: str) -> str:
    """One line that sets a method beside the better straight line."""
    errors = {name: means[MPJPE.key]["1000"] for name, means in summary["methods"].items()}
    if errors[method] is None:
        return "No joint was seen again 1 s after its forecast"
    straight = min(errors["constant_velocity"], errors["smoothed_velocity"])
    return f"Joint error at 1 s: {errors[method]:.0f} mm, against {straight:.0f} mm for a straight line"


def full_report(summary: Mapping[str, Any]) -> str:
    """Every group's table, with the overall ones last, where a terminal leaves them in view."""
    groups = {f"Person {person}": group for person, group in summary["by_person"].items()}
    groups |= {f"Speed: {name}, from {SPEEDS[name]} m/s": group for name, group in summary["by_speed"].items()}
    groups |= {f"Watched for {name}": group for name, group in summary["by_time_watched"].items()}
    groups["Overall"] = summary
    tables = [_table(title, group, [*_POSE_COLUMNS, PATH_ERROR, PATH_COVERED]) for title, group in groups.items()]
    return "\n\n".join([_LEGEND, *tables, headline(summary)])


def notes(group: Mapping[str, Any]) -> list[str]:
    """What a reader must know beside the figures."""
    lines = [
        f"{method} gave no forecast {means['unanswered']} times, which count as standing still"
        for method, means in group["methods"].items()
        if means.get("unanswered")
    ]
    if delay := group.get("delay_ms"):
        lines.append(
            f"Recorded forecasts came {delay['mean']:.0f} ms after their stamps, and {delay['max']:.0f} at most"
        )
    return lines


def _table(title: str, group: Mapping[str, Any], columns: Sequence[Metric]) -> str:
    methods = group["methods"]
    rows = [["", *(metric.title for metric in columns)], ["", *(_cells(metric.milliseconds) for metric in columns)]]
    for method, means in methods.items():
        values = ([means.get(metric.key, {}).get(str(ms)) for ms in metric.milliseconds] for metric in columns)
        rows.append([method, *map(_cells, values)])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = [" |".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]
    return "\n".join([f"{title} ({group['forecasts']} forecasts)", *lines, *notes(group)])


def _cells(values: Sequence[float | None]) -> str:
    return "".join("    -" if value is None else f" {value:4.0f}" for value in values)
