"""A camera's three topics, each heard in the type and the reliability that its publisher offers."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from hpttp_ros.messages.camera_stream import CAMERA_INFO, DEPTH, IMAGE
from hpttp_ros.messages.images import COMPRESSED, INFO, RAW
from hpttp_ros.nodes.inputs import LOOK_PERIOD
from hpttp_ros.nodes.timers import steady_timer

_IMAGES = {RAW: Image, COMPRESSED: CompressedImage}
_TYPES = {IMAGE: _IMAGES, DEPTH: _IMAGES, CAMERA_INFO: {INFO: CameraInfo}}
_SOURCES = {IMAGE: "the colour image", DEPTH: "the depth aligned to colour", CAMERA_INFO: "the colour camera's info"}


class CameraInputs:
    """Calls `on_message(kind, message)` from the node's executor, where `kind` is the topic's name before remapping."""

    def __init__(self, node: Node, on_message: Callable[[str, Any], None]) -> None:
        self._node, self._on_message = node, on_message
        self._subscriptions: dict[str, tuple[tuple[str, bool, bool], Any]] = {}
        self._heard = dict.fromkeys(_TYPES, -math.inf)
        self._wrong_types: dict[str, str] = {}
        steady_timer(node, LOOK_PERIOD, self._look)

    def silence(self, timeout: float) -> str:
        """What does not arrive, with the cure. One camera info lasts for ever."""
        faults = []
        for kind, heard in self._heard.items():
            if heard == -math.inf or (kind != CAMERA_INFO and time.monotonic() - heard > timeout):
                cause = self._wrong_types.get(kind) or "start the camera's driver"
                topic = self._node.resolve_topic_name(kind)
                faults.append(f"nothing arrives on {topic}: {cause}, or remap {kind} to {_SOURCES[kind]}")
        return "; ".join(faults)

    def _look(self) -> None:
        self._wrong_types = {}
        for kind, types in _TYPES.items():
            publishers = self._node.get_publishers_info_by_topic(kind)
            if names := sorted({one.topic_type for one in publishers} & types.keys()):
                # Best effort would hear anyone, but it loses a whole image with any one of its many packets.
                reliable = all(one.qos_profile.reliability == ReliabilityPolicy.RELIABLE for one in publishers)
                latched = all(one.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for one in publishers)
                self._subscribe(kind, (names[0], reliable, latched and kind == CAMERA_INFO))
            elif publishers:
                self._wrong_types[kind] = f"publish {' or '.join(types)} in place of {publishers[0].topic_type}"

    def _subscribe(self, kind: str, offer: tuple[str, bool, bool]) -> None:
        if kind in self._subscriptions:
            if self._subscriptions[kind][0] == offer:
                return
            self._node.destroy_subscription(self._subscriptions.pop(kind)[1])
        name, reliable, latched = offer
        qos = QoSProfile(
            depth=2,  # delay cannot build up, yet one slow frame does not cost the next its partner
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        subscription = self._node.create_subscription(_TYPES[kind][name], kind, partial(self._hear, kind), qos)
        self._subscriptions[kind] = offer, subscription

    def _hear(self, kind: str, message: Any) -> None:
        self._heard[kind] = time.monotonic()
        self._on_message(kind, message)
