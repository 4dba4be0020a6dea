"""The ground path and the radius, from any network's features."""

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import Tensor, nn
from torch.nn.functional import pad

from hpttp_ros.models.constants import add_constants
from hpttp_ros.models.spec import Spec
from hpttp_ros.models.summary import SUMMARY_SIZE
from hpttp_ros.skeleton.anatomy import mirror_order

WIDTH = 192
RADIUS_KNOTS = 5  # horizons at which the pose's radius is free; it is interpolated between them
TYPICAL_SWERVE = 0.3  # m/s by which people depart from a straight line
CONFIDENCE = 0.8  # on new people, how much of its departure from the typical radius the head has earned


class Head(nn.Sequential):
    times: Tensor
    spreading: Tensor
    twins: Tensor
    typical_log_radius: Tensor

    def __init__(self, spec: Spec) -> None:
        knots = np.sqrt(np.linspace(0, 1, spec.pose_frames))[:, None] * (RADIUS_KNOTS - 1) - np.arange(RADIUS_KNOTS)
        between_knots = np.kron((1 - np.abs(knots)).clip(0), np.eye(len(spec.joint_names)))
        spreading = block_diag(between_knots, np.eye(spec.path_frames)).T
        twins = np.arange(between_knots.shape[1]).reshape(RADIUS_KNOTS, -1)[:, mirror_order(spec.joint_names)]
        sizes = [2 * spec.path_frames, len(spreading)]
        super().__init__(nn.Linear(SUMMARY_SIZE, WIDTH), nn.SiLU(), nn.Linear(WIDTH, sum(sizes)))
        self.sizes = sizes
        add_constants(
            self,
            times=spec.path_times[:, None],
            spreading=spreading,
            twins=np.append(twins, twins.size + np.arange(spec.path_frames)),  # of each spread, in a mirror
            typical_log_radius=np.log(TYPICAL_SWERVE * spec.point_times),
        )

    def swerve_and_spread(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """[B, F] to the path's departure from a straight line, [B, M, 3], and the radius's from the typical one."""
        swerve, spread = self(features).float().split_with_sizes(self.sizes, dim=1)
        return pad(swerve.view(features.shape[0], len(self.times), 2), (0, 1)), spread.clamp(-5, 5)

    def path_and_log_radius(self, swerve: Tensor, spread: Tensor, velocity: Tensor) -> tuple[Tensor, Tensor]:
        """With [B, 1, 3], to [B, M, 3] and [B, K]."""
        confidence = 1 if self.training else CONFIDENCE
        log_radius = torch.addmm(self.typical_log_radius, spread, self.spreading, alpha=confidence)
        return self.times * velocity.add(swerve, alpha=TYPICAL_SWERVE), log_radius
