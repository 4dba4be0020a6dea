"""Whether the node can see, and if not, why."""

import math
from statistics import median
from typing import NamedTuple

from hpttp_ros.messages.diagnostics import Level


class Report(NamedTuple):
    level: Level
    summary: str
    rate: float  # frames answered a second, since the last report
    delay: float | None  # the median of their seconds from stamp to answer

    @property
    def blind(self) -> bool:
        return self.level == "ERROR"


class Health:
    """Each `now` is in steady seconds, which go on when a simulation's clock or a bag's has stopped."""

    def __init__(self, topic: str, timeout: float, now: float) -> None:
        self.lost = 0  # frames heard but never answered
        self._topic, self._timeout = topic, timeout
        self._heard = self._answered = -math.inf
        self._reported = now
        self._delays: list[float] = []
        self._last_delay = 0.0
        self._lost_before = 0
        self._problem = ""

    def heard(self, now: float) -> None:
        self._heard = now

    def answered(self, now: float, delay: float) -> None:
        self._answered, self._last_delay = now, delay
        self._delays.append(delay)

    def lose(self, count: int, problem: str) -> None:
        if count:
            self.lost += count
            self._problem = problem

    def report(self, now: float) -> Report:
        """How things have gone since the last report."""
        delays, seconds = self._delays, now - self._reported
        report = Report(*self._verdict(now), len(delays) / seconds, median(delays) if delays else None)
        self._delays, self._reported, self._lost_before = [], now, self.lost
        return report

    def _verdict(self, now: float) -> tuple[Level, str]:
        if now - self._heard > self._timeout:
            return "ERROR", f"blind: nothing arrives on {self._topic}: start the tracker, or remap skeletons to it"
        if now - self._answered > self._timeout:
            return "ERROR", f"blind: {self._problem or 'waiting for TF'}"
        if abs(self._last_delay) > self._timeout:
            side = "behind" if self._last_delay > 0 else "ahead of"
            return "ERROR", (
                f"blind: frames are stamped {abs(self._last_delay):.1f} s {side} the node's clock: synchronise the "
                "clocks, and set use_sim_time only if /clock is published"
            )
        if self.lost > self._lost_before:
            return "WARN", f"losing frames: {self._problem}"
        return "OK", "forecasting"
