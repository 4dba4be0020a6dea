"""Training may run in 16 bits, but not everything can."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

import torch
from torch import Tensor


def full_precision(values: Tensor) -> AbstractContextManager[object]:
    """For whatever carries positions, which 16 bits would round by millimetres."""
    # Entering autocast costs a forecast as much as several operations.
    return torch.autocast(values.device.type, enabled=False) if torch._C._is_any_autocast_enabled() else nullcontext()


@contextmanager
def without_autocast() -> Iterator[None]:
    """For a forecaster, whose caller may be running networks of their own in 16 bits."""
    with ExitStack() as entered:
        for kind in ("cpu", "cuda") if torch._C._is_any_autocast_enabled() else ():
            entered.enter_context(torch.autocast(kind, enabled=False))
        yield
