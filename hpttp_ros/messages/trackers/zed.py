"""Stereolabs ZED: `ObjectsStamped`, which says which of three joint orders it holds."""

from typing import Any

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.trackers.decoder import Decoder, NotSkeletonsError, Sighting
from hpttp_ros.skeleton.layouts import LAYOUTS

PACKAGES = ("zed_msgs", "zed_interfaces")
SLOTS = (70, 34, 18)  # the length of a skeleton's array, from the newest release back
_FORMATS = {0: "zed18", 1: "zed34", 2: "zed38"}
_GUESSING = (2, 3)  # tracking states: searching for someone hidden, and giving up on them
_NO_ID = -1


def definitions(slots: int = SLOTS[0]) -> dict[str, str]:
    return {
        "ObjectsStamped": "std_msgs/Header header; Object[] objects",
        "Object": (
            "string label; int16 label_id; string sublabel; float32 confidence; float32[3] position; "
            "float32[6] position_covariance; float32[3] velocity; bool tracking_available; int8 tracking_state; "
            "int8 action_state; BoundingBox2Di bounding_box_2d; BoundingBox3D bounding_box_3d; "
            "float32[3] dimensions_3d; bool skeleton_available; int8 body_format; "
            "BoundingBox2Df head_bounding_box_2d; BoundingBox3D head_bounding_box_3d; float32[3] head_position; "
            "Skeleton2D skeleton_2d; Skeleton3D skeleton_3d"
        ),
        "BoundingBox2Di": "Keypoint2Di[4] corners",
        "BoundingBox2Df": "Keypoint2Df[4] corners",
        "BoundingBox3D": "Keypoint3D[8] corners",
        "Skeleton2D": f"Keypoint2Df[{slots}] keypoints",
        "Skeleton3D": f"Keypoint3D[{slots}] keypoints",
        "Keypoint2Di": "uint32[2] kp",
        "Keypoint2Df": "float32[2] kp",
        "Keypoint3D": "float32[3] kp",
    }


class Zed(Decoder):
    def _read(self, message: Any) -> Sighting:
        bodies = [one for one in message.objects if one.skeleton_available]
        if message.objects and not bodies:
            raise NotSkeletonsError("the ZED's objects have no skeletons: use its topic body_trk/skeletons")
        seen = [one for one in bodies if one.tracking_state not in _GUESSING]
        ids = [None if one.label_id == _NO_ID else int(one.label_id) for one in seen]
        sighting = Sighting.of(message.header, ids, [self._joints(one) for one in seen])
        return sighting._replace(places=[np.array(one.position, float) for one in seen])

    def _joints(self, body: Any) -> Array:
        layout, slots = _FORMATS.get(body.body_format), body.skeleton_3d.keypoints
        if layout is None or len(slots) < len(LAYOUTS[layout]):
            raise HpttpError(
                f"the ZED's body_format {body.body_format} in {len(slots)} slots is not one that we read: "
                "set its body_tracking.body_format to BODY_18, BODY_34 or BODY_38"
            )
        return self.reordered(np.array([slot.kp for slot in slots[: len(LAYOUTS[layout])]], float), layout)
