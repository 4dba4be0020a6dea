"""The settings of `hpttp experiment`, and the paper's ablations as changes to them."""

from dataclasses import dataclass
from typing import Any

from hpttp_ros.settings import ForecasterSettings, setting
from hpttp_ros.training.settings import TrainingSettings


@dataclass(frozen=True)
class ExperimentSettings(TrainingSettings):
    split: str = setting("common", "The common split, or each subject left out in turn", choices=("common", "each"))
    seeds: int = setting(1, "Repeats, with seeds counting up from --seed", within=(1, 100))
    windows: int = setting(256, "Test windows for each action; 0 for all", within=(0, 10**6))
    validation_windows: int = setting(32, "Windows for each action on which --rates are compared", within=(1, 10**6))
    history_frames: int = setting(0, "Observed frames; 0 for the paper's", within=(0, 250))
    tempo_range: float = setting(0.0, "Train on motion up to this share faster or slower", within=(0.0, 0.5))
    ablations: str = setting(
        "none", "Add the rows of these tables of the paper", choices=("none", "6", "7", "8", "all")
    )


def ablations(training: ExperimentSettings, method: ForecasterSettings) -> dict[str, dict[str, Any]]:
    """Each row's changes. Table 6's row without the test-time step is `frozen`."""
    rates = {
        f"rates x {scale}": {"helper_rate": scale * training.helper_rate, "hpttp_rate": scale * method.hpttp_rate}
        for scale in (0.5, 1.5)
    }
    views = {f"H = K = {count}": {"implicit_views": count, "explicit_views": count} for count in (6, 12, 16)}
    sizes = (18, 6), (18, 9), (36, 9), (48, 12), (48, 18)
    tables: dict[str, dict[str, dict[str, Any]]] = {
        "6": {
            "explicit only": {"implicit_views": 0},
            "implicit only": {"explicit_views": 0},
            "fixed rate": {"hpttp_dynamic": False},
        },
        "7": {**rates, **views, **{f"{steps} steps": {"hpttp_steps": steps} for steps in (2, 3, 4)}},
        "8": {
            **{f"variances from {least:g}": {"least_variance": least} for least in (5.0, 15.0)},
            **{f"M = {size}, D = {near}": {"hpttp_queue": size, "hpttp_neighbours": near} for size, near in sizes},
        },
    }
    chosen = [rows for table, rows in tables.items() if training.ablations in (table, "all")]
    return {f"hpttp, {name}": changes for rows in chosen for name, changes in rows.items()}
