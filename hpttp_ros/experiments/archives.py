"""Reads the .npz exports that hold a pickled dictionary of poses, without running any code of theirs."""

import pickle
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError

_RECONSTRUCT = np.empty(0).__reduce__()[0]  # its module differs between NumPy 1 and 2
_ALLOWED = {
    "numpy.ndarray": np.ndarray,
    "numpy.dtype": np.dtype,
    "numpy.core.multiarray._reconstruct": _RECONSTRUCT,
    "numpy._core.multiarray._reconstruct": _RECONSTRUCT,
}


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (dotted := f"{module}.{name}") not in _ALLOWED:
            raise pickle.UnpicklingError(f"it names {dotted}, and only NumPy arrays are loaded")
        return _ALLOWED[dotted]


def find_archive(path: Path, name: str) -> Path:
    """`path` itself, or the file of that name in it if it is a folder."""
    return path / name if path.is_dir() else path


def read_sequences(file: Path, key: str, groups: Sequence[str], joints: int, cure: str) -> dict[str, dict[str, Array]]:
    """From the entry `key`, each group's sequences in order of name, [frames, joints, 3]. `cure` ends every error."""
    if not file.is_file():
        raise HpttpError(f"there is no file {file}: {cure}")
    try:
        found = _unpickle(file, key)
    except Exception as error:  # a damaged pickle can raise anything
        raise HpttpError(f"cannot read {key} from {file} ({error}): {cure}") from error
    for group in groups:
        if not _is_named(found) or not _is_named(found.get(group)):
            raise HpttpError(f"{file} has no clips for {group}: {cure}")
        for name, poses in found[group].items():
            if not _are_poses(poses, joints):
                raise HpttpError(f"{group} {name} in {file} is not frames x {joints} x 3 finite numbers: {cure}")
    return {group: {name: found[group][name] for name in sorted(found[group], key=_padded)} for group in groups}


def _unpickle(file: Path, key: str) -> Any:
    with zipfile.ZipFile(file) as archive:
        if f"{key}.npy" not in archive.namelist():
            raise ValueError("it has no such entry")
        with archive.open(f"{key}.npy") as stream:
            np.lib.format.read_magic(stream)
            np.lib.format.read_array_header_1_0(stream)
            return _ArrayUnpickler(stream).load().item()


def _padded(name: str) -> str:
    """Sorts chunk2 before chunk10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), name)


def _is_named(value: object) -> bool:
    return isinstance(value, dict) and all(isinstance(name, str) for name in value)


def _are_poses(value: object, joints: int) -> bool:
    if not isinstance(value, np.ndarray) or value.dtype.kind != "f":
        return False
    return value.shape[1:] == (joints, 3) and bool(np.isfinite(value).all())
