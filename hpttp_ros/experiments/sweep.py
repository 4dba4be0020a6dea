"""Every row of an experiment, over its folds and seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from hpttp_ros.evaluation.tally import MPJPE
from hpttp_ros.experiments.dataset import Dataset
from hpttp_ros.experiments.settings import ExperimentSettings, ablations
from hpttp_ros.experiments.trial import Trial
from hpttp_ros.settings import Chosen, ForecasterSettings


def sweep(
    dataset: Dataset,
    settings: ExperimentSettings,
    method: ForecasterSettings,
    rates: Sequence[float],
    folder: Path,
    official: Path | None = None,
) -> Iterator[dict[str, Any]]:
    """A record for each row, subject and seed. Whatever `folder` already holds is not worked out again."""
    for seed in range(settings.seed, settings.seed + settings.seeds):
        for fold in dataset.leave_one_out() if settings.split == "each" else [dataset.common]:
            trial = Trial(dataset, fold, training := replace(settings, seed=seed), folder, official)
            for row, scores in _rows(trial, training, method, rates):
                yield {"row": row, "subject": fold.test, "seed": seed, **scores}


def _rows(
    trial: Trial, training: ExperimentSettings, method: ForecasterSettings, rates: Sequence[float]
) -> Iterator[tuple[str, dict[str, Any]]]:
    frozen, memory, hpttp = (replace(method, personalization=name) for name in ("frozen", "memory", "hpttp"))
    yield "zero_velocity", trial.standing_still()
    yield "frozen", trial.scores(training, frozen, validating=False)

    def validation_error(rate: float) -> float:
        scores = trial.scores(training, replace(hpttp, hpttp_rate=rate) if rate else frozen, validating=True)
        return float(list(scores[MPJPE.key].values())[-1])

    # A rate of 0 is always shown beside the candidates, but it is not the method, so it is never chosen.
    errors = {rate: validation_error(rate) for rate in [0.0, *rates]} if rates else {}
    hpttp = replace(hpttp, hpttp_rate=min(rates, key=errors.__getitem__, default=hpttp.hpttp_rate))
    choice = {"hpttp_rate": hpttp.hpttp_rate, "validation_mm_by_rate": errors}
    yield "hpttp", trial.scores(training, hpttp, validating=False) | choice
    yield "memory", trial.scores(training, memory, validating=False)
    for row, changes in ablations(training, hpttp).items():
        yield row, trial.scores(_changed(training, changes), _changed(hpttp, changes), validating=False)


def _changed(settings: Chosen, changes: dict[str, Any]) -> Chosen:
    return replace(settings, **{name: value for name, value in changes.items() if name in asdict(settings)})
