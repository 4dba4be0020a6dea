"""Scores forecasts against the frames that follow them, as a recording streams past."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.evaluation.bodies import Body, Follower
from hpttp_ros.evaluation.figures import figure_of
from hpttp_ros.evaluation.horizons import PATH_HORIZONS, POSE_HORIZONS, at_horizons
from hpttp_ros.evaluation.moments import SETTLED, Moments, scorable
from hpttp_ros.evaluation.tally import MPJPE, Tally, measure
from hpttp_ros.evaluation.worst import Miss, worst_of
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.messages.frame import Frame
from hpttp_ros.recordings.recording import Recording
from hpttp_ros.skeleton.mapping import JointMapping
from hpttp_ros.tracking.resampling import MAX_GAP
from hpttp_ros.tracking.runs import Run, split_into_runs

SPEEDS = {"standing": 0.0, "slow": 0.2, "walking": 0.8}  # the least m/s of each, over the last second
_MARKS = (0, 5, 15, 30, 60, 120, 300)
WATCHED = {f"{low}-{high} s": low for low, high in pairwise(_MARKS)} | {f"{_MARKS[-1]}+ s": _MARKS[-1]}
_BATCH = 8.0  # s of forecasts scored at once
_BEHIND, _AHEAD = SETTLED + MAX_GAP, PATH_HORIZONS[-1] + MAX_GAP  # s of frames that scoring needs around a forecast
_Answers = Mapping[str, Sequence[Forecast | None]]  # by method, at each moment


class Step(NamedTuple):
    """A frame, and what each method answered to it, by the frame's ids."""

    frame: Frame
    answers: Mapping[str, Mapping[Any, Forecast]]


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
        for batch, start, end in _batches(by_body(steps, to_body)):
            began = batch[0].frame.stamp if began is None else began
            for body, seen, run in runs_by_body(batch, to_body):
                stamps = np.array([step.frame.stamp for step in seen])
                due = np.flatnonzero(scorable(run, stamps) & (stamps >= start) & (stamps < end))
                if len(due):
                    answers = {name: [seen[n].answers[name].get(body) for n in due] for name in seen[0].answers}
                    self._score(recording.person(body.name), body.since, began, run, stamps[due], answers)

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
        truth, futures = moments.truth(), moments.baselines()
        futures |= {name: at_horizons(given, stamps, futures["zero_velocity"]) for name, given in answers.items()}
        values = {name: measure(future, truth, self.joint_names) for name, future in futures.items()}
        missing = {name: np.array([one is None for one in given]) for name, given in answers.items()}
        groups = {
            "by_speed": _bands(np.linalg.norm(moments.velocity(SETTLED), axis=1), SPEEDS),
            "by_time_watched": _bands(stamps - since, WATCHED),
            "by_person": np.full(len(stamps), person, object),
        }
        for grouping, names in groups.items():
            for name in set(names.tolist()):
                self._tallies[grouping].setdefault(name, Tally()).add(names == name, values, missing)
        if self.featured:
            errors = np.ma.masked_invalid(values[self.featured][MPJPE][:, -1]).mean(axis=1).filled(0)
            n = int(np.where(missing[self.featured], 0, errors).argmax())
            if errors[n] and (forecast := answers[self.featured][n]):
                miss = Miss(errors[n], person, stamps[n] - began, figure_of(run, stamps[n], forecast))
                self.worst = worst_of([*self.worst, miss])


def by_body(steps: Iterable[Step], to_body: JointMapping) -> Iterator[Step]:
    """The same steps, with a `Body` in place of each of the frame's keys."""
    follower = Follower(to_body)
    for frame, answers in steps:
        bodies = follower.bodies_in(frame).items()
        yield Step(
            frame._replace(people={body: frame.people[key] for key, body in bodies}),
            {name: {body: given[key] for key, body in bodies if key in given} for name, given in answers.items()},
        )


def runs_by_body(steps: Iterable[Step], to_body: JointMapping) -> Iterator[tuple[Body, list[Step], Run]]:
    """Each unbroken run of truth in steps from `by_body`, with its body and all the steps that list that body."""
    listing: dict[Any, list[Step]] = defaultdict(list)
    for step in steps:
        for body in step.frame.people:
            listing[body].append(step)
    for body, seen in listing.items():
        stamps, joints = zip(*((frame.stamp, frame.people[body]) for frame, _ in seen), strict=True)
        for run in split_into_runs(np.array(stamps), to_body(np.array(joints))):
            yield body, seen, run


def _bands(values: Array, least: Mapping[str, float]) -> Array:
    return np.array(list(least))[np.digitize(values, list(least.values())[1:])]


def _batches(steps: Iterable[Step]) -> Iterator[tuple[list[Step], float, float]]:
    """Overlapping stretches of steps, each with the span of stamps for which it holds all that scoring needs."""
    batch: list[Step] = []
    start = -np.inf
    for step in steps:
        stamp = step.frame.stamp
        if batch and stamp < batch[-1].frame.stamp:  # the clock went back, which ends every track
            yield batch, start, np.inf
            batch, start = [], -np.inf
        batch.append(step)
        if stamp - batch[0].frame.stamp > _BEHIND + _BATCH + _AHEAD:
            yield batch, start, stamp - _AHEAD
            start = stamp - _AHEAD
            batch = [kept for kept in batch if kept.frame.stamp >= start - _BEHIND]
    if batch:
        yield batch, start, np.inf
