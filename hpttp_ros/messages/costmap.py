"""Swept space as the graded cost of `~/costmap`."""

import math
from array import array

import numpy as np
from geometry_msgs.msg import Point, Pose
from nav_msgs.msg import MapMetaData, OccupancyGrid
from std_msgs.msg import Header

from hpttp_ros.arrays import Array
from hpttp_ros.forecasting.swept import Sweep, lethal_cells
from hpttp_ros.settings import PlannerSettings

LETHAL = 100
BODY_RADIUS = 0.3  # m around the path, within which the cost is at its peak
GRADED_PEOPLE = 30  # the nearest; the others are only lethal cells, which cost little to draw
_PEAK_TIMES, _PEAKS = (0.0, 3.0), (90, 30)  # seconds from now, and the cost on the path then
_LEAST_FRINGE = 0.2  # m beyond the body over which the cost fades, however sure the forecast
_BATCH = 32  # discs worked out at once; so few stay in the cache
_STRIDES = 6  # the grid follows the robot by this fraction of its side, since Nav2 logs every move


def make_costmap(swept: Sweep, robot: Array | None, header: Header, settings: PlannerSettings) -> OccupancyGrid:
    """A square around the robot, or without one around the first person. `swept` has the nearest people first."""
    resolution = settings.costmap_resolution
    side = round(settings.costmap_size / resolution)
    centre = robot[:2] if robot is not None else swept.paths[0, 0] if len(swept.paths) else np.zeros(2)
    stride = side // _STRIDES
    corner = np.rint(centre / resolution / stride).astype(int) * stride - side // 2  # in cells

    costs = _graded(swept, corner, side, resolution)
    columns, rows = lethal_cells(swept, robot, settings.robot_radius, resolution) - corner[:, None]
    inside = (np.minimum(columns, rows) >= 0) & (np.maximum(columns, rows) < side)
    costs[rows[inside], columns[inside]] = LETHAL
    return _grid(costs, corner * resolution, resolution, header)


def make_free_costmap(header: Header) -> OccupancyGrid:
    """Coarse and 20 km wide: Humble's layer clears only what a grid covers, and the robot may be anywhere."""
    return _grid(np.zeros((20, 20), np.int8), np.full(2, -10_000.0), 1000.0, header)


def _graded(swept: Sweep, corner: Array, side: int, resolution: float) -> Array:
    """The highest cost in each cell, of a disc for each moment of each path."""
    centres = swept.paths[:GRADED_PEOPLE] / resolution - corner  # in cells, as are all lengths here
    fringes = np.fmax(swept.radius[:GRADED_PEOPLE], _LEAST_FRINGE) / resolution
    peaks = np.broadcast_to(np.interp(swept.times, _PEAK_TIMES, _PEAKS), fringes.shape)
    reaches = BODY_RADIUS / resolution + fringes
    width = 2 * math.ceil(reaches.max(initial=0)) + 1  # of the square around a disc
    starts = np.floor(centres) - width // 2
    shown = ((starts > -width) & (starts < side)).all(axis=-1)
    offsets = (starts - centres)[shown][..., None] + np.arange(0.5, width)  # [discs, 2, width]
    squares = np.square(offsets, dtype=np.float32)
    shapes = np.array([reaches, peaks / fringes, peaks], np.float32)[:, shown, None, None]
    places = (starts[shown] + width).astype(int).tolist()

    costs = np.zeros((side + 2 * width,) * 2, np.float32)  # with a margin, so that no disc is cut
    for first in range(0, len(places), _BATCH):
        batch = slice(first, first + _BATCH)
        for (x, y), disc in zip(places[batch], _discs(squares[batch], *shapes[:, batch]), strict=True):
            under = costs[y : y + width, x : x + width]
            np.maximum(under, disc, out=under)
    return costs[width:-width, width:-width].astype(np.int8)


def _discs(squares: Array, reaches: Array, slopes: Array, peaks: Array) -> Array:
    """[discs, rows, columns], from the squares of the columns' and the rows' distances to each centre."""
    discs = squares[:, 0, None] + squares[:, 1, :, None]
    np.subtract(reaches, np.sqrt(discs, out=discs), out=discs)
    discs *= slopes
    return np.asarray(np.minimum(discs, peaks, out=discs))


def _grid(costs: Array, corner: Array, resolution: float, header: Header) -> OccupancyGrid:
    x, y = corner.tolist()
    origin = Pose(position=Point(x=x, y=y))
    info = MapMetaData(resolution=float(resolution), width=len(costs), height=len(costs), origin=origin)
    grid = OccupancyGrid(header=header, info=info)
    grid.data = array("b", costs.tobytes())  # rclpy checks anything but an array cell by cell
    return grid
