"""A checkpoint and its personalization, ready to forecast on a device."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.models.checkpoint import checkpoint_path, load_checkpoint
from hpttp_ros.models.devices import to_host
from hpttp_ros.models.graphs import Graphs
from hpttp_ros.models.packing import packed
from hpttp_ros.models.precision import without_autocast
from hpttp_ros.models.predictor import Prediction, Predictor
from hpttp_ros.models.spec import Spec
from hpttp_ros.models.storage import read_description
from hpttp_ros.personalization.interface import Advice
from hpttp_ros.personalization.methods import personalization_for
from hpttp_ros.settings import ForecasterSettings


class Answer(NamedTuple):
    """On the host."""

    prediction: Prediction
    advice: Advice

    @property
    def points(self) -> Array:
        """[B, K, 3]: the advice, in the histories' frame."""
        return torch.baddbmm(self.prediction.origin, self.advice.points, self.prediction.rotation).numpy()


class Model:
    """`like` is the spec of the model that this one is to replace, whose tracks and memory it must be able to read."""

    @torch.inference_mode(False)  # H/P-TTP's weights go on learning
    @without_autocast()
    def __init__(self, settings: ForecasterSettings, device: torch.device, like: Spec | None = None) -> None:
        path = checkpoint_path(settings.checkpoint)
        predictor, self._predictor = _load(path, settings.network, device, str(read_description(path, "checkpoint")))
        if (spec := predictor.spec).rooted:
            raise HpttpError(f"{path} is a benchmark's model, blind to travel: use hpttp train's")
        if like and replace(spec, network=like.network, parents=like.parents) != like:
            raise HpttpError(f"{path} has other joints or times than the running model: restart with it as checkpoint")
        self.spec, self.device = spec, device
        self.personalization = personalization_for(predictor, settings)
        self._graphs = Graphs(self.infer, device) if device.type == "cuda" and self.personalization.steady else None

    def answer(self, histories: Array, owners: Sequence[int]) -> Answer:
        """[B, T, J, 3] go to the device in one transfer, and the forecasts come back in one."""
        bits = np.array(owners, np.int32).view(np.float32)[:, None]
        rows = torch.from_numpy(np.concatenate([histories.reshape(len(histories), -1), bits], axis=1))
        results = to_host(self._graphs(rows) if self._graphs else self.infer(rows.to(self.device)))
        return Answer(Prediction(*results[: len(Prediction._fields)]), Advice(*results[len(Prediction._fields) :]))

    def infer(self, rows: Tensor) -> list[Tensor]:
        """All that runs on the device."""
        prediction = self._predictor(rows[:, :-1].view(len(rows), self.spec.history_frames, -1, 3))
        return [*prediction, *self.personalization.advise(prediction, rows.view(torch.int32)[:, -1])]

    def predict(self, histories: Array) -> Prediction:
        """On a CPU: the part of `answer` on which nothing that is learned bears."""
        return self._predictor(torch.from_numpy(histories))

    def advise(self, prediction: Prediction, owners: Sequence[int]) -> Advice:
        """The rest of it."""
        return self.personalization.advise(prediction, torch.from_numpy(np.array(owners, np.int32)))


@lru_cache(1)
def _load(path: Path, network: str, device: torch.device, _: str) -> tuple[Predictor, Callable[[Tensor], Prediction]]:
    """Nothing changes either, so forecasters share them for as long as the file's description and checksum stay."""
    predictor = load_checkpoint(path, network).to(device)
    return predictor, packed(predictor)
