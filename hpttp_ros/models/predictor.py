"""Everything between an observed history and a forecast, around any network."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from hpttp_ros.models.body_frame import BodyFrame, RootedFrame, Window
from hpttp_ros.models.constants import add_constants
from hpttp_ros.models.head import Head
from hpttp_ros.models.mirror import Mirror
from hpttp_ros.models.networks.mlp import Mlp
from hpttp_ros.models.networks.registry import build_network
from hpttp_ros.models.precision import full_precision
from hpttp_ros.models.spec import Spec
from hpttp_ros.models.summary import SUMMARY_SIZE, summary_for

KEY_SIZE = 64  # for each half of a key
VELOCITY_SPANS = np.array([0.2, 1.0])  # s


class Prediction(NamedTuple):
    """A `Window` and what follows from it. Points are as `Spec` describes them, in the body's frame."""

    joints: Tensor
    seen: Tensor
    origin: Tensor
    rotation: Tensor
    still: Tensor  # [B, K, 3]: the points of someone who does not move
    line: Tensor  # [B, K, 3]: of someone who keeps their pose and their last second's velocity
    velocities: Tensor  # [B, 2, 3]: over the ground, during each of `VELOCITY_SPANS`
    points: Tensor  # [B, K, 3]
    log_radius: Tensor  # [B, K]
    key: Tensor  # [B, 2, KEY_SIZE], of unit length: what a mirror leaves alone, and what it negates

    def rows(self, chosen: slice) -> "Prediction":
        return Prediction(*(values[chosen] for values in self))


class Predictor(nn.Module):
    key_centre: Tensor
    key_axes: Tensor
    point_times: Tensor
    span_starts: Tensor
    ground: Tensor
    least_span: Tensor
    spans: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec = spec
        self.body_frame = RootedFrame() if spec.rooted else BodyFrame(spec)
        self.network = build_network(spec)
        self.both_ways: bool = getattr(self.network, "both_ways", False)
        self.traceable = type(self.network) is Mlp  # the others are not written as `traced` needs
        self.mirror, self.summary, self.head = Mirror(spec), summary_for(self.network, spec), Head(spec)
        self.register_buffer("key_centre", torch.zeros(2, 1, SUMMARY_SIZE))
        self.register_buffer("key_axes", torch.eye(SUMMARY_SIZE, KEY_SIZE).repeat(2, 1, 1))
        spans = np.rint(VELOCITY_SPANS * spec.rate).astype(int).clip(1, spec.history_frames - 1)
        add_constants(
            self,
            point_times=spec.point_times[:, None].repeat(3, axis=1),
            span_starts=spec.history_frames - 1 - spans,
            ground=-spec.rate * np.kron(spec.hip_weights[:, None], np.diag([1, 1, 0])),
            least_span=float(spans[0]),
            spans=spans[:, None].astype(float),
        )

    def forward(self, history: Tensor) -> Prediction:
        """[B, T, J, 3] at `spec.history_times`, NaN where unseen, and near enough to the origin for float32."""
        joints, seen, origin, rotation = self.window(history)
        with full_precision(history):
            velocities, still = self._velocities(joints, seen), joints[:, -1].repeat(1, self.spec.pose_frames, 1)
            still = pad(still, (0, 0, 0, self.spec.path_frames))
            line = torch.addcmul(still, self.point_times, velocities[:, 1:])
        points, log_radius, features = self.run(joints, seen, velocities)
        key = _unit(torch.bmm(features - self.key_centre, self.key_axes)).transpose(0, 1)
        return Prediction(joints, seen, origin, rotation, still, line, velocities, points, log_radius, key)

    def example(self) -> Tensor:
        """Two histories of the right shape."""
        return self.point_times.new_zeros(2, self.spec.history_frames, len(self.spec.joint_names), 3)

    def window(self, history: Tensor) -> Window:
        with full_precision(history):
            window: Window = self.body_frame(history)
        return window

    def run(self, joints: Tensor, seen: Tensor, velocities: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A window's points, their log radius, and the halves of its features, [2, B, F], that make a key."""
        both_ways = self.both_ways and not self.training
        poses, features = self._both_ways(joints, seen) if both_ways else self.network(joints, seen)
        swerve, spread = self.head.swerve_and_spread(summary := self.summary(features))
        if both_ways:
            (one, other), (swerve, turned), (spread, twins) = (both.chunk(2) for both in (summary, swerve, spread))
            swerve = swerve.lerp(turned * self.mirror.reflection, 0.5)
            spread = spread.lerp(twins.index_select(1, self.head.twins), 0.5)
            halves = one + other, one - other
        else:
            halves = summary, torch.zeros_like(summary)
        path, log_radius = self.head.path_and_log_radius(swerve, spread, velocities[:, 1:])
        return torch.cat([poses.flatten(1, 2), path], dim=1), log_radius, torch.stack(halves)

    def poses(self, joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        """The network's part of `run`: future poses, [B, N, J, 3], and features at its cut, [B, nodes, width]."""
        poses, features = self._both_ways(joints, seen) if self.both_ways else self.network(joints, seen)
        return poses, features[: len(joints)]

    @torch.no_grad()
    def fit_keys(self, histories: Iterable[Tensor]) -> None:
        """Aim the keys along the main axes of the features, which makes them short and quick to search."""
        windows = (self.window(history)[:2] for history in histories)
        features = torch.cat([self.run(*window, self._velocities(*window))[2] for window in windows], dim=1)
        self.key_centre[0] = features[0].mean(dim=0)
        directions = _unit(features - self.key_centre)
        self.key_axes.copy_(torch.linalg.eigh(directions.mT @ directions).eigenvectors[..., -KEY_SIZE:])

    def _both_ways(self, joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        if type(self.network) is Mlp:
            return self.network.with_mirror(joints, seen)
        return self.mirror.both_ways(self.network, joints, seen)

    def _velocities(self, joints: Tensor, seen: Tensor) -> Tensor:
        starts = joints.flatten(2).index_select(1, self.span_starts) @ self.ground
        # Before a track began its window holds the first pose, so a young track is averaged over its age alone.
        ages = seen[:, :-1].amax(dim=2, keepdim=True).sum(dim=1, keepdim=True)
        return starts / ages.clamp(self.least_span, self.spans)


def _unit(halves: Tensor) -> Tensor:
    """[2, B, F], scaled so that each pair of halves has unit length."""
    length: Tensor = torch.linalg.vector_norm(halves, dim=(0, 2), keepdim=True)
    return halves / length.clamp(min=1e-9)
