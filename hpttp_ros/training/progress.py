"""How far a training has come, saved so that a killed one can go on exactly where it was."""

import math
from pathlib import Path

import torch
from torch import Tensor

from hpttp_ros.errors import HpttpError
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.models.storage import read_tensors, write_tensors

_KIND = "training in progress"


class Progress:
    def __init__(self, path: Path, fingerprint: str, predictor: Predictor, optimizer: torch.optim.Optimizer) -> None:
        self._path, self._fingerprint, self._predictor, self._optimizer = path, fingerprint, predictor, optimizer
        self.step, self.best_step, self.best_error = 0, 0, math.inf
        self.best_weights: dict[str, Tensor] = {}
        if path.exists():
            self._resume()

    def record(self, step: int, error: float) -> None:
        self.step = step
        if error < self.best_error:
            self.best_step, self.best_error = step, error
            self.best_weights = {name: weight.clone() for name, weight in self._predictor.state_dict().items()}
        groups = {
            "now": self._predictor.state_dict(),
            "best": self.best_weights,
            **self._optimizer.state_dict()["state"],
        }
        tensors = {f"{group}/{name}": tensor for group, members in groups.items() for name, tensor in members.items()}
        counters = [self.step, self.best_step, self.best_error]
        write_tensors(self._path, _KIND, tensors, {"fingerprint": self._fingerprint, "counters": counters})

    def _resume(self) -> None:
        try:
            tensors, description = read_tensors(self._path, _KIND)
        except HpttpError as error:
            raise HpttpError(f"cannot resume from {self._path}, which is damaged: delete it to start anew") from error
        if description["fingerprint"] != self._fingerprint:
            raise HpttpError(
                f"{self._path} holds an unfinished training with other settings or recordings: "
                "repeat that command to finish it, or delete the file"
            )
        groups: dict[str, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = tensor
        self._predictor.load_state_dict(groups.pop("now"))
        self.best_weights = groups.pop("best")
        state = {int(index): moments for index, moments in groups.items()}
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": state})
        self.step, self.best_step, self.best_error = description["counters"]
