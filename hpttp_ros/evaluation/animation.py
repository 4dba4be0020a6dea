"""A GIF of people, their forecasts and what truly followed."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure as Sheet
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from PIL import Image

from hpttp_ros.arrays import Array
from hpttp_ros.evaluation.figures import PATH_TIMES, Figure
from hpttp_ros.evaluation.viewpoint import Viewpoint
from hpttp_ros.skeleton.anatomy import bones

SECONDS = 9.0  # of motion
_PICTURES_A_SECOND = 15
_RADIUS_TIME = 1.5  # s; further ahead, the radius of someone who may turn back covers the whole floor
_SIZE, _DPI = np.array([880, 440]), 100
_STAGE = (0.0, 0.09, 1.0, 0.8)  # left, bottom, width and height, as shares of the picture
_BACKGROUND, _BAR, _GRID, _RADIUS, _QUIET = "#141c28", "#080c14", "#283444", "#144450", "#9aa7b8"
_NOW, _FORECAST, _TRUTH = "#f2f5f9", "#2fd8d0", "#ffab40"
_NO_DITHER: Any = 0  # Ubuntu 22.04's Pillow has no Image.Dither
_HEAD = 0.1  # m
_CIRCLE = np.stack([np.cos(np.linspace(0, 2 * np.pi, 33)), np.sin(np.linspace(0, 2 * np.pi, 33))], axis=1)


def make_gif(scenes: Mapping[float, Sequence[Figure]], joint_names: Sequence[str], source: str, result: str) -> bytes:
    """The last `SECONDS` of the scenes at their own pace, with a line each on their source and on the result."""
    interval = float(np.median(np.diff(list(scenes)))) if len(scenes) > 1 else 1.0
    every = max(1, round(1 / _PICTURES_A_SECOND / interval))
    shown = list(scenes.values())[-round(SECONDS / interval) :: every]
    stage = _Stage([figure for scene in shown for figure in scene], joint_names)
    stage.label(source, result)
    # One palette without dithering keeps still pixels equal from picture to picture, and so the file small.
    palette = _palette()
    first, *rest = (stage.draw(scene).quantize(palette=palette, dither=_NO_DITHER) for scene in shown)
    file = BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=round(1000 * every * interval, -1), loop=0)
    return file.getvalue()


def _palette() -> Image.Image:
    """The colours in use, with the shades between each ink and its ground that smooth the edges."""
    inks = [(_BACKGROUND, ink) for ink in (_GRID, _NOW, _FORECAST, _TRUTH)] + [(_BAR, _QUIET), (_RADIUS, _FORECAST)]
    shades = np.array([np.linspace(to_rgb(ground), to_rgb(ink), 3) for ground, ink in inks])
    palette = Image.new("P", (1, 1))
    palette.putpalette((255 * shades).round().astype(np.uint8).tobytes())
    return palette


class _Stage:
    """A floor that holds all the figures, drawn once, and the layers that are drawn over it for each scene."""

    def __init__(self, figures: Sequence[Figure], joint_names: Sequence[str]) -> None:
        poses = np.array([(one.now, one.true) for one in figures]).swapaxes(0, 1)
        self._viewpoint = viewpoint = Viewpoint(*poses)
        self._head = joint_names.index("head")
        self._bones = [pair for pair in bones(joint_names) if self._head not in pair]
        self._shoulders = [joint_names.index(f"{side}_shoulder") for side in ("left", "right")]
        self._sheet = Sheet(tuple(_SIZE / _DPI), _DPI, facecolor=_BAR)
        self._canvas: Any = FigureCanvasAgg(self._sheet)  # matplotlib leaves it untyped
        self._axes = axes = self._sheet.add_axes(_STAGE, facecolor=_BACKGROUND, xticks=[], yticks=[])
        axes.spines[:].set_visible(False)

        points = viewpoint.project(poses).reshape(-1, 2)
        low, high, pixels = np.nanmin(points, axis=0), np.nanmax(points, axis=0), _SIZE * _STAGE[2:]
        half = pixels * ((high - low + 0.8) / pixels).max() / 2
        left, bottom = (low + high) / 2 - half
        axes.set(xlim=(left, left + 2 * half[0]), ylim=(bottom, bottom + 2 * half[1]))
        self._stroke = float(np.clip(0.018 * pixels[0] / half[0] * 72 / _DPI, 1.2, 3.0))  # pt

        metres = min(round(3 * viewpoint.reach) + 4, 60)
        ticks = np.arange(-metres, metres + 1.0)
        grid = np.stack(np.meshgrid(ticks, ticks), axis=-1) + viewpoint.centre[:2].round()
        floor = [*viewpoint.project(grid), *viewpoint.project(grid.swapaxes(0, 1))]
        axes.add_collection(LineCollection(floor, colors=_GRID, linewidths=0.7), autolim=False)

        self._discs = PolyCollection([], facecolors=_RADIUS, edgecolors="none", antialiaseds=False)
        self._true_paths = LineCollection([], colors=_TRUTH, linewidths=1.3, linestyles=":")
        self._paths = LineCollection([], colors=_FORECAST, linewidths=1.3)
        self._bodies = [
            LineCollection([], colors=colour, linewidths=weight * self._stroke, capstyle="round")
            for colour, weight in ((_FORECAST, 1.2), (_TRUTH, 0.55), (_NOW, 1.2))  # a good forecast must not hide truth
        ]
        self._layers = [self._discs, self._true_paths, self._paths, *self._bodies]
        for layer in self._layers:
            axes.add_collection(layer, autolim=False)

    def label(self, source: str, result: str) -> None:
        keys = [
            Line2D([], [], color=_NOW, linewidth=3, label="now"),
            Line2D([], [], color=_FORECAST, linewidth=3, label="forecast: pose in 1 s, path for 3 s"),
            Patch(color=_RADIUS, label=f"90 % radius, to {_RADIUS_TIME:g} s"),
            Line2D([], [], color=_TRUTH, linewidth=3, label="what happened"),
        ]
        self._sheet.legend(
            handles=keys, loc="center", bbox_to_anchor=(0.5, 0.945), ncol=4, frameon=False, labelcolor=_NOW, fontsize=10
        )
        self._sheet.text(0.018, 0.043, source.replace("$", r"\$"), color=_QUIET, fontsize=10, va="center")
        self._sheet.text(0.982, 0.043, result, color=_NOW, fontsize=10, va="center", ha="right")
        self._canvas.draw()
        self._backdrop = self._canvas.copy_from_bbox(self._sheet.bbox)

    def draw(self, scene: Sequence[Figure]) -> Image.Image:
        project = self._viewpoint.project
        discs = (one.path[:, None] + one.path_radius[:, None, None] * _CIRCLE for one in scene)
        self._discs.set_verts([disc for path in discs for disc in project(path[PATH_TIMES <= _RADIUS_TIME])])
        self._true_paths.set_segments([project(one.true_path) for one in scene])
        self._paths.set_segments([project(one.path) for one in scene])
        kinds = np.array([(one.expected, one.true, one.now) for one in scene]).swapaxes(0, 1)
        for layer, poses in zip(self._bodies, kinds, strict=True):
            layer.set_segments([line for pose in poses for line in self._lines(project(pose))])
        self._canvas.restore_region(self._backdrop)
        for each in self._layers:
            self._axes.draw_artist(each)
        return Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")

    def _lines(self, pose: Array) -> list[Array]:
        head, neck = pose[self._head], pose[self._shoulders].mean(axis=0)
        chin = head + _HEAD * (neck - head) / max(np.linalg.norm(neck - head), _HEAD)
        return [*pose[self._bones,], np.stack([neck, chin]), head + _HEAD * _CIRCLE]
