"""Time the forecaster, the node and the commands on this machine.

  step      Forecaster.step, with a full memory
  node      the real node over DDS, with each tracker's message (needs ROS)
  start     hpttp --help, and the node's start to its first forecast (that needs ROS)
  evaluate  a short bag, and one ten times as long
  train     the share of its time that goes to loading and augmenting
  hour      the node through an hour of people who come and go, replayed fast (needs ROS)

The input is simulated walkers, torch has one thread, and the node runs on loopback in a domain of its own.
"""

import argparse
import json
import os
import sys
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from hpttp_ros.cli._flags import add_settings, settings_from
from hpttp_ros.cli._outputs import check_output, write_output
from hpttp_ros.errors import HpttpError
from hpttp_ros.evaluation.markdown import markdown_table
from hpttp_ros.nodes.requirements import explain_missing_modules
from hpttp_ros.settings import ForecasterSettings, setting

TITLES = {
    "step": "One Forecaster.step, beside one frozen forecast of siMLPe for one person",
    "node": "The node at 30 Hz, from skeletons published to forecasts received, beside a node that only echoes",
    "start": "Starting, beside a Python that runs only the baseline",
    "evaluate": "hpttp evaluate on one person at 30 Hz, in CPU time after its imports",
    "train": "One step of hpttp train, and its part that goes to loading and augmenting",
    "hour": "The node as people come and go, beside the second row",
}
NEED_LINUX = ("node", "evaluate", "hour")  # they read /proc


@dataclass(frozen=True)
class BenchSettings(ForecasterSettings):
    seconds: float = setting(
        12.0, "Seconds of motion timed for a row; the other parts scale with it", within=(0.1, 600.0)
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("parts", nargs="*", metavar="PART", help="Any of those above (default: all but hour)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="Write the timings to this .json file too")
    add_settings(parser, BenchSettings)


def run(args: argparse.Namespace) -> None:
    settings = settings_from(args, BenchSettings)
    if unknown := [part for part in args.parts if part not in TITLES]:
        raise HpttpError(f"there is no part {', '.join(unknown)}: choose from {', '.join(TITLES)}")
    if args.json:
        check_output(args.json, ".json")

    import torch

    from hpttp_ros.evaluation.machine import cpu_name
    from hpttp_ros.evaluation.timing import RATE, moments_in, time_steps
    from hpttp_ros.forecasting.forecaster import Forecaster

    torch.set_num_threads(1)
    chosen = settings.part(ForecasterSettings)
    forecaster = Forecaster("body13", **asdict(chosen))
    device = forecaster.device
    timings: dict[str, Any] = {
        "cpu": cpu_name(),
        "cores": os.cpu_count(),
        "load": round(os.getloadavg()[0], 1),
        "device": f"{device} ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else str(device),
        "torch": str(torch.__version__),
        "threads": torch.get_num_threads(),
        "rate": RATE,
    }
    print("{cpu}, {cores} cores, load {load} at the start; device {device}; torch {torch}".format_map(timings))
    for part in dict.fromkeys(args.parts or [part for part in TITLES if part != "hour"]):
        print(f"\n{TITLES[part]}:\n", flush=True)
        rows = time_steps(forecaster, settings.seconds) if part == "step" else _time(part, chosen, settings.seconds)
        if rows := [{key: round(float(v), 3) if isinstance(v, float) else v for key, v in r.items()} for r in rows]:
            timings["cases" if part == "step" else part] = rows
            print(markdown_table(list(rows[0]), [list(map(_cell, row.values())) for row in rows], str.rjust))
        if part == "step":
            timings["moments"] = moments_in(forecaster)
            print(f"\nMemory: {timings['moments']} moments")
    if args.json:
        write_output(args.json, (json.dumps(timings | {"settings": asdict(settings)}, indent=2) + "\n").encode())


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def _time(part: str, settings: ForecasterSettings, seconds: float) -> list[dict[str, Any]]:
    from hpttp_ros.cli._bench_commands import time_evaluate, time_python, time_start, time_train

    if part in NEED_LINUX and sys.platform != "linux":
        print(f"Skipped {part}, which needs Linux")
        return []
    if part in ("evaluate", "train"):
        return (time_evaluate if part == "evaluate" else time_train)(settings, seconds)
    rows = (
        [time_start("hpttp --help", partial(time_python, "-m", "hpttp_ros", "--help"), "pass")]
        if part == "start"
        else []
    )
    if not (ros := _ros_parts()):
        return rows
    if part == "start":
        return [*rows, time_start("first forecast", partial(ros.time_first_answer, settings), "import torch, rclpy")]
    hour = 3600 * seconds / BenchSettings.seconds
    return list(ros.time_node(settings, seconds) if part == "node" else ros.time_hour(settings, hour))


def _ros_parts() -> ModuleType | None:
    try:
        with explain_missing_modules():
            from hpttp_ros.nodes.bench import parts
    except HpttpError as error:
        print(f"Skipped the node, which needs ROS: {error}\n")
        return None
    return parts
