"""H/P-TTP's Algorithm 2, for one person or several at once."""

import math
from collections.abc import Sequence
from itertools import compress

import torch
from torch import Tensor

from hpttp_ros.models.networks.distances import mean_distance
from hpttp_ros.models.networks.graph import folded
from hpttp_ros.personalization.copies import Copies
from hpttp_ros.personalization.discrepancy import Queue, discrepancy
from hpttp_ros.settings import ForecasterSettings


class Pupil:
    """All that is kept about one person but their weights. It stays on the host, where the truth arrives."""

    def __init__(self, owner: int, place: int, settings: ForecasterSettings) -> None:
        self.owner, self.place, self._settings = owner, place, settings
        self.rng = torch.Generator().manual_seed(0)  # so that a replay repeats
        self.queue = Queue(settings.hpttp_queue, settings.hpttp_neighbours)
        self._waiting: dict[float, tuple[Tensor, Tensor]] = {}
        self.stamp = self.last_seen = -math.inf  # of the last window studied, and of the person
        self.updates = 0

    def note(self, stamp: float, key: Tensor, poses: Tensor) -> None:
        """Keep the forecast, [N, J, 3], that was made before the update at `stamp`."""
        self.stamp = self.last_seen = stamp
        self._waiting[stamp] = key, poses

    def review(self, stamp: float, truth: Tensor) -> None:
        """Score that forecast, now that its [K, 3] truth has all arrived."""
        if waiting := self._waiting.pop(stamp, None):
            key, poses = waiting
            misses = (poses - truth[: poses.numel() // 3].view_as(poses)).norm(dim=2)
            if key.isfinite().all() and misses[-1].isfinite().any():
                self.queue.push(key, misses.flatten())

    def rate(self, key: Tensor, disagreement: Tensor) -> float:
        """Eq. 12, or NaN if there is no evidence for a step yet, or nothing to aim at."""
        if not (self.queue and math.isfinite(disagreement.sum())):
            return math.nan
        scale = discrepancy(self.queue.reference(key), disagreement) if self._settings.hpttp_dynamic else 1
        return self._settings.hpttp_rate * min(scale, 1)


class Tutor:
    """An update waits for a GPU once for the rates and once for each step, however many people share it."""

    def __init__(self, copies: Copies, augmenters: torch.nn.Module, settings: ForecasterSettings) -> None:
        self._copies, self._augmenters, self._settings = copies, folded(augmenters), settings

    def teach(self, stamp: float, pupils: Sequence[Pupil], joints: Tensor, seen: Tensor) -> None:
        """Take a window for each, [B, T, J, 3] and [B, T, J], and step towards their helper's forecast of it."""
        copies, settings, places = self._copies, self._settings, [pupil.place for pupil in pupils]
        for pupil in pupils:
            if pupil.updates >= settings.hpttp_rollback:
                copies.reset(pupil.place)
                pupil.updates = 0
        with torch.inference_mode():
            views = self._augmenters(joints, [pupil.rng for pupil in pupils])
            answers = copies.helper_poses(places, views, seen[:, None].expand(views.shape[:-1]))
            labels, helper_features = (values.mean(dim=1, keepdim=True) for values in answers)
        poses, features = copies.poses(places, joints[:, None], seen[:, None])
        with torch.no_grad():
            found = (features - helper_features).norm(dim=3), poses.detach(), (poses - labels).norm(dim=4)
            rates = []
            for pupil, key, forecast, disagreement in zip(pupils, *(one[:, 0].cpu() for one in found), strict=True):
                pupil.note(stamp, key, forecast)
                rates.append(pupil.rate(key, disagreement.flatten()))
        if all(map(math.isnan, rates)):
            return
        stepped = self._descend(places, poses, labels, rates)
        rates = [rate if sound else math.nan for rate, sound in zip(rates, stepped, strict=True)]
        for _ in range(1, settings.hpttp_steps):
            self._descend(places, copies.poses(places, joints[:, None], seen[:, None])[0], labels, rates)
        if any(stepped):
            copies.average(list(compress(places, stepped)), 1 - settings.hpttp_momentum)
        for pupil in compress(pupils, stepped):
            copies.serve(pupil.place, pupil.owner)
            pupil.updates += 1

    def _descend(self, places: Sequence[int], poses: Tensor, labels: Tensor, rates: Sequence[float]) -> list[bool]:
        """The loss is the sum of each one's own. A label's NaNs would shrink the count that they all are divided by."""
        return self._copies.descend(places, len(places) * mean_distance(poses, labels.nan_to_num()), rates)
