"""From the paths that a user gives to recordings."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from hpttp_ros.errors import HpttpError
from hpttp_ros.recordings.bag_file import STORAGE_SUFFIXES, is_bag_folder
from hpttp_ros.recordings.bags import BagRecording
from hpttp_ros.recordings.clips import ClipRecording
from hpttp_ros.recordings.recording import Recording
from hpttp_ros.settings import NodeSettings

_CLIP = ".npz"
_CURES = {
    ".bag": "convert a ROS 1 bag with `rosbags-convert`",
    ".zstd": "give the compressed bag's folder",
    ".yaml": "give the bag's folder",
}
_ANY_CURE = "give a rosbag2 folder, an .mcap, .db3 or .npz file, or a folder of those"


def open_recordings(
    paths: Iterable[str | Path],
    *,
    layout: str = NodeSettings.layout,
    fixed_frame: str = NodeSettings.fixed_frame,
    topic: str = "",
    base_frame: str = NodeSettings.base_frame,
) -> list[Recording]:
    """One recording for each bag, each folder of clips and each clip named by itself, found at any depth.

    The keywords are for bags. With no topic, a bag must have skeletons on just one.
    """
    found = list(dict.fromkeys(source for path in paths for source in _sources(Path(path))))
    if not found:
        raise HpttpError(f"no recording was named: {_ANY_CURE}")
    # Names are as short as they can be while they tell the bags and people's folders apart.
    owners = [source.parent if source.suffix == _CLIP else source for source in map(_absolute, found)]
    root = os.path.commonpath([owner.parent for owner in owners])
    recordings: list[Recording] = []
    for source, owner in zip(found, owners, strict=True):
        name, person = str(_absolute(source).relative_to(root)), str(owner.relative_to(root))
        if clips := _clips(source):
            recordings.append(ClipRecording(clips, name, person))
        else:
            recordings.append(BagRecording(source, name, layout, fixed_frame, topic, base_frame))
    return recordings


def _sources(path: Path) -> list[Path]:
    if not path.exists():
        raise HpttpError(f"{path} does not exist: check the path")
    if sources := list(_search(path)):
        return sources
    problem = "holds no recording" if path.is_dir() else "is not a recording"
    raise HpttpError(f"{path} {problem}: {_CURES.get(path.suffix, _ANY_CURE)}")


def _search(path: Path, parents: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if not path.is_dir():
        if path.suffix in (_CLIP, *STORAGE_SUFFIXES):
            yield path
    elif is_bag_folder(path):
        yield path
    elif path.resolve() not in parents:  # a link may lead back up
        if _clips(path):
            yield path
        for entry in _entries(path):
            if not _is_clip(entry):
                yield from _search(entry, parents | {path.resolve()})


def _clips(source: Path) -> list[Path]:
    return list(filter(_is_clip, _entries(source) if source.is_dir() and not is_bag_folder(source) else [source]))


def _is_clip(path: Path) -> bool:
    return path.suffix == _CLIP and not path.is_dir()


def _entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))  # links keep the names that the user gave them
