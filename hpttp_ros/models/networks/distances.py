"""The error that the networks are trained on."""

from torch import Tensor

MILLIMETRES = 1000.0  # in a metre
EPSILON = 1e-12  # m², under the root, so that the gradient is finite where forecast and truth agree


def mean_distance(forecast: Tensor, truth: Tensor) -> Tensor:
    """The mean Euclidean distance between points [..., 3], leaving out those where the truth is NaN."""
    known = ~truth.isnan().any(dim=-1)
    distances = ((forecast - truth.nan_to_num()).square().sum(dim=-1) + EPSILON).sqrt()
    return (distances * known).sum() / known.sum().clamp(min=1)
