"""The node's inputs over real DDS. `make test` builds copies of the trackers' message packages."""

import sys
import time
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec

import numpy as np
import pytest
from geometry_msgs.msg import Point
from harness import open_harness, skeletons, tf
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import serialize_message
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from tracker_forms import CLEAN, FORMS, assert_like_the_clean_scene, drive, mount
from visualization_msgs.msg import Marker

from hpttp_ros.messages.stamps import seconds_of
from hpttp_ros.nodes.deserializer import Deserializer
from hpttp_ros.nodes.inputs import LATCHED, Inputs, message_class
from hpttp_ros.nodes.isolation import isolate
from hpttp_ros.nodes.session import open_node
from hpttp_ros.settings import NodeSettings

PEOPLE = CLEAN[0].people


class Rig:
    """`Inputs` on the harness's node, which runs only while a test waits, and a robot that publishes to it."""

    def __init__(self, ros, robot):
        self.wait_for, self.robot, self.frames = ros.wait_for, robot, []
        self.inputs = Inputs(ros.node, NodeSettings(), lambda _, frame: self.frames.append(frame))
        self.tf = robot.create_publisher(TFMessage, "/tf", 1000)
        self.static = robot.create_publisher(TFMessage, "/tf_static", LATCHED)
        self.wait_for(self.tf.get_subscription_count)

    @contextmanager
    def tracker(self, kind, qos=10):
        publisher = self.robot.create_publisher(kind, "skeletons", qos)
        try:
            yield publisher
        finally:
            self.robot.destroy_publisher(publisher)

    def send(self, publisher, message, stamp):
        """Until it is answered, as a best-effort subscription may miss it."""
        send = partial(publisher.publish, message)
        self.wait_for(lambda: self.frames and abs(self.frames[-1].stamp - stamp) < 1e-6, send)
        return self.frames[-1]


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    isolate()
    with open_harness(tmp_path_factory.mktemp("inputs")) as ros, open_node("robot") as robot:
        yield ros, robot


@pytest.fixture
def rig(nodes):
    rig = Rig(*nodes)
    yield rig
    rig.inputs.close()
    for publisher in (rig.tf, rig.static):
        rig.robot.destroy_publisher(publisher)


def wire(topic, store, message):
    return bytes(store.serialize_cdr(message, message.__msgtype__))


def class_or_skip(name):
    if not find_spec(package := name.partition("/")[0]):
        pytest.skip(f"needs {package}, which `make test` builds")
    return message_class(name)


@pytest.mark.parametrize("form", ["cloud", "pose_array", "azure_kinect", "zed38", "yolo", "ros4hri"])
def test_every_tracker_gives_the_clean_forecasts(rig, form):
    steps, frames = list(drive(FORMS[form])), []
    rig.static.publish(wire(*mount()))
    with rig.tracker(class_or_skip(steps[0][1][2].__msgtype__)) as tracker:
        for clean, (odometry, sighting, *late) in zip(CLEAN, steps, strict=True):
            for transform in (odometry, *late):
                rig.tf.publish(wire(*transform))
            frames.append(rig.send(tracker, wire(*sighting), clean.stamp))
    assert_like_the_clean_scene(frames)


def test_trackers_may_come_late_restart_and_change_their_type_and_reliability(rig):
    with rig.tracker(String):
        assert "std_msgs/msg/String, which we do not read" in rig.wait_for(lambda: rig.inputs.problem)
    for stamp, qos in ((1, 10), (2, qos_profile_sensor_data)):
        with rig.tracker(PointCloud2, qos) as tracker:
            assert len(rig.send(tracker, skeletons(stamp, PEOPLE), stamp).people) == 2
    rig.static.publish(tf(0, "odom", "camera"))
    with rig.tracker(message_class("geometry_msgs/msg/PoseArray")) as tracker:
        assert not rig.send(tracker, wire(*FORMS["pose_array"](3, PEOPLE)[0]), 3).named
    assert "do not read" not in rig.inputs.problem


def test_a_message_package_that_cannot_be_imported_is_named(rig, monkeypatch):
    with rig.tracker(message_class("visualization_msgs/msg/MarkerArray")):
        monkeypatch.setitem(sys.modules, "visualization_msgs.msg", None)
        assert "visualization_msgs cannot be imported" in rig.wait_for(lambda: rig.inputs.problem)


def test_a_message_that_is_cut_short_is_lost_with_its_cause_and_the_next_is_answered(rig):
    cut = serialize_message(skeletons(2, PEOPLE))[:60]
    with rig.tracker(PointCloud2) as tracker:
        rig.tf.publish(serialize_message(tf(1, "odom", "camera"))[:40])
        rig.wait_for(lambda: rig.inputs.lost, partial(tracker.publish, cut))
        assert "does not fit the sensor_msgs/msg/PointCloud2 that is installed" in rig.inputs.problem
        assert len(rig.send(tracker, skeletons(3, PEOPLE), 3).people) == 2


def test_unpacking_follows_the_installed_class_and_leaves_only_the_odd_to_rclpy():
    marker = Marker(id=-2, points=[Point(x=1.5), Point(z=-1.0)], mesh_use_embedded_materials=True)
    unpack, raw = Deserializer(Marker), serialize_message(marker)
    found = unpack(raw)
    assert not isinstance(found, Marker)
    assert (found.id, found.points[1].z, found.mesh_use_embedded_materials) == (-2, -1.0, True)
    assert unpack(raw + bytes(16)) == marker


def test_the_newest_frame_wins_in_a_burst_and_behind_late_tf(rig):
    with rig.tracker(PointCloud2) as tracker:
        rig.send(tracker, skeletons(1, PEOPLE), 1)
        for stamp in np.linspace(2, 3, 20):
            tracker.publish(skeletons(stamp, PEOPLE))
        rig.send(tracker, skeletons(3, PEOPLE), 3)
        assert len({frame.stamp for frame in rig.frames}) < 8

        rig.tf.publish(tf(3.5, "odom", "camera"))
        for stamp in (4.0, 4.1, 4.2):
            heard, message = rig.inputs.heard, skeletons(stamp, PEOPLE, "camera")
            rig.wait_for(lambda heard=heard: rig.inputs.heard > heard, partial(tracker.publish, message))
        rig.tf.publish(tf(4.5, "odom", "camera"))
        rig.send(tracker, message, seconds_of(message.header.stamp))
        assert {round(frame.stamp, 3) for frame in rig.frames if frame.stamp > 3} == {4.2}


def test_a_flood_of_tf_takes_no_turns_from_the_frames(rig):
    with rig.tracker(PointCloud2) as tracker:
        rig.send(tracker, skeletons(1, PEOPLE), 1)
        for step in range(500):
            rig.tf.publish(tf(1 + (step + 1) / 500, "odom", "camera", (step, 0, 0)))
        time.sleep(0.1)
        turns = []
        publish = partial(tracker.publish, skeletons(2, PEOPLE, "camera"))
        rig.wait_for(lambda: turns.append(None) or rig.frames[-1].stamp == 2, publish)
    assert len(turns) < 250
    assert rig.frames[-1].robot[0] == 499
