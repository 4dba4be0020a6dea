"""From a tracker's messages and TF to frames in the fixed frame, for the node and for bags alike."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.cloud import decode_skeletons
from hpttp_ros.messages.frame import Frame
from hpttp_ros.messages.stamps import seconds_of
from hpttp_ros.messages.transforms import TransformBuffer

MAX_WAIT = 0.5  # seconds, by the stamps of later frames, for which a frame waits for its transform
MAX_WAITING = 100  # frames; the bound that holds when stamps are frozen
RESTART = 1.0  # seconds; a step further back than this is a new timeline, such as a bag that loops


class SkeletonStream:
    """Takes messages in the order of their arrival. A bad one never raises: see `lost` and `problem`."""

    def __init__(self, fixed_frame: str, joint_count: int) -> None:
        self.fixed_frame, self.joint_count = fixed_frame, joint_count
        self.lost = 0  # frames that were unreadable, out of order or never got a transform
        self._transforms = TransformBuffer()
        self._waiting: list[tuple[Any, Frame]] = []  # each with its header, and still in that header's frame
        self._newest = -math.inf
        self._why_lost = self._why_waiting = ""

    @property
    def waiting(self) -> int:
        """Frames that have no transform yet. At the end of a bag, these are lost too."""
        return len(self._waiting)

    @property
    def problem(self) -> str:
        """The cause and cure of the latest loss, or else of the present wait. Empty if there is neither."""
        return self._why_lost or self._why_waiting

    def add_transforms(self, message: Any, static: bool) -> None:
        for transform in message.transforms:
            self._transforms.add(transform, static)

    def add_skeletons(self, message: Any) -> None:
        try:
            people = decode_skeletons(message, self.joint_count)
        except HpttpError as error:
            self._lose(1, str(error))
            return
        stamp = seconds_of(message.header.stamp)
        if stamp < self._newest - RESTART:
            self._give_up_on(self.waiting)
            self._transforms.forget_motion()
        elif stamp < self._newest:
            self._lose(1, "a frame is stamped earlier than the one before it: check that only one tracker publishes")
            return
        self._newest = stamp
        self._waiting.append((message.header, Frame(stamp, {key: _seen(body) for key, body in people.items()})))

    def pop_ready(self) -> list[Frame]:
        """The frames that can now be placed in the fixed frame, oldest first. Call it after every message."""
        return [frame for _, frame in self.pop_stamped()]

    def pop_stamped(self) -> list[tuple[Any, Frame]]:
        """As `pop_ready`, each with its message's own stamp, whose nanoseconds a float cannot hold."""
        ready, place = [], 0
        while place < self.waiting:
            header, frame = self._waiting[place]
            try:
                matrix = self._transforms.lookup(self.fixed_frame, header.frame_id, frame.stamp)
            except HpttpError as error:
                self._why_waiting = str(error)
                place += 1
                continue
            self._give_up_on(place)  # the older frames could now only come out of order
            del self._waiting[0]
            place, self._why_waiting = 0, ""
            ready.append((header.stamp, Frame(frame.stamp, _moved(frame.people, matrix))))
        overdue = sum(frame.stamp < self._newest - MAX_WAIT for _, frame in self._waiting)
        self._give_up_on(max(overdue, self.waiting - MAX_WAITING))
        return ready

    def _give_up_on(self, count: int) -> None:
        if count:
            del self._waiting[:count]
            self._lose(count, self._why_waiting)

    def _lose(self, count: int, why: str) -> None:
        self.lost += count
        self._why_lost = why


def _seen(body: Array) -> Array:
    # Trackers write an unseen joint as exactly zero. Once transformed, it would be a real point at the camera.
    return np.where(np.isfinite(body).all(axis=-1, keepdims=True) & body.any(axis=-1, keepdims=True), body, np.nan)


def _moved(people: dict[Hashable, Array], matrix: Array) -> dict[Hashable, Array]:
    return {key: body @ matrix[:3, :3].T + matrix[:3, 3] for key, body in people.items()}
