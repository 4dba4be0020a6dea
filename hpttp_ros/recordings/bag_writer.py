"""Writes bags of clouds, without ROS."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

from rosbags.rosbag2 import StoragePlugin, Writer

from hpttp_ros.arrays import Array
from hpttp_ros.messages.cloud import encode_skeletons, make_cloud
from hpttp_ros.messages.stamps import stamp_fields
from hpttp_ros.recordings.bag_types import CLOUD, message_types
from hpttp_ros.recordings.recording import Recording
from hpttp_ros.settings import NodeSettings
from hpttp_ros.skeleton.layouts import joint_names_of
from hpttp_ros.skeleton.mapping import JointMapping

TOPIC = "/skeletons"


def write_bag(
    recording: Recording, path: Path, *, storage: str = "mcap", fixed_frame: str = NodeSettings.fixed_frame
) -> None:
    """A bag that the node and the evaluator read with their default layout."""
    to_layout = JointMapping(recording.joint_names, joint_names_of(NodeSettings.layout))
    with cloud_bag(path, storage, fixed_frame) as write:
        for frame in recording.frames():
            people = {_number(key): to_layout(joints) for key, joints in frame.people.items()}
            write(frame.stamp, {TOPIC: encode_skeletons(people)})


@contextmanager
def cloud_bag(path: Path, storage: str, frame_id: str) -> Iterator[Callable[[float, Mapping[str, Array]], None]]:
    """Make the folder `path`, as mcap or sqlite3. Yields a function that takes a stamp and each topic's points."""
    store = message_types()
    with Writer(path, version=8, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        connection = cache(lambda topic: writer.add_connection(topic, CLOUD, typestore=store))
        received = 0

        def write(stamp: float, clouds: Mapping[str, Array]) -> None:
            nonlocal received
            received = max(received + 1, round(stamp * 1e9))  # keeps the order of frames whose stamps do not
            for topic, points in clouds.items():
                writer.write(
                    connection(topic), received, store.serialize_cdr(bag_cloud(points, stamp, frame_id), CLOUD)
                )

        yield write


def bag_cloud(points: Array, stamp: float, frame_id: str) -> Any:
    """A cloud as a bag's reader gives it."""
    types = message_types().types
    header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](**stamp_fields(stamp)), frame_id)
    return make_cloud(points, header, types[CLOUD], types["sensor_msgs/msg/PointField"])


def _number(key: Hashable) -> int:
    """A cloud's ids are unsigned numbers, and some trackers' are words."""
    return key if isinstance(key, int) and 0 <= key < 2**32 else crc32(str(key).encode())
