"""What the shipped network reads: a history as one vector of velocities, poses, roughness and what was seen."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hpttp_ros.arrays import Array
from hpttp_ros.models.constants import add_constants
from hpttp_ros.models.precision import full_precision
from hpttp_ros.models.spec import Spec
from hpttp_ros.skeleton.anatomy import mirror_order

SPANS = 18  # of the history, each giving one mean velocity


class _Part(NamedTuple):
    """Some values of the vector, with the scale and offset that bring them to about unit size."""

    twins: Array  # the place of each in a mirror, within the part
    signs: Array
    scale: float = 1.0
    offset: float = 0.0


class Description(nn.Module):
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

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        joints, frames, spans = len(spec.joint_names), np.eye(spec.history_frames), _spans(spec.history_frames - 1)
        vector = _Part(np.arange(3), np.array([1.0, -1, 1]))
        by_joint = _Part(np.array(mirror_order(spec.joint_names)), np.ones(joints))
        pose = _Part(np.ravel(3 * by_joint.twins[:, None] + vector.twins), np.tile(vector.signs, joints))
        parts = [  # in the order of `forward`
            *[pose] * len(spans),
            *[vector] * len(spans),
            *[by_joint._replace(offset=-1.0)] * len(spans),
            *[pose] * 2,
            by_joint._replace(scale=0.5, offset=2.0),
            by_joint._replace(scale=2.0, offset=-2.0),
        ]
        twins, signs, scales, offsets = zip(*parts, strict=True)
        sizes = np.array(list(map(len, twins)))
        self.size = int(sizes.sum())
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
            offsets=np.repeat(offsets, sizes),
            twins=np.concatenate(twins) + np.repeat(sizes.cumsum() - sizes, sizes),
            signs=np.concatenate(signs),
        )

    def forward(self, joints: Tensor, seen: Tensor) -> Tensor:
        """[B, T, J, 3] and [B, T, J] to [B, size]."""
        coordinates = joints.flatten(2)
        with full_precision(joints):  # velocities are small differences
            velocities, last, mean = (self.over_time @ coordinates).split_with_sizes([len(self.spans), 1, 1], dim=1)
            velocities = velocities.flatten(0, 1)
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
        values = torch.cat([part.view(seen.shape[0], -1) for part in parts], dim=1)
        return torch.addcmul(self.offsets, values, self.scales)

    def mirrored(self, described: Tensor) -> Tensor:
        """What the histories' mirror images would give."""
        return described.index_select(1, self.twins) * self.signs

    def _asinh(self, values: Tensor) -> Tensor:
        """torch's own is not vectorised, and takes several times as long."""
        return torch.addcmul(self.one, values, values).sqrt().add(values.abs()).log().copysign(values)


def _spans(steps: int) -> Array:
    """[spans, steps]: each row averages a stretch of steps, single ones at the end and longer ones before."""
    span = np.floor(SPANS * (np.arange(steps)[::-1] / steps) ** 0.65)
    members = np.unique(span)[:, None] == span
    return np.asarray(members / members.sum(axis=1, keepdims=True))
