"""What a body cannot do: the tests that a detection must pass to count as observed."""

import numpy as np

from hpttp_ros.arrays import Array, lengths, squared_lengths

MAX_REACH = 1.5  # m from the middle of the body
MAX_COORDINATE = 1e8  # m; beyond any frame on Earth
MAX_SPEED = 10.0  # m/s
MAX_JITTER = 0.35  # m that a whole body may seem to move, however close two stamps are


def middle(joints: Array) -> Array:
    """The median of the seen joints, [..., J, 3] to [..., 3]. Several times faster than `np.nanmedian`."""
    ordered, hidden = np.sort(joints, axis=-2), np.isnan(joints)
    if not np.count_nonzero(hidden):
        return ordered[..., joints.shape[-2] // 2, :]
    return np.take_along_axis(ordered, (~hidden).sum(axis=-2, keepdims=True) // 2, axis=-2)[..., 0, :]


def centre(joints: Array) -> Array:
    """The mean of the seen joints, which unlike their middle turns with the body. NaN if there is none."""
    count = (~np.isnan(joints)).sum(axis=-2)
    return np.asarray(np.nansum(joints, axis=-2) / np.where(count, count, np.nan))


def usable(joints: Array) -> Array:
    """[..., J, 3] with NaN for each joint that is not finite or exactly zero."""
    size = np.maximum.reduce(np.abs(joints), axis=-1, keepdims=True)
    return np.where((size > 0) & (size < MAX_COORDINATE), joints, np.nan)


def gate(joints: Array) -> Array:
    """[..., J, 3] with NaN for each joint that is not usable, or out of the body's reach."""
    joints = usable(joints)
    reach = squared_lengths(joints - middle(joints)[..., None, :])
    if not np.count_nonzero(beyond := reach > MAX_REACH**2):
        return joints
    # A body of absurd size is still someone, so its one innermost joint passes.
    beyond &= np.arange(reach.shape[-1]) != np.fmin(reach, np.inf).argmin(axis=-1)[..., None]
    return np.where(beyond[..., None], np.nan, joints)


def jumped(before: Array, after: Array, seconds: Array) -> Array:
    """Whether all of a body moved faster than anyone can: [..., J, 3] twice and [...] to [...]."""
    least = np.fmin.reduce(lengths(after - before), axis=-1)
    if np.count_nonzero(np.isnan(least)):  # no joint was seen in both frames, so these may be two ends of one body
        apart = lengths(middle(after) - middle(before)) - MAX_REACH
        least = np.where(np.isnan(least), apart, least)
    return np.asarray(least > np.maximum(MAX_JITTER, MAX_SPEED * seconds))
