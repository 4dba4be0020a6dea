"""Runs recordings through the forecaster that the node runs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from tqdm import tqdm

from hpttp_ros.evaluation.scoring import Scores, Step
from hpttp_ros.forecasting.forecaster import Forecaster
from hpttp_ros.messages.frame import Frame
from hpttp_ros.recordings.recording import Recording
from hpttp_ros.settings import ForecasterSettings


def evaluate(recordings: Sequence[Recording], methods: Mapping[str, ForecasterSettings]) -> dict[str, Any]:
    """Score the baselines and each method, with new forecasters for every recording. The methods share one body."""
    scores = None
    with tqdm(total=sum(one.frame_count for one in recordings), unit="frame", leave=False, disable=None) as progress:

        def replay(frames: Iterable[Frame], forecasters: Mapping[str, Forecaster]) -> Iterator[Step]:
            for frame in frames:
                yield Step(frame, {name: one.step(frame.stamp, frame.people) for name, one in forecasters.items()})
                progress.update()

        for recording in recordings:
            progress.set_description(recording.name)
            forecasters = {name: Forecaster(recording.joint_names, **asdict(one)) for name, one in methods.items()}
            scores = scores or Scores(next(iter(forecasters.values())).joint_names)
            scores.add(recording, replay(recording.frames(), forecasters))
    assert scores, "there is no recording"
    return scores.summary()
