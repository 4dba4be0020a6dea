"""The forecasts that a node published into a bag, as a planner would have held them at each frame."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, tee
from typing import Any, NamedTuple

import numpy as np

from hpttp_ros.errors import HpttpError
from hpttp_ros.evaluation.published import Pairing, forecasts_in
from hpttp_ros.evaluation.scoring import Step
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.messages.cloud import read_points
from hpttp_ros.messages.stamps import seconds_of
from hpttp_ros.messages.stream import RESTART
from hpttp_ros.recordings.bag_file import CLOUD, BagFile
from hpttp_ros.recordings.bags import BagRecording
from hpttp_ros.recordings.recording import Recording
from hpttp_ros.settings import NodeSettings
from hpttp_ros.skeleton.mapping import JointMapping
from hpttp_ros.tracking.resampling import TOLERANCE

AT_ONCE, DELAYED = "recorded", "recorded_delayed"
_LEAST_DELAY, _MOST_DELAY = -0.01, 10.0  # s; outside these, the recorder kept another clock than the stamps
_SAMPLED = 50  # answers, to judge that by
_UNPAIRED = 100  # clouds that may wait for their other half


@dataclass
class Delay:
    """From the stamps of forecasts to their arrival, in seconds."""

    count: int = 0
    total: float = 0.0
    most: float = 0.0

    def include(self, other: "Delay") -> None:
        self.count, self.total = self.count + other.count, self.total + other.total
        self.most = max(self.most, other.most)

    def milliseconds(self) -> dict[str, float]:
        return {"mean": round(1000 * self.total / self.count, 1), "max": round(1000 * self.most, 1)}


class _Answer(NamedTuple):
    lap: int
    stamp: float
    received: float
    forecasts: dict[int, Forecast]


class RecordedForecasts:
    """`methods` are the rows that they give: as if they took no time and, if the bag tells it, as they arrived."""

    def __init__(self, recording: Recording, node: str, settings: NodeSettings) -> None:
        if not isinstance(recording, BagRecording):
            raise HpttpError(f"{recording.name} is not a bag, so it holds no forecasts: leave it or --recorded out")
        self._bag, self._given, self._settings = recording.bag, recording.joint_names, settings
        self.node = _choose_node(self._bag, node)
        first = [
            (received - stamp, poses.header.frame_id) for stamp, received, poses, _ in islice(self._pairs(), _SAMPLED)
        ]
        if not first:
            raise HpttpError(f"{self._bag.path} has no forecasts and paths with the same stamp: record both together")
        delays, frames = zip(*first, strict=True)
        if frames[0] != settings.fixed_frame:
            raise HpttpError(f"the forecasts in {self._bag.path} are in {frames[0]}: set --fixed-frame to that")
        self.methods = [AT_ONCE, DELAYED] if _LEAST_DELAY <= np.median(delays) <= _MOST_DELAY else [AT_ONCE]

    def added_to(self, steps: Iterable[Step], body: Sequence[str], delay: Delay) -> Iterator[Step]:
        """The steps with an answer for each of `methods`. Adds to `delay` as it goes."""
        holders = {
            method: _Holder(answers, _USABLE_FROM[method], self._settings.timeout)
            for method, answers in zip(self.methods, tee(self._answers(body, delay), len(self.methods)), strict=True)
        }
        pairings, laps = {method: Pairing(JointMapping(self._given, body)) for method in holders}, _Laps()
        for frame, answers in steps:
            lap = laps.of(frame.stamp)
            held = {name: pairings[name](frame, holder.at(lap, frame.stamp)) for name, holder in holders.items()}
            yield Step(frame, {**answers, **held})

    def _answers(self, body: Sequence[str], delay: Delay) -> Iterator[_Answer]:
        laps = _Laps()
        for stamp, received, *clouds in self._pairs():
            poses, paths = map(read_points, clouds)
            try:
                if len(poses) and poses["joint"].max() + 1 != len(body):
                    raise ValueError
                found = forecasts_in(stamp, poses, paths, body)
                forecasts = {number: _prolonged(one, self._settings.timeout) for number, one in found.items()}
            except (ValueError, IndexError) as error:
                raise HpttpError(
                    f"{self.node}/forecasts in {self._bag.path} is not the node's output for a body of {len(body)} "
                    "joints: give the node's --params, or its --checkpoint"
                ) from error
            if DELAYED in self.methods:
                delay.include(Delay(1, received - stamp, received - stamp))
            stale = stamp + 2 * self._settings.timeout  # to wait longer for one would only pile up those behind it
            yield _Answer(laps.of(stamp), stamp, min(max(received, stamp), stale), forecasts)

    def _pairs(self) -> Iterator[tuple[float, float, Any, Any]]:
        """Each stamp with the time by which both of its clouds had come, and those clouds."""
        topics = _topics(self.node)
        waiting: dict[float, dict[str, Any]] = {}
        for topic, received, cloud in self._bag.timed_messages(topics):
            stamp = seconds_of(cloud.header.stamp)
            waiting.setdefault(stamp, {})[topic] = cloud
            if len(waiting[stamp]) == len(topics):
                poses, paths = map(waiting.pop(stamp).get, topics)
                yield stamp, received, poses, paths
            elif len(waiting) > _UNPAIRED:
                del waiting[next(iter(waiting))]


_USABLE_FROM: dict[str, Callable[[_Answer], float]] = {
    AT_ONCE: lambda one: one.stamp,
    DELAYED: lambda one: one.received,
}


class _Laps:
    """Counts the restarts of a clock, as when a bag was played in a loop."""

    def __init__(self) -> None:
        self._lap, self._last = 0, -math.inf

    def of(self, stamp: float) -> int:
        self._lap, self._last = self._lap + (stamp < self._last - RESTART), stamp
        return self._lap


class _Holder:
    """Holds the newest answer that is usable by now, until it is older than the timeout."""

    def __init__(self, answers: Iterator[_Answer], usable_from: Callable[[_Answer], float], timeout: float) -> None:
        self._answers, self._usable_from, self._timeout = answers, usable_from, timeout
        self._held: _Answer | None = None
        self._next = next(answers, None)

    def at(self, lap: int, now: float) -> dict[int, Forecast]:
        while self._next and (self._next.lap, self._usable_from(self._next)) <= (lap, now + TOLERANCE):
            self._held, self._next = self._next, next(self._answers, None)
        if self._held and self._held.lap == lap and -TOLERANCE <= now - self._held.stamp <= self._timeout:
            return self._held.forecasts
        return {}


def _prolonged(forecast: Forecast, seconds: float) -> Forecast:
    """Horizons count from now, and so outrun an old forecast. Its path goes straight on, carrying its last pose."""
    times, path = forecast.path_stamps, forecast.path
    onward = (path[-1] - path[-2]) * seconds / (times[-1] - times[-2])
    times, path = np.append(times, times[-1] + seconds), np.vstack([path, path[-1] + onward])
    ends = forecast.stamps[-1] + np.array([0, seconds])
    moved = [np.diff(np.interp(ends, times, axis))[0] for axis in path.T]
    return replace(
        forecast,
        stamps=np.append(forecast.stamps, ends[1]),
        positions=np.concatenate([forecast.positions, forecast.positions[-1:] + np.append(moved, 0)]),
        radius=np.concatenate([forecast.radius, forecast.radius[-1:]]),
        path_stamps=times,
        path=path,
        path_radius=np.append(forecast.path_radius, forecast.path_radius[-1]),
    )


def _topics(node: str) -> list[str]:
    return [f"{node}/forecasts", f"{node}/paths"]


def _choose_node(bag: BagFile, wanted: str) -> str:
    clouds = bag.topics_of(CLOUD)
    nodes = sorted({node for topic in clouds if set(_topics(node := topic.rpartition("/")[0])) <= set(clouds)})
    chosen = [node for node in nodes if not wanted or node.strip("/") == wanted.strip("/")]
    if len(chosen) == 1:
        return chosen[0]
    if nodes:
        problem = f"no forecasts from {wanted}" if wanted else "forecasts from several nodes"
        raise HpttpError(f"{bag.path} has {problem}: choose {' or '.join(f'--node {node}' for node in nodes)}")
    raise HpttpError(f"{bag.path} has no forecasts to score: record both {' and '.join(_topics('/forecaster'))}")
