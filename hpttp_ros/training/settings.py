"""The settings of `hpttp train`."""

from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hpttp_ros.settings import Settings, ViewSettings, setting

FINE_TUNING = {"epochs": 0, "steps": 1000, "optimizer": "adamw", "learning_rate": 2e-4, "decay": 0.0}
WARM_UP = 0.02  # of the steps


@dataclass(frozen=True)
class Schedule(Settings):
    steps: int = setting(10_000, "Gradient steps", within=(0, 10**8))
    batch_size: int = setting(256, "Examples in a step, over all processes", within=(2, 8192))
    optimizer: str = setting("adamw", "The optimizer", choices=("adamw", "adam", "sgd"))
    learning_rate: float = setting(1.5e-3, "The peak rate", within=(1e-8, 1.0))
    decay: float = setting(0.0, "The rate's factor at each drop; 0 warms up, then falls evenly to zero", within=(0, 1))
    decay_every: float = setting(0.04, "The share of the training between drops", within=(1e-4, 1.0))
    weight_decay: float = setting(0.1, "Of the weight matrices", within=(0.0, 10.0))
    clip: float = setting(1.0, "The largest norm of a gradient", within=(1e-6, 1e12))

    def rate_at(self, step: int) -> float:
        done = (step + 0.5) / self.steps
        share = self.decay ** (done // self.decay_every) if self.decay else min(done / WARM_UP, 1 - done)
        return float(self.learning_rate * share)


@dataclass(frozen=True)
class TrainingSettings(ViewSettings, Schedule):
    network: str = setting("mlp", "mlp, ressup, ltd, hisrep, msrgcn, pgbig, spgsn, simlpe, or your own module:Class")
    epochs: int = setting(0, "Passes over the data; if above 0, they decide the steps", within=(0, 10**5))
    reversed_share: float = setting(0.0, "The share of examples played backwards", within=(0.0, 1.0))
    augmenter_steps: int = setting(200, "Gradient steps of the learned augmenter", within=(0, 10**8))
    helper_steps: int = setting(300, "Gradient steps of the helper", within=(0, 10**8))
    helper_batch_size: int = setting(32, "Examples in a step of those two, each in all its views", within=(2, 8192))
    helper_rate: float = setting(1e-4, "The helper's peak learning rate", within=(1e-8, 1.0))
    helper_target: str = setting("predictor", "What the helper learns to match", choices=("predictor", "truth"))
    seed: int = setting(0, "Decides the first weights, the examples and who is held out", within=(0, 2**31))
    precision: str = setting("auto", "auto is bfloat16 on a GPU that has it", choices=("auto", "float32", "bfloat16"))
    device: str = setting("auto", "auto (CUDA if there is one), cpu, cuda or cuda:N")


@dataclass(frozen=True)
class RobotTrainingSettings(TrainingSettings):
    """For a model that will run live, as opposed to one for a benchmark."""

    body: str = setting("body13", "The layout that a new model forecasts")
    history_frames: int = setting(50, "Frames that a new model observes, at 25 Hz", within=(3, 250))
    corridor_share: float = setting(0.27, "The share of examples that are derived steady travel", within=(0.0, 0.9))


def defaults_for(network: str, given: Container[str]) -> dict[str, Any]:
    """The settings with which its authors trained a network. If `steps` is given, it takes the place of any epochs."""
    import yaml

    published = dict(yaml.safe_load(Path(__file__).with_name("schedules.yaml").read_bytes()).get(network, {}))
    return published | {"network": network} | ({"epochs": 0} if "steps" in given else {})
