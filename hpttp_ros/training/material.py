"""What training needs of its data."""

from collections.abc import Iterator
from typing import Protocol, TypeAlias

import numpy as np
from torch import Tensor

Batches: TypeAlias = Iterator[tuple[Tensor, Tensor]]
UNLABELLED = -1


class Material(Protocol):
    size: int  # examples in an epoch
    action_count: int

    def batches(self, steps: int, size: int, rng: np.random.Generator) -> Batches:
        """Histories, [B, T, J, 3], and true points, [B, K, 3]; both NaN where unseen."""

    def labelled(self, steps: int, size: int, rng: np.random.Generator) -> Batches:
        """Histories as they were recorded, and the number of each one's action, or `UNLABELLED`."""
