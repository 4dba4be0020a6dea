"""The weights from which an estimator's training starts."""

import torch
from torch import Tensor
from torch.nn import functional

from hpttp_ros.errors import HpttpError
from hpttp_ros.vision.estimator import Affinity, Estimator
from hpttp_ros.vision.imagenet import load_imagenet
from hpttp_ros.vision.settings import EstimatorTrainingSettings
from hpttp_ros.vision.spec import Spec

OWN_KEYPOINT_LOGIT = 8.0


def new_estimator(
    joint_names: tuple[str, ...], settings: EstimatorTrainingSettings, start: Estimator | None = None
) -> Estimator:
    """With every weight that `start` has for it, and ImageNet's for the rest of its ResNet and VGG."""
    torch.manual_seed(settings.seed)
    estimator = Estimator(spec := Spec(joint_names, settings.variant, settings.size))
    if settings.renderer_only and not (start and estimator.reconstruction):
        raise HpttpError("--renderer-only needs --start, and the variant keypoints or transformer")
    joint_of = torch.arange(spec.sizes.keypoints) % len(joint_names)
    if estimator.affinity:
        _give_joints_keypoints(estimator.affinity, joint_of)
    if start is None:
        load_imagenet(estimator.encoder.resnet, settings.resnet_weights or spec.sizes.resnet_weights)
    else:
        _inherit(estimator, start, joint_of)
    if estimator.reconstruction and not (start and start.reconstruction):
        load_imagenet(estimator.reconstruction.vgg, settings.vgg_weights)
    return estimator


def _inherit(estimator: Estimator, start: Estimator, joint_of: Tensor) -> None:
    """Self-supervised keypoints that `start` lacks begin as copies of its joints."""
    if (start.spec.size, start.joint_names) != (estimator.spec.size, estimator.joint_names):
        raise HpttpError(f"--start is {start.spec.size}, with {', '.join(start.joint_names)}: keep its size and joints")
    estimator.load_state_dict(start.state_dict(), strict=False)
    if estimator.keypoint_head and start.joint_head and not start.keypoint_head:
        estimator.keypoint_head.load_state_dict(
            {name: x[joint_of] for name, x in start.joint_head.state_dict().items()}
        )


def _give_joints_keypoints(affinity: Affinity, joint_of: Tensor) -> None:
    """From even affinities every joint would begin with the same map, and learn far more slowly."""
    # At first the decoder layer only normalizes the queries, so each keypoint's logit can match one of them.
    queries = functional.layer_norm(affinity.queries, affinity.queries.shape[1:])
    affinity.logits.weight.copy_(OWN_KEYPOINT_LOGIT * queries[joint_of] / queries.shape[1])
