"""Test-time personalization: one person's copy of the estimator learns from that person's frames, without labels."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.models.gradient_steps import FUSED, mixed_precision
from hpttp_ros.skeleton.anatomy import mirror_order
from hpttp_ros.vision.consensus import consensus
from hpttp_ros.vision.crops import Frame
from hpttp_ros.vision.estimator import Estimator
from hpttp_ros.vision.heatmaps import heatmap_loss
from hpttp_ros.vision.settings import AdaptationSettings
from hpttp_ros.vision.views import Views

SURE = 0.3  # the confidence from which the trained estimator's joints teach, and are a yardstick
MOST_DRIFT = 12.0  # crop pixels, for the median of those joints
MOST_CONFIDENCE_CHANGE = 0.3  # for the mean of those joints
MOST_UNDONE_IN_A_ROW = 3


class Adaptation:
    """Steps change `estimator` in place, so another thread must work on a copy of it. `trained` is only read."""

    def __init__(self, trained: Estimator, settings: AdaptationSettings, seed: int = 0) -> None:
        if not trained.personalizes:
            raise HpttpError("a baseline estimator has no self-supervised task: train another variant to personalize")
        self.trained, self.estimator, self.settings = trained, deepcopy(trained).eval(), settings
        self.steps = self.undone = self._undone_in_a_row = 0
        self._rng = np.random.default_rng(seed)
        learners = (self.estimator.encoder, self.estimator.keypoint_head, self.estimator.reconstruction)
        layers = [layer for part in learners if part for layer in part.modules()]
        weights = self.estimator.unfreeze([x for x in layers if isinstance(x, nn.Conv2d | nn.ConvTranspose2d)])
        self._optimizer = torch.optim.Adam(weights, settings.adaptation_rate, fused=FUSED)

    def step(self, target: Frame, sources: Sequence[Frame]) -> bool:
        """Online: learn from the newest frame, paired with some of those seen so far. False if the step was undone."""
        views = Views.drawn(count := self.settings.adaptation_pairs, self._rng, turned_share=1.0)
        views.make_plain(0)
        return self._step([target] * count, self._some(sources or [target]), views)

    def step_offline(self, frames: Sequence[Frame]) -> bool:
        """Learn from any pairs of a whole video."""
        targets, views = self._some(frames), Views.drawn(self.settings.adaptation_pairs, self._rng)
        return self._step(targets, self._some(frames), views)

    def _some(self, frames: Sequence[Frame]) -> list[Frame]:
        return [frames[index] for index in self._rng.integers(len(frames), size=self.settings.adaptation_pairs)]

    def _step(self, targets: list[Frame], sources: list[Frame], views: Views) -> bool:
        before = [tensor.detach().clone() for tensor in self._state(self.estimator)]
        if self.settings.adaptation_loss == "task":
            loss = self._task_loss(targets, sources, views)
        else:
            loss = self._consensus_loss(targets[0], views)
        loss.backward()  # type: ignore[no-untyped-call]
        self._optimizer.step()
        self._optimizer.zero_grad()
        self.steps += 1
        if self._sound(targets[0].crop[None]):
            self._undone_in_a_row = 0
            return True
        self.undone += 1
        self._undone_in_a_row += 1
        # If no step from these weights is sound, they have crept to the edge themselves.
        good = before if self._undone_in_a_row < MOST_UNDONE_IN_A_ROW else self._state(self.trained)
        for tensor, value in zip(self._state(self.estimator), good, strict=True):
            tensor.detach().copy_(value)
        self._optimizer.state.clear()
        return False

    def _task_loss(self, targets: list[Frame], sources: list[Frame], views: Views) -> Tensor:
        """The paper's: L_self alone."""
        estimator, device = self.estimator, self.estimator.device
        pictures, appearances = views.of_targets(targets, device), views.of_sources(sources, targets, device)
        with mixed_precision(self.settings.precision, device):
            if not estimator.reconstruction:
                return estimator.rotation_loss(pictures)
            loss: Tensor = estimator.reconstruction(estimator(pictures).keypoints, pictures, appearances)
            return loss

    def _consensus_loss(self, target: Frame, views: Views) -> Tensor:
        """Ours: L_sup towards the trained estimator's consensus. A teacher that learnt too would drift."""
        estimator, device, count = self.estimator, self.estimator.device, self.settings.adaptation_pairs
        points, confidences = consensus(self.trained, target, self.settings.precision)
        points[confidences < SURE] = np.nan
        labels = views.of_joints(np.array([points] * count), mirror_order(estimator.joint_names))
        pictures = views.of_targets([target] * count, device)
        with mixed_precision(self.settings.precision, device):
            maps = estimator(pictures).joints
        return heatmap_loss(maps, torch.tensor(labels, device=device).float())

    def _sound(self, crops: Array) -> bool:
        """Whether the joints that the trained estimator is sure of are still found, and near the same places."""
        (points, confidences), (usual_points, usual) = self.estimator.locate(crops), self.trained.locate(crops)
        if not np.isfinite(points).all():
            return False
        sure = usual >= min(SURE, np.median(usual))
        drift = np.median(np.linalg.norm(points - usual_points, axis=-1)[sure])
        return bool(drift <= MOST_DRIFT and abs((confidences - usual)[sure].mean()) <= MOST_CONFIDENCE_CHANGE)

    @staticmethod
    def _state(estimator: Estimator) -> list[Tensor]:
        return [*estimator.parameters(), *estimator.buffers()]
