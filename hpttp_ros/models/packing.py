"""A predictor made quick on a CPU. It cannot learn, and its forecasts are the same."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial

import torch
from torch import Tensor, nn

from hpttp_ros.models.body_frame import is_whole
from hpttp_ros.models.predictor import Prediction, Predictor
from hpttp_ros.models.tracing import traced


def packed(predictor: Predictor) -> Callable[[Tensor], Prediction]:
    if not predictor.point_times.is_cpu:
        return predictor
    predictor = deepcopy(predictor).requires_grad_(False)
    packs = _pack_weights(predictor) if torch.backends.quantized.engine in ("x86", "fbgemm") else []
    if not predictor.traceable:
        return predictor
    state, example = [*predictor.parameters(), *predictor.buffers(), *packs], predictor.example()
    examples = {True: example, False: example.index_fill(1, torch.tensor(0), torch.nan)}
    replays = {
        whole: traced((predictor.spec, whole, len(packs)), predictor.forward, [one], state)
        for whole, one in examples.items()
    }
    return lambda history: Prediction(*replays[is_whole(history)](history))


def _pack_weights(predictor: Predictor) -> list[object]:
    """FBGEMM keeps them small and in reading order. A checkpoint's are half precision already; sums stay float32."""
    packs = []
    for layer in predictor.modules():
        if type(layer) is nn.Linear:
            packs.append(torch.ops.quantized.linear_prepack_fp16(layer.weight, layer.bias))
            layer.forward = partial(torch.ops.quantized.linear_dynamic_fp16.default, W_prepack=packs[-1])  # type: ignore[method-assign]
    return packs
