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


Measured = dict[str, dict[Metric, Array]]  # by method: [2, horizons, N], the sum and the count over joints or bones


def measure(futures: Mapping[str, Future], truth: Future, joint_names: Sequence[str]) -> Measured:
    """In the units of the report. The futures may differ only by where they put a pose, so their shapes err alike."""
    pose = next(iter(futures.values())).pose
    rigid, scaled = (_totals(errors, 1000) for errors in aligned_distances(pose, truth.pose))
    bones = _totals(bone_length_errors(pose, truth.pose, joint_names), 1000)
    measured = {}
    for method, future in futures.items():
        errors, path_errors = distances(future.pose, truth.pose), distances(future.path, truth.path)[..., None]
        measured[method] = values = {
            MPJPE: _totals(errors, 1000),
            P_MPJPE: scaled,
            RIGID_MPJPE: rigid,
            PCK: _totals(percent_within(errors, PCK_LIMIT)),
            MPBLE: bones,
            PATH_ERROR: _totals(path_errors, 1000),
        }
        if future.pose_radius is not None and future.path_radius is not None:
            values[POSE_COVERED] = _totals(percent_within(errors, future.pose_radius))
            values[PATH_COVERED] = _totals(percent_within(path_errors, future.path_radius[..., None]))
    return measured


class Tally:
    """Totals over a group of moments. Its size does not grow with their number."""

    def __init__(self, parts: Iterable["Tally"] = ()) -> None:
        self.moments = 0
        self._unanswered: dict[str, int] = {}
        self._totals: dict[tuple[str, Metric], Array] = {}  # the sum and the count, by horizon
        for part in parts:
            self.moments += part.moments
            self._include(part._unanswered, part._totals)

    def add(self, chosen: Array, values: Measured, missing: Mapping[str, Array]) -> None:
        """Count the chosen moments, given each method's values and the moments at which it had no forecast."""
        self.moments += int(chosen.sum())
        weights = chosen.astype(float)
        totals = {
            (method, metric): measured @ weights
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


def _totals(values: Array, factor: float = 1.0) -> Array:
    """From [N, horizons, parts]. No value is negative, so `fmax` turns only NaN into 0."""
    return np.array([factor * np.fmax(values.T, 0).sum(axis=0), len(values.T) - np.isnan(values.T).sum(axis=0)])
