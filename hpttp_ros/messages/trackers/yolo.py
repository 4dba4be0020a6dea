"""yolo_ros: `DetectionArray`, with COCO's joints numbered from 1, in a frame that is not the header's."""

from typing import Any

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.trackers.decoder import Decoder, NotSkeletonsError, Sighting
from hpttp_ros.skeleton.layouts import LAYOUTS

PACKAGES = ("yolo_msgs", "yolov8_msgs")
DEFINITIONS = {
    "DetectionArray": "std_msgs/Header header; Detection[] detections",
    "Detection": (
        "int32 class_id; string class_name; float64 score; string id; BoundingBox2D bbox; BoundingBox3D bbox3d; "
        "Mask mask; KeyPoint2DArray keypoints; KeyPoint3DArray keypoints3d"
    ),
    "BoundingBox2D": "Pose2D center; Vector2 size",
    "BoundingBox3D": "geometry_msgs/Pose center; geometry_msgs/Vector3 size; string frame_id",
    "Pose2D": "Point2D position; float64 theta",
    "Point2D": "float64 x; float64 y",
    "Vector2": "float64 x; float64 y",
    "Mask": "int32 height; int32 width; Point2D[] data",
    "KeyPoint2DArray": "KeyPoint2D[] data",
    "KeyPoint2D": "int32 id; Point2D point; float64 score",
    "KeyPoint3DArray": "KeyPoint3D[] data; string frame_id",
    "KeyPoint3D": "int32 id; geometry_msgs/Point point; float64 score",
}
_LAYOUT = "coco17"
_COUNT = len(LAYOUTS[_LAYOUT])
_NO_JOINTS = "yolo_ros sees people, but gives no 3D joints: use its topic detections_3d, with use_3d and a pose model"


class Yolo(Decoder):
    def _read(self, message: Any) -> Sighting:
        detected = [one for one in message.detections if one.keypoints3d.data or one.class_name == "person"]
        people = [one for one in detected if one.keypoints3d.data or one.bbox3d.frame_id]
        if detected and not people:
            raise NotSkeletonsError(_NO_JOINTS)
        self.doubt = _NO_JOINTS if people and not any(one.keypoints3d.data for one in people) else ""
        header = message.header
        sighting = Sighting.of(header, [one.id or None for one in people], [self._joints(one) for one in people])
        frame = (people[0].keypoints3d.frame_id or people[0].bbox3d.frame_id) if people else ""
        places = [np.array([p.x, p.y, p.z], float) for p in (one.bbox3d.center.position for one in people)]
        return sighting._replace(frame=frame or header.frame_id, camera=header.frame_id, places=places)

    def _joints(self, detection: Any) -> Array:
        joints = np.full((_COUNT, 3), np.nan)
        for keypoint in detection.keypoints3d.data:
            if not 1 <= keypoint.id <= _COUNT:
                raise HpttpError(
                    f"yolo_ros gives keypoint {keypoint.id}, but COCO's are 1 to {_COUNT}: use a COCO pose model"
                )
            joints[keypoint.id - 1] = keypoint.point.x, keypoint.point.y, keypoint.point.z
        return self.reordered(joints, _LAYOUT)
