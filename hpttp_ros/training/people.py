"""Recordings as clean runs by person."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.recordings.clips import ClipRecording
from hpttp_ros.recordings.recording import Recording, Track
from hpttp_ros.skeleton.mapping import JointMapping
from hpttp_ros.tracking.runs import Run, split_into_runs
from hpttp_ros.training.material import UNLABELLED


class Take(NamedTuple):
    run: Run
    action: str  # empty if the recording names none
    start: float = 0.0  # s to add to the run's stamps, for a timeline that all takes share

    @property
    def seconds(self) -> float:
        return float(self.run.stamps[-1] - self.run.stamps[0])

    def part(self, frames: slice | Array) -> "Take":
        return self._replace(run=Run(self.run.stamps[frames], self.run.joints[frames]))


People: TypeAlias = dict[str, list[Take]]

SHORTEST_RUN = 1.2  # s


def read_people(recordings: Iterable[Recording], body: Sequence[str]) -> People:
    """On their shared timeline, one bag or clip follows another."""
    people: People = {}
    clock = 0.0
    for recording in recordings:
        mapping = JointMapping(recording.joint_names, body)
        for tracks in _scenes(recording):
            times = np.concatenate([track.stamps for track in tracks])
            for person, stamps, positions, action in tracks:
                for take in takes_of(stamps, mapping(positions), action, clock - times.min()):
                    people.setdefault(person, []).append(take)
            clock += np.ptp(times) + SHORTEST_RUN
    if not people:
        raise HpttpError(f"nobody is seen for {SHORTEST_RUN} s without a break: give longer recordings, in metres")
    return people


def takes_of(stamps: Array, joints: Array, action: str = "", shift: float = 0.0) -> Iterator[Take]:
    """A track's sound stretches. `shift` takes its stamps to the shared timeline."""
    for run in filter(long_enough, split_into_runs(stamps, joints)):
        place = np.fmax.reduce(run.joints[0])  # taken off, so that float32 is exact enough in any frame
        near = Run(run.stamps - run.stamps[0], (run.joints - place).astype(np.float32))
        yield Take(near, action, float(run.stamps[0] + shift))


def all_runs(people: People) -> list[Run]:
    return [take.run for takes in people.values() for take in takes]


def action_numbers(people: People) -> list[int]:
    """For each of `all_runs`. A name that only one person acts out is a description rather than a class."""
    actors = Counter(action for takes in people.values() for action in {take.action for take in takes} if action)
    classes = sorted(action for action, count in actors.items() if count >= min(2, len(people)))
    numbers = {action: number for number, action in enumerate(classes)}
    return [numbers.get(take.action, UNLABELLED) for takes in people.values() for take in takes]


def long_enough(run: Run) -> bool:
    return bool(len(run.stamps) and np.ptp(run.stamps) >= SHORTEST_RUN)


def _scenes(recording: Recording) -> Iterator[list[Track]]:
    """The tracks, in groups that share a clock."""
    if isinstance(recording, ClipRecording):
        yield from ([track] for track in recording.tracks())
    elif tracks := list(recording.tracks()):
        yield tracks
