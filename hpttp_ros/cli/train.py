"""Train a model on recordings, or fine-tune one.

Some people are held out, and the weights that forecast them best are kept. H/P-TTP's augmenter and helper are trained
next, and written beside the model. If it is stopped, the same command goes on from FILE.resume. A published network
has its authors' schedule as its defaults, and fine-tuning has 1000 steps at a rate of 0.0002.
"""

import argparse
from pathlib import Path

from hpttp_ros.cli._flags import add_settings, settings_from
from hpttp_ros.cli._outputs import check_output
from hpttp_ros.cli._recordings import BAG_SETTINGS, PATHS_HELP, add_reading_flags, recordings_from
from hpttp_ros.cli._training import defaults_for
from hpttp_ros.errors import HpttpError
from hpttp_ros.settings import NodeSettings
from hpttp_ros.training.settings import FINE_TUNING, RobotTrainingSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=PATHS_HELP)
    parser.add_argument("--output", required=True, type=Path, metavar="FILE", help="The checkpoint to write")
    parser.add_argument(
        "--fine-tune", nargs="?", const="", metavar="CHECKPOINT", help="Start from this model, or the shipped one"
    )
    parser.add_argument(
        "--validation", nargs="+", type=Path, metavar="PATH", help="Validate on these people, and train on all of PATH"
    )
    add_reading_flags(parser)
    add_settings(parser, RobotTrainingSettings)
    add_settings(parser, NodeSettings, only=[*BAG_SETTINGS, "threads"])


def run(args: argparse.Namespace) -> None:
    tuning, network = args.fine_tune is not None, getattr(args, "network", "")
    settings, reading = settings_from(args, RobotTrainingSettings), settings_from(args, NodeSettings)
    if args.output.exists():
        raise HpttpError(f"{args.output} exists already: name another --output, or delete it")
    if tuning and ("body" in args or "history_frames" in args):
        raise HpttpError("a fine-tuned model keeps its shape: leave out --body and --history-frames, or --fine-tune")
    check_output(args.output, args.output.suffix.lower())

    import torch

    from hpttp_ros.models.augmenters import Augmenters
    from hpttp_ros.models.checkpoint import load_checkpoint
    from hpttp_ros.models.predictor import Predictor
    from hpttp_ros.models.spec import Spec
    from hpttp_ros.models.teacher import helper_path
    from hpttp_ros.skeleton.layouts import joint_names_of
    from hpttp_ros.training.people import hold_out, read_people
    from hpttp_ros.training.recipe import train
    from hpttp_ros.training.team import join_team

    torch.set_num_threads(reading.threads)
    spec = Spec(joint_names_of(settings.body), settings.network, history_frames=settings.history_frames)
    # Both are built now so that whatever they refuse is refused before the long read, and the longer training.
    start = load_checkpoint(args.fine_tune, network) if tuning else Predictor(spec)
    Augmenters(spec := start.spec, settings)
    defaults = defaults_for(spec.network, args) | (FINE_TUNING if tuning else {})
    settings = settings_from(args, RobotTrainingSettings, defaults)
    people = read_people(recordings_from(args.paths, args, reading), spec.joint_names)
    if args.validation:
        held_out = read_people(recordings_from(args.validation, args, reading), spec.joint_names)
    else:
        people, held_out = hold_out(people, settings.seed)
    with join_team(settings.device) as team:
        if team.leads:
            print(f"People to train on: {len(people)}; to validate on: {len(held_out)}", flush=True)
        before, after = train(start if tuning else spec, people, held_out, settings, args.output, team)
    if not team.leads:
        return

    width = max(len(name) for name in [*after, "Held out"])
    print(f"\nMPJPE in mm at {spec.pose_times[-1]:g} s, without personalization")
    print(f"{'Held out':{width}}  straight line  before   after")
    for name, errors in after.items():
        print(f"{name:{width}}  {errors.straight_line:13.1f}  {before[name].model:6.1f}  {errors.model:6.1f}")
    print(f"\nWrote {args.output} and {helper_path(args.output)}")
