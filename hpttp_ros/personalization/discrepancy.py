"""H/P-TTP's memory queue, and the prediction discrepancy that sets its learning rate (Eqs. 9 to 11)."""

from collections import deque

import torch
from torch import Tensor

FLOOR = 1e-6  # m added to each distance, so that none is zero


class Queue:
    """Pairs of how the helper's features differed from the predictor's, and how the predictor then missed."""

    def __init__(self, size: int, neighbours: int) -> None:
        self._entries: deque[tuple[Tensor, Tensor]] = deque(maxlen=size)
        self._neighbours = neighbours

    def __len__(self) -> int:
        return len(self._entries)

    def push(self, key: Tensor, misses: Tensor) -> None:
        self._entries.append((key, misses))

    def reference(self, key: Tensor) -> Tensor:
        """The mean misses of the nearest entries; NaN where none of them had truth."""
        keys, misses = map(torch.stack, zip(*self._entries, strict=True))
        nearest = (keys - key).norm(dim=1).argsort(stable=True)[: self._neighbours]
        return misses[nearest].nanmean(dim=0)


def discrepancy(reference: Tensor, disagreement: Tensor) -> float:
    """The symmetric KL divergence between two sets of distances, each scaled to sum to one."""
    known = ~reference.isnan()
    first, second = ((one[known] + FLOOR) / (one[known] + FLOOR).sum() for one in (reference, disagreement))
    return float(((first - second) * (first / second).log()).sum() / 2)
