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
        self._heard = self._answered = self._advanced = -math.inf
        self._stamp = math.nan
        self._reported = now
        self._delays: list[float] = []
        self._last_delay = 0.0
        self._lost_before = self._lost_by_inputs = 0
        self._why_lost = self._input_problem = ""

    def heard(self, when: float, lost: int = 0, problem: str = "") -> None:
        """Take the state of the inputs: their last message, all that they have lost, and what is wrong with them."""
        self.lose(lost - self._lost_by_inputs, problem)
        self._heard, self._lost_by_inputs, self._input_problem = when, lost, problem

    def answered(self, now: float, stamp: float, delay: float) -> None:
        if stamp != self._stamp:
            self._advanced = now
        self._answered, self._stamp, self._last_delay = now, stamp, delay
        self._delays.append(delay)

    def lose(self, count: int, problem: str) -> None:
        if count:
            self.lost += count
            self._why_lost = problem

    def blindness(self, now: float) -> str:
        """Why the node cannot see, with the cure. Empty while it can."""
        if now - self._heard > self._timeout:
            cure = self._input_problem if self._heard == -math.inf else ""
            return f"nothing arrives on {self._topic}: {cure or 'start the tracker, or remap skeletons to it'}"
        if now - self._answered > self._timeout:
            return self._why_lost or self._input_problem or "waiting for TF"
        stale = abs(self._last_delay) > self._timeout
        if self._advanced < self._answered and (stale or now - self._advanced > self._timeout):
            return "the stamps are frozen: have the tracker stamp each frame with the time of its image"
        if stale:
            return (
                f"frames are stamped {abs(self._last_delay):.1f} s {'behind' if self._last_delay > 0 else 'ahead of'} "
                "the node's clock: synchronise the clocks, and set use_sim_time only if /clock is published"
            )
        return ""

    def report(self, now: float, doubt: str = "") -> Report:
        """How things have gone since the last report. `doubt` is what looks wrong with the frames that come."""
        delays, seconds = self._delays, now - self._reported
        report = Report(*self._verdict(now, doubt), len(delays) / seconds, median(delays) if delays else None)
        self._delays, self._reported, self._lost_before = [], now, self.lost
        return report

    def _verdict(self, now: float, doubt: str) -> tuple[Level, str]:
        if cause := self.blindness(now):
            return "ERROR", f"blind: {cause}"
        problem = self._why_lost if self.lost > self._lost_before else self._input_problem
        if problem or doubt:
            return "WARN", "; ".join(filter(None, (problem, doubt)))
        return "OK", "forecasting"
