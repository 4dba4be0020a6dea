"""Stands in for a robot: a tracker, odometry, and whoever listens to the node."""

import struct
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.node import Node
from rclpy.serialization import serialize_message
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import MultiDOFJointTrajectory
from visualization_msgs.msg import MarkerArray

from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.stamps import seconds_of, stamp_fields
from hpttp_ros.nodes.bench.trackers import CLOUD, FORMS, People, link
from hpttp_ros.nodes.inputs import TOPIC, message_class
from hpttp_ros.settings import NodeSettings

FOR_PLANNERS = {"paths": PointCloud2, "nearest_path": Path, "obstacles": PointCloud2, "costmap": OccupancyGrid}
OUTPUTS = FOR_PLANNERS | {"tracks": PointCloud2, "trajectories": MultiDOFJointTrajectory, "markers": MarkerArray}
TRACKER_LAG = 0.05  # s by which odometry runs ahead of the frames
PATIENCE, RESEND = 60.0, 0.1  # s
_BLANK = {"sec": 0x5A5A5A5A, "nanosec": 0x25A5A5A5}  # stands for the stamp, until a frame is sent

Packed = tuple[bytes, bytes]  # a frame's TF, if it has any, and its message


class Robot:
    """Frames are serialized beforehand, so that making them is not timed and does not hold up a receipt."""

    def __init__(self, node: Node) -> None:
        self.receipts: dict[str, list[float]] = {}  # by output, on perf_counter
        self.sent: dict[float, float] = {}  # the same, by stamp
        self.answered: dict[float, float] = {}
        self._node, self._tf = node, node.create_publisher(TFMessage, "/tf", 100)
        self._tracker: Any = None
        node.create_subscription(PointCloud2, "forecaster/forecasts", self._on_forecasts, 10)

    @contextmanager
    def wired(self, form: str = CLOUD, outputs: Iterable[str] = ()) -> Iterator[None]:
        """With that tracker, and listeners on those outputs as well as on the forecasts."""
        with ExitStack() as cleanup:
            self._tracker = self._node.create_publisher(message_class(FORMS[form].message_type), TOPIC, 10)
            cleanup.callback(self._node.destroy_publisher, self._tracker)
            self.receipts, self.sent, self.answered = {name: [] for name in outputs}, {}, {}
            for name, times in self.receipts.items():
                cleanup.callback(self._node.destroy_subscription, self._listen(name, times))
            yield

    def ask(self, frame: Packed, stamp: float) -> float:
        """Send it until it is answered, and return the seconds since it was last sent."""
        deadline = time.perf_counter() + PATIENCE
        while time.perf_counter() < deadline:
            stamp = self._send(frame, stamp)
            while stamp not in self.answered and time.perf_counter() < self.sent[stamp] + RESEND:
                self._node.executor.spin_once(timeout_sec=RESEND)
            if stamp in self.answered:
                return self.answered.pop(stamp) - self.sent.pop(stamp)
        raise HpttpError(f"the node gave no answer within {PATIENCE:g} s: check ROS with `hpttp doctor`")

    def play(self, frames: Sequence[Packed], rate: float, start: float) -> list[float]:
        """Send each once, on time, with the first stamped `start` on the wall clock. Returns their stamps."""
        stamps = []
        for number, frame in enumerate(frames):
            self.wait_until(start + number / rate + TRACKER_LAG)
            stamps.append(self._send(frame, start + number / rate))
        return stamps

    def wait_until(self, moment: float) -> None:
        while (left := moment - time.time()) > 0:
            self._node.executor.spin_once(timeout_sec=left)

    def _send(self, frame: Packed, stamp: float) -> float:
        """Returns the stamp as an answer will carry it."""
        odometry = Header(stamp=Time(**stamp_fields(stamp + TRACKER_LAG)), frame_id=NodeSettings.fixed_frame)
        self._tf.publish(TFMessage(transforms=[link(odometry, NodeSettings.base_frame, np.zeros(3))]))
        fields = stamp_fields(stamp)
        links, message = (raw.replace(_as_bytes(_BLANK), _as_bytes(fields)) for raw in frame)
        self.sent[stamp := seconds_of(Time(**fields))] = time.perf_counter()
        if links:
            self._tf.publish(links)
        self._tracker.publish(message)
        return stamp

    def _listen(self, name: str, times: list[float]) -> Any:
        topic = f"forecaster/{name}"
        return self._node.create_subscription(
            OUTPUTS[name], topic, lambda _: times.append(time.perf_counter()), 10, raw=True
        )

    def _on_forecasts(self, cloud: PointCloud2) -> None:
        self.answered[seconds_of(cloud.header.stamp)] = time.perf_counter()


def pack(people: People, form: str = CLOUD, frame_id: str = NodeSettings.fixed_frame) -> Packed:
    message_type, build, links_of = FORMS[form]
    header = Header(stamp=Time(**_BLANK), frame_id=frame_id)
    message = build(import_module(f"{message_type.partition('/')[0]}.msg"), header, people)
    links = links_of(header, people)
    return serialize_message(TFMessage(transforms=links)) if links else b"", serialize_message(message)


def _as_bytes(stamp: dict[str, int]) -> bytes:
    return struct.pack("=iI", stamp["sec"], stamp["nanosec"])
