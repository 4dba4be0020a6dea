"""Any network's features as one vector of a fixed size, for the head and for the memory's keys."""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, pad

from hpttp_ros.errors import HpttpError
from hpttp_ros.models.spec import Spec

SUMMARY_SIZE = 384


class Sketch(nn.Module):
    """Folds the features onto themselves with random signs, which keeps the distances between them."""

    signs: Tensor

    def __init__(self, count: int) -> None:
        super().__init__()
        self.register_buffer("signs", torch.randn(count).sign())

    def forward(self, features: Tensor) -> Tensor:
        signed = pad(features.flatten(1) * self.signs, (0, -len(self.signs) % SUMMARY_SIZE))
        return layer_norm(signed.view(len(signed), -1, SUMMARY_SIZE).sum(dim=1), [SUMMARY_SIZE])


@torch.no_grad()
def summary_for(network: nn.Module, spec: Spec) -> nn.Module:
    """Runs the network once to see its features, which also checks a user's own."""
    joints = torch.zeros(2, spec.history_frames, len(spec.joint_names), 3)
    answer, wanted = network.eval()(joints, torch.ones_like(joints[..., 0])), (2, spec.pose_frames, *joints.shape[2:])
    network.train()
    shapes = [tuple(getattr(part, "shape", ())) for part in answer] if isinstance(answer, tuple) else []
    if len(shapes) != 2 or shapes[0] != wanted or len(shapes[1]) != 3 or shapes[1][0] != 2:
        raise HpttpError(
            f"{spec.network} gives {shapes or type(answer).__name__} for a batch of 2: "
            f"return the future, {wanted}, and features, (2, nodes, width)"
        )
    count = answer[1][0].numel()
    return nn.Flatten() if count == SUMMARY_SIZE else Sketch(count)
