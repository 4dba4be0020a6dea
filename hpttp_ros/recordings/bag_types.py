"""Turns a bag's bytes into messages, with no message package and whether or not the bag holds definitions."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from rosbags.interfaces import Connection, MessageDefinitionFormat
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from hpttp_ros.messages.trackers import releases_of

CLOUD, TRANSFORMS = "sensor_msgs/msg/PointCloud2", "tf2_msgs/msg/TFMessage"
# Alike in every release of ROS 2, and all that most bags need: loading every stock message takes 0.1 s.
_COMMON = {
    "std_msgs/msg/Header": "builtin_interfaces/Time stamp; string frame_id",
    "sensor_msgs/msg/PointField": "string name; uint32 offset; uint8 datatype; uint32 count",
    CLOUD: "std_msgs/Header header; uint32 height; uint32 width; PointField[] fields; bool is_bigendian; "
    "uint32 point_step; uint32 row_step; uint8[] data; bool is_dense",
    "geometry_msgs/msg/Vector3": "float64 x; float64 y; float64 z",
    "geometry_msgs/msg/Quaternion": "float64 x; float64 y; float64 z; float64 w",
    "geometry_msgs/msg/Transform": "Vector3 translation; Quaternion rotation",
    "geometry_msgs/msg/TransformStamped": "std_msgs/Header header; string child_frame_id; Transform transform",
    TRANSFORMS: "geometry_msgs/TransformStamped[] transforms",
}


@cache
def message_types() -> Typestore:
    """The stock messages, as they are from Humble on."""
    return get_typestore(Stores.ROS2_HUMBLE)


def deserialize(raw: bytes, connection: Connection, ros1: bool) -> Any:
    """The message, or None if no definition fits. Releases of one type are told apart by the message's length."""
    for read in _readers(connection, ros1):
        with suppress(SerdeError, TypesysError, KeyError, IndexError, ValueError):
            return read(raw, connection.msgtype)
    return None


def _readers(connection: Connection, ros1: bool) -> Iterator[Callable[[bytes, str], object]]:
    name, definition = connection.msgtype, connection.msgdef
    if name in _COMMON and not ros1:
        yield _common_types().deserialize_cdr
        return
    if definition.format == MessageDefinitionFormat.MSG:
        recorded = _recorded_types(name, definition.data)
        yield recorded.deserialize_ros1 if ros1 else recorded.deserialize_cdr
    if not ros1:
        package = name.partition("/")[0]
        for release in range(len(_releases(package))):
            yield tracker_types(package, release).deserialize_cdr
        yield message_types().deserialize_cdr
        yield _before_humble().deserialize_cdr


_releases = cache(releases_of)


@cache
def tracker_types(package: str, release: int = 0) -> Typestore:
    """The stock messages, and those of a tracker's package."""
    texts = {f"{package}/msg/{name}": text for name, text in _releases(package)[release].items()}
    return typestore_with(Stores.ROS2_HUMBLE, texts)


@cache
def _common_types() -> Typestore:
    return typestore_with(Stores.EMPTY, {name: text.replace("; ", "\n") for name, text in _COMMON.items()})


def typestore_with(stock: Stores, texts: Mapping[str, str]) -> Typestore:
    """The stock messages, and more from their .msg texts by name."""
    store, types = get_typestore(stock), {}
    for name, text in texts.items():
        types.update(get_types_from_msg(text, name))
    store.register(types)
    return store


@cache
def _recorded_types(name: str, text: str) -> Typestore:
    store = get_typestore(Stores.EMPTY)
    with suppress(TypesysError):  # our own definitions may still fit
        store.register(get_types_from_msg(text, name))
    return store


@cache
def _before_humble() -> Typestore:
    return get_typestore(Stores.ROS2_FOXY)  # whose markers have four fields fewer
