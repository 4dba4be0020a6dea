"""A user's own joint order, in YAML."""

import re
from pathlib import Path
from typing import Any

import yaml

from hpttp_ros.errors import HpttpError

_FORM = "write `joints: [head, left_shoulder, ...]`, with commas between the names and a # before any title"


def read_layout(path: Path) -> list[str]:
    """A list of names, or names by their number, alone in the file or under the key `joints`."""
    try:
        content = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise HpttpError(f"the layout {path} cannot be read ({error.strerror}): give the file's full path") from error
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise HpttpError(f"the layout {path} is not valid YAML ({' '.join(str(error).split())}): {_FORM}") from error
    joints = content.get("joints", content) if isinstance(content, dict) else content
    if isinstance(joints, dict) and all(str(key).isdecimal() for key in joints):
        joints = _in_order(path, {int(key): name for key, name in joints.items()})
    if not joints or not isinstance(joints, list):
        raise HpttpError(f"the layout {path} holds no list of joints: {_FORM}")
    for joint in joints:
        if not isinstance(joint, str) or re.search(r"[;,\t]", joint):
            raise HpttpError(f"the layout {path} has {joint!r} where a joint's name belongs: {_FORM}")
    return [re.sub(r"[\s-]+", "_", joint.strip().lower()) for joint in joints]


def _in_order(path: Path, joints: dict[int, Any]) -> list[Any]:
    if gaps := [number for number in range(len(joints)) if number not in joints]:
        raise HpttpError(f"the layout {path} has no joint {gaps[0]}: number the joints from 0, with no gaps")
    return [joints[number] for number in range(len(joints))]
