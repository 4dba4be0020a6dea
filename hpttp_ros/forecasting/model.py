"""A checkpoint and its personalization, ready to forecast on a device."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.models.checkpoint import checkpoint_path, load_checkpoint
from hpttp_ros.models.graphs import Graphs
from hpttp_ros.models.packing import packed
from hpttp_ros.models.predictor import Prediction
from hpttp_ros.models.spec import Spec
from hpttp_ros.personalization.interface import Advice
from hpttp_ros.personalization.methods import personalization_for
from hpttp_ros.settings import ForecasterSettings


class Answer(NamedTuple):
    prediction: Prediction  # these two stay on the device, for the lessons
    advice: Advice
    points: Array  # [B, K, 3], in the histories' frame
    radius: Array  # [B, K], before calibration
    velocity: Array  # [B, 3], over the last second, in the body's frame


class Model:
    """`like` is the spec of the model that this one is to replace, whose tracks and memory it must be able to read."""

    @torch.inference_mode(False)  # H/P-TTP's weights go on learning
    def __init__(self, settings: ForecasterSettings, device: torch.device, like: Spec | None = None) -> None:
        predictor = load_checkpoint(settings.checkpoint, settings.network)
        path, spec = checkpoint_path(settings.checkpoint), predictor.spec
        if spec.rooted:
            raise HpttpError(f"{path} is a benchmark's model, blind to travel: use hpttp train's")
        if like and replace(spec, network=like.network, parents=like.parents) != like:
            raise HpttpError(f"{path} has other joints or times than the running model: restart with it as checkpoint")
        self.spec, self.device = spec, device
        self._predictor: Callable[[Tensor], Prediction] = packed(predictor.to(device))
        self.personalization = personalization_for(predictor, settings)
        self._graphs = Graphs(self.infer, device) if device.type == "cuda" and self.personalization.steady else None

    def lend_network(self, others: Sequence["Model"], frames: int) -> None:
        """Let models of the same checkpoint reuse its last predictions, where their histories are exactly alike."""
        predictor = self._predictor

        @lru_cache(frames)
        def predict(raw: bytes, shape: torch.Size) -> Prediction:
            return predictor(torch.frombuffer(bytearray(raw), dtype=torch.float32).view(shape))

        for model in (self, *others):
            model._predictor = lambda history: predict(history.numpy().tobytes(), history.shape)

    def answer(self, histories: Array, owners: Sequence[int], adapt_at: float | None) -> Answer:
        """[B, T, J, 3] go to the device in one transfer, and the forecasts come back in one."""
        rows = torch.from_numpy(np.column_stack([histories.reshape(len(histories), -1), owners]))
        issued, *rest = self._graphs(rows) if self._graphs else self.infer(rows.to(self.device), adapt_at)
        split, points, found = len(Prediction._fields), len(self.spec.point_times), issued.cpu().numpy()
        return Answer(
            Prediction(*rest[:split]),
            Advice(*rest[split:]),
            found[:, : 3 * points].reshape(-1, points, 3),
            found[:, 3 * points : -3],
            found[:, -3:],
        )

    def infer(self, rows: Tensor, adapt_at: float | None = None) -> list[Tensor]:
        """All that runs on the device."""
        owners = rows[:, -1].long()
        prediction = self._predictor(rows[:, :-1].float().view(len(rows), self.spec.history_frames, -1, 3))
        if adapt_at is not None:
            self.personalization.adapt(adapt_at, prediction, owners.tolist())
        advice = self.personalization.advise(prediction, owners)
        points = torch.baddbmm(prediction.origin, advice.points, prediction.rotation)
        return [torch.cat([points.flatten(1), advice.radius, prediction.velocities[:, 1]], dim=1), *prediction, *advice]
