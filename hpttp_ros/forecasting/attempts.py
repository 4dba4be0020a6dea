"""Holds forecasts until their truth has been observed, and only then makes lessons of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from hpttp_ros.arrays import Array
from hpttp_ros.forecasting.journal import Truth
from hpttp_ros.forecasting.observer import Subject
from hpttp_ros.models.body_frame import to_body_frame
from hpttp_ros.models.predictor import Prediction
from hpttp_ros.models.spec import Spec
from hpttp_ros.personalization.interface import Advice, Lessons


class Attempt(NamedTuple):
    """Forecasts as they were made."""

    subjects: Sequence[Subject]
    groups: Sequence[int]  # for calibration
    prediction: Prediction
    advice: Advice

    def last(self, count: int) -> "Attempt":
        if count == len(self.subjects):
            return self
        rows = slice(-count, None)
        advice = Advice(*(values[rows] for values in self.advice))
        return Attempt(self.subjects[rows], self.groups[rows], self.prediction.rows(rows), advice)


class Attempts:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._waiting: dict[range, Attempt] = {}

    def keep(self, serials: range, attempt: Attempt) -> None:
        self._waiting[serials] = attempt

    def mark(self, truths: Sequence[Truth]) -> tuple[Lessons, list[int]] | None:
        """The lessons, with their groups, of those truths that have an attempt here."""
        if not (truths := [truth for truth in truths if truth.serials in self._waiting]):
            return None
        attempts = [self._waiting.pop(one.serials) if one.last else self._waiting[one.serials] for one in truths]
        subjects = [subject for attempt in attempts for subject in attempt.subjects]
        prediction = Prediction(*map(torch.cat, zip(*(attempt.prediction for attempt in attempts), strict=True)))
        points = torch.from_numpy(np.concatenate(list(map(self._points, truths, attempts))))
        lessons = Lessons(
            serials=[serial for truth in truths for serial in truth.serials],
            stamps=[subject.stamp for subject in subjects],
            persons=[subject.person for subject in subjects],
            owners=[subject.owner for subject in subjects],
            prediction=prediction,
            advice=Advice(*map(torch.cat, zip(*(attempt.advice for attempt in attempts), strict=True))),
            truth=to_body_frame(points, prediction.origin, prediction.rotation, self._spec),
        )
        return lessons, [group for attempt in attempts for group in attempt.groups]

    def _points(self, truth: Truth, attempt: Attempt) -> Array:
        """Where the hips were unseen, the path is the travel of the other joints, from where the model put the hips."""
        if truth.travel is None:
            return truth.points
        points = truth.points.copy()
        path = points[:, self._spec.pose_points :]
        np.copyto(path, attempt.prediction.origin.numpy() + truth.travel, where=np.isnan(path))
        return points
