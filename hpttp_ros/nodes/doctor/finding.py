"""The outcome of one check."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "warn", "FAULT", "skip"]
    subject: str
    text: str  # for a warning or a fault, the cause and then the cure
