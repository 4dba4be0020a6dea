"""Remembers which moments wait for their truth, and reads it off the tracks once it has been observed."""

import secrets
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.models.spec import Spec
from hpttp_ros.tracking.gates import centre
from hpttp_ros.tracking.resampling import TOLERANCE, resample_each
from hpttp_ros.tracking.track import Track


class Truth(NamedTuple):
    """What followed one frame, from its people's anchors. It arrives twice: the pose, and later the far path."""

    serials: range
    last: bool
    points: Array  # [B, K, 3]; NaN where unobserved, still to come or given before
    travel: Array | None  # [B, M, 3]: of the joints that were seen then and later, if some hips were not


class _Entry(NamedTuple):
    stamp: float
    serials: range
    tracks: Sequence[Track]
    anchors: Array
    end: float = np.inf  # no frame from this stamp on is its truth


class Journal:
    def __init__(self, spec: Spec) -> None:
        self._spec, self._serial = spec, secrets.randbits(62)  # profiles bring serials from other days
        near = spec.future_times <= spec.pose_times[-1] + TOLERANCE
        # One queue waits for the pose, and one for the rest of the path. NaN marks the times that are not its own.
        self._times = np.insert(np.where([near, ~near], spec.future_times, np.nan), 0, 0.0, axis=1)  # and the present
        self._delays = spec.pose_times[-1], spec.path_times[-1]
        self._queues: tuple[deque[_Entry], ...] = deque(), deque()

    def note(self, stamp: float, tracks: Sequence[Track], anchors: Array) -> range:
        """Returns a serial for each."""
        serials = range(self._serial, self._serial + len(tracks))
        self._serial = serials.stop
        for queue in self._queues:
            queue.append(_Entry(stamp, serials, tracks, anchors))
        return serials

    def cut_short(self, stamp: float) -> None:
        """Let the moments that wait now make do with the frames before this stamp."""
        self._queues = tuple(deque(one._replace(end=min(one.end, stamp)) for one in queue) for queue in self._queues)

    def settle(self, stamp: float) -> list[Truth]:
        """The truth that has fallen due."""
        due = []
        for queue, times, delay in zip(self._queues, self._times, self._delays, strict=True):
            while queue and queue[0].stamp + delay <= stamp + TOLERANCE:
                due.append(self._read(queue.popleft(), times, last=queue is self._queues[-1]))
        return due

    def _read(self, entry: _Entry, times: Array, last: bool) -> Truth:
        spec, stamps, joints = self._spec, [], []
        for track in entry.tracks:
            sound = slice(track.index_at(entry.end - TOLERANCE) + 1)
            stamps.append(track.stamps[sound])
            joints.append(track.joints[sound])
        observed = resample_each(stamps, joints, entry.stamp + times)
        observed -= entry.anchors[:, None].repeat(len(spec.joint_names), axis=1)[:, None]
        points = spec.points(observed[:, 1:]).astype(np.float32)
        hips_hidden = np.isnan(points[:, spec.pose_points :, 0]) > np.isnan(times[1 + spec.pose_frames :])
        travel = centre(observed[:, 1 + spec.pose_frames :] - observed[:, :1]) if hips_hidden.any() else None
        return Truth(entry.serials, last, points, travel)
