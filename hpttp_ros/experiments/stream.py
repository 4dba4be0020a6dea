"""Shows a subject's windows to a method of personalization, in time order and never the truth before its time."""

import time
from collections import deque
from collections.abc import Iterator
from itertools import count

import numpy as np
import torch
from torch import Tensor

from hpttp_ros.arrays import Array
from hpttp_ros.experiments.dataset import Windows
from hpttp_ros.models.devices import to_host
from hpttp_ros.models.predictor import Prediction, Predictor
from hpttp_ros.personalization.interface import Advice, Lessons, Personalization

BATCH = 64


@torch.inference_mode()
def stream(predictor: Predictor, method: Personalization, windows: Windows, watch_every: int) -> tuple[Array, float]:
    """The windows' forecasts, [windows, N, J, 3], and the method's mean CPU seconds a window, beyond the network's.

    If `watch_every` is not 0, the method also sees the windows in between, that many frames apart, as it would live.
    """
    spec, device = predictor.spec, predictor.point_times.device
    owners, serials = torch.zeros(1, dtype=torch.int32, device=device), count()
    forecasts, clock, seconds = [], 0, []
    for clip, scored in windows:
        joints, end = torch.from_numpy(clip.joints).to(device), len(clip.joints) - spec.pose_frames + 1
        moments = np.union1d(scored, np.arange(spec.history_frames, end, watch_every) if watch_every else scored)
        waiting: deque[tuple[int, Lessons]] = deque()
        answers = {}
        for moment, prediction in zip(moments.tolist(), _predictions(predictor, joints, moments), strict=True):
            began, stamp = time.process_time(), (clock + moment) / spec.rate
            while waiting and waiting[0][0] <= moment:
                method.learn(waiting.popleft()[1])
            method.adapt(stamp, on_host := Prediction(*to_host(list(prediction))), [0])
            advice = Advice(*to_host(list(method.advise(prediction, owners))))
            seconds.append(time.process_time() - began)
            answers[moment], due = advice.points, moment + spec.pose_frames
            truth = torch.from_numpy(clip.joints[moment:due]).view(1, -1, 3)
            waiting.append((due, Lessons([next(serials)], [stamp], [0], [0], on_host, advice, truth)))
        for _, lessons in waiting:  # the clip has played to its end
            method.learn(lessons)
        forecasts += [answers[moment] for moment in scored.tolist()]
        clock += len(joints)
    return torch.cat(forecasts).view(len(forecasts), spec.pose_frames, -1, 3).numpy(), float(np.mean(seconds))


def _predictions(predictor: Predictor, joints: Tensor, moments: Array) -> Iterator[Prediction]:
    """One for each first future frame. The trained model never changes, so it can work ahead in batches."""
    for some in torch.from_numpy(moments).split(BATCH):  # type: ignore[no-untyped-call]
        batch = predictor(joints[some[:, None] + torch.arange(-predictor.spec.history_frames, 0)])
        yield from (batch.rows(slice(row, row + 1)) for row in range(len(some)))
