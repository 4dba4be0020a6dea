"""From a rig's channels to the places of its joints."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from hpttp_ros.arrays import Array


class Link(NamedTuple):
    """A joint as its parent sees it."""

    parent: int  # comes earlier; -1 at a root
    offset: Array  # [frames, 3], or [3]
    turn: Array  # [frames, 3, 3], or [3, 3]


def turns(axes: str, degrees: Array) -> Array:
    """[..., axes] to [..., 3, 3]. As in SciPy, capital axes move with the body and small ones stay."""
    return np.asarray(Rotation.from_euler(axes, degrees, degrees=True).as_matrix()) if axes else np.eye(3)


def place_joints(links: Sequence[Link], frames: int) -> Array:
    """[frames, joints, 3]."""
    places, attitudes = {-1: np.zeros((frames, 3))}, {-1: np.eye(3)}
    for joint, (parent, offset, turn) in enumerate(links):
        places[joint] = places[parent] + (attitudes[parent] @ offset[..., None])[..., 0]
        attitudes[joint] = attitudes[parent] @ turn
    return np.stack([places[joint] for joint in range(len(links))], axis=1)
