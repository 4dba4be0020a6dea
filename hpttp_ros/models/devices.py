"""Where a model runs."""

import re

import torch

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
