"""How a gradient step is made quick, for the forecaster's training and the estimator's alike."""

import torch

FUSED = torch.__version__ >= "2.4"  # earlier optimizers are fused only on a GPU


def mixed_precision(precision: str, device: torch.device, *, auto_on_cpu: bool = True) -> torch.autocast:
    """`auto` is bfloat16 only where the device has instructions for it, since it is otherwise slower than float32."""
    if device.type == "cuda":
        capable = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        capable = auto_on_cpu and getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    return torch.autocast(device.type, torch.bfloat16, precision == "bfloat16" or (precision == "auto" and capable))
