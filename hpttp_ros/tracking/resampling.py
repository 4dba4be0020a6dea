"""Values between frames."""

import numpy as np

from hpttp_ros.arrays import Array

MAX_GAP = 0.4  # s between two frames, beyond which what lies between them was not observed
TOLERANCE = 1e-4  # s within which two stamps are the same; float64 resolves today's to 2e-7


def resample(stamps: Array, values: Array, wanted: Array, max_gap: float = MAX_GAP) -> Array:
    """Interpolate [frames, ...] values at the wanted stamps; NaN outside the frames and across longer gaps."""
    before = stamps.searchsorted(wanted + TOLERANCE, side="right") - 1
    after = stamps.searchsorted(wanted - TOLERANCE)  # equal to `before` on a frame, so no neighbour's NaN leaks in
    inside = (before >= 0) & (after < len(stamps))
    before, after = before * inside, after * inside
    gap = stamps[after] - stamps[before]
    share = np.where(
        inside & (gap <= max_gap + TOLERANCE), (wanted - stamps[before]) / np.maximum(gap, TOLERANCE), np.nan
    )
    start, change = values.take(before, axis=0), values.take(after, axis=0)
    change -= start
    change *= share.reshape(*share.shape, *[1] * (values.ndim - 1)).astype(values.dtype)
    return np.asarray(start + change)
