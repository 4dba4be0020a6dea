"""What the readers share: a file's text going in, and its motion coming out."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError


class RawMotion(NamedTuple):
    """Motion in the file's own names, units and axes."""

    stamps: Array  # [frames] in seconds
    positions: Array  # [frames, joints, 3]
    names: Sequence[str]
    metres: float = 0.0  # in a unit of length, if the file says
    notes: Sequence[str] = ()  # what the user should know of how it was read


def read_lines(path: Path, size: int = -1) -> list[str]:
    """Those in the first `size` bytes. Numbers and joints are ASCII, so a stray byte elsewhere does no harm."""
    with path.open("rb") as file:
        raw = file.read(size)
    text = raw.decode(json.detect_encoding(raw), "replace")
    # A power cut leaves NULs in a log, and Python 3.10's csv refuses them.
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}").splitlines()


def even_stamps(count: int, rate: float) -> Array:
    if not rate:
        raise HpttpError("it states no times and no rate: give --frame-rate (most of CMU's files are 120 Hz)")
    return np.arange(count) / rate
