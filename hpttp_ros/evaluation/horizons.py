"""The times ahead at which forecasts are scored, and forecasts read at those times."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.tracking.resampling import resample

POSE_HORIZONS = np.array([0.2, 0.4, 0.6, 0.8, 1.0])  # s
PATH_HORIZONS = np.array([1.0, 2.0, 3.0])  # s
_APART = 1000.0  # s; far longer than any forecast


class Future(NamedTuple):
    """What follows each of N moments, in truth or by some method. Only a forecaster gives a radius."""

    pose: Array  # [N, pose horizons, J, 3]
    path: Array  # [N, path horizons, 2]
    pose_radius: Array | None = None  # [N, pose horizons, J]
    path_radius: Array | None = None  # [N, path horizons]


def at_horizons(forecasts: Sequence[Forecast | None], stamps: Array, still: Future) -> Future:
    """The forecasts made at the stamps. One that is missing counts as `still`, with a radius of nothing."""
    pose, path = still.pose.copy("K"), still.path.copy("K")
    pose_radius, path_radius = np.zeros_like(pose[..., 0]), np.zeros_like(path[..., 0])
    answered = np.array([forecast is not None for forecast in forecasts])
    if given := [forecast for forecast in forecasts if forecast is not None]:
        read = _reader([one.stamps for one in given], stamps[answered], POSE_HORIZONS)
        pose[answered] = read([one.positions for one in given])
        pose_radius[answered] = read([one.radius for one in given])
        read = _reader([one.path_stamps for one in given], stamps[answered], PATH_HORIZONS)
        path[answered] = read([one.path for one in given])
        path_radius[answered] = read([one.path_radius for one in given])
    return Future(pose, path, pose_radius, path_radius)


def _reader(timelines: list[Array], stamps: Array, horizons: Array) -> Callable[[list[Array]], Array]:
    """Laid end to end on one timeline, the forecasts are all read in one call."""
    starts = _APART * np.arange(len(stamps))
    times = np.concatenate(timelines) + np.repeat(starts - stamps, list(map(len, timelines)))
    return lambda values: resample(times, np.concatenate(values), starts[:, None] + horizons, max_gap=_APART / 2)
