"""The whole method: skeletons in, forecasts out, better the longer it watches."""

import logging
import math
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.forecasting.calibration import Calibration, group_of
from hpttp_ros.forecasting.chores import Chore, Result, finish, in_background
from hpttp_ros.forecasting.coasting import coast
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.forecasting.input_check import InputCheck
from hpttp_ros.forecasting.inputs import Inputs, People, read_robot
from hpttp_ros.forecasting.journal import Batch, Journal
from hpttp_ros.forecasting.live_error import LiveError
from hpttp_ros.forecasting.model import Model
from hpttp_ros.forecasting.straight_lines import straight_lines
from hpttp_ros.forecasting.unpacking import unpack
from hpttp_ros.models.devices import choose_device
from hpttp_ros.personalization.interface import Personalization
from hpttp_ros.settings import ForecasterSettings
from hpttp_ros.tracking.resampling import TOLERANCE, resample
from hpttp_ros.tracking.track import Track, expected_places
from hpttp_ros.tracking.tracker import Tracker

LESSONS_PER_SECOND = 8  # closer frames teach nothing new
SPARE_CALIBRATIONS = 100  # kept for people who may return, where each has their own
LAST_STAMP = 1e11  # s; a larger one is in another unit
LATE = 0.25  # s back in time within which a frame is merely out of order, and beyond which the clock has been reset


class Forecaster:
    """Forecasts poses and ground paths.

    `joint_names` are the joints that you will pass, or the name of a layout such as "coco17". The keywords are the
    fields of `ForecasterSettings`.
    """

    def __init__(self, joint_names: str | Sequence[str], **settings: Any) -> None:
        if not isinstance(checkpoint := settings.get("checkpoint"), str):
            settings["checkpoint"] = os.fspath(checkpoint) if isinstance(checkpoint, os.PathLike) else checkpoint or ""
        self.settings = ForecasterSettings.of(settings)
        self.device_problem = ""  # why it is on the CPU, if its GPU has failed
        try:
            self._model = Model(self.settings, device := choose_device(self.settings.device))
        except RuntimeError as error:
            self._model = self._model_on_cpu(device, error)
        self.spec = spec = self._model.spec
        self.joint_names = spec.joint_names
        self._inputs = Inputs(joint_names, spec.joint_names)
        self._input_check = InputCheck(spec.joint_names)
        seconds_kept = max(-spec.history_times[0], spec.path_times[-1] + 1)
        self._tracker = Tracker(spec.joint_names, self.settings.coast_time, seconds_kept)
        self._journal, self._live_error = Journal(spec), LiveError(spec)
        self._calibrations = lru_cache(self.settings.max_people + SPARE_CALIBRATIONS)(lambda _: Calibration(spec))
        self._stamp = self._doubted = -math.inf  # of the last frame, and of the last that must not be learned from
        self._latest: dict[Track, Forecast] = {}  # what each track would coast from
        self._answer: dict[Hashable, Forecast] = {}

    @torch.inference_mode()
    def step(
        self, stamp: float, people: People, *, robot: ArrayLike | None = None, learn: bool = True
    ) -> dict[Any, Forecast]:
        """Take one frame, and forecast everyone who is tracked, seen in it or not.

        `stamp` is in seconds. `people` holds a [joints, 3] array each, in metres with z up and NaN where unseen: by
        id, or as a list. The result has the same ids, or the places in the list. `robot` is the robot's x and y in
        that frame. With `learn=False` the frame is forecast from, but nothing is ever learned from it.
        """
        if not isinstance(stamp, Real):
            raise HpttpError(f"the stamp must be a number of seconds, not {stamp!r}")
        stamp, (ids, bodies), place = float(stamp), self._inputs.read(people), read_robot(robot)
        if not abs(stamp) < LAST_STAMP or TOLERANCE < self._stamp - stamp <= LATE:
            logging.getLogger(__name__).warning("Skipped a frame stamped %s: pass seconds, in order", stamp)
            return self._answer_copy()
        if stamp < self._stamp - TOLERANCE:  # no history may hold a frame from the future
            self.reset()
        if not learn:
            self._journal.cut_short(stamp)
            self._doubted = stamp
        lesson_due = stamp * LESSONS_PER_SECOND // 1 != self._stamp * LESSONS_PER_SECOND // 1
        self._stamp = stamp

        tracks = self._tracker.update(stamp, ids, bodies, place)
        self._input_check.look(stamp, bodies, tracks.values())
        if lesson_due:
            self._surviving_the_gpu(self._learn, stamp)
        nearest, others = self._nearest_first(stamp, tracks.values(), place)
        fresh = straight_lines(stamp, others, self.spec)
        if seen := [track for track in nearest if track.seen_at(stamp)]:
            teaches = lesson_due and self._beyond_doubt(stamp, seen)
            batch = self._surviving_the_gpu(self._predict, stamp, seen, teaches)
            fresh.update(zip(seen, unpack(batch, self._radius(batch), self.spec), strict=True))
            if teaches:
                self._journal.note(batch)
        self._latest = {track: fresh.get(track) or self._latest[track] for track in tracks.values()}
        self._answer = {key: fresh.get(track) or coast(self._latest[track], stamp) for key, track in tracks.items()}
        return self._answer_copy()

    @torch.inference_mode()
    def reset(self) -> None:
        """Start every track afresh, as after a jump of the frame or of the clock, and keep what has been learned."""
        self._surviving_the_gpu(self._learn, math.inf)
        self._tracker.reset()
        self._stamp = self._doubted = -math.inf
        self._latest, self._answer = {}, {}

    def swap(self, checkpoint: str | os.PathLike[str]) -> None:
        """Go on with another model of the same body, or with "" the shipped one. Tracks and the memory are kept."""
        finish(self.swapping(checkpoint))

    @torch.inference_mode()
    def swapping(self, checkpoint: str | os.PathLike[str]) -> Chore:
        """`swap`, a few milliseconds at a time. The old model answers until the last of them, and after any error."""
        settings = replace(self.settings, checkpoint=os.fspath(checkpoint))
        model = yield from in_background(lambda: Model(settings, self.device, like=self.spec))
        yield from model.personalization.inherit(self.personalization)
        self.settings, self._model = settings, model
        self.drop_pending()  # it holds the old model's keys
        self._live_error = LiveError(self.spec)

    def drop_pending(self) -> None:
        """Never learn from the last seconds' forecasts, whose truth is still arriving."""
        self._journal = Journal(self.spec)

    @property
    def device(self) -> torch.device:
        return self._model.device

    @property
    def personalization(self) -> Personalization:
        return self._model.personalization

    @property
    def tracks(self) -> dict[int, Track]:
        """Those of the last step, by their `person`."""
        return {track.number: track for track in self._latest}

    @property
    def problem(self) -> str:
        """What looks wrong with the units or the axes of recent input, with its cure; empty if nothing."""
        return self._input_check.problem

    def live_error(self) -> tuple[float, float] | None:
        """The recent mean error of the last pose in metres, ours and the better straight line's, once there is any."""
        return self._live_error.read()

    def _answer_copy(self) -> dict[Any, Forecast]:
        """Callers may write on what they get."""
        return {key: forecast.copy() for key, forecast in self._answer.items()}

    def _nearest_first(
        self, stamp: float, tracks: Collection[Track], robot: Array | None
    ) -> tuple[list[Track], list[Track]]:
        """Those to forecast in full, and the others. With no robot to be near, the longest known come first."""
        ranked, most = list(tracks), self.settings.max_people
        if len(ranked) > most:
            if robot is None:
                ranks = np.array([track.number for track in ranked])
            else:
                ranks = np.linalg.norm(expected_places(ranked, stamp) - robot, axis=1)
            ranked = [ranked[index] for index in ranks.argsort()]
        return ranked[:most], ranked[most:]

    def _beyond_doubt(self, stamp: float, tracks: list[Track]) -> bool:
        """Whether every frame that their histories draw on came after the last one not to be learned from."""
        start = stamp + self.spec.history_times[0]
        return all(track.stamps[track.index_at(start)] > self._doubted for track in tracks)

    def _predict(self, stamp: float, tracks: list[Track], adapt: bool) -> Batch:
        times = stamp + self.spec.history_times
        history = np.array([resample(track.stamps, track.joints, times, math.inf) for track in tracks])
        anchors = np.fmax.reduce(history[:, -1], axis=1)
        history -= anchors[:, None, None]
        answer = self._model.answer(history, [track.owner for track in tracks], stamp if adapt else None)
        speeds = [math.hypot(*velocity) for velocity in answer.velocity.tolist()]
        groups = np.array([group_of(stamp, track, speed) for track, speed in zip(tracks, speeds, strict=True)])
        return Batch(stamp, tracks, anchors, groups, answer)

    def _radius(self, batch: Batch) -> Array:
        each = zip(batch.tracks, batch.groups.tolist(), batch.answer.radius, strict=True)
        return np.array([self._calibrations(self._circle(one.owner)).adjust(group, raw) for one, group, raw in each])

    def _learn(self, stamp: float) -> None:
        if not (due := self._journal.settle(stamp)):
            return
        lessons, groups = due
        self.personalization.learn(lessons)
        self._live_error.learn(lessons)
        misses = (lessons.truth - lessons.advice.points).norm(dim=2).cpu().numpy()
        radius = lessons.advice.radius.cpu().numpy()
        circles = np.array([self._circle(owner) for owner in lessons.owners])
        for circle, group in set(zip(circles.tolist(), groups.tolist(), strict=True)):
            chosen = (circles == circle) & (groups == group)
            self._calibrations(circle).learn(group, misses[chosen], radius[chosen])

    def _circle(self, owner: int) -> int:
        """Who shares a calibration: everyone, unless people are to be kept apart."""
        return -1 if self.personalization.shares_between_people else owner

    def _surviving_the_gpu(self, work: Callable[..., Result], *arguments: object) -> Result:
        """After an error on a GPU, go on from the CPU. The memory's moments are there already."""
        try:
            return work(*arguments)
        except RuntimeError as error:
            model = self._model_on_cpu(self.device, error)
        finish(model.personalization.inherit(self.personalization))
        self._model = model
        self.drop_pending()
        return work(*arguments)

    def _model_on_cpu(self, failed: torch.device, error: RuntimeError) -> Model:
        if failed.type == "cpu":
            raise error
        self.device_problem = f"running on the CPU, since {failed} failed: {error}".splitlines()[0]
        logging.getLogger(__name__).warning(self.device_problem)
        return Model(self.settings, torch.device("cpu"))


def share_networks(forecasters: Iterable[Forecaster], frames: int) -> None:
    """For those that are shown the same frames, at most so many apart: each checkpoint then runs once a frame."""
    alike = defaultdict(list)
    for one in forecasters:
        if one.device.type == "cpu":
            alike[one.settings.checkpoint, one.settings.network].append(one._model)
    for first, *others in alike.values():
        if others:
            first.lend_network(others, frames)
