"""Says what to do when a node or a command is started by an interpreter that lacks ROS, torch or another library."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from hpttp_ros.errors import HpttpError


@contextmanager
def explain_missing_modules() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module.startswith("rcl") or module.endswith(("_msgs", "_interfaces")):
            cure = "source the setup.bash of a ROS 2 made for this Python, or run `make setup` and use .venv"
        else:
            cure = "install it there, or build with a Python that has it (`python -m colcon build`)"
        raise HpttpError(f"{sys.executable} cannot import {module}: {cure}") from error
