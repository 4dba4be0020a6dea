"""A recorded track, cut into the stretches that can serve as truth."""

from typing import NamedTuple

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.tracking.gates import gate, jumped
from hpttp_ros.tracking.resampling import MAX_GAP, TOLERANCE


class Run(NamedTuple):
    """One person's unbroken motion."""

    stamps: Array  # [frames], increasing
    joints: Array  # [frames, J, 3], NaN where unseen


def split_into_runs(stamps: Array, joints: Array) -> list[Run]:
    """Gate the joints, drop empty and repeated frames, and cut wherever time or the body jumps."""
    joints = gate(np.asarray(joints, dtype=float))
    sound = np.isfinite(stamps) & ~np.isnan(joints).all(axis=(1, 2))
    stamps, joints = stamps[sound], joints[sound]
    new = ~(np.abs(np.diff(stamps, prepend=np.nan)) <= TOLERANCE)
    stamps, joints = stamps[new], joints[new]
    steps = np.diff(stamps)
    cuts = np.flatnonzero((steps < 0) | (steps > MAX_GAP + TOLERANCE) | jumped(joints[:-1], joints[1:], steps)) + 1
    runs = map(Run, np.split(stamps, cuts), np.split(joints, cuts))
    return [run for run in runs if len(run.stamps) > 1]
