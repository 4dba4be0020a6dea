"""The moments of a run that are scored: what truly followed each, and what the baselines expected."""

from collections.abc import Sequence

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.evaluation.horizons import PATH_HORIZONS, POSE_HORIZONS, Future
from hpttp_ros.skeleton.anatomy import hips
from hpttp_ros.tracking.resampling import TOLERANCE, resample
from hpttp_ros.tracking.runs import Run

SETTLED = 1.0  # s for which someone must have been seen before their forecasts count
STILL = "zero_velocity"  # the baseline that stands in for a missing forecast


def scorable(run: Run, stamps: Array) -> Array:
    """Which stamps have enough of the run behind them, and the longest pose horizon ahead."""
    first, last = run.stamps[0] + SETTLED, run.stamps[-1] - POSE_HORIZONS[-1]
    return np.asarray((stamps >= first - TOLERANCE) & (stamps <= last + TOLERANCE))


class Moments:
    """N stamps within one run."""

    def __init__(self, run: Run, stamps: Array, joint_names: Sequence[str]) -> None:
        self._run, self._stamps, self._hips = run, stamps, hips(joint_names)
        self._now = self._at(np.zeros(1))

    def truth(self) -> Future:
        """NaN for what is unseen then or now: the baselines cannot place it, and all methods are scored alike."""
        unseen = 0 * self._now
        return Future(self._at(POSE_HORIZONS) + unseen, self._ground(self._at(PATH_HORIZONS) + unseen))

    def baselines(self) -> dict[str, Future]:
        """The present pose, standing still or carried along a straight line."""
        velocities = {
            STILL: np.zeros((len(self._stamps), 2)),
            "constant_velocity": self.velocity(0.2),
            "smoothed_velocity": self.velocity(SETTLED),
        }
        return {name: self._carried(velocity) for name, velocity in velocities.items()}

    def velocity(self, seconds: float) -> Array:
        """[N, 2] over the last seconds: that of the hips or, where they are hidden, of the joints that are not."""
        moves = (self._now - self._at(np.array([-seconds])))[:, 0]
        by_hips = self._ground(moves)
        by_all = np.nansum(moves, axis=1) / np.maximum((~np.isnan(moves)).sum(axis=1), 1)
        return np.where(np.isnan(by_hips), by_all[:, :2], by_hips) / seconds

    def _carried(self, velocity: Array) -> Future:
        level = np.column_stack([velocity, np.zeros(len(velocity))])
        pose = np.add(self._now, POSE_HORIZONS[:, None, None] * level[:, None, None], order="F")
        return Future(pose, self._ground(self._now) + PATH_HORIZONS[:, None] * velocity[:, None])

    def _at(self, offsets: Array) -> Array:
        return resample(*self._run, self._stamps[:, None] + offsets).copy("F")  # the order that suits the metrics

    def _ground(self, joints: Array) -> Array:
        return np.asarray(joints[..., self._hips, :2].mean(axis=-2))
