"""On a CPU half of a forecast's time goes on Python between small operations, so they are replayed without it."""

import warnings
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from torch import Tensor, nn

Result = TypeVar("Result")


@torch.inference_mode(False)
@torch.no_grad()
def traced(
    function: Callable[..., Result], *example: Tensor, changing: Sequence[Tensor] = (), packs: Sequence[object] = ()
) -> Callable[..., Result]:
    """Does to any number of rows what the function did to the example, though a named tuple comes back as a plain one.

    The function must not branch on values, and must count rows by `shape`, never by `len`. Of the other tensors that it
    reads, all are taken as constant but those that are `changing`, in place. `packs` are its packed weights.
    """
    # Of torch's tools only this one needs no compiler and starts at once. It is deprecated, so it may go.
    if not (hasattr(torch.jit, "trace") and example[0].is_cpu):
        return function
    holder = nn.Module()  # only a module's attributes may be other than tensors
    vars(holder).update({f"pack{index}": pack for index, pack in enumerate(packs)})
    holder.forward = lambda *inputs: function(*inputs[: len(example)])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        replay = torch.jit.trace(holder, (*example, *changing), check_trace=False).forward  # type: ignore[no-untyped-call]
    # Left to itself, it would optimize during the first frames.
    with torch.jit.optimized_execution(False):  # type: ignore[attr-defined,unused-ignore]
        replay(*example, *changing)
    return lambda *inputs: replay(*inputs, *changing)
