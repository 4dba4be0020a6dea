"""The moments that an animation shows."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from hpttp_ros.evaluation.figures import Figure, figure_of
from hpttp_ros.evaluation.scoring import Step, by_body, runs_by_body
from hpttp_ros.skeleton.mapping import JointMapping


def scenes_of(
    steps: Sequence[Step], method: str, given: Sequence[str], body: Sequence[str]
) -> dict[float, list[Figure]]:
    """By stamp, everyone who has a forecast, at the moments at which someone's can be checked."""
    scenes, to_body = defaultdict(list), JointMapping(given, body)
    for key, seen, run in runs_by_body(by_body(steps, to_body), to_body):
        for frame, answers in {step.frame.stamp: step for step in seen}.values():
            if run.stamps[0] <= frame.stamp <= run.stamps[-1] and (forecast := answers[method].get(key)):
                scenes[frame.stamp].append(figure_of(run, frame.stamp, forecast))
    return {
        stamp: scenes[stamp] for stamp in sorted(scenes) if any(np.isfinite(one.true).any() for one in scenes[stamp])
    }
