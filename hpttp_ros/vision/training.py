"""Joint training: the supervised loss, and a little of the self-supervised one."""

from collections.abc import Iterator, Sequence
from itertools import chain, count

import numpy as np
import torch
from torch import Tensor

from hpttp_ros.errors import HpttpError
from hpttp_ros.models.gradient_steps import FUSED, mixed_precision
from hpttp_ros.skeleton.anatomy import mirror_order
from hpttp_ros.vision.crops import Window
from hpttp_ros.vision.estimator import Estimator
from hpttp_ros.vision.heatmaps import heatmap_loss
from hpttp_ros.vision.pictures import LabelledPictures, Picture
from hpttp_ros.vision.settings import EstimatorTrainingSettings
from hpttp_ros.vision.views import Views

UPPER_BODY_SHARE = 0.3  # of whole bodies, which are shown from the hips up as a robot sees someone near it


def train(
    estimator: Estimator, sets: Sequence[LabelledPictures], settings: EstimatorTrainingSettings
) -> Iterator[dict[str, float]]:
    """Takes a step for each item, which gives its losses. Between steps the estimator is ready for use."""
    videos = [video for labelled in sets for video in labelled.by_person().values()]
    # Those with a video come first in each batch, for only they have pairs.
    examples = sorted(((picture, video) for video in videos for picture in video), key=lambda x: len(x[1]) == 1)
    learner = estimator.reconstruction if settings.renderer_only and estimator.reconstruction else estimator
    if settings.renderer_only and not (examples := [example for example in examples if len(example[1]) > 1]):
        raise HpttpError("the renderer learns from pairs of frames, and these are all single photos: give videos")
    optimizer = torch.optim.Adam(estimator.unfreeze([learner]), settings.learning_rate, fused=FUSED)
    rng = np.random.default_rng(settings.seed)
    order = chain.from_iterable(rng.permutation(len(examples)) for _ in count())
    for step in range(settings.steps):
        batch = [examples[index] for index in sorted(next(order) for _ in range(settings.batch_size))]
        # An untrained renderer misleads the keypoints, and slows the first learning of the joints.
        with_task = settings.renderer_only or step + 1 > settings.task_delay * settings.steps
        sources = [video[rng.integers(len(video))] for _, video in batch if len(video) > 1] if with_task else None
        learner.train()
        for part in estimator.fixed_parts():
            part.eval()
        supervised, task = _losses(estimator, [picture for picture, _ in batch], sources, settings, rng)
        estimator.eval()
        if not (loss := supervised + settings.task_weight * task).isfinite():
            raise HpttpError(f"training diverged at step {step + 1}: lower --learning-rate")
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.param_groups[0]["lr"] = settings.rate_at(step)
        optimizer.step()
        drawing = {"pixel error": float(estimator.reconstruction.typical_errors[0])} if estimator.reconstruction else {}
        yield {"supervised": supervised.item(), "task": task.item(), **drawing}
    estimator.requires_grad_(False).zero_grad()


def _losses(
    estimator: Estimator,
    targets: list[Picture],
    sources: list[Picture] | None,
    settings: EstimatorTrainingSettings,
    rng: np.random.Generator,
) -> tuple[Tensor, Tensor]:
    """L_sup and L_self. The sources go with the first of the targets; None leaves out L_self."""
    device, pairs, frames = estimator.device, len(sources or ()), [target.frame for target in targets]
    views = _views(targets, estimator.joint_names, rng)
    labels = views.of_joints(np.array([target.keypoints for target in targets]), mirror_order(estimator.joint_names))
    pictures, task = views.of_targets(frames, device), torch.zeros((), device=device)
    if estimator.reconstruction and sources:
        paired = Views(views.to_crop[:pairs], views.tint[:pairs])
        appearances = paired.of_sources([source.frame for source in sources], frames[:pairs], device)
    with mixed_precision(settings.precision, device):
        maps = estimator(pictures)
        if estimator.reconstruction and sources:
            task = estimator.reconstruction(maps.keypoints[:pairs], pictures[:pairs], appearances)
        elif estimator.rotation_head and sources is not None:
            task = estimator.rotation_loss(pictures[:: 2 if len(pictures) > 2 else 1])
    return heatmap_loss(maps.joints, torch.tensor(labels, device=device).float()), task


def _views(targets: list[Picture], joint_names: tuple[str, ...], rng: np.random.Generator) -> Views:
    views = Views.drawn(len(targets), rng)
    legs = np.array([name.endswith(("knee", "ankle")) for name in joint_names])
    for index, target in enumerate(targets):
        labelled = np.asarray(np.isfinite(target.keypoints).all(1))
        if rng.random() < UPPER_BODY_SHARE and labelled[legs].any() and labelled[~legs].sum() > 5:
            upper = target.keypoints[labelled & ~legs]
            views.zoom(index, Window.around([*(upper.min(0) - 5), *(np.ptp(upper, axis=0) + 10)]))
    return views
