"""Scores forecasts against the frames that follow them, as a recording streams past."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.evaluation.appearances import Followed, Step, by_body, follow
from hpttp_ros.evaluation.horizons import PATH_HORIZONS, POSE_HORIZONS, at_horizons
from hpttp_ros.evaluation.moments import SETTLED, STILL, Moments, scorable
from hpttp_ros.evaluation.tally import MPJPE, Tally, measure
from hpttp_ros.evaluation.worst import KEPT, Miss, misses_in, worst_of
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.recordings.recording import Recording
from hpttp_ros.skeleton.mapping import JointMapping
from hpttp_ros.tracking.resampling import MAX_GAP
from hpttp_ros.tracking.runs import Run

SPEEDS = {"standing": 0.0, "slow": 0.2, "walking": 0.8}  # the least m/s of each, over the last second
_MARKS = (0, 5, 15, 30, 60, 120, 300)
WATCHED = {f"{low}-{high} s": low for low, high in pairwise(_MARKS)} | {f"{_MARKS[-1]}+ s": _MARKS[-1]}
_BATCH = 8.0  # s of forecasts scored at once
_STUCK = 100  # frames with one stamp, after which a batch would only grow
_BEHIND, _AHEAD = SETTLED + MAX_GAP, PATH_HORIZONS[-1] + MAX_GAP  # s of frames that scoring needs around a forecast
_Answers = Mapping[str, Sequence[Forecast | None]]  # by method, at each moment


class Scores:
    """Totals by person, speed and time watched, over any number of recordings, and one method's worst moments."""

    def __init__(self, joint_names: Sequence[str], featured: str = "") -> None:
        self.joint_names, self.featured = joint_names, featured  # the joints are those of the forecasts
        self.worst: list[Miss] = []
        self._tallies: dict[str, dict[str, Tally]] = {
            "by_speed": {name: Tally() for name in SPEEDS},
            "by_time_watched": {name: Tally() for name in WATCHED},
            "by_person": {},
        }

    def add(self, recording: Recording, steps: Iterable[Step]) -> None:
        to_body, began = JointMapping(recording.joint_names, self.joint_names), None
        for batch, start, end in _batches(follow(steps, to_body)):
            began = batch[0].step.frame.stamp if began is None else began
            for seen in by_body(batch, to_body):
                person, stamps = recording.person(seen.body.name), seen.stamps
                for run in seen.runs:
                    if len(due := np.flatnonzero(scorable(run, stamps) & (stamps >= start) & (stamps < end))):
                        self._score(person, seen.body.since, began, run, stamps[due], seen.answers(due))

    def include(self, other: "Scores") -> None:
        for grouping, tallies in other._tallies.items():
            for name, tally in tallies.items():
                self._tallies[grouping][name] = Tally([self._tallies[grouping].get(name, Tally()), tally])
        self.worst = worst_of(self.worst + other.worst)

    def summary(self) -> dict[str, Any]:
        """The mean of every metric, overall and in each group, as plain data."""
        if not self._tallies["by_person"]:
            raise HpttpError(
                f"nobody is seen for {SETTLED + POSE_HORIZONS[-1]:g} s on end, with frames at most {MAX_GAP} s "
                "apart, so nothing can be scored: record for longer, and check that the units are metres and seconds"
            )
        return Tally(self._tallies["by_speed"].values()).means() | {
            grouping: {name: tally.means() for name, tally in tallies.items() if tally.moments}
            for grouping, tallies in self._tallies.items()
        }

    def _score(self, person: str, since: float, began: float, run: Run, stamps: Array, answers: _Answers) -> None:
        moments = Moments(run, stamps, self.joint_names)
        truth, baselines = moments.truth(), moments.baselines()
        values = measure(baselines, truth, self.joint_names)
        for name, given in answers.items():
            values |= measure({name: at_horizons(given, stamps, baselines[STILL])}, truth, self.joint_names)
        missing = {name: np.array([one is None for one in given]) for name, given in answers.items()}
        groups = {
            "by_speed": _bands(np.linalg.norm(moments.velocity(SETTLED), axis=1), SPEEDS),
            "by_time_watched": _bands(stamps - since, WATCHED),
            "by_person": {person: np.full(len(stamps), True)},
        }
        for grouping, members in groups.items():
            for name, chosen in members.items():
                self._tallies[grouping].setdefault(name, Tally()).add(chosen, values, missing)
        if self.featured:
            sums, counts = values[self.featured][MPJPE][:, -1]
            errors = np.where(missing[self.featured], 0, sums / np.maximum(counts, 1))
            errors[errors <= (self.worst[-1].error_mm if len(self.worst) == KEPT else 0)] = 0
            self.worst = worst_of([*self.worst, *misses_in(person, began, run, stamps, errors, answers[self.featured])])


def _bands(values: Array, least: Mapping[str, float]) -> dict[str, Array]:
    """Which values are in each band that has any."""
    names, bands = list(least), np.digitize(values, list(least.values())[1:])
    return {names[band]: bands == band for band in set(bands.tolist())}


def _batches(followed: Iterable[Followed]) -> Iterator[tuple[list[Followed], float, float]]:
    """Overlapping stretches of steps, each with the span of stamps for which it holds all that scoring needs."""
    batch: list[Followed] = []
    start = last = -np.inf
    for one in followed:
        stamp = one.step.frame.stamp
        stuck = len(batch) >= _STUCK and batch[-_STUCK].step.frame.stamp == stamp
        if stamp < last or stuck:  # a clock that goes back or stands still ends every track
            yield batch, start, np.inf
            batch, start = [], -np.inf
        batch.append(one)
        last = stamp
        if stamp - batch[0].step.frame.stamp > _BEHIND + _BATCH + _AHEAD:
            yield batch, start, stamp - _AHEAD
            start = stamp - _AHEAD
            batch = [kept for kept in batch if kept.step.frame.stamp >= start - _BEHIND]
    if batch:
        yield batch, start, np.inf
