"""The files that commands write."""

import argparse
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from hpttp_ros.errors import HpttpError


def check_output(path: Path, suffix: str) -> None:
    """Call before the work. The suffix keeps a slip such as `--json a.mcap b.mcap` from replacing an input."""
    if path.suffix.lower() != suffix or path.is_dir():
        raise HpttpError(f"cannot write to {path}: name a file that ends in {suffix}")
    if not (path.parent.is_dir() and os.access(path if path.exists() else path.parent, os.W_OK)):
        raise HpttpError(f"cannot write to {path}: choose a folder that exists and that you may write in")


def check_new_checkpoint(path: Path, suffix: str) -> None:
    """A training may have taken days, so its result is never replaced."""
    if path.exists():
        raise HpttpError(f"{path} exists already: name another --output, or delete it")
    check_output(path, suffix)


def write_output(path: Path, content: bytes) -> None:
    deed = "Replaced" if path.exists() else "Wrote"
    path.write_bytes(content)
    print(f"\n{deed} {path}")


def add_storage(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--storage", choices=("mcap", "sqlite3"), default="mcap", help="Of new bags (default: mcap)")


@contextmanager
def new_bags(output: Path, recording_names: Sequence[str]) -> Iterator[list[Path]]:
    """Where to write each recording's bag. They become `output` together at the end, so a failure leaves nothing."""
    from hpttp_ros.recordings.bag_storage import is_bag_folder

    if output.exists() or output.is_symlink():
        raise HpttpError(f"{output} exists already: remove it, or name a new folder")
    if around := [folder for folder in output.resolve().parents if is_bag_folder(folder)]:
        raise HpttpError(f"{output} would lie within the bag {around[0]}: name a folder outside it")
    names = [name.removesuffix(".npz").replace("/", "_") for name in recording_names]
    if twice := [name for name in names if names.count(name) > 1]:
        raise HpttpError(f"two recordings would both become the bag {twice[0]}: rename one, or give them one at a time")

    output.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".hpttp-", dir=output.parent) as scratch:
        draft = Path(scratch, output.name)
        yield [draft / name for name in names] if len(names) > 1 else [draft]
        draft.rename(output)
    print(f"Wrote {len(names)} bags in {output}" if len(names) > 1 else f"Wrote the bag {output}")
