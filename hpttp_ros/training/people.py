"""Recordings as clean runs by person, and the split into those to learn from and those to judge by."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from hpttp_ros.errors import HpttpError
from hpttp_ros.recordings.recording import Recording
from hpttp_ros.skeleton.mapping import JointMapping
from hpttp_ros.tracking.runs import Run, split_into_runs

People: TypeAlias = dict[str, list[Run]]

SHORTEST_RUN = 1.2  # s
HELD_OUT = 0.15  # of the people, or of a lone person's time


def read_people(recordings: Iterable[Recording], body: Sequence[str]) -> People:
    people: People = {}
    for recording in recordings:
        mapping = JointMapping(recording.joint_names, body)
        for person, stamps, positions in recording.tracks():
            for run in _long_enough(split_into_runs(stamps, mapping(positions))):
                place = np.fmax.reduce(run.joints[0])  # taken off, so that float32 is exact enough in any frame
                run = Run(run.stamps - run.stamps[0], (run.joints - place).astype(np.float32))
                people.setdefault(person, []).append(run)
    if not people:
        raise HpttpError(f"nobody is seen for {SHORTEST_RUN} s without a break: give longer recordings, in metres")
    return people


def hold_out(people: People, seed: int) -> tuple[People, People]:
    """Whole people are held out. Of a lone person, the end of their time is."""
    if len(people) > 1:
        held = np.random.default_rng(seed).permutation(sorted(people))[: max(1, round(HELD_OUT * len(people)))].tolist()
        return {name: runs for name, runs in people.items() if name not in held}, {name: people[name] for name in held}
    ((name, runs),) = people.items()
    sizes = np.array([len(run.stamps) for run in runs])
    cuts = (round((1 - HELD_OUT) * sizes.sum()) - (sizes.cumsum() - sizes)).clip(0)
    earlier = _long_enough(Run(run.stamps[:cut], run.joints[:cut]) for run, cut in zip(runs, cuts, strict=True))
    later = _long_enough(Run(run.stamps[cut:], run.joints[cut:]) for run, cut in zip(runs, cuts, strict=True))
    if not (earlier and later):
        raise HpttpError(f"{name} is too short to both train and validate on: give more recordings")
    return {name: earlier}, {f"{name} (later)": later}


def all_runs(people: People) -> list[Run]:
    return [run for runs in people.values() for run in runs]


def _long_enough(runs: Iterable[Run]) -> list[Run]:
    return [run for run in runs if len(run.stamps) and np.ptp(run.stamps) >= SHORTEST_RUN]
