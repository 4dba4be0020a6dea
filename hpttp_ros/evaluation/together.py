"""What `step` would answer to recorded frames, for several forecasters, in a fraction of the time."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise

from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.forecasting.forecaster import Forecaster
from hpttp_ros.forecasting.observer import Observation
from hpttp_ros.messages.frame import Frame

Answer = dict[Hashable, Forecast]

_TURN = 64  # people in all the frames that the network takes at once; more would outgrow the CPU's cache


class Together:
    """Forecasters with one network and one way of tracking share both, and frames go through the network in batches.

    They must be shown nothing else. Each forecast still rests only on the frames up to its own.
    """

    def __init__(self, forecasters: Mapping[str, Forecaster]) -> None:
        self._forecasters = forecasters
        self._alike: dict[tuple[object, ...], list[str]] = defaultdict(list)
        for name, forecaster in forecasters.items():
            chosen = forecaster.settings
            self._alike[chosen.checkpoint, chosen.network, chosen.device, chosen.coast_time, chosen.max_people] += [name]
        self.problems: dict[str, None] = {}  # what the input has been found to have, in order

    def answer(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, dict[str, Answer]]]:
        last: dict[str, Answer] = {name: {} for name in self._forecasters}
        for turn in _turns(frames):
            answers: list[dict[str, Answer]] = [{} for _ in turn]
            for names in self._alike.values():
                self._fill(answers, turn, names)
            for frame, given in zip(turn, answers, strict=True):
                last = last | given  # a skipped frame gets the answer before it
                yield frame, last

    def _fill(self, answers: Sequence[dict[str, Answer]], turn: Sequence[Frame], names: Sequence[str]) -> None:
        leader, observations, places = self._forecasters[names[0]], [], []
        for frame, place in zip(turn, answers, strict=True):
            if observation := frame.show_to(leader.observer):
                observations.append(observation)
                places.append(place)
            if leader.problem:
                self.problems[leader.problem] = None
        stretches = _between_lessons(observations)
        predictions = leader.predict(stretches)
        for name in names:
            given = map(self._forecasters[name].forecast, stretches, predictions)
            for place, answer in zip(places, chain.from_iterable(given), strict=True):
                place[name] = answer


def _turns(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    turn, size = [], 0
    for frame in frames:
        turn.append(frame)
        if (size := size + max(1, len(frame.people))) >= _TURN:
            yield turn
            turn, size = [], 0
    if turn:
        yield turn


def _between_lessons(observations: Sequence[Observation]) -> list[Sequence[Observation]]:
    starts = [index for index, observation in enumerate(observations) if observation.homework or not index]
    return [observations[start:end] for start, end in pairwise([*starts, len(observations)])]
