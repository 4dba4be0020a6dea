"""What a model reads and what it forecasts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.skeleton.anatomy import hips, mirror_order
from hpttp_ros.skeleton.layouts import BODY13


@dataclass(frozen=True)
class Spec:
    """Times are seconds from the newest frame.

    A forecast is one list of *points*, [K, 3]: every joint of every future pose, then the ground path with z = 0.
    Whatever corrects, scores or calibrates a forecast then treats both alike.
    """

    joint_names: tuple[str, ...] = BODY13
    network: str = "mlp"
    rate: float = 25.0
    history_frames: int = 50
    pose_frames: int = 25
    path_frames: int = 15
    path_interval: float = 0.2
    parents: tuple[int, ...] = ()  # the joint tree, -1 at a root; needed only where the names do not tell it
    rooted: bool = False  # as in the papers' benchmarks: poses come without a place or a heading, and need no hips

    @cached_property
    def hips(self) -> list[int]:
        return [] if self.rooted else hips(self.joint_names)

    @cached_property
    def hip_weights(self) -> Array:
        """[J]: takes a pose to the midpoint of its hips."""
        return np.isin(np.arange(len(self.joint_names)), self.hips) / 2

    @cached_property
    def history_times(self) -> Array:
        return np.arange(1 - self.history_frames, 1) / self.rate

    @cached_property
    def pose_times(self) -> Array:
        return np.arange(1, self.pose_frames + 1) / self.rate

    @cached_property
    def path_times(self) -> Array:
        return np.arange(1, self.path_frames + 1) * self.path_interval

    @cached_property
    def future_times(self) -> Array:
        return np.concatenate([self.pose_times, self.path_times])

    @cached_property
    def point_frames(self) -> Array:
        """For each point, its place in `future_times`."""
        return np.arange(len(self.future_times)).repeat(
            [len(self.joint_names)] * self.pose_frames + [1] * self.path_frames
        )

    @cached_property
    def point_times(self) -> Array:
        return self.future_times[self.point_frames]

    @cached_property
    def point_twins(self) -> Array:
        """For each point, the one that takes its place in a mirror."""
        poses = np.arange(self.pose_points).reshape(self.pose_frames, -1)[:, mirror_order(self.joint_names)]
        return np.concatenate([poses.ravel(), self.pose_points + np.arange(self.path_frames)])

    @property
    def pose_points(self) -> int:
        return self.pose_frames * len(self.joint_names)

    @property
    def last_pose(self) -> slice:
        return slice(self.pose_points - len(self.joint_names), self.pose_points)

    def points(self, future: Array) -> Array:
        """The true points, from the poses at `future_times`: [B, frames, J, 3] to [B, K, 3]."""
        left, right = self.hips
        path = (future[:, self.pose_frames :, left] + future[:, self.pose_frames :, right]) / 2
        path[..., 2] *= 0
        return np.concatenate([future[:, : self.pose_frames].reshape(len(future), -1, 3), path], axis=1)
