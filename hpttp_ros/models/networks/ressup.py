"""ResSup (Martinez et al., 2017): one GRU reads the history, then feeds on its own forecasts."""

import torch
from torch import Tensor, nn

from hpttp_ros.models.spec import Spec

WIDTH = 1024
LEAST_DEVIATION = 0.01  # m, so that a joint which hardly moves is not magnified into noise


class ResSup(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.pose_frames, size = spec.pose_frames, 3 * len(spec.joint_names)
        self.cell, self.read_out = nn.GRUCell(size, WIDTH), nn.Linear(WIDTH, size)
        for parameter in self.read_out.parameters():
            nn.init.uniform_(parameter, -0.04, 0.04)
        self.register_buffer("mean", torch.zeros(len(spec.joint_names), 3))
        self.register_buffer("deviation", torch.ones(len(spec.joint_names), 3))

    def forward(self, joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        history = ((joints - self.mean) / self.deviation).flatten(2)
        state = history.new_zeros(len(history), WIDTH)
        for pose in history.unbind(dim=1):
            state = self.cell(pose, state)
        features, poses = state[..., None], [history[:, -1] + self.read_out(state)]
        while len(poses) < self.pose_frames:
            state = self.cell(poses[-1], state)
            poses.append(poses[-1] + self.read_out(state))
        future = torch.stack(poses, dim=1).view(len(joints), self.pose_frames, -1, 3)
        return future * self.deviation + self.mean, features

    def loss(self, joints: Tensor, seen: Tensor, future: Tensor) -> Tensor:
        """The mean squared error of the standardised coordinates."""
        known = ~future.isnan()
        errors = (self.forward(joints, seen)[0] - future.nan_to_num()) / self.deviation
        return (errors.square() * known).sum() / known.sum().clamp(min=1)

    def fit_scale(self, joints: Tensor, future: Tensor) -> None:
        self.mean.copy_(joints.mean(dim=(0, 1)))
        self.deviation.copy_(joints.std(dim=(0, 1), correction=0).clamp(min=LEAST_DEVIATION))
