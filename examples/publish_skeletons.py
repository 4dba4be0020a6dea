"""Publishes someone gliding round a circle. Put your tracker's joints in their place, and the node forecasts them."""

import math
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import PointCloud2, PointField
from sensor_msgs_py import point_cloud2
from std_msgs.msg import Header

FIELDS = [
    PointField(name="x", offset=0, datatype=PointField.FLOAT32, count=1),
    PointField(name="y", offset=4, datatype=PointField.FLOAT32, count=1),
    PointField(name="z", offset=8, datatype=PointField.FLOAT32, count=1),
    PointField(name="person", offset=12, datatype=PointField.UINT32, count=1),
    PointField(name="joint", offset=16, datatype=PointField.UINT8, count=1),
]
# Metres to the left and up, in the order body13: head, then shoulder, elbow, wrist, hip, knee, ankle on each side.
LEFT = [(0.18, 1.45), (0.22, 1.15), (0.22, 0.9), (0.1, 0.95), (0.1, 0.5), (0.1, 0.08)]
BODY = [(0.0, 1.65), *LEFT, *((-left, up) for left, up in LEFT)]
RADIUS, SPEED, PERSON = 3.0, 1.0, 7

rclpy.init()
node = rclpy.create_node("example_tracker")
publisher = node.create_publisher(PointCloud2, "skeletons", 10)


def publish() -> None:
    now = node.get_clock().now()  # a real tracker gives the time of the image, and the camera's frame
    angle = now.nanoseconds / 1e9 * SPEED / RADIUS
    points = [
        ((RADIUS - left) * math.cos(angle), (RADIUS - left) * math.sin(angle), up, PERSON, joint)
        for joint, (left, up) in enumerate(BODY)  # leave out the joints that you cannot see
    ]
    publisher.publish(point_cloud2.create_cloud(Header(stamp=now.to_msg(), frame_id="odom"), FIELDS, points))


node.create_timer(1 / 30, publish)
with suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)
