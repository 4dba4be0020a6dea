"""What H/P-TTP needs of the weights that it keeps for each person."""

from collections.abc import Sequence
from typing import Protocol

from torch import Tensor, nn

from hpttp_ros.models.predictor import Prediction


class Copies(Protocol):
    """A predictor and a helper in each place. Both stay in evaluation mode: one window is too few for statistics.

    Windows are [places, V, T, J, 3] and [places, V, T, J], and the results of `Predictor.poses` have the same two axes.
    """

    at_once: int  # the most places that one call may name

    def reset(self, place: int) -> None:
        """Give it the trained weights, and let it serve nobody."""

    def serve(self, place: int, owner: int) -> None:
        """Let it forecast that owner's rows."""

    def points(self, prediction: Prediction, owners: Tensor) -> Tensor:
        """Each row's, by its owner's predictor, or as they were if no place serves that owner."""

    def poses(self, places: Sequence[int], joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]: ...

    def helper_poses(self, places: Sequence[int], joints: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]: ...

    def descend(self, places: Sequence[int], loss: Tensor, rates: Sequence[float]) -> list[bool]:
        """Eq. 13, for a loss on the last `poses`. Tells who stepped: those whose rate and slopes are finite."""

    def average(self, places: Sequence[int], share: float) -> None:
        """Eq. 14: move each helper this share of the way to its predictor."""


def averaged_state(network: nn.Module) -> list[Tensor]:
    """Weights and statistics, but no counters. Tied weights count once."""
    tensors = dict.fromkeys(network.state_dict(keep_vars=True).values())
    return [tensor for tensor in tensors if tensor.is_floating_point()]
