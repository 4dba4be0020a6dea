"""Hidden joints and the body-centred frame, so that no network needs to know about either."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from hpttp_ros.models.constants import add_constants
from hpttp_ros.models.precision import full_precision
from hpttp_ros.models.spec import Spec

LIMB_WEIGHT = 0.02  # limbs swing, so they place and turn the body only when the trunk is hidden
STALE_WEIGHT = 0.05  # likewise for a joint that is hidden by now


class Window(NamedTuple):
    """A complete history, centred on the hips of its last frame and facing along x."""

    joints: Tensor  # [B, T, J, 3]
    seen: Tensor  # [B, T, J]: 1 where observed, 0 where filled in
    origin: Tensor  # [B, 1, 3]
    rotation: Tensor  # [B, 3, 3]: `body @ rotation + origin` is in the input's frame


def to_body_frame(points: Tensor, origin: Tensor, rotation: Tensor, spec: Spec) -> Tensor:
    """[B, K, 3] points, from the input's frame to that of their window."""
    with full_precision(points):
        points = torch.bmm(points - origin, rotation.mT)
    points[:, spec.pose_points :, 2].mul_(0)  # the path has no height; NaN stays NaN
    return points


def is_whole(history: Tensor) -> bool:
    return not math.isnan(history.sum())


class RootedFrame(nn.Module):
    """For complete histories that are in the body's frame already."""

    def forward(self, history: Tensor) -> Window:
        rotation = torch.eye(3, device=history.device).expand(len(history), 3, 3)
        return Window(history, torch.ones_like(history[..., 0]), history.new_zeros(len(history), 1, 3), rotation)


class BodyFrame(nn.Module):
    rest_pose: Tensor
    weights: Tensor
    hips: Tensor
    frames: Tensor
    whole_fit: Tensor
    sine_and_cosine: Tensor
    turning: Tensor
    phases: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        joints = len(spec.joint_names)
        self.register_buffer("rest_pose", torch.zeros(joints, 3))  # a typical pose, which training loads
        weights = np.where([name.endswith(("_hip", "_shoulder")) for name in spec.joint_names], 1, LIMB_WEIGHT)
        add_constants(
            self,
            weights=weights[None] / weights.sum(),
            hips=np.kron(spec.hip_weights[:, None].repeat(joints, axis=1), np.eye(3)),  # once for each joint
            frames=np.arange(spec.history_frames)[:, None],
            whole_fit=np.zeros((3 * joints, 2)),
            sine_and_cosine=np.array([[0.0, 1, 0, -1, 0, 0, 0, 0, 0], [1, 0, 0, 0, 1, 0, 0, 0, 0]]).T,
            turning=np.outer([1.0, 1, 0], [1, 1, 0]),  # a rotation about z is cos(angle * turning + phases)
            phases=np.pi / 2 * np.array([[0, -1, 1], [1, 0, 1], [1, 1, 0]]),
        )

    def forward(self, history: Tensor) -> Window:
        """[B, T, J, 3], NaN where unseen. Each last frame shows at least one joint."""
        if history.is_cpu and is_whole(history):  # on a GPU, asking costs more than completing
            joints, seen = history.flatten(2), torch.ones_like(history.select(3, 0))
            rotation = self._rotation((pose := joints.select(1, -1)).mm(self.whole_fit))
        else:
            seen = (~(hidden := history[..., 0].isnan())).float()
            joints, rotation = self._complete(history.nan_to_num(), hidden, seen)
            pose = joints.select(1, -1)
        origin = pose.mm(self.hips).unsqueeze(1)
        centred = torch.bmm((joints - origin).reshape(history.shape[0], -1, 3), rotation.mT)
        return Window(centred.view_as(history), seen, origin[..., :3], rotation)

    def _load_from_state_dict(self, *arguments: Any) -> None:
        """With every joint seen, the fit is a linear map of the pose, which the rest pose settles."""
        super()._load_from_state_dict(*arguments)
        coordinates = torch.eye(len(self.whole_fit), device=self.whole_fit.device)
        self.whole_fit.copy_(self._fit(coordinates.view(len(coordinates), -1, 3), self.weights)[1])

    def _complete(self, joints: Tensor, hidden: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        """A hidden joint moves with the body from where it was last seen, or first seen, or else from the rest pose."""
        shared = normalize(seen[:, 1:] * seen[:, :-1] * self.weights, p=1, dim=2)
        travel = pad((shared[:, :, None] @ joints.diff(dim=1)).cumsum(dim=1), (0, 0, 0, 0, 1, 0))
        ever_seen, first_seen = seen.max(dim=1, keepdim=True)
        source = torch.where(hidden, first_seen, self.frames).cummax(dim=1).values
        joints = (joints - travel).gather(1, source[..., None].expand_as(joints)) + travel
        weights = normalize(self.weights * (seen[:, -1:] + STALE_WEIGHT * ever_seen), p=1, dim=2)
        rest_pose, fit = self._fit(joints[:, -1], weights)
        rotation = self._rotation(fit)
        resting = weights[:, None] @ joints + (rest_pose @ rotation)[:, None]
        return torch.lerp(resting, joints, ever_seen[..., None]).flatten(2), rotation

    def _fit(self, pose: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """The rest pose, centred on the weighted joints, and the unscaled sine and cosine of its best turn about z."""
        rest_pose = self.rest_pose - weights @ self.rest_pose
        return rest_pose, ((rest_pose.mT * weights) @ pose).view(-1, 9) @ self.sine_and_cosine

    def _rotation(self, fit: Tensor) -> Tensor:
        return torch.addcmul(self.phases, torch.atan2(*fit.unbind(1)).view(-1, 1, 1), self.turning).cos()
