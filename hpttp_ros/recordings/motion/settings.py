"""What a motion file may leave unsaid."""

from dataclasses import dataclass

from hpttp_ros.settings import Settings, setting

METRES = {"m": 1.0, "dm": 0.1, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048, "cmu": 0.0254 / 0.45}
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
AXES = ("x", "y", "z", "minus_x", "minus_y", "minus_z")


@dataclass(frozen=True)
class MotionSettings(Settings):
    frame_rate: float = setting(0.0, "In Hz, of motion files that state no times or rate", within=(0.0, 1e4))
    time_unit: str = setting("s", "Of a table's time column, if its header names none", choices=tuple(SECONDS))
    length_unit: str = setting("auto", "Of motion files; auto goes by the body's size", choices=("auto", *METRES))
    up_axis: str = setting("auto", "Of motion files; auto goes by the body's posture", choices=("auto", *AXES))
