"""The points of `~/obstacles`: the space that people sweep soon, or a sign that we cannot see."""

import numpy as np
from numpy.typing import ArrayLike

from hpttp_ros.arrays import Array
from hpttp_ros.forecasting.swept import Sweep, distinct, lethal_cells
from hpttp_ros.messages.cloud import XYZ, make_points

SPACING = 0.1  # m
HEIGHT = 0.3  # m; within the band that each of Nav2's consumers reads by default
RING_GAP = 0.5  # m outside the robot: inside a slowdown zone, and outside a stop zone
RING_HEIGHT = 2.5  # m; the collision monitor is set to read this high and the costmap layers are not


def obstacle_points(swept: Sweep, robot: Array | None, robot_radius: float) -> Array:
    cells = distinct(lethal_cells(swept, robot, robot_radius, SPACING).T)
    return _at_height((cells + 0.5) * SPACING, HEIGHT)


def blind_ring_points(robot_radius: float, robot: ArrayLike = (0.0, 0.0)) -> Array:
    """Around the robot. Silence would not slow it: Humble's collision monitor drives on, and Jazzy's stops."""
    angles = np.linspace(0, 2 * np.pi, 36, endpoint=False)
    ring = (robot_radius + RING_GAP) * np.column_stack([np.cos(angles), np.sin(angles)])
    return _at_height(np.add(ring, robot), RING_HEIGHT)


def _at_height(places: Array, height: float) -> Array:
    return make_points(XYZ, np.column_stack([places, np.full(len(places), height)]))
