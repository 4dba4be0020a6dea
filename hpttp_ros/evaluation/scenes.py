"""The moments that an animation shows."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.evaluation.horizons import PATH_HORIZONS, POSE_HORIZONS
from hpttp_ros.evaluation.scoring import Step, runs_by_person
from hpttp_ros.skeleton.anatomy import hips
from hpttp_ros.skeleton.mapping import JointMapping
from hpttp_ros.tracking.resampling import resample

PATH_TIMES = np.linspace(0, PATH_HORIZONS[-1], 61)


class Figure(NamedTuple):
    """One person at one moment. Poses are [J, 3], and NaN where unseen."""

    now: Array
    expected: Array  # at the longest pose horizon
    true: Array
    path: Array  # [points, 2]
    path_radius: Array  # [points]
    true_path: Array


def scenes_of(
    steps: Sequence[Step], method: str, given: Sequence[str], body: Sequence[str]
) -> dict[float, list[Figure]]:
    """By stamp, everyone who has a forecast, at the moments at which someone's can be checked."""
    scenes = defaultdict(list)
    for key, seen, run in runs_by_person(steps, JointMapping(given, body)):
        for frame, answers in {step.frame.stamp: step for step in seen}.values():
            if run.stamps[0] <= frame.stamp <= run.stamps[-1] and (forecast := answers[method].get(key)):
                times = frame.stamp + np.array([0, POSE_HORIZONS[-1]])
                now, true = resample(*run, times)
                expected = resample(forecast.stamps, forecast.positions, times, max_gap=np.inf)[-1]
                times = frame.stamp + PATH_TIMES
                path, radius = (
                    resample(forecast.path_stamps, values, times, max_gap=np.inf)
                    for values in (forecast.path, forecast.path_radius)
                )
                true_path = resample(*run, times)[:, hips(body), :2].mean(axis=1)
                scenes[frame.stamp].append(Figure(now, expected, true, path, radius, true_path))
    return {
        stamp: scenes[stamp] for stamp in sorted(scenes) if any(np.isfinite(one.true).any() for one in scenes[stamp])
    }
