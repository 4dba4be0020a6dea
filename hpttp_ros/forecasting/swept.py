"""The ground that people cover from now on, for planners that have no time axis."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.settings import PlannerSettings
from hpttp_ros.skeleton.anatomy import bones, mirror_order
from hpttp_ros.tracking.resampling import resample

LIMB_RADIUS = 0.15  # m of flesh and clothes around the skeleton
_BODY_INTERVAL, _PATH_INTERVAL = 0.1, 0.2  # s; close enough that a runner leaves no gaps


class Sweep(NamedTuple):
    """Points on the ground, in the fixed frame. People keep the order of their forecasts."""

    seen: Array  # [K, 2]: the skeletons of those in view, now
    soon: Array  # [K, 2]: everyone's skeleton, from now until the lethal time is over
    times: Array  # [T] seconds from now
    paths: Array  # [people, T, 2]
    radius: Array  # [people, T], capped


def nearest_first(forecasts: Sequence[Forecast], robot: Array | None) -> list[Forecast]:
    """Without a robot, nearest to the fixed frame's origin."""
    place = (0.0, 0.0) if robot is None else robot[:2].tolist()
    return sorted(forecasts, key=lambda forecast: math.dist(forecast.path[0].tolist(), place))


def sweep(forecasts: Sequence[Forecast], now: float, settings: PlannerSettings) -> Sweep:
    """The forecasts of one step, read from `now`: people have moved on since the frame was taken."""
    if not forecasts:
        return Sweep(np.zeros((0, 2)), np.zeros((0, 2)), np.zeros(0), np.zeros((0, 0, 2)), np.zeros((0, 0)))
    first = forecasts[0]
    now = min(max(now, first.stamps[0]), first.path_stamps[-1])
    paths, radii = np.array([one.path for one in forecasts]), np.array([one.path_radius for one in forecasts])
    courses = np.dstack([paths, radii]).swapaxes(0, 1)
    poses = np.array([one.positions for one in forecasts]).swapaxes(0, 1)

    def course_at(stamps: Array) -> Array:
        return resample(first.path_stamps, courses, np.minimum(stamps, first.path_stamps[-1]), np.inf)

    stamps = now + np.linspace(0, settings.lethal_time, round(settings.lethal_time / _BODY_INTERVAL) + 1)
    held = np.minimum(stamps, first.stamps[-1])
    joints = resample(first.stamps, poses, held, np.inf)[..., :2]
    if stamps[-1] > held[-1]:  # past the last pose, the body follows the path
        joints = joints + (course_at(stamps) - course_at(held))[:, :, None, :2]
    bodies = _filling(first.joint_names) @ joints
    seen = bodies[0, [one.state != "coasting" for one in forecasts]]

    times = np.arange(0, first.path_stamps[-1] - now + _PATH_INTERVAL / 2, _PATH_INTERVAL)
    ahead = course_at(now + times).swapaxes(0, 1)
    radius = np.minimum(ahead[..., 2], settings.radius_cap)
    return Sweep(seen.reshape(-1, 2), bodies.reshape(-1, 2), times, ahead[..., :2], radius)


def lethal_cells(swept: Sweep, robot: Array | None, robot_radius: float, resolution: float) -> Array:
    """[2, K] whole numbers, with repeats: cell (i, j) reaches from (i, j) to (i + 1, j + 1) times the resolution.

    A forecast is left off the robot's footprint, where it would forbid every move, even out of the way.
    """
    cells = _cells_under(swept.soon, resolution)
    if robot is not None:
        across, along = cells - (robot[:2, None] / resolution - 0.5)
        underfoot = across**2 + along**2 < (robot_radius / resolution + 1) ** 2
        if underfoot.any():
            cells = np.hstack([cells.compress(~underfoot, axis=1), _cells_under(swept.seen, resolution)])
    return cells


def distinct(cells: Array) -> Array:
    """[K, 2] whole numbers without the repeats. Each row is sorted as one number, which is far faster."""
    if np.abs(cells).max(initial=0) >= 2**31:  # as in a map frame whose eastings start with the zone's number
        return np.unique(cells.astype(np.int64), axis=0)
    keys = np.sort(np.ascontiguousarray(cells, np.int32).view(np.int64).ravel())
    return np.append(keys[:1], keys[1:][keys[1:] != keys[:-1]]).view(np.int32).reshape(-1, 2)


@lru_cache
def _filling(joint_names: tuple[str, ...]) -> Array:
    """[points, J] weights: the joints, points along the bones and the middle, or someone lying would have holes."""
    twins = [(one, twin) for one, twin in enumerate(mirror_order(joint_names)) if one < twin]
    pairs, joints = np.array(list({*bones(joint_names), *twins}), dtype=int).reshape(-1, 2), np.eye(len(joint_names))
    return np.vstack([joints, joints[pairs].mean(axis=1), joints.mean(axis=0)])


def _cells_under(points: Array, resolution: float) -> Array:
    centres = np.ascontiguousarray(distinct(np.floor(points / resolution)).T)
    return np.asarray(centres[:, None] + _limb(resolution)[..., None]).reshape(2, -1)


@lru_cache
def _limb(resolution: float) -> Array:
    """[2, K] steps to the cells around a point."""
    reach = LIMB_RADIUS / resolution + 1e-6
    steps = np.indices((2 * int(reach) + 1,) * 2).reshape(2, -1) - int(reach)
    return np.asarray(steps[:, np.hypot(*steps) <= reach])
