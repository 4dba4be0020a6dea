"""Who is who in the truth. It keeps apart from the forecaster's own tracking, whose mistakes must count as error."""

from collections.abc import Hashable
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from hpttp_ros.arrays import Array
from hpttp_ros.messages.frame import Frame
from hpttp_ros.skeleton.mapping import JointMapping
from hpttp_ros.tracking.gates import gate, middle
from hpttp_ros.tracking.resampling import MAX_GAP, TOLERANCE

_REACH = 0.8  # m from one sighting to the next, within which they may be one body whatever their ids
_ID_CREDIT = 0.3  # m by which a sighting under the same id counts as nearer


class Body(NamedTuple):
    number: int
    name: Hashable  # the id under which it was first seen
    since: float  # a stamp less this is the time for which that name has been in view, absences aside


class _Sighting(NamedTuple):
    stamp: float
    key: Hashable
    place: Array


class Follower:
    """Follows bodies through frames in which ids are missing, change or swap."""

    def __init__(self, to_body: JointMapping) -> None:
        self._to_body, self._numbers = to_body, count(1)
        self._last: dict[Body, _Sighting] = {}
        self._watched: dict[Hashable, float] = {}  # s, by name

    def bodies_in(self, frame: Frame) -> dict[Hashable, Body]:
        """By the frame's keys. Someone who is listed with no joint seen is known only by their id."""
        for body, last in list(self._last.items()):
            if frame.jumped or not 0 <= frame.stamp - last.stamp <= MAX_GAP + TOLERANCE:
                del self._last[body]
                if frame.named and last.stamp > body.since:
                    self._watched[body.name] = last.stamp - body.since
        if not frame.people:
            return {}
        places = middle(gate(self._to_body(np.array(list(frame.people.values())))))[:, :2]
        bodies = self._continued(frame, places)
        for key, place in zip(frame.people, places, strict=True):
            if not np.isnan(place).any():
                bodies[key] = bodies.get(key) or self._newcomer(frame, key)
                self._last[bodies[key]] = _Sighting(frame.stamp, key, place)
        return bodies

    def _continued(self, frame: Frame, places: Array) -> dict[Hashable, Body]:
        if not self._last:
            return {}
        keys, bodies = list(frame.people), list(self._last)
        _, last_keys, last_places = zip(*self._last.values(), strict=True)
        cost = np.fmin(np.linalg.norm(places[:, None] - np.array(last_places), axis=-1), _REACH)
        if frame.named:
            cost -= _ID_CREDIT * np.array([[key == last for last in last_keys] for key in keys])
        return {keys[i]: bodies[j] for i, j in zip(*linear_sum_assignment(cost), strict=True) if cost[i, j] < _REACH}

    def _newcomer(self, frame: Frame, key: Hashable) -> Body:
        number = next(self._numbers)
        name = key if frame.named else f"#{number}"
        return Body(number, name, frame.stamp - self._watched.get(name, 0.0))
