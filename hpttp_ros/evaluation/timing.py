"""How long `Forecaster.step` takes once its memory is full."""

from collections.abc import Sized
from time import perf_counter
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from hpttp_ros.evaluation.walkers import Moment, Scenes
from hpttp_ros.forecasting.forecaster import Forecaster
from hpttp_ros.forecasting.observer import LESSONS_PER_SECOND
from hpttp_ros.models.networks.simlpe import Simlpe
from hpttp_ros.models.spec import Spec

Row = dict[str, Any]

RATE = 30  # Hz
CASES = ((1, 0.0), (10, 0.0), (50, 0.0), (1, 0.2))  # people, and the share of their joints that is hidden
WARM_UP = 4  # s untimed, until histories are whole and the truth of whole paths is arriving
FILLING_PEOPLE, FILLING_SECONDS = 4, 20  # the memory takes only a few moments at a time, however many it sees
SIMLPE_JOINTS = 22  # as published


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
