"""The joints on which several views of a crop agree. They are better than any one view's, so they can teach."""

import numpy as np
import torch
from torch.nn import functional

from hpttp_ros.arrays import Array
from hpttp_ros.models.gradient_steps import mixed_precision
from hpttp_ros.skeleton.anatomy import mirror_order
from hpttp_ros.vision.crops import Frame
from hpttp_ros.vision.estimator import Estimator
from hpttp_ros.vision.heatmaps import peaks
from hpttp_ros.vision.views import Views

_TO_CROP = np.array([np.diag([side * scale, scale, 1]) for scale in (0.85, 1, 1.15) for side in (1, -1)])
VIEWS = Views(_TO_CROP, np.array([np.eye(3, 4)] * len(_TO_CROP)))


def consensus(estimator: Estimator, frame: Frame, precision: str) -> tuple[Array, Array]:
    """The peaks (joints, 2) of the mean heatmaps at three scales, plain and mirrored, and their heights (joints)."""
    device = estimator.device
    pictures = VIEWS.of_targets([frame] * len(_TO_CROP), device)
    with torch.no_grad(), mixed_precision(precision, device):
        maps = estimator(pictures).joints
    mirrored = torch.tensor(VIEWS.mirrored, device=device)[:, None, None, None]
    maps = torch.where(mirrored, maps[:, mirror_order(estimator.joint_names)], maps)
    to_view = torch.tensor(np.linalg.inv(_TO_CROP)[:, :2], device=device).float()
    grid = functional.affine_grid(to_view, list(maps.shape), align_corners=False)
    points, heights = peaks(functional.grid_sample(maps, grid, "bilinear", "border", False).mean(0, keepdim=True))
    return points[0].cpu().numpy(), heights[0].cpu().numpy()
