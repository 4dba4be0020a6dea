"""H/P-TTP's helper with its augmenters, which gives the pseudo-labels. Its file lies beside the model's."""

import hashlib
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from hpttp_ros.errors import HpttpError
from hpttp_ros.models.augmenters import Augmenters
from hpttp_ros.models.checkpoint import checkpoint_path
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.models.storage import read_tensors, restore, weights_of, write_tensors
from hpttp_ros.settings import ViewSettings

_CURE = "copy both files that hpttp train wrote, or make a new pair with hpttp train --fine-tune CHECKPOINT --steps 0"


class Teacher(nn.Module):
    def __init__(self, helper: Predictor, augmenters: Augmenters) -> None:
        super().__init__()
        self.helper, self.augmenters = helper, augmenters

    def forward(self, joints: Tensor, seen: Tensor, rng: torch.Generator | None = None) -> tuple[Tensor, Tensor]:
        """The helper's poses and features, each averaged over the views. Averaging the views would undo them."""
        with torch.no_grad():
            views = self.augmenters(joints, rng)
        shape = views.shape[:2]
        poses, features = self.helper.poses(views.flatten(0, 1), seen.repeat_interleave(shape[1], dim=0))
        return torch.unflatten(poses, 0, shape).mean(dim=1), torch.unflatten(features, 0, shape).mean(dim=1)


def helper_path(checkpoint: Path | str = "") -> Path:
    path = checkpoint_path(checkpoint)
    return path.with_name(f"{path.stem}.helper{path.suffix}")


def save_teacher(teacher: Teacher, checkpoint: Path, predictor: Predictor, training: dict[str, Any]) -> None:
    description = {"views": asdict(teacher.augmenters.views), "predictor": _digest(predictor), "training": training}
    write_tensors(helper_path(checkpoint), "helper", weights_of(teacher), description)


def load_teacher(checkpoint: Path | str, predictor: Predictor) -> Teacher:
    """The helper and augmenters that were trained with this predictor, on its device."""
    if not (path := helper_path(checkpoint)).is_file():
        raise HpttpError(f"hpttp needs the model's helper, and there is none at {path}: {_CURE}")
    weights, description = read_tensors(path, "helper")
    if description.get("predictor") != _digest(predictor):
        raise HpttpError(f"{path} belongs to another model: {_CURE}")
    teacher = Teacher(deepcopy(predictor), Augmenters(predictor.spec, ViewSettings.of(description.get("views", {}))))
    restore(teacher, weights, path)
    return teacher.to(predictor.point_times.device)


def _digest(predictor: Predictor) -> str:
    weights = (weight.detach().cpu().half().numpy().tobytes() for weight in predictor.network.parameters())
    return hashlib.sha256(b"".join(weights)).hexdigest()
