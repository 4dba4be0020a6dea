"""The node's voice: forecasts out, each topic at its own pace."""

import math
import time
from collections.abc import Callable, Sequence

import numpy as np
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header
from trajectory_msgs.msg import MultiDOFJointTrajectory
from visualization_msgs.msg import MarkerArray

from hpttp_ros.arrays import Array
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.forecasting.swept import nearest_first, sweep
from hpttp_ros.messages.cloud import make_cloud
from hpttp_ros.messages.costmap import make_costmap, make_free_costmap
from hpttp_ros.messages.forecasts import path_points, pose_points, track_points
from hpttp_ros.messages.frame import Frame
from hpttp_ros.messages.markers import make_markers
from hpttp_ros.messages.nearest_path import make_path
from hpttp_ros.messages.obstacles import blind_ring_points, obstacle_points
from hpttp_ros.messages.spares import Spares
from hpttp_ros.messages.trajectories import make_trajectories
from hpttp_ros.settings import NodeSettings

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
DRAWING_MARGIN = 1.2  # times as long as it last took


class Outputs:
    """Builds a message only while someone listens."""

    def __init__(self, node: Node, settings: NodeSettings) -> None:
        self.forecasts: list[Forecast] = []  # of the newest frame, nearest first
        self._node, self._settings = node, settings
        self._frame, self._header = Frame(-math.inf, {}), Header()
        self._robot_velocity: Array = np.zeros(2)
        self._undrawn, self._drawing_due = False, -math.inf
        self._drawing_takes = 0.0  # seconds, last time
        self._costmap_is_free = False
        self._spares = Spares()

        self._poses, self._paths, self._tracks = (
            node.create_publisher(PointCloud2, topic, 10) for topic in ("~/forecasts", "~/paths", "~/tracks")
        )
        self._nearest_path = node.create_publisher(Path, "~/nearest_path", 10)
        self._obstacles = node.create_publisher(PointCloud2, "~/obstacles", 1)
        self._costmap = node.create_publisher(OccupancyGrid, "~/costmap", LATCHED)
        self._trajectories = node.create_publisher(MultiDOFJointTrajectory, "~/trajectories", 1)
        self._markers = node.create_publisher(MarkerArray, "~/markers", 1)
        self.plan_blind()  # Nav2 waits for a first costmap

    @property
    def problem(self) -> str:
        """What makes the planner outputs unsound, while someone reads them."""
        if self._frame.robot is not None or not any(self._wanted_by_planners()):
            return ""
        return (
            f"TF does not place {self._settings.base_frame!r} in {self._settings.fixed_frame!r}, so the costmap may "
            "miss people near the robot, or trap it: publish that transform, or set base_frame"
        )

    def answer(self, forecasts: Sequence[Forecast], frame: Frame, header: Header) -> None:
        """Publish what answers every frame, and keep the forecasts for the outputs that have a rate."""
        _publish_cloud(self._poses, header, lambda: pose_points(forecasts))  # first, as nothing should delay it
        self._robot_velocity = _robot_velocity(self._frame, frame)
        self.forecasts, self._frame, self._header = nearest_first(forecasts, frame.robot), frame, header
        self._undrawn = True
        _publish_cloud(self._paths, header, lambda: path_points(forecasts))
        _publish_cloud(self._tracks, header, lambda: track_points(forecasts, frame.doubtful))
        if self._nearest_path.get_subscription_count():
            self._nearest_path.publish(make_path(next(iter(self.forecasts), None), header, self._spares))

    def plan(self, now: float, doubtful: bool = False) -> None:
        """Publish the space that people sweep from `now`, on the clock of the stamps. Doubt also slows the robot."""
        obstacles_wanted, costmap_wanted = self._wanted_by_planners()
        if not costmap_wanted:
            self._free_costmap()  # it is latched, and whoever comes next must not get old cells
        if not (obstacles_wanted or costmap_wanted):
            return
        swept, robot = sweep(self.forecasts, now, self._settings), self._frame.robot
        if robot is not None:
            robot = robot[:2] + self._robot_velocity * max(now - self._frame.stamp, 0.0)
        if obstacles_wanted:
            points = obstacle_points(swept, robot, self._settings.robot_radius)
            if doubtful and robot is not None:
                points = np.concatenate([points, blind_ring_points(self._settings.robot_radius, robot)])
            self._obstacles.publish(make_cloud(points, self._header, PointCloud2, PointField))
        if costmap_wanted:
            self._costmap.publish(make_costmap(swept, robot, self._header, self._settings))
            self._costmap_is_free = False

    def plan_blind(self) -> None:
        """Slow the robot, and leave no old cells to trap it."""
        if self._obstacles.get_subscription_count():
            ring, header = blind_ring_points(self._settings.robot_radius), self._header_now(self._settings.base_frame)
            self._obstacles.publish(make_cloud(ring, header, PointCloud2, PointField))
        self._free_costmap()

    def draw(self, spare: float = math.inf, just_planned: bool = False) -> None:
        """Publish the outputs that are slow to build, if they fit the `spare` seconds until the next frame or plan.

        Where they never do, they come a little late and just after a plan, when the next is furthest off.
        """
        settings, now, period = self._settings, time.monotonic(), 1 / self._settings.marker_rate
        overdue = just_planned and now > self._drawing_due + period
        if (
            not self._undrawn
            or now < self._drawing_due
            or (spare < DRAWING_MARGIN * self._drawing_takes and not overdue)
        ):
            return
        self._undrawn, self._drawing_due = False, max(self._drawing_due + period, now + period / 2)
        near, far = self.forecasts[: settings.max_drawn], self.forecasts[settings.max_drawn :]
        if self._trajectories.get_subscription_count():
            self._trajectories.publish(make_trajectories(near, self._header, self._spares))
        if self._markers.get_subscription_count():
            self._markers.publish(make_markers(near, self._header, settings.timeout + period, far, self._spares))
        self._drawing_takes = time.monotonic() - now

    def close(self) -> None:
        self.plan_blind()
        self._costmap.wait_for_all_acked(Duration(seconds=1))

    def _wanted_by_planners(self) -> tuple[int, int]:
        return self._obstacles.get_subscription_count(), self._costmap.get_subscription_count()

    def _free_costmap(self) -> None:
        if not self._costmap_is_free:
            self._costmap.publish(make_free_costmap(self._header_now(self._settings.fixed_frame)))
            self._costmap_is_free = True

    def _header_now(self, frame_id: str) -> Header:
        return Header(stamp=self._node.get_clock().now().to_msg(), frame_id=frame_id)


def _publish_cloud(publisher: Publisher, header: Header, points: Callable[[], Array]) -> None:
    if publisher.get_subscription_count():
        publisher.publish(make_cloud(points(), header, PointCloud2, PointField))


def _robot_velocity(before: Frame, after: Frame) -> Array:
    if before.robot is None or after.robot is None or after.jumped or after.stamp - before.stamp < 1e-3:
        return np.zeros(2)
    return np.asarray((after.robot[:2] - before.robot[:2]) / (after.stamp - before.stamp))
