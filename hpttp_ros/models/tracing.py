"""On a CPU half of a forecast's time goes on Python between small operations, so they are replayed without it."""

import os
import warnings
from collections.abc import Callable, Hashable, Sequence
from copy import copy
from threading import Lock
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

Result = TypeVar("Result")

_TRACES: dict[Hashable, Any] = {}  # torch never frees one, so each kind is made once
_TRACING = Lock()  # it sets globals, of torch and of the warnings


@torch.inference_mode(False)
@torch.no_grad()
def traced(
    kind: Hashable, function: Callable[..., Result], example: Sequence[Tensor], state: Sequence[object]
) -> Callable[..., Result]:
    """Does to any number of rows what the function did to the example, though a named tuple comes back as a plain one.

    The function must not branch on values, and must count rows by `shape`, never by `len`. Functions of one `kind` may
    differ only in their `state`: the tensors and packed weights that they read, which may go on changing in place.
    """
    # Of torch's tools only this one needs no compiler and starts at once. It is deprecated, so it may go.
    if not (hasattr(torch.jit, "trace") and os.getenv("PYTORCH_JIT") != "0" and example[0].is_cpu):
        return function
    by_name = {f"state{index}": one for index, one in enumerate(state)}
    with _TRACING:
        if kind not in _TRACES:
            _TRACES[kind] = _trace(function, example, by_name)
    replay = copy(_TRACES[kind])
    for name, one in by_name.items():
        replay.setattr(name, one)
    # Left to itself, it would optimize during the first frames.
    with torch.jit.optimized_execution(False):  # type: ignore[attr-defined,unused-ignore]
        replay.forward(*example)
    forward: Callable[..., Result] = replay.forward
    return forward


def _trace(function: Callable[..., object], example: Sequence[Tensor], state: dict[str, object]) -> Any:
    """The compiled module, emptied of the state's tensors."""
    holder = nn.Module()
    for name, one in state.items():
        holder.register_buffer(name, one) if isinstance(one, Tensor) else setattr(holder, name, one)
    holder.forward = function
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        compiled = torch.jit.trace(holder, tuple(example), check_trace=False)._c  # type: ignore[no-untyped-call]
    for name, _ in holder.named_buffers():
        compiled.setattr(name, torch.empty(0))
    vars(holder).clear()  # torch leaves it in a cycle
    return compiled
