"""Follows a suggestion, and the straight line, only as far as each has been paying off."""

import numpy as np
import torch
from torch import Tensor

from hpttp_ros.arrays import sum_of_axes
from hpttp_ros.models.predictor import Prediction, Predictor
from hpttp_ros.personalization.interface import Lessons

PRIOR = 20.0  # evidence needed to move from the first gains
FIRST_LINE_GAIN = [1.0, 3.0], [0.0, 0.5]  # by horizon in s: at a new site, the far path's bends have to earn trust
LIFETIME = 1000  # lessons over which evidence fades
MOST_TRUST = 1.3


class Trust:
    """A running least-squares fit of two gains at each horizon."""

    def __init__(self, predictor: Predictor) -> None:
        spec = predictor.spec
        members = np.arange(len(spec.future_times)) == spec.point_frames[:, None]
        self._mean_by_frame = (members / members.sum(axis=0)).astype(np.float32)
        self._frames = spec.point_frames[:, None].repeat(3, axis=1)
        self.evidence = np.zeros((2, 3, len(spec.future_times)))  # the normal equations, right side last
        of_line = np.interp(spec.future_times, *FIRST_LINE_GAIN)
        self._prior = PRIOR * np.array([[[1, 0, 1], [0, 1, gain]] for gain in of_line]).transpose(1, 2, 0)
        self.gains = predictor.point_times.new_zeros(2, *self._frames.shape)
        self.solve()

    def weigh(self, prediction: Prediction, suggestion: Tensor) -> Tensor:
        of_suggestion, of_line = self.gains.unbind()
        return prediction.points.lerp(prediction.line, of_line).addcmul_(of_suggestion, suggestion)

    def learn(self, lessons: Lessons) -> None:
        points, radius = lessons.prediction.points.numpy(), np.exp(lessons.prediction.log_radius.numpy())
        # Dividing by the distance fits the mean distance rather than its square, so one wild miss counts for little.
        weights = np.fmax(1 / (radius * (lessons.misses + 0.3 * radius)), 0)
        towards_line, miss = lessons.prediction.line.numpy() - points, lessons.truth.nan_to_num().numpy() - points
        terms = np.array([lessons.advice.suggestion.numpy(), towards_line, miss])
        products = sum_of_axes(np.einsum("ibka,jbka->ijka", terms[:2] * weights[..., None].repeat(3, axis=2), terms))
        taught = np.sign(weights).sum(axis=0) @ self._mean_by_frame
        self.evidence *= np.exp(-taught / LIFETIME)
        self.evidence += products @ self._mean_by_frame
        self.solve()

    def solve(self) -> None:
        (a, b, first), (c, d, second) = self.evidence + self._prior
        gains = (np.array([d * first - b * second, a * second - c * first]) / (a * d - b * c)).clip(0, MOST_TRUST)
        self.gains.copy_(torch.from_numpy(gains.take(self._frames, axis=1)))  # where a CUDA graph reads them
