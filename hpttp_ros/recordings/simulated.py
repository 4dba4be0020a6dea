"""Simulated walkers, for the demo and for tests: `body13`, in metres, z up. The same seed gives the same motion."""

from collections.abc import Iterator, Sequence

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.messages.frame import Frame
from hpttp_ros.recordings.gait import Gait, animate
from hpttp_ros.recordings.recording import EPOCH, Recording, Track
from hpttp_ros.skeleton.layouts import BODY13

_HALF_ROOM, _LANE = 5.0, 2.2  # m: half the room's length, and the width of the strip that each person keeps to
_LEAD = 2.0  # s simulated and dropped at each end, since a foot needs the stride before and the stride after
_REACTION = 0.45  # s to take up a new speed or rate of turn


class SimulatedRecording(Recording):
    """Walkers seen together, with ids from 1."""

    def __init__(self, stamps: Array, positions: Array) -> None:
        self.name, self.joint_names, self.frame_count = "simulated", BODY13, len(stamps)
        self.stamps, self.positions = stamps, positions  # [frames] and [frames, people, 13, 3]

    def frames(self) -> Iterator[Frame]:
        for stamp, people in zip(self.stamps.tolist(), self.positions, strict=True):
            yield Frame(stamp, dict(enumerate(people, 1)))

    def tracks(self) -> Iterator[Track]:
        for key, positions in enumerate(self.positions.swapaxes(0, 1), 1):
            yield Track(self.person(key), self.stamps, positions)


def simulate_walkers(
    people: int = 3, seconds: float = 30.0, *, rate: float = 30.0, noise: float = 0.004, seed: int = 0
) -> SimulatedRecording:
    """People with gaits of their own who cross a room, give way to each other, turn and stop."""
    rng = np.random.default_rng(seed)
    gaits, times = [Gait.random(rng) for _ in range(people)], _times(seconds, rate)
    places, headings = _wander(np.array([gait.speed for gait in gaits]), times, rng)
    bodies = [animate(gait, times, places[:, n], headings[:, n]) for n, gait in enumerate(gaits)]
    return _observe(times, bodies, noise, rng)


def simulate_straight_walk(
    speed: float,
    seconds: float = 10.0,
    *,
    heading: float = 0.0,
    rate: float = 30.0,
    noise: float = 0.004,
    seed: int = 0,
) -> SimulatedRecording:
    """One person who leaves the origin at a steady speed, along a heading in radians from the x axis."""
    rng, times = np.random.default_rng(seed), _times(seconds, rate)
    places = np.outer(speed * times, [np.cos(heading), np.sin(heading)])
    return _observe(times, [animate(Gait.random(rng), times, places, np.full_like(times, heading))], noise, rng)


def _times(seconds: float, rate: float) -> Array:
    lead = round(_LEAD * rate)
    return np.arange(-lead, round(seconds * rate) + lead) / rate


def _observe(times: Array, bodies: Sequence[Array], noise: float, rng: np.random.Generator) -> SimulatedRecording:
    lead = int((times < 0).sum())
    positions = np.stack(bodies, axis=1)[lead:-lead]
    return SimulatedRecording(EPOCH + times[lead:-lead], rng.normal(positions, noise))


def _wander(paces: Array, times: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Places [frames, people, 2] and headings [frames, people] of people who go from end to end of the room."""
    count, step = len(paces), times[1] - times[0]
    lanes = _LANE * (np.arange(count) - (count - 1) / 2)
    place = np.stack([rng.uniform(-_HALF_ROOM, _HALF_ROOM, count), lanes], axis=1)
    goal, heading = place.copy(), np.where(place[:, 0] > 0, np.pi, 0.0)
    speed, turning, rests_until = paces.copy(), np.zeros(count), np.full(count, -np.inf)
    places, headings = [], []
    for time in times:
        for n in np.flatnonzero(np.linalg.norm(goal - place, axis=1) < 1.0):
            goal[n] = (
                -np.sign(place[n, 0]) * _HALF_ROOM * rng.uniform(0.7, 1),
                lanes[n] + _LANE * rng.uniform(-0.3, 0.3),
            )
            if time > 0 and rng.random() < 0.35:
                rests_until[n] = time + rng.uniform(2, 3.5)
        apart = place[:, None] - place
        shyness = 2.5 * np.exp(-(apart**2).sum(axis=-1, keepdims=True))
        wish = (goal - place) / np.linalg.norm(goal - place, axis=1, keepdims=True) + (shyness * apart).sum(axis=1)
        off_course = np.angle((wish @ [1, 1j]) * np.exp(-1j * heading))
        walking, blend = time > rests_until, 1 - np.exp(-step / _REACTION)
        speed += blend * (walking * paces * (0.75 + 0.25 * np.cos(off_course)) - speed)
        turning += blend * (walking * np.clip(1.2 * off_course, -1.3, 1.3) - turning)
        heading = heading + step * turning
        place = place + step * speed[:, None] * np.stack([np.cos(heading), np.sin(heading)], axis=1)
        places.append(place)
        headings.append(heading)
    return np.array(places), np.array(headings)
