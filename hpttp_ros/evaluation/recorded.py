"""The forecasts that a node published into a bag, as a planner would have held them at each frame."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, tee
from operator import attrgetter
from typing import Any

import numpy as np

from hpttp_ros.errors import HpttpError
from hpttp_ros.evaluation.appearances import Step
from hpttp_ros.evaluation.holding import Answer, Holder, Laps, prolonged
from hpttp_ros.evaluation.published import Pairing, forecasts_in
from hpttp_ros.messages.cloud import read_points
from hpttp_ros.messages.stamps import seconds_of
from hpttp_ros.recordings.bag_file import BagFile
from hpttp_ros.recordings.bag_types import CLOUD
from hpttp_ros.recordings.bags import BagRecording
from hpttp_ros.recordings.recording import Recording
from hpttp_ros.settings import NodeSettings
from hpttp_ros.skeleton.mapping import JointMapping

AT_ONCE, DELAYED = "recorded", "recorded_delayed"
_USABLE_FROM = {AT_ONCE: attrgetter("stamp"), DELAYED: attrgetter("received")}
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
            method: Holder(answers, _USABLE_FROM[method], self._settings.timeout)
            for method, answers in zip(self.methods, tee(self._answers(body, delay), len(self.methods)), strict=True)
        }
        pairings, laps = {method: Pairing(JointMapping(self._given, body)) for method in holders}, Laps()
        for frame, answers in steps:
            lap = laps.of(frame.stamp)
            held = {name: pairings[name](frame, holder.at(lap, frame.stamp)) for name, holder in holders.items()}
            yield Step(frame, {**answers, **held})

    def _answers(self, body: Sequence[str], delay: Delay) -> Iterator[Answer]:
        laps = Laps()
        for stamp, received, *clouds in self._pairs():
            poses, paths = map(read_points, clouds)
            try:
                if len(poses) and poses["joint"].max() + 1 != len(body):
                    raise ValueError
                found = forecasts_in(stamp, poses, paths, body)
                forecasts = {number: prolonged(one, self._settings.timeout) for number, one in found.items()}
            except (ValueError, IndexError) as error:
                raise HpttpError(
                    f"{self.node}/forecasts in {self._bag.path} is not the node's output for a body of {len(body)} "
                    "joints: give the node's --params, or its --checkpoint"
                ) from error
            if DELAYED in self.methods:
                delay.include(Delay(1, received - stamp, received - stamp))
            stale = stamp + 2 * self._settings.timeout  # to wait longer for one would only pile up those behind it
            yield Answer(laps.of(stamp), stamp, min(max(received, stamp), stale), forecasts)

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
