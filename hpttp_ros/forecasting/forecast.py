"""What the forecaster says about one person."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from hpttp_ros.arrays import Array


@dataclass(frozen=True)
class Forecast:
    """Metres and absolute seconds, in the frame of the input. Both timelines start at the step's stamp.

    Nine true positions in ten fall within the radius, which excludes the body's width.
    """

    person: int  # our own track number, from 1; it outlasts a change of the tracker's id
    state: Literal["new", "tracked", "coasting"]  # on the first frame, seen again, or unseen in this frame
    joint_names: tuple[str, ...]  # J
    observed: Array  # [J, 3]: this frame's joints that passed the gates, otherwise NaN
    stamps: Array  # [N]
    positions: Array  # [N, J, 3]
    radius: Array  # [N, J]
    path_stamps: Array  # [M]
    path: Array  # [M, 2]: the hips over the ground
    path_radius: Array  # [M]

    def copy(self) -> "Forecast":
        """One that shares no array with this."""
        values: list[Any] = [value.copy() if isinstance(value, np.ndarray) else value for value in vars(self).values()]
        return Forecast(*values)
