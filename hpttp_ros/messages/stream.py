"""From a tracker's messages and TF to frames in the fixed frame, for the node and for bags alike."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.ego_motion import EgoMotion, Pose
from hpttp_ros.messages.frame import Frame
from hpttp_ros.messages.stamps import seconds_of
from hpttp_ros.messages.trackers import TRACKERS
from hpttp_ros.messages.trackers.decoder import Decoder, Sighting
from hpttp_ros.messages.transforms import HISTORY, TransformBuffer

MAX_WAIT = 0.5  # seconds, by the stamps of later frames, for which a frame waits for its transform
MAX_WAITING = 100  # frames; the bound that holds when stamps are frozen
RESTART = 1.0  # seconds; a step further back than this is a new timeline, such as a bag that loops
JITTER = 0.05  # the same, after a stamp that was our own estimate
RECENT = 2.0  # seconds for which a fault is still reported
ABANDONED = 60.0  # seconds of silence after which a moving TF frame is dropped
AT_CAMERA = 0.1  # m; no depth camera sees anything this near


class _Waiting(NamedTuple):
    stamp: float
    sighting: Sighting
    decoder: Decoder


class SkeletonStream:
    """Takes messages in the order of their arrival. A bad one never raises: see `lost` and `problem`."""

    def __init__(self, fixed_frame: str, joint_names: tuple[str, ...], base_frame: str = "base_link") -> None:
        self.fixed_frame, self.base_frame = fixed_frame, base_frame
        self.lost = 0  # frames that were unreadable, out of order or never got a transform
        self.why_waiting = ""
        self.transforms, self._ego = TransformBuffer(), EgoMotion()
        self._decoders = {name: decoder(joint_names) for name, decoder in TRACKERS.items()}
        self._hips = [index for index, name in enumerate(joint_names) if name.endswith("_hip")] or [0]
        self._waiting: list[_Waiting] = []
        self._faults: dict[str, tuple[float, str]] = {}  # the latest of each kind, with its message's arrival
        self._newest = self._arrival = -math.inf
        self._lag = 0.0  # from stamp to arrival, of the last message that had a stamp
        self._estimated = self._restarted = False
        self._source = fixed_frame  # the last frame that the tracker named

    @property
    def waiting(self) -> int:
        """Frames that have no transform yet. At the end of a bag, these are lost too."""
        return len(self._waiting)

    @property
    def faults(self) -> list[str]:
        """The cause and cure of whatever has gone wrong lately."""
        return [text for arrival, text in self._faults.values() if abs(self._arrival - arrival) < RECENT]

    @property
    def problem(self) -> str:
        return "; ".join(self.faults)

    def add_transforms(self, message: Any, static: bool) -> None:
        for transform in message.transforms:
            self.transforms.add(transform, static)

    def add_skeletons(self, message: Any, message_type: str, arrival: float) -> None:
        """`message_type` is one of `TRACKERS`. `arrival` is in seconds, on the clock of the node or the recorder."""
        self._arrival, decoder = arrival, self._decoders[message_type]
        try:
            sighting = decoder.decode(message)
        except HpttpError as error:
            self.add_unreadable(str(error), arrival)
            return
        if decoder.doubt:
            self._note("layout", decoder.doubt)
        if sighting.stamp is not None and not seconds_of(sighting.stamp):
            self._note("zero", "the stamps are zero, so arrival times stand in: have the tracker stamp its messages")
            sighting = sighting._replace(stamp=None)
        if sighting.stamp is None:
            stamp = arrival - self._lag  # on the tracker's clock, or its next stamp would seem out of order
        else:
            stamp = seconds_of(sighting.stamp)
            self._lag = arrival - stamp
        if self._in_order(stamp):
            self._newest, self._estimated = stamp, sighting.stamp is None
            self._waiting.append(_Waiting(stamp, sighting, decoder))

    def add_unreadable(self, why: str, arrival: float) -> None:
        self._arrival = arrival
        self._lose(1, why)

    def pop_ready(self) -> list[Frame]:
        """The frames that can now be placed in the fixed frame, oldest first. Call it after every message."""
        return [frame for _, frame in self.pop_stamped()]

    def pop_stamped(self) -> list[tuple[Any, Frame]]:
        """As `pop_ready`, each with its message's own stamp if it has one, as a float cannot hold nanoseconds."""
        ready, place = [], 0
        while place < self.waiting:
            waiting = self._waiting[place]
            try:
                frame = self._place(*waiting)
            except HpttpError as error:
                self.why_waiting = str(error)
                place += 1
                continue
            self._give_up_on(place)  # the older frames could now only come out of order
            del self._waiting[0]
            place = 0
            ready.append((waiting.sighting.stamp, frame))
        overdue = sum(waiting.stamp < self._newest - MAX_WAIT for waiting in self._waiting)
        self._give_up_on(max(overdue, self.waiting - MAX_WAITING))
        return ready

    def _in_order(self, stamp: float) -> bool:
        """Whether a frame with this stamp can follow the last, if need be on a new timeline."""
        back = self._newest - stamp
        if back > RESTART:
            self.transforms.forget_motion()
            if not self._estimated:
                self._note("order", f"the stamps jumped back by {back:.1f} s, as when a bag loops: tracks start afresh")
        if back > (JITTER if self._estimated else RESTART):
            self._give_up_on(self.waiting)
            self._restarted = True
        elif back > 0:
            self._lose(1, "a frame is stamped earlier than the one before it: check that only one tracker publishes")
            return False
        elif back == 0:
            self._note("order", "the stamps repeat: have the tracker stamp each frame with the time of its image")
        return True

    def _place(self, stamp: float, sighting: Sighting, decoder: Decoder) -> Frame:
        """Raises, to be tried again later, while TF lacks something."""
        sighting = decoder.complete(sighting, self.transforms, stamp, waited=self._newest - stamp)
        source = self._source if sighting.frame is None else sighting.frame
        self._source, moment = source, stamp
        if stamp + 2 * HISTORY < (latest := self.transforms.latest(self.fixed_frame, source)) < math.inf:
            moment = latest  # no wait can bring TF for that time
            self._note("clock", f"frames are {latest - stamp:.0f} s older than TF: synchronise the tracker's clock")
        matrix = self.transforms.lookup(self.fixed_frame, source, moment)
        # Skeletons that come in the fixed frame say nothing about where the camera is.
        camera = sighting.camera or ("" if source.lstrip("/") == self.fixed_frame else source)
        known = {source: Pose(moment, matrix)}
        found = {name: known.get(name) or self._pose(name, moment) for name in (self.base_frame, camera) if name}
        poses = {name: pose for name, pose in found.items() if pose}

        def fixed(joints: Array) -> Array:
            """[people, joints, 3]."""
            joints = _seen(joints) @ matrix[:3, :3].T + matrix[:3, 3]
            return _off_camera(joints, poses[sighting.camera].matrix[:3, 3]) if sighting.camera in poses else joints

        bodies = np.array(list(sighting.people.values()))
        people = dict(zip(sighting.people, fixed(bodies) if len(bodies) else (), strict=True))
        guessed = sighting.guessed
        for body, place in zip(people.values(), sighting.places, strict=False):
            if np.isnan(body).all():  # someone without joints is an obstacle all the same
                body[self._hips] = fixed(place[None, None])[0]
                guessed |= not np.isnan(body).all()
        self._ego.update(poses)
        self.transforms.forget_before(moment - ABANDONED)
        jumped, self._restarted = self._restarted or self._ego.jumped, False
        return Frame(stamp, people, sighting.named, self._ego.robot, self._ego.turning, jumped, guessed)

    def _pose(self, frame: str, stamp: float) -> Pose | None:
        """If TF has one for about that time: no frame waits for it."""
        with suppress(HpttpError):
            moment = min(stamp, self.transforms.latest(self.fixed_frame, frame))
            if stamp - moment <= MAX_WAIT:
                return Pose(moment, self.transforms.lookup(self.fixed_frame, frame, moment))
        return None

    def _give_up_on(self, count: int) -> None:
        if count:
            del self._waiting[:count]
            self._lose(count, self.why_waiting)

    def _lose(self, count: int, why: str) -> None:
        self.lost += count
        self._note("loss", why)

    def _note(self, kind: str, text: str) -> None:
        self._faults[kind] = self._arrival, text


def _seen(body: Array) -> Array:
    # Trackers write an unseen joint as exactly zero. Once transformed, it would be a real point at the camera.
    return np.where(np.isfinite(body).all(axis=-1, keepdims=True) & body.any(axis=-1, keepdims=True), body, np.nan)


def _off_camera(bodies: Array, camera: Array) -> Array:
    """Without the joints that fell into a hole in the depth image."""
    distances = np.linalg.norm(bodies - camera, axis=-1, keepdims=True)
    nearest, furthest = (extreme.reduce(distances, axis=1, keepdims=True) for extreme in (np.fmin, np.fmax))
    # A body that is all so near has no holes, but the wrong units, which the forecaster will name.
    tiny = (nearest < furthest) & (furthest < AT_CAMERA)
    return np.where((distances < AT_CAMERA) & ~tiny, np.nan, bodies)
