"""The motion that `hpttp bench` times."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.recordings.recording import EPOCH
from hpttp_ros.recordings.simulated import simulate_walkers

Moment = tuple[float, dict[int, Array]]  # a stamp, and people in `body13`

PAUSE = 15  # s between scenes, longer than anyone coasts
VISITORS, VISIT_SECONDS = 8, 30  # in a scene, each for a part of it


class Scenes:
    """Simulated walkers, new in each scene, on one timeline."""

    def __init__(self) -> None:
        self._seeds, self._ids, self._clock = count(), count(1), EPOCH

    def walkers(self, people: int, seconds: float, rate: int, hidden: float = 0.0) -> Iterator[Moment]:
        seed, ids = next(self._seeds), [next(self._ids) for _ in range(people)]
        positions = simulate_walkers(people, seconds, rate=rate, seed=seed).positions
        frames = np.arange(len(positions))
        draws = np.random.default_rng(seed).random(positions.shape[:3])
        positions[draws[2 * frames // rate] < hidden] = np.nan  # half a second at a time
        stamps, self._clock = self._clock + frames / rate, self._clock + seconds + PAUSE
        for stamp, bodies in zip(stamps.tolist(), positions, strict=True):
            yield stamp, dict(zip(ids, bodies, strict=True))

    def visitors(self, rate: int) -> Iterator[Moment]:
        """People who come and go, without a pause and without end."""
        rng = np.random.default_rng(0)
        while True:
            stays = self._clock + np.sort(rng.uniform(0, VISIT_SECONDS, (VISITORS, 2)))
            for stamp, people in self.walkers(VISITORS, VISIT_SECONDS, rate):
                present = zip(people.items(), stays, strict=True)
                yield stamp, {key: body for (key, body), (comes, goes) in present if comes <= stamp < goes}
            self._clock -= PAUSE
