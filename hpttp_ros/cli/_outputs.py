"""The files that commands write."""

import os
from pathlib import Path

from hpttp_ros.errors import HpttpError


def check_output(path: Path, suffix: str) -> None:
    """Call before the work. The suffix keeps a slip such as `--json a.mcap b.mcap` from replacing an input."""
    if path.suffix.lower() != suffix or path.is_dir():
        raise HpttpError(f"cannot write to {path}: name a file that ends in {suffix}")
    if not (path.parent.is_dir() and os.access(path if path.exists() else path.parent, os.W_OK)):
        raise HpttpError(f"cannot write to {path}: choose a folder that exists and that you may write in")


def write_output(path: Path, content: bytes) -> None:
    deed = "Replaced" if path.exists() else "Wrote"
    path.write_bytes(content)
    print(f"\n{deed} {path}")
