"""The node's ears: TF and a tracker's topic in, frames in the fixed frame out."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import PointCloud2
from tf2_msgs.msg import TFMessage

from hpttp_ros.messages.frame import Frame
from hpttp_ros.messages.stream import SkeletonStream
from hpttp_ros.settings import NodeSettings
from hpttp_ros.skeleton.layouts import joint_names_of

NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Inputs:
    def __init__(self, node: Node, settings: NodeSettings, on_frame: Callable[[Any, Frame], None]) -> None:
        self.topic: str = node.resolve_topic_name("skeletons")
        self.heard = -math.inf
        self._node, self._on_frame = node, on_frame
        self._stream = SkeletonStream(settings.fixed_frame, len(joint_names_of(settings.layout)))
        self._subscriptions = [
            node.create_subscription(TFMessage, "/tf", partial(self._on_transforms, False), 100),
            node.create_subscription(TFMessage, "/tf_static", partial(self._on_transforms, True), LATCHED),
            node.create_subscription(PointCloud2, "skeletons", self._on_skeletons, NEWEST),
        ]

    @property
    def lost(self) -> int:
        return self._stream.lost

    @property
    def problem(self) -> str:
        """What is wrong at present, with its cure. It may be set while frames still come, and before any message."""
        return self._stream.problem

    def close(self) -> None:
        while self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.pop())

    def _on_transforms(self, static: bool, message: TFMessage) -> None:
        self._stream.add_transforms(message, static)
        self._deliver()

    def _on_skeletons(self, message: Any) -> None:
        self.heard = time.monotonic()
        self._stream.add_skeletons(message)
        self._deliver()

    def _deliver(self) -> None:
        for stamp, frame in self._stream.pop_stamped():
            self._on_frame(stamp, frame)
