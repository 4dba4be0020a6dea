"""Future poses as a stock `MultiDOFJointTrajectory`."""

from collections.abc import Sequence

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Transform
from std_msgs.msg import Header
from trajectory_msgs.msg import MultiDOFJointTrajectory, MultiDOFJointTrajectoryPoint

from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.messages.spares import Spares, set_positions
from hpttp_ros.messages.stamps import stamp_fields

MOMENTS = 6  # evenly spaced, from the present pose to the last


def make_trajectories(
    forecasts: Sequence[Forecast], header: Header, spares: Spares | None = None
) -> MultiDOFJointTrajectory:
    """Joints are named PERSON/JOINT, as the message has no field for an id."""
    if not forecasts:
        return MultiDOFJointTrajectory(header=header)
    stamps, spares, points = forecasts[0].stamps, spares or Spares(), []
    positions = np.concatenate([forecast.positions for forecast in forecasts], axis=1)
    for index in sorted({round(moment * (len(stamps) - 1) / (MOMENTS - 1)) for moment in range(MOMENTS)}):
        transforms = spares.take(Transform, positions.shape[1], index)
        set_positions((transform.translation for transform in transforms), positions[index])
        elapsed = Duration(**stamp_fields(round(stamps[index] - stamps[0], 4)))
        points.append(MultiDOFJointTrajectoryPoint(transforms=transforms, time_from_start=elapsed))
    names = [f"{forecast.person}/{joint}" for forecast in forecasts for joint in forecast.joint_names]
    return MultiDOFJointTrajectory(header=header, joint_names=names, points=points)
