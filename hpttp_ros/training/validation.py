"""People whom training never sees, and the error on them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hpttp_ros.errors import HpttpError
from hpttp_ros.models.body_frame import to_body_frame
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.models.spec import Spec
from hpttp_ros.training.examples import Examples
from hpttp_ros.training.people import People, Take, long_enough

HELD_OUT = 0.15  # of the people, or of a lone person's time
EXAMPLES = 2000  # in all, shared evenly between people
BATCH = 128


def hold_out(people: People, seed: int) -> tuple[People, People]:
    """Whole people are held out. Of a lone person, the end of their time is."""
    if len(people) > 1:
        held = np.random.default_rng(seed).permutation(sorted(people))[: max(1, round(HELD_OUT * len(people)))].tolist()
        return {name: people[name] for name in people if name not in held}, {name: people[name] for name in held}
    ((name, takes),) = people.items()
    sizes = np.array([len(take.run.stamps) for take in takes])
    cuts = (round((1 - HELD_OUT) * sizes.sum()) - (sizes.cumsum() - sizes)).clip(0)
    earlier, later = _cut(takes, (slice(cut) for cut in cuts)), _cut(takes, (slice(cut, None) for cut in cuts))
    if not (earlier and later):
        raise HpttpError(f"{name} is too short to both train and validate on: give more recordings")
    return {name: earlier}, {f"{name} (later)": later}


def _cut(takes: list[Take], parts: Iterable[slice]) -> list[Take]:
    return [take for take in map(Take.part, takes, parts) if long_enough(take.run)]


class Errors(NamedTuple):
    """MPJPE at the last pose, in millimetres."""

    model: float
    straight_line: float


class Validation:
    def __init__(self, examples: dict[str, tuple[Tensor, Tensor]]) -> None:
        """Each person's histories and true points."""
        self._examples = examples

    @classmethod
    def of(cls, people: People, spec: Spec) -> "Validation":
        chosen = {}
        for name, takes in people.items():
            examples = Examples(runs := [take.run for take in takes], runs, spec)
            count = min(len(examples), max(50, EXAMPLES // len(people)))
            history, truth = examples.cut(np.linspace(0, len(examples) - 1, count).astype(int))
            if truth[:, spec.last_pose].isfinite().any():
                chosen[name] = history, truth
        if not chosen:
            raise HpttpError("no joint of the validation people is seen twice, a second apart: give other recordings")
        return cls(chosen)

    def sample(self, count: int) -> tuple[Tensor, Tensor]:
        history, truth = map(torch.cat, zip(*self._examples.values(), strict=True))
        chosen = torch.linspace(0, len(history) - 1, count).long()
        return history[chosen], truth[chosen]

    def by_person(self, predictor: Predictor) -> dict[str, Errors]:
        errors = {}
        for name, (history, truth) in self._examples.items():
            batches = zip(history.tensor_split(n := -(-len(history) // BATCH)), truth.tensor_split(n), strict=True)
            misses = torch.cat([misses_of(predictor.eval(), *batch) for batch in batches], dim=1)
            errors[name] = Errors(*(1000 * misses[..., predictor.spec.last_pose].nanmean(dim=(1, 2))).tolist())
        return errors

    def mean(self, predictor: Predictor) -> float:
        return float(np.mean([errors.model for errors in self.by_person(predictor).values()]))


@torch.no_grad()
def misses_of(predictor: Predictor, history: Tensor, truth: Tensor) -> Tensor:
    """[2, B, K]: the model's and the straight line's. A forecast that is not a number misses infinitely."""
    spec, prediction = predictor.spec, predictor(history.to(predictor.point_times.device))
    truth = to_body_frame(truth.to(prediction.points), prediction.origin, prediction.rotation, spec)
    forecasts = torch.stack([prediction.points.nan_to_num(torch.inf), prediction.line])
    misses: Tensor = (forecasts - truth).norm(dim=3)
    return misses
