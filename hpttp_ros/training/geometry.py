"""The ground plane as complex numbers, where turning is multiplying."""

from collections.abc import Sequence

import numpy as np

from hpttp_ros.arrays import Array


def facing(joints: Array, joint_names: Sequence[str]) -> Array:
    """Which way the trunk faces, as a unit number: [frames, J, 3] to [frames]. Zero where it is hidden."""
    leftwards = np.zeros((len(joints), 3), joints.dtype)
    for part in ("hip", "shoulder"):
        if (left := f"left_{part}") in joint_names and (right := f"right_{part}") in joint_names:
            leftwards += np.nan_to_num(joints[:, joint_names.index(left)] - joints[:, joint_names.index(right)])
    forwards = leftwards[:, 1] - 1j * leftwards[:, 0]
    return np.asarray(forwards / (np.abs(forwards) + 1e-9))


def turned(joints: Array, turn: Array) -> Array:
    """[frames, J, 3], or one pose, rotated about z by each frame's unit number."""
    ground = (joints[..., 0] + 1j * joints[..., 1]) * turn[:, None]
    return np.stack([ground.real, ground.imag, np.broadcast_to(joints[..., 2], ground.shape)], axis=-1)
