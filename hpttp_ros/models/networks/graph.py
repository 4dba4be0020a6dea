"""Graph convolutions on [B, nodes, width], each with a dense, learned adjacency of its own."""

from collections.abc import Iterable
from copy import deepcopy

import torch
from torch import Tensor, nn

from hpttp_ros.models.linear import linear
from hpttp_ros.models.networks.layers import Activation, FlatNorm, Layer, Residual, mix_nodes, tanh, uniform
from hpttp_ros.models.precision import full_precision

WIDTH = 256


class GraphConv(nn.Module):
    def __init__(self, nodes: int, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__()
        bound = outputs**-0.5
        self.adjacency, self.weight = uniform(bound, nodes, nodes), uniform(bound, inputs, outputs)
        self.bias = uniform(bound, outputs) if bias else None

    def forward(self, values: Tensor) -> Tensor:
        return mix_nodes(self.adjacency, values @ self.weight, self.bias)


def graph_block(
    nodes: int, dropout_rate: float, width: int = WIDTH, activation: Activation = tanh, bias: bool = True
) -> Residual:
    convolutions = (GraphConv(nodes, width, width, bias) for _ in range(2))
    return Residual(*(Layer(convolution, nodes * width, activation, dropout_rate) for convolution in convolutions))


class GraphNetwork(nn.Module):
    """LTD's shell around any blocks: a layer from `size` values a node up to `WIDTH`, and a convolution back."""

    def __init__(self, nodes: int, size: int, dropout_rate: float, blocks: Iterable[nn.Module]) -> None:
        super().__init__()
        self.embed = Layer(GraphConv(nodes, size, WIDTH), nodes * WIDTH, tanh, dropout_rate)
        self.blocks = nn.ModuleList(blocks)
        self.read_out = GraphConv(nodes, WIDTH, size)

    def forward(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """The change to be added to `values`, and the input of the last block."""
        with full_precision(values):
            hidden = features = self.embed(values)
        for block in self.blocks:
            features, hidden = hidden, block(hidden)
        with full_precision(values):
            return self.read_out(hidden), features


class FoldedLayer(nn.Module):
    """A graph convolution, its normalisation and tanh, with all that is fixed once training is over worked out."""

    @torch.no_grad()
    def __init__(self, convolution: GraphConv, norm: FlatNorm) -> None:
        super().__init__()
        self.adjacency, self.weight = convolution.adjacency.detach(), convolution.weight.detach().T
        shape, bias = (len(self.adjacency), -1), 0 if convolution.bias is None else convolution.bias
        # tanh(x) = 2 sigmoid(2 x) - 1, and a CPU computes the sigmoid several times faster.
        self.gain = 2 * (norm.weight * (norm.running_var + norm.eps).rsqrt()).view(shape)
        self.shift = 2 * norm.bias.view(shape) + self.gain * (bias - norm.running_mean.view(shape))
        self.least = self.gain.new_full((), -1)

    def forward(self, values: Tensor) -> Tensor:
        mixed = mix_nodes(self.adjacency, linear(values, self.weight))
        return self.least.add(self.shift.addcmul(mixed, self.gain).sigmoid_(), alpha=2)


def folded(module: nn.Module) -> nn.Module:
    """A copy whose graph layers are quicker, but can neither learn nor move to another device."""
    replacements = {
        id(layer): FoldedLayer(layer.linear, layer.norm)
        for layer in module.modules()
        if isinstance(layer, Layer) and isinstance(layer.linear, GraphConv) and layer.activation is tanh
    }
    return deepcopy(module, replacements)
