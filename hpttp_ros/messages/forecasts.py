"""Forecasts as the points of `~/tracks`, `~/forecasts` and `~/paths`."""

from collections.abc import Sequence

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.messages.cloud import SKELETON_FIELDS, XYZ, encode_skeletons, make_points

_FUTURE = [("t", "<f4"), ("radius", "<f4")]  # seconds after the header's stamp; metres
POSE_FIELDS = [*SKELETON_FIELDS, *_FUTURE]
PATH_FIELDS = [*XYZ, ("person", "<u4"), *_FUTURE]


def track_points(forecasts: Sequence[Forecast], doubtful: bool = False) -> Array:
    """A doubtful frame is one that nothing should be learned from."""
    return encode_skeletons({forecast.person: forecast.observed for forecast in forecasts}, doubtful=doubtful)


def pose_points(forecasts: Sequence[Forecast]) -> Array:
    """In the order person, time, joint."""
    if not forecasts:
        return make_points(POSE_FIELDS, np.zeros((0, 3)))
    return make_points(
        POSE_FIELDS,
        np.array([forecast.positions for forecast in forecasts]),
        person=np.array([forecast.person for forecast in forecasts])[:, None, None],
        joint=np.arange(len(forecasts[0].joint_names)),
        t=_elapsed([forecast.stamps for forecast in forecasts])[..., None],
        radius=np.array([forecast.radius for forecast in forecasts]),
    )


def path_points(forecasts: Sequence[Forecast]) -> Array:
    """In the order person, time."""
    if not forecasts:
        return make_points(PATH_FIELDS, np.zeros((0, 3)))
    return make_points(
        PATH_FIELDS,
        on_ground(np.array([forecast.path for forecast in forecasts])),
        person=np.array([forecast.person for forecast in forecasts])[:, None],
        t=_elapsed([forecast.path_stamps for forecast in forecasts]),
        radius=np.array([forecast.path_radius for forecast in forecasts]),
    )


def _elapsed(timelines: list[Array]) -> Array:
    stamps = np.array(timelines)
    return np.asarray(stamps - stamps[:, :1], np.float32)


def on_ground(path: Array) -> Array:
    """[..., 2] to [..., 3], at z = 0."""
    return np.concatenate([path, np.zeros_like(path[..., :1])], axis=-1)
