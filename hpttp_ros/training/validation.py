"""The error on people whom training never sees."""

from typing import NamedTuple

import numpy as np
import torch

from hpttp_ros.errors import HpttpError
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.models.spec import Spec
from hpttp_ros.training.examples import Examples
from hpttp_ros.training.people import People

EXAMPLES = 2000  # in all, shared evenly between people


class Errors(NamedTuple):
    """MPJPE at the last pose, in millimetres."""

    model: float
    straight_line: float


class Validation:
    def __init__(self, people: People, spec: Spec) -> None:
        self._last_pose, self._examples = spec.last_pose, {}
        for name, runs in people.items():
            examples = Examples(runs, runs, spec)
            count = min(len(examples), max(50, EXAMPLES // len(people)))
            history, truth = examples.cut(np.linspace(0, len(examples) - 1, count).astype(int))
            if truth[:, self._last_pose].isfinite().any():
                self._examples[name] = history, truth
        if not self._examples:
            raise HpttpError("no joint of the validation people is seen twice, a second apart: give other recordings")

    @torch.no_grad()
    def by_person(self, predictor: Predictor) -> dict[str, Errors]:
        errors, device = {}, predictor.point_times.device
        for name, (history, truth) in self._examples.items():
            prediction = predictor.eval()(history.to(device))
            truth = prediction.to_body_frame(truth.to(device), predictor.spec)
            misses = (torch.stack([prediction.points, predictor.straight_line(prediction)]) - truth).norm(dim=3)
            errors[name] = Errors(*(1000 * misses[..., self._last_pose].nanmean(dim=(1, 2))).tolist())
        return errors

    def mean(self, predictor: Predictor) -> float:
        return float(np.mean([errors.model for errors in self.by_person(predictor).values()]))
