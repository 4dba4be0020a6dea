"""The times ahead at which forecasts are scored, and forecasts read at those times."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.tracking.resampling import resample_each

POSE_HORIZONS = np.array([0.2, 0.4, 0.6, 0.8, 1.0])  # s
PATH_HORIZONS = np.array([1.0, 2.0, 3.0])  # s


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
        times, ahead = [one.stamps for one in given], stamps[answered, None] + POSE_HORIZONS
        pose[answered] = resample_each(times, [one.positions for one in given], ahead, np.inf)
        pose_radius[answered] = resample_each(times, [one.radius for one in given], ahead, np.inf)
        times, ahead = [one.path_stamps for one in given], stamps[answered, None] + PATH_HORIZONS
        path[answered] = resample_each(times, [one.path for one in given], ahead, np.inf)
        path_radius[answered] = resample_each(times, [one.path_radius for one in given], ahead, np.inf)
    return Future(pose, path, pose_radius, path_radius)
