"""Our one file format: safetensors, with a version and a JSON description in the metadata."""

import json
import os
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from hpttp_ros.errors import HpttpError

FORMAT_VERSION = 1


def write_tensors(path: Path, kind: str, tensors: dict[str, Tensor], description: dict[str, Any]) -> None:
    """Whenever this is interrupted, `path` holds either the old file or the new one, whole."""
    header = json.dumps({"kind": kind, "format_version": FORMAT_VERSION, **description})
    data = save({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, {"hpttp_ros": header})
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_tensors(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    if not path.is_file():
        raise HpttpError(f"there is no {kind} at {path}: give a file written by hpttp train")
    try:
        with safe_open(path, framework="pt") as file:
            description = json.loads((file.metadata() or {})["hpttp_ros"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        found, newer = description.pop("kind"), description.pop("format_version") > FORMAT_VERSION
    except (SafetensorError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise HpttpError(f"{path} is damaged, or not a {kind}: copy it again, or make one with hpttp train") from error
    if newer:
        raise HpttpError(f"{path} was written by a newer hpttp_ros: upgrade the package to open it")
    if found != kind:
        raise HpttpError(f"{path} is a {found}, not a {kind}: give the file named by hpttp train --output")
    return tensors, description
