"""The few moments at which a method missed by the most."""

from collections.abc import Iterable
from typing import NamedTuple

from hpttp_ros.evaluation.figures import Figure

KEPT = 6
_APART = 3.0  # s within which one person's misses are the same event


class Miss(NamedTuple):
    error_mm: float  # the mean over the joints, at the longest pose horizon
    person: str
    seconds: float  # into the recording
    figure: Figure


def worst_of(misses: Iterable[Miss]) -> list[Miss]:
    """The worst first."""
    kept: list[Miss] = []
    for miss in sorted(misses, key=lambda one: -one.error_mm):
        if all(miss.person != one.person or abs(miss.seconds - one.seconds) > _APART for one in kept):
            kept.append(miss)
    return kept[:KEPT]
