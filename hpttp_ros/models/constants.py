"""Tensors that follow a module to its device but stay out of its checkpoint."""

import torch
from numpy.typing import ArrayLike
from torch import nn


def add_constants(module: nn.Module, **constants: ArrayLike) -> None:
    """A forecast's time goes mostly on dispatching small operations, so whatever can be is worked out beforehand."""
    for name, values in constants.items():
        tensor = torch.tensor(values)
        module.register_buffer(name, tensor.float() if tensor.is_floating_point() else tensor, persistent=False)
