"""The messages in a ROS 2 or ROS 1 bag: all that can be read, with warnings and errors that name the repair."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags.interfaces import Connection

from hpttp_ros.errors import HpttpError
from hpttp_ros.recordings.bag_storage import open_storage, storage_files, unpacked
from hpttp_ros.recordings.bag_types import TRANSFORMS, deserialize

_REPAIRS = {".mcap": "mcap recover", ".db3": "sqlite3 FILE .recover", ".bag": "rosbag reindex"}
_RENAMED = {"tf/msg/tfMessage": TRANSFORMS}


class BagFile:
    """A bag's folder, one bare storage file, or a ROS 1 bag."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise HpttpError(f"{path} does not exist: check the path")
        self.path = path
        self.types: dict[str, str] = {}  # by topic, for those with messages
        self.counts: dict[str, int] = {}
        self.damage: list[str] = []  # what could not be read so far, each with its repair
        self._files = []
        for file in storage_files(path, self._warn):
            with self._surviving(file), open_storage(file, self._warn) as reader:
                for one in reader.connections:
                    if one.msgcount:
                        self.types[_topic(one)] = _RENAMED.get(one.msgtype, one.msgtype)
                        self.counts[_topic(one)] = self.counts.get(_topic(one), 0) + one.msgcount
                self._files.append(file)
        if self.damage and not self.types:
            raise HpttpError(f"{path} has nothing that can be read: {self.damage[-1]}")

    def topics_of(self, message_type: str) -> list[str]:
        return [topic for topic, found in self.types.items() if found == message_type]

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, Any]]:
        """Each message on those topics, with its topic, in the order of recording."""
        return ((topic, message) for topic, _, message in self.timed_messages(topics))

    def timed_messages(self, topics: Collection[str]) -> Iterator[tuple[str, float, Any]]:
        """The same, each with the seconds at which it was recorded. Topics may be dropped from `topics` meanwhile."""
        for file in self._files:
            if not topics:
                return
            with self._surviving(file), open_storage(file, self._warn) as reader:
                wanted = [one for one in reader.connections if _topic(one) in topics]
                for connection, nanoseconds, raw in reader.messages(wanted) if wanted else ():
                    if not topics:
                        return
                    if (topic := _topic(connection)) not in topics:
                        continue
                    ros1 = file.suffix == ".bag"
                    if (message := deserialize(raw if ros1 else unpacked(raw), connection, ros1)) is not None:
                        yield topic, nanoseconds / 1e9, message
                    else:
                        self._warn(
                            f"messages on {topic} are damaged, or of a release of {connection.msgtype} that we do "
                            "not know: record with `--storage mcap`, which keeps the definitions"
                        )

    def _warn(self, text: str) -> None:
        if text not in self.damage:
            self.damage.append(text)

    @contextmanager
    def _surviving(self, file: Path) -> Iterator[None]:
        """One damaged file of a split bag does not cost the others."""
        try:
            yield
        except PermissionError:
            raise
        except Exception as error:  # damage surfaces from SQLite, zstd and struct as well as from rosbags
            cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
            repair = _REPAIRS.get(Path(file.name.removesuffix(".zstd")).suffix, "ros2 bag reindex")
            self._warn(f"{file.name} is damaged, cut short or not a bag ({cause}): copy it again, or try `{repair}`")


def _topic(connection: Connection) -> str:
    return "/" + connection.topic.lstrip("/")  # ROS 1 keeps a name as it was typed
