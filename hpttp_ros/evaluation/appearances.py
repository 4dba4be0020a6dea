"""A recording's frames and forecasts, sorted by body."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.evaluation.bodies import Body, Follower, places_in
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.messages.frame import Frame
from hpttp_ros.skeleton.mapping import JointMapping
from hpttp_ros.tracking.runs import Run, split_into_runs

_AT_ONCE = 64  # frames whose people are placed in one call


class Step(NamedTuple):
    """A frame, and what each method answered to it, by the frame's ids."""

    frame: Frame
    answers: Mapping[str, Mapping[Any, Forecast]]


class Followed(NamedTuple):
    """A step, and the body behind each of its frame's ids."""

    step: Step
    bodies: Mapping[Hashable, Body]


class Appearances(NamedTuple):
    """The N steps that list one body, and the truth in them."""

    body: Body
    listings: Sequence[tuple[Step, Hashable]]  # each with the body's id in it
    stamps: Array  # [N]
    runs: list[Run]

    def answers(self, chosen: Array) -> dict[str, list[Forecast | None]]:
        """By method, at the chosen indices."""
        listings = [self.listings[n] for n in chosen.tolist()]
        methods = self.listings[0][0].answers
        return {method: [step.answers[method].get(key) for step, key in listings] for method in methods}


def follow(steps: Iterable[Step], to_body: JointMapping) -> Iterator[Followed]:
    follower, steps = Follower(), iter(steps)
    while some := list(islice(steps, _AT_ONCE)):
        for step, places in zip(some, places_in([step.frame for step in some], to_body), strict=True):
            yield Followed(step, follower.bodies_in(step.frame, places))


def by_body(followed: Iterable[Followed], to_body: JointMapping) -> Iterator[Appearances]:
    listed = defaultdict(list)
    for step, bodies in followed:
        for key, body in bodies.items():
            listed[body].append((step, key))
    for body, listings in listed.items():
        stamps = np.array([step.frame.stamp for step, _ in listings])
        joints = np.array([step.frame.people[key] for step, key in listings])
        yield Appearances(body, listings, stamps, split_into_runs(stamps, to_body(joints)))
