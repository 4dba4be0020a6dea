"""The reported metrics, and running totals of them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.evaluation.horizons import PATH_HORIZONS, POSE_HORIZONS, Future
from hpttp_ros.evaluation.metrics import aligned_distances, bone_length_errors, distances, percent_within

PCK_LIMIT = 0.15  # m


class Metric(NamedTuple):
    key: str
    title: str
    milliseconds: tuple[int, ...]


_POSE, _PATH = (tuple(round(1000 * seconds) for seconds in times) for times in (POSE_HORIZONS, PATH_HORIZONS))
MPJPE = Metric("mpjpe_mm", "MPJPE", _POSE)
P_MPJPE = Metric("p_mpjpe_mm", "P-MPJPE", _POSE)
RIGID_MPJPE = Metric("rigid_mpjpe_mm", "Rigid MPJPE", _POSE)
PCK = Metric("pck_percent", "PCK@150 %", _POSE)
MPBLE = Metric("mpble_mm", "MPBLE", _POSE)
PATH_ERROR = Metric("path_error_mm", "Path error", _PATH)
POSE_COVERED = Metric("pose_covered_percent", "Covered %", _POSE)
PATH_COVERED = Metric("path_covered_percent", "Path covered %", _PATH)


def measure(forecast: Future, truth: Future, joint_names: Sequence[str]) -> dict[Metric, Array]:
    """Each metric's values, [N, horizons, joints or bones], in the units in which it is reported."""
    errors, path_errors = distances(forecast.pose, truth.pose), distances(forecast.path, truth.path)[..., None]
    rigid, scaled = aligned_distances(forecast.pose, truth.pose)
    values = {
        MPJPE: 1000 * errors,
        P_MPJPE: 1000 * scaled,
        RIGID_MPJPE: 1000 * rigid,
        PCK: percent_within(errors, PCK_LIMIT),
        MPBLE: 1000 * bone_length_errors(forecast.pose, truth.pose, joint_names),
        PATH_ERROR: 1000 * path_errors,
    }
    if forecast.pose_radius is not None and forecast.path_radius is not None:
        values[POSE_COVERED] = percent_within(errors, forecast.pose_radius)
        values[PATH_COVERED] = percent_within(path_errors, forecast.path_radius[..., None])
    return values


class Tally:
    """Totals over a group of moments. Its size does not grow with their number."""

    def __init__(self, parts: Iterable["Tally"] = ()) -> None:
        self.moments = 0
        self._unanswered: dict[str, int] = {}
        self._totals: dict[tuple[str, Metric], Array] = {}  # the sum and the count, by horizon
        for part in parts:
            self.moments += part.moments
            self._include(part._unanswered, part._totals)

    def add(self, chosen: Array, values: Mapping[str, Mapping[Metric, Array]], missing: Mapping[str, Array]) -> None:
        """Count the chosen moments, given each method's values and the moments at which it had no forecast."""
        self.moments += int(chosen.sum())
        totals = {
            (method, metric): _sum_and_count(measured[chosen])
            for method, metrics in values.items()
            for metric, measured in metrics.items()
        }
        self._include({method: int(flags[chosen].sum()) for method, flags in missing.items()}, totals)

    def means(self) -> dict[str, Any]:
        """Plain data for JSON, with None where nothing was measured."""
        methods: dict[str, dict[str, Any]] = {}
        for (method, metric), (sums, counts) in self._totals.items():
            means = (round(float(total / n), 1) if n else None for total, n in zip(sums, counts, strict=True))
            methods.setdefault(method, {})[metric.key] = dict(zip(map(str, metric.milliseconds), means, strict=True))
        for method, count in self._unanswered.items():
            methods[method]["unanswered"] = count
        return {"forecasts": self.moments, "methods": methods}

    def _include(self, unanswered: Mapping[str, int], totals: Mapping[tuple[str, Metric], Array]) -> None:
        self._unanswered |= {method: self._unanswered.get(method, 0) + count for method, count in unanswered.items()}
        self._totals |= {key: self._totals.get(key, 0) + total for key, total in totals.items()}


def _sum_and_count(values: Array) -> Array:
    return np.stack([np.nansum(values, axis=(0, 2)), (~np.isnan(values)).sum(axis=(0, 2))])
