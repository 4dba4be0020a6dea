"""A small sampling planner for a round robot in a corridor along x. All it knows of people is the `~/costmap`."""

from itertools import product

import numpy as np
from nav_msgs.msg import OccupancyGrid

CORRIDOR_WIDTH, ROBOT_RADIUS = 2.4, 0.3  # m
TOP_SPEED, SIDE_SPEED, ACCELERATION = 0.6, 0.5, 1.5  # m/s along and across the corridor; m/s²
PERIOD = 0.1  # s between plans
LETHAL = 100
SPEEDS, LANES = np.array(list(product(np.linspace(0, TOP_SPEED, 4), np.linspace(-0.85, 0.85, 9)))).T  # the samples
TIMES = np.arange(0.25, 2.6, 0.25)  # s ahead at which each sample is checked
OUTLINE = np.append((ROBOT_RADIUS + 0.05) * np.exp(2j * np.pi * np.arange(12) / 12), 0)


def plan(costmap: OccupancyGrid, place: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """The velocity for the next period: towards the best of a few speeds, each with a lane to move over to."""
    sideways = np.clip((LANES - place[1])[:, None], -SIDE_SPEED * TIMES, SIDE_SPEED * TIMES)
    tracks = complex(*place) + SPEEDS[:, None] * TIMES + 1j * sideways
    costs = costs_at(costmap, tracks[..., None] + OUTLINE) / LETHAL  # [samples, times, outline]
    scores = (
        5.0 * ((costs >= 1).any(axis=2) / TIMES).mean(axis=1)  # a hit is worse the sooner it comes
        + 4.0 * costs.mean(axis=(1, 2))
        + 1.0 * (1 - SPEEDS / TOP_SPEED)
        + 0.1 * abs(LANES - place[1])
        + 0.05 * abs(LANES)
    )
    best = scores.argmin()
    wanted = np.array([SPEEDS[best], sideways[best, 0] / TIMES[0]])
    return velocity + np.clip(wanted - velocity, -ACCELERATION * PERIOD, ACCELERATION * PERIOD)


def costs_at(costmap: OccupancyGrid, places: np.ndarray) -> np.ndarray:
    """The cost at each place, given as x + iy. Beyond the grid it is that at the edge."""
    info = costmap.info
    cells = (places - complex(info.origin.position.x, info.origin.position.y)) / info.resolution
    grid = np.frombuffer(costmap.data, np.int8).reshape(info.height, info.width)
    return grid[cells.imag.astype(int).clip(0, info.height - 1), cells.real.astype(int).clip(0, info.width - 1)]
