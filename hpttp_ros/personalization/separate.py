"""Each person's weights as networks of their own, run in turn. A CPU waits for weights, so a batch gains nothing."""

import math
from collections.abc import Sequence
from copy import deepcopy
from functools import partial
from itertools import chain

import torch
from torch import Tensor, nn

from hpttp_ros.models.linear import Factors, factored_linear, is_large
from hpttp_ros.models.predictor import Prediction, Predictor
from hpttp_ros.personalization.copies import Copies, averaged_state


class Separate(Copies):
    at_once = 1  # so that a crowd adds no updates to a frame

    def __init__(self, predictor: Predictor, helper: Predictor) -> None:
        self._trained = predictor, helper
        self._predictors: dict[int, _Copy] = {}
        self._helpers: dict[int, _Copy] = {}
        self._owners: dict[int, int] = {}  # by place

    def reset(self, place: int) -> None:
        self._owners.pop(place, None)
        for copies, trained in zip((self._predictors, self._helpers), self._trained, strict=True):
            if place not in copies:
                copies[place] = _Copy(trained)
            copies[place].load(trained)

    def serve(self, place: int, owner: int) -> None:
        self._owners[place] = owner

    def points(self, prediction: Prediction, owners: Tensor) -> Tensor:
        present, inputs = owners.tolist(), (prediction.joints, prediction.seen, prediction.velocities)
        points = prediction.points.clone()
        for place, owner in self._owners.items():
            if rows := [row for row, other in enumerate(present) if other == owner]:
                chosen = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows  # a slice is quicker
                points[chosen] = self._predictors[place].model.run(*(values[chosen] for values in inputs))[0]
        return points

    def poses(self, places: Sequence[int], joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        return self._predictors[places[0]].poses(joints, seen)

    def helper_poses(self, places: Sequence[int], joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        return self._helpers[places[0]].poses(joints, seen)

    def descend(self, places: Sequence[int], loss: Tensor, rates: Sequence[float]) -> list[bool]:
        return [self._predictors[places[0]].descend(loss, rates[0])]

    @torch.no_grad()
    def average(self, places: Sequence[int], share: float) -> None:
        for old, new in zip(self._helpers[places[0]].state, self._predictors[places[0]].state, strict=True):
            old.lerp_(new, share)


class _Copy:
    """A predictor with room for a network's weights of its own. It shares all its other tensors."""

    def __init__(self, trained: Predictor) -> None:
        tensors = {id(tensor): tensor for tensor in chain(trained.parameters(), trained.buffers())}
        transposed = {layer.weight for layer in trained.network.modules() if is_large(layer)}
        for tensor in averaged_state(trained.network):
            room = tensor.new_empty(tensor.shape[::-1]).T if tensor in transposed else torch.empty_like(tensor)
            tensors[id(tensor)] = nn.Parameter(room) if isinstance(tensor, nn.Parameter) else room
        self.model = deepcopy(trained, {**tensors, id(trained.spec): trained.spec})
        self.state = averaged_state(self.model.network)
        self._weights = [tensor for tensor in self.state if isinstance(tensor, nn.Parameter)]
        self._factors: list[Factors] = []
        for large in filter(is_large, self.model.network.modules()):
            large.forward = partial(factored_linear, weight=large.weight, bias=large.bias, factors=self._factors)  # type: ignore[method-assign]
        for layer in self.model.modules():  # nn.Module finds these through a slow __getattr__
            vars(layer).update(layer._parameters | layer._buffers | layer._modules)

    @torch.no_grad()
    def load(self, trained: Predictor) -> None:
        for own, tensor in zip(self.state, averaged_state(trained.network), strict=True):
            if own.ndim == 2 and not own.is_contiguous():
                own.T.copy_(tensor.T)  # twice as quick, since it writes in order
            else:
                own.copy_(tensor)

    def poses(self, joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        poses, features = self.model.poses(joints[0], seen[0])
        return poses[None], features[None]

    def descend(self, loss: Tensor, rate: float) -> bool:
        self._factors.clear()
        slopes = torch.autograd.grad(loss, self._weights, allow_unused=True)
        whole = [(weight, slope) for weight, slope in zip(self._weights, slopes, strict=True) if slope is not None]
        with torch.no_grad():
            sizes = torch._foreach_norm([part for _, *parts in chain(whole, self._factors) for part in parts])
            if not math.isfinite(rate + torch.stack(sizes).sum()):
                return False
            for weight, left, right in self._factors:
                weight.addmm_(left, right, alpha=-rate)
            for weight, slope in whole:
                weight.sub_(slope, alpha=rate)
        return True
