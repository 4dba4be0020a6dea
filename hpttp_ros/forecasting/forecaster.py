"""The whole method: skeletons in, forecasts out, better the longer it watches."""

import logging
import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from hpttp_ros.forecasting.attempts import Attempt, Attempts
from hpttp_ros.forecasting.calibration import Calibrations
from hpttp_ros.forecasting.chores import Chore, Result, finish, in_background
from hpttp_ros.forecasting.coasting import coast
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.forecasting.inputs import People
from hpttp_ros.forecasting.journal import Truth
from hpttp_ros.forecasting.live_error import LiveError
from hpttp_ros.forecasting.model import Answer, Model
from hpttp_ros.forecasting.observer import Observation, Observer
from hpttp_ros.forecasting.unpacking import Unpacker
from hpttp_ros.models.devices import choose_device
from hpttp_ros.models.precision import without_autocast
from hpttp_ros.personalization.interface import Personalization
from hpttp_ros.settings import ForecasterSettings
from hpttp_ros.tracking.track import Track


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
            self.model = Model(self.settings, device := choose_device(self.settings.device))
        except RuntimeError as error:
            self.model = self._model_on_cpu(device, error)
        self.spec = spec = self.model.spec
        self.joint_names = spec.joint_names
        self.observer = Observer(joint_names, spec, self.settings.coast_time, self.settings.max_people)
        self._calibrations = Calibrations(spec, self.settings.max_people, self.personalization.shares_between_people)
        self._attempts, self._live_error, self._unpack = Attempts(spec), LiveError(spec), Unpacker(spec)
        self._unstudied: Attempt | None = None
        self._latest: dict[int, Forecast] = {}  # what each person would coast from
        self._answer: dict[Hashable, Forecast] = {}

    def step(
        self, stamp: float, people: People, *, robot: ArrayLike | None = None, learn: bool = True
    ) -> dict[Any, Forecast]:
        """Take one frame, and forecast everyone who is tracked, seen in it or not.

        `stamp` is in seconds. `people` holds a [joints, 3] array each, in metres with z up and NaN where unseen: by
        id, or as a list. The result has the same ids, or the places in the list. `robot` is the robot's x and y in
        that frame. With `learn=False` the frame is forecast from, but nothing is ever learned from it.
        """
        if observation := self.observer.step(stamp, people, robot=robot, learn=learn):
            [self._answer] = self.forecast([observation])
        return {key: forecast.copy() for key, forecast in self._answer.items()}  # callers may write on them

    @torch.inference_mode()
    @without_autocast()
    def forecast(
        self, observations: Sequence[Observation], ask: Callable[[], Answer] | None = None
    ) -> list[dict[Hashable, Forecast]]:
        """The method, for frames between which no lesson falls due. `ask` stands in for the model, if it is given.

        It learns from the truth that has arrived, asks the model and its personalization, calibrates the radius, keeps
        the attempt until its own truth arrives, and lets the unseen coast.
        """
        self._study(observations[0].homework)
        fresh: list[Forecast] = []
        if subjects := [subject for observation in observations for subject in observation.subjects]:
            answer = ask() if ask else self._surviving_the_gpu(self._ask_model, observations)
            groups = self._calibrations.group(subjects, answer.prediction.velocities.numpy()[:, 1])
            radius = self._calibrations.adjust(subjects, groups, answer.advice.radius.numpy())
            fresh = self._unpack(subjects, answer.points, radius)
            if serials := observations[-1].serials:
                self._unstudied = Attempt(subjects, groups, *answer).last(len(serials))
                self._attempts.keep(serials, self._unstudied)
        in_order = iter(fresh)
        return [self._for_everyone(one, islice(in_order, len(one.subjects))) for one in observations]

    @torch.inference_mode()
    @without_autocast()
    def study(self) -> None:
        """Learn from the last frame now, so that the next step need not. The forecasts are the same either way."""
        self._study(self.observer.take_homework())

    def reset(self) -> None:
        """Start every track afresh, as after a jump of the frame or of the clock, and keep what has been learned."""
        self.observer.reset()
        self.study()
        self._answer = {}

    def swap(self, checkpoint: str | os.PathLike[str]) -> None:
        """Go on with another model of the same body, or with "" the shipped one. Tracks and the memory are kept."""
        finish(self.swapping(checkpoint))

    @torch.inference_mode()
    def swapping(self, checkpoint: str | os.PathLike[str]) -> Chore:
        """`swap`, a few milliseconds at a time. The old model answers until the last of them, and after any error."""
        settings = replace(self.settings, checkpoint=os.fspath(checkpoint))
        model = yield from in_background(lambda: Model(settings, self.device, like=self.spec))
        self.study()
        for _ in model.personalization.inherit(self.personalization):
            yield
            self.study()
        self.settings, self.model = settings, model
        self.drop_pending()  # it holds the old model's keys
        self._live_error = LiveError(self.spec)

    def drop_pending(self) -> None:
        """Never learn from the last seconds' forecasts, whose truth is still arriving."""
        self._attempts, self._unstudied = Attempts(self.spec), None

    @property
    def device(self) -> torch.device:
        return self.model.device

    @property
    def personalization(self) -> Personalization:
        return self.model.personalization

    @property
    def tracks(self) -> dict[int, Track]:
        """Those of the last step, by their `person`."""
        return {track.number: track for track in self.observer.tracks}

    @property
    def problem(self) -> str:
        """What looks wrong with the units or the axes of recent input, with its cure; empty if nothing."""
        return self.observer.input_check.problem

    def live_error(self) -> tuple[float, float] | None:
        """The recent mean error of the last pose in metres, ours and the better straight line's, once there is any."""
        return self._live_error.read()

    def _ask_model(self, observations: Sequence[Observation]) -> Answer:
        owners = [subject.owner for observation in observations for subject in observation.subjects]
        return self.model.answer(np.concatenate([observation.histories for observation in observations]), owners)

    def _for_everyone(self, observation: Observation, forecasts: Iterable[Forecast]) -> dict[Hashable, Forecast]:
        """Those who are unseen coast along their last forecast."""
        stamp, persons = observation.stamp, observation.persons
        fresh = observation.crowd | {forecast.person: forecast for forecast in forecasts}
        self._latest = {person: fresh.get(person) or self._latest[person] for person in persons.values()}
        return {key: fresh.get(person) or coast(self._latest[person], stamp) for key, person in persons.items()}

    def _study(self, homework: list[list[Truth]]) -> None:
        for truths in homework:
            self._surviving_the_gpu(self._learn, truths)
            self._calibrations.keep(self._latest)

    def _learn(self, truths: list[Truth]) -> None:
        if marked := self._attempts.mark(truths):
            lessons, groups = marked
            self.personalization.learn(lessons)
            self._calibrations.learn(lessons, groups)
            self._live_error.learn(lessons)
        if attempt := self._unstudied:
            self._unstudied, owners = None, [subject.owner for subject in attempt.subjects]
            self.personalization.adapt(attempt.subjects[0].stamp, attempt.prediction, owners)

    def _surviving_the_gpu(self, work: Callable[..., Result], *arguments: object) -> Result:
        """After an error on a GPU, go on from the CPU. The memory's moments are there already."""
        try:
            return work(*arguments)
        except RuntimeError as error:
            model = self._model_on_cpu(self.device, error)
        finish(model.personalization.inherit(self.personalization))
        self.model = model
        self.drop_pending()
        return work(*arguments)

    def _model_on_cpu(self, failed: torch.device, error: RuntimeError) -> Model:
        if failed.type == "cpu":
            raise error
        self.device_problem = f"running on the CPU, since {failed} failed: {error}".splitlines()[0]
        logging.getLogger(__name__).warning(self.device_problem)
        return Model(self.settings, torch.device("cpu"))
