"""Connects a `Forecaster` to its topics."""

import math
import time
from typing import Any

import torch
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from hpttp_ros.errors import HpttpError, in_words
from hpttp_ros.forecasting.forecaster import Forecaster
from hpttp_ros.messages.frame import Frame
from hpttp_ros.nodes.health import Health
from hpttp_ros.nodes.inputs import Inputs
from hpttp_ros.nodes.managed import ManagedNode
from hpttp_ros.nodes.outputs import Outputs
from hpttp_ros.nodes.parameters import declare_settings
from hpttp_ros.nodes.regulars import Regulars
from hpttp_ros.nodes.site_model import SiteModel
from hpttp_ros.nodes.status import Status
from hpttp_ros.nodes.timers import steady_timer
from hpttp_ros.nodes.watchdog import feed_watchdog
from hpttp_ros.settings import NodeSettings

REPORT_PERIOD = 1.0  # seconds


class ForecasterNode(ManagedNode):
    """In every state but active it is blind, and says so: Nav2 then neither waits for it nor trusts it."""

    _forecaster: Forecaster  # once configured
    _health: Health  # while there are inputs

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.settings = declare_settings(self, NodeSettings)
        self._inputs: Inputs | None = None  # while active
        self._outputs, self._status = Outputs(self, self.settings), Status(self)
        self._site_model, self._regulars = SiteModel(self, self.settings), Regulars(self, self.settings.profile_folder)
        self.create_service(Trigger, "~/reset", self._reset)
        self._plan_timer = steady_timer(self, 1 / self.settings.planner_rate, self._plan)
        steady_timer(self, REPORT_PERIOD, self._report)

    def configure(self) -> None:
        feed_watchdog(0)  # waking a GPU may take any time
        torch.set_num_threads(self.settings.threads)
        forecaster = Forecaster(self.settings.layout, **self.settings.for_forecaster())
        self._regulars.attach(forecaster)
        self._site_model.attach(forecaster)
        self._forecaster = forecaster

    def activate(self) -> None:
        settings = self.settings
        self._inputs = Inputs(self, settings, self._answer)
        self._health = Health(self._inputs.topic, settings.timeout, time.monotonic())
        self.get_logger().info(
            f"listening for {settings.layout} on {self._inputs.topic}, to forecast in {settings.fixed_frame} "
            f"on {self._forecaster.device}"
        )

    def deactivate(self) -> None:
        if self._inputs:
            self._inputs.close()
            self._inputs = None
            self._forecaster.reset()

    def cleanup(self) -> None:
        self._regulars.attach(None)
        self._site_model.attach(None)
        if hasattr(self, "_forecaster"):
            del self._forecaster

    def close(self) -> None:
        """The last words, which Nav2 keeps until another node speaks."""
        feed_watchdog(0)
        self._status.set_healthy(False)
        self._outputs.close()
        self._regulars.attach(None)

    def _answer(self, stamp: Any, frame: Frame) -> None:
        try:
            forecasts = list(frame.show_to(self._forecaster).values())
            self._outputs.answer(forecasts, frame, Header(stamp=stamp, frame_id=self.settings.fixed_frame))
            self._health.answered(time.monotonic(), frame.stamp, delay=self._now() - frame.stamp)
            self._forecaster.study()
        except Exception as error:  # whatever one frame provokes, the robot still needs the next
            self._health.lose(1, in_words(error))
        else:
            self._outputs.draw(self._spare_seconds())

    def _plan(self) -> None:
        if self._look():
            self._outputs.plan(self._now(), doubtful=bool(self._forecaster.problem))
        else:
            self._outputs.plan_blind()
        self._outputs.draw(self._spare_seconds(), just_planned=True)

    def _spare_seconds(self) -> float:
        """Until the next plan is due, or the next frame is expected."""
        to_frame = self._inputs.heard + self._inputs.interval - time.monotonic() if self._inputs else math.inf
        return min(float(self._plan_timer.time_until_next_call()) / 1e9, to_frame)

    def _look(self) -> bool:
        """Whether it sees. With wrong units or axes it does, so people stay obstacles, but it is not healthy."""
        if self._inputs:
            self._health.heard(self._inputs.heard, self._inputs.lost, self._inputs.problem)
        sees = bool(self._inputs) and not self._health.blindness(time.monotonic())
        self._status.set_healthy(sees and not self._forecaster.problem)
        return sees

    def _report(self) -> None:
        feed_watchdog(self.settings.watchdog, REPORT_PERIOD)
        self._look()
        self._site_model.poll()
        self._regulars.poll()
        if not self._inputs:
            self._status.report("ERROR", "blind: not active: configure and activate the node", {"people": "unknown"})
            return
        parts = self._forecaster, self._outputs, self._site_model, self._regulars
        doubts = filter(None, (*(part.problem for part in parts), self._forecaster.device_problem))
        report = self._health.report(time.monotonic(), "; ".join(doubts))
        ours, straight = self._forecaster.live_error() or (None, None)
        values = {
            "rate_hz": report.rate,
            "delay_ms": _thousandths(report.delay),
            "people": "unknown" if report.blind else len(self._outputs.forecasts),
            "frames_lost": self._health.lost,
            "device": self._forecaster.device,
            "model": self._forecaster.settings.checkpoint or "shipped",
            "personalization": self.settings.personalization,
            "error_at_1s_mm": _thousandths(ours),
            "straight_line_error_at_1s_mm": _thousandths(straight),
            "input_problem": self._inputs.problem or None,
            "forecaster_problem": self._forecaster.problem or None,
        }
        self._status.report(report.level, report.summary, values)

    def _reset(self, _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        if not hasattr(self, "_forecaster"):
            return Trigger.Response(success=False, message="there is nothing to forget until the node is configured")
        try:
            self.configure()
        except (HpttpError, OSError) as error:
            return Trigger.Response(success=False, message=str(error))
        return Trigger.Response(success=True, message="forgot every track, and all that was learned")

    def _now(self) -> float:
        return int(self.get_clock().now().nanoseconds) / 1e9


def _thousandths(value: float | None) -> float | None:
    return None if value is None else 1000 * float(value)
