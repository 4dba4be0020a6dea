"""The shipped network: a residual MLP from the body's velocities to cosine coefficients of its future velocity."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, silu

from hpttp_ros.arrays import Array
from hpttp_ros.models.constants import add_constants
from hpttp_ros.models.precision import full_precision
from hpttp_ros.models.spec import Spec
from hpttp_ros.skeleton.anatomy import mirror_order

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
    twins: Tensor
    signs: Tensor
    each_joint: Tensor
    each_twin: Tensor
    cosines: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        joints, frames, spans = len(spec.joint_names), np.eye(spec.history_frames), _spans(spec.history_frames - 1)
        twins, reflection = np.array(mirror_order(spec.joint_names)), np.array([1.0, -1, 1])
        mirrored = np.ravel(3 * twins[:, None] + np.arange(3))
        # The parts of the input, in `_describe`'s order: the twins within one of its rows, their signs, its rows, and
        # the scale and offset that bring it to about unit size. Calls cost time, so all are shifted at once.
        parts = [
            (mirrored, reflection, len(spans), 1, 0),
            (np.arange(3), reflection, len(spans), 1, 0),
            (twins, 1, len(spans), 1, -1),
            (mirrored, reflection, 2, 1, 0),
            (twins, 1, 1, 0.5, 2),
            (twins, 1, 1, 2, -2),
        ]
        rows = [(order, sign, scale, offset) for order, sign, count, scale, offset in parts for _ in range(count)]
        orders, signs, scales, offsets = zip(*rows, strict=True)
        sizes = np.array(list(map(len, orders)))
        each_joint = np.kron(np.vstack([np.ones(joints), np.eye(joints)]), np.eye(3))  # the body's move and its own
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
            scales=np.repeat(scales, sizes),
            offsets=np.repeat(offsets, sizes).astype(float),
            twins=np.concatenate(orders) + np.repeat(sizes.cumsum() - sizes, sizes),
            signs=np.concatenate(list(map(np.resize, signs, sizes))),
            each_joint=each_joint,
            each_twin=each_joint[:, mirrored] * np.tile(reflection, joints),
            cosines=_integrated_cosines(spec.pose_frames),
        )
        self.embed = nn.Linear(int(sizes.sum()), WIDTH)
        self.blocks = nn.Sequential(*(Block() for _ in range(BLOCKS)))
        self.decode = nn.Linear(WIDTH, COEFFICIENTS * (joints + 1) * 3)
        nn.init.zeros_(self.decode.weight)
        nn.init.zeros_(self.decode.bias)

    def forward(self, joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        """[B, T, J, 3] and [B, T, J] to the future, [B, N, J, 3], and features, [B, WIDTH, 1]."""
        features = self.blocks(self.embed(self._describe(joints, seen)))
        return self._poses(joints, self._coefficients(features) @ self.each_joint), features.unsqueeze(2)

    def with_mirror(self, joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        """As `Mirror.both_ways`, but quicker, since the inputs and the coefficients are smaller than the motion."""
        inputs = self._describe(joints, seen)
        features = self.blocks(self.embed(torch.cat([inputs, inputs.index_select(1, self.twins) * self.signs])))
        given, mirrored = self._coefficients(features).chunk(2)
        mean = torch.addmm(given @ self.each_joint, mirrored, self.each_twin, beta=0.5, alpha=0.5)
        return self._poses(joints, mean), features.unsqueeze(2)

    def _coefficients(self, features: Tensor) -> Tensor:
        coefficients: Tensor = self.decode(features)
        return coefficients.view(-1, len(self.each_joint))

    def _poses(self, joints: Tensor, coefficients: Tensor) -> Tensor:
        size = len(self.centred)
        poses = joints.flatten(2)[:, -1:] + self.cosines @ coefficients.view(-1, COEFFICIENTS, size)
        return poses.view(-1, len(self.cosines), size // 3, 3)

    def _describe(self, joints: Tensor, seen: Tensor) -> Tensor:
        coordinates, size, spans = joints.flatten(2), len(self.centred), len(self.spans)
        with full_precision(joints):  # velocities are small differences
            velocities, last, mean = (self.over_time @ coordinates).split_with_sizes([spans, 1, 1], dim=1)
            velocities = velocities.reshape(-1, size)
            # How rough each joint's track is tells the network how far to trust the newest frames.
            bends = coordinates.diff(n=2, dim=1).abs().sum(dim=1)
            parts = (
                self._asinh(velocities.mm(self.relative)),
                velocities.mm(self.travel),
                self.spans @ seen,
                last,
                mean.squeeze(1).mm(self.centred),
                torch.addmm(self.least_roughness, bends, self.over_axes).log(),
                seen.select(1, -1),
            )
        inputs = torch.cat([part.view(seen.shape[0], -1) for part in parts], dim=1)
        return torch.addcmul(self.offsets, inputs, self.scales)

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
