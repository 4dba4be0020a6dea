"""A TF buffer that answers as tf2 does, but needs no ROS and never waits."""

import math
from bisect import bisect_left
from collections.abc import Sequence, Set
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.stamps import seconds_of

HISTORY = 10.0  # seconds kept behind each frame's newest sample
_stamp = attrgetter("stamp")
_IDENTITY = np.eye(4)
_IDENTITY.flags.writeable = False


class _Sample(NamedTuple):
    stamp: float
    parent: str
    translation: tuple[float, float, float]
    rotation: tuple[float, float, float, float]  # x, y, z, w


class TransformBuffer:
    def __init__(self) -> None:
        # Both by child frame, which is in one of them at most.
        self._static: dict[str, _Sample] = {}
        self._moving: dict[str, list[_Sample]] = {}

    def add(self, transform: Any, static: bool) -> None:
        """Keep a TransformStamped, unless it is malformed."""
        child, parent = transform.child_frame_id.lstrip("/"), transform.header.frame_id.lstrip("/")
        t, q = transform.transform.translation, transform.transform.rotation
        sample = _Sample(seconds_of(transform.header.stamp), parent, (t.x, t.y, t.z), (q.x, q.y, q.z, q.w))
        rigid = math.isfinite(sum(sample.translation)) and abs(math.hypot(*sample.rotation) - 1) < 0.005
        if not (rigid and child and parent and child != parent):
            return
        if static:
            self._moving.pop(child, None)
            self._static[child] = sample
            return
        self._static.pop(child, None)
        history = self._moving.setdefault(child, [])
        if history and sample.stamp < history[-1].stamp - HISTORY:
            history.clear()  # tf2 refuses the sample instead, and so never recovers from one stamp far in the future
        place = bisect_left(history, sample.stamp, key=_stamp)
        if place == len(history) or history[place].stamp != sample.stamp:
            history.insert(place, sample)
        del history[: bisect_left(history, history[-1].stamp - HISTORY, key=_stamp)]

    def forget_motion(self) -> None:
        """Keep only the static transforms, as when the clock has jumped back."""
        self._moving.clear()

    def forget_before(self, stamp: float) -> None:
        """Drop the moving frames that have been silent since then, such as those of faces long gone."""
        self._moving = {child: history for child, history in self._moving.items() if history[-1].stamp >= stamp}

    def forget_trees(self, roots: Set[str]) -> None:
        """Drop these frames, and all that hang from them."""
        for child in [one for one in self.frames if not roots.isdisjoint(self._lineage(one, math.inf))]:
            self._static.pop(child, None)
            self._moving.pop(child, None)

    @property
    def frames(self) -> list[str]:
        """Those that have a parent."""
        return [*self._static, *self._moving]

    def parent(self, child: str) -> str:
        """Empty if it has none."""
        return "".join(self._lineage(child, math.inf)[1:2])

    def latest(self, target: str, source: str) -> float:
        """The stamp up to which TF has come between two frames. Infinite if nothing moves between them."""
        up, down = self._route(target, source, math.inf)
        return min((self._moving[child][-1].stamp for child in up + down if child in self._moving), default=math.inf)

    def find(self, target: str, source: str, stamp: float) -> Array | None:
        """As `lookup`, for a transform that one can do without."""
        try:
            return self.lookup(target, source, stamp)
        except HpttpError:
            return None

    def lookup(self, target: str, source: str, stamp: float) -> Array:
        """The [4, 4] matrix that takes points from `source` into `target`. A stamp of 0 asks for the latest."""
        up, down = self._route(target, source, stamp or math.inf)
        moving = {child: self._moving[child] for child in up + down if child in self._moving}
        stamp = stamp or min((history[-1].stamp for history in moving.values()), default=0.0)
        for child, history in moving.items():
            if not history[0].stamp <= stamp <= history[-1].stamp:
                raise HpttpError(
                    f"TF cannot take {source!r} into {target!r} at {stamp:.3f} s, as it has {child!r} only from "
                    f"{history[0].stamp:.3f} to {history[-1].stamp:.3f} s: check that TF is running, on the same clock"
                )
        matrix = self._chain(up, stamp)
        return np.asarray(np.linalg.solve(self._chain(down, stamp), matrix)) if down else matrix

    def _route(self, target: str, source: str, stamp: float) -> tuple[list[str], list[str]]:
        """The frames from the source, and from the target, up to their common ancestor."""
        target, source = target.lstrip("/"), source.lstrip("/")
        up, down = self._lineage(source, stamp), self._lineage(target, stamp)
        for place, frame in enumerate(up):
            if frame in down:
                return up[:place], down[: down.index(frame)]
        raise HpttpError(f"TF does not connect {source!r} to {target!r}: publish that transform, or set fixed_frame")

    def _lineage(self, frame: str, stamp: float) -> list[str]:
        """The frame, its parent and so on to the root, or once round a loop."""
        frames = []
        while frame not in frames:
            frames.append(frame)
            if frame in self._static:
                frame = self._static[frame].parent
            elif frame in self._moving:
                frame = self._around(frame, stamp)[0].parent
        return frames

    def _around(self, child: str, stamp: float) -> tuple[_Sample, _Sample]:
        """The samples on either side of the stamp, or the nearest one twice."""
        history = self._moving.get(child) or [self._static[child]]
        if stamp >= history[-1].stamp:
            return history[-1], history[-1]
        place = bisect_left(history, stamp, key=_stamp)
        after = history[place]
        return (history[place - 1] if place and after.stamp > stamp else after), after

    def _chain(self, lineage: list[str], stamp: float) -> Array:
        """From the first frame into the parent of the last."""
        matrix = _IDENTITY
        for child in lineage:
            before, after = self._around(child, stamp)
            between = before is not after and before.parent == after.parent
            share = (stamp - before.stamp) / (after.stamp - before.stamp) if between else 0.0
            link = _interpolate(before, after, share)
            matrix = link if matrix is _IDENTITY else link.dot(matrix)
        return matrix


@lru_cache(1024)  # the links of a body, and the robot's own, are on the way to many frames
def _interpolate(before: _Sample, after: _Sample, share: float) -> Array:
    """In plain floats: SciPy's rotations took most of the time that placing a frame does."""
    translation = [
        start + share * (end - start) for start, end in zip(before.translation, after.translation, strict=True)
    ]
    x, y, z, w = _slerp(before.rotation, after.rotation, share) if share else before.rotation
    scale = 2 / (x * x + y * y + z * z + w * w)
    matrix = np.array(
        [
            [1 - scale * (y * y + z * z), scale * (x * y - z * w), scale * (x * z + y * w), translation[0]],
            [scale * (x * y + z * w), 1 - scale * (x * x + z * z), scale * (y * z - x * w), translation[1]],
            [scale * (x * z - y * w), scale * (y * z + x * w), 1 - scale * (x * x + y * y), translation[2]],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )
    matrix.flags.writeable = False  # it is shared
    return matrix


def _slerp(start: Sequence[float], end: Sequence[float], share: float) -> list[float]:
    """A quaternion on the shorter arc between two, not of unit length."""
    lengths = math.hypot(*start), math.hypot(*end)
    cosine = sum(a * b for a, b in zip(start, end, strict=True)) / math.prod(lengths)
    angle = max(math.acos(min(abs(cosine), 1.0)), 1e-9)
    of_start, of_end = math.sin((1 - share) * angle), math.copysign(math.sin(share * angle), cosine)
    return [of_start * a / lengths[0] + of_end * b / lengths[1] for a, b in zip(start, end, strict=True)]
