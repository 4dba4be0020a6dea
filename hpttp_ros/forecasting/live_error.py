"""How the forecasts have done lately, beside the straight lines that a planner would draw."""

import math

import numpy as np

from hpttp_ros.arrays import lengths
from hpttp_ros.models.spec import Spec
from hpttp_ros.personalization.interface import Lessons

LIFETIME = 500  # forecasts over which an error fades


class LiveError:
    def __init__(self, spec: Spec) -> None:
        self._last_pose = spec.last_pose
        self._horizon, self._joints = float(spec.pose_times[-1]), len(spec.joint_names)
        self._totals, self._count = np.zeros(3), 0.0

    def learn(self, lessons: Lessons) -> None:
        prediction, last = lessons.prediction, self._last_pose
        to_go = lessons.truth.numpy()[:, last] - prediction.still.numpy()[:, last]
        lines = lengths(to_go[:, None] - self._horizon * prediction.velocities.numpy()[:, :, None])
        misses = np.concatenate([lessons.misses[:, None, last], lines], axis=1).swapaxes(0, 1)
        known = misses[:, ~np.isnan(misses[0])]
        fade = math.exp(-known.shape[1] / self._joints / LIFETIME)
        self._totals, self._count = fade * self._totals + known.sum(axis=1), fade * self._count + known.shape[1]

    def read(self) -> tuple[float, float] | None:
        if not self._count:
            return None
        ours, *lines = (self._totals / self._count).tolist()
        return ours, min(lines)
