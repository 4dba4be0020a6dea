"""Time the forecaster on this machine.

It runs on one thread, with its memory filled by simulated walkers. Only some steps learn, so the mean and the 99th
percentile lie above the median.
"""

import argparse
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from hpttp_ros.cli._flags import add_settings, settings_from
from hpttp_ros.cli._outputs import check_output, write_output
from hpttp_ros.settings import ForecasterSettings, setting


@dataclass(frozen=True)
class BenchSettings(ForecasterSettings):
    seconds: float = setting(12.0, "Seconds of motion timed for each row", within=(0.1, 600.0))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", type=Path, metavar="FILE", help="Write the timings to this .json file too")
    add_settings(parser, BenchSettings)


def run(args: argparse.Namespace) -> None:
    settings = settings_from(args, BenchSettings)
    if args.json:
        check_output(args.json, ".json")

    import torch

    from hpttp_ros.evaluation.timing import Bench, timing_report
    from hpttp_ros.forecasting.forecaster import Forecaster

    torch.set_num_threads(1)
    forecaster = Forecaster("body13", **asdict(settings_from(args, ForecasterSettings)))
    timings = Bench(forecaster).run(settings.seconds)
    print(timing_report(timings))
    if args.json:
        write_output(args.json, (json.dumps(timings | {"settings": asdict(settings)}, indent=2) + "\n").encode())
