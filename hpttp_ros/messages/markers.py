"""Forecasts drawn for RViz and Foxglove."""

import colorsys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from hpttp_ros.arrays import Array
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.messages.forecasts import on_ground
from hpttp_ros.messages.spares import Spares, set_positions
from hpttp_ros.messages.stamps import stamp_fields
from hpttp_ros.skeleton.anatomy import bones

_POSE_OPACITIES = (0.6, 0.4, 0.25)  # of the future poses, evenly spaced up to the last
_RING_OPACITIES = (0.8, 0.55, 0.35)  # of the path's radius, likewise; filled discs would hide the costmap
_CIRCLE = np.array([[np.cos(angle), np.sin(angle), 0] for angle in np.linspace(0, 2 * np.pi, 25)])
_CROWD_COLOUR = ColorRGBA(r=0.8, g=0.8, b=0.8, a=1.0)
_GOLDEN_RATIO = 0.618034  # as a step in hue, it keeps any run of track numbers far apart


class _Lines(NamedTuple):
    """One part of everyone's picture."""

    name: str
    corners: Array  # [people, N, 3]
    width: float
    opacity: float = 1.0
    ends: Sequence[int] = ()  # the corners of separate lines, in pairs; without them, one line goes through all


def make_markers(
    forecasts: Sequence[Forecast],
    header: Header,
    lifetime: float,
    crowd: Sequence[Forecast] = (),
    spares: Spares | None = None,
) -> MarkerArray:
    """Replaces all earlier markers. The lifetime clears these too, should no others follow. A crowd is only dots."""
    spares, duration = spares or Spares(), Duration(**stamp_fields(lifetime))
    parts = [*(_line_markers(lines, spares) for lines in _lines(forecasts)), _labels(forecasts, spares)]
    markers = []
    for forecast, *picture in zip(forecasts, *parts, strict=True):
        rgb = colorsys.hsv_to_rgb(forecast.person * _GOLDEN_RATIO % 1, 0.55, 1.0)
        for marker in picture:
            marker.id, colour = int(forecast.person), marker.color
            colour.r, colour.g, colour.b = rgb
        markers += picture
    if crowd:
        markers.append(_dots(crowd, spares))
    for marker in markers:
        marker.header, marker.lifetime = header, duration
    return MarkerArray(markers=[Marker(header=header, action=Marker.DELETEALL), *markers])


def _lines(forecasts: Sequence[Forecast]) -> Iterator[_Lines]:
    if not forecasts:
        return
    poses, ends = np.array([one.positions for one in forecasts]), np.ravel(bones(forecasts[0].joint_names)).tolist()
    yield _Lines("body", poses[:, 0], 0.04, ends=ends)
    for rank, index, opacity in _spread(poses.shape[1], _POSE_OPACITIES):
        yield _Lines(f"pose_{rank}", poses[:, index], 0.025, opacity, ends)

    paths = on_ground(np.array([one.path for one in forecasts]))
    radii = np.array([one.path_radius for one in forecasts])
    yield _Lines("path", paths, 0.03)
    for rank, index, opacity in _spread(paths.shape[1], _RING_OPACITIES):
        yield _Lines(f"radius_{rank}", paths[:, index, None] + radii[:, index, None, None] * _CIRCLE, 0.02, opacity)


def _spread(length: int, opacities: Sequence[float]) -> Iterator[tuple[int, int, float]]:
    for rank, opacity in enumerate(opacities, start=1):
        yield rank, round(rank * (length - 1) / len(opacities)), opacity


def _line_markers(lines: _Lines, spares: Spares) -> list[Marker]:
    markers = spares.take(Marker, len(lines.corners), lines.name)
    for place, (marker, corners) in enumerate(zip(markers, lines.corners, strict=True)):
        set_positions(points := spares.take(Point, len(corners), (lines.name, place)), corners)
        marker.ns, marker.scale.x, marker.color.a = lines.name, lines.width, lines.opacity
        marker.type = Marker.LINE_LIST if lines.ends else Marker.LINE_STRIP
        marker.points = [points[end] for end in lines.ends] or points
    return markers


def _labels(forecasts: Sequence[Forecast], spares: Spares) -> list[Marker]:
    markers = spares.take(Marker, len(forecasts), "label")
    overhead = np.array([(*one.path[0], one.positions[0, :, 2].max() + 0.3) for one in forecasts])
    set_positions((marker.pose.position for marker in markers), overhead)
    for marker, forecast in zip(markers, forecasts, strict=True):
        marker.ns, marker.type, marker.scale.z, marker.color.a = "label", Marker.TEXT_VIEW_FACING, 0.3, 1.0
        marker.text = f"{forecast.person}{'?' if forecast.state == 'coasting' else ''}"
    return markers


def _dots(crowd: Sequence[Forecast], spares: Spares) -> Marker:
    points, size = spares.take(Point, len(crowd), "crowd"), Vector3(x=0.3, y=0.3, z=0.3)
    set_positions(points, np.array([one.positions[0] for one in crowd]).mean(axis=1))
    return Marker(ns="crowd", type=Marker.SPHERE_LIST, scale=size, color=_CROWD_COLOUR, points=points)
