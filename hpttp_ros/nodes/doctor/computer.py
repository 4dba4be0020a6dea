"""What can be checked without a robot. Nothing here needs torch or ROS in order to say that it is missing."""

import platform
import sys
from collections.abc import Generator
from importlib import import_module
from typing import TYPE_CHECKING

from hpttp_ros.errors import HpttpError
from hpttp_ros.nodes.doctor.finding import Finding
from hpttp_ros.nodes.requirements import explain_missing_modules
from hpttp_ros.settings import NodeSettings

if TYPE_CHECKING:
    from hpttp_ros.forecasting.forecaster import Forecaster


def check_computer(settings: NodeSettings) -> Generator[Finding, None, tuple["Forecaster | None", bool]]:
    """Returns the node's forecaster if it can be made, and whether ROS can be used."""
    yield Finding("ok", "python", f"{platform.python_version()} at {sys.executable}")
    has_torch = yield from _check_import("torch", "hpttp_ros.forecasting.forecaster")
    has_ros = yield from _check_import("rclpy", "hpttp_ros.nodes.doctor.robot")
    if not has_torch:
        yield Finding("skip", "model", "the device and the model need torch")
        return None, has_ros
    return (yield from _check_model(settings)), has_ros


def _check_import(library: str, our_module: str) -> Generator[Finding, None, bool]:
    """Our module brings in whatever else the node needs beside that library."""
    try:
        with explain_missing_modules():
            module = import_module(library)
            import_module(our_module)
    except HpttpError as error:
        yield Finding("FAULT", library, str(error))
    except (ImportError, OSError) as error:  # installed, but a shared library is missing or of another version
        yield Finding("FAULT", library, f"it does not load ({error}): install a build for this Python and machine")
    else:
        yield Finding("ok", library, getattr(module, "__version__", "") or f"from {module.__path__[0]}")
        return True
    return False


def _check_model(settings: NodeSettings) -> Generator[Finding, None, "Forecaster | None"]:
    import torch

    from hpttp_ros.forecasting.forecaster import Forecaster
    from hpttp_ros.models.devices import choose_device

    torch.set_num_threads(settings.threads)
    subject = "device"
    try:
        device = choose_device(settings.device)
        torch.ones(1, device=device).add(1).item()  # a torch without kernels for this GPU fails only when it is used
        yield Finding("ok", subject, torch.cuda.get_device_name(device) if device.type == "cuda" else str(device))
        subject = "model"
        forecaster = Forecaster(settings.layout, **settings.for_forecaster())
    except (HpttpError, OSError) as error:
        yield Finding("FAULT", subject, str(error))
    except RuntimeError as error:
        yield Finding("FAULT", subject, f"torch fails ({error}): set device to cpu, or install a torch for this GPU")
    else:
        name = settings.checkpoint or "shipped"
        yield Finding("ok", subject, f"{name}, with {settings.personalization}, for the layout {settings.layout}")
        return forecaster
    return None
