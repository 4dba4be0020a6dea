"""What `step` would answer to recorded frames, for several forecasters, in a fraction of the time."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import torch

from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.forecasting.forecaster import Forecaster
from hpttp_ros.forecasting.model import Answer, Model
from hpttp_ros.forecasting.observer import Observation
from hpttp_ros.messages.frame import Frame
from hpttp_ros.models.predictor import Prediction
from hpttp_ros.personalization.interface import Advice

Forecasts = dict[Hashable, Forecast]

_TURN = 128  # people in all the frames that the network takes at once; more would outgrow the CPU's cache


class Together:
    """Forecasters with one network and one way of tracking share both, and a CPU takes many frames in one batch.

    They must be shown nothing else. Each forecast still rests only on the frames up to its own.
    """

    def __init__(self, forecasters: Mapping[str, Forecaster]) -> None:
        self._forecasters = forecasters
        self._alike: dict[tuple[object, ...], list[str]] = defaultdict(list)
        for name, one in forecasters.items():
            chosen = one.settings
            self._alike[chosen.checkpoint, chosen.network, one.device, chosen.coast_time, chosen.max_people] += [name]
        self._lookaheads = {
            name: _Lookahead(one.model) for name, one in forecasters.items() if one.device.type == "cpu"
        }
        self.problems: dict[str, None] = {}  # that the input has been found to have, in order

    def answer(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, dict[str, Forecasts]]]:
        nobody: dict[str, Forecasts] = {name: {} for name in self._forecasters}
        last = nobody
        for turn in _turns(frames):
            answers: list[dict[str, Forecasts]] = [{} for _ in turn]
            for names in self._alike.values():
                self._fill(answers, turn, names)
            for frame, given in zip(turn, answers, strict=True):
                last = (nobody if frame.jumped else last) | given  # a skipped frame gets the answer before it
                yield frame, last

    def _fill(self, answers: Sequence[dict[str, Forecasts]], turn: Sequence[Frame], names: Sequence[str]) -> None:
        leader, observations, places = self._forecasters[names[0]], [], []
        for frame, place in zip(turn, answers, strict=True):
            if observation := frame.show_to(leader.observer):
                observations.append(observation)
                places.append(place)
            if leader.problem:
                self.problems[leader.problem] = None
        batch = _Batch(observations, leader.model if names[0] in self._lookaheads else None)
        for name in names:
            given = []
            for index, stretch in enumerate(batch.stretches):
                ask = partial(self._lookaheads[name].ask, batch, index) if batch.predictions else None
                given += self._forecasters[name].forecast(stretch, ask)
            for place, forecasts in zip(places, given, strict=True):
                place[name] = forecasts


class _Batch:
    """Frames in stretches within which no lesson falls due, with the network's part of each if there is a model."""

    @torch.inference_mode()
    def __init__(self, observations: Sequence[Observation], model: Model | None) -> None:
        starts = [index for index, observation in enumerate(observations) if observation.homework or not index]
        self.stretches = [observations[start:end] for start, end in pairwise([*starts, len(observations)])]
        self.owners = [subject.owner for observation in observations for subject in observation.subjects]
        self.sizes = [sum(len(observation.subjects) for observation in stretch) for stretch in self.stretches]
        self.predictions: list[Prediction] = []
        if model and self.owners:
            self.whole = model.predict(np.concatenate([observation.histories for observation in observations]))
            self.predictions += map(Prediction, *(values.split_with_sizes(self.sizes) for values in self.whole))


class _Lookahead:
    """Asks for advice on as many stretches at once as the method last went unchanged for, and again if it changes."""

    def __init__(self, model: Model) -> None:
        self._model, self._revision = model, 0
        self._lasted = self._has_lasted = 0  # stretches: the last revision, and this one so far
        self._ready: dict[tuple[_Batch, int], Advice] = {}

    def ask(self, batch: _Batch, index: int) -> Answer:
        if (revision := self._model.personalization.revision) != self._revision:
            self._revision, self._lasted, self._has_lasted, self._ready = revision, self._has_lasted, 0, {}
        if (batch, index) not in self._ready:
            ahead = self._lasted - self._has_lasted if self._has_lasted < self._lasted else self._has_lasted + 1
            start, sizes = sum(batch.sizes[:index]), batch.sizes[index : index + ahead]
            rows = slice(start, start + sum(sizes))
            prediction = batch.whole.rows(rows) if len(sizes) > 1 else batch.predictions[index]
            advice = self._model.advise(prediction, batch.owners[rows])
            each = map(Advice, *(values.split_with_sizes(sizes) for values in advice))
            self._ready = {(batch, later): one for later, one in enumerate(each, index)}
        self._has_lasted += 1
        return Answer(batch.predictions[index], self._ready[batch, index])


def _turns(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    turn, size = [], 0
    for frame in frames:
        turn.append(frame)
        if (size := size + max(1, len(frame.people))) >= _TURN:
            yield turn
            turn, size = [], 0
    if turn:
        yield turn
