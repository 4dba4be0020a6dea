"""Everyone's weights as the rows of one matrix, run as one batch. A GPU waits for launches, however large they are."""

from collections.abc import Callable, Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from hpttp_ros.models.predictor import Prediction, Predictor
from hpttp_ros.personalization.copies import Copies, averaged_state

NOBODY = -(2**63)

Method = Callable[..., tuple[Tensor, ...]]  # of a `Predictor`


class Stacked(Copies):
    """Raises RuntimeError if vmap cannot run the network. Its tensors never move, so a CUDA graph can hold `points`."""

    def __init__(self, predictor: Predictor, helper: Predictor, places: int) -> None:
        self.at_once = places
        self._predictors, self._helpers = _Stack(predictor, places), _Stack(helper, places)
        self._owners = torch.full((places, 1), NOBODY, device=predictor.point_times.device)
        with torch.no_grad():
            self.points(trial := predictor(predictor.example()[:1]), self._owners[0])
        with torch.enable_grad():
            torch.autograd.grad(self.poses([0], trial.joints[None], trial.seen[None])[0].sum(), self._chosen)

    def reset(self, place: int) -> None:
        self.serve(place, NOBODY)
        for stack in (self._predictors, self._helpers):
            stack.rows[place] = stack.trained

    def serve(self, place: int, owner: int) -> None:
        self._owners[place].fill_(owner)

    def points(self, prediction: Prediction, owners: Tensor) -> Tensor:
        """Every place forecasts every row, which costs less than gathering a set of weights for each row."""
        stack, inputs = self._predictors, (prediction.joints, prediction.seen, prediction.velocities)
        points = vmap(lambda row: stack.call(row, Predictor.run, *inputs)[0])(stack.rows)
        theirs = (self._owners == owners)[..., None, None]
        return torch.where(theirs, points, 0).sum(dim=0).where(theirs.any(dim=0), prediction.points)

    def poses(self, places: Sequence[int], joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        self._chosen = self._predictors.rows[list(places)].requires_grad_()
        return self._predictors.poses(self._chosen, joints, seen)

    def helper_poses(self, places: Sequence[int], joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        return self._helpers.poses(self._helpers.rows[list(places)], joints, seen)

    def descend(self, places: Sequence[int], loss: Tensor, rates: Sequence[float]) -> list[bool]:
        (slopes,) = torch.autograd.grad(loss, self._chosen)
        steps, before = slopes.mul_(slopes.new_tensor(rates)[:, None]), self._chosen.detach()
        finite = steps.norm(dim=1).isfinite()
        self._predictors.rows[list(places)] = (before - steps).where(finite[:, None], before)
        return list(finite.tolist())

    def average(self, places: Sequence[int], share: float) -> None:
        chosen, helpers = list(places), self._helpers.rows
        helpers[chosen] = helpers[chosen].lerp_(self._predictors.rows[chosen], share)


class _Stack(nn.Module):
    """One model, and in each of `rows` a set of weights for its network."""

    def __init__(self, model: Predictor, places: int) -> None:
        super().__init__()
        self.model = model = deepcopy(model)  # `call` swaps its weights for a while, and other threads may share it
        self._tensors = averaged_state(model.network)
        self.trained = torch.cat([tensor.detach().flatten() for tensor in self._tensors])
        self.rows = self.trained.repeat(places, 1)
        # Each layer under one name only: functional_call would not restore one that it had met twice.
        self._names = {
            name: tensor
            for prefix, layer in model.network.named_modules(prefix="model.network")
            for members in (layer.named_parameters, layer.named_buffers)
            for name, tensor in members(prefix, recurse=False, remove_duplicate=False)
        }

    def poses(self, rows: Tensor, joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        poses, features = vmap(lambda row, *window: self.call(row, Predictor.poses, *window))(rows, joints, seen)
        return poses, features

    def call(self, row: Tensor, method: Method, *inputs: Tensor) -> tuple[Tensor, ...]:
        """What the method gives with that row for weights."""
        parts = row.split_with_sizes([like.numel() for like in self._tensors])
        own = {
            like: (part if isinstance(like, nn.Parameter) else part.detach()).view_as(like).to(like)
            for like, part in zip(self._tensors, parts, strict=True)
        }
        weights = {name: own[like] for name, like in self._names.items() if like in own}
        results: tuple[Tensor, ...] = functional_call(self, weights, (method, *inputs), tie_weights=False)
        return results

    def forward(self, method: Method, *inputs: Tensor) -> tuple[Tensor, ...]:
        return method(self.model, *inputs)
