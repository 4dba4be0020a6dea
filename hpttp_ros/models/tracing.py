"""On a CPU half of a forecast's time goes on Python between small operations, so they are replayed without it."""

import warnings
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn


@torch.inference_mode(False)
@torch.no_grad()
def traced(module: nn.Module, *example: Tensor, frozen: bool) -> Callable[..., Sequence[Tensor]]:
    """Does what the module did for the example, to any number of rows. Unless `frozen`, its buffers may go on changing.

    The module must not branch on values, and must read the number of rows by `shape`, never by `len`.
    """
    # Of torch's tools only this one needs no compiler and starts at once. It is deprecated, so it may go.
    if not hasattr(torch.jit, "trace") or not example[0].is_cpu:
        return module
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        replay = torch.jit.trace(module.eval(), example, check_trace=False)  # type: ignore[no-untyped-call]
        if frozen and isinstance(replay, torch.jit.ScriptModule):  # it is none where PYTORCH_JIT=0
            replay = torch.jit.freeze(replay)
    with torch.jit.optimized_execution(False):  # or it would optimize during the first frames
        replay(*example)
    forward: Callable[..., Sequence[Tensor]] = replay.forward
    return forward
