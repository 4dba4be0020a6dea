"""The one error that users are meant to see."""

import re


class HpttpError(ValueError):
    """Bad input. The message names the cause and the cure, so a command prints it and nothing else."""


def in_words(error: Exception) -> str:
    """For a loop that outlives any error. Ours speaks for itself, and another needs its type."""
    return str(error) if isinstance(error, HpttpError) else f"{type(error).__name__}: {error}"


def kind_of(fault: str) -> str:
    """The same fault with other figures is no news."""
    return re.sub(r"[-+\d.]+", "", fault)
