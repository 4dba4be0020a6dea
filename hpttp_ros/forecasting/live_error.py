"""How the forecasts have done lately, beside the straight lines that a planner would draw."""

import numpy as np

from hpttp_ros.models.spec import Spec
from hpttp_ros.personalization.interface import Lessons

LIFETIME = 500  # forecasts over which an error fades


class LiveError:
    def __init__(self, spec: Spec) -> None:
        self._last_pose = spec.last_pose
        self._horizon, self._joints = float(spec.pose_times[-1]), len(spec.joint_names)
        self._totals, self._count = np.zeros(3), 0.0

    def learn(self, lessons: Lessons) -> None:
        truth, ours, still = (
            points[:, None, self._last_pose].cpu().numpy()
            for points in (lessons.truth, lessons.advice.points, lessons.prediction.still)
        )
        lines = still + self._horizon * lessons.prediction.velocities[:, :, None].cpu().numpy()
        misses = np.linalg.norm(np.concatenate([ours, lines], axis=1) - truth, axis=-1)
        count = np.isfinite(misses[:, 0]).sum()
        fade = np.exp(-count / self._joints / LIFETIME)
        self._totals, self._count = fade * self._totals + np.nansum(misses, axis=(0, 2)), fade * self._count + count

    def read(self) -> tuple[float, float] | None:
        if not self._count:
            return None
        ours, *lines = (self._totals / self._count).tolist()
        return ours, min(lines)
