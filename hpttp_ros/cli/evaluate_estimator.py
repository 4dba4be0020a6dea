"""Score a keypoint estimator on labelled pictures, without personalization and with it.

Each PATH is a COCO keypoints file. PCK is the percentage of joints within a fifth of a torso of their labels.
online scores each frame after a step on it, and ahead before that step, as a live node must. offline learns from the
whole video first. teacher is the consensus of six views, with no learning.
Single photos and a baseline estimator are scored without personalization only.
"""

import argparse
import json
from dataclasses import asdict, replace
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from hpttp_ros.cli._flags import add_settings, settings_from
from hpttp_ros.cli._outputs import check_output, write_output
from hpttp_ros.errors import HpttpError
from hpttp_ros.settings import NodeSettings
from hpttp_ros.vision.camera.settings import CameraSettings
from hpttp_ros.vision.settings import AdaptationSettings

if TYPE_CHECKING:
    from collections.abc import Callable

    from hpttp_ros.arrays import Array
    from hpttp_ros.vision.pictures import LabelledPictures

SCENARIOS = ("online", "offline")
DRAWN = 6  # people


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="COCO keypoints files")
    add("--checkpoint", required=True, metavar="FILE", help="Made by hpttp train-estimator")
    add("--images", type=Path, metavar="PATH", help="The folder or zip file of the pictures")
    add("--held-out", action="store_true", help="Score the people whom training held out, not the test split")
    add("--scenarios", nargs="*", choices=SCENARIOS, default=SCENARIOS, help="(default: both; name none for neither)")
    add("--steps-per-frame", nargs="+", type=int, default=[1], metavar="N", help="One run for each (default: 1)")
    add("--frames", type=int, metavar="N", help="Take only each person's first N")
    add("--seed", type=int, default=0, help="Decides the pairs and their views (default: 0)")
    add("--detector", action="store_true", help="Score the ready detector on the same crops")
    add("--json", type=Path, metavar="FILE", help="Write every figure")
    add("--picture", type=Path, metavar="FILE.png", help="Draw the two sets of keypoints, and the gain over time")
    add_settings(parser, AdaptationSettings)
    add_settings(parser, CameraSettings, only=["detector_folder"])
    add_settings(parser, NodeSettings, only=["device", "threads"])


def run(args: argparse.Namespace) -> None:
    settings, machine = settings_from(args, AdaptationSettings), settings_from(args, NodeSettings)
    if not all(1 <= steps <= 100 for steps in args.steps_per_frame):
        raise HpttpError("--steps-per-frame takes numbers from 1 to 100")
    if args.seed < 0 or (args.frames is not None and args.frames < 1):
        raise HpttpError("--frames must be at least 1, and --seed at least 0")
    if len({path.stem for path in args.paths}) < len(args.paths):
        raise HpttpError("two of the files have the same name: rename one, or give them one at a time")
    for path, suffix in ((args.json, ".json"), (args.picture, ".png")):
        if path:
            check_output(path, suffix)
    if args.json and args.json.exists() and any(map(args.json.samefile, args.paths)):
        raise HpttpError(f"--json would replace the labels in {args.json}: name another file")

    import numpy as np
    import torch

    from hpttp_ros.models.devices import choose_device
    from hpttp_ros.vision.checkpoint import load_estimator
    from hpttp_ros.vision.report import report
    from hpttp_ros.vision.report_picture import report_picture
    from hpttp_ros.vision.study import Study

    torch.set_num_threads(machine.threads)
    estimator = load_estimator(args.checkpoint).to(choose_device(machine.device))
    rival = _detector(settings_from(args, CameraSettings).detector_folder) if args.detector else None
    sets = [_chosen(path, args, estimator.held_out) for path in args.paths]
    summaries = {}
    for labelled in sets:
        personalizes = estimator.personalizes and len(labelled.by_person()) < len(labelled.pictures)
        study = Study(
            estimator, settings, args.scenarios if personalizes else (), args.steps_per_frame, args.seed, rival
        )
        summaries[labelled.name] = study.of(labelled)
        print(report(labelled.name, summaries[labelled.name]), flush=True)
    if args.json:
        everything = {"estimator": asdict(estimator.spec), "settings": asdict(settings), "sets": summaries}
        strict = json.loads(json.dumps(everything), parse_constant=lambda _: None)  # JSON has no NaN
        write_output(args.json, json.dumps(strict, indent=1).encode())
    if args.picture:
        in_turn = zip_longest(*(labelled.by_person().values() for labelled in sets))
        drawn = [video for videos in in_turn for video in videos if video][:DRAWN]
        crops = np.array([video[len(video) // 2].frame.crop for video in drawn])
        write_output(args.picture, report_picture(estimator, crops, summaries))


def _chosen(path: Path, args: argparse.Namespace, held_out: dict[str, list[str]]) -> "LabelledPictures":
    from hpttp_ros.vision.coco import read_coco

    labelled = read_coco(path, "train" if args.held_out else "test", args.images)
    if args.held_out and not (labelled := labelled.of(held_out.get(labelled.name, ()))).pictures:
        raise HpttpError(f"this estimator's training held out nobody in {path}: leave out --held-out")
    return replace(labelled, pictures=[one for video in labelled.by_person().values() for one in video[: args.frames]])


def _detector(folder: str) -> "Callable[[Array], Array]":
    import numpy as np
    from PIL import Image

    from hpttp_ros.skeleton.layouts import BODY13
    from hpttp_ros.vision.camera.detector import Detector, windows
    from hpttp_ros.vision.crops import CROP_SIZE

    detector, nobody = Detector(folder), np.full((len(BODY13), 2), np.nan)
    whole = windows(CROP_SIZE, CROP_SIZE)[0]
    return lambda crop: next((pose.pixels for pose in detector.search(Image.fromarray(crop), whole, [])), nobody)
