"""The moments that an animation shows."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np

from hpttp_ros.evaluation.appearances import Step, by_body, follow
from hpttp_ros.evaluation.figures import Figure, figure_of
from hpttp_ros.skeleton.mapping import JointMapping


def scenes_of(
    steps: Sequence[Step], method: str, given: Sequence[str], body: Sequence[str]
) -> dict[float, list[Figure]]:
    """By stamp, everyone who has a forecast, at the moments at which someone's can be checked."""
    scenes, to_body = defaultdict(list), JointMapping(given, body)
    for seen in by_body(follow(steps, to_body), to_body):
        forecasts = {step.frame.stamp: step.answers[method].get(key) for step, key in seen.listings}
        for run, (stamp, forecast) in product(seen.runs, forecasts.items()):
            if forecast and run.stamps[0] <= stamp <= run.stamps[-1]:
                scenes[stamp].append(figure_of(run, stamp, forecast))
    return {
        stamp: scenes[stamp] for stamp in sorted(scenes) if any(np.isfinite(one.true).any() for one in scenes[stamp])
    }
