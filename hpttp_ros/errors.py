"""The one error that users are meant to see."""


class HpttpError(ValueError):
    """Bad input. The message names the cause and the cure, so a command prints it and nothing else."""
