"""One look at the scene."""

from collections.abc import Hashable
from typing import Any, NamedTuple, Protocol, TypeVar

from hpttp_ros.arrays import Array

Reply = TypeVar("Reply", covariant=True)


class Viewer(Protocol[Reply]):
    """A `Forecaster`, or its `Observer`."""

    def reset(self) -> None: ...

    def step(self, stamp: float, people: Any, *, robot: Array | None, learn: bool) -> Reply: ...


class Frame(NamedTuple):
    stamp: float  # seconds
    people: dict[Hashable, Array]  # by the tracker's id: [joints, 3] float64, NaN where unseen
    named: bool = True  # if not, the keys are only places in the message
    robot: Array | None = None  # x, y and heading in the fixed frame
    turning: bool = False  # the robot turns so fast that a small error in time is a large one in place
    jumped: bool = False  # the fixed frame has jumped since the last frame
    guessed: bool = False  # some joints are only stand-ins, as for someone whom the tracker placed but gave no joint

    @property
    def doubtful(self) -> bool:
        """Whether nothing should be learned from it: by the forecaster, the trainer or a training on its bag."""
        return self.turning or self.guessed

    def show_to(self, viewer: Viewer[Reply]) -> Reply:
        """The one way in which the node and the evaluator pass it on."""
        if self.jumped:
            viewer.reset()
        people = self.people if self.named else list(self.people.values())
        robot = None if self.robot is None else self.robot[:2]
        return viewer.step(self.stamp, people, robot=robot, learn=not self.doubtful)
