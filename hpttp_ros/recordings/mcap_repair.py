"""Saves what it can of an mcap file that was cut short."""

import struct
from pathlib import Path
from typing import BinaryIO

_MCAP = b"\x89MCAP0\r\n"
_RECORD = struct.Struct("<BQ")  # an mcap record's kind and length
_CHUNK_HEAD = struct.Struct("<28xI8x")  # the length of its compression's name, then, if that is 0, of its records
_FOOTER, _CHUNK, _DATA_END = 0x02, 0x06, 0x0F


def is_cut_short(file: Path) -> bool:
    with file.open("rb") as source:
        start = source.read(len(_MCAP))
        source.seek(max(0, file.stat().st_size - len(_MCAP)))
        return start == _MCAP != source.read()


def copy_whole_records(source: BinaryIO, target: BinaryIO) -> None:
    """Write an mcap file with no index, from the start of one."""
    end = source.seek(0, 2)
    source.seek(0)
    target.write(source.read(len(_MCAP)))
    while len(head := source.read(_RECORD.size)) == _RECORD.size:
        kind, length = _RECORD.unpack(head)
        left = end - source.tell()
        if kind in (0, _FOOTER, _DATA_END):  # a power cut leaves zeros
            break
        if length <= left:
            target.write(head + source.read(length))
        elif kind != _CHUNK or left < _CHUNK_HEAD.size or any(_CHUNK_HEAD.unpack(source.read(_CHUNK_HEAD.size))):
            break  # but a chunk that is not compressed holds plain records, with which the loop goes on
    target.write(_RECORD.pack(_FOOTER, 20) + bytes(20) + _MCAP)
