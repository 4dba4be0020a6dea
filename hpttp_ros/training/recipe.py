"""From recorded people to a model that can run live, with its helper: all of `hpttp train`."""

import hashlib
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from hpttp_ros.errors import HpttpError
from hpttp_ros.models.checkpoint import save_checkpoint
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.models.spec import Spec
from hpttp_ros.models.teacher import save_teacher
from hpttp_ros.skeleton.anatomy import mirror_order
from hpttp_ros.training.augmenter import train_augmenters
from hpttp_ros.training.curriculum import Curriculum
from hpttp_ros.training.geometry import facing, turned
from hpttp_ros.training.helper import train_helper
from hpttp_ros.training.loop import Trainer
from hpttp_ros.training.people import People, all_runs
from hpttp_ros.training.predictor import fit_keys, fit_scale, train_predictor
from hpttp_ros.training.settings import RobotTrainingSettings
from hpttp_ros.training.team import Team
from hpttp_ros.training.validation import Errors, Validation


def train(
    start: Predictor | Spec, people: People, held_out: People, settings: RobotTrainingSettings, output: Path, team: Team
) -> tuple[dict[str, Errors], dict[str, Errors]]:
    """Tune a predictor or train a new one, and write it. Returns each held-out person's errors before and after."""
    spec = start if isinstance(start, Spec) else start.spec
    curriculum, validation = Curriculum(people, spec, settings), Validation.of(held_out, spec)
    predictor = _new_predictor(spec, people, curriculum, settings.seed) if isinstance(start, Spec) else start
    trainer = Trainer(settings, team, Path(f"{output}.resume"), _fingerprint(predictor, people, held_out, settings))
    before = validation.by_person(predictor.to(team.device))

    progress = train_predictor(predictor, curriculum, validation, trainer)
    if progress.best_step or isinstance(start, Spec):
        fit_keys(predictor, curriculum, settings.seed)
    if progress.step and not progress.best_step:
        trainer.say("No step improved on the first weights, so those are kept: try a lower rate, or more data")
    augmenters = train_augmenters(predictor, curriculum, trainer)
    teacher, _ = train_helper(predictor, augmenters, curriculum, validation, trainer)

    if team.leads:  # the checkpoint comes last: once it exists, the training is complete
        save_teacher(teacher, output, predictor, asdict(settings))
        save_checkpoint(predictor, output, asdict(settings) | {"best_step": progress.best_step})
        shutil.rmtree(trainer.folder)
    return before, validation.by_person(predictor)


def _new_predictor(spec: Spec, people: People, curriculum: Curriculum, seed: int) -> Predictor:
    torch.manual_seed(seed)
    predictor = Predictor(spec)
    poses = np.concatenate([run.joints[::10] for run in all_runs(people)])
    poses = turned(poses - poses[:, spec.hips].mean(axis=1, keepdims=True), facing(poses, spec.joint_names).conj())
    if unseen := [spec.joint_names[joint] for joint in np.flatnonzero(np.isnan(poses).all(axis=(0, 2)))]:
        raise HpttpError(
            f"the recordings never show {', '.join(unseen)} together with the hips: use --fine-tune, or another --body"
        )
    pose = np.nanmedian(poses, axis=0)
    rest_pose = (pose + pose[mirror_order(spec.joint_names)] * [1, -1, 1]) / 2
    predictor.body_frame.load_state_dict({"rest_pose": torch.tensor(rest_pose)})
    fit_scale(predictor, curriculum, seed)
    return predictor


def _fingerprint(predictor: Predictor, people: People, held_out: People, settings: RobotTrainingSettings) -> str:
    digest = hashlib.sha256(repr(asdict(settings) | {"device": None}).encode())
    for run in all_runs(people) + all_runs(held_out):
        digest.update(run.stamps.tobytes() + run.joints.tobytes())
    for weight in predictor.parameters():
        digest.update(weight.detach().cpu().numpy().tobytes())
    return digest.hexdigest()
