"""The shipped network: a residual MLP from the body's velocities to cosine coefficients of its future velocity."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, silu

from hpttp_ros.arrays import Array
from hpttp_ros.models.constants import add_constants
from hpttp_ros.models.mirror import pose_mirror
from hpttp_ros.models.networks.description import Description
from hpttp_ros.models.spec import Spec

WIDTH, BLOCKS, DROPOUT = 384, 4, 0.2
COEFFICIENTS = 10  # of the future


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.expand, self.project = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(WIDTH, WIDTH)

    def forward(self, features: Tensor) -> Tensor:
        value, gate = self.expand(self.norm(features)).chunk(2, dim=1)
        gated = value * silu(gate)
        change: Tensor = self.project(dropout(gated, DROPOUT) if self.training else gated)
        return features + change


class Mlp(nn.Module):
    both_ways = True
    each_joint: Tensor
    each_twin: Tensor
    cosines: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        joints = len(spec.joint_names)
        each_joint = np.kron(np.vstack([np.ones(joints), np.eye(joints)]), np.eye(3))  # the body's move and its own
        add_constants(
            self,
            each_joint=each_joint,
            each_twin=each_joint @ pose_mirror(spec),
            cosines=_integrated_cosines(spec.pose_frames),
        )
        self.describe = Description(spec)
        self.embed = nn.Linear(self.describe.size, WIDTH)
        self.blocks = nn.Sequential(*(Block() for _ in range(BLOCKS)))
        self.decode = nn.Linear(WIDTH, COEFFICIENTS * (joints + 1) * 3)
        nn.init.zeros_(self.decode.weight)
        nn.init.zeros_(self.decode.bias)

    def forward(self, joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        """[B, T, J, 3] and [B, T, J] to the future, [B, N, J, 3], and features, [B, WIDTH, 1]."""
        features = self.blocks(self.embed(self.describe(joints, seen)))
        return self._poses(joints, self._coefficients(features) @ self.each_joint), features.unsqueeze(2)

    def with_mirror(self, joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        """As `Mirror.both_ways`, but quicker, since the inputs and the coefficients are smaller than the motion."""
        inputs = self.describe(joints, seen)
        features = self.blocks(self.embed(torch.cat([inputs, self.describe.mirrored(inputs)])))
        given, mirrored = self._coefficients(features).chunk(2)
        mean = torch.addmm(given @ self.each_joint, mirrored, self.each_twin, beta=0.5, alpha=0.5)
        return self._poses(joints, mean), features.unsqueeze(2)

    def _coefficients(self, features: Tensor) -> Tensor:
        coefficients: Tensor = self.decode(features)
        return coefficients.view(-1, len(self.each_joint))

    def _poses(self, joints: Tensor, coefficients: Tensor) -> Tensor:
        size = len(self.each_joint) - 3
        poses = joints.flatten(2)[:, -1:] + self.cosines @ coefficients.view(-1, COEFFICIENTS, size)
        return poses.view(-1, len(self.cosines), size // 3, 3)


def _integrated_cosines(frames: int) -> Array:
    """[frames, COEFFICIENTS]: the displacement that each cosine of velocity adds up to."""
    times = (np.arange(frames)[:, None] + 0.5) / frames
    return np.asarray(0.25 * np.cos(np.pi * times * np.arange(COEFFICIENTS)).cumsum(axis=0) / frames)
