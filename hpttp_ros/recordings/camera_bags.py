"""The people in a bag of images, as the estimator's node would publish them."""

from collections.abc import Iterator
from heapq import merge
from typing import Any, NamedTuple

from tqdm import tqdm

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError, kind_of
from hpttp_ros.messages.camera_stream import CAMERA_INFO, DEPTH, IMAGE, CameraStream, points_of
from hpttp_ros.recordings.bag_file import BagFile
from hpttp_ros.recordings.bag_types import CLOUD, TRANSFORMS
from hpttp_ros.recordings.bag_writer import bag_cloud
from hpttp_ros.recordings.bags import BagRecording
from hpttp_ros.recordings.camera_topics import CameraTopics
from hpttp_ros.skeleton.layouts import BODY13
from hpttp_ros.vision.camera.settings import CameraBagSettings


class CameraBag:
    """One camera's messages in a bag, as a `CameraStream` takes them."""

    def __init__(self, bag: BagFile, topic: str, settings: CameraBagSettings) -> None:
        topics = CameraTopics(bag)
        self._bag, self.colour = bag, topics.colour(topic)
        self.depth, self._info = (
            topics.depth(settings.depth_topic, self.colour),
            topics.info(settings.info_topic, self.colour),
        )
        self.frame_id: str = topics.first[self.colour].header.frame_id

    def messages(self) -> Iterator[tuple[str, float, Any]]:
        """Each with its kind and the seconds at which it was recorded."""
        _, arrival, info = next(self._bag.timed_messages([self._info]))
        yield CAMERA_INFO, arrival, info  # first, since a recorder may get it after some images
        kinds = {self.colour: IMAGE, self.depth: DEPTH, self._info: CAMERA_INFO}
        total = sum(self._bag.counts[topic] for topic in kinds)
        messages = tqdm(self._bag.timed_messages(kinds), "Finding people", total, leave=False, disable=None)
        yield from ((kinds[topic], arrival, message) for topic, arrival, message in messages)


class _Answer(NamedTuple):
    arrival: float
    stamp: float
    frame_id: str
    points: Array


class CameraBagRecording(BagRecording):
    """The pictures are looked at once, when first asked for, and only the skeletons are kept."""

    def __init__(
        self, bag: BagFile, name: str, fixed_frame: str, topic: str, base_frame: str, settings: CameraBagSettings
    ) -> None:
        self._camera = CameraBag(bag, topic, settings)
        super().__init__(bag, name, BODY13, fixed_frame, self._camera.colour, base_frame)
        if not bag.topics_of(TRANSFORMS) and self._camera.frame_id != fixed_frame:  # before minutes of work
            raise HpttpError(
                f"{bag.path} has no TF to place {self._camera.frame_id} in {fixed_frame}: record /tf and /tf_static"
            )
        # Learning in the background would make the scores depend on the machine's speed.
        self._settings = settings.for_front_end(personalize=False)
        self._answers: list[_Answer] | None = None

    def _messages(self, transforms: list[str]) -> Iterator[tuple[str, float, Any]]:
        if self._answers is None:
            self._answers = list(self._estimate())
        clouds = ((self.topic, one.arrival, bag_cloud(one.points, one.stamp, one.frame_id)) for one in self._answers)
        return merge(self.bag.timed_messages(transforms), clouds, key=lambda timed: timed[1])

    @property
    def _message_type(self) -> str:
        return CLOUD

    def _estimate(self) -> Iterator[_Answer]:
        from hpttp_ros.vision.camera.front_end import FrontEnd  # only now, as it needs torch

        front_end, stream, paired = FrontEnd(self._settings), CameraStream(self._settings), 0
        for kind, arrival, message in self._camera.messages():
            try:
                if not (pair := stream.add(kind, message)):
                    continue
                header, shot = pair
                yield _Answer(arrival, shot.stamp, header.frame_id, points_of(front_end.step(shot)))
                faults = [stream.doubt, front_end.doubt]
            except HpttpError as error:
                faults = [str(error)]
            paired += 1
            self._faults |= {kind_of(fault): fault for fault in faults if fault}
        if paired < self.frame_count:
            self._faults["unpaired"] = stream.why_unpaired or f"some images have no partner on {self._camera.depth}"
