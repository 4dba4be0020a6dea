"""From the paths that a user gives to recordings."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from hpttp_ros.errors import HpttpError
from hpttp_ros.recordings.bag_file import BagFile
from hpttp_ros.recordings.bag_topics import NoSkeletonsError, choose_topic, is_own_tracks
from hpttp_ros.recordings.bags import BagRecording, with_flags
from hpttp_ros.recordings.camera_bags import CameraBagRecording
from hpttp_ros.recordings.camera_topics import image_topics
from hpttp_ros.recordings.clips import Clip, ClipRecording, read_clip
from hpttp_ros.recordings.motion.read import read_motion
from hpttp_ros.recordings.motion.settings import MotionSettings
from hpttp_ros.recordings.recording import Recording
from hpttp_ros.recordings.sources import ANY_CURE, is_clip, sources_in
from hpttp_ros.settings import NodeSettings
from hpttp_ros.skeleton.layouts import BODY13, joint_names_of
from hpttp_ros.vision.camera.settings import CameraBagSettings


def open_recordings(
    paths: Iterable[str | Path],
    *,
    layout: str = "",
    fixed_frame: str = NodeSettings.fixed_frame,
    topic: str = "",
    base_frame: str = NodeSettings.base_frame,
    camera: CameraBagSettings | None = None,
    **motion: Any,
) -> list[Recording]:
    """One recording for each bag, each folder of clips and each clip named by itself, found at any depth.

    With no topic, a bag must have skeletons on just one, or else images, which `camera` says how to read. With no
    layout, a bag has the node's default, and a table must name its joints. The other keywords are those of
    `MotionSettings`.
    """
    read = partial(_read_any_clip, layout=layout, settings=MotionSettings.of(motion))
    found = {source: clips for path in paths for source, clips in sources_in(Path(path), layout)}
    if not found:
        raise HpttpError(f"no recording was named: {ANY_CURE}")
    # Names are as short as they can be while they tell the bags and people's folders apart.
    owners = [source.parent if is_clip(source) else source for source in map(_absolute, found)]
    root = os.path.commonpath([owner.parent for owner in owners])
    recordings: list[Recording] = []
    for (source, clips), owner in zip(found.items(), owners, strict=True):
        name, person = str(_absolute(source).relative_to(root)), str(owner.relative_to(root))
        if clips:
            recordings.append(ClipRecording(clips, name, person, read))
        else:
            recordings.append(_open_bag(source, name, layout, fixed_frame, topic, base_frame, camera))
    return recordings


def _open_bag(
    path: Path, name: str, layout: str, fixed_frame: str, topic: str, base_frame: str, camera: CameraBagSettings | None
) -> BagRecording:
    """A bag's skeletons are preferred to its images, unless the topic or an estimator says otherwise."""
    joint_names, camera = joint_names_of(layout or NodeSettings.layout), camera or CameraBagSettings()
    bag = BagFile(path)
    images = image_topics(bag)
    if not (images and ("/" + topic.lstrip("/") in images or camera.estimator)):
        try:
            chosen = choose_topic(bag, topic, joint_names)
        except HpttpError as error:
            if topic or not (images and isinstance(error, NoSkeletonsError)):
                raise HpttpError(with_flags(str(error))) from None
        else:
            if not topic and is_own_tracks(bag, chosen):
                joint_names = BODY13  # the layout is that of a tracker whose topic was not recorded
            return BagRecording(bag, name, joint_names, fixed_frame, chosen, base_frame)
    return CameraBagRecording(bag, name, fixed_frame, topic, base_frame, camera)


def _read_any_clip(path: Path, layout: str, settings: MotionSettings) -> Clip:
    return read_clip(path) if path.suffix.lower() == ".npz" else read_motion(path, layout, settings)


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))  # links keep the names that the user gave them
