"""`PoseArray`: a pose for each joint of the layout, one person after another, with no ids."""

from typing import Any

import numpy as np

from hpttp_ros.messages.trackers.decoder import Decoder, NotSkeletonsError, Sighting


class PoseArray(Decoder):
    def _read(self, message: Any) -> Sighting:
        count = len(self.joint_names)
        if len(message.poses) % count:
            raise NotSkeletonsError(
                f"the PoseArray's {len(message.poses)} poses are not whole bodies of the layout's {count} joints: "
                "set layout to the tracker's joint order, and send unseen joints as NaN"
            )
        points = [(pose.position.x, pose.position.y, pose.position.z) for pose in message.poses]
        bodies = list(np.array(points, float).reshape(-1, count, 3))
        return Sighting.of(message.header, [None] * len(bodies), bodies)
