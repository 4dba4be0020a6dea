"""Azure Kinect: a `MarkerArray` with a sphere for each joint, whose id is 100 times the body's plus the joint's."""

from collections import defaultdict
from typing import Any

import numpy as np

from hpttp_ros.messages.trackers.decoder import Decoder, NotSkeletonsError, Sighting
from hpttp_ros.skeleton.layouts import LAYOUTS

_LAYOUT = "azure_kinect32"
_JOINTS = list(range(len(LAYOUTS[_LAYOUT])))
_SPHERE, _ADD = 2, 0


class AzureKinect(Decoder):
    _refusal = ""  # of the last markers; an empty array after those is no proof of an empty room

    def _read(self, message: Any) -> Sighting:
        bodies: dict[int, dict[int, Any]] = defaultdict(dict)
        for marker in message.markers:
            body, joint = divmod(int(marker.id), 100)
            bodies[body][joint] = marker.pose.position
        if bodies:
            self._refusal = _what_is_strange(message.markers, bodies)
        if self._refusal:
            raise NotSkeletonsError(self._refusal)
        if not bodies:
            return Sighting(None, None, {})
        joints = np.array([[(p.x, p.y, p.z) for p in map(body.__getitem__, _JOINTS)] for body in bodies.values()])
        return Sighting.of(message.markers[0].header, list(bodies), list(self.reordered(joints, _LAYOUT)))


def _what_is_strange(markers: Any, bodies: dict[int, dict[int, Any]]) -> str:
    if any(marker.ns or marker.type != _SPHERE or marker.action != _ADD for marker in markers):
        return "these markers are not an Azure Kinect's joints: use its driver's topic body_tracking_data"
    for body in bodies.values():
        if sorted(body) != _JOINTS:
            return (
                f"the markers give a body {len(body)} joints, but an Azure Kinect's has joints 0 to {_JOINTS[-1]}, "
                f"{len(_JOINTS)} in all: use its driver's topic body_tracking_data, with body tracking SDK 1.0 or later"
            )
    return ""
