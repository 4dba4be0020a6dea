"""The shipped network: a residual MLP from the body's velocities to cosine coefficients of its future velocity."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, silu

from hpttp_ros.arrays import Array
from hpttp_ros.models.constants import add_constants
from hpttp_ros.models.precision import full_precision
from hpttp_ros.models.spec import Spec

WIDTH, BLOCKS, DROPOUT = 384, 4, 0.2
SPANS = 18  # of the history, each giving one mean velocity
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
    spans: Tensor
    over_time: Tensor
    over_axes: Tensor
    relative: Tensor
    travel: Tensor
    centred: Tensor
    least_roughness: Tensor
    one: Tensor
    scales: Tensor
    offsets: Tensor
    each_joint: Tensor
    cosines: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        joints, frames, spans = len(spec.joint_names), np.eye(spec.history_frames), _spans(spec.history_frames - 1)
        # Every input is brought to about unit size. A step's time goes on calls, so one call shifts them all.
        sizes = [len(spans) * 3 * (joints + 1), len(spans) * joints, 6 * joints, joints, joints]
        add_constants(
            self,
            spans=spans @ frames[1:],
            over_time=np.vstack([spec.rate * spans @ np.diff(frames, axis=0), 3 * frames[-1], 3 * frames.mean(axis=0)]),
            over_axes=np.eye(joints).repeat(3, axis=0) / (spec.history_frames - 2),
            relative=2 * np.kron(np.eye(joints) - spec.hip_weights, np.eye(3)).T,
            travel=3 * np.kron(spec.hip_weights, np.eye(3)).T,
            centred=np.kron(np.eye(joints) - 1 / joints, np.eye(3)),
            least_roughness=1e-3,
            one=1.0,
            scales=np.repeat([1, 1, 1, 0.5, 2], sizes),
            offsets=np.repeat([0.0, -1, 0, 2, -2], sizes),
            each_joint=np.kron(np.vstack([np.ones(joints), np.eye(joints)]), np.eye(3)),  # the body's move and its own
            cosines=_integrated_cosines(spec.pose_frames),
        )
        self.embed = nn.Linear(sum(sizes), WIDTH)
        self.blocks = nn.Sequential(*(Block() for _ in range(BLOCKS)))
        self.decode = nn.Linear(WIDTH, COEFFICIENTS * (joints + 1) * 3)
        nn.init.zeros_(self.decode.weight)
        nn.init.zeros_(self.decode.bias)

    def forward(self, joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        """[B, T, J, 3] and [B, T, J] to the future, [B, N, J, 3], and features, [B, WIDTH, 1]."""
        count, size = joints.shape[0], len(self.centred) // 3
        with full_precision(joints):  # velocities are small differences
            inputs = self._describe(coordinates := joints.flatten(2), seen)
        features = self.blocks(self.embed(inputs))
        moves = self.cosines @ (self.decode(features).view(-1, 3 * (size + 1)) @ self.each_joint).view(count, -1, 3 * size)
        return (coordinates[:, -1:] + moves).view(count, -1, size, 3), features.unsqueeze(2)

    def _describe(self, coordinates: Tensor, seen: Tensor) -> Tensor:
        count, size, spans = seen.shape[0], len(self.centred), len(self.spans)
        velocities, last, mean = (self.over_time @ coordinates).split_with_sizes([spans, 1, 1], dim=1)
        velocities = velocities.reshape(-1, size)
        # How rough each joint's track is tells the network how far to trust the newest frames.
        roughness = torch.addmm(self.least_roughness, coordinates.diff(n=2, dim=1).abs().sum(dim=1), self.over_axes)
        parts = (
            self._asinh(velocities.mm(self.relative)),
            velocities.mm(self.travel),
            self.spans @ seen,
            last,
            mean.squeeze(1).mm(self.centred),
            roughness.log(),
            seen.select(1, -1),
        )
        return torch.addcmul(self.offsets, torch.cat([part.view(count, -1) for part in parts], dim=1), self.scales)

    def _asinh(self, values: Tensor) -> Tensor:
        """torch's own is not vectorised, and takes several times as long."""
        return torch.addcmul(self.one, values, values).sqrt().add(values.abs()).log().copysign(values)


def _spans(steps: int) -> Array:
    """[spans, steps]: each row averages a stretch of steps, single ones at the end and longer ones before."""
    span = np.floor(SPANS * (np.arange(steps)[::-1] / steps) ** 0.65)
    members = np.unique(span)[:, None] == span
    return np.asarray(members / members.sum(axis=1, keepdims=True))


def _integrated_cosines(frames: int) -> Array:
    """[frames, COEFFICIENTS]: the displacement that each cosine of velocity adds up to."""
    times = (np.arange(frames)[:, None] + 0.5) / frames
    return np.asarray(0.25 * np.cos(np.pi * times * np.arange(COEFFICIENTS)).cumsum(axis=0) / frames)
