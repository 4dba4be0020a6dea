"""The times ahead at which forecasts are scored, and forecasts read at those times."""

from collections.abc import Sequence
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
    pose, path = still.pose.copy(), still.path.copy()
    pose_radius, path_radius = np.zeros(pose.shape[:-1]), np.zeros(path.shape[:-1])
    answered = [forecast is not None for forecast in forecasts]
    if given := [forecast for forecast in forecasts if forecast is not None]:
        # Laid end to end on one timeline, they are all read in one call.
        starts = _APART * np.arange(len(given))
        shifts = starts - stamps[answered]

        def read(timeline: str, values: str, horizons: Array) -> Array:
            times = np.concatenate([getattr(one, timeline) + shift for one, shift in zip(given, shifts, strict=True)])
            joined = np.concatenate([getattr(one, values) for one in given])
            return resample(times, joined, starts[:, None] + horizons, max_gap=_APART / 2)

        pose[answered] = read("stamps", "positions", POSE_HORIZONS)
        pose_radius[answered] = read("stamps", "radius", POSE_HORIZONS)
        path[answered] = read("path_stamps", "path", PATH_HORIZONS)
        path_radius[answered] = read("path_stamps", "path_radius", PATH_HORIZONS)
    return Future(pose, path, pose_radius, path_radius)
