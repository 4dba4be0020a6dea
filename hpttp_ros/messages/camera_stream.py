"""From a camera's three topics to shots, and from their people to points, for the node and for bags alike."""

from collections import deque
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.cloud import skeleton_points
from hpttp_ros.messages.images import read_colour, read_depth, read_intrinsics
from hpttp_ros.messages.stamps import seconds_of
from hpttp_ros.vision.camera.settings import CameraSettings
from hpttp_ros.vision.camera.shot import Shot, size_of

if TYPE_CHECKING:
    from hpttp_ros.vision.camera.front_end import Person

IMAGE, DEPTH, CAMERA_INFO = "image", "depth", "camera_info"
MAX_WAITING = 30  # images of each kind; one topic may lag the other by this many


def points_of(people: Mapping[int, "Person"]) -> Array:
    """Unseen joints are sent as NaN. Left out, feet that are never in view would look like a wrong layout."""
    guessed = any(person.guessed for person in people.values())
    return skeleton_points({number: person.joints for number, person in people.items()}, doubtful=guessed)


class CameraStream:
    """Takes messages in the order of their arrival, and decodes only those that make a pair."""

    def __init__(self, settings: CameraSettings) -> None:
        self.doubt = ""  # what looks wrong with the last shot
        self._settings, self._info = settings, None
        self._waiting = {kind: deque[tuple[float, Any]](maxlen=MAX_WAITING) for kind in (IMAGE, DEPTH)}

    @property
    def why_unpaired(self) -> str:
        """Empty unless both kinds of image are waiting."""
        colours, depths = self._waiting.values()
        if not (colours and depths):
            return ""
        skew = min(abs(one - other) for one, _ in colours for other, _ in depths)
        return (
            f"colour and depth are stamped {skew:.3f} s apart or more: synchronise them in the driver, or raise "
            "max_skew"
        )

    def add(self, kind: str, message: Any) -> tuple[Any, Shot] | None:
        """The shot that this message completes, with its colour image's header. A bad pair raises an HpttpError."""
        if kind == CAMERA_INFO:
            self._info = message
            return None
        stamp = seconds_of(message.header.stamp)
        own, others = self._waiting[kind], self._waiting[DEPTH if kind == IMAGE else IMAGE]
        skews = [abs(stamp - other) for other, _ in others]
        if not skews or min(skews) > self._settings.max_skew:
            own.append((stamp, message))
            return None
        own.clear()  # whatever came earlier could now only be answered out of order
        *_, (_, partner) = (others.popleft() for _ in range(skews.index(min(skews)) + 1))
        colour, depth = (message, partner) if kind == IMAGE else (partner, message)
        return None if self._info is None else (colour.header, self._shot(colour, depth, self._info))

    def _shot(self, colour: Any, depth: Any, info: Any) -> Shot:
        intrinsics = read_intrinsics(info, self._settings.rectified)
        shot = Shot(seconds_of(colour.header.stamp), read_colour(colour), read_depth(depth), intrinsics)
        if (info.height, info.width) != shot.depth.shape:
            raise HpttpError(
                f"the camera info is for {info.width}x{info.height} but the images are {size_of(shot.depth)}: "
                "use the info that goes with the colour image"
            )
        if not (frame := colour.header.frame_id):
            raise HpttpError("the colour image has no frame_id: have the driver name the camera's optical frame")
        others = {one.header.frame_id for one in (depth, info)} - {frame, ""}
        self.doubt = ""
        if others:
            self.doubt = (
                f"the colour image is in {frame}, but its depth or info in {min(others)}: use the driver's depth "
                "aligned to colour, and the colour camera's info"
            )
        return shot
