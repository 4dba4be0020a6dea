"""The people in a bag, placed in the fixed frame as the node would place them."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.cloud import has_skeleton_fields
from hpttp_ros.messages.frame import Frame
from hpttp_ros.messages.stream import SkeletonStream
from hpttp_ros.recordings.bag_file import CLOUD, TRANSFORMS, BagFile
from hpttp_ros.recordings.recording import Recording, Track
from hpttp_ros.skeleton.layouts import joint_names_of

_TOPICS_LISTED = 8


class BagRecording(Recording):
    def __init__(
        self, path: Path, name: str, layout: str, fixed_frame: str, topic: str, base_frame: str = "base_link"
    ) -> None:
        self.name, self.joint_names = name, joint_names_of(layout)
        self._bag, self._fixed_frame = BagFile(path), fixed_frame
        self.topic = _choose_topic(self._bag, topic)
        self.frame_count = self._bag.counts[self.topic]

    def frames(self) -> Iterator[Frame]:
        stream = SkeletonStream(self._fixed_frame, len(self.joint_names))
        transforms = self._bag.topics_of(TRANSFORMS)
        static = [topic for topic in transforms if topic.endswith("tf_static")]
        for _, message in self._bag.messages(static):  # latched, so a recorder may get them after the first skeletons
            stream.add_transforms(message, static=True)
        usable = 0
        for topic, message in self._bag.messages([self.topic, *transforms]):
            if topic == self.topic:
                stream.add_skeletons(message)
            else:
                stream.add_transforms(message, static=topic in static)
            for frame in stream.pop_ready():
                usable += 1
                yield frame

        lost = stream.lost + stream.waiting
        why = stream.problem.replace("set fixed_frame", "set --fixed-frame").replace("set layout", "set --layout")
        if not usable:
            raise HpttpError(f"{self._bag.path}: no frame on {self.topic} can be used: {why or 'it has no messages'}")
        if lost:
            logging.getLogger(__name__).warning("%s: %d of %d frames left out: %s", self.name, lost, lost + usable, why)

    def tracks(self) -> Iterator[Track]:
        seen = defaultdict(list)
        for stamp, people, *_ in self.frames():
            for key, joints in people.items():
                seen[key].append((stamp, joints))
        for key, frames in seen.items():
            stamps, positions = map(np.array, zip(*frames, strict=True))
            yield Track(self.person(key), stamps, positions)


def _choose_topic(bag: BagFile, wanted: str) -> str:
    fitting = [topic for topic in bag.topics_of(CLOUD) if _holds_skeletons(bag, topic)]
    chosen = [topic for topic in fitting if not wanted or topic.lstrip("/") == wanted.lstrip("/")]
    if len(chosen) == 1:
        return chosen[0]
    if fitting:
        problem = f"no skeletons on {wanted}" if wanted else "skeletons on several topics"
        raise HpttpError(f"{bag.path} has {problem}: choose {' or '.join(f'--topic {topic}' for topic in fitting)}")
    topics = sorted(bag.types)
    listed = ", ".join(topics[:_TOPICS_LISTED] + ["..."] * (len(topics) > _TOPICS_LISTED))
    raise HpttpError(
        f"{bag.path} has no skeletons ({f'its topics are {listed}' if topics else 'it is empty'}): "
        "record a PointCloud2 topic with the fields x, y, z, person and joint, along with /tf and /tf_static"
    )


def _holds_skeletons(bag: BagFile, topic: str) -> bool:
    # An empty cloud may have no fields. Forecasts have those of skeletons, and a radius as well.
    cloud = next((cloud for _, cloud in bag.messages([topic]) if cloud.fields), None)
    return cloud is not None and has_skeleton_fields(cloud) and all(field.name != "radius" for field in cloud.fields)
