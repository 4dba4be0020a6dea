"""The parts of `hpttp bench` that time other commands."""

import io
import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from torch import Tensor

from hpttp_ros.cli.main import build_parser
from hpttp_ros.evaluation.machine import megabytes
from hpttp_ros.evaluation.timing import Row
from hpttp_ros.models.devices import choose_device
from hpttp_ros.models.spec import Spec
from hpttp_ros.recordings.bag_writer import write_bag
from hpttp_ros.recordings.simulated import simulate_walkers
from hpttp_ros.settings import ForecasterSettings
from hpttp_ros.training.curriculum import Curriculum
from hpttp_ros.training.loop import Trainer
from hpttp_ros.training.people import read_people
from hpttp_ros.training.predictor import train_predictor
from hpttp_ros.training.recipe import prepare, untrained
from hpttp_ros.training.settings import RobotTrainingSettings
from hpttp_ros.training.team import Team

STARTS = 3  # of which the median counts
SHORT_BAG, LONGER = 2, 10  # times `seconds`, and times that
TRAINING_SETS = ((2, 3), (10, 10))  # people, each for so many times `seconds`
STEPS_A_SECOND = 15  # of training, for each of `seconds`


def time_start(what: str, timed: Callable[[], float], baseline: str) -> Row:
    ours, base = np.median([(timed(), time_python("-c", baseline)) for _ in range(STARTS)], axis=0)
    return {"what": what, "seconds": ours, "baseline": baseline, "baseline_seconds": base, "ratio": ours / base}


def time_evaluate(settings: ForecasterSettings, seconds: float) -> list[Row]:
    changed = {name: value for name, value in asdict(settings).items() if value != getattr(ForecasterSettings, name)}
    flags = [_flag(name, value) for name, value in changed.items()]
    choices = {
        "default": flags,
        f"{settings.personalization}, frozen": [*flags, _flag("personalization", settings.personalization)],
    }
    if "personalization" in changed:
        del choices["default"]
    short, rows = max(3.0, SHORT_BAG * seconds), []
    with TemporaryDirectory() as folder:
        bags = {length: Path(folder, str(length)) for length in (short, LONGER * short)}
        for length, bag in bags.items():
            write_bag(simulate_walkers(1, length), bag)
        for methods, chosen in choices.items():
            runs = {length: _in_new_process(["evaluate", str(bag), *chosen]) for length, bag in bags.items()}
            rows += [
                {"methods": methods, "bag_seconds": length, "times_real_time": length / cpu, "peak_mb": peak}
                | {"time_over_short": cpu / runs[short][0], "peak_over_short": peak / runs[short][1]}
                for length, (cpu, peak) in runs.items()
            ]
    return rows


def time_train(settings: ForecasterSettings, seconds: float) -> list[Row]:
    """The main stage of a new model, for a few steps. Reading is done once, so it is spread over the default steps."""
    training = RobotTrainingSettings(steps=max(1, round(STEPS_A_SECOND * seconds)), device=settings.device)
    spec, rows = Spec(), []
    for count, factor in TRAINING_SETS:
        recording = simulate_walkers(count, length := max(5.0, factor * seconds))
        started = time.perf_counter()
        material = _TimedCurriculum(people := read_people([recording], spec.joint_names), spec, training)
        reading = (time.perf_counter() - started) / RobotTrainingSettings.steps
        prepare(predictor := untrained(spec, training.seed), people, material, training.seed)
        trainer = Trainer(training, Team(choose_device(training.device)), watch=lambda *_: None)
        material.seconds, started = 0.0, time.perf_counter()
        train_predictor(predictor, material, None, trainer)
        step, data = (spent / training.steps + reading for spent in (time.perf_counter() - started, material.seconds))
        rows.append(
            {"motion_seconds": count * length, "steps": training.steps, "step_ms": 1000 * step}
            | {"data_ms": 1000 * data, "data_percent": 100 * data / step}
        )
    return rows


class _TimedCurriculum(Curriculum):
    seconds = 0.0

    def batches(self, steps: int, size: int, rng: np.random.Generator) -> Iterator[tuple[Tensor, Tensor]]:
        started = time.perf_counter()
        for batch in super().batches(steps, size, rng):
            self.seconds += time.perf_counter() - started
            yield batch
            started = time.perf_counter()


def _flag(name: str, value: object) -> str:
    name = name.replace("_", "-")
    return f"--{'' if value else 'no-'}{name}" if isinstance(value, bool) else f"--{name}={value}"


def time_python(*arguments: str) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def _in_new_process(command: list[str]) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, command).result()


def _measure(command: list[str]) -> tuple[float, float]:
    """CPU seconds after the imports, and peak memory."""
    for module in ("evaluation.replay", "recordings.open"):
        import_module(f"hpttp_ros.{module}")
    args, started = build_parser().parse_args(command), time.process_time()
    with redirect_stdout(io.StringIO()):
        args.run(args)
    return time.process_time() - started, megabytes("VmHWM", os.getpid())
