"""One person at one moment, ready to be drawn."""

from typing import NamedTuple

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.evaluation.horizons import PATH_HORIZONS, POSE_HORIZONS
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.skeleton.anatomy import hips
from hpttp_ros.tracking.resampling import resample
from hpttp_ros.tracking.runs import Run

PATH_TIMES = np.linspace(0, PATH_HORIZONS[-1], 61)


class Figure(NamedTuple):
    """Poses are [J, 3], and NaN where unseen."""

    now: Array
    expected: Array  # at the longest pose horizon
    true: Array
    path: Array  # [points, 2]
    path_radius: Array  # [points]
    true_path: Array


def figure_of(run: Run, stamp: float, forecast: Forecast) -> Figure:
    times = stamp + np.array([0, POSE_HORIZONS[-1]])
    now, true = resample(*run, times)
    expected = resample(forecast.stamps, forecast.positions, times, max_gap=np.inf)[-1]
    times = stamp + PATH_TIMES
    path, radius = (
        resample(forecast.path_stamps, values, times, max_gap=np.inf)
        for values in (forecast.path, forecast.path_radius)
    )
    true_path = resample(*run, times)[:, hips(forecast.joint_names), :2].mean(axis=1)
    return Figure(now, expected, true, path, radius, true_path)
