"""Timers that keep going when a simulation's clock or a bag's has stopped, which must not hide a fault."""

from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.timer import Timer


def steady_timer(node: Node, period: float, callback: Callable[[], None]) -> Timer:
    return node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))
