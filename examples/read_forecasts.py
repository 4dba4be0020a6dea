"""Prints where each person will be in two seconds."""

from contextlib import suppress

import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import PointCloud2
from sensor_msgs_py import point_cloud2


def on_paths(cloud: PointCloud2) -> None:
    points = point_cloud2.read_points(cloud)
    for person in np.unique(points["person"]):
        path = points[points["person"] == person]
        x, y, radius = (np.interp(2.0, path["t"], path[name]) for name in ("x", "y", "radius"))
        print(f"person {person} in 2 s: within {radius:.2f} m of ({x:.2f}, {y:.2f}) in {cloud.header.frame_id}")


rclpy.init()
node = rclpy.create_node("example_reader")
node.create_subscription(PointCloud2, "forecaster/paths", on_paths, 1)
with suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)
