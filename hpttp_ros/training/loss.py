"""What a predictor's training minimises."""

import torch
from torch import Tensor

from hpttp_ros.forecasting.calibration import COVERAGE
from hpttp_ros.models.body_frame import to_body_frame
from hpttp_ros.models.predictor import Predictor

PATH_WEIGHT, RADIUS_WEIGHT = 0.15, 0.03
SMALLEST_MISS = 2e-3  # m


def forecast_loss(predictor: Predictor, history: Tensor, truth: Tensor) -> Tensor:
    """The mean distance to the true points, plus the pinball loss of the radius, over what was observed."""
    spec, prediction = predictor.spec, predictor(history)
    truth = to_body_frame(truth, prediction.origin, prediction.rotation, spec)
    misses: Tensor = (prediction.points - truth.nan_to_num()).norm(dim=2)
    # A quantile of the logarithm is the logarithm of the quantile, and it weighs small radii like large ones.
    excess = (misses.detach() + SMALLEST_MISS).log() - prediction.log_radius
    pinball = torch.maximum(COVERAGE * excess, (COVERAGE - 1) * excess)
    # Near horizons have small errors, and would otherwise be neglected.
    pose, path = misses.new_tensor(spec.point_times**-0.5).tensor_split([spec.pose_points])
    weights = torch.cat([pose / pose.sum(), PATH_WEIGHT * path / path.sum()]) * ~truth[..., 0].isnan()
    return ((misses + RADIUS_WEIGHT * pinball) * weights).sum(dim=1).mean()


def network_loss(predictor: Predictor, history: Tensor, truth: Tensor) -> Tensor:
    loss: Tensor = predictor.network.loss(*windows_and_futures(predictor, history, truth))  # type: ignore[operator]
    return loss


def windows_and_futures(predictor: Predictor, history: Tensor, truth: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """A batch as a network takes it: joints, seen and future poses, all in the body's frame."""
    spec = predictor.spec
    joints, seen, origin, rotation = predictor.window(history)
    future = to_body_frame(truth, origin, rotation, spec)[:, : spec.pose_points]
    return joints, seen, future.view(len(future), spec.pose_frames, -1, 3)
