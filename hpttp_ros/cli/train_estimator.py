"""Train the keypoint estimator on labelled pictures.

Each PATH is a COCO keypoints file (NAME.json), or a bag of colour images, which the ready detector labels. Some people
of each are held out, and their PCK is shown as training goes. The checkpoint is written ten times on the way, so an
interrupted training can be taken further with --start.
"""

import argparse
from pathlib import Path

from hpttp_ros.cli._flags import add_settings, settings_from
from hpttp_ros.cli._outputs import check_new_checkpoint
from hpttp_ros.settings import NodeSettings
from hpttp_ros.vision.camera.settings import CameraSettings
from hpttp_ros.vision.settings import EstimatorTrainingSettings

ROUNDS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="COCO keypoints files, or bags")
    parser.add_argument("--output", required=True, type=Path, metavar="FILE", help="The checkpoint to write")
    parser.add_argument("--images", type=Path, metavar="PATH", help="The folder or zip file of a COCO file's pictures")
    parser.add_argument("--topic", default="", help="The colour images to read, if a bag has several topics of them")
    parser.add_argument("--start", type=Path, metavar="CHECKPOINT", help="Start from this estimator, of any variant")
    add_settings(parser, EstimatorTrainingSettings)
    add_settings(parser, CameraSettings, only=["detector_folder"])
    add_settings(parser, NodeSettings, only=["device", "threads"])


def run(args: argparse.Namespace) -> None:
    settings, machine = settings_from(args, EstimatorTrainingSettings), settings_from(args, NodeSettings)
    check_new_checkpoint(args.output, ".safetensors")

    import torch
    from tqdm import tqdm

    from hpttp_ros.models.devices import choose_device
    from hpttp_ros.recordings.labelling import label_bag
    from hpttp_ros.skeleton.layouts import BODY13
    from hpttp_ros.vision.checkpoint import load_estimator, save_estimator
    from hpttp_ros.vision.coco import read_coco
    from hpttp_ros.vision.first_weights import new_estimator
    from hpttp_ros.vision.scoring import hits, located, pck
    from hpttp_ros.vision.training import train

    torch.set_num_threads(machine.threads)
    start = load_estimator(args.start) if args.start else None
    estimator = new_estimator(BODY13, settings, start).to(choose_device(machine.device))
    training, validation = [], []
    for path in args.paths:
        if path.suffix.lower() == ".json":
            labelled = read_coco(path, "train", args.images)
        else:
            labelled = label_bag(path, args.topic, settings_from(args, CameraSettings).detector_folder)
        held_out = labelled.held_out(settings.held_out)
        estimator.held_out[labelled.name] = [*estimator.held_out.get(labelled.name, ()), *held_out]
        training.append(labelled.of(labelled.by_person().keys() - held_out))
        validation += [labelled.of(held_out)] if held_out else []
        print(f"{labelled.name}: {len(training[-1].pictures)} pictures to train on; {len(held_out)} people held out")

    with tqdm(train(estimator, training, settings), total=settings.steps, mininterval=1) as bar:
        for step, losses in enumerate(bar, 1):
            bar.set_postfix(losses, refresh=False)
            if step * ROUNDS // settings.steps > (step - 1) * ROUNDS // settings.steps:
                save_estimator(estimator, args.output)
                scores = (f"{one.name} {pck(hits(located(estimator, one), one)):.1f}" for one in validation)
                bar.write(f"Step {step}, PCK of those held out: {', '.join(scores) or 'nobody is'}")
    print(f"Wrote {args.output}")
