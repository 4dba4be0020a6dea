"""Runs recordings through the forecaster that the node runs."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch

from hpttp_ros.errors import HpttpError
from hpttp_ros.evaluation.appearances import Step
from hpttp_ros.evaluation.complaints import Complaints
from hpttp_ros.evaluation.parallel import Tick, run_all
from hpttp_ros.evaluation.recorded import Delay, RecordedForecasts
from hpttp_ros.evaluation.scoring import Scores
from hpttp_ros.evaluation.together import Together
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.forecasting.forecaster import Forecaster
from hpttp_ros.messages.forecasts import path_points, pose_points, track_points
from hpttp_ros.messages.frame import Frame
from hpttp_ros.recordings.bag_writer import cloud_bag
from hpttp_ros.recordings.recording import Recording
from hpttp_ros.settings import NodeSettings

_CLOUDS = {"/forecaster/tracks": track_points, "/forecaster/forecasts": pose_points, "/forecaster/paths": path_points}


class Outcome(NamedTuple):
    scores: Scores
    warnings: list[str]
    delay: Delay  # of the recorded forecasts


@dataclass(frozen=True)
class Replay:
    """The work on one recording, which any process can do."""

    recording: Recording
    methods: Mapping[str, NodeSettings]
    main: str  # the method that is written to the bag and, unless there are recorded forecasts, drawn
    recorded: RecordedForecasts | None = None
    bag: Path | None = None
    storage: str = "mcap"

    def __call__(self, tick: Tick) -> Outcome:
        torch.set_num_threads(self.methods[self.main].threads)
        with Complaints(self.recording.name) as complaints:
            forecasters = {
                name: Forecaster(self.recording.joint_names, **settings.for_forecaster())
                for name, settings in self.methods.items()
            }
            body = forecasters[self.main].joint_names
            if others := [name for name, forecaster in forecasters.items() if forecaster.joint_names != body]:
                raise HpttpError(f"the models of {self.main} and {others[0]} have different joints: score them apart")
            steps, delay = self._steps(forecasters, complaints, tick), Delay()
            if self.recorded:
                steps = self.recorded.added_to(steps, body, delay)
            scores = Scores(body, self.recorded.methods[-1] if self.recorded else self.main)
            scores.add(self.recording, steps)
        return Outcome(scores, complaints.lines, delay)

    def _steps(self, forecasters: Mapping[str, Forecaster], complaints: Complaints, tick: Tick) -> Iterator[Step]:
        with ExitStack() as opened:
            fixed_frame = self.methods[self.main].fixed_frame
            write = opened.enter_context(cloud_bag(self.bag, self.storage, fixed_frame)) if self.bag else None
            together = Together(forecasters)
            for frame, answers in together.answer(self.recording.frames()):
                if write:
                    everyone = list(answers[self.main].values())
                    write(frame.stamp, {topic: points_of(everyone) for topic, points_of in _CLOUDS.items()})
                yield Step(frame, {name: _by_key(frame, given) for name, given in answers.items()})
                tick()
            for problem in together.problems:
                complaints.note(problem)


def evaluate(replays: Sequence[Replay], jobs: int) -> Outcome:
    """Each recording is scored by itself and added in order, so the number of jobs changes no figure."""
    with _collecting_only_new_garbage():
        total, *others = run_all(replays, sum(replay.recording.frame_count for replay in replays), jobs)
    for outcome in others:
        total.scores.include(outcome.scores)
        total.warnings.extend(outcome.warnings)
        total.delay.include(outcome.delay)
    return total


@contextmanager
def _collecting_only_new_garbage() -> Iterator[None]:
    """Or each full collection would go over all of torch."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def _by_key(frame: Frame, forecasts: dict[Any, Forecast]) -> dict[Any, Forecast]:
    if frame.named:
        return forecasts
    return {key: forecasts[place] for place, key in enumerate(frame.people) if place in forecasts}
