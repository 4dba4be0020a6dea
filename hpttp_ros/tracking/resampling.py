"""Values between frames."""

from collections.abc import Sequence

import numpy as np

from hpttp_ros.arrays import Array

MAX_GAP = 0.4  # s between two frames, beyond which what lies between them was not observed
TOLERANCE = 1e-4  # s within which two stamps are the same; float64 resolves today's to 2e-7
_APART = 2.0**14  # s; far longer than a track is kept


def resample(stamps: Array, values: Array, wanted: Array, max_gap: float = MAX_GAP) -> Array:
    """Interpolate [frames, ...] values at the wanted stamps; NaN outside the frames and across longer gaps."""
    before = stamps.searchsorted(wanted + TOLERANCE, side="right") - 1
    after = stamps.searchsorted(wanted - TOLERANCE)  # equal to `before` on a frame, so no neighbour's NaN leaks in
    since = stamps.take(before, mode="clip")
    gap = stamps.take(after, mode="clip") - since
    inside = (before >= 0) & (after < len(stamps)) & (gap <= max_gap + TOLERANCE)
    share = np.where(inside, (wanted - since) / np.maximum(gap, TOLERANCE), np.nan).astype(values.dtype, copy=False)
    start, result = values.take(before, axis=0, mode="clip"), values.take(after, axis=0, mode="clip")
    result -= start
    result *= share.reshape(share.shape + (1,) * (values.ndim - 1))
    result += start
    return np.asarray(result)


def resample_each(stamps: Sequence[Array], values: Sequence[Array], wanted: Array, max_gap: float = MAX_GAP) -> Array:
    """Several short series of about one time, to [series, N, ...]. `wanted` is [N] for all, or [series, N].

    Laid end to end, they are read in one call.
    """
    if len(stamps) == 1:
        return resample(stamps[0], values[0], wanted.reshape(1, -1), max_gap)
    shifts = _APART * np.arange(len(stamps))
    timeline = np.concatenate(stamps) + shifts.repeat([len(one) for one in stamps])
    return resample(timeline, np.concatenate(values), wanted + shifts[:, None], min(max_gap, _APART / 2))
