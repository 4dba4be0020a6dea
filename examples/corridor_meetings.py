"""Stretches of recorded or simulated motion, placed in the corridor so that a robot which ignored them would hit."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from corridor_planner import CORRIDOR_WIDTH, PERIOD, TOP_SPEED

from hpttp_ros.recordings.recording import Recording
from hpttp_ros.recordings.simulated import simulate_straight_walk, simulate_walkers
from hpttp_ros.skeleton.anatomy import hips
from hpttp_ros.skeleton.layouts import BODY13
from hpttp_ros.skeleton.mapping import JointMapping
from hpttp_ros.tracking.resampling import resample

KINDS = ("oncoming", "following", "standing")
SECONDS = {"oncoming": 4.0, "following": 4.0, "standing": 8.0}  # for which the person is there; clips are short
MEETING_TIME = 3.0  # s, at which a robot at top speed would draw level
ROOM = CORRIDOR_WIDTH / 2 - 0.3  # m from the middle within which the hips stay


class Meeting(NamedTuple):
    kind: str
    bodies: np.ndarray  # [frames, 13, 3], a planning period apart; the robot starts at the origin


def meetings_in(recordings: Iterable[Recording], count: int, rng: np.random.Generator) -> list[Meeting]:
    """Up to `count` of each kind, no two of which share a moment, in random order."""
    motions = list(_motions(recordings))
    meetings = []
    for kind in KINDS:
        found = [bodies for motion in motions for bodies in _stretches(motion, kind)]
        meetings += [place(kind, found[n], rng.uniform(-0.4, 0.4)) for n in rng.permutation(len(found))[:count]]
    return [meetings[n] for n in rng.permutation(len(meetings))]


def simulated_people(seed: int) -> list[Recording]:
    """People who wander, turn and stop, and others who stand."""
    standing = [simulate_straight_walk(0.0, 9.0, heading=n, seed=100 * seed + n) for n in range(40)]
    return [simulate_walkers(people=6, seconds=90.0, rate=20.0, seed=seed), *standing]


def place(kind: str, bodies: np.ndarray, lane: float) -> Meeting:
    """Turn the motion along the corridor, and move it to meet the robot `lane` metres left of the middle."""
    ground, path = bodies[..., :2] @ [1, 1j], _path(bodies)
    turn = 1 if kind == "standing" else np.exp(-1j * np.angle(path[-1] - path[0])) * (-1 if kind == "oncoming" else 1)
    ground = (ground - path[round(MEETING_TIME / PERIOD)]) * turn + complex(TOP_SPEED * MEETING_TIME, lane)
    return Meeting(kind, np.stack([ground.real, ground.imag, bodies[..., 2]], axis=-1))


def _motions(recordings: Iterable[Recording]) -> Iterator[np.ndarray]:
    for recording in recordings:
        to_body = JointMapping(recording.joint_names, BODY13)
        for track in recording.tracks():
            stamps, firsts = np.unique(track.stamps, return_index=True)
            with np.errstate(invalid="ignore"):  # real sensors write infinities
                yield resample(stamps, to_body(track.positions[firsts]), np.arange(stamps[0], stamps[-1], PERIOD))


def _stretches(motion: np.ndarray, kind: str) -> Iterator[np.ndarray]:
    start, length = 0, round(SECONDS[kind] / PERIOD)
    while start + length <= len(motion):
        if fits := _fits(motion[start : start + length], kind):
            yield motion[start : start + length]
        start += length if fits else 5


def _fits(bodies: np.ndarray, kind: str) -> bool:
    if not (abs(np.diff(bodies, axis=0)) < 1.0).all():  # a gap or a glitch leaves no truth to measure against
        return False
    path = _path(place(kind, bodies, 0.0).bodies)
    if kind == "standing":
        return abs(path - path[0]).max() < 0.3 and np.ptp(bodies[..., 2], axis=1).min() > 1.0
    apart = path[0].real > 3.3 if kind == "oncoming" else path[0].real < -1.0
    return apart and abs(path.imag).max() < ROOM - 0.4


def _path(bodies: np.ndarray) -> np.ndarray:
    return bodies[:, hips(BODY13), :2].mean(axis=1) @ [1, 1j]
