"""Train a model on recordings, or fine-tune one.

For a new model some people are held out, and the weights that forecast them best are kept. A fine-tuned one is judged
on the last of the time, as the trainer node judges: unless it is clearly better, FILE gets the model that it started
from. H/P-TTP's augmenter and helper are written beside the model. If it is stopped, the same command goes on from
FILE.resume. A published network has its authors' schedule as its defaults, and fine-tuning has 1000 steps at a rate
of 0.0002.
"""

import argparse
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from hpttp_ros.cli._flags import add_settings, settings_from
from hpttp_ros.cli._outputs import check_new_checkpoint
from hpttp_ros.cli._recordings import BAG_SETTINGS, PATHS_HELP, add_reading_flags, recordings_from
from hpttp_ros.errors import HpttpError
from hpttp_ros.settings import ForecasterSettings, NodeSettings
from hpttp_ros.training.settings import FINE_TUNING, RobotTrainingSettings, defaults_for

if TYPE_CHECKING:
    from hpttp_ros.training.offline import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=PATHS_HELP)
    parser.add_argument("--output", required=True, type=Path, metavar="FILE", help="The checkpoint to write")
    parser.add_argument(
        "--fine-tune", nargs="?", const="", metavar="CHECKPOINT", help="Start from this model, or the shipped one"
    )
    parser.add_argument(
        "--validation", nargs="+", type=Path, metavar="PATH", help="Validate on these people, and train on all of PATH"
    )
    parser.add_argument(
        "--no-judge", action="store_true", help="Fine-tune as a new model is trained, and write it even if it is worse"
    )
    add_reading_flags(parser)
    add_settings(parser, RobotTrainingSettings)
    add_settings(parser, NodeSettings, only=[*BAG_SETTINGS, "threads", "personalization"])


def run(args: argparse.Namespace) -> None:
    tuning, network = args.fine_tune is not None, getattr(args, "network", "")
    settings, reading = settings_from(args, RobotTrainingSettings), settings_from(args, NodeSettings)
    if tuning and ("body" in args or "history_frames" in args):
        raise HpttpError("a fine-tuned model keeps its shape: leave out --body and --history-frames, or --fine-tune")
    check_new_checkpoint(args.output, args.output.suffix.lower())

    import torch

    from hpttp_ros.models.augmenters import Augmenters
    from hpttp_ros.models.spec import Spec
    from hpttp_ros.models.teacher import helper_path
    from hpttp_ros.skeleton.layouts import joint_names_of
    from hpttp_ros.training.offline import train_and_select, tune_and_judge
    from hpttp_ros.training.people import read_people
    from hpttp_ros.training.recipe import load_trained, untrained
    from hpttp_ros.training.team import join_team

    torch.set_num_threads(reading.threads)
    spec = Spec(joint_names_of(settings.body), settings.network, history_frames=settings.history_frames)
    start = load_trained(args.fine_tune, network) if tuning else None
    predictor = start.predictor if start else untrained(spec, settings.seed)
    Augmenters(spec := predictor.spec, settings)  # refuses what it must before the long read, and the longer training
    defaults = defaults_for(spec.network, vars(args)) | (FINE_TUNING if tuning else {})
    settings = settings_from(args, RobotTrainingSettings, defaults)
    people = read_people(recordings_from(args.paths, args, reading), spec.joint_names)
    held_out = args.validation and read_people(recordings_from(args.validation, args, reading), spec.joint_names)
    resume = Path(f"{args.output}.resume")
    with join_team(settings.device) as team:
        if start and (settings.steps or settings.epochs) and not args.no_judge:
            deployed = ForecasterSettings(
                personalization=reading.personalization, checkpoint=args.fine_tune, network=network
            )
            result = tune_and_judge(start, people, held_out, settings, team, resume, deployed)
        else:
            result = train_and_select(predictor, people, held_out, settings, team, resume, new=not tuning)
    if not team.leads:
        return
    result.model.save(args.output)
    shutil.rmtree(resume, ignore_errors=True)
    _report(result, reading.personalization)
    print(f"\nWrote {args.output}" + f" and {helper_path(args.output)}" * bool(result.model.teacher))


def _report(result: "Result", personalization: str) -> None:
    if result.after:
        width = max(len(name) for name in [*result.after, "Held out"])
        print(f"\nMPJPE in mm at {result.model.predictor.spec.pose_times[-1]:g} s, without personalization")
        print(f"{'Held out':{width}}  straight line  before   after")
        for name, errors in result.after.items():
            print(
                f"{name:{width}}  {errors.straight_line:13.1f}  {result.before[name].model:6.1f}  {errors.model:6.1f}"
            )
    if verdict := result.verdict:
        print(f"\nWith personalization {personalization}: {verdict.reason}")
        if not verdict.better:
            print("Tuning is NOT kept: the output is the starting model, unchanged. Record more, or use --no-judge")
