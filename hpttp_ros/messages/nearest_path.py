"""One person's ground path as a stock `Path`."""

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from std_msgs.msg import Header

from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.messages.forecasts import on_ground
from hpttp_ros.messages.spares import Spares, set_positions
from hpttp_ros.messages.stamps import stamp_fields


def make_path(forecast: Forecast | None, header: Header, spares: Spares | None = None) -> Path:
    """Each pose is stamped with its own time, and faces the way of travel. For nobody, there are no poses."""
    if forecast is None:
        return Path(header=header)
    poses = (spares or Spares()).take(PoseStamped, len(forecast.path), "path")
    set_positions((one.pose.position for one in poses), on_ground(forecast.path))
    half_turns = np.exp(0.5j * np.angle(np.gradient(forecast.path @ [1, 1j])))
    for one, stamp, half_turn in zip(poses, forecast.path_stamps.tolist(), half_turns.tolist(), strict=True):
        one.header.stamp, one.header.frame_id = Time(**stamp_fields(stamp)), header.frame_id
        one.pose.orientation.z, one.pose.orientation.w = half_turn.imag, half_turn.real
    return Path(header=header, poses=poses)
