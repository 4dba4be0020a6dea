"""Finds the bags and clips at and under a path."""

import logging
from collections.abc import Iterator
from pathlib import Path

from hpttp_ros.errors import HpttpError
from hpttp_ros.recordings.bag_storage import STORAGE_SUFFIXES, is_bag_folder
from hpttp_ros.recordings.motion.read import RIGS, TABLES
from hpttp_ros.recordings.motion.table import why_no_joints

_CLIPS = (".npz", *RIGS, *TABLES)
_BAGS = (".bag", *STORAGE_SUFFIXES)
_CURES = {
    ".asf": "give the .amc file that moves this skeleton",
    ".zstd": "give the compressed bag's folder",
    ".yaml": "give the bag's folder",
}
ANY_CURE = f"give a rosbag2 folder, a file ending in {', '.join(_BAGS + _CLIPS)}, or a folder of those"


def sources_in(path: Path, layout: str) -> list[tuple[Path, list[Path]]]:
    """Each with its clips. A bag has none."""
    if not path.exists():
        raise HpttpError(f"{path} does not exist: check the path")
    if is_clip(path):
        return [(path, [path])]
    sources, strays = [], []
    for source, files in _search(path):
        # Folders hold tables of all sorts, such as scores and lists of takes.
        reasons = {file: why_no_joints(file, layout) for file in files if file.suffix.lower() in TABLES}
        strays += [f"{file}: {reason}" for file, reason in reasons.items() if reason]
        if (clips := [file for file in files if not reasons.get(file)]) or not files:
            sources.append((source, clips))
    if not sources:
        problem = "holds no recording" if path.is_dir() else "is not a recording"
        raise HpttpError(f"{path} {problem}: {strays[0] if strays else _CURES.get(path.suffix.lower(), ANY_CURE)}")
    if strays:
        logging.getLogger(__name__).warning("tables left out: %d, such as %s", len(strays), strays[0])
    return sources


def _search(path: Path, parents: frozenset[Path] = frozenset()) -> Iterator[tuple[Path, list[Path]]]:
    if not path.is_dir():
        if path.suffix in _BAGS:
            yield path, []
    elif is_bag_folder(path):
        yield path, []
    elif path.resolve() not in parents:  # a link may lead back up
        entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
        if clips := list(filter(is_clip, entries)):
            yield path, clips
        for entry in entries:
            yield from _search(entry, parents | {path.resolve()})


def is_clip(path: Path) -> bool:
    return path.suffix.lower() in _CLIPS and not path.is_dir()
