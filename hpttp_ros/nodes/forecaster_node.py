"""Connects a `Forecaster` to its topics."""

import re
import time
from functools import partial

import torch
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.forecasting.forecaster import Forecaster
from hpttp_ros.messages.cloud import make_cloud
from hpttp_ros.messages.diagnostics import make_diagnostics
from hpttp_ros.messages.forecasts import path_points, pose_points, track_points
from hpttp_ros.messages.frame import Frame
from hpttp_ros.messages.markers import make_markers
from hpttp_ros.messages.stream import SkeletonStream
from hpttp_ros.nodes.health import Health, Report
from hpttp_ros.nodes.parameters import declare_settings
from hpttp_ros.settings import NodeSettings
from hpttp_ros.skeleton.layouts import joint_names_of

# Best effort hears any publisher. A depth of one makes the newest frame win, so delay cannot build up.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
REPORT_PERIOD = 1.0  # seconds
_CLOUDS = {"~/tracks": track_points, "~/forecasts": pose_points, "~/paths": path_points}


class ForecasterNode:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._settings = settings = declare_settings(node, NodeSettings)
        torch.set_num_threads(settings.threads)
        self._forecaster = Forecaster(settings.layout, **settings.for_forecaster())
        self._stream = SkeletonStream(settings.fixed_frame, len(joint_names_of(settings.layout)))
        self._forecasts: list[Forecast] = []
        self._undrawn: Header | None = None  # that of the forecasts, until they have had their turn as markers
        self._counted = 0  # of the stream's lost frames
        self._logged = ""

        self._clouds = [(node.create_publisher(PointCloud2, topic, 10), points) for topic, points in _CLOUDS.items()]
        self._markers = node.create_publisher(MarkerArray, "~/markers", 1)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        node.create_subscription(TFMessage, "/tf", partial(self._on_transforms, False), 100)
        node.create_subscription(TFMessage, "/tf_static", partial(self._on_transforms, True), LATCHED)
        topic = node.create_subscription(PointCloud2, "skeletons", self._on_skeletons, NEWEST).topic_name
        self._health = Health(topic, settings.timeout, time.monotonic())
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # a stopped /clock must not silence the diagnostics
        node.create_timer(1 / settings.marker_rate, self._draw, clock=steady)
        node.create_timer(REPORT_PERIOD, self._report, clock=steady)
        node.get_logger().info(
            f"listening for {settings.layout} on {topic}, to forecast in {settings.fixed_frame} "
            f"on {self._forecaster.device}"
        )

    def _on_transforms(self, static: bool, message: TFMessage) -> None:
        self._stream.add_transforms(message, static)
        self._answer_ready()

    def _on_skeletons(self, message: PointCloud2) -> None:
        self._health.heard(time.monotonic())
        self._stream.add_skeletons(message)
        self._answer_ready()

    def _answer_ready(self) -> None:
        ready = self._stream.pop_stamped()
        self._health.lose(self._stream.lost - self._counted, self._stream.problem)
        self._counted = self._stream.lost
        for stamp, frame in ready:
            try:
                self._answer(frame, Header(stamp=stamp, frame_id=self._settings.fixed_frame))
            except Exception as error:  # whatever one frame provokes, the robot still needs the next
                self._health.lose(1, f"{type(error).__name__}: {error}")

    def _answer(self, frame: Frame, header: Header) -> None:
        self._forecasts = list(self._forecaster.step(frame.stamp, frame.people).values())
        self._undrawn = header
        for publisher, points_of in self._clouds:
            publisher.publish(make_cloud(points_of(self._forecasts), header, PointCloud2, PointField))
        self._health.answered(time.monotonic(), delay=self._node.get_clock().now().nanoseconds / 1e9 - frame.stamp)

    def _draw(self) -> None:
        if self._undrawn is not None and self._markers.get_subscription_count():
            lifetime = self._settings.timeout + 1 / self._settings.marker_rate
            self._markers.publish(make_markers(self._forecasts, self._undrawn, lifetime))
        self._undrawn = None

    def _report(self) -> None:
        report = self._health.report(time.monotonic())
        ours, straight = self._forecaster.live_error() or (None, None)
        values = {
            "rate_hz": report.rate,
            "delay_ms": _thousandths(report.delay),
            "people": "unknown" if report.blind else len(self._forecasts),
            "frames_lost": self._health.lost,
            "device": self._forecaster.device,
            "model": self._settings.checkpoint or "shipped",
            "personalization": self._settings.personalization,
            "error_at_1s_mm": _thousandths(ours),
            "straight_line_error_at_1s_mm": _thousandths(straight),
        }
        header = Header(stamp=self._node.get_clock().now().to_msg())
        name = self._node.get_fully_qualified_name()
        self._diagnostics.publish(make_diagnostics(header, name, report.level, report.summary, values))
        self._log_change(report)

    def _log_change(self, report: Report) -> None:
        situation = re.sub(r"[\d.]+", "", report.summary)  # the same fault at a later time is no news
        if situation == self._logged:
            return
        self._logged = situation
        if report.level == "OK":
            self._node.get_logger().info(report.summary)
        else:
            self._node.get_logger().warning(report.summary)


def _thousandths(value: float | None) -> float | None:
    return None if value is None else 1000 * float(value)
