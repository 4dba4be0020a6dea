"""Clips of one person, and our own form of them: `.npz` files with `stamps`, `positions` and `joint_names`."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.frame import Frame
from hpttp_ros.recordings.recording import EPOCH, Recording, Track
from hpttp_ros.skeleton.layouts import joint_names_of
from hpttp_ros.skeleton.mapping import JointMapping

PAUSE = 10.0  # s between one clip and the next
_FORM = "a clip holds stamps [frames] in seconds, positions [frames, joints, 3] in metres and joint_names [joints]"


class Clip(NamedTuple):
    stamps: Array
    positions: Array
    joint_names: tuple[str, ...]
    action: str = ""
    notes: tuple[str, ...] = ()  # what the user should know of how it was read


def read_clip(path: Path) -> Clip:
    with path.open("rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            arrays = {key: np.asarray(archive[key]) for key in Clip._fields[:4] if key in archive.files}
        except Exception as error:  # zipfile, zlib and NumPy's header parser each have errors of their own
            raise HpttpError(
                f"{path} cannot be read as a clip ({error}): copy it again, or save plain arrays with numpy.savez"
            ) from error
    action = arrays.pop("action", np.array(""))
    if missing := [key for key in Clip._fields[:3] if key not in arrays]:
        raise HpttpError(f"{path} has no {' or '.join(missing)}: {_FORM}")
    stamps, positions, names = arrays.values()
    fitting = stamps.ndim == names.ndim == 1 and positions.shape == (stamps.size, names.size, 3)
    if not (fitting and {stamps.dtype.kind, positions.dtype.kind} <= set("fiu") and names.dtype.kind in "US"):
        found = ", ".join(f"{key} {array.dtype}{list(array.shape)}" for key, array in arrays.items())
        raise HpttpError(f"{path} has {found}: {_FORM}")
    timed = np.isfinite(stamps)
    if not timed.any():
        raise HpttpError(f"{path} has no frame with a finite stamp: remove it")
    try:
        joint_names, label = joint_names_of(names.astype(str).tolist()), " ".join(action.astype(str).ravel())
        return Clip(stamps[timed].astype(float), positions[timed].astype(float), joint_names, label.strip().lower())
    except ValueError as error:
        raise HpttpError(f"{path}: {error}") from error


class ClipRecording(Recording):
    """One person's clips, one after another under one id. Its joints are those that any of the clips has."""

    def __init__(self, paths: Sequence[Path], name: str, person: str, read: Callable[[Path], Clip] = read_clip) -> None:
        self.name, self._person, self._paths, self._read = name, person, paths, read
        self.frame_count, self.joint_names = 0, ()
        for path in paths:
            clip = read(path)
            self.frame_count += len(clip.stamps)
            self.joint_names = tuple(dict.fromkeys(self.joint_names + clip.joint_names))
            for note in clip.notes:
                logging.getLogger(__name__).warning("%s: %s", path, note)

    def tracks(self) -> Iterator[Track]:
        for clip in map(self._read, self._paths):
            positions = JointMapping(clip.joint_names, self.joint_names)(clip.positions)
            yield Track(self._person, clip.stamps, positions, clip.action)

    def frames(self) -> Iterator[Frame]:
        start = EPOCH
        for _, stamps, positions, _ in self.tracks():
            stamps = stamps - stamps.min() + start
            start = stamps.max() + PAUSE
            for stamp, joints in zip(stamps.tolist(), positions, strict=True):
                yield Frame(stamp, {1: joints})

    def person(self, key: object) -> str:
        return self._person
