"""The forecast for someone who is no longer seen."""

from dataclasses import replace

import numpy as np

from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.tracking.resampling import resample

FAR = 100.0  # s; later than anyone coasts


def coast(last: Forecast, stamp: float) -> Forecast:
    """Their last forecast, read further on. Past its end the body follows the path, and the radius keeps growing."""
    unseen = stamp - last.stamps[0]
    pose_times, path_times = last.stamps - last.stamps[0], last.path_stamps - last.stamps[0]
    course = np.column_stack([last.path, last.path_radius])  # x, y and radius
    rates = (course[-1] - course[len(course) // 2]) / (path_times[-1] - path_times[len(course) // 2])
    rates[2] = last.path_radius[-1] / path_times[-1]
    course, course_times = np.vstack([course, course[-1] + FAR * rates]), np.append(path_times, path_times[-1] + FAR)

    held_times = np.minimum(pose_times + unseen, pose_times[-1])
    wanted, held = resample(course_times, course, np.array([pose_times + unseen, held_times]), np.inf)
    path = resample(course_times, course, path_times + unseen, np.inf)
    return replace(
        last,
        state="coasting",
        observed=np.full_like(last.observed, np.nan),
        stamps=stamp + pose_times,
        positions=resample(pose_times, last.positions, held_times, np.inf) + ((wanted - held) * [1, 1, 0])[:, None],
        radius=resample(pose_times, last.radius, held_times, np.inf) + (wanted - held)[:, 2:],
        path_stamps=stamp + path_times,
        path=path[:, :2],
        path_radius=path[:, 2],
    )
