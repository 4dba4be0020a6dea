"""One look at the scene."""

from collections.abc import Hashable
from typing import NamedTuple

from hpttp_ros.arrays import Array


class Frame(NamedTuple):
    stamp: float  # seconds
    people: dict[Hashable, Array]  # by the tracker's id: [joints, 3] float64, NaN where unseen
