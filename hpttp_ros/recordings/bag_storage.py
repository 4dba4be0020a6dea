"""Finds and opens the files in which a bag is stored."""

import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from rosbags import rosbag1, rosbag2

from hpttp_ros.recordings.mcap_repair import copy_whole_records, is_cut_short

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

STORAGE_SUFFIXES = (".mcap", ".db3")
Warn = Callable[[str], None]

_STORED = re.compile(r"(?!\.)(.+?)(?:_(\d+))?\.(?:mcap|db3)(?:\.zstd)?")  # a bag's name, and the file's number
_ZSTD = b"\x28\xb5\x2f\xfd"


def is_bag_folder(path: Path) -> bool:
    if not path.is_dir():
        return False
    stored, metadata = _stored(path), path / "metadata.yaml"
    if metadata.is_file():
        return bool(stored) or b"rosbag2_bagfile_information" in metadata.read_bytes()
    # A recorder that is killed writes no metadata. Its folder holds NAME_0, NAME_1 and so on, and nothing else.
    names = {name for name, _ in stored.values()}
    if len(names) != 1 or not (path.name in names or 0 in (number for _, number in stored.values())):
        return False
    return all(entry.is_file() and entry.name.startswith((".", *names)) for entry in path.iterdir())


def storage_files(path: Path, warn: Warn) -> list[Path]:
    """In the order of recording. They hold all that the metadata does, so that only tells of missing ones."""
    if not path.is_dir():
        return [path]
    stored = _stored(path)
    # A recorder stopped while compressing leaves both forms, of which the plain one is whole.
    files = [file for file in sorted(stored, key=stored.__getitem__) if file.with_suffix("") not in stored]
    try:
        listed = yaml.safe_load((path / "metadata.yaml").read_bytes())["rosbag2_bagfile_information"]
        names = [Path(name).name for name in listed["relative_file_paths"]]
    except (FileNotFoundError, yaml.YAMLError, KeyError, TypeError, ValueError):
        warn("metadata.yaml is missing or damaged, so the bag may be cut short: `ros2 bag reindex` writes a new one")
        return files
    present = {file.name.removesuffix(".zstd") for file in files}
    if missing := [name for name in names if name.removesuffix(".zstd") not in present]:
        warn(f"{', '.join(missing)} is missing: copy it again")
    return files


def _stored(folder: Path) -> dict[Path, tuple[str, int]]:
    matches = {file: _STORED.fullmatch(file.name) for file in folder.iterdir()}
    return {file: (match[1], int(match[2] or -1)) for file, match in matches.items() if match}


def unpacked(raw: bytes) -> bytes:
    """A message as it was sent, from a bag that may have compressed each."""
    return zstd.decompress(raw) if raw[:4] == _ZSTD else raw


@contextmanager
def open_storage(file: Path, warn: Warn) -> Iterator[rosbag1.Reader | rosbag2.Reader]:
    """The file is never changed: it is unpacked and mended in a temporary folder."""
    with TemporaryDirectory() as folder:
        name = file.name
        if file.suffix == ".zstd":
            plain = Path(folder, file.stem)
            with zstd.open(file) as source, plain.open("wb") as target, suppress(EOFError):  # shows below
                shutil.copyfileobj(source, target)
            file = plain
        if file.suffix == ".mcap" and is_cut_short(file):
            mended = Path(folder, "mended", file.name)
            mended.parent.mkdir()
            with file.open("rb") as source, mended.open("wb") as target:
                copy_whole_records(source, target)
            warn(f"{name} is cut short, and its last messages are lost: copy it again, or try `mcap recover`")
            file = mended
        if (journal := file.with_name(f"{file.name}-wal")).is_file() and journal.stat().st_size:
            warn(f"the last messages are still in {journal.name}: run `sqlite3 {name} 'PRAGMA wal_checkpoint'`")
        with rosbag1.Reader(file) if file.suffix == ".bag" else rosbag2.Reader(file) as reader:
            yield reader
