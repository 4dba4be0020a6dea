"""Trains H/P-TTP's implicit augmenter (Eqs. 1 to 3 and 6), alone and before the helper."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from hpttp_ros.models.augmenters import Augmenters
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.settings import ViewSettings
from hpttp_ros.training.loop import Stage, Trainer
from hpttp_ros.training.material import UNLABELLED, Material
from hpttp_ros.training.settings import Schedule

DISCREPANCY_WEIGHT, DIVERSITY_WEIGHT, ACTION_WEIGHT = 0.5, 0.3, 0.2
DIVERSITY_SCALE = 100 / 1650  # m a coordinate: the paper's δ = 100 at its 22 joints and 25 frames
CLASSIFIER_WIDTH, CLASSIFIER_BATCH = 512, 256
CLASSIFIER_STEPS = 3  # for each of the augmenter's, which cost far more
PAPER = {"learning_rate": 1e-3, "weight_decay": 1e-2}


def discrepancy(views: Tensor, joints: Tensor) -> Tensor:
    """Eq. 1, for [B, H, T, J, 3] and [B, T, J, 3]."""
    apart: Tensor = (normalize(views.flatten(2), dim=2) - normalize(joints.flatten(1))[:, None]).norm(dim=2)
    return apart.mean()


def sameness(views: Tensor) -> Tensor:
    """Eq. 2, the diversity loss: 1 where all views are alike, and 0 for a single one."""
    first, second = torch.triu_indices(views.shape[1], views.shape[1], 1)
    apart = (views[:, first] - views[:, second]).abs().flatten(2).mean(dim=2)
    return (-apart / DIVERSITY_SCALE).exp().sum() / max(1, apart.numel())


def action_loss(classifier: nn.Module, views: Tensor, actions: Tensor) -> Tensor:
    """Eq. 3, over those examples that have a label."""
    actions = actions.repeat_interleave(views.shape[1])
    total = cross_entropy(classifier(views.flatten(0, 1)), actions, ignore_index=UNLABELLED, reduction="sum")
    return total / (actions != UNLABELLED).sum().clamp(min=1)


def augmenter_loss(views: Tensor, joints: Tensor, classifier: nn.Module | None, actions: Tensor) -> Tensor:
    """Eq. 6."""
    loss = DIVERSITY_WEIGHT * sameness(views) - DISCREPANCY_WEIGHT * discrepancy(views, joints)
    return loss + ACTION_WEIGHT * action_loss(classifier, views, actions) if classifier else loss


def train_augmenters(predictor: Predictor, material: Material, trainer: Trainer) -> Augmenters:
    """The predictor lends only its body frame."""
    settings = trainer.settings
    torch.manual_seed(settings.seed)
    augmenters = Augmenters(predictor.spec, settings.part(ViewSettings)).to(trainer.team.device)
    if not settings.implicit_views:
        return augmenters.eval()
    classifier = _classifier(predictor, material, trainer)

    def loss(history: Tensor, actions: Tensor) -> Tensor:
        joints = predictor.window(history).joints
        return augmenter_loss(augmenters.implicit(joints), joints, classifier, actions)

    schedule = Schedule.of(PAPER | {"steps": settings.augmenter_steps, "batch_size": settings.helper_batch_size})
    trainer.fit(Stage("augmenter", augmenters, schedule, material.labelled, loss))
    return augmenters


def _classifier(predictor: Predictor, material: Material, trainer: Trainer) -> nn.Module | None:
    """Fitted to real motion and then frozen: trained beside the augmenter, it would learn to accept anything."""
    if material.action_count < 2:
        trainer.say("The data label fewer than two actions, so the augmenter does without its action loss")
        return None
    spec, width = predictor.spec, CLASSIFIER_WIDTH
    classifier = nn.Sequential(
        *(nn.Flatten(), nn.Linear(spec.history_frames * len(spec.joint_names) * 3, width), nn.ReLU()),
        *(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, material.action_count)),
    )

    def loss(history: Tensor, actions: Tensor) -> Tensor:
        return action_loss(classifier, predictor.window(history).joints[:, None], actions)

    steps = CLASSIFIER_STEPS * trainer.settings.augmenter_steps
    schedule = Schedule.of(PAPER | {"steps": steps, "batch_size": CLASSIFIER_BATCH})
    trainer.fit(Stage("classifier", classifier, schedule, material.labelled, loss))
    return classifier
