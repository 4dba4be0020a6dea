"""Divisions of a body into groups of joints: from the joints' names, or else from the tree that `parents` gives."""

from collections.abc import Sequence
from math import ceil

from hpttp_ros.errors import HpttpError

Groups = list[list[int]]

_LEG = {"thigh": "hip knee", "shank": "ankle foot toe big_toe small_toe heel"}
_ARM = {"shoulder": "clavicle shoulder", "elbow": "elbow", "hand": "wrist hand handtip thumb index middle pinky"}
_SIDED_FACE = "eye eye_inner eye_outer ear mouth"
# MSR-GCN's twelve groups in their published order, each with the joints that belong to it.
_REGIONS = [
    *([f"{side}_{name}" for name in names.split()] for side in ("right", "left") for names in _LEG.values()),
    ["pelvis", "lower_spine", "spine", "chest", "neck"],
    ["head", "head_top", "nose", *(f"{side}_{name}" for side in ("left", "right") for name in _SIDED_FACE.split())],
    *([f"{side}_{name}" for name in names.split()] for side in ("left", "right") for names in _ARM.values()),
]
_TRUNK = 4  # its place in `_REGIONS`, after the legs
_TRUNK_CORNERS = ("left_hip", "right_hip", "left_shoulder", "right_shoulder")


def scales(joint_names: Sequence[str], parents: Sequence[int] = ()) -> list[Groups]:
    """MSR-GCN's three ever coarser bodies. Each lists groups, which may overlap, of the joints of the one before."""
    regions = _regions(joint_names)
    if regions and not regions[_TRUNK]:
        regions[_TRUNK] = [index for index, name in enumerate(joint_names) if name in _TRUNK_CORNERS]
    if regions and all(regions):
        return [regions, [[0, 1], [2, 3], [4, 5], [6, 7], [7, 8], [9, 10], [10, 11]], [[0, 2], [1, 2], [3, 4], [5, 6]]]
    edges, sizes, tables = _edges(joint_names, parents), [1] * len(joint_names), []
    for share in (12, 7, 4):
        groups = _merge(edges, sizes, ceil(share * len(joint_names) / 22))
        owner = {member: index for index, group in enumerate(groups) for member in group}
        edges = [(owner[a], owner[b]) for a, b in edges if owner[a] != owner[b]]
        sizes = [sum(sizes[member] for member in group) for group in groups]
        tables.append(groups)
    return tables


def legs_and_rest(joint_names: Sequence[str], parents: Sequence[int] = ()) -> Groups:
    """GSPS's two parts."""
    return _two_parts(joint_names, parents, _TRUNK)


def lower_and_upper(joint_names: Sequence[str], parents: Sequence[int] = ()) -> Groups:
    """SPGSN's two parts: the legs with the trunk, and the head with the arms."""
    return _two_parts(joint_names, parents, _TRUNK + 1)


def _two_parts(joint_names: Sequence[str], parents: Sequence[int], regions_in_first: int) -> Groups:
    count = len(joint_names)
    if count < 2:
        raise HpttpError(f"a body needs at least 2 joints to have two parts, but this one has {count}")
    first = {joint for region in _regions(joint_names)[:regions_in_first] for joint in region}
    if not 0 < len(first) < count:
        edges = _edges(joint_names, parents)
        first = min((_subtree(edges, child) for child, _ in edges), key=lambda side: abs(2 * len(side) - count))
    return [sorted(first), sorted(set(range(count)) - first)]


def _regions(joint_names: Sequence[str]) -> Groups:
    """The joints in each of `_REGIONS`; nothing if some joint is in none."""
    regions = [[index for index, name in enumerate(joint_names) if name in region] for region in _REGIONS]
    return regions if sum(map(len, regions)) == len(joint_names) else []


def _edges(joint_names: Sequence[str], parents: Sequence[int]) -> list[tuple[int, int]]:
    """The tree as (child, parent) pairs. Further roots hang from the first, as when a body's pelvis is left out."""
    count = len(joint_names)
    if not parents:
        unknown = [name for name in joint_names if not any(name in region for region in _REGIONS)]
        cause = f"{', '.join(unknown)} is no known joint" if unknown else "it lacks a head or some part of a limb"
        raise HpttpError(f"cannot divide this body into parts by name, as {cause}: give each joint's parent in parents")
    if len(parents) == count and -1 in parents and all(-1 <= parent < count for parent in parents):
        root = parents.index(-1)
        edges = [(child, root if parent < 0 else parent) for child, parent in enumerate(parents) if child != root]
        if len(_subtree(edges, root)) == count:
            return edges
    raise HpttpError(f"parents must be a tree of {count} joints, with -1 at a root, but it is {list(parents)}")


def _subtree(edges: Sequence[tuple[int, int]], top: int) -> set[int]:
    return {top}.union(*(_subtree(edges, child) for child, parent in edges if parent == top))


def _merge(edges: Sequence[tuple[int, int]], sizes: Sequence[int], count: int) -> Groups:
    """Join the two neighbouring groups of least total size, until `count` are left."""
    joined: list[tuple[int, ...]] = [(node,) for node in range(len(sizes))]
    for _ in range(len(sizes) - count):
        unions = [joined[a] + joined[b] for a, b in edges if joined[a] != joined[b]]
        smallest = min(unions, key=lambda union: sum(sizes[node] for node in union))
        for node in smallest:
            joined[node] = smallest
    return sorted(sorted(group) for group in set(joined))
