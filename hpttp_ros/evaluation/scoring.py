"""Scores forecasts against the frames that follow them, as a recording streams past."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.evaluation.horizons import PATH_HORIZONS, POSE_HORIZONS, at_horizons
from hpttp_ros.evaluation.moments import SETTLED, Moments, scorable
from hpttp_ros.evaluation.tally import Tally, measure
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.messages.frame import Frame
from hpttp_ros.recordings.recording import Recording
from hpttp_ros.skeleton.mapping import JointMapping
from hpttp_ros.tracking.resampling import MAX_GAP
from hpttp_ros.tracking.runs import Run, split_into_runs

SPEEDS = {"standing": 0.0, "slow": 0.2, "walking": 0.8}  # the least m/s of each, over the last second
_BATCH = 8.0  # s of forecasts scored at once
_BEHIND, _AHEAD = SETTLED + MAX_GAP, PATH_HORIZONS[-1] + MAX_GAP  # s of frames that scoring needs around a forecast


class Step(NamedTuple):
    """A frame, and what each method answered to it, by the frame's ids."""

    frame: Frame
    answers: Mapping[str, Mapping[Any, Forecast]]


class Scores:
    """Totals by person and speed, over any number of recordings."""

    def __init__(self, joint_names: Sequence[str]) -> None:
        self._joint_names = joint_names  # those of the forecasts
        self._tallies: dict[str, dict[str, Tally]] = defaultdict(lambda: {speed: Tally() for speed in SPEEDS})

    def add(self, recording: Recording, steps: Iterable[Step]) -> None:
        to_body = JointMapping(recording.joint_names, self._joint_names)
        for batch, start, end in _batches(steps):
            for key, seen, run in runs_by_person(batch, to_body):
                stamps = np.array([step.frame.stamp for step in seen])
                due = np.flatnonzero(scorable(run, stamps) & (stamps >= start) & (stamps < end))
                if len(due):
                    answers = {name: [seen[n].answers[name].get(key) for n in due] for name in seen[0].answers}
                    self._score(self._tallies[recording.person(key)], run, stamps[due], answers)

    def summary(self) -> dict[str, Any]:
        """The mean of every metric, overall, by speed and by person, as plain data."""
        if not self._tallies:
            raise HpttpError(
                f"nobody is seen for {SETTLED + POSE_HORIZONS[-1]:g} s under one id, with frames at most {MAX_GAP} s "
                "apart, so nothing can be scored: record for longer, and check that the units are metres and seconds"
            )
        by_speed = {speed: Tally(tallies[speed] for tallies in self._tallies.values()) for speed in SPEEDS}
        return Tally(by_speed.values()).means() | {
            "by_speed": {speed: tally.means() for speed, tally in by_speed.items() if tally.moments},
            "by_person": {person: Tally(tallies.values()).means() for person, tallies in self._tallies.items()},
        }

    def _score(
        self, tallies: Mapping[str, Tally], run: Run, stamps: Array, answers: Mapping[str, Sequence[Forecast | None]]
    ) -> None:
        moments = Moments(run, stamps, self._joint_names)
        truth, futures = moments.truth(), moments.baselines()
        futures |= {name: at_horizons(given, stamps, futures["zero_velocity"]) for name, given in answers.items()}
        values = {name: measure(future, truth, self._joint_names) for name, future in futures.items()}
        missing = {name: np.array([one is None for one in given]) for name, given in answers.items()}
        bands = np.digitize(np.linalg.norm(moments.velocity(SETTLED), axis=1), list(SPEEDS.values())) - 1
        for band in np.unique(bands):
            tallies[list(SPEEDS)[band]].add(bands == band, values, missing)


def runs_by_person(steps: Iterable[Step], to_body: JointMapping) -> Iterator[tuple[Hashable, list[Step], Run]]:
    """Each unbroken run of truth, with its person's id and all the steps that list that id."""
    listing = defaultdict(list)
    for step in steps:
        for key in step.frame.people:
            listing[key].append(step)
    for key, seen in listing.items():
        stamps, joints = zip(*((frame.stamp, frame.people[key]) for frame, _ in seen), strict=True)
        for run in split_into_runs(np.array(stamps), to_body(np.array(joints))):
            yield key, seen, run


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
    yield batch, start, np.inf
