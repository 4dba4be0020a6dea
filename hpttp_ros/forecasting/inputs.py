"""Checks what a caller passes, and puts it in the model's joint order."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.skeleton.layouts import joint_names_of
from hpttp_ros.skeleton.mapping import JointMapping
from hpttp_ros.tracking.gates import MAX_COORDINATE
from hpttp_ros.tracking.tracker import MAX_PEOPLE

People: TypeAlias = Mapping[Any, ArrayLike] | Sequence[ArrayLike] | Array


def read_robot(robot: ArrayLike | None) -> Array | None:
    """Its place on the ground, if that is known."""
    if robot is None:
        return None
    try:
        place = np.asarray(robot, dtype=float)[:2].reshape(2)
    except (TypeError, ValueError, IndexError) as error:
        raise HpttpError(f"robot must be its x and y in the people's frame, or None, not {robot!r}") from error
    return place if np.abs(place).max() < MAX_COORDINATE else None


class Inputs:
    def __init__(self, layout: str | Sequence[str], body: Sequence[str]) -> None:
        names = joint_names_of(layout)
        self._mapping, self._shape = JointMapping(names, body), (len(names), 3)

    def read(self, people: People) -> tuple[list[Hashable] | None, Array]:
        """The ids, if there are any, and [people, J, 3]."""
        ids, joints = (list(people), people.values()) if isinstance(people, (dict, Mapping)) else (None, people)
        if ids is None and (not isinstance(people, (Sequence, np.ndarray)) or getattr(people, "ndim", 1) == 0):
            raise HpttpError(f"people must be a dict of joints by id, or a list of joints, not {type(people).__name__}")
        if len(people) > MAX_PEOPLE:
            raise HpttpError(f"{len(people)} people in one frame is over the limit: pass at most {MAX_PEOPLE}")
        bodies = np.array(list(map(self._checked, ids or range(len(people)), joints))).reshape(-1, *self._shape)
        return ids, self._mapping(bodies)

    def _checked(self, key: Hashable, joints: ArrayLike) -> Array:
        try:
            if isinstance(joints, np.ma.MaskedArray):  # `asarray` would uncover what the mask hides
                joints = np.where(joints.mask, np.nan, joints.data)
            joints = np.asarray(joints, dtype=float)
        except (TypeError, ValueError, OverflowError) as error:
            raise HpttpError(f"person {key!r} is not an array of numbers: pass x, y, z for each joint") from error
        if joints.shape != self._shape:
            raise HpttpError(
                f"person {key!r} has the shape {joints.shape}, not {self._shape}: "
                "pass x, y, z for each joint that the forecaster was given, with NaN where it is unseen"
            )
        return joints
