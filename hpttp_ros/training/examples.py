"""Histories and their true futures, cut from many runs at once."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from hpttp_ros.arrays import Array
from hpttp_ros.models.spec import Spec
from hpttp_ros.tracking.resampling import resample
from hpttp_ros.tracking.runs import Run

PAUSE = 60.0  # s between runs on the shared timeline; longer than any window
LONGEST_GAP = 5.0  # s; bridges a slow tracker's frames but never a pause


class Examples:
    """One example for each tracked frame that has some future. The runs lie end to end on one timeline."""

    def __init__(self, tracked: Sequence[Run], true: Sequence[Run], spec: Spec) -> None:
        self._spec = spec
        durations, sizes = (
            np.array([np.ptp(run.stamps) for run in true]),
            np.array([len(run.stamps) for run in tracked]),
        )
        ends = np.cumsum(durations + PAUSE)
        shifts = ends - [run.stamps[-1] for run in true]
        self._tracked, self._true = _joined(tracked, shifts), _joined(true, shifts)
        has_future = ends.repeat(sizes) - self._tracked.stamps >= spec.pose_times[-1] / 2
        self._stamps = self._tracked.stamps[has_future]
        self.runs = np.arange(len(tracked)).repeat(sizes)[has_future]  # which one each example is from
        self._seconds = (durations / sizes.clip(1)).repeat(sizes)[has_future]

    def __len__(self) -> int:
        return len(self._stamps)

    def draw(self, shape: int | tuple[int, int], rng: np.random.Generator) -> Array:
        """Indices, at random but evenly over time, so that a slow tracker's few frames count in full."""
        return np.sort(rng.choice(len(self), shape, p=self._seconds / self._seconds.sum()))

    def cut(self, indices: Array) -> tuple[Tensor, Tensor]:
        """Histories, [B, T, J, 3], and true points, [B, K, 3]; both NaN where unseen."""
        stamps = self._stamps[indices, None]
        history = resample(*self._tracked, stamps + self._spec.history_times, LONGEST_GAP)
        future = resample(*self._true, stamps + self._spec.future_times, LONGEST_GAP)
        return torch.from_numpy(history), torch.from_numpy(self._spec.points(future))


def _joined(runs: Sequence[Run], shifts: Array) -> Run:
    stamps = np.concatenate([run.stamps + shift for run, shift in zip(runs, shifts, strict=True)])
    return Run(stamps, np.concatenate([run.joints for run in runs], dtype=np.float32))
