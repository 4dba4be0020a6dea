"""Listens to a running robot as the node would. It publishes nothing that a planner reads."""

import os
import shlex
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from rclpy.exceptions import NameValidationException
from rclpy.expand_topic_name import expand_topic_name
from rclpy.node import Node
from rclpy.validate_full_topic_name import validate_full_topic_name
from tf2_msgs.msg import TFMessage

from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.frame import Frame
from hpttp_ros.messages.transforms import TransformBuffer
from hpttp_ros.nodes.doctor import verdicts
from hpttp_ros.nodes.doctor.finding import Finding
from hpttp_ros.nodes.doctor.topics import Listener, find_topic, published_types, spin
from hpttp_ros.nodes.inputs import LATCHED, TF_DEPTH, Inputs
from hpttp_ros.nodes.session import open_node
from hpttp_ros.settings import NodeSettings
from hpttp_ros.skeleton.layouts import joint_names_of

if TYPE_CHECKING:
    from hpttp_ros.forecasting.forecaster import Forecaster


class Visit(NamedTuple):
    topic: str  # empty to find it
    simulated: bool  # use_sim_time
    wait: float  # s at most, for the topic and again for its first message
    watch: float  # s for which messages are measured


def check_robot(settings: NodeSettings, visit: Visit, forecaster: "Forecaster | None") -> Generator[Finding, None, str]:
    """Returns the command that records what the evaluator needs, if there is a topic."""
    named, joint_names = visit.topic and _full_name(visit.topic), joint_names_of(settings.layout)
    with open_node("hpttp_doctor", ["--ros-args", "-p", f"use_sim_time:={visit.simulated}"]) as node:
        transforms = _follow_tf(node)
        if not (topic := (yield from find_topic(node, named, joint_names, visit.wait))):
            yield from verdicts.judge_tf(transforms, "", settings)
            return ""
        try:
            listener = Listener(node, topic, kind := _type_of(node, topic), joint_names)
        except HpttpError as error:
            yield Finding("FAULT", "type", str(error))
            return _record_command(topic, visit.simulated)

        frames: list[Frame] = []
        with _ears(node, topic) as ears, closing(Inputs(ears, settings, lambda _, one: frames.append(one))) as inputs:
            start = time.monotonic()
            spin(node, visit.wait, until=lambda: listener.arrivals and (inputs.heard > start or listener.refusal))
            listener.forget()  # what queued up meanwhile would seem fast and late
            spin(node, visit.watch)
            yield Finding("FAULT", "type", str(listener.refusal)) if listener.refusal else Finding("ok", "type", kind)
            yield from verdicts.judge_qos(ears, topic)
            problem = inputs.problem
        yield verdicts.judge_rate(listener.arrivals, visit.watch, settings.timeout)
        yield verdicts.judge_stamps(listener, settings.timeout, visit.simulated, bool(node.count_publishers("/clock")))
        yield from (links := list(verdicts.judge_tf(transforms, listener.frame, settings)))
        if listener.arrivals and not listener.refusal and all(link.level != "FAULT" for link in links):
            yield from verdicts.judge_frames(frames, problem, forecaster)
    return _record_command(topic, visit.simulated)


def _full_name(topic: str) -> str:
    try:
        validate_full_topic_name(name := expand_topic_name(topic, "forecaster", "/"))
    except (NameValidationException, ValueError) as error:
        raise HpttpError(f"{topic!r} is no topic's name: take one from `ros2 topic list`") from error
    return str(name)


def _type_of(node: Node, topic: str) -> str:
    kinds = published_types(node, topic)
    if len(kinds) != 1:
        raise HpttpError(f"{topic} carries {' and '.join(kinds) or 'nothing now'}: give the tracker a topic of its own")
    return kinds[0]


def _follow_tf(node: Node) -> TransformBuffer:
    transforms = TransformBuffer()

    def keep(static: bool, message: TFMessage) -> None:
        for transform in message.transforms:
            transforms.add(transform, static)

    node.create_subscription(TFMessage, "/tf", partial(keep, False), TF_DEPTH)
    node.create_subscription(TFMessage, "/tf_static", partial(keep, True), LATCHED)
    return transforms


@contextmanager
def _ears(node: Node, topic: str) -> Iterator[Node]:
    """A second node, on which `skeletons` is that topic."""
    ears = Node("hpttp_doctor_ears", context=node.context, cli_args=["--ros-args", "-r", f"skeletons:={topic}"])
    node.executor.add_node(ears)
    try:
        yield ears
    finally:
        node.executor.remove_node(ears)
        ears.destroy_node()


def _record_command(topic: str, simulated: bool) -> str:
    listing = [] if os.environ.get("ROS_DISTRO") in ("humble", "iron") else ["--topics"]  # the old ones lack the flag
    return shlex.join(["ros2", "bag", "record", *["--use-sim-time"] * simulated, *listing, topic, "/tf", "/tf_static"])
