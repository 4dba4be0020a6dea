"""The few moments at which a method missed by the most."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.evaluation.figures import Figure, figure_of
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.tracking.runs import Run

KEPT = 6
_APART = 3.0  # s within which one person's misses are the same event


class Miss(NamedTuple):
    error_mm: float  # the mean over the joints, at the longest pose horizon
    person: str
    seconds: float  # into the recording
    figure: Figure


def misses_in(
    person: str, began: float, run: Run, stamps: Array, errors: Array, forecasts: Sequence[Forecast | None]
) -> Iterator[Miss]:
    """The worst moment of each event in a run, among those with an error above 0."""
    while errors[n := int(errors.argmax())] > 0 and (forecast := forecasts[n]):
        yield Miss(errors[n], person, stamps[n] - began, figure_of(run, stamps[n], forecast))
        errors = np.where(np.abs(stamps - stamps[n]) > _APART, errors, 0)


def worst_of(misses: Iterable[Miss]) -> list[Miss]:
    """The worst first."""
    kept: list[Miss] = []
    for miss in sorted(misses, key=lambda one: -one.error_mm):
        if all(miss.person != one.person or abs(miss.seconds - one.seconds) > _APART for one in kept):
            kept.append(miss)
    return kept[:KEPT]
