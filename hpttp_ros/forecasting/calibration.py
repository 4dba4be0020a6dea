"""Adjusts the radius until it holds nine true positions in ten, here and now."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.forecasting.observer import Subject
from hpttp_ros.models.head import TYPICAL_SWERVE
from hpttp_ros.models.spec import Spec
from hpttp_ros.personalization.interface import Lessons

COVERAGE = 0.9
SPARES = 100  # calibrations kept for people who may return, where each has their own
SPEEDS = 0.25, 0.8  # m/s between standing, strolling and walking
SETTLED = 1.0  # s of history
PAUSE = 10.0  # s for which someone who has stopped is likely to go on
PAUSED = len(SPEEDS) + 1  # a pace of its own, after those that the speeds divide
GROUPS = 2 * (PAUSED + 1)
LIFETIME = 150  # forecasts over which a miss fades
PRIOR, PRIOR_LOG_SCORE = 3.0, 0.2  # forecasts' worth of belief that a new site needs a somewhat wider radius
LOG_SCORES = np.linspace(-3, 3, 49)  # the edges of the bins
_EDGES, _BINS = np.exp(LOG_SCORES[1:-1]), len(LOG_SCORES) - 1
_FADING = np.full((_BINS, 1), -1 / LIFETIME)
_LACKING = COVERAGE - np.tri(_BINS, k=-1).T  # takes counts to how many the wanted quantile lacks as each bin begins
# Of a margin, by group. A young track's misses come all together, once a track, so there are few to judge by.
OVERSHOOT = np.tile([1.5, 1.0], GROUPS // 2)[:, None]


class Calibrations:
    """One for everyone if it is `shared`, and otherwise one for each owner."""

    def __init__(self, spec: Spec, people: int, shared: bool) -> None:
        self._by_circle = lru_cache(people + SPARES)(lambda _: Calibration(spec))
        self._shared = shared
        self._moved_at: dict[int, float] = {}  # when each person was last on the move

    def group(self, subjects: Sequence[Subject], velocities: Array) -> list[int]:
        """Calibrating each kind of track apart keeps ten minutes of standing from shrinking a walker's radius."""
        groups = []
        for subject, velocity in zip(subjects, velocities.tolist(), strict=True):
            settled, pace = bool(subject.age >= SETTLED), bisect_left(SPEEDS, math.hypot(*velocity))
            if pace:
                self._moved_at[subject.person] = subject.stamp
            elif settled and subject.stamp - self._moved_at.get(subject.person, -math.inf) < PAUSE:
                pace = PAUSED
            groups.append(2 * pace + settled)
        return groups

    def keep(self, persons: Container[int]) -> None:
        """Forget the pace of all others."""
        self._moved_at = {person: stamp for person, stamp in self._moved_at.items() if person in persons}

    def adjust(self, subjects: Sequence[Subject], groups: Sequence[int], radius: Array) -> Array:
        adjusted = np.empty_like(radius)
        for calibration, group, rows in self._alike([subject.owner for subject in subjects], groups):
            adjusted[rows] = calibration.adjust(group, radius[rows])
        return adjusted

    def learn(self, lessons: Lessons, groups: Sequence[int]) -> None:
        radius = lessons.advice.radius.numpy()
        for calibration, group, rows in self._alike(lessons.owners, groups):
            calibration.learn(group, lessons.misses[rows], radius[rows])

    def _alike(self, owners: Sequence[int], groups: Sequence[int]) -> Iterator[tuple["Calibration", int, Any]]:
        """Each calibration and group that occurs, with an index to its rows."""
        rows = defaultdict(list)
        for row, (owner, group) in enumerate(zip(owners, groups, strict=True)):
            rows[-1 if self._shared else owner, group].append(row)
        for (circle, group), chosen in rows.items():
            yield self._by_circle(circle), group, chosen if len(rows) > 1 else slice(None)


class Calibration:
    """A fading histogram of the scores of recent misses, for each group and horizon.

    A miss within the radius scores its share of it, and one beyond scores 1 more for each typical radius of excess.
    So a radius narrows by a factor but widens by a margin, and surprises never multiply one that is wide already.
    """

    def __init__(self, spec: Spec) -> None:
        self._frames, self._typical = spec.point_frames, TYPICAL_SWERVE * spec.point_times
        self._shares = 1 / np.bincount(self._frames)[self._frames]
        self._first_bins = _BINS * self._frames
        centres = LOG_SCORES[:-1] + np.diff(LOG_SCORES) / 2
        belief = np.exp(-0.5 * ((centres - PRIOR_LOG_SCORE + 0.77) / 0.6) ** 2)  # nine tenths lie below that score
        self._counts = np.tile(PRIOR * belief / belief.sum(), (GROUPS, len(spec.future_times), 1))
        self._factors, self._margins = np.zeros((2, GROUPS, len(self._frames)), np.float32)
        self._allow(slice(None), np.exp(PRIOR_LOG_SCORE))

    def adjust(self, group: int, radius: Array) -> Array:
        return np.asarray(radius * self._factors[group] + self._margins[group])

    def learn(self, group: int, misses: Array, radius: Array) -> None:
        """Take [B, K] misses, NaN where there is no truth, and their radius before it was adjusted."""
        known = np.flatnonzero(misses == misses)
        points, misses, radius = known % misses.shape[1], misses.take(known), radius.take(known)
        scores = np.where(misses < radius, misses / radius, 1 + (misses - radius) / self._typical.take(points))
        counts = self._counts[group]
        bins = _EDGES.searchsorted(scores) + self._first_bins.take(points)
        added = np.bincount(bins, self._shares.take(points), counts.size).reshape(counts.shape)
        counts *= np.exp(added @ _FADING)
        counts += added
        # How many bins, the last in part, lie under the wanted quantile.
        filled = np.minimum(np.maximum(counts @ _LACKING / (counts + 1e-9), 0), 1).sum(axis=1)
        self._allow(group, np.exp(LOG_SCORES[0] + filled * (LOG_SCORES[1] - LOG_SCORES[0])).take(self._frames))

    def _allow(self, group: int | slice, score: Array) -> None:
        self._factors[group] = np.minimum(score, 1)
        self._margins[group] = OVERSHOOT[group] * np.maximum(score - 1, 0) * self._typical
