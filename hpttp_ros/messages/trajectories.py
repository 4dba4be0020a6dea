"""Future poses as a stock `MultiDOFJointTrajectory`."""

from collections.abc import Sequence

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Transform, Vector3
from std_msgs.msg import Header
from trajectory_msgs.msg import MultiDOFJointTrajectory, MultiDOFJointTrajectoryPoint

from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.messages.stamps import stamp_fields

MOMENTS = 6  # evenly spaced, from the present pose to the last


def make_trajectories(forecasts: Sequence[Forecast], header: Header) -> MultiDOFJointTrajectory:
    """Joints are named PERSON/JOINT, as the message has no field for an id."""
    if not forecasts:
        return MultiDOFJointTrajectory(header=header)
    stamps = forecasts[0].stamps
    positions = np.concatenate([forecast.positions for forecast in forecasts], axis=1)
    points = [
        MultiDOFJointTrajectoryPoint(
            transforms=[Transform(translation=Vector3(x=x, y=y, z=z)) for x, y, z in positions[index].tolist()],
            time_from_start=Duration(**stamp_fields(round(stamps[index] - stamps[0], 4))),
        )
        for index in np.unique(np.linspace(0, len(stamps) - 1, MOMENTS).round().astype(int))
    ]
    names = [f"{forecast.person}/{joint}" for forecast in forecasts for joint in forecast.joint_names]
    return MultiDOFJointTrajectory(header=header, joint_names=names, points=points)
