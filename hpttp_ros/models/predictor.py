"""Everything between an observed history and a forecast, around any network."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hpttp_ros.models.body_frame import BodyFrame, Window
from hpttp_ros.models.constants import add_constants
from hpttp_ros.models.head import Head
from hpttp_ros.models.networks.mlp import Mlp
from hpttp_ros.models.spec import Spec
from hpttp_ros.skeleton.anatomy import mirror_order

NETWORKS = {"mlp": Mlp}
KEY_SIZE = 64  # for each half of a key
VELOCITY_SPANS = np.array([0.2, 1.0])  # s


class Prediction(NamedTuple):
    """Points are as `Spec` describes them, in the body's frame."""

    origin: Tensor  # [B, 1, 3]
    rotation: Tensor  # [B, 3, 3]: `points @ rotation + origin` is in the input's frame
    still: Tensor  # [B, K, 3]: the points of someone who does not move
    velocities: Tensor  # [B, 2, 3]: over the ground, during each of `VELOCITY_SPANS`
    points: Tensor  # [B, K, 3]
    log_radius: Tensor  # [B, K]
    key: Tensor  # [B, 2, KEY_SIZE], of unit length: what a mirror leaves alone, and what it negates

    def to_body_frame(self, points: Tensor, spec: Spec) -> Tensor:
        points = (points - self.origin) @ self.rotation.mT
        points[:, spec.pose_points :, 2] *= 0  # the path has no height; NaN stays NaN
        return points


class Predictor(nn.Module):
    key_centre: Tensor
    key_axes: Tensor
    point_times: Tensor
    point_joints: Tensor
    point_twins: Tensor
    joint_twins: Tensor
    mirror: Tensor
    reflection: Tensor
    span_starts: Tensor
    ground: Tensor
    span_rates: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec = spec
        self.body_frame = BodyFrame(spec)
        self.network = NETWORKS[spec.network](spec)
        self.head = Head(spec, features := self.network.feature_count)
        self.register_buffer("key_centre", torch.zeros(2, 1, features))
        self.register_buffer("key_axes", torch.eye(features, KEY_SIZE).repeat(2, 1, 1))
        joints, twins = np.eye(len(spec.joint_names)), mirror_order(spec.joint_names)
        spans = np.rint(VELOCITY_SPANS * spec.rate).astype(int).clip(1, spec.history_frames - 1)
        # Before a track began its window holds the first pose, so a young track is averaged over its age alone.
        ages = np.arange(-1, spec.history_frames)[:, None]
        add_constants(
            self,
            point_times=spec.point_times[:, None],
            point_joints=np.vstack([*[joints] * spec.pose_frames, np.zeros((spec.path_frames, len(joints)))]),
            point_twins=spec.point_twins,
            joint_twins=joints[twins],
            mirror=np.kron(joints[twins], np.diag([1, -1, 1])),
            reflection=[1.0, -1.0, 1.0],
            span_starts=spec.history_frames - 1 - spans,
            ground=np.kron(spec.hip_weights[:, None], np.diag([1, 1, 0])),
            span_rates=-spec.rate / ages.clip(spans[0], spans)[..., None],
        )

    def forward(self, history: Tensor) -> Prediction:
        """[B, T, J, 3] at `spec.history_times`, NaN where unseen, and near enough to the origin for float32."""
        with torch.autocast(history.device.type, enabled=False):
            window = self.body_frame(history)
            velocities, still = self._velocities(window), self.point_joints @ window.joints[:, -1]
        if self.training:
            points, log_radius, _ = self._run(window.joints, window.seen, velocities[:, 1:])
            key = points.new_empty(len(points), 0)
        else:
            points, log_radius, features = self._run_both_ways(window, velocities[:, 1:])
            key = _unit(torch.bmm(features - self.key_centre, self.key_axes)).transpose(0, 1)
        return Prediction(window.origin, window.rotation, still, velocities, points, log_radius, key)

    def mirrored(self, points: Tensor) -> Tensor:
        return points.index_select(1, self.point_twins) * self.reflection

    def straight_line(self, prediction: Prediction) -> Tensor:
        """The points of someone who keeps their pose and their last second's velocity."""
        return torch.addcmul(prediction.still, self.point_times, prediction.velocities[:, 1:])

    @torch.no_grad()
    def fit_keys(self, histories: Iterable[Tensor]) -> None:
        """Aim the keys along the main axes of the features, which makes them short and quick to search."""
        windows = map(self.body_frame, histories)
        features = torch.cat([self._run_both_ways(each, self._velocities(each)[:, 1:])[2] for each in windows], dim=1)
        self.key_centre[0] = features[0].mean(dim=0)
        directions = _unit(features - self.key_centre)
        self.key_axes.copy_(torch.linalg.eigh(directions.mT @ directions).eigenvectors[..., -KEY_SIZE:])

    def _run(self, joints: Tensor, seen: Tensor, velocity: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        poses, features = self.network(joints, seen)
        path, log_radius = self.head.path_and_log_radius(features, velocity)
        return torch.cat([poses.flatten(1, 2), path], dim=1), log_radius, features

    def _run_both_ways(self, window: Window, velocity: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Average with the forecast of the mirror image. The features are the two runs' sum and difference."""
        runs = self._run(
            torch.cat([window.joints, (window.joints.flatten(2) @ self.mirror).view_as(window.joints)]),
            torch.cat([window.seen, window.seen @ self.joint_twins]),
            torch.cat([velocity, velocity * self.reflection]),
        )
        points, log_radius, features = (values.chunk(2) for values in runs)
        return (
            points[0].lerp(self.mirrored(points[1]), 0.5),
            log_radius[0].lerp(log_radius[1].index_select(1, self.point_twins), 0.5),
            torch.stack([features[0] + features[1], features[0] - features[1]]),
        )

    def _velocities(self, window: Window) -> Tensor:
        starts = window.joints.flatten(2).index_select(1, self.span_starts) @ self.ground
        return starts * self.span_rates[window.seen.any(dim=2).sum(dim=1)]


def _unit(halves: Tensor) -> Tensor:
    """[2, B, F], scaled so that each pair of halves has unit length."""
    length: Tensor = torch.linalg.vector_norm(halves, dim=(0, 2), keepdim=True)
    return halves / length.clamp(min=1e-9)
