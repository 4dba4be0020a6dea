"""Scales the model's radius until it holds nine true positions in ten, here and now."""

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.models.spec import Spec

COVERAGE = 0.9
QUANTILE = COVERAGE + 0.005  # misses come in bursts, and a running quantile lags behind them
SPEEDS = np.array([0.25, 0.8])  # m/s between standing, strolling and walking
SETTLED = 1.0  # s of history
GROUPS = 2 * (len(SPEEDS) + 1)
LIFETIME = 150  # forecasts over which a miss fades
PRIOR = 3.0  # forecasts' worth of belief that the model's radius is right
SCORES = np.linspace(-3, 3, 49)  # the edges of bins of log(miss / radius)


def group_of(age: Array, speed: Array) -> Array:
    """Calibrating each kind of track apart keeps ten minutes of standing from shrinking a walker's radius."""
    return np.asarray(2 * SPEEDS.searchsorted(speed) + (age >= SETTLED))


class Calibration:
    """A fading histogram of recent misses, relative to the model's radius, for each group and horizon."""

    def __init__(self, spec: Spec) -> None:
        self._frames = spec.point_frames
        self._shares = 1 / np.bincount(self._frames)[self._frames]
        belief = np.exp(-0.5 * ((SCORES[:-1] + np.diff(SCORES) / 2 + 0.77) / 0.6) ** 2)  # nine tenths lie below 0
        self._counts = np.tile(PRIOR * belief / belief.sum(), (GROUPS, len(spec.future_times), 1)).astype(np.float32)
        self.scales = np.ones((GROUPS, len(self._frames)), np.float32)  # [group, K]

    def learn(self, group: int, ratios: Array) -> None:
        """Take [B, K] misses, each divided by its uncalibrated radius; NaN where there is no truth."""
        counts, known = self._counts[group], ~np.isnan(ratios)
        points = known.nonzero()[1]
        bins = np.exp(SCORES[1:-1]).searchsorted(ratios[known]) + counts.shape[1] * self._frames[points]
        added = np.bincount(bins, self._shares[points], counts.size).reshape(counts.shape)
        counts[:] = counts * np.exp(-added.sum(axis=1, keepdims=True) / LIFETIME) + added
        below = counts.cumsum(axis=1)
        # How many bins, the last in part, lie under the wanted quantile.
        filled = ((QUANTILE * below[:, -1:] - below) / (counts + 1e-9) + 1).clip(0, 1).sum(axis=1)
        self.scales[group] = np.exp(SCORES[0] + filled * (SCORES[1] - SCORES[0]))[self._frames]
