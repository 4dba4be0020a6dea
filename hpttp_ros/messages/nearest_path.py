"""One person's ground path as a stock `Path`."""

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from nav_msgs.msg import Path
from std_msgs.msg import Header

from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.messages.stamps import stamp_fields


def make_path(forecast: Forecast | None, header: Header) -> Path:
    """Each pose is stamped with its own time, and faces the way of travel. For nobody, there are no poses."""
    if forecast is None:
        return Path(header=header)
    half_turns = np.exp(0.5j * np.angle(np.gradient(forecast.path @ [1, 1j])))
    poses = [
        PoseStamped(
            header=Header(stamp=Time(**stamp_fields(stamp)), frame_id=header.frame_id),
            pose=Pose(position=Point(x=x, y=y), orientation=Quaternion(z=half_turn.imag, w=half_turn.real)),
        )
        for stamp, (x, y), half_turn in zip(
            forecast.path_stamps.tolist(), forecast.path.tolist(), half_turns.tolist(), strict=True
        )
    ]
    return Path(header=header, poses=poses)
