"""Which of a table's columns holds what: from its header, or else from the layout."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hpttp_ros.errors import HpttpError
from hpttp_ros.recordings.motion.cells import Row, count_numbers, numbers_in
from hpttp_ros.recordings.motion.names import find_joints, own_words, words_of
from hpttp_ros.recordings.motion.settings import METRES, SECONDS
from hpttp_ros.skeleton.layouts import joint_names_of

_ROLES = {
    "time": ("time", "timestamp", "stamp", "stamps", "t", "seconds", "sec", "secs"),
    "frame": ("frame", "frames", "frameid", "frameindex", "framenumber"),
    "joint": ("joint", "jointname", "jointid", "keypoint"),
    "person": ("person", "personid", "bodyid", "trackid", "trackingid", "subject", "id"),
}
_FORM = "name the columns time, left_hip_x, left_hip_y, left_hip_z and so on, or time, joint, x, y and z"


class NoJointsError(HpttpError):
    """The table may well be about something else."""


class Columns(NamedTuple):
    start: int  # the place of the first row after the header
    width: int
    names: Sequence[str]  # one for each triple; none if each row names its joint
    triples: Sequence[Sequence[int]]  # the columns of x, y and z
    roles: dict[str, int]  # those of _ROLES that there are
    length_unit: str = ""
    time_unit: str = ""


def find_columns(rows: Sequence[Row], layout: str) -> Columns:
    for place, row in enumerate(rows):
        if count_numbers(row) > 3:  # more than a title would have
            if any(sum(map(bool, title.cells)) >= count_numbers(row) for title in rows[:place]):
                raise NoJointsError(f"its header names no joint's x, y and z: {_FORM}")
            return _from_layout(place, row, layout)
        if columns := _from_header(place + 1, row, layout):
            return columns
    raise NoJointsError(f"it has no joint positions: {_FORM}")


def name_numbered(names: Sequence[str], layout: str) -> Sequence[str]:
    """The layout's names for joints that are only numbered. Other names stay."""
    digits = ["".join(words) for words in own_words(names)]
    if not all(map(str.isdigit, digits)):
        return names
    joints, numbers = _joints_of(layout, "its joints are only numbered"), [int(number) for number in digits]
    first = int(min(numbers) > 0)
    if sorted(numbers) != list(range(first, first + len(joints))):
        raise NoJointsError(f"it has {len(numbers)} numbered joints, but {layout} has {len(joints)}: change --layout")
    return [joints[number - first] for number in numbers]


def _from_header(start: int, header: Row, layout: str) -> Columns | None:
    axes: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    roles, units, time_unit = {}, set(), ""
    for column, cell in enumerate(header.cells):
        words = words_of(re.sub("[µμ]", "u", cell).replace(":", " "))
        unit = words.pop() if len(words) > 1 and words[-1] in METRES | SECONDS else ""
        if len(axis := [word for word in words if word in ("x", "y", "z")]) == 1:
            axes[" ".join(word for word in words if word not in (*axis, "pos", "position"))][axis[0]].append(column)
            units.add(unit)
        for role, spellings in _ROLES.items():
            if "".join(words) in spellings and role not in roles:
                roles[role], time_unit = column, unit if role == "time" else time_unit
    if not (whole := {name: found for name, found in axes.items() if len(found) == 3}):
        return None
    if by_row := "joint" in roles and "" in whole:
        whole = {"": whole[""]}
    elif len(find_joints(names := name_numbered(list(whole), layout))) < 2:
        raise NoJointsError(f"its header names no joints that are known: {_FORM}")
    if twice := [places for found in whole.values() for places in found.values() if len(places) > 1]:
        raise HpttpError(f"it has the column {header.cells[twice[0][1]]!r} twice: give each person a file")
    triples = [[found[axis][0] for axis in "xyz"] for found in whole.values()]
    length_unit = units.pop() if len(units) == 1 else ""
    return Columns(start, _width(header), () if by_row else names, triples, roles, length_unit, time_unit)


def _from_layout(start: int, row: Row, layout: str) -> Columns:
    """An optional time, then x, y and z for each joint, perhaps after the joint's number."""
    names, width = _joints_of(layout, "it has no header"), _width(row)
    stride, timed = divmod(width, len(names))
    if timed > 1 or not (stride == 3 or (stride == 4 and _counts_up(row, range(timed, width, 4)))):
        raise NoJointsError(
            f"it has {width} columns, which are not a time and x, y and z for the {len(names)} joints of {layout}: "
            "change --layout, or add a header"
        )
    triples = [range(end - 3, end) for end in range(timed + stride, width + 1, stride)]
    return Columns(start, width, names, triples, {"time": 0} if timed else {})


def _counts_up(row: Row, columns: Sequence[int]) -> bool:
    return bool((np.diff(numbers_in([row], columns)) == 1).all())


def _joints_of(layout: str, why: str) -> tuple[str, ...]:
    if not layout:
        raise NoJointsError(f"{why}, so the order of its joints is unknown: give --layout")
    return joint_names_of(layout)


def _width(row: Row) -> int:
    return max(place for place, cell in enumerate(row.cells, 1) if cell)
