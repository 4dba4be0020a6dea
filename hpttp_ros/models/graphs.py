"""A GPU spends a forecast's time on launching its hundred small kernels, so they are launched as one graph."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

WARM_UP = 3  # runs in which CUDA's libraries make their handles, which they may not do during a capture


class Graphs:
    """Replays a function whose rows are independent, and which neither reads the device nor depends on the host.

    Each power of two of rows is captured when first needed. The function's other tensors must stay where they are.
    """

    def __init__(self, function: Callable[[Tensor], Sequence[Tensor]], device: torch.device) -> None:
        self._function, self._device = function, device
        self._captured: dict[int, tuple[torch.cuda.CUDAGraph, Tensor, Sequence[Tensor]]] = {}

    def __call__(self, rows: Tensor) -> list[Tensor]:
        """The results hold until the next call."""
        size = 1 << (len(rows) - 1).bit_length()
        with torch.cuda.device(self._device):
            if size not in self._captured:
                self._captured[size] = self._capture(rows[:1].repeat(size, 1).to(self._device))
            graph, given, results = self._captured[size]
            given[: len(rows)].copy_(rows, non_blocking=True)
            graph.replay()
            return [result[: len(rows)] for result in results]

    def _capture(self, given: Tensor) -> tuple[torch.cuda.CUDAGraph, Tensor, Sequence[Tensor]]:
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()  # type: ignore[no-untyped-call]
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(WARM_UP):
                self._function(given)
        # Another thread may be loading the next model.
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            return graph, given, self._function(given)
