"""Connects a `FrontEnd` to its topics."""

import math
import time
from array import array
from collections.abc import Mapping
from statistics import median
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2, PointField

from hpttp_ros.errors import in_words
from hpttp_ros.messages.camera_stream import CameraStream, points_of
from hpttp_ros.messages.cloud import make_cloud
from hpttp_ros.messages.diagnostics import Level
from hpttp_ros.nodes.camera_inputs import CameraInputs
from hpttp_ros.nodes.parameters import declare_settings
from hpttp_ros.nodes.status import Diagnostics
from hpttp_ros.nodes.timers import steady_timer
from hpttp_ros.nodes.watchdog import feed_watchdog
from hpttp_ros.vision.camera.drawing import draw_people
from hpttp_ros.vision.camera.front_end import FrontEnd, Person
from hpttp_ros.vision.camera.settings import EstimatorNodeSettings
from hpttp_ros.vision.camera.shot import Shot

REPORT_PERIOD = 1.0  # seconds


class EstimatorNode(Node):  # type: ignore[misc]
    """An empty cloud means that nobody is in view. When it cannot see it is silent, which blinds the forecaster."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.settings = declare_settings(self, EstimatorNodeSettings)
        self._stream, self._front_end = CameraStream(self.settings), FrontEnd(self.settings)
        self._skeletons = self.create_publisher(PointCloud2, "skeletons", 10)
        self._debug = self.create_publisher(Image, "~/debug_image", 1)
        self._inputs, self._diagnostics = CameraInputs(self, self._take), Diagnostics(self)
        self._answered = self._drawn = self._faulted = -math.inf
        self._reported = time.monotonic()
        self._durations: list[float] = []  # of the frames answered since the last report
        self._fault, self._people = "", 0
        steady_timer(self, REPORT_PERIOD, self._report)

    def close(self) -> None:
        feed_watchdog(0)
        self._front_end.close()

    def _take(self, kind: str, message: Any) -> None:
        started = time.monotonic()
        try:
            if not (pair := self._stream.add(kind, message)):
                return
            header, shot = pair
            people = self._front_end.step(shot)
        except Exception as error:  # whatever one frame provokes, the robot still needs the next
            self._fault, self._faulted = in_words(error), started
            return
        self._skeletons.publish(make_cloud(points_of(people), header, PointCloud2, PointField))
        self._answered, self._people = time.monotonic(), len(people)
        self._durations.append(self._answered - started)
        if self._debug.get_subscription_count() and started - self._drawn >= 1 / self.settings.debug_rate:
            self._drawn = started
            self._draw(header, shot, people)

    def _draw(self, header: Any, shot: Shot, people: Mapping[int, Person]) -> None:
        (height, width, _), data = shot.colour.shape, array("B", draw_people(shot.colour, people).tobytes())
        self._debug.publish(
            Image(header=header, height=height, width=width, encoding="rgb8", step=3 * width, data=data)
        )

    def _report(self) -> None:
        feed_watchdog(self.settings.watchdog, REPORT_PERIOD)
        now, estimators = time.monotonic(), self._front_end.estimators
        level, summary = self._verdict(now)
        values = {
            "rate_hz": len(self._durations) / (now - self._reported),
            "frame_ms": 1000 * median(self._durations) if self._durations else None,
            "people": "unknown" if level == "ERROR" else self._people,
            "model": self.settings.checkpoint or "detector",
        }
        if estimators and self.settings.personalize:
            values |= {"personalization_steps": estimators.steps, "steps_undone": estimators.undone}
        self._diagnostics.report(level, summary, values)
        self._durations, self._reported = [], now

    def _verdict(self, now: float) -> tuple[Level, str]:
        timeout, estimators = self.settings.timeout, self._front_end.estimators
        fault = self._fault if now - self._faulted < max(timeout, REPORT_PERIOD) else ""
        if now - self._answered > timeout:
            cause = fault or self._inputs.silence(timeout) or self._stream.why_unpaired
            return "ERROR", f"blind: {cause or 'waiting for a colour image and its depth'}"
        doubts = (fault, self._stream.doubt, self._front_end.doubt, estimators.problem if estimators else "")
        summary = "; ".join(filter(None, doubts))
        return ("WARN", summary) if summary else ("OK", "estimating")
