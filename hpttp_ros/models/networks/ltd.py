"""LTD (Mao et al., 2019): graph convolutions correct the cosine coefficients of a pose that is held still."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from hpttp_ros.models.networks.cosines import PaddedCosines
from hpttp_ros.models.networks.distances import MILLIMETRES, mean_distance
from hpttp_ros.models.networks.graph import GraphNetwork, graph_block
from hpttp_ros.models.spec import Spec

BLOCKS, DROPOUT = 12, 0.5


class Ltd(nn.Module):
    def __init__(self, spec: Spec, blocks: Iterable[nn.Module] | None = None) -> None:
        super().__init__()
        nodes = 3 * len(spec.joint_names)
        if blocks is None:
            blocks = (graph_block(nodes, DROPOUT) for _ in range(BLOCKS))
        self.cosines = PaddedCosines(spec.history_frames, spec.pose_frames)
        self.graph = GraphNetwork(nodes, self.cosines.size, DROPOUT, blocks)

    def forward(self, joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        poses, features = self._whole_window(joints)
        return poses[:, joints.shape[1] :], features

    def loss(self, joints: Tensor, seen: Tensor, future: Tensor) -> Tensor:
        """The mean distance in mm, over the observed frames too."""
        return MILLIMETRES * mean_distance(self._whole_window(joints)[0], torch.cat([joints, future], dim=1))

    def _whole_window(self, joints: Tensor) -> tuple[Tensor, Tensor]:
        coefficients = self.cosines.encode(joints)
        change, features = self.graph(coefficients)
        return self.cosines.decode(coefficients + change), features
