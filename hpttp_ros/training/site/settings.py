"""The settings of `trainer_node`."""

from dataclasses import dataclass

from hpttp_ros.settings import Settings, setting
from hpttp_ros.training.settings import FINE_TUNING

# Each round goes on from the last promoted model, so it can be brief. A GPU has no low priority, so it is left alone.
LIVE_TUNING = FINE_TUNING | {
    **{"steps": 600, "batch_size": 128, "learning_rate": 3e-4},
    **{"helper_steps": 20, "helper_batch_size": 16, "device": "cpu"},
}


@dataclass(frozen=True)
class TrainerSettings(Settings):
    model_folder: str = setting("", "Where promoted models go; empty for the forecaster's own model_folder")
    auto_promote: bool = setting(True, "Promote a candidate that passes; if false, it waits for ~/promote")
    recordings: str = setting("", "Bags or clip folders, parted by colons, to train from in place of live tracks")
    buffer_seconds: float = setting(1800.0, "Seconds of motion kept in RAM, summed over people", within=(60.0, 14400.0))
    round_seconds: float = setting(120.0, "Seconds of new motion that start a round of tuning", within=(50.0, 14400.0))
    low_priority: bool = setting(True, "Train only on CPU time that no other process wants")
    threads: int = setting(1, "CPU threads that torch may use", within=(1, 256))
