"""Runs a chore between a node's callbacks, so that no frame waits for it."""

from rclpy.node import Node

from hpttp_ros.errors import HpttpError
from hpttp_ros.forecasting.chores import Chore
from hpttp_ros.nodes.timers import steady_timer

PERIOD = 0.01  # s between a chore's steps


class Errands:
    """One at a time. `problem` tells why the last one failed, if it did."""

    def __init__(self, node: Node) -> None:
        self.problem = ""
        self._chore: Chore | None = None
        self._timer = steady_timer(node, PERIOD, self._advance)
        self._timer.cancel()

    @property
    def busy(self) -> bool:
        return self._chore is not None

    def start(self, chore: Chore) -> None:
        self.finish()
        self._chore = chore
        self._timer.reset()

    def finish(self) -> None:
        while self.busy:
            self._advance()

    def abandon(self) -> None:
        self._chore = None
        self._timer.cancel()

    def _advance(self) -> None:
        try:
            if self._chore:
                next(self._chore)
        except Exception as end:  # whatever went wrong, the robot still needs its forecasts
            told = isinstance(end, (StopIteration, HpttpError, OSError))
            self.problem = str(end) if told else repr(end)
            self.abandon()
