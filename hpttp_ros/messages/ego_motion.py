"""Where the robot is, whether it turns fast, and whether its odometry has jumped."""

import math
from typing import NamedTuple

import numpy as np

from hpttp_ros.arrays import Array

FAST_TURN = 0.5  # rad/s; with stamps 50 ms off, someone 4 m away is then misplaced by 0.1 m
TOP_SPEED, TOP_TURN = 4.0, 4.0  # m/s and rad/s that no robot among people reaches
SLACK = 0.1  # m and rad on top of those, for uneven stamps


class Pose(NamedTuple):
    stamp: float
    matrix: Array  # [4, 4], into the fixed frame


class EgoMotion:
    def __init__(self) -> None:
        self.robot: Array | None = None
        self.turning = self.jumped = False
        self._poses: dict[str, Pose] = {}

    def update(self, poses: dict[str, Pose]) -> None:
        """Take the poses of the robot's frames, by name. The first stands for the robot, but any may turn."""
        steps = {name: _step(self._poses[name], pose) for name, pose in poses.items() if name in self._poses}
        body = next(iter(poses), "")
        seconds, metres, angle = steps.get(body, (0, 0, 0))
        self.jumped = metres > SLACK + TOP_SPEED * seconds or angle > SLACK + TOP_TURN * seconds
        if not steps or any(seconds for seconds, _, _ in steps.values()):  # a repeated stamp tells nothing new
            self.turning = any(angle > FAST_TURN * seconds > 0 for seconds, _, angle in steps.values())
        self.robot = _on_the_ground(poses[body].matrix) if poses else None
        self._poses = poses


def _step(before: Pose, after: Pose) -> tuple[float, float, float]:
    """Seconds, metres and radians."""
    cosine = (float(np.vdot(before.matrix[:3, :3], after.matrix[:3, :3])) - 1) / 2
    metres = math.dist(before.matrix[:3, 3], after.matrix[:3, 3])
    return abs(after.stamp - before.stamp), metres, math.acos(max(-1.0, min(1.0, cosine)))


def _on_the_ground(matrix: Array) -> Array:
    optical = abs(matrix[2, 1]) > abs(matrix[2, 2])  # y is the upright axis, so the frame looks along z
    forward = matrix[:, 2 if optical else 0]
    return np.array([matrix[0, 3], matrix[1, 3], math.atan2(forward[1], forward[0])])
