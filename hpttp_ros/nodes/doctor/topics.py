"""Finds the tracker's topic in the ROS graph, and listens to it."""

import os
import time
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import Any

from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.stamps import seconds_of
from hpttp_ros.messages.trackers import TRACKERS
from hpttp_ros.messages.trackers.decoder import NotSkeletonsError
from hpttp_ros.messages.trackers.ros4hri import lists_other_than_bodies
from hpttp_ros.nodes.doctor.finding import Finding
from hpttp_ros.nodes.inputs import message_class

_USUAL = "/skeletons"
_LOOK = 1.0  # s for which the graph may settle, and for which candidates are heard


class Listener:
    """What one topic's messages say, and when they come."""

    def __init__(self, node: Node, topic: str, kind: str, joint_names: tuple[str, ...]) -> None:
        message_type = message_class(kind)
        self.arrivals: list[float] = []  # by time.monotonic()
        self.lags: list[float] = []  # s from a message's stamp to its arrival
        self.stamps: list[float] = []
        self.frame = ""
        self.refusal: HpttpError | None = None  # of the last message
        self._clock, self._decoder = node.get_clock(), TRACKERS[kind](joint_names)
        self.subscription = node.create_subscription(message_type, topic, self._hear, qos_profile_sensor_data)

    def forget(self) -> None:
        self.arrivals, self.lags, self.stamps = [], [], []

    def _hear(self, message: Any) -> None:
        self.arrivals.append(time.monotonic())
        try:
            sighting, self.refusal = self._decoder.decode(message), None
        except HpttpError as error:
            self.refusal = error
            return
        self.frame = sighting.frame or self.frame
        if sighting.stamp is not None:
            self.stamps.append(seconds_of(sighting.stamp))
            self.lags.append(self._clock.now().nanoseconds / 1e9 - self.stamps[-1])


def spin(node: Node, seconds: float, until: Callable[[], object] = bool) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end and not until():
        node.executor.spin_once(timeout_sec=0.02)


def published_types(node: Node, topic: str) -> list[str]:
    return sorted({publisher.topic_type for publisher in node.get_publishers_info_by_topic(topic)})


def find_topic(node: Node, named: str, joint_names: tuple[str, ...], wait: float) -> Generator[Finding, None, str]:
    """Returns the topic to examine, or nothing."""
    topic, end = named or _USUAL, time.monotonic() + wait
    while True:  # discovery takes anything from no time to seconds
        spin(node, min(wait, _LOOK), until=lambda: published_types(node, topic))
        if published_types(node, topic):
            yield Finding("ok", "topic", topic)
            return topic
        candidates = _candidates(node, joint_names, min(wait, _LOOK))
        if (candidates and not named) or time.monotonic() > end:
            break
    if len(candidates) == 1 and not named:
        yield Finding("warn", "topic", f"the tracker is not on {topic}: launch with skeletons:={candidates[0]}")
        return candidates[0]
    domain = os.environ.get("ROS_DOMAIN_ID", "0")
    cure = " or ".join(f"--topic {candidate}" for candidate in candidates)
    yield Finding(
        "FAULT",
        "topic",
        f"nothing publishes {topic}: choose {cure}"
        if candidates
        else f"nothing publishes {topic}, or skeletons on another topic, in domain {domain}: start the tracker with "
        "body tracking on, and give this shell its ROS_DOMAIN_ID and RMW_IMPLEMENTATION",
    )
    return ""


def _candidates(node: Node, joint_names: tuple[str, ...], wait: float) -> list[str]:
    """Topics of a tracker's type, less those whose messages show that they hold something else."""
    kinds = {
        topic: kind
        for topic, _ in node.get_topic_names_and_types()
        for publisher in node.get_publishers_info_by_topic(topic)
        if (kind := publisher.topic_type) in TRACKERS
        and publisher.node_name != "forecaster"
        and not lists_other_than_bodies(topic, kind)
    }
    listeners = {}
    for topic, kind in kinds.items():
        with suppress(HpttpError):  # a tracker whose package is missing is still a tracker
            listeners[topic] = Listener(node, topic, kind, joint_names)
    spin(node, wait, until=lambda: all(listener.arrivals for listener in listeners.values()))
    for listener in listeners.values():
        node.destroy_subscription(listener.subscription)
    others = [topic for topic, listener in listeners.items() if isinstance(listener.refusal, NotSkeletonsError)]
    silent = [topic for topic, listener in listeners.items() if not listener.arrivals]
    return sorted(kinds.keys() - {*others, *silent}) or sorted(silent)
