"""The process that personalizes. A thread would hold Python's lock against the frames, and share their priority."""

import signal
from collections import deque
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import torch

from hpttp_ros.models.devices import choose_device
from hpttp_ros.priority import give_way
from hpttp_ros.vision.adaptation import Adaptation
from hpttp_ros.vision.camera.settings import FrontEndSettings
from hpttp_ros.vision.checkpoint import load_estimator
from hpttp_ros.vision.crops import Frame
from hpttp_ros.vision.estimator import Estimator

BUFFER = 64  # frames kept of each person


class Lesson(NamedTuple):
    number: int
    frame: Frame


class Pupils:
    """Each person's crops and weights."""

    def __init__(self, settings: FrontEndSettings, memory: Any) -> None:
        self._trained = load_estimator(settings.checkpoint).to(choose_device(settings.device))
        self._settings, self._memory = settings, memory
        self._known: dict[int, tuple[Adaptation, deque[Frame]]] = {}

    def take(self, message: Lesson | set[int]) -> bool:
        """A set names those to forget. A lesson puts that person's weights in `memory`, and says if its step held."""
        if isinstance(message, set):
            self._known = {number: pupil for number, pupil in self._known.items() if number not in message}
            return True
        number, frame = message
        if number not in self._known:
            self._known[number] = Adaptation(self._trained, self._settings), deque(maxlen=BUFFER)
        adaptation, frames = self._known[number]
        frames.append(frame)
        held = adaptation.step(frame, frames)
        for weight, place in weights_in(self._memory, adaptation.estimator):
            place.copy_(weight)
        return held


def weights_in(memory: Any, estimator: Estimator) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Each weight of the estimator, with its place in the memory that the two processes share."""
    weights = [weight.detach() for weight in estimator.parameters()]
    places = torch.split(torch.frombuffer(memory, dtype=torch.float32), [weight.numel() for weight in weights])
    return [(weight, place.view(weight.shape)) for weight, place in zip(weights, places, strict=True)]


def learn(settings: FrontEndSettings, connection: Connection, memory: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it ends when its parent hangs up
    torch.set_num_threads(settings.threads)
    torch.set_flush_denormal(True)
    pupils = Pupils(settings, memory)
    give_way()  # what it learns is of use only while that person is there
    with suppress(EOFError, ConnectionError):
        while True:
            connection.send(pupils.take(connection.recv()))
