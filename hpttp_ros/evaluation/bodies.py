"""Who is who in the truth. It keeps apart from the forecaster's own tracking, whose mistakes must count as error."""

import math
from collections.abc import Hashable, Sequence
from itertools import count, islice
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from hpttp_ros.messages.frame import Frame
from hpttp_ros.skeleton.mapping import JointMapping
from hpttp_ros.tracking.gates import gate, middle
from hpttp_ros.tracking.resampling import MAX_GAP, TOLERANCE

_REACH = 0.8  # m from one sighting to the next, within which they may be one body whatever their ids
_ID_CREDIT = 0.3  # m by which a sighting under the same id counts as nearer

Places = dict[Hashable, list[float]]  # x and y by a frame's keys, NaN for someone with no joint seen


class Body(NamedTuple):
    number: int
    name: Hashable  # the id under which it was first seen
    since: float  # a stamp less this is the time for which that name has been in view, absences aside


def places_in(frames: Sequence[Frame], to_body: JointMapping) -> list[Places]:
    """Where on the ground everyone is. Many frames take hardly longer than one."""
    everyone = [joints for frame in frames for joints in frame.people.values()]
    places = iter(middle(gate(to_body(np.array(everyone))))[:, :2].tolist() if everyone else [])
    return [dict(zip(frame.people, islice(places, len(frame.people)), strict=True)) for frame in frames]


class Follower:
    """Follows bodies through frames in which ids are missing, change or swap."""

    def __init__(self) -> None:
        self._numbers = count(1)
        self._last: dict[Body, tuple[float, Hashable, list[float]]] = {}  # its stamp, key and place
        self._watched: dict[Hashable, float] = {}  # s, by name

    def bodies_in(self, frame: Frame, places: Places) -> dict[Hashable, Body]:
        """By the frame's keys. Someone who is listed with no joint seen is known only by their id."""
        for body, (stamp, _, _) in list(self._last.items()):
            if frame.jumped or not 0 <= frame.stamp - stamp <= MAX_GAP + TOLERANCE:
                del self._last[body]
                if frame.named and stamp > body.since:
                    self._watched[body.name] = stamp - body.since
        bodies = self._continued(places, _ID_CREDIT if frame.named else 0.0)
        for key, place in places.items():
            if not math.isnan(place[0]):
                bodies[key] = body = bodies.get(key) or self._newcomer(frame, key)
                self._last[body] = frame.stamp, key, place
        return bodies

    def _continued(self, places: Places, credit: float) -> dict[Hashable, Body]:
        if not (places and self._last):
            return {}
        keys, bodies, lasts = list(places), list(self._last), self._last.values()
        cost = [  # in this order, `min` takes the reach for a distance of NaN
            [min(_REACH, math.dist(place, last)) - credit * (key == last_key) for _, last_key, last in lasts]
            for key, place in places.items()
        ]
        rows, columns = linear_sum_assignment(cost)
        return {keys[i]: bodies[j] for i, j in zip(rows.tolist(), columns.tolist(), strict=True) if cost[i][j] < _REACH}

    def _newcomer(self, frame: Frame, key: Hashable) -> Body:
        number = next(self._numbers)
        name = key if frame.named else f"#{number}"
        return Body(number, name, frame.stamp - self._watched.get(name, 0.0))
