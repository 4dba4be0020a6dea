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
        self.traceable = spec.network == "mlp"  # the others are not written as `traced` needs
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
        with full_precision(history):
            joints, seen, origin, rotation = self.body_frame(history)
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
        velocity = velocities[:, 1:]
        if self.training or not self.both_ways:
            points, log_radius, summary = self._run_once(joints, seen, velocity)
            return points, log_radius, torch.stack([summary, torch.zeros_like(summary)])
        velocity = torch.cat([velocity, velocity * self.mirror.reflection])
        runs = self._run_once(*self.mirror.doubled(joints, seen), velocity)
        (points, mirrored), (log_radius, twins), (summary, other) = (values.chunk(2) for values in runs)
        return (
            points.lerp(self.mirror.points(mirrored), 0.5),
            log_radius.lerp(twins.index_select(1, self.mirror.point_twins), 0.5),
            torch.stack([summary + other, summary - other]),
        )

    def poses(self, joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        """The network's part of `run`: future poses, [B, N, J, 3], and features at its cut, [B, nodes, width]."""
        if not self.both_ways:
            poses, features = self.network(joints, seen)
            return poses, features
        (poses, mirrored), (features, _) = (both.chunk(2) for both in self.network(*self.mirror.doubled(joints, seen)))
        with full_precision(joints):
            return poses.lerp(self.mirror.poses(mirrored), 0.5), features

    @torch.no_grad()
    def fit_keys(self, histories: Iterable[Tensor]) -> None:
        """Aim the keys along the main axes of the features, which makes them short and quick to search."""
        windows = (self.window(history)[:2] for history in histories)
        features = torch.cat([self.run(*window, self._velocities(*window))[2] for window in windows], dim=1)
        self.key_centre[0] = features[0].mean(dim=0)
        directions = _unit(features - self.key_centre)
        self.key_axes.copy_(torch.linalg.eigh(directions.mT @ directions).eigenvectors[..., -KEY_SIZE:])

    def _run_once(self, joints: Tensor, seen: Tensor, velocity: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        poses, features = self.network(joints, seen)
        path, log_radius = self.head.path_and_log_radius(summary := self.summary(features), velocity)
        return torch.cat([poses.flatten(1, 2), path], dim=1), log_radius, summary

    def _velocities(self, joints: Tensor, seen: Tensor) -> Tensor:
        starts = joints.flatten(2).index_select(1, self.span_starts) @ self.ground
        # Before a track began its window holds the first pose, so a young track is averaged over its age alone.
        ages = seen[:, :-1].amax(dim=2, keepdim=True).sum(dim=1, keepdim=True)
        return starts / ages.clamp(self.least_span, self.spans)


def _unit(halves: Tensor) -> Tensor:
    """[2, B, F], scaled so that each pair of halves has unit length."""
    length: Tensor = torch.linalg.vector_norm(halves, dim=(0, 2), keepdim=True)
    return halves / length.clamp(min=1e-9)
