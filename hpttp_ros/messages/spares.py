"""Messages that are filled again and again, since rclpy takes several times as long to make one as to fill it."""

from collections.abc import Hashable, Iterable
from typing import Any

from hpttp_ros.arrays import Array


class Spares:
    """Publish what was built from them before building the next, which overwrites it."""

    def __init__(self) -> None:
        self._kept: dict[tuple[type, Hashable], list[Any]] = {}

    def take(self, kind: type, count: int, use: Hashable) -> list[Any]:
        """The same ones for the same use, with their fields as they were left."""
        kept = self._kept.setdefault((kind, use), [])
        kept += [kind() for _ in range(count - len(kept))]
        return kept[:count]


def set_positions(vectors: Iterable[Any], positions: Array) -> None:
    """Write [..., 3] into as many `Point`s or `Vector3`s."""
    for vector, position in zip(vectors, positions.reshape(-1, 3).tolist(), strict=True):
        vector.x, vector.y, vector.z = position
