"""Run H/P-TTP's experiments on a published benchmark.

Trains a network, its augmenter and its helper, then scores it frozen, with hpttp and with memory. Weights and scores
are kept in the work folder, so a stopped sweep goes on where it was, and experiments share what they have in common.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from hpttp_ros.cli._flags import add_settings, settings_from
from hpttp_ros.cli._outputs import check_output, write_output
from hpttp_ros.errors import HpttpError
from hpttp_ros.experiments.settings import ExperimentSettings
from hpttp_ros.settings import ForecasterSettings, NodeSettings
from hpttp_ros.training.settings import defaults_for

_LIVE_ONLY = ("hpttp_interval", "hpttp_people")
_METHOD = [
    name for name in asdict(ForecasterSettings()) if name.startswith(("hpttp", "memory")) and name not in _LIVE_ONLY
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET", help="human36m, human36m17, humaneva or grab")
    parser.add_argument("path", type=Path, metavar="PATH", help="Its folder or file")
    parser.add_argument("--work", required=True, type=Path, metavar="FOLDER", help="Where weights and scores are kept")
    parser.add_argument("--json", type=Path, metavar="FILE", help="Write every fold's and seed's scores here too")
    parser.add_argument("--rates", nargs="+", type=float, default=[], help="Choose --hpttp-rate on validation")
    parser.add_argument("--official", type=Path, metavar="FILE.pth", help="siMLPe's own weights, in place of training")
    add_settings(parser, ExperimentSettings)
    add_settings(parser, NodeSettings, only=[*_METHOD, "threads"])


def run(args: argparse.Namespace) -> None:
    defaults = defaults_for(getattr(args, "network", ExperimentSettings.network), vars(args))
    settings, method = settings_from(args, ExperimentSettings, defaults), settings_from(args, ForecasterSettings)
    if not all(rate > 0 for rate in args.rates):
        raise HpttpError("--rates must be above 0: a rate of 0 is always compared with them")
    if args.official and settings.split != "common":
        raise HpttpError("the official weights were trained on the other subjects: leave out --split")
    if args.json:
        check_output(args.json, ".json")

    import torch

    from hpttp_ros.experiments.readers import READERS
    from hpttp_ros.experiments.sweep import sweep
    from hpttp_ros.experiments.tables import report

    if args.dataset not in READERS:
        raise HpttpError(f"unknown data set {args.dataset!r}: choose from {', '.join(READERS)}")
    torch.set_num_threads(settings_from(args, NodeSettings).threads)
    dataset, records = READERS[args.dataset](args.path), []
    args.work.mkdir(parents=True, exist_ok=True)
    for record in sweep(dataset, settings, method, args.rates, args.work, args.official):
        horizon, error = list(record["mpjpe_mm"].items())[-1]
        print(
            f"{record['subject']}, seed {record['seed']}, {record['row']}: {error:.1f} mm at {horizon} ms", flush=True
        )
        records.append(record)
    print(f"\n{report(records)}")
    if args.json:
        chosen = asdict(settings) | {name: getattr(method, name) for name in _METHOD}
        write_output(args.json, (json.dumps({"settings": chosen, "records": records}, indent=2) + "\n").encode())
