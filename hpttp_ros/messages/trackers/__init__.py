"""One tracker a file."""

from hpttp_ros.messages.cloud import decode_skeletons

TRACKERS = {"sensor_msgs/msg/PointCloud2": decode_skeletons}
