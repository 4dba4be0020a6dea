"""One person's recent, unbroken motion."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.tracking.gates import centre, middle
from hpttp_ros.tracking.resampling import TOLERANCE

SHORTEST_INTERVAL = 0.008  # s between kept frames, so that a very fast tracker costs no more memory
VELOCITY_SPAN = 0.5  # s
NO_ID = object()


@dataclass(frozen=True)
class Lost:
    """The id of someone unseen whose own has passed to another body. It equals none of the caller's."""

    person: int


class Track:
    def __init__(self, number: int, owner: int, stamp: float, joints: Array) -> None:
        self.number = number
        self.owner = owner  # shared by the tracks that came under one id
        self.id: Hashable = NO_ID  # the caller's, if they give any
        self.last_seen = stamp
        self.stamps: Array = np.array([stamp])
        self.joints: Array = joints[None]  # [frames, J, 3], NaN where unseen

    def make_room(self, stamp: float, seconds_kept: float) -> list[tuple[float, Array]]:
        """For a frame with this stamp. Returns the last two that stay, each with how long before it they came."""
        crowded = len(self.stamps) > 1 and self.last_seen - self.stamps[-2] < SHORTEST_INTERVAL
        kept = slice(self.index_at(stamp - seconds_kept), -1 if crowded or self.seen_at(stamp) else None)
        self.stamps, self.joints = self.stamps[kept], self.joints[kept]
        if not (count := len(self.stamps)):
            return [(np.inf, np.zeros(self.joints.shape[1:]))] * 2
        return [(stamp - self.stamps[index], self.joints[index]) for index in (max(count - 2, 0), -1)]

    def append(self, stamp: float, joints: Array) -> None:
        self.last_seen = stamp
        self.stamps, self.joints = np.concatenate([self.stamps, [stamp]]), np.concatenate([self.joints, joints[None]])

    def state(self, stamp: float) -> Literal["new", "tracked", "coasting"]:
        return "coasting" if not self.seen_at(stamp) else "new" if len(self.stamps) == 1 else "tracked"

    def seen_at(self, stamp: float) -> bool:
        return stamp - self.last_seen <= TOLERANCE

    def frame_before(self, stamp: float) -> tuple[float, Array]:
        """The frame that one with this stamp would follow: a repeated stamp replaces the last."""
        index = -2 if self.seen_at(stamp) and len(self.stamps) > 1 else -1
        return self.stamps[index], self.joints[index]

    def index_at(self, stamp: float) -> int:
        """The last frame before this stamp, or else the first."""
        return max(0, int(self.stamps.searchsorted(stamp)) - 1)


def velocities(tracks: Sequence[Track]) -> Array:
    """[tracks, 3], from the joints seen at both ends of the span, so that one coming into view is no movement."""
    starts = [(track, track.index_at(track.last_seen - VELOCITY_SPAN)) for track in tracks]
    moves = np.array([track.joints[-1] - track.joints[start] for track, start in starts])
    seconds = np.array([track.last_seen - track.stamps[start] for track, start in starts])
    return np.asarray(np.nan_to_num(centre(moves)) / np.maximum(seconds, VELOCITY_SPAN / 2)[:, None])


def last_places(tracks: Sequence[Track]) -> Array:
    """[tracks, 2]: where on the ground each was last seen."""
    return middle(np.array([track.joints[-1] for track in tracks]))[:, :2]


def expected_places(tracks: Sequence[Track], stamp: float) -> Array:
    """[tracks, 2]: where a straight line puts each."""
    unseen = stamp - np.array([track.last_seen for track in tracks])
    return np.asarray(last_places(tracks) + velocities(tracks)[:, :2] * unseen[:, None])
