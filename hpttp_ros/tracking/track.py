"""One person's recent, unbroken motion."""

from collections.abc import Hashable

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.tracking.gates import middle
from hpttp_ros.tracking.resampling import TOLERANCE

SHORTEST_INTERVAL = 0.008  # s between kept frames, so that a very fast tracker costs no more memory
VELOCITY_SPAN = 0.5  # s
NO_ID = object()


class Track:
    def __init__(self, number: int, owner: int, stamp: float, joints: Array) -> None:
        self.number = number
        self.owner = owner  # shared by the tracks that came under one id
        self.id: Hashable = NO_ID  # the caller's, if they give any
        self.stamps: Array = np.array([stamp])
        self.joints: Array = joints[None]  # [frames, J, 3], NaN where unseen

    def extend(self, stamp: float, joints: Array, seconds_kept: float) -> None:
        first = max(0, int(self.stamps.searchsorted(stamp - seconds_kept)) - 1)
        crowded = len(self.stamps) > 1 and self.stamps[-1] - self.stamps[-2] < SHORTEST_INTERVAL
        kept = slice(first, -1 if crowded or self.seen_at(stamp) else None)
        self.stamps = np.concatenate([self.stamps[kept], [stamp]])
        self.joints = np.concatenate([self.joints[kept], joints[None]])

    def seen_at(self, stamp: float) -> bool:
        return bool(stamp - self.stamps[-1] <= TOLERANCE)

    def frame_before(self, stamp: float) -> tuple[float, Array]:
        """The frame that one with this stamp would follow: a repeated stamp replaces the last."""
        index = -2 if self.seen_at(stamp) and len(self.stamps) > 1 else -1
        return self.stamps[index], self.joints[index]

    def expected_place(self, stamp: float) -> Array:
        """Where on the ground a straight line puts them."""
        start = max(0, int(self.stamps.searchsorted(self.stamps[-1] - VELOCITY_SPAN)) - 1)
        earlier, latest = middle(self.joints[[start, -1]])[:, :2]
        velocity = (latest - earlier) / max(self.stamps[-1] - self.stamps[start], VELOCITY_SPAN / 2)
        return np.asarray(latest + velocity * (stamp - self.stamps[-1]))
