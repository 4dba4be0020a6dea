"""One person's own predictor and helper, and the update of Algorithm 2."""

import math
from copy import deepcopy

import torch
from torch import Tensor

from hpttp_ros.models.networks.distances import mean_distance
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.models.teacher import Teacher
from hpttp_ros.personalization.discrepancy import Queue, discrepancy
from hpttp_ros.settings import ForecasterSettings


class Pupil:
    """Both networks stay in evaluation mode: one window is too few for batch statistics."""

    def __init__(self, predictor: Predictor, teacher: Teacher, settings: ForecasterSettings) -> None:
        self._settings, self._trained = settings, (predictor, teacher.helper)
        self.predictor, self.teacher = deepcopy(predictor), Teacher(deepcopy(teacher.helper), teacher.augmenters)
        self._weights = list(self.predictor.network.requires_grad_().parameters())
        self._rng = torch.Generator().manual_seed(0)  # so that a replay repeats
        self.queue = Queue(settings.hpttp_queue, settings.hpttp_neighbours)
        self._waiting: dict[float, tuple[Tensor, Tensor]] = {}
        self.stamp = self.last_seen = -math.inf  # of the last window studied, and of the person
        self.updates = 0

    def study(self, stamp: float, joints: Tensor, seen: Tensor) -> None:
        """Take one window, [1, T, J, 3] and [1, T, J], and step towards the helper's forecast of it."""
        settings, self.stamp, self.last_seen = self._settings, stamp, stamp
        if self.updates >= settings.hpttp_rollback:
            self._roll_back()
        poses, features = self.predictor.poses(joints, seen)
        with torch.no_grad():
            label, helper_features = self.teacher(joints, seen, self._rng)
            key = (features - helper_features)[0].norm(dim=1)
            self._waiting[stamp] = key, poses.detach().view(-1, 3)
            if not (self.queue and label.isfinite().all()):  # no evidence for a step yet, or nothing to aim at
                return
            scale = discrepancy(self.queue.reference(key), (poses - label).norm(dim=3).flatten())
        rate = settings.hpttp_rate * (min(scale, 1) if settings.hpttp_dynamic else 1)  # Eq. 12
        if not self._descend(mean_distance(poses, label), rate):
            return
        for _ in range(1, settings.hpttp_steps):
            self._descend(mean_distance(self.predictor.poses(joints, seen)[0], label), rate)
        self._average_into_helper()
        self.updates += 1

    def review(self, stamp: float, truth: Tensor) -> None:
        """Score the forecast made before the update at `stamp`, now that its [K, 3] truth has all arrived."""
        if waiting := self._waiting.pop(stamp, None):
            key, points = waiting
            misses = (points - truth[: len(points)]).norm(dim=1)
            if key.isfinite().all() and misses[self.predictor.spec.last_pose].isfinite().any():
                self.queue.push(key, misses)

    def _descend(self, loss: Tensor, rate: float) -> bool:
        """Eq. 13, unless something in it is not finite."""
        gradients = torch.autograd.grad(loss, self._weights, allow_unused=True)
        steps = [(weight, slope) for weight, slope in zip(self._weights, gradients, strict=True) if slope is not None]
        with torch.no_grad():
            if not math.isfinite(rate + loss + sum(slope.sum() for _, slope in steps)):
                return False
            for weight, slope in steps:
                weight.sub_(slope, alpha=rate)
        return True

    @torch.no_grad()
    def _average_into_helper(self) -> None:
        """Eq. 14."""
        states = (one.network.state_dict(keep_vars=True).values() for one in (self.teacher.helper, self.predictor))
        for old, new in dict(zip(*states, strict=True)).items():  # tied weights count once
            if old.is_floating_point():
                old.lerp_(new, 1 - self._settings.hpttp_momentum)

    def _roll_back(self) -> None:
        for own, trained in zip((self.predictor, self.teacher.helper), self._trained, strict=True):
            own.load_state_dict(trained.state_dict())
        self.updates = 0
