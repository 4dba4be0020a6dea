"""What a body cannot do: the tests that a detection must pass to count as observed."""

import numpy as np

from hpttp_ros.arrays import Array

MAX_REACH = 1.5  # m from the middle of the body
MAX_COORDINATE = 1e8  # m; beyond any frame on Earth
MAX_SPEED = 10.0  # m/s
MAX_JITTER = 0.35  # m that a whole body may seem to move, however close two stamps are


def middle(joints: Array) -> Array:
    """The median of the seen joints, [..., J, 3] to [..., 3]. Several times faster than `np.nanmedian`."""
    ordered, seen = np.sort(joints, axis=-2), ~np.isnan(joints)
    if seen.all():
        return ordered[..., joints.shape[-2] // 2, :]
    return np.take_along_axis(ordered, seen.sum(axis=-2, keepdims=True) // 2, axis=-2)[..., 0, :]


def centre(joints: Array) -> Array:
    """The mean of the seen joints, which unlike their middle turns with the body. NaN if there is none."""
    count = (~np.isnan(joints)).sum(axis=-2)
    return np.asarray(np.nansum(joints, axis=-2) / np.where(count, count, np.nan))


def usable(joints: Array) -> Array:
    """[..., J, 3] with NaN for each joint that is not finite or exactly zero."""
    size = np.abs(joints).max(axis=-1, keepdims=True)
    return np.where((size > 0) & (size < MAX_COORDINATE), joints, np.nan)


def gate(joints: Array) -> Array:
    """[..., J, 3] with NaN for each joint that is not usable, or out of the body's reach."""
    joints = usable(joints)
    reach = np.linalg.norm(joints - middle(joints)[..., None, :], axis=-1)
    passed = reach <= MAX_REACH
    if passed.all():
        return joints
    # A body of absurd size is still someone, so its one innermost joint passes.
    passed |= np.arange(reach.shape[-1]) == np.fmin(reach, np.inf).argmin(axis=-1)[..., None]
    return np.where(passed[..., None], joints, np.nan)


def jumped(before: Array, after: Array, seconds: Array) -> Array:
    """Whether all of a body moved faster than anyone can: [..., J, 3] twice and [...] to [...]."""
    least = np.fmin.reduce(np.linalg.norm(after - before, axis=-1), axis=-1)
    if np.isnan(least).any():  # no joint was seen in both frames, so these may be two ends of one body
        apart = np.linalg.norm(middle(after) - middle(before), axis=-1) - MAX_REACH
        least = np.where(np.isnan(least), apart, least)
    return np.asarray(least > np.maximum(MAX_JITTER, MAX_SPEED * seconds))
