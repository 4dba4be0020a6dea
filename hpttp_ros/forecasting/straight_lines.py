"""The cheap forecast, for those of a crowd whom the network has no time for."""

from collections.abc import Sequence

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.models.spec import Spec
from hpttp_ros.tracking.gates import centre
from hpttp_ros.tracking.track import VELOCITY_SPAN, Track, velocities

# The radius is not calibrated as it runs. These hold about nine true positions in ten on the validation recordings.
NOISE = 0.05  # m
SWERVE, SWERVE_PER_SPEED = 0.42, 0.8  # m/s by which people leave the line, and more for each m/s of their own
ONSET = [0.0, 1.0, 3.0], [0.25, 0.7, 1.1]  # the share of that, by horizon in s: it takes time to turn
UNKNOWN_SPEED = 1.5  # m/s more, for someone only just seen
SWING = 0.25  # m that a limb moves against the hips in a second
HIDDEN, HIDDEN_HIPS = 0.9, 0.3  # m from the centre of the body, where a hidden joint is put; m over the ground


def straight_lines(stamp: float, tracks: Sequence[Track], spec: Spec) -> dict[int, Forecast]:
    """By person. Each keeps their last pose and velocity, seen in this frame or not."""
    if not tracks:
        return {}
    last = np.array([track.joints[-1] for track in tracks])
    first_seen, last_seen = np.array([(track.stamps[0], track.stamps[-1]) for track in tracks]).T
    hidden, velocity = np.isnan(last[..., 0]), velocities(tracks) * [1, 1, 0]
    poses = np.where(hidden[..., None], centre(last)[:, None], last)
    youth = (1 - (last_seen - first_seen) / (VELOCITY_SPAN / 2)).clip(0)
    swerve = SWERVE + SWERVE_PER_SPEED * np.linalg.norm(velocity, axis=1)

    def spread(times: Array) -> Array:
        return np.asarray(NOISE + times * (swerve[:, None] * np.interp(times, *ONSET) + UNKNOWN_SPEED * youth[:, None]))

    pose_times, path_times = np.append(0.0, spec.pose_times), np.append(0.0, spec.path_times)
    to_pose, to_path = ((stamp - last_seen)[:, None] + times for times in (pose_times, path_times))
    positions = poses[:, None] + (to_pose[..., None] * velocity[:, None])[:, :, None]
    radius = HIDDEN * hidden[:, None] + (spread(to_pose) + SWING * to_pose.clip(max=1))[..., None]
    paths = (poses[:, None, spec.hips].mean(axis=2) + to_path[..., None] * velocity[:, None])[..., :2]
    path_radius = HIDDEN_HIPS * hidden[:, None, spec.hips].mean(axis=2) + spread(to_path)
    return {
        track.number: Forecast(
            person=track.number,
            state=track.state(stamp),
            joint_names=spec.joint_names,
            observed=last[i] if track.seen_at(stamp) else np.nan * last[i],
            stamps=stamp + pose_times,
            positions=positions[i],
            radius=radius[i],
            path_stamps=stamp + path_times,
            path=paths[i],
            path_radius=path_radius[i],
        )
        for i, track in enumerate(tracks)
    }
