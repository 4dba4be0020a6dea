"""How long `Forecaster.step` takes once its memory is full, and what the other parts of `hpttp bench` share."""

import os
import platform
import re
from collections.abc import Iterator, Sequence, Sized
from itertools import count
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from hpttp_ros.arrays import Array
from hpttp_ros.forecasting.forecaster import Forecaster
from hpttp_ros.forecasting.observer import LESSONS_PER_SECOND
from hpttp_ros.models.networks.simlpe import Simlpe
from hpttp_ros.models.spec import Spec
from hpttp_ros.recordings.recording import EPOCH
from hpttp_ros.recordings.simulated import simulate_walkers

Row = dict[str, Any]
Moment = tuple[float, dict[int, Array]]  # a stamp, and people in `body13`

RATE = 30  # Hz
CASES = ((1, 0.0), (10, 0.0), (50, 0.0), (1, 0.2))  # people, and the share of their joints that is hidden
WARM_UP = 4  # s untimed, until histories are whole and the truth of whole paths is arriving
FILLING_PEOPLE, FILLING_SECONDS = 4, 20  # the memory takes only a few moments at a time, however many it sees
PAUSE = 15  # s between scenes, longer than anyone coasts
VISITORS, VISIT_SECONDS = 8, 30  # in a scene, each for a part of it
SIMLPE_JOINTS = 22  # as published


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


def moments_in(forecaster: Forecaster) -> int:
    memory = forecaster.personalization
    return len(memory) if isinstance(memory, Sized) else 0


def fill_memory(forecaster: Forecaster, scenes: Scenes) -> list[Moment]:
    """Returns the frames that it took."""
    size, shown = forecaster.settings.memory_size, []
    with tqdm(desc="Filling the memory", total=size, unit="moment", leave=False, disable=None) as progress:
        while True:
            before = moments_in(forecaster)
            for moment in scenes.walkers(FILLING_PEOPLE, FILLING_SECONDS, LESSONS_PER_SECOND):
                forecaster.step(*moment)
                shown.append(moment)
                if moments_in(forecaster) == size:
                    return shown
            if moments_in(forecaster) == before:  # it keeps no memory
                return shown
            progress.update(moments_in(forecaster) - before)


@torch.inference_mode()
def time_steps(forecaster: Forecaster, seconds: float) -> list[Row]:
    """Each second of steps is followed by the baseline, so that a busy machine slows both alike."""
    fill_memory(forecaster, scenes := Scenes())
    spec = Spec(tuple(map(str, range(SIMLPE_JOINTS))), rooted=True)
    simlpe, window = Simlpe(spec).eval(), torch.randn(1, spec.history_frames, SIMLPE_JOINTS, 3)
    rows = []
    for people, hidden in CASES:
        steps, baseline = [], []
        for number, moment in enumerate(scenes.walkers(people, WARM_UP + seconds, RATE, hidden)):
            steps.append(_milliseconds(forecaster.step, *moment))
            if not number % RATE:
                baseline += [_milliseconds(simlpe, window, None) for _ in range(3)]
        timed = steps[round(WARM_UP * RATE) :]
        rows.append(
            {"people": people, "hidden": hidden, "steps": len(timed)}
            | {"median_ms": np.median(timed), "mean_ms": np.mean(timed), "p99_ms": np.percentile(timed, 99)}
            | {"simlpe_ms": np.median(baseline), "median_over_simlpe": np.median(timed) / np.median(baseline)}
        )
    return rows


def _milliseconds(work: Any, *arguments: object) -> float:
    started = perf_counter()
    work(*arguments)
    return 1000 * (perf_counter() - started)


def table(rows: Sequence[Row]) -> str:
    """In Markdown, headed by the keys."""
    cells = [list(rows[0])]
    cells += [
        ["" if v is None else f"{v:.2f}" if isinstance(v, float) else str(v) for v in row.values()] for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.rjust, line, widths))} |" for line in cells)


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"^model name\s*: (.+)$", info.read_text() if info.exists() else "", re.MULTILINE)
    return named[1] if named else platform.processor() or platform.machine()


def cpu_seconds(pid: int) -> float:
    """Of all the threads of a process."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def megabytes(field: str, pid: int) -> float:
    """VmRSS is what a process holds, and VmHWM the most that it has. `getrusage` would count its parent's too."""
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{field}:")[2].split()[0]) * 1024 / 1e6
