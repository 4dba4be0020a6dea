"""Writes a recording as a bag that the node and the evaluator read with their default layout."""

from pathlib import Path

from rosbags.rosbag2 import StoragePlugin, Writer

from hpttp_ros.messages.cloud import encode_skeletons, make_cloud
from hpttp_ros.messages.stamps import stamp_fields
from hpttp_ros.recordings.bag_file import CLOUD, message_types
from hpttp_ros.recordings.recording import Recording
from hpttp_ros.settings import NodeSettings
from hpttp_ros.skeleton.layouts import joint_names_of
from hpttp_ros.skeleton.mapping import JointMapping

TOPIC = "/skeletons"


def write_bag(
    recording: Recording, path: Path, *, storage: str = "mcap", fixed_frame: str = NodeSettings.fixed_frame
) -> None:
    """Make the folder `path`, which must not exist. The storage is mcap or sqlite3."""
    store = message_types()
    time, header, field = (
        store.types[name]
        for name in ("builtin_interfaces/msg/Time", "std_msgs/msg/Header", "sensor_msgs/msg/PointField")
    )
    to_layout = JointMapping(recording.joint_names, joint_names_of(NodeSettings.layout))
    with Writer(path, version=8, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        connection = writer.add_connection(TOPIC, CLOUD, typestore=store)
        received = 0
        for stamp, people in recording.frames():
            points = encode_skeletons({key: to_layout(joints) for key, joints in people.items()})
            cloud = make_cloud(points, header(time(**stamp_fields(stamp)), fixed_frame), store.types[CLOUD], field)
            received = max(received + 1, round(stamp * 1e9))  # keeps the order of frames whose stamps do not
            writer.write(connection, received, store.serialize_cdr(cloud, CLOUD))
