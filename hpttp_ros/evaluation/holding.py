"""Which of a node's past answers a planner holds at each moment."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.messages.stream import RESTART
from hpttp_ros.tracking.resampling import TOLERANCE


class Answer(NamedTuple):
    lap: int
    stamp: float
    received: float
    forecasts: dict[int, Forecast]


class Laps:
    """Counts the restarts of a clock, as when a bag was played in a loop."""

    def __init__(self) -> None:
        self._lap, self._last = 0, -math.inf

    def of(self, stamp: float) -> int:
        self._lap, self._last = self._lap + (stamp < self._last - RESTART), stamp
        return self._lap


class Holder:
    """Holds the newest answer that is usable by now, until it is older than the timeout."""

    def __init__(self, answers: Iterator[Answer], usable_from: Callable[[Answer], float], timeout: float) -> None:
        self._answers, self._usable_from, self._timeout = answers, usable_from, timeout
        self._held: Answer | None = None
        self._next = next(answers, None)

    def at(self, lap: int, now: float) -> dict[int, Forecast]:
        while self._next and (self._next.lap, self._usable_from(self._next)) <= (lap, now + TOLERANCE):
            self._held, self._next = self._next, next(self._answers, None)
        if self._held and self._held.lap == lap and -TOLERANCE <= now - self._held.stamp <= self._timeout:
            return self._held.forecasts
        return {}


def prolonged(forecast: Forecast, seconds: float) -> Forecast:
    """Horizons count from now, and so outrun an old forecast. Its path goes straight on, carrying its last pose."""
    times, path = forecast.path_stamps, forecast.path
    onward = (path[-1] - path[-2]) * seconds / (times[-1] - times[-2])
    times, path = np.append(times, times[-1] + seconds), np.vstack([path, path[-1] + onward])
    ends = forecast.stamps[-1] + np.array([0, seconds])
    moved = [np.diff(np.interp(ends, times, axis))[0] for axis in path.T]
    return replace(
        forecast,
        stamps=np.append(forecast.stamps, ends[1]),
        positions=np.concatenate([forecast.positions, forecast.positions[-1:] + np.append(moved, 0)]),
        radius=np.concatenate([forecast.radius, forecast.radius[-1:]]),
        path_stamps=times,
        path=path,
        path_radius=np.append(forecast.path_radius, forecast.path_radius[-1]),
    )
