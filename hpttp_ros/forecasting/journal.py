"""Holds forecasts until their truth has been observed, and only then makes lessons of them."""

import secrets
from collections import deque
from collections.abc import Sequence
from itertools import count, islice
from typing import NamedTuple

import numpy as np
import torch

from hpttp_ros.arrays import Array
from hpttp_ros.forecasting.model import Answer
from hpttp_ros.models.body_frame import to_body_frame
from hpttp_ros.models.predictor import Prediction
from hpttp_ros.models.spec import Spec
from hpttp_ros.personalization.interface import Advice, Lessons
from hpttp_ros.tracking.gates import centre
from hpttp_ros.tracking.resampling import TOLERANCE, resample
from hpttp_ros.tracking.track import Track


class Batch(NamedTuple):
    """The forecasts of one step, as they were made."""

    stamp: float
    tracks: Sequence[Track]
    anchors: Array  # [B, 3]: float64 places, taken off each history so that float32 is exact enough
    groups: Array  # [B], for calibration
    answer: Answer


class _Entry(NamedTuple):
    batch: Batch
    serials: list[int]
    end: float = np.inf  # no frame from this stamp on is its truth


class Journal:
    def __init__(self, spec: Spec) -> None:
        self._spec, self._serials = spec, count(secrets.randbits(62))  # profiles bring serials from other days
        near = spec.future_times <= spec.pose_times[-1] + TOLERANCE
        # One queue waits for the pose, and one for the rest of the path. NaN marks the times that are not its own.
        self._times = np.insert(np.where([near, ~near], spec.future_times, np.nan), 0, 0.0, axis=1)  # and the present
        self._delays = spec.pose_times[-1], spec.path_times[-1]
        self._queues: tuple[deque[_Entry], ...] = deque(), deque()

    def note(self, batch: Batch) -> None:
        entry = _Entry(batch, list(islice(self._serials, len(batch.tracks))))
        for queue in self._queues:
            queue.append(entry)

    def cut_short(self, stamp: float) -> None:
        """Let the forecasts that wait now make do with the frames before this stamp."""
        self._queues = tuple(deque(one._replace(end=min(one.end, stamp)) for one in queue) for queue in self._queues)

    def settle(self, stamp: float) -> tuple[Lessons, Array] | None:
        """The lessons that have fallen due, with their groups."""
        entries, observed = [], []
        for queue, times, delay in zip(self._queues, self._times, self._delays, strict=True):
            while queue and queue[0].batch.stamp + delay <= stamp + TOLERANCE:
                entries.append(queue.popleft())
                batch, _, end = entries[-1]
                for track, anchor in zip(batch.tracks, batch.anchors, strict=True):
                    sound = slice(track.index_at(end - TOLERANCE) + 1)
                    observed.append(resample(track.stamps[sound], track.joints[sound], batch.stamp + times) - anchor)
        if not entries:
            return None
        batches = [entry.batch for entry in entries]
        prediction = Prediction(*map(torch.cat, zip(*(batch.answer.prediction for batch in batches), strict=True)))
        truth = prediction.points.new_tensor(self._truth(np.array(observed), prediction.origin.cpu().numpy()))
        lessons = Lessons(
            serials=[serial for entry in entries for serial in entry.serials],
            stamps=[batch.stamp for batch in batches for _ in batch.tracks],
            persons=[track.number for batch in batches for track in batch.tracks],
            owners=[track.owner for batch in batches for track in batch.tracks],
            prediction=prediction,
            advice=Advice(*map(torch.cat, zip(*(batch.answer.advice for batch in batches), strict=True))),
            truth=to_body_frame(truth, prediction.origin, prediction.rotation, self._spec),
        )
        return lessons, np.concatenate([batch.groups for batch in batches])

    def _truth(self, observed: Array, origins: Array) -> Array:
        """Where the hips were unseen, the path is how far the joints that were seen at both moments travelled."""
        points = self._spec.points(observed[:, 1:])
        path = points[:, self._spec.pose_points :]
        travel = centre(observed[:, 1 + self._spec.pose_frames :] - observed[:, :1])
        np.copyto(path, origins + travel, where=np.isnan(path))
        return points
