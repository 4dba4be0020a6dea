"""The report's pictures, as SVG. No name from a recording or a file enters them."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure as Sheet

from hpttp_ros.arrays import Array
from hpttp_ros.evaluation.figures import PATH_TIMES, Figure
from hpttp_ros.evaluation.horizons import POSE_HORIZONS
from hpttp_ros.evaluation.viewpoint import Viewpoint
from hpttp_ros.skeleton.anatomy import bones

NOW, FORECAST, TRUTH = "#1c2430", "#0072b2", "#e08a00"
_GRID = "#e3e7ec"


class Pen(NamedTuple):
    colour: str
    style: str = "solid"  # or dashed, or dotted: words that CSS shares


Series = Mapping[Pen, Sequence[float | None]]


def line_chart(series: Series, ticks: Sequence[str], across: str, up: str, aim: float | None = None) -> bytes:
    """With an aim, the values are percentages."""
    sheet, axes = _chart(ticks, across, up)
    for rank, (pen, values) in enumerate(series.items()):
        size = np.interp(rank, [0, len(series)], [8, 2])  # later dots do not hide earlier ones
        axes.plot(np.array(values, float), color=pen.colour, linestyle=pen.style, marker="o", markersize=size)
    if aim is None:
        axes.set_ylim(bottom=0)
    else:
        axes.axhline(aim, color=NOW, linewidth=0.8)
        axes.set_ylim(max(min(axes.get_ylim()[0], 70), -2), 102)
    return _svg(sheet)


def bar_chart(series: Series, ticks: Sequence[str], across: str, up: str) -> bytes:
    sheet, axes = _chart(ticks, across, up)
    width = min(0.8, len(ticks) / 2) / len(series)
    for rank, (pen, values) in enumerate(series.items()):
        places = np.arange(len(ticks)) + (rank - (len(series) - 1) / 2) * width
        axes.bar(places, np.nan_to_num(np.array(values, float)), 0.9 * width, color=pen.colour)
    return _svg(sheet)


def _chart(ticks: Sequence[str], across: str, up: str) -> tuple[Sheet, Axes]:
    sheet = Sheet((5.2, 3.1))
    axes = sheet.add_axes((0.13, 0.16, 0.85, 0.8), xlabel=across, ylabel=up, axisbelow=True)
    axes.set_xticks(range(len(ticks)))
    axes.set_xticklabels(ticks, fontsize=9 if len(ticks) < 6 else 7)
    axes.set_xlim(-0.5, len(ticks) - 0.5)
    axes.grid(axis="y", color=_GRID)
    axes.spines[["top", "right"]].set_visible(False)
    return sheet, axes


def moment_chart(figure: Figure, joint_names: Sequence[str]) -> bytes:
    """The poses from the side, and the paths from above."""
    sheet = Sheet((5.2, 2.6))
    side, above = sheet.add_axes((0.0, 0.03, 0.58, 0.94)), sheet.add_axes((0.67, 0.17, 0.32, 0.78))
    viewpoint = Viewpoint(np.array([figure.now, figure.true]), np.array([figure.expected, figure.now]))
    for pose, colour in ((figure.now, NOW), (figure.expected, FORECAST), (figure.true, TRUTH)):
        points = viewpoint.project(pose)
        side.add_collection(LineCollection(list(points[bones(joint_names),]), colors=colour, linewidths=1.8))
        side.scatter(points[:, 0], points[:, 1], s=[110 if name == "head" else 6 for name in joint_names], color=colour)
    side.margins(0.08)
    side.set_aspect("equal", "datalim")
    side.set_axis_off()
    _draw_paths(above, figure)
    return _svg(sheet)


def _draw_paths(axes: Axes, figure: Figure) -> None:
    start, then = figure.path[0], int(np.abs(PATH_TIMES - POSE_HORIZONS[-1]).argmin())
    turn = np.linspace(0, 2 * np.pi, 49)
    circle: Array = figure.path[then] + figure.path_radius[then] * np.stack([np.cos(turn), np.sin(turn)], axis=1)
    axes.fill(*(circle - start).T, color=FORECAST, alpha=0.2, linewidth=0)
    end = 1 + np.flatnonzero(~np.isnan(figure.true_path[:, 0])).max(initial=then)
    for path, colour in ((figure.path, FORECAST), (figure.true_path, TRUTH)):
        axes.plot(*(path[:end] - start).T, color=colour, marker="o", markersize=4, markevery=[then])
    axes.plot(0, 0, "o", color=NOW, markersize=4)
    axes.set_aspect("equal", "datalim")
    axes.set_xlabel("From above, m", fontsize=9)
    axes.tick_params(labelsize=8)
    axes.grid(color=_GRID)


def _svg(sheet: Sheet) -> bytes:
    file = BytesIO()
    sheet.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()
