"""The node's delay and load, its start, and how both hold up over an hour."""

import json
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import islice

import numpy as np
from tqdm import tqdm

from hpttp_ros.errors import HpttpError
from hpttp_ros.evaluation.machine import cpu_seconds, megabytes
from hpttp_ros.evaluation.timing import RATE, WARM_UP, Row, fill_memory
from hpttp_ros.evaluation.walkers import Scenes
from hpttp_ros.forecasting.forecaster import Forecaster
from hpttp_ros.nodes.bench import echo
from hpttp_ros.nodes.bench.robot import FOR_PLANNERS, OUTPUTS, TRACKER_LAG, Robot, pack
from hpttp_ros.nodes.bench.trackers import CLOUD, FORMS
from hpttp_ros.nodes.inputs import message_class
from hpttp_ros.nodes.own_node import own_node
from hpttp_ros.nodes.session import open_node
from hpttp_ros.settings import ForecasterSettings, NodeSettings

LISTENERS: dict[str, Collection[str]] = {"forecasts": (), "planner": FOR_PLANNERS, "all": OUTPUTS}
CASES = (  # the message, the people, and the listeners
    *((CLOUD, people, "forecasts") for people in (1, 10, 50)),
    (CLOUD, 10, "planner"),
    *((form, 10, "all") for form in FORMS),
)
BRIEF = 0.5  # of the seconds, for the echo and for trackers' own messages
LAST_ANSWER = 0.3  # s after which a frame counts as dropped
HOUR_RATE, HOUR_PARTS = 10, 6  # Hz, at which the node learns as much as at any higher rate; rows


def time_node(settings: ForecasterSettings, seconds: float) -> list[Row]:
    scenes = Scenes()
    with _running(None) as (robot, pid):
        rows: list[Row] = [
            _time_case(robot, pid, scenes, (CLOUD, 10, "forecasts"), BRIEF * seconds) | {"message": "echo"}
        ]
    filling = fill_memory(Forecaster("body13", **asdict(settings)), scenes)
    with _running(settings) as (robot, pid):
        with robot.wired():
            past = time.time() - filling[-1][0]
            for stamp, people in filling:
                robot.ask(pack(people), past + stamp)
        for case in tqdm(CASES, "Timing the node", leave=False, disable=None):
            try:
                message_class(FORMS[case[0]].message_type)
            except HpttpError:
                tqdm.write(f"Skipped {case[0]}: {FORMS[case[0]].message_type} is not installed\n")
            else:
                rows.append(_time_case(robot, pid, scenes, case, seconds * (1 if case[0] == CLOUD else BRIEF)))
    base = rows[0]["median_ms"]
    return [row | {"median_over_echo": base and row["median_ms"] and row["median_ms"] / base} for row in rows]


def time_first_answer(settings: ForecasterSettings) -> float:
    """Seconds from the start of the node's process, with a tracker that is already running."""
    _, people = next(Scenes().walkers(1, 1, RATE))
    started = time.perf_counter()
    with _running(settings) as (robot, _), robot.wired():
        robot.ask(pack(people), time.time())
        return time.perf_counter() - started


def time_hour(settings: ForecasterSettings, seconds: float) -> list[Row]:
    """Each frame is sent as soon as the last is answered."""
    frames, size, rows = Scenes().visitors(HOUR_RATE), round(seconds * HOUR_RATE / HOUR_PARTS), []
    with _running(settings) as (robot, pid), robot.wired():
        for part in tqdm(range(1, HOUR_PARTS + 1), "Replaying", leave=False, disable=None):
            asked = [(robot.ask(pack(people), stamp), len(people)) for stamp, people in islice(frames, size)]
            delays, counts = np.transpose(asked)
            when = {"minutes": part * seconds / HOUR_PARTS / 60, "mean_people": counts.mean()}
            rows.append(when | _delays(delays.tolist()) | {"memory_mb": megabytes("VmRSS", pid)})
    warm = rows[1]  # the first part fills the memory
    return [
        row
        | {
            f"{name}_over_warm": row[key] / warm[key]
            for name, key in (("median", "median_ms"), ("memory", "memory_mb"))
        }
        for row in rows
    ]


@contextmanager
def _running(settings: ForecasterSettings | None) -> Iterator[tuple[Robot, int]]:
    """The forecaster, or without settings the echo, with its process id."""
    process = own_node(*_flags(settings)) if settings else own_node(module=echo.__name__)
    with process as pid, open_node("bench") as node:
        yield Robot(node), pid


def _flags(settings: ForecasterSettings) -> list[str]:
    changed = {name: value for name, value in asdict(settings).items() if value != getattr(NodeSettings, name)}
    return [word for name, value in changed.items() for word in ("-p", f"{name}:={json.dumps(value)}")]


def _time_case(robot: Robot, pid: int, scenes: Scenes, case: tuple[str, int, str], seconds: float) -> Row:
    form, count, listeners = case
    scene = list(scenes.walkers(count, WARM_UP + seconds, RATE))
    frames, untimed = [pack(people, form, NodeSettings.base_frame) for _, people in scene], round(WARM_UP * RATE)
    with robot.wired(form, LISTENERS[listeners]):
        robot.ask(pack(scene[0][1], form), time.time() - TRACKER_LAG)  # until the node has found this tracker
        robot.play(frames[:untimed], RATE, start := time.time())
        began, cpu_before = time.perf_counter(), cpu_seconds(pid)
        stamps = robot.play(frames[untimed:], RATE, start + untimed / RATE)
        ended, cpu = time.perf_counter(), cpu_seconds(pid) - cpu_before
        robot.wait_until(time.time() + LAST_ANSWER)
    delays = [robot.answered[stamp] - robot.sent[stamp] for stamp in stamps if stamp in robot.answered]
    gaps = np.diff([moment for moment in robot.receipts.get("costmap", ()) if began < moment < ended])
    return {"message": form, "people": count, "listeners": listeners, **_delays(delays)} | {
        "frames": len(stamps),
        "dropped": len(stamps) - len(delays),
        "core_percent": 100 * cpu / (ended - began),
        "costmap_gap_p99_ms": 1000 * np.percentile(gaps, 99) if len(gaps) else None,
    }


def _delays(seconds: list[float]) -> Row:
    return {
        name: 1000 * np.percentile(seconds, percent) if seconds else None
        for name, percent in (("median_ms", 50), ("p99_ms", 99))
    }
