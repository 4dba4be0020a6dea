"""Runs our programs as real processes, and talks to them over DDS."""

import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from hpttp_ros.messages.cloud import encode_skeletons, make_cloud
from hpttp_ros.messages.stamps import stamp_fields
from hpttp_ros.nodes.session import open_node

PATIENCE = 90.0  # seconds; only a failing test waits this long
LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def header(stamp, frame="odom"):
    return Header(stamp=Time(**stamp_fields(stamp)), frame_id=frame)


def skeletons(stamp, people, frame="odom"):
    return make_cloud(encode_skeletons(people), header(stamp, frame), PointCloud2, PointField)


def transform(stamp, parent, child, translation=(0, 0, 0), rotation=(0, 0, 0, 1)):
    placement = Transform(
        translation=Vector3(**dict(zip("xyz", map(float, translation), strict=True))),
        rotation=Quaternion(**dict(zip("xyzw", map(float, rotation), strict=True))),
    )
    return TransformStamped(header=header(stamp, parent), child_frame_id=child, transform=placement)


def tf(*arguments, **keywords):
    return TFMessage(transforms=[transform(*arguments, **keywords)])


def costs_at(costmap, places):
    """The costs at (x, y) places, all of which must be on the grid."""
    info = costmap.info
    cells = (np.array(places) - [info.origin.position.x, info.origin.position.y]) // info.resolution
    return [costmap.data[n] for n in np.ravel_multi_index(cells.astype(int).T[::-1], (info.height, info.width))]


class Program(subprocess.Popen):
    def __init__(self, arguments, log):
        self._log = log
        with log.open("w") as file:
            super().__init__([sys.executable, *map(str, arguments)], stdout=file, stderr=subprocess.STDOUT)

    @property
    def output(self):
        return self._log.read_text()

    def stop(self):
        # Gently first: a killed node leaves its DDS shared memory behind.
        self.terminate()
        try:
            self.wait(PATIENCE)
        finally:
            self.kill()


class Harness:
    def __init__(self, node, folder, cleanup):
        self.node, self._folder, self._cleanup = node, folder, cleanup
        self._programs, self._clients = [], {}

    def start(self, *arguments):
        """Run Python with these arguments, until the test's end at the latest."""
        program = Program(arguments, self._folder / f"{len(self._programs)}.log")
        self._cleanup.callback(program.stop)
        self._programs.append(program)
        return program

    def start_forecaster(self, *ros_arguments, **parameters):
        flags = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
        return self.start("-m", "hpttp_ros.nodes.forecaster", "--ros-args", *ros_arguments, *flags)

    def listen(self, kind, topic, qos=1000):
        """A list that fills with the topic's messages while the test waits."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def call(self, kind, service, **request):
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        self.wait_for(self._clients[service].service_is_ready)
        call = self._clients[service].call_async(kind.Request(**request))
        self.wait_for(call.done)
        return call.result()

    def wait_for(self, condition, meanwhile=lambda: None, period=0.05):
        """Return the condition's first true value. Until then, call `meanwhile` once a period."""
        deadline, due = time.monotonic() + PATIENCE, 0.0
        while not (result := condition()):
            now = time.monotonic()
            assert now < deadline, "timed out\n" + "\n".join(program.output for program in self._programs)
            if now >= due:
                meanwhile()
                due = now + period
            self.node.executor.spin_once(timeout_sec=period)
        return result


@contextmanager
def open_harness(folder):
    with ExitStack() as cleanup:
        yield Harness(cleanup.enter_context(open_node("test")), folder, cleanup)
