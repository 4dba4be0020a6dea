"""One tracker a file. The same decoder reads its live messages and those in a bag."""

from hpttp_ros.messages.trackers import ros4hri, yolo, zed
from hpttp_ros.messages.trackers.azure_kinect import AzureKinect
from hpttp_ros.messages.trackers.decoder import Decoder
from hpttp_ros.messages.trackers.point_cloud import PointCloud
from hpttp_ros.messages.trackers.pose_array import PoseArray

TRACKERS: dict[str, type[Decoder]] = {
    "sensor_msgs/msg/PointCloud2": PointCloud,
    "geometry_msgs/msg/PoseArray": PoseArray,
    "visualization_msgs/msg/MarkerArray": AzureKinect,
    **{f"{package}/msg/ObjectsStamped": zed.Zed for package in zed.PACKAGES},
    **{f"{package}/msg/DetectionArray": yolo.Yolo for package in yolo.PACKAGES},
    ros4hri.TRACKED: ros4hri.Ros4Hri,
}


def releases_of(package: str) -> list[dict[str, str]]:
    """The text of each .msg file in a tracker's package, by name, for each release that differs, newest first."""
    releases = {
        **dict.fromkeys(zed.PACKAGES, tuple(map(zed.definitions, zed.SLOTS))),
        **dict.fromkeys(yolo.PACKAGES, (yolo.DEFINITIONS,)),
        ros4hri.PACKAGE: (ros4hri.DEFINITIONS,),
    }
    return [{name: text.replace("; ", "\n") for name, text in one.items()} for one in releases.get(package, ())]
