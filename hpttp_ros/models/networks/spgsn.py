"""SPGSN (Li et al., 2022): LTD's shell around blocks that scatter the body, and its two parts, into two bands.

This is the released form, with one wavelet filter. The bands lie side by side, as [B, nodes, 2 * WIDTH].
"""

import numpy as np
import torch
from torch import Tensor, nn

from hpttp_ros.models.constants import add_constants
from hpttp_ros.models.networks.graph import WIDTH
from hpttp_ros.models.networks.layers import FlatNorm, dropout, mix_nodes, tanh, uniform
from hpttp_ros.models.networks.ltd import DROPOUT, Ltd
from hpttp_ros.models.spec import Spec
from hpttp_ros.skeleton.parts import lower_and_upper

BLOCKS, EMBEDDING = 9, 64
EDGES_KEPT = 0.4


class Scattering(nn.Module):
    """The bands of the whole body, of its first `sizes[0]` nodes and of the rest, each on a graph of its own."""

    def __init__(self, sizes: list[int], width: int) -> None:
        super().__init__()
        self.sizes = sizes
        self.adjacencies = nn.ParameterList(uniform(width**-0.5, size, size) for size in (sum(sizes), *sizes))
        self.direct, self.inner, self.outer = (_faint_linear(width) for _ in range(3))
        self.tuning = nn.Parameter(1e-4 * torch.rand(2))

    def forward(self, values: Tensor) -> list[Tensor]:
        # The three graphs share their weights, so the parts reuse the whole body's products.
        direct, inner = (
            (whole, *whole.split(self.sizes, dim=1)) for whole in (self.direct(values), self.inner(values))
        )
        return list(map(self._bands, self.adjacencies, direct, inner))

    def _bands(self, adjacency: Tensor, direct: Tensor, inner: Tensor) -> Tensor:
        adjacency = adjacency * (torch.rand_like(adjacency) < EDGES_KEPT if self.training else EDGES_KEPT)
        identity = torch.eye(len(adjacency), device=adjacency.device)
        diffusion = (identity + adjacency / (torch.linalg.vector_norm(adjacency.detach()) + 1e-3)) / 2
        wavelet = (1 + self.tuning[0]) * identity - (1 - self.tuning[1]) * diffusion
        scattered = mix_nodes(wavelet, self.outer(tanh(mix_nodes(wavelet, inner))))
        return torch.cat([mix_nodes(adjacency, direct), scattered], dim=2)


class PartFusion(nn.Module):
    """Each part attends to the other: first the lower, then the upper to the result."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.lower, self.upper = (
            nn.Sequential(_xavier(width, EMBEDDING), nn.ReLU(), _xavier(EMBEDDING, EMBEDDING)) for _ in range(2)
        )

    def forward(self, lower: Tensor, upper: Tensor) -> Tensor:
        affinity = torch.bmm(self.upper(_band_mean(upper)), self.lower(_band_mean(lower)).mT)
        lower = torch.baddbmm(lower, affinity.mT.softmax(dim=2), upper)
        return torch.cat([lower, torch.baddbmm(upper, affinity.softmax(dim=2), lower)], dim=1)


class BandAttention(nn.Module):
    """The mean of the bands, with each raised by a tenth of the attention that a node pays it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embed, self.key = _xavier(width, width), _xavier(width, width)
        self.query, self.score = _xavier(width, width, bias=True), _xavier(width, 1, bias=True)

    def forward(self, bands: Tensor) -> Tensor:
        embedded = self.embed(bands.view(*bands.shape[:2], 2, -1))
        query = self.query(_band_mean(embedded.flatten(2)).relu())
        scores = self.score(tanh(self.key(embedded) + query[:, :, None]))
        attention = (scores[:, :, 0] - scores[:, :, 1]).sigmoid()  # the first of a softmax over two
        first, second = bands.chunk(2, dim=2)
        return (first + second).add(second.lerp(first, attention.to(bands.dtype)), alpha=0.1) / 2


class Block(nn.Module):
    def __init__(self, sizes: list[int]) -> None:
        super().__init__()
        self.scatter, nodes = Scattering(sizes, WIDTH), sum(sizes)
        self.fuse, self.band_norm, self.attend = PartFusion(WIDTH), FlatNorm(nodes * 2 * WIDTH), BandAttention(WIDTH)
        self.linear, self.adjacency = _faint_linear(WIDTH), uniform(WIDTH**-0.5, nodes, nodes)
        self.norm = FlatNorm(nodes * WIDTH)

    def forward(self, values: Tensor) -> Tensor:
        whole, lower, upper = self.scatter(values)
        hidden = dropout(self.attend(tanh(self.band_norm(whole + self.fuse(lower, upper)))), DROPOUT, self.training)
        hidden = self.norm(mix_nodes(self.adjacency, self.linear(hidden))).relu()
        return values + dropout(hidden, DROPOUT, self.training)


class Spgsn(Ltd):
    """Inside, the lower part's joints come first, which makes each part a slice."""

    order: Tensor
    places: Tensor

    def __init__(self, spec: Spec) -> None:
        lower, upper = lower_and_upper(spec.joint_names, spec.parents)
        super().__init__(spec, (Block([3 * len(lower), 3 * len(upper)]) for _ in range(BLOCKS)))
        add_constants(self, order=lower + upper, places=np.argsort(lower + upper))

    def _whole_window(self, joints: Tensor) -> tuple[Tensor, Tensor]:
        poses, features = super()._whole_window(joints.index_select(2, self.order))
        features = features.view(len(joints), -1, 3 * WIDTH).index_select(1, self.places).view_as(features)
        return poses.index_select(2, self.places), features


def _band_mean(bands: Tensor) -> Tensor:
    first, second = bands.chunk(2, dim=2)
    return (first + second) / 2


def _xavier(inputs: int, outputs: int, bias: bool = False) -> nn.Linear:
    linear = nn.Linear(inputs, outputs, bias)
    nn.init.xavier_normal_(linear.weight)
    return linear


def _faint_linear(width: int) -> nn.Linear:
    """The published network applies Xavier's rule to a [1, width, width] tensor, which gives these small values."""
    linear = nn.Linear(width, width)
    nn.init.xavier_normal_(linear.weight[None])
    nn.init.uniform_(linear.bias, -1 / width, 1 / width)
    return linear
