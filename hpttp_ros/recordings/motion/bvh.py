"""Biovision BVH: a tree of joints, then a row of channels for each frame."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.recordings.motion.kinematics import Link, place_joints, turns
from hpttp_ros.recordings.motion.raw import RawMotion, even_stamps, read_lines

_MOTION = re.compile(r"^\s*MOTION\s+Frames\s*:\s*(\d+)\s+Frame\s+Time\s*:\s*(\S+)", re.IGNORECASE | re.MULTILINE)


@dataclass
class _Joint:
    name: str
    parent: int
    offset: Array = field(default_factory=lambda: np.zeros(3))
    channels: dict[str, int] = field(default_factory=dict)  # columns, by names such as xrotation


def read_bvh(path: Path, frame_rate: float = 0.0) -> RawMotion:
    text = "\n".join(read_lines(path)).replace(",", ".")  # some exporters follow the locale
    if not (motion := _MOTION.search(text)):
        raise HpttpError("it has no MOTION section with Frames and Frame Time: copy it again, or export it as BVH")
    joints = _read_tree(text[: motion.start()])
    frames, width, period = int(motion[1]), sum(len(joint.channels) for joint in joints), float(motion[2])
    values = np.array(text[motion.end() :].split(), dtype=float)
    if not values.size or values.size != frames * width:
        raise HpttpError(
            f"it has {values.size} values for {frames} frames of {width} channels: copy it again, or export it again"
        )
    positions = place_joints([_link(joint, values.reshape(frames, width)) for joint in joints], frames)
    stamps = even_stamps(frames, 1 / period if period > 0 else frame_rate)
    return RawMotion(stamps, positions, [joint.name for joint in joints])


def _read_tree(text: str) -> list[_Joint]:
    joints: list[_Joint] = []
    inside, width = [-1], 0
    for keyword, *words in filter(None, map(str.split, re.sub("([{}])", r"\n\1\n", text).splitlines())):
        match keyword.upper():
            case "ROOT" | "JOINT":
                joints.append(_Joint(" ".join(words), inside[-1]))
            case "END":
                joints.append(_Joint(f"{joints[inside[-1]].name} end", inside[-1]))
            case "{":
                inside.append(len(joints) - 1)
            case "}":
                inside.pop()
            case "OFFSET":
                joints[inside[-1]].offset = np.array(words, dtype=float).reshape(3)
            case "CHANNELS":
                joints[inside[-1]].channels = {name.lower(): column for column, name in enumerate(words[1:], width)}
                width += len(words) - 1
    if inside != [-1]:
        raise ValueError("its braces do not match")
    return joints


def _link(joint: _Joint, values: Array) -> Link:
    offset = np.tile(joint.offset, (len(values), 1))
    for axis, name in enumerate(("xposition", "yposition", "zposition")):
        if name in joint.channels:  # it replaces the offset, and does not add to it
            offset[:, axis] = values[:, joint.channels[name]]
    angles = {name[0].upper(): column for name, column in joint.channels.items() if name.endswith("rotation")}
    return Link(joint.parent, offset, turns("".join(angles), values[:, list(angles.values())]))
