"""What every kind of recording offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

from hpttp_ros.arrays import Array
from hpttp_ros.messages.frame import Frame

EPOCH = 1.8e9  # s; where motion without a clock of its own starts, so that its stamps are as large as a robot's


class Track(NamedTuple):
    """One person's motion as it was recorded, faults and all."""

    person: str
    stamps: Array  # [frames]
    positions: Array  # [frames, J, 3], NaN where unseen
    action: str = ""  # what they are doing, if the recording says


class Recording(ABC):
    """What one forecaster watches from start to end. It can be read any number of times."""

    name: str
    joint_names: tuple[str, ...]
    frame_count: int  # at most this many

    @abstractmethod
    def frames(self) -> Iterator[Frame]:
        """The frames in the order in which a robot would get them."""

    @abstractmethod
    def tracks(self) -> Iterator[Track]:
        """The same motion, person by person."""

    def person(self, key: object) -> str:
        """The name, distinct between recordings, of the person with this id in the frames."""
        return f"{self.name}/{key}"
