"""Our one file format: safetensors, with a version, a checksum and a JSON description in the metadata."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from hpttp_ros.errors import HpttpError

FORMAT_VERSION = 1


def write_tensors(path: Path, kind: str, tensors: dict[str, Tensor], description: dict[str, Any]) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    header = {"kind": kind, "format_version": FORMAT_VERSION, "crc32": _checksum(tensors), **description}
    write_atomically(path, save(tensors, {"hpttp_ros": json.dumps(header)}))


def write_atomically(path: Path, data: bytes) -> None:
    """Whenever this is interrupted, `path` holds either the old file or the new one, whole."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def names_in(folder: Path, setting: str) -> list[str]:
    """Of the files in the folder that this setting names, which need not exist yet."""
    try:
        return [path.name for path in folder.iterdir()]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise HpttpError(f"cannot read {folder} ({error.strerror}): give {setting} a folder of your own") from error


def read_tensors(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    with _opened(path, kind) as (file, description):
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        intact = description.pop("crc32", None) == _checksum(tensors)
    if not intact:
        raise HpttpError(f"{path} is damaged, for its checksum is wrong: copy it again")
    return tensors, description


def read_description(path: Path, kind: str) -> dict[str, Any]:
    with _opened(path, kind) as (_, description):
        return description


@contextmanager
def _opened(path: Path, kind: str) -> Iterator[tuple[Any, dict[str, Any]]]:
    if not path.is_file():
        raise HpttpError(f"there is no {kind} at {path}: give a file written by {_maker(kind)}")
    try:
        with safe_open(path, framework="pt") as file:
            description = json.loads((file.metadata() or {})["hpttp_ros"])
            if description.pop("format_version") > FORMAT_VERSION:
                raise HpttpError(f"{path} was written by a newer hpttp_ros: upgrade the package to open it")
            if (found := description.pop("kind")) != kind:
                raise HpttpError(f"{path} is a {found}, not a {kind}: give a file written by {_maker(kind)}")
            yield file, description
    except HpttpError:
        raise
    except (SafetensorError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise HpttpError(
            f"{path} is damaged, or not a {kind}: copy it again, or make one with {_maker(kind)}"
        ) from error


def _maker(kind: str) -> str:
    makers = {"profile": "a forecaster's profile_folder", "keypoint estimator": "hpttp train-estimator"}
    return makers.get(kind, "hpttp train")


def weights_of(module: nn.Module) -> dict[str, Tensor]:
    """Half precision halves the file and moves a forecast by under a millimetre. Statistics may not fit in it."""
    parameters = dict(module.named_parameters())
    return {name: value.half() if name in parameters else value for name, value in module.state_dict().items()}


def restore(module: nn.Module, weights: dict[str, Tensor], path: Path) -> None:
    try:
        module.eval().load_state_dict(weights)
    except RuntimeError as error:
        raise HpttpError(f"the weights in {path} do not fit the model that it describes: train it again") from error
    if not all(weight.sum(dtype=torch.float32).isfinite() for weight in weights.values()):
        raise HpttpError(f"some weights in {path} are not finite: copy it again, or train it again")


def _checksum(tensors: dict[str, Tensor]) -> int:
    return zlib.crc32(b"".join(tensors[name].numpy().tobytes() for name in sorted(tensors)))
