"""What a body tells of a file's units and axes: people have a size, stand upright and bend their knees forwards."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.recordings.motion.settings import AXES, METRES

Joints: TypeAlias = Mapping[str, Array]  # each [frames, 3], NaN where unseen

_SHARES = {  # of a person's height
    ("shoulder", "elbow"): 0.17,
    ("elbow", "wrist"): 0.145,
    ("shoulder", "hip"): 0.29,
    ("hip", "knee"): 0.245,
    ("knee", "ankle"): 0.24,
}
_HEIGHTS = (0.9, 2.25)  # m
_UPRIGHT = np.cos(np.radians(35))
_FLOOR = (-0.1, 0.4)  # m; where a lying body is, and a standing one's ankles
_BENT = 0.03  # m by which knees must bend backwards on average, to rule out noise
_TO_Z_UP = {  # turns, so nobody is mirrored
    "x": [[0, 1, 0], [0, 0, 1], [1, 0, 0]],
    "y": [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
    "z": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "minus_x": [[0, -1, 0], [0, 0, 1], [-1, 0, 0]],
    "minus_y": [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
    "minus_z": [[1, 0, 0], [0, -1, 0], [0, 0, -1]],
}


def metres_in_unit(joints: Joints, chosen: str, stated: float) -> float:
    """The user's choice, or else the file's word if it gives a person's height, or else the one unit that does."""
    height = _height(joints)
    if chosen != "auto":
        if not _HEIGHTS[0] / 2 < height * METRES[chosen] < _HEIGHTS[1] * 1.5:
            raise HpttpError(f"in {chosen}, the person is {height * METRES[chosen]:.3g} m tall: change --length-unit")
        return METRES[chosen]
    if _HEIGHTS[0] <= height * stated <= _HEIGHTS[1]:
        return stated
    fitting = [unit for unit, metres in METRES.items() if _HEIGHTS[0] <= height * metres <= _HEIGHTS[1]]
    if len(fitting) != 1:
        readings = " or ".join(f"{height * METRES[unit]:.2f} m in {unit}" for unit in fitting) or "odd in any unit"
        raise HpttpError(f"the person is {height:.3g} units tall, which is {readings}: give --length-unit")
    return METRES[fitting[0]]


def turn_to_z_up(joints: Joints, chosen: str) -> Array:
    """The 3 by 3 matrix, for joints in metres."""
    return np.array(_TO_Z_UP[_up_axis(joints) if chosen == "auto" else chosen], dtype=float)


def is_mirrored(joints: Joints) -> bool:
    """Whether the knees bend backwards, as they do when the axes are left-handed."""
    leftwards, bends = _joint(joints, "left_hip") - _joint(joints, "right_hip"), []
    for side in ("left", "right"):
        hip, knee, ankle = (_joint(joints, f"{side}_{part}") for part in ("hip", "knee", "ankle"))
        bends.append(((knee - hip) * _unit(np.cross(leftwards, hip - ankle))).sum(axis=-1))
    seen = _seen(np.concatenate(bends))
    return bool(seen.size and seen.mean() < -_BENT)


def _height(joints: Joints) -> float:
    lengths, shares = [], []
    for (upper, lower), share in _SHARES.items():
        if (seen := _seen(np.linalg.norm(_spans(joints, upper, lower), axis=-1))).size:
            lengths.append(float(np.median(seen)))
            shares.append(share)
    if not sum(lengths):
        raise HpttpError("no frame shows both ends of a limb: check that it holds the positions of a body's joints")
    height = sum(lengths) / sum(shares)
    if not all(0.5 < length / (share * height) < 1.7 for length, share in zip(lengths, shares, strict=True)):
        raise HpttpError("its limbs do not have a person's proportions: check the joints' names or --layout")
    return height


def _up_axis(joints: Joints) -> str:
    trunks = _seen(_unit(_spans(joints, "shoulder", "hip")))
    trunks = trunks if trunks.size else _seen(_unit(_spans(joints, "hip", "ankle")))
    votes = (np.hstack([trunks, -trunks]) > _UPRIGHT).sum(axis=0)
    if votes.max() <= 0.6 * len(trunks):
        raise HpttpError("the person is not upright along any one axis for most of the time: give --up-axis")
    up = int(votes.argmax())
    # Someone who lies throughout seems to stand along the floor. The floor is usually at zero, which gives them away.
    usual = np.array([np.median(seen, axis=0) for seen in map(_seen, joints.values()) if seen.size])
    lowest, highest = usual.min(axis=0), usual.max(axis=0)
    standing = up < 3 and _FLOOR[0] < lowest[up] < _FLOOR[1]
    for floor in (1, 2):
        if floor != up % 3 and _FLOOR[0] < lowest[floor] and highest[floor] < _FLOOR[1] and not standing:
            raise HpttpError(f"the person may stand with {AXES[up]} up, or lie with {AXES[floor]} up: give --up-axis")
    return AXES[up]


def _joint(joints: Joints, name: str) -> Array:
    return joints.get(name, np.full((1, 3), np.nan))


def _spans(joints: Joints, upper: str, lower: str) -> Array:
    """From one joint to another, on both sides: [2 * frames, 3]."""
    return np.vstack([_joint(joints, f"{s}_{upper}") - _joint(joints, f"{s}_{lower}") for s in ("left", "right")])


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))


def _seen(rows: Array) -> Array:
    return np.asarray(rows[np.isfinite(rows).reshape(len(rows), -1).all(axis=1)]) if rows.size else rows
