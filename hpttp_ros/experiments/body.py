"""The skeleton that is scored, which has more joints than are forecast."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hpttp_ros.arrays import Array


class Body(NamedTuple):
    """Each scored joint either lies at a forecast joint or never moves."""

    parents: tuple[int, ...]  # -1 at the root
    sources: tuple[int, ...]  # the forecast joint at which each lies; -1 for one that never moves
    rest: Array  # [scored joints, 3]: where those that never move are

    @classmethod
    def around_root(cls, parents: Sequence[int]) -> "Body":
        """The root stays at the origin, and every other joint is forecast."""
        root = parents.index(-1)
        sources = (*range(root), -1, *range(root, len(parents) - 1))
        return cls(tuple(parents), sources, np.zeros((len(parents), 3)))

    @property
    def forecast_parents(self) -> tuple[int, ...]:
        """The tree over the forecast joints: -1 for those that hang from a joint that never moves."""
        parents: dict[int, int] = {}
        for source, parent in zip(self.sources, self.parents, strict=True):
            if source >= 0:
                parents.setdefault(source, self.sources[parent])  # a joint comes before its duplicates
        return tuple(parents[joint] for joint in range(len(parents)))

    def complete(self, joints: Array) -> Array:
        """[..., forecast joints, 3] to [..., scored joints, 3]."""
        sources = np.array(self.sources)
        return np.where(sources[:, None] < 0, self.rest, joints[..., sources, :])
