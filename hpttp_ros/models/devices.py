"""Where a model runs."""

import re

import torch
from torch import Tensor

from hpttp_ros.errors import HpttpError


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not (match := re.fullmatch(r"cpu|cuda(?::(0|[1-9]\d*))?", name)):
        raise HpttpError(f"unknown device {name!r}: choose auto, cpu, cuda or cuda:N")
    if name != "cpu" and int(match[1] or 0) >= torch.cuda.device_count():
        raise HpttpError(
            f"there is no device {name}: torch {torch.__version__} finds {torch.cuda.device_count()} CUDA devices. "
            "Choose auto or cpu, or install a torch built for this GPU"
        )
    return torch.device(name)


def to_host(tensors: list[Tensor]) -> list[Tensor]:
    """Float32 tensors of equal length, in one transfer."""
    if tensors[0].is_cpu:
        return tensors
    rows = [tensor.reshape(len(tensor), -1) for tensor in tensors]
    parts = torch.cat(rows, dim=1).cpu().split_with_sizes([row.shape[1] for row in rows], dim=1)
    return [part.view(tensor.shape) for part, tensor in zip(parts, tensors, strict=True)]
