"""Score the forecaster and three baselines on recordings.

Each bag and each person's folder of clips gets a new forecaster. Every personalization method is scored, unless one
is chosen, which is then set beside frozen. Flags override the parameter file.
"""

import argparse
import json
from dataclasses import asdict, fields, replace
from pathlib import Path

from hpttp_ros.cli._flags import add_settings, settings_from
from hpttp_ros.cli._outputs import check_output, write_output
from hpttp_ros.cli._params import read_params
from hpttp_ros.cli._recordings import BAG_SETTINGS, PATHS_HELP, add_topic, recordings_from
from hpttp_ros.settings import ForecasterSettings, NodeSettings

_DECLARED = {declared.name: declared for declared in fields(ForecasterSettings)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=PATHS_HELP)
    parser.add_argument("--json", type=Path, metavar="FILE", help="Write the scores to this .json file too")
    parser.add_argument("--params", type=Path, metavar="NODE.yaml", help="Take the settings from the node's file")
    add_topic(parser)
    add_settings(parser, NodeSettings, only=[*_DECLARED, *BAG_SETTINGS, "threads"])


def run(args: argparse.Namespace) -> None:
    params = read_params(args.params) if args.params else {}
    settings = settings_from(args, NodeSettings, params)
    if args.json:
        check_output(args.json, ".json")
    recordings = recordings_from(args.paths, args, settings)

    import torch

    from hpttp_ros.evaluation.replay import evaluate
    from hpttp_ros.evaluation.tables import full_report

    torch.set_num_threads(settings.threads)
    chosen = "personalization" in args or "personalization" in params
    names = [settings.personalization] if chosen else _DECLARED["personalization"].metadata["choices"]
    shared = ForecasterSettings(**settings.for_forecaster())
    summary = evaluate(recordings, {name: replace(shared, personalization=name) for name in ["frozen", *names]})
    print(full_report(summary))
    if args.json:
        summary |= {"recordings": [recording.name for recording in recordings], "settings": asdict(settings)}
        write_output(args.json, (json.dumps(summary, indent=2, allow_nan=False) + "\n").encode())
