"""Clips and bags for tests, and the `hpttp` command run on them."""

import json

import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from hpttp_ros.cli.main import main
from hpttp_ros.messages.cloud import encode_skeletons, make_cloud
from hpttp_ros.messages.stamps import stamp_fields
from hpttp_ros.skeleton.layouts import BODY13

STORE = get_typestore(Stores.ROS2_JAZZY)


def save_clip(path, stamps, positions, joint_names=BODY13):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, stamps=stamps, positions=np.float32(positions), joint_names=np.array(joint_names))
    return path


def message(name, *parts):
    return STORE.types[name.replace("/", "/msg/")](*parts)


def header(stamp, frame):
    return message("std_msgs/Header", message("builtin_interfaces/Time", *stamp_fields(stamp).values()), frame)


def cloud(points, stamp=1.0, frame="odom"):
    types = STORE.types
    return make_cloud(
        points, header(stamp, frame), types["sensor_msgs/msg/PointCloud2"], types["sensor_msgs/msg/PointField"]
    )


def skeletons(frames, topic="/skeletons", frame="odom"):
    return [(topic, cloud(encode_skeletons(people), stamp, frame)) for stamp, people, *_ in frames]


def transform(stamp, parent, child, shift, yaw=0.0):
    turn = message("geometry_msgs/Quaternion", 0.0, 0.0, np.sin(yaw / 2), np.cos(yaw / 2))
    move = message("geometry_msgs/Transform", message("geometry_msgs/Vector3", *shift), turn)
    return message(
        "tf2_msgs/TFMessage", [message("geometry_msgs/TransformStamped", header(stamp, parent), child, move)]
    )


def save_bag(path, messages, storage="mcap"):
    """Record (topic, message) pairs in the order given."""
    with Writer(path, version=9, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        topics = {topic: content.__msgtype__ for topic, content in messages}
        connections = {topic: writer.add_connection(topic, kind, typestore=STORE) for topic, kind in topics.items()}
        for time, (topic, content) in enumerate(messages):
            writer.write(connections[topic], time, STORE.serialize_cdr(content, topics[topic]))
    return path


def scores_of(folder, *arguments):
    """What `hpttp evaluate` writes, read as strictly as a browser would."""
    output = folder / "scores.json"
    assert main(["evaluate", *map(str, arguments), "--json", str(output)]) == 0
    return json.loads(output.read_text(), parse_constant=pytest.fail)


def refusal(capsys, *arguments):
    """The one line with which `hpttp` turns the arguments down."""
    capsys.readouterr()
    assert main(list(map(str, arguments))) == 1
    (line,) = capsys.readouterr().err.splitlines()
    return line
