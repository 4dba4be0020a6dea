"""Turns a bag's bytes into messages, with no message package and whether or not the bag holds definitions."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from rosbags.interfaces import Connection, MessageDefinitionFormat
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from hpttp_ros.messages.trackers import releases_of

CLOUD, TRANSFORMS = "sensor_msgs/msg/PointCloud2", "tf2_msgs/msg/TFMessage"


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
    alike_everywhere = name in (CLOUD, TRANSFORMS) and not ros1
    if definition.format == MessageDefinitionFormat.MSG and not alike_everywhere:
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
    store, types = get_typestore(Stores.ROS2_HUMBLE), {}
    for name, text in _releases(package)[release].items():
        types.update(get_types_from_msg(text, f"{package}/msg/{name}"))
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
