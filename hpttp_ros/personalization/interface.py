"""What every method of personalization is given, and what it gives back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from hpttp_ros.arrays import Array, lengths
from hpttp_ros.models.predictor import Prediction


class Advice(NamedTuple):
    points: Tensor  # [B, K, 3]: the forecast to issue, in the body's frame
    suggestion: Tensor  # [B, K, 3]: the change that the method proposed, before it was weighed
    novelty: Tensor  # [B]: 1 for motion like none seen before, towards 0 for the familiar
    radius: Tensor  # [B, K], before calibration

    @classmethod
    def plainly(cls, points: Tensor, log_radius: Tensor) -> "Advice":
        return cls(points, torch.zeros_like(points), points.new_ones(len(points)), log_radius.exp())


@dataclass(frozen=True)
class Lessons:
    """Earlier forecasts, and the truth that has arrived since. Each is taught twice: its pose, later its far path."""

    serials: Sequence[int]  # the same both times
    stamps: Sequence[float]  # when each was made
    persons: Sequence[int]  # track numbers
    owners: Sequence[int]
    prediction: Prediction
    advice: Advice
    truth: Tensor  # [B, K, 3], in the body's frame; NaN where unobserved, still to come or already taught

    @cached_property
    def misses(self) -> Array:
        """[B, K]: of the advice."""
        return lengths(self.truth.numpy() - self.advice.points.numpy())


class Personalization:
    """By itself it changes nothing: this is `frozen`, the model as trained.

    `advise` is given tensors on the model's device, and the others are given them on the host.
    """

    shares_between_people = False
    steady = True  # whether `advise` runs the same kernels on the same tensors every time
    revision = 0  # grows whenever `adapt` or `learn` changes what `advise` would give

    def adapt(self, stamp: float, prediction: Prediction, owners: Sequence[int]) -> None:
        """Called at those moments that will come back as lessons."""

    def advise(self, prediction: Prediction, owners: Tensor) -> Advice:
        return Advice.plainly(prediction.points, prediction.log_radius)

    def learn(self, lessons: Lessons) -> None:
        """Called as the truth arrives."""

    def inherit(self, earlier: "Personalization") -> Iterator[None]:
        """Take over what the same method learned with an earlier model, a few milliseconds' worth at each step."""
        return iter(())
