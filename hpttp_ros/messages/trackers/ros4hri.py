"""ROS4HRI (REP-155): an `IdsList` says who is there, and their joints are frames on TF."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.trackers.decoder import Decoder, Sighting
from hpttp_ros.messages.transforms import HISTORY, TransformBuffer
from hpttp_ros.skeleton.layouts import BODY13

PACKAGE = "hri_msgs"
TRACKED = f"{PACKAGE}/msg/IdsList"
DEFINITIONS = {"IdsList": "std_msgs/Header header; string[] ids"}
# Seconds for which a frame waits for a limb. A newcomer's come long after their id, and must not hold up everyone.
LATE_LIMB, NEW_LIMB = 0.3, 0.1
LINKS = [joint.replace("left_", "l_").replace("right_", "r_") for joint in BODY13]
_NO_FRAMES = (
    "ROS4HRI lists ids, but TF has no frame body_<id>, or no limbs, at that time: "
    "use the topic /humans/bodies/tracked, from a detector that publishes bodies on TF"
)


class Ros4Hri(Decoder):
    def __init__(self, joint_names: tuple[str, ...]) -> None:
        super().__init__(joint_names)
        self._last_listed: dict[Hashable, float] = {}

    def _read(self, message: Any) -> Sighting:
        unseen = np.full((len(self.joint_names), 3), np.nan)
        return Sighting(message.header.stamp, None, dict.fromkeys(message.ids, unseen))

    def complete(self, sighting: Sighting, transforms: TransformBuffer, stamp: float, waited: float) -> Sighting:
        self._last_listed |= dict.fromkeys(sighting.people, stamp)
        self._forget_departed(transforms, stamp)
        if not sighting.people:
            return sighting
        camera = next(filter(None, (transforms.parent(f"body_{key}") for key in sighting.people)), "")
        bodies = np.array([_joints(transforms, camera, key, stamp, waited) for key in sighting.people])
        places = [_origin(transforms, camera, f"body_{key}", stamp) for key in sighting.people]
        if np.isnan(bodies).all() and np.isnan(places).all():
            raise HpttpError(_NO_FRAMES)
        people = dict(zip(sighting.people, self.reordered(bodies, "body13"), strict=True))
        return sighting._replace(frame=camera, people=people, places=places)

    def _forget_departed(self, transforms: TransformBuffer, stamp: float) -> None:
        # Not at once: static links are sent only once, and an id may be missing from just one list.
        for key in [key for key, listed in self._last_listed.items() if abs(stamp - listed) > HISTORY]:
            del self._last_listed[key]
            transforms.forget_trees({f"{link}_{key}" for link in ("body", "waist", "torso", *LINKS)})


def _joints(transforms: TransformBuffer, camera: str, key: Hashable, stamp: float, waited: float) -> Array:
    joints = np.full((len(LINKS), 3), np.nan)
    for index, link in enumerate(LINKS):
        joints[index] = _origin(transforms, camera, f"{link}_{key}", stamp)
        if math.isnan(joints[index, 0]) and waited < (LATE_LIMB if transforms.parent(f"{link}_{key}") else NEW_LIMB):
            raise HpttpError(_NO_FRAMES)
    return joints


def _origin(transforms: TransformBuffer, camera: str, frame: str, stamp: float) -> Array:
    pose = transforms.find(camera, frame, stamp)
    return np.full(3, np.nan) if pose is None else pose[:3, 3]


def lists_other_than_bodies(topic: str, message_type: str) -> bool:
    """Faces, voices and persons are listed in the same type."""
    return message_type == TRACKED and "bodies" not in topic.split("/")
