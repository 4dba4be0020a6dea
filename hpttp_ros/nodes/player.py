"""Publishes recorded people as a tracker would: at their own pace, or in lockstep with the forecaster."""

import math
import time
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, cycle, pairwise

from builtin_interfaces.msg import Time
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.cloud import encode_skeletons, make_cloud, read_points
from hpttp_ros.messages.frame import Frame
from hpttp_ros.messages.stamps import stamp_fields
from hpttp_ros.nodes.session import open_node
from hpttp_ros.recordings.recording import Recording
from hpttp_ros.settings import NodeSettings
from hpttp_ros.skeleton.layouts import joint_names_of
from hpttp_ros.skeleton.mapping import JointMapping

DEFAULTS = NodeSettings()
BREAK = 2.0  # seconds of empty room in place of a longer gap, a step back in time or the end of a recording
BREAK_FRAMES = 20
RESEND = 1.0  # seconds; the node listens best effort, and a repeated frame does no harm


def play(
    recordings: Sequence[Recording], node_settings: NodeSettings = DEFAULTS, speed: float = 1.0, loop: bool = False
) -> None:
    """Wait for a subscriber, then publish the recordings one after another, stamped from the present on.

    Stamps keep their recorded spacing, or people would seem to hurry. So at any speed but 1, /clock is published too.
    """
    with open_node("player") as node:
        tracker = _Tracker(node, node_settings.fixed_frame)
        clock = node.create_publisher(Clock, "/clock", 1) if speed != 1 else None
        while not tracker.publisher.get_subscription_count():
            time.sleep(0.05)
        first_stamp, started = time.time(), time.monotonic()
        for frame in _end_to_end(recordings, node_settings.layout, loop):
            cloud = tracker.cloud_of(Frame(first_stamp + frame.stamp, frame.people))
            time.sleep(max(0.0, started + frame.stamp / speed - time.monotonic()))
            if clock:
                clock.publish(Clock(clock=cloud.header.stamp))
            tracker.publisher.publish(cloud)


def play_in_lockstep(
    frames: Iterable[Frame], joint_names: Sequence[str], node_settings: NodeSettings = DEFAULTS, timeout: float = 60.0
) -> Iterator[tuple[Frame, Array, Array]]:
    """Publish each frame under its own stamp, and yield it with the running node's `~/forecasts` and `~/paths`."""
    topics = ("forecaster/forecasts", "forecaster/paths")
    answers: dict[str, PointCloud2] = {}
    with open_node("player") as node:
        tracker = _Tracker(node, node_settings.fixed_frame)
        for topic in topics:
            node.create_subscription(PointCloud2, topic, partial(answers.__setitem__, topic), 10)
        mapping = JointMapping(joint_names, joint_names_of(node_settings.layout))
        for frame in frames:
            cloud = tracker.cloud_of(_mapped(frame, mapping))
            answers.clear()
            deadline, send_at = time.monotonic() + timeout, 0.0
            while not all(topic in answers and answers[topic].header.stamp == cloud.header.stamp for topic in topics):
                if (now := time.monotonic()) > deadline:
                    raise HpttpError(
                        f"forecaster_node gave no answer to the frame at {frame.stamp:.3f} s within {timeout:g} s: "
                        f"check that it runs, with layout {node_settings.layout}, and read its log"
                    )
                if now >= send_at and tracker.publisher.get_subscription_count():
                    tracker.publisher.publish(cloud)
                    send_at = now + RESEND
                node.executor.spin_once(timeout_sec=0.05)
            poses, paths = (read_points(answers[topic]) for topic in topics)
            yield frame, poses, paths


class _Tracker:
    """The publisher of `skeletons`. Recordings name their people freely, so it gives each a number."""

    def __init__(self, node: Node, frame_id: str) -> None:
        self.publisher = node.create_publisher(PointCloud2, "skeletons", 10)
        self._frame_id = frame_id
        self._numbers: dict[Hashable, int] = {}

    def cloud_of(self, frame: Frame) -> PointCloud2:
        people = {self._numbers.setdefault(key, len(self._numbers) + 1): body for key, body in frame.people.items()}
        header = Header(stamp=Time(**stamp_fields(frame.stamp)), frame_id=self._frame_id)
        return make_cloud(encode_skeletons(people), header, PointCloud2, PointField)


def _mapped(frame: Frame, mapping: JointMapping) -> Frame:
    return Frame(frame.stamp, {key: mapping(body) for key, body in frame.people.items()})


def _end_to_end(recordings: Sequence[Recording], layout: str, loop: bool) -> Iterator[Frame]:
    """The frames of all recordings in the layout's joints, on one timeline that starts at 0 and never goes back."""
    elapsed = 0.0
    for recording in cycle(recordings) if loop else recordings:
        mapping = JointMapping(recording.joint_names, joint_names_of(layout))
        for frame, following in pairwise(chain(recording.frames(), [Frame(math.inf, {})])):
            yield _mapped(Frame(elapsed, frame.people), mapping)
            if 0 <= (gap := following.stamp - frame.stamp) <= BREAK:
                elapsed += gap
            else:
                yield from (Frame(elapsed + BREAK * step / BREAK_FRAMES, {}) for step in range(1, BREAK_FRAMES))
                elapsed += BREAK
