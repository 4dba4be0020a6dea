"""The keypoint estimator of Test-Time Personalization (Li et al., NeurIPS 2021), and its three comparisons."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hpttp_ros.arrays import Array
from hpttp_ros.vision.heatmaps import peaks
from hpttp_ros.vision.imagenet import ResNet, standardized
from hpttp_ros.vision.reconstruction import Reconstruction
from hpttp_ros.vision.spec import Sizes, Spec

CROPS_AT_ONCE = 32


class Maps(NamedTuple):
    joints: Tensor  # H_sup (batch, joints, 32, 32)
    keypoints: Tensor | None  # H_self (batch, 30, 32, 32)
    affinity: Tensor | None  # W (batch, joints, 30)


class Encoder(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.resnet, width = ResNet(sizes.blocks, sizes.bottleneck), sizes.width
        *finer, coarsest = self.resnet.widths
        self.ups = nn.ModuleList(
            nn.Sequential(_small(nn.ConvTranspose2d(inputs, width, 4, 2, 1, bias=False)), nn.BatchNorm2d(width))
            for inputs in (coarsest, width, width)
        )
        self.skips = nn.ModuleList(
            nn.Sequential(nn.Conv2d(inputs, width, 1, bias=False), nn.BatchNorm2d(width))
            for inputs in (reversed(finer) if sizes.skips else ())
        )

    def forward(self, pictures: Tensor) -> Tensor:
        stages: list[Tensor] = self.resnet(pictures)
        x = stages.pop()
        for level, up in enumerate(self.ups):
            x = (up(x).add_(self.skips[level](stages.pop())) if self.skips else up(x)).relu_()
        return x


class Affinity(nn.Module):
    """Each joint's query reads the features, and shares a weight of 1 among the self-supervised keypoints."""

    def __init__(self, joints: int, sizes: Sizes) -> None:
        super().__init__()
        self.queries = nn.Parameter(torch.randn(joints, sizes.width))
        self.layer = layer = nn.TransformerDecoderLayer(sizes.width, 4, 4 * sizes.width, 0.1, batch_first=True)
        for linear in (layer.linear1, layer.linear2, layer.self_attn.out_proj, layer.multihead_attn.out_proj):
            _small(linear)
        self.norm, self.logits = nn.LayerNorm(sizes.width), nn.Linear(sizes.width, sizes.keypoints)

    def forward(self, features: Tensor) -> Tensor:
        answers = self.layer(self.queries.expand(len(features), -1, -1), features.flatten(2).transpose(1, 2))
        return functional.softmax(self.logits(self.norm(answers)).float(), -1)


class Estimator(nn.Module):
    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec, self.joint_names, sizes, joints = spec, spec.joint_names, spec.sizes, len(spec.joint_names)
        self.held_out: dict[str, list[str]] = {}  # for each set of pictures, the people that it was validated on
        mixes, draws = spec.variant == "transformer", spec.variant in ("keypoints", "transformer")
        self.encoder = Encoder(sizes)
        self.joint_head = None if mixes else _small(nn.Conv2d(sizes.width, joints, 1))
        self.keypoint_head = _small(nn.Conv2d(sizes.width, sizes.keypoints, 1)) if draws else None
        self.affinity = Affinity(joints, sizes) if mixes else None
        self.reconstruction = Reconstruction(sizes) if draws else None
        self.rotation_head = nn.Linear(sizes.width, 4) if spec.variant == "rotation" else None
        self.to(memory_format=torch.channels_last).eval().requires_grad_(False)  # type: ignore[call-overload]

    @property
    def device(self) -> torch.device:
        return self.encoder.resnet.conv1.weight.device

    @property
    def personalizes(self) -> bool:
        return self.spec.variant != "baseline"

    def locate(self, crops: Array) -> tuple[Array, Array]:
        """uint8 RGB (n, 128, 128, 3) to joints (n, joints, 2) in crop pixels, and confidences (n, joints) in 0 to 1."""
        points, heights = (
            np.empty((len(crops), len(self.joint_names), 2)),
            np.empty((len(crops), len(self.joint_names))),
        )
        with torch.no_grad():
            for start in range(0, len(crops), CROPS_AT_ONCE):
                some = slice(start, start + CROPS_AT_ONCE)
                points[some], heights[some] = (x.cpu().numpy() for x in peaks(self(self.seen(crops[some])).joints))
        return points, heights.clip(0, 1)

    def seen(self, crops: Array) -> Tensor:
        """Crops as `forward` takes them."""
        return standardized(torch.tensor(np.ascontiguousarray(crops), device=self.device).permute(0, 3, 1, 2))

    def forward(self, pictures: Tensor) -> Maps:
        features = self.encoder(pictures)
        keypoints = self.keypoint_head(features).float() if self.keypoint_head else None
        if self.joint_head:
            return Maps(self.joint_head(features).float(), keypoints, None)
        assert self.affinity and keypoints is not None
        affinity = self.affinity(features)
        with torch.autocast(pictures.device.type, enabled=False):  # bfloat16 would flatten the peaks
            return Maps(torch.einsum("bjk,bkyx->bjyx", affinity, keypoints), keypoints, affinity)

    def rotation_loss(self, pictures: Tensor) -> Tensor:
        """The comparison's self-supervised task: tell by how many quarter turns each picture was rotated."""
        assert self.rotation_head
        turns = torch.randint(4, (len(pictures),), device=pictures.device)
        turned = torch.stack([picture.rot90(int(n), (1, 2)) for picture, n in zip(pictures, turns, strict=True)])
        features = self.encoder(turned.contiguous(memory_format=torch.channels_last))
        return functional.cross_entropy(self.rotation_head(features.mean((2, 3))), turns)

    def fixed_parts(self) -> list[nn.Module]:
        """What keeps its ImageNet weights for good."""
        stem = self.encoder.resnet.stem() if self.spec.sizes.fixed_stem else []
        return stem + ([self.reconstruction.vgg] if self.reconstruction else [])

    def unfreeze(self, parts: Iterable[nn.Module]) -> list[nn.Parameter]:
        """Lets those parts learn, and no others. Returns their weights."""
        self.requires_grad_(False)
        for part in parts:
            part.requires_grad_(True)
        for part in self.fixed_parts():
            part.requires_grad_(False)
        return [weight for weight in self.parameters() if weight.requires_grad]


def _small(layer: nn.Conv2d | nn.ConvTranspose2d | nn.Linear) -> nn.Conv2d | nn.ConvTranspose2d | nn.Linear:
    nn.init.normal_(layer.weight, std=0.001)
    if layer.bias is not None:
        nn.init.zeros_(layer.bias)
    return layer
