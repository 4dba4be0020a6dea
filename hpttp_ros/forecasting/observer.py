"""The half of a step that no model has a part in: from a frame to people's histories, and later to their truth."""

import logging
import math
from collections.abc import Collection, Hashable, Sequence
from numbers import Real
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.forecasting.input_check import InputCheck
from hpttp_ros.forecasting.inputs import Inputs, People, read_robot
from hpttp_ros.forecasting.journal import Journal, Truth
from hpttp_ros.forecasting.straight_lines import straight_lines
from hpttp_ros.models.spec import Spec
from hpttp_ros.tracking.resampling import TOLERANCE, resample_each
from hpttp_ros.tracking.track import Track, expected_places
from hpttp_ros.tracking.tracker import Tracker

LESSONS_PER_SECOND = 8  # closer frames teach nothing new
LAST_STAMP = 1e11  # s; a larger one is in another unit
LATE = 0.25  # s back in time within which a frame is merely out of order, and beyond which the clock has been reset


class Subject(NamedTuple):
    """Someone who is seen in a frame and forecast in full, as they were then."""

    stamp: float
    person: int
    owner: int
    state: Literal["new", "tracked", "coasting"]
    age: float  # s of history
    joints: Array  # [J, 3]
    anchor: Array  # [3]: a float64 place, taken off their history so that float32 is exact enough


class Observation(NamedTuple):
    stamp: float
    persons: dict[Hashable, int]  # everyone tracked, by the caller's id
    subjects: list[Subject]
    histories: Array  # [subjects, T, J, 3]
    crowd: dict[int, Forecast]  # the straight lines of those beyond `max_people`
    serials: range  # the subjects', if their truth is to follow, and otherwise empty
    homework: list[list[Truth]]  # what `take_homework` had left before this frame


class Observer:
    def __init__(self, joint_names: str | Sequence[str], spec: Spec, coast_time: float, max_people: int) -> None:
        self._spec, self._max_people = spec, max_people
        self._inputs, self.input_check = Inputs(joint_names, spec.joint_names), InputCheck(spec.joint_names)
        self._tracker = Tracker(spec.joint_names, coast_time, max(-spec.history_times[0], spec.path_times[-1] + 1))
        self._journal, self._lesson_due = Journal(spec), False
        self._homework: list[list[Truth]] = []
        self._stamp = self._doubted = -math.inf  # of the last frame, and of the last that must not be learned from
        self._bodies: Array = np.empty(0)  # of the last frame, before any gate
        self.tracks: Collection[Track] = ()  # of the last frame

    def step(
        self, stamp: float, people: People, *, robot: ArrayLike | None = None, learn: bool = True
    ) -> Observation | None:
        """Takes what `Forecaster.step` does. None if the frame is skipped."""
        if not isinstance(stamp, (float, Real)):
            raise HpttpError(f"the stamp must be a number of seconds, not {stamp!r}")
        stamp, (ids, bodies), place = float(stamp), self._inputs.read(people), read_robot(robot)
        if not abs(stamp) < LAST_STAMP or TOLERANCE < self._stamp - stamp <= LATE:
            logging.getLogger(__name__).warning("Skipped a frame stamped %s: pass seconds, in order", stamp)
            return None
        if stamp < self._stamp - TOLERANCE:  # no history may hold a frame from the future
            self.reset()
        homework = self.take_homework()
        if not learn:
            self._journal.cut_short(stamp)
            self._doubted = stamp
        self._lesson_due = stamp * LESSONS_PER_SECOND // 1 != self._stamp * LESSONS_PER_SECOND // 1
        self._stamp, self._bodies = stamp, bodies

        by_id = self._tracker.update(stamp, ids, bodies, place)
        self.tracks = by_id.values()
        nearest, others = self._nearest_first(place)
        histories, anchors = self._histories(seen := [track for track in nearest if track.seen_at(stamp)])
        poses = np.array([track.joints[-1] for track in seen])  # a view would keep a whole history alive
        subjects = [
            Subject(stamp, one.number, one.owner, one.state(stamp), stamp - one.stamps[0], pose, anchor)
            for one, pose, anchor in zip(seen, poses, anchors, strict=True)
        ]
        teaches = seen and self._lesson_due and self._beyond_doubt(seen)
        serials = self._journal.note(stamp, seen, anchors) if teaches else range(0)
        persons = {key: track.number for key, track in by_id.items()}
        crowd = straight_lines(stamp, others, self._spec)
        return Observation(stamp, persons, subjects, histories, crowd, serials, homework)

    def take_homework(self) -> list[list[Truth]]:
        """The truth that has arrived, as one list for each time that a lesson fell due."""
        if self._lesson_due:
            self.input_check.look(self._stamp, self._bodies, self.tracks)  # it too can wait until after the answer
            self._homework.append(self._journal.settle(self._stamp))
        homework, self._homework, self._lesson_due = self._homework, [], False
        return homework

    def reset(self) -> None:
        self._homework = self.take_homework()
        if cut_short := self._journal.settle(math.inf):
            self._homework.append(cut_short)
        self._tracker.reset()
        self._stamp = self._doubted = -math.inf
        self.tracks = ()

    def _nearest_first(self, robot: Array | None) -> tuple[list[Track], list[Track]]:
        """Those to forecast in full, and the others. With no robot to be near, the longest known come first."""
        ranked, most = list(self.tracks), self._max_people
        if len(ranked) > most:
            if robot is None:
                ranks = np.array([track.number for track in ranked])
            else:
                ranks = np.linalg.norm(expected_places(ranked, self._stamp) - robot, axis=1)
            ranked = [ranked[index] for index in ranks.argsort()]
        return ranked[:most], ranked[most:]

    def _beyond_doubt(self, tracks: list[Track]) -> bool:
        """Whether every frame that their histories draw on came after the last one not to be learned from."""
        start = self._stamp + self._spec.history_times[0]
        return all(track.stamps[track.index_at(start)] > self._doubted for track in tracks)

    def _histories(self, tracks: list[Track]) -> tuple[Array, Array]:
        """[B, T, J, 3] in float32, and the anchors that have been taken off them."""
        times, joints = self._stamp + self._spec.history_times, len(self._spec.joint_names)
        if not tracks:
            return np.empty((0, len(times), joints, 3), np.float32), np.empty((0, 3))
        histories = resample_each([one.stamps for one in tracks], [one.joints for one in tracks], times, math.inf)
        anchors = np.fmax.reduce(histories[:, -1], axis=1, keepdims=True)
        histories -= anchors.repeat(joints, axis=1)[:, None]  # NumPy is slow to broadcast over three numbers
        return histories.astype(np.float32), anchors[:, 0]
