"""The one error that users are meant to see."""

import re


class HpttpError(ValueError):
    """Bad input. The message names the cause and the cure, so a command prints it and nothing else."""


def kind_of(fault: str) -> str:
    """The same fault with other figures is no news."""
    return re.sub(r"[-+\d.]+", "", fault)
