"""Between seconds and the stamps of messages."""

from typing import Any


def seconds_of(stamp: Any) -> float:
    return int(stamp.sec) + int(stamp.nanosec) / 1e9


def stamp_fields(seconds: float) -> dict[str, int]:
    """The keywords of a `builtin_interfaces` Time or Duration."""
    whole, fraction = divmod(float(seconds), 1.0)
    carry, nanosec = divmod(round(fraction * 1e9), 10**9)
    return {"sec": int(whole) + carry, "nanosec": nanosec}
