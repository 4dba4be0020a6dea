"""What every method of personalization is given, and what it gives back."""

from typing import NamedTuple, Protocol

from torch import Tensor

from hpttp_ros.models.predictor import Prediction


class Advice(NamedTuple):
    points: Tensor  # [B, K, 3]: the forecast to issue, in the body's frame
    suggestion: Tensor  # [B, K, 3]: the change that the method proposed, before it was weighed
    novelty: Tensor  # [B]: 1 for motion like none seen before, towards 0 for the familiar


class Lessons(NamedTuple):
    """Earlier forecasts, and the truth that has arrived since. Each is taught twice: its pose, later its far path."""

    serials: Tensor  # [B]: the same both times
    owners: Tensor  # [B]
    prediction: Prediction
    advice: Advice
    truth: Tensor  # [B, K, 3], in the body's frame; NaN where unobserved, still to come or already taught


class Personalization(Protocol):
    shares_between_people: bool

    def advise(self, prediction: Prediction, owners: Tensor) -> Advice: ...

    def learn(self, lessons: Lessons) -> None: ...
