"""From the model's batch to one `Forecast` a person."""

from collections.abc import Sequence

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.forecasting.observer import Subject
from hpttp_ros.models.spec import Spec


class Unpacker:
    """Both timelines get the present as their start. A step's time goes on calls, so each array is cut by an index."""

    def __init__(self, spec: Spec) -> None:
        self._spec, joints = spec, len(spec.joint_names)
        self._pose_times, self._path_times = np.append(0.0, spec.pose_times), np.append(0.0, spec.path_times)
        self._pose_radius = np.append(np.arange(joints), np.arange(spec.pose_points)).reshape(-1, joints)
        self._path_radius = np.append(spec.hips[0], spec.pose_points + np.arange(spec.path_frames))

    def __call__(self, subjects: Sequence[Subject], points: Array, radius: Array) -> list[Forecast]:
        """[B, K, 3] from their anchors, and [B, K]."""
        spec, count = self._spec, len(subjects)
        stamps, persons, _, states, _, joints, anchors = zip(*subjects, strict=True)
        observed, now = np.array(joints), np.array(stamps)[:, None]
        # The present pose, the future ones, the present place, the path.
        present = spec.pose_points + len(spec.joint_names)
        placed = np.array(anchors)[:, None].repeat(present + 1 + spec.path_frames, axis=1)
        poses, paths = placed[:, :present].reshape(count, -1, *observed.shape[1:]), placed[:, present:]
        poses[:, 1:] += points[:, : spec.pose_points].reshape(count, -1, *observed.shape[1:])
        paths[:, 1:] += points[:, spec.pose_points :]
        hidden = np.isnan(observed)  # for such a joint, the present is the forecast run back by one frame
        poses[:, 0] = np.where(hidden, 2 * poses[:, 1] - poses[:, 2], observed) if hidden.any() else observed
        paths[:, 0] = spec.hip_weights @ poses[:, 0]
        path_radius = radius.take(self._path_radius, axis=1)
        np.minimum(path_radius[:, 0], radius[:, spec.hips[1]], out=path_radius[:, 0])
        return list(
            map(
                Forecast,
                persons,
                states,
                [spec.joint_names] * count,
                observed,
                now + self._pose_times,
                poses,
                radius.take(self._pose_radius, axis=1),
                now + self._path_times,
                paths[..., :2],
                np.maximum.accumulate(path_radius, axis=1),
            )
        )
