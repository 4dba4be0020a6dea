"""Settings as ROS parameters."""

from dataclasses import fields

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from hpttp_ros.settings import Chosen


def declare_settings(node: Node, kind: type[Chosen]) -> Chosen:
    """Declare each field as a read-only parameter, and return the values that the node was started with."""
    values = {}
    for declared in fields(kind):
        choices, within = declared.metadata["choices"], declared.metadata["within"]
        descriptor = ParameterDescriptor(
            description=declared.metadata["description"],
            additional_constraints="from {} to {}".format(*within) if within else ", ".join(choices),
            read_only=True,
            dynamic_typing=True,  # the settings check types themselves, and take 2 for 2.0 as ROS would not
        )
        values[declared.name] = node.declare_parameter(declared.name, declared.default, descriptor).value
    # Only a warning, since one file may hold parameters for all of a robot's nodes. rclpy has no public list of them.
    if unknown := [name for name in node._parameter_overrides if not node.has_parameter(name)]:
        node.get_logger().warning(f"ignoring unknown parameter {', '.join(unknown)}: choose from {', '.join(values)}")
    return kind.of(values)
