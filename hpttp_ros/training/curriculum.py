"""What the model is shown: the recordings and steady travel, as other bodies seen by other trackers."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
from torch import Tensor

from hpttp_ros.models.spec import Spec
from hpttp_ros.tracking.runs import Run
from hpttp_ros.training import corridors
from hpttp_ros.training.augmentation import another_body, as_tracked, with_noise
from hpttp_ros.training.examples import Examples

SECONDS_PER_EXAMPLE = 0.2  # of motion imagined anew; closer examples are much alike
LONGEST_PIECE = 1500  # frames that share one imagined body and tracker
GLIDING_SHARE = 0.22  # of steady travel
YOUNG_SHARE = 0.1  # of histories, cut short as if the track had just begun


class Curriculum:
    def __init__(self, runs: list[Run], spec: Spec, corridor_share: float) -> None:
        self._spec, self._corridor_share = spec, corridor_share
        self._runs = [piece for run in runs for piece in _pieces(run)]
        self._strides = [stride for run in self._runs for stride in corridors.find_strides(run, spec)]

    def batches(self, steps: int, size: int, rng: np.random.Generator) -> Iterator[tuple[Tensor, Tensor]]:
        """Histories and true points."""
        seconds = max(60.0, steps * size * SECONDS_PER_EXAMPLE)
        runs = [
            *self._recorded(seconds * (1 - self._corridor_share), rng),
            *self._steady(seconds * self._corridor_share, rng),
        ]
        true = [with_noise(another_body(run, self._spec, rng), rng) for run in runs]
        examples = Examples([as_tracked(run, self._spec, rng) for run in true], true, self._spec)
        for indices in examples.draw((steps, size), rng):
            history, truth = examples.cut(indices)
            for row in np.flatnonzero(rng.random(size) < YOUNG_SHARE):
                history[row, : rng.integers(self._spec.history_frames)] = np.nan
            yield history, truth

    def _recorded(self, seconds: float, rng: np.random.Generator) -> Iterator[Run]:
        order = cycle(rng.permutation(len(self._runs)))
        while seconds > 0:
            yield (run := self._runs[next(order)])
            seconds -= np.ptp(run.stamps)

    def _steady(self, seconds: float, rng: np.random.Generator) -> Iterator[Run]:
        for _ in range(round(seconds / corridors.SECONDS)):
            if self._strides and rng.random() > GLIDING_SHARE:
                yield corridors.walk(self._strides[rng.integers(len(self._strides))], self._spec, rng)
            else:
                yield corridors.glide(self._runs[rng.integers(len(self._runs))], self._spec, rng)


def _pieces(run: Run) -> Iterator[Run]:
    count = -(-len(run.stamps) // LONGEST_PIECE)
    return map(Run, np.array_split(run.stamps, count), np.array_split(run.joints, count))
