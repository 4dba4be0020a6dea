"""No personalization: the model as trained."""

import torch
from torch import Tensor

from hpttp_ros.models.predictor import Prediction
from hpttp_ros.personalization.interface import Advice, Lessons


class Frozen:
    shares_between_people = False

    def advise(self, prediction: Prediction, owners: Tensor) -> Advice:
        points = prediction.points
        return Advice(points, torch.zeros_like(points), points.new_ones(len(points)))

    def learn(self, lessons: Lessons) -> None:
        """It learns nothing."""
