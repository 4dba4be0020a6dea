"""The settings of `hpttp train`."""

from dataclasses import dataclass

from hpttp_ros.settings import Settings, setting

FINE_TUNING = {"steps": 1000, "learning_rate": 2e-4}  # the defaults that differ when starting from a model


@dataclass(frozen=True)
class TrainingSettings(Settings):
    body: str = setting("body13", "The layout that a new model forecasts")
    steps: int = setting(10_000, "Gradient steps", within=(1, 10**8))
    batch_size: int = setting(256, "Examples in a step", within=(1, 8192))
    learning_rate: float = setting(1.5e-3, "The peak rate, from which it falls to zero", within=(1e-8, 0.1))
    corridor_share: float = setting(0.27, "The share of examples that are derived steady travel", within=(0.0, 0.9))
    seed: int = setting(0, "Decides the first weights, the examples and who is held out", within=(0, 2**31))
    mixed_precision: bool = setting(False, "Compute in bfloat16: faster where the CPU or GPU has it")
    device: str = setting("auto", "auto (CUDA if there is one), cpu, cuda or cuda:N")
