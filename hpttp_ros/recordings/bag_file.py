"""The messages in a rosbag2 bag, with errors that name the repair."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from hpttp_ros.errors import HpttpError

CLOUD, TRANSFORMS = "sensor_msgs/msg/PointCloud2", "tf2_msgs/msg/TFMessage"
STORAGE_SUFFIXES = (".mcap", ".db3")


@cache
def message_types() -> Typestore:
    """The stock messages. Those that we read are alike in every distro, so a bag needs no definitions of its own."""
    return get_typestore(Stores.ROS2_HUMBLE)


def is_bag_folder(path: Path) -> bool:
    metadata = path / "metadata.yaml"
    if not metadata.is_file():
        return False
    stored = any(file.suffix in (*STORAGE_SUFFIXES, ".zstd") for file in path.iterdir())
    return stored or b"rosbag2_bagfile_information" in metadata.read_bytes()


class BagFile:
    """A bag's folder, or one bare storage file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.types: dict[str, str] = {}  # by topic, for those with messages
        self.counts: dict[str, int] = {}
        with self._reader() as reader:
            for connection in reader.connections:
                if connection.msgcount:
                    self.types[connection.topic] = connection.msgtype
                    self.counts[connection.topic] = self.counts.get(connection.topic, 0) + connection.msgcount

    def topics_of(self, message_type: str) -> list[str]:
        return [topic for topic, found in self.types.items() if found == message_type]

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, Any]]:
        """Each message on those topics, with its topic, in the order of recording."""
        if not topics:
            return
        with self._reader() as reader:
            for connection, _, raw in reader.messages([one for one in reader.connections if one.topic in topics]):
                yield connection.topic, message_types().deserialize_cdr(raw, connection.msgtype)

    @contextmanager
    def _reader(self) -> Iterator[Reader]:
        try:
            with Reader(self.path) as reader:
                yield reader
        except PermissionError:
            raise
        except Exception as error:  # damage surfaces from SQLite, zstd, struct and YAML as well as from rosbags
            cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
            raise HpttpError(
                f"{self.path} is damaged, cut short or not a bag ({cause}): copy it again, or repair an mcap file "
                "with `mcap recover` and a metadata.yaml with `ros2 bag reindex`"
            ) from error
