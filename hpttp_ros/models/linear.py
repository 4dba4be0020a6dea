"""Linear layers on a CPU, for a few rows at a time and weights that go on changing, so that they cannot be packed."""

import platform
from functools import cache
from typing import Any, TypeGuard

import torch
from torch import Tensor, nn

LARGE = 2**16  # weights in a layer, below which nothing here pays

Factors = tuple[Tensor, Tensor, Tensor]  # a weight, and [outputs, rows] and [rows, inputs] whose product is its slope


def linear(values: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Without a gradient. Where `weight.T` is contiguous, oneDNN has measured twice as quick as torch's default."""
    if values.is_cpu and values.dtype == torch.float32 and _has_onednn():
        return _onednn(values, weight, bias)
    return nn.functional.linear(values, weight, bias)


def is_large(layer: nn.Module) -> TypeGuard[nn.Linear]:
    return type(layer) is nn.Linear and isinstance(layer.weight, nn.Parameter) and layer.weight.numel() >= LARGE


def factored_linear(values: Tensor, weight: Tensor, bias: Tensor | None, factors: list[Factors]) -> Tensor:
    """The backward pass appends the weight's slope to `factors`, since writing it out costs more than all the rest."""
    if not torch.is_grad_enabled():
        return linear(values, weight, bias)
    result: Tensor = _Factored.apply(values, weight, bias, factors)  # type: ignore[no-untyped-call]
    return result


class _Factored(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, weight: Tensor, bias: Tensor | None, factors: list[Factors]) -> Tensor:
        context.save_for_backward(values, weight)
        context.factors = factors
        return linear(values, weight, bias).detach()  # a view could not be changed in place

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor | None, None, Tensor | None, None]:
        values, weight = context.saved_tensors
        by_values, _, by_bias, _ = context.needs_input_grad
        rows = slope.reshape(-1, len(weight))
        context.factors.append((weight, rows.T, values.reshape(len(rows), -1)))
        return slope @ weight if by_values else None, None, rows.sum(dim=0) if by_bias else None, None


def _onednn(values: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    result: Tensor = torch.ops.mkldnn._linear_pointwise.default(values, weight, bias, "none", [], "")
    return result


@cache
def _has_onednn() -> bool:
    """The operation is private, and torch 2.0 refuses it. Off x86 it may cache the weights, which would go stale."""
    weight = torch.arange(6.0).view(2, 3).T
    try:
        return platform.machine() == "x86_64" and torch.equal(_onednn(torch.eye(2), weight), weight.T)
    except (AttributeError, RuntimeError):
        return False
