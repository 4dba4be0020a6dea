"""Trains H/P-TTP's helper (Eq. 7). It starts as a copy of the predictor, so that the two can be averaged later."""

from copy import deepcopy

import torch
from torch import Tensor

from hpttp_ros.models.augmenters import Augmenters
from hpttp_ros.models.networks.distances import mean_distance
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.models.teacher import Teacher
from hpttp_ros.training.augmenter import PAPER
from hpttp_ros.training.loop import Stage, Trainer
from hpttp_ros.training.loss import windows_and_futures
from hpttp_ros.training.material import Material
from hpttp_ros.training.settings import Schedule
from hpttp_ros.training.validation import Validation


def helper_loss(teacher: Teacher, predictor: Predictor, target: str, history: Tensor, truth: Tensor) -> Tensor:
    """How far the helper's mean over the views is from the predictor's forecast of the clean history, or the truth."""
    joints, seen, future = windows_and_futures(predictor, history, truth)
    if target == "predictor":
        with torch.no_grad():
            future = predictor.poses(joints, seen)[0]
    return mean_distance(teacher(joints, seen)[0], future)


def train_helper(
    predictor: Predictor, augmenters: Augmenters, material: Material, validation: Validation, trainer: Trainer
) -> tuple[Teacher, float]:
    """Also returns that distance on the validation people, in mm."""
    settings, teacher = trainer.settings, Teacher(deepcopy(predictor), augmenters).eval()
    examples = [part.to(trainer.team.device) for part in validation.sample(2 * settings.helper_batch_size)]

    def loss(history: Tensor, truth: Tensor) -> Tensor:
        return helper_loss(teacher, predictor, settings.helper_target, history, truth)

    @torch.no_grad()
    def error() -> float:
        torch.manual_seed(settings.seed)  # the same views every time
        return 1000 * float(loss(*examples))

    own = {"steps": settings.helper_steps, "batch_size": settings.helper_batch_size}
    schedule = Schedule.of(PAPER | own | {"learning_rate": settings.helper_rate})
    # Views of one history are no fair batch for statistics, and it will run without dropout.
    stage = Stage("helper", teacher.helper.network, schedule, material.batches, loss, error, training_mode=False)
    return teacher, trainer.fit(stage).best_error
