"""A predictor made quick on a CPU. It cannot learn, and its forecasts are the same."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial

import torch
from torch import Tensor, nn

from hpttp_ros.models.body_frame import is_whole
from hpttp_ros.models.networks.mlp import Mlp
from hpttp_ros.models.predictor import Prediction, Predictor
from hpttp_ros.models.tracing import traced


def packed(predictor: Predictor) -> Callable[[Tensor], Prediction]:
    if not predictor.point_times.is_cpu:
        return predictor
    if torch.backends.quantized.engine in ("x86", "fbgemm"):
        predictor = _with_packed_weights(predictor)
    if type(predictor.network) is not Mlp:  # the others are not written to be traced
        return predictor
    whole = torch.zeros(2, predictor.spec.history_frames, len(predictor.spec.joint_names), 3)
    partly_hidden = whole.index_fill(1, torch.tensor(0), torch.nan)
    replays = {is_whole(example): traced(predictor, example, frozen=True) for example in (whole, partly_hidden)}
    return lambda history: Prediction(*replays[is_whole(history)](history))


def _with_packed_weights(predictor: Predictor) -> Predictor:
    """FBGEMM keeps them small and in reading order. A checkpoint's are half precision already, and sums stay float32."""
    copy = deepcopy(predictor)
    for layer in copy.modules():
        if type(layer) is nn.Linear:
            layer.packed = torch.ops.quantized.linear_prepack_fp16(layer.weight, layer.bias)  # where a trace finds it
            layer.forward = partial(torch.ops.quantized.linear_dynamic_fp16.default, W_prepack=layer.packed)  # type: ignore[method-assign]
    return copy
