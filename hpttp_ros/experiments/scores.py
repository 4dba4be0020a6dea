"""The paper's four metrics over a subject's windows."""

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.evaluation.metrics import aligned_distances, distances, edge_length_errors, percent_within
from hpttp_ros.evaluation.tally import MPBLE, MPJPE, P_MPJPE, PCK, PCK_LIMIT
from hpttp_ros.experiments.body import Body
from hpttp_ros.experiments.dataset import Dataset, Windows


def score(dataset: Dataset, windows: Windows, forecasts: Array) -> dict[str, dict[str, float]]:
    """result[metric][milliseconds]: the error at that one frame, averaged within each action and then over actions.

    `forecasts` is [all windows in order, frames, J, 3]. One that is not finite makes its horizon's scores NaN.
    """
    actions = np.concatenate([[clip.action] * len(starts) for clip, starts in windows])
    expected = (len(actions), dataset.frames, len(dataset.joint_names), 3)
    if forecasts.shape != expected:
        raise HpttpError(f"the forecasts have the shape {forecasts.shape}: these windows need {expected}")
    steps = np.array([round(horizon * dataset.rate / 1000) - 1 for horizon in dataset.milliseconds])
    truth = np.concatenate([clip.joints[starts[:, None] + steps] for clip, starts in windows])
    result = {}
    for metric, errors in _errors(dataset.body, forecasts[:, steps], truth).items():
        means = np.mean([errors[actions == action].mean(axis=0) for action in np.unique(actions)], axis=0)
        result[metric] = dict(zip(map(str, dataset.milliseconds), means.tolist(), strict=True))
    return result


def standing_still(dataset: Dataset, windows: Windows) -> Array:
    """The zero-velocity forecasts: each window's last observed pose, held."""
    last_seen = np.concatenate([clip.joints[starts - 1] for clip, starts in windows])
    return np.repeat(last_seen[:, None], dataset.frames, axis=1)


def _errors(body: Body, forecast: Array, truth: Array) -> dict[str, Array]:
    """Each metric's mean over the scored joints or bones, [...], for poses [..., J, 3]."""
    # The metrics take NaN for a joint to leave out, which would flatter a network that has diverged.
    finite = np.asarray(np.isfinite(forecast).all(axis=(-2, -1)))
    forecast = np.where(finite[..., None, None], forecast, 0)
    forecast, truth = (body.complete(poses.astype(float)) for poses in (forecast, truth))
    misses = distances(forecast, truth)
    edges = {child: parent for child, parent in enumerate(body.parents) if parent >= 0}
    errors = {
        MPJPE: 1000 * misses,
        P_MPJPE: 1000 * aligned_distances(forecast, truth)[1],
        PCK: percent_within(misses, PCK_LIMIT),
        MPBLE: 1000 * edge_length_errors(forecast, truth, edges),
    }
    return {metric.key: np.where(finite, np.nanmean(values, axis=-1), np.nan) for metric, values in errors.items()}
