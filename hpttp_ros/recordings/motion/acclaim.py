"""Acclaim's pair of files: bones in an ASF file, and their angles for each frame in an AMC file."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.recordings.motion.kinematics import Link, place_joints, turns
from hpttp_ros.recordings.motion.raw import RawMotion, even_stamps, read_lines
from hpttp_ros.recordings.motion.settings import METRES

_Rows: TypeAlias = list[list[str]]
_Fields: TypeAlias = dict[str, list[str]]
_HDM05 = re.compile(r"HDM_.+_\d+_(\d+)")  # that database ends each name with the take and the rate


def read_amc(path: Path, frame_rate: float = 0.0) -> RawMotion:
    """A joint is where the bone of its name starts. `head end` is where the bone `head` ends."""
    sections = _sections(path)
    numbers, channels = _frames(row for rows in sections.values() for row in rows[1:])
    named = _HDM05.fullmatch(path.stem)
    stated = sections["samples-per-second"][0][1] if "samples-per-second" in sections else named and named[1]
    stamps = even_stamps(1 + np.ptp(numbers), float(stated or frame_rate))[numbers - numbers.min()]
    asf, notes = _skeleton_of(path)
    skeleton = _sections(asf)
    if missing := [name for name in ("root", "bonedata", "hierarchy") if name not in skeleton]:
        raise HpttpError(f"its skeleton {asf.name} has no :{missing[0]} section: copy that file again")
    units = _fields(skeleton["units"])
    links = _links(skeleton, channels, _degrees(units.get("angle") == ["rad"]), _degrees("radians" in sections))
    metres = METRES["in"] / float(units.get("length", ["1"])[0])
    return RawMotion(stamps, place_joints(list(links.values()), len(numbers)), list(links), metres, notes)


def _skeleton_of(amc: Path) -> tuple[Path, list[str]]:
    beside = [path for path in amc.parent.iterdir() if path.suffix.lower() == ".asf" and path.name[0] != "."]
    if named := [path for path in beside if re.match(rf"{re.escape(path.stem)}(\W|_)", amc.name, re.IGNORECASE)]:
        return max(named, key=lambda path: len(path.stem)), []
    if len(beside) == 1:
        return beside[0], [f"taking {beside[0].name}, the only skeleton beside it, as its own"]
    raise HpttpError(f"it has no skeleton: put its .asf file beside it, named as it starts, such as {amc.stem}.asf")


def _sections(path: Path) -> dict[str, _Rows]:
    """The words of each line, under the last `:keyword` before it. A section's first row is its keyword's own."""
    rows: _Rows = [[]]
    sections = defaultdict(list, {"": rows})
    for words in filter(None, (line.partition("#")[0].lower().split() for line in read_lines(path))):
        if words[0].startswith(":"):
            rows = sections[words[0][1:]]
        rows.append(words)
    return sections


def _fields(rows: _Rows) -> _Fields:
    return {key: values for key, *values in rows}


def _degrees(in_radians: bool) -> float:
    return 180 / np.pi if in_radians else 1.0


def _frames(rows: Iterable[list[str]]) -> tuple[Array, dict[str, Array]]:
    """The frames' numbers, and each bone's [frames, channels]."""
    numbers, channels = [], defaultdict(list)
    for name, *values in rows:
        if name.isdigit():
            numbers.append(int(name))
        else:
            channels[name].append(values)
    if "root" not in channels:
        raise HpttpError("it has no frame with a root: copy it again, or export it as AMC")
    for name, frames in channels.items():
        if len(frames) != len(numbers) or len(set(map(len, frames))) > 1:
            raise HpttpError(f"some of its {len(numbers)} frames lack values for {name[:30]!r}: copy it again")
    return np.array(numbers), {name: np.array(frames, dtype=float) for name, frames in channels.items()}


def _links(
    skeleton: dict[str, _Rows], channels: dict[str, Array], axis_unit: float, angle_unit: float
) -> dict[str, Link]:
    root, rows = _fields(skeleton["root"]), skeleton["bonedata"]
    starts = [number for number, row in enumerate(rows) if row == ["begin"]]
    blocks = (_fields(rows[start:stop]) for start, stop in zip(starts, [*starts[1:], None], strict=False))
    bones = {bone["name"][0]: bone for bone in blocks}
    bones["root"] = {"dof": root["order"], "axis": root["orientation"] + root["axis"]}
    if strangers := [name for name in channels if name not in bones]:
        raise HpttpError(f"its skeleton has no bone {strangers[0]!r}: put its own .asf file beside it")
    children: _Fields = defaultdict(list)
    for name, *others in skeleton["hierarchy"]:
        children[name] += others

    links: dict[str, Link] = {}
    waiting = [("root", -1, np.zeros(3))]
    while waiting:
        name, parent, offset = waiting.pop(0)
        bone = bones.pop(name)  # so that a loop in the hierarchy ends in an error
        values = dict(zip(bone.get("dof", []), channels[name].T, strict=True)) if name in channels else {}
        if name == "root":
            offset = np.stack([values[f"t{axis}"] for axis in "xyz"], axis=-1)
        links[name] = Link(parent, offset, _turn(bone["axis"], values, axis_unit, angle_unit))
        span = np.array(bone.get("direction", [0, 0, 0]), dtype=float) * float(bone.get("length", ["0"])[0])
        waiting += [(child, len(links) - 1, span) for child in children[name]]
        if not children[name]:
            links[f"{name} end"] = Link(len(links) - 1, span, np.eye(3))
    return links


def _turn(axis: list[str], values: dict[str, Array], axis_unit: float, angle_unit: float) -> Array:
    """A bone's angles are about axes of its own, which `axis` gives as x, y and z angles and their order."""
    *angles, order = axis
    own = turns(order, np.array([float(angles["xyz".index(letter)]) for letter in order]) * axis_unit)
    moves = {name[1]: column for name, column in values.items() if name.startswith("r")}
    return np.asarray(own @ turns("".join(moves), np.array(list(moves.values())).T * angle_unit) @ own.T)
