"""Point clouds as structured arrays, and skeletons as point clouds."""

from array import array
from collections.abc import Mapping
from dataclasses import is_dataclass
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.tracking.tracker import MAX_PEOPLE

Cloud = TypeVar("Cloud")

XYZ = [("x", "<f4"), ("y", "<f4"), ("z", "<f4")]
SKELETON_FIELDS = [*XYZ, ("person", "<u4"), ("joint", "u1")]
_NAMES = [name for name, _ in SKELETON_FIELDS]
_KINDS = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), start=1))  # by PointField.datatype
_DATATYPES = {np.dtype(f"<{kind}"): datatype for datatype, kind in _KINDS.items()}


def make_points(fields: list[tuple[str, str]], positions: Array, **columns: ArrayLike) -> Array:
    """A flat structured array from [..., 3] positions and the other columns, which broadcast to [...]."""
    points = np.zeros(positions.shape[:-1], _aligned(*fields))
    for name, column in dict(x=positions[..., 0], y=positions[..., 1], z=positions[..., 2], **columns).items():
        points[name] = column
    return points.ravel()


@lru_cache
def _aligned(*fields: tuple[str, str]) -> "np.dtype[Any]":
    return np.dtype(list(fields), align=True)


def positions_of(points: Array) -> Array:
    """The [N, 3] float64 positions in a structured array."""
    positions = np.empty((*points.shape, 3))
    positions[..., 0], positions[..., 1], positions[..., 2] = points["x"], points["y"], points["z"]
    return positions


def make_cloud(points: Array, header: Any, cloud_type: type[Cloud], field_type: type) -> Cloud:
    """A PointCloud2 of a flat structured array, given the PointCloud2 and PointField classes of rclpy or rosbags."""
    raw = points.tobytes()
    content = {
        "header": header,
        "height": 1,
        "width": len(points),
        "fields": list(_describe(points.dtype, field_type)),
        "is_bigendian": False,
        "point_step": points.itemsize,
        "row_step": len(raw),
        # rosbags (whose messages are dataclasses) needs NumPy; rclpy checks anything but an array byte by byte.
        "data": np.frombuffer(raw, np.uint8) if is_dataclass(cloud_type) else array("B", raw),
        "is_dense": bool(np.isfinite([points[axis] for axis in "xyz"]).all()),
    }
    return cloud_type(**content)


@lru_cache
def _describe(point: Any, field_type: type) -> list[Any]:
    """The PointFields of a dtype, which all its clouds share."""
    return [
        field_type(name=name, offset=offset, datatype=_DATATYPES[kind], count=1)
        for name, (kind, offset, *_) in point.fields.items()
    ]


def read_points(cloud: Any) -> Array:
    """The flat structured array in a PointCloud2, leaving out any field that is not a number."""
    height, width, step = cloud.height, cloud.width, cloud.point_step
    fields = [(field.name, field.datatype, field.offset) for field in cloud.fields if field.datatype in _KINDS]
    point = _point_type(tuple(fields), ">" if cloud.is_bigendian else "<", step)
    if not height * width:
        return np.zeros(0, point)
    row_step = max(cloud.row_step, width * step)  # hand-written publishers often leave it at 0
    if len(cloud.data) < (needed := (height - 1) * row_step + width * step):
        raise HpttpError(
            f"the cloud holds {len(cloud.data)} bytes, but its {height * width} points need {needed}: fix its publisher"
        )
    return np.ndarray((height, width), point, cloud.data, strides=(row_step, step)).ravel()


@lru_cache
def _point_type(fields: tuple[tuple[str, int, int], ...], order: str, step: int) -> "np.dtype[Any]":
    try:
        return np.dtype(
            {
                "names": [name for name, _, _ in fields],
                "formats": [order + _KINDS[datatype] for _, datatype, _ in fields],
                "offsets": [offset for _, _, offset in fields],
                "itemsize": step,
            }
        )
    except (ValueError, OverflowError) as error:
        raise HpttpError(f"the cloud's fields repeat or overrun its point_step of {step}: fix its publisher") from error


def has_skeleton_fields(cloud: Any) -> bool:
    return not _missing_fields(cloud)


def _missing_fields(cloud: Any) -> list[str]:
    present = {field.name for field in cloud.fields if field.datatype in _KINDS}
    return [name for name in _NAMES if name not in present]


def decode_skeletons(cloud: Any, joint_count: int) -> tuple[list[int], Array]:
    """The ids, which may repeat, and [people, joint_count, 3] in the cloud's frame, with NaN for joints left out."""
    if not cloud.height * cloud.width:
        return [], np.zeros((0, joint_count, 3))
    if missing := _missing_fields(cloud):
        raise HpttpError(f"the cloud has no field {', '.join(missing)}: skeletons need the numbers {', '.join(_NAMES)}")
    points = read_points(cloud)
    for name in ("person", "joint"):
        if points[name].dtype.kind == "f" and not (np.isfinite(points[name]).all() and not (points[name] % 1).any()):
            raise HpttpError(f"the cloud's field {name} holds a fraction or NaN: publish whole numbers")
    # In plain Python, which for a cloud's few points is quicker than np.unique, above all after a sleep.
    persons, joints = (list(map(int, points[name].tolist())) for name in ("person", "joint"))
    lowest, highest = min(joints), max(joints)
    if lowest < 0 or highest >= joint_count:
        raise HpttpError(
            f"the cloud has joint {lowest if lowest < 0 else highest}, but the layout's {joint_count} joints are "
            f"0 to {joint_count - 1}: set layout to the tracker's joint order"
        )
    ids, owners = _bodies(persons, joints)
    if len(ids) > MAX_PEOPLE:
        raise HpttpError(f"the cloud has {len(ids)} people, over the limit of {MAX_PEOPLE}: give a body one person id")
    bodies = np.full((len(ids), joint_count, 3), np.nan)
    bodies[owners, joints] = positions_of(points)
    return ids, bodies


def _bodies(persons: list[int], joints: list[int]) -> tuple[list[int], list[int]]:
    """The id of each body, and the body of each point."""
    if len(set(zip(persons, joints, strict=True))) == len(joints):
        places = {person: place for place, person in enumerate(sorted(set(persons)))}
        return list(places), [places[person] for person in persons]
    # Several share an id, such as -1: a joint that comes again starts the next.
    ids: list[int] = []
    owners = []
    latest: dict[int, tuple[int, set[int]]] = {}  # by id: its last body, and the joints that this has so far
    for person, joint in zip(persons, joints, strict=True):
        if person not in latest or joint in latest[person][1]:
            latest[person] = len(ids), set()
            ids.append(person)
        owners.append(latest[person][0])
        latest[person][1].add(joint)
    return ids, owners


def encode_skeletons(people: Mapping[Any, Array], **flags: bool) -> Array:
    """Those of `skeleton_points` that are seen."""
    points = skeleton_points(people, **flags)
    return np.asarray(points[np.isfinite(positions_of(points)).all(axis=-1)])


def skeleton_points(people: Mapping[Any, Array], **flags: bool) -> Array:
    """Every joint of {id: [joints, 3]}. Each id must fit a uint32, and each flag is one more field, a uint8."""
    if strange := [key for key in people if not (isinstance(key, int | np.integer) and 0 <= int(key) < 2**32)]:
        raise HpttpError(f"the id {strange[0]!r} does not fit a cloud: number people from 0 to {2**32 - 1}")
    bodies = np.array(list(people.values())) if people else np.zeros((0, 0, 3))
    fields = [*SKELETON_FIELDS, *((name, "u1") for name in flags)]
    persons, joints = np.array(list(people))[:, None], np.arange(bodies.shape[1])
    return make_points(fields, bodies, person=persons, joint=joints, **flags)


def is_doubtful(skeletons: Any) -> bool:
    """Whether the cloud's optional field `doubtful` says that nothing should be learned from it."""
    flagged = any(field.name == "doubtful" and field.datatype in _KINDS for field in skeletons.fields)
    return flagged and bool(read_points(skeletons)["doubtful"].any())
