"""The node's ears: TF and a tracker's topic in, frames in the fixed frame out."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from tf2_msgs.msg import TFMessage

from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.frame import Frame
from hpttp_ros.messages.stamps import stamp_fields
from hpttp_ros.messages.stream import MAX_WAIT, SkeletonStream
from hpttp_ros.messages.trackers import TRACKERS
from hpttp_ros.nodes.deserializer import Deserializer
from hpttp_ros.nodes.timers import steady_timer
from hpttp_ros.settings import NodeSettings
from hpttp_ros.skeleton.layouts import joint_names_of

TOPIC = "skeletons"
# Best effort hears any publisher. A depth of one makes the newest frame win, so delay cannot build up.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
TF_DEPTH = 1000  # messages; over a LOOK_PERIOD of them at any sane rate
LATCHED = QoSProfile(depth=TF_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LOOK_PERIOD = 0.2  # seconds between looks at the graph
SMOOTHING = 0.1  # the weight of the last interval between messages
RETRY_PERIOD = 0.01  # seconds between looks at TF while a frame waits for it

_deserializer = cache(Deserializer)


class _Polled(ReentrantCallbackGroup):  # type: ignore[misc]
    """For subscriptions that must not wake the executor, whose every turn costs more than a TF message does."""

    def can_execute(self, entity: Any) -> bool:
        return False


class Inputs:
    """Calls `on_frame(stamp_message, frame)` from the node's executor, and never waits."""

    def __init__(self, node: Node, settings: NodeSettings, on_frame: Callable[[Any, Frame], None]) -> None:
        self.topic: str = node.resolve_topic_name(TOPIC)
        self.heard = -math.inf  # time.monotonic() of the last message
        self.interval = 0.0  # seconds between messages, lately
        self._node, self._on_frame = node, on_frame
        self._stream = SkeletonStream(settings.fixed_frame, joint_names_of(settings.layout), settings.base_frame)
        self._skeletons: Any = None
        self._message_type = ""  # of that subscription, once there is one
        self._why_deaf = ""
        self._transforms = [
            node.create_subscription(
                TFMessage, topic, partial(self._on_transforms, static), qos, callback_group=_Polled(), raw=True
            )
            for topic, static, qos in (("/tf_static", True, LATCHED), ("/tf", False, TF_DEPTH))
        ]
        self._look_timer = steady_timer(node, LOOK_PERIOD, self._look)
        self._retry_timer = steady_timer(node, RETRY_PERIOD, self._deliver)
        self._look()

    @property
    def lost(self) -> int:
        """Frames that could not be used. Those replaced by a newer one are not counted."""
        return self._stream.lost

    @property
    def problem(self) -> str:
        """What is wrong at present, with its cure. It may be set while frames still come, and before any message."""
        return self._why_deaf or self._stream.problem

    def close(self) -> None:
        self._unsubscribe()
        while self._transforms:
            self._node.destroy_subscription(self._transforms.pop())
        self._node.destroy_timer(self._look_timer)
        self._node.destroy_timer(self._retry_timer)

    def _look(self) -> None:
        """Follow the publisher's type, which may come late, or change when another tracker is started."""
        offered = sorted({publisher.topic_type for publisher in self._node.get_publishers_info_by_topic(TOPIC)})
        self._why_deaf = ""
        if offered and self._message_type not in offered:
            self._unsubscribe()
            try:
                self._subscribe(next((name for name in offered if name in TRACKERS), offered[0]))
            except HpttpError as error:
                self._why_deaf = str(error)
        self._deliver()

    def _subscribe(self, name: str) -> None:
        kind = message_class(name)
        callback = partial(self._on_skeletons, name, _deserializer(kind))
        try:
            self._skeletons = self._node.create_subscription(kind, TOPIC, callback, NEWEST, raw=True)
        except RuntimeError as error:  # from the middleware
            raise HpttpError(f"ROS cannot subscribe to {name} ({error}): rebuild that message package") from error
        self._message_type = name

    def _unsubscribe(self) -> None:
        if self._skeletons:
            self._node.destroy_subscription(self._skeletons)
        self._skeletons, self._message_type = None, ""

    def _on_transforms(self, static: bool, raw: bytes) -> None:
        with suppress(HpttpError):  # as for any malformed transform: a frame that needs it will say what is missing
            self._stream.add_transforms(_deserializer(TFMessage)(raw), static)

    def _on_skeletons(self, message_type: str, unpack: Deserializer, raw: bytes) -> None:
        before, self.heard = self.heard, time.monotonic()
        self.interval += SMOOTHING * (min(self.heard - before, MAX_WAIT) - self.interval)
        arrival = self._node.get_clock().now().nanoseconds / 1e9
        try:
            self._stream.add_skeletons(unpack(raw), message_type, arrival)
        except HpttpError as error:
            self._stream.add_unreadable(str(error), arrival)
        self._deliver()

    def _deliver(self) -> None:
        for subscription in self._transforms:
            _drain(subscription)
        if ready := self._stream.pop_stamped():
            stamp, newest = ready[-1]
            newest = newest._replace(jumped=any(frame.jumped for _, frame in ready))
            fields = {"sec": stamp.sec, "nanosec": stamp.nanosec} if stamp else stamp_fields(newest.stamp)
            self._on_frame(Time(**fields), newest)
        if self._stream.waiting and time.monotonic() - self.heard < MAX_WAIT:
            self._retry_timer.reset()
        else:
            self._retry_timer.cancel()


def message_class(name: str) -> Any:
    """The class of a tracker's message, such as "zed_msgs/msg/ObjectsStamped"."""
    if name not in TRACKERS:
        raise HpttpError(f"the topic's type is {name}, which we do not read: publish one of {', '.join(TRACKERS)}")
    package, _, kind = name.split("/")
    try:
        found = getattr(import_module(f"{package}.msg"), kind)
        type(found).__import_type_support__()  # type: ignore[attr-defined,unused-ignore]
    except Exception as error:  # besides ImportError, ROS has its own for a package built for another Python
        raise HpttpError(
            f"the topic's type is {name}, but {package} cannot be imported ({error}): "
            "source the workspace that holds it, then start the node again"
        ) from error
    return found


def _drain(subscription: Any) -> None:
    """Take what has queued up, as the executor would, but all in one go."""
    with subscription.handle:
        for _ in range(TF_DEPTH):
            if not (taken := subscription.handle.take_message(subscription.msg_type, subscription.raw)):
                return
            subscription.callback(taken[0])
