"""The bytes of a raw subscription as a message. rosbags unpacks them two to three times as fast as rclpy does."""

import re
from collections.abc import Iterator
from pkgutil import resolve_name
from typing import Any

from rclpy.serialization import deserialize_message
from rosbags.serde import SerdeError
from rosbags.typesys import Stores

from hpttp_ros.errors import HpttpError
from hpttp_ros.recordings.bag_types import typestore_with

# As in "double", "float[3]", "string<8>" and "sequence<geometry_msgs/Point, 4>". Bounds leave no trace in the bytes.
_FIELD_TYPE = re.compile(r"(?P<sequence>sequence<)?(?P<element>[\w/]+)[^[]*(?P<length>.*)")
_MSG_NAMES = {"boolean": "bool", "octet": "byte", "float": "float32", "double": "float64"}


class Deserializer:
    """Takes the definition from the installed class, so it follows the distribution and the tracker's release."""

    def __init__(self, kind: type) -> None:
        self._kind, self._name = kind, _name_of(kind)
        self._types = typestore_with(Stores.EMPTY, dict(_definitions(kind)))

    def __call__(self, raw: bytes) -> Any:
        """It has the class's fields, but need not be of that class."""
        try:
            return self._types.deserialize_cdr(raw, self._name)
        except SerdeError:
            return self._leniently(raw)

    def _leniently(self, raw: bytes) -> Any:
        """rclpy also takes bytes to spare, and text that is not UTF-8."""
        try:
            return deserialize_message(raw, self._kind)
        except (RuntimeError, MemoryError) as error:
            raise HpttpError(
                f"a message does not fit the {self._name} that is installed here: "
                "build the tracker and this node with the same release of that package"
            ) from error


def _name_of(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


def _definitions(kind: Any) -> Iterator[tuple[str, str]]:
    """The name and the .msg text of the class, and of each that it holds."""
    lines = []
    for field, field_type in kind.get_fields_and_field_types().items():
        ((sequence, element, length),) = _FIELD_TYPE.findall(field_type)
        lines.append(f"{_MSG_NAMES.get(element, element)}{'[]' if sequence else length} {field}")
        if "/" in element:
            yield from _definitions(resolve_name(element.replace("/", ".msg:")))
    yield _name_of(kind), "\n".join(lines)
