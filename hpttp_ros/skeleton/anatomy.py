"""What joint names say about a body: its bones, its sides and its hips."""

from collections.abc import Sequence

from hpttp_ros.errors import HpttpError

_LIMBS = (("shoulder", "elbow"), ("elbow", "wrist"), ("shoulder", "hip"), ("hip", "knee"), ("knee", "ankle"))
_BONES = [
    ("left_shoulder", "right_shoulder"),
    ("left_hip", "right_hip"),
    ("left_shoulder", "head"),
    ("right_shoulder", "head"),
    *((f"{side}_{upper}", f"{side}_{lower}") for side in ("left", "right") for upper, lower in _LIMBS),
]


def bones(joint_names: Sequence[str]) -> list[tuple[int, int]]:
    """The index pairs that draw the figure, each with the joint nearer the trunk first."""
    return [(joint_names.index(a), joint_names.index(b)) for a, b in _BONES if a in joint_names and b in joint_names]


def hips(joint_names: Sequence[str]) -> list[int]:
    """The two joints whose midpoint is the person's place."""
    if "left_hip" not in joint_names or "right_hip" not in joint_names:
        raise HpttpError(f"a body needs a left_hip and a right_hip, but this one has {', '.join(joint_names)}")
    return [joint_names.index("left_hip"), joint_names.index("right_hip")]


def mirror_order(joint_names: Sequence[str]) -> list[int]:
    """For each joint, the index of its twin on the other side, or its own."""
    other = {"left": "right", "right": "left"}
    twins = ["_".join(other.get(word, word) for word in name.split("_")) for name in joint_names]
    return [joint_names.index(twin) if twin in joint_names else index for index, twin in enumerate(twins)]
