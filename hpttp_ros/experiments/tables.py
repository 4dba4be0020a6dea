"""A sweep's records as Markdown tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hpttp_ros.evaluation.markdown import markdown_table
from hpttp_ros.evaluation.tally import MPBLE, MPJPE, P_MPJPE, PCK

Records = Sequence[dict[str, Any]]


def report(records: Records) -> str:
    """Means over subjects. Over several seeds, their mean and standard deviation."""
    rows, subjects = _values(records, "row"), _values(records, "subject")
    horizons = list(records[0][MPJPE.key])
    short, last = "400" if "400" in horizons else horizons[0], horizons[-1]
    columns = [(metric, horizon) for metric in (MPJPE, P_MPJPE, PCK, MPBLE) for horizon in (short, last)]
    by_row = {row: [record for record in records if record["row"] == row] for row in rows}
    overall = [
        [row, *(_spread(own, metric.key, horizon) for metric, horizon in columns), _step_time(own)]
        for row, own in by_row.items()
    ]
    parts = [markdown_table(["", *(f"{metric.title} {horizon}" for metric, horizon in columns), "ms a step"], overall)]
    if len(subjects) > 1:
        each = [
            [row, *(_spread([one for one in own if one["subject"] == name], MPJPE.key, last) for name in subjects)]
            for row, own in by_row.items()
        ]
        parts.append(markdown_table([f"{MPJPE.title} {last}", *subjects], each))
    if rates := list(by_row["hpttp"][0]["validation_mm_by_rate"]):
        errors = [f"{np.mean([one['validation_mm_by_rate'][rate] for one in by_row['hpttp']]):.2f}" for rate in rates]
        chosen = [str(sum(one["hpttp_rate"] == rate for one in by_row["hpttp"])) for rate in rates]
        lines = [[f"Validation {MPJPE.title} {last}", *errors], ["Times chosen", *chosen]]
        parts.append(markdown_table(["hpttp_rate", *(f"{rate:g}" for rate in rates)], lines))
    keys = "training_steps", "training_cpu_minutes", "validation_untrained_mm", "validation_best_mm"
    training = "Mean training: {:.0f} steps in {:.1f} CPU minutes took the validation error from {:.1f} to {:.1f} mm."
    return "\n\n".join([*parts, training.format(*(np.mean([one[key] for one in by_row["frozen"]]) for key in keys))])


def _values(records: Records, key: str) -> list[Any]:
    return list(dict.fromkeys(record[key] for record in records))


def _spread(records: Records, metric: str, horizon: str) -> str:
    seeds = _values(records, "seed")
    means = [np.mean([one[metric][horizon] for one in records if one["seed"] == seed]) for seed in seeds]
    return f"{np.mean(means):.1f}" + (f" ± {np.std(means, ddof=1):.1f}" if len(seeds) > 1 else "")


def _step_time(records: Records) -> str:
    personalized = records[0]["row"] not in ("zero_velocity", "frozen")
    return f"{np.mean([one['step_ms'] for one in records]):.1f}" if personalized else ""
