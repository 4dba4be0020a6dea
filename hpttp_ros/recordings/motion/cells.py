"""A text table as rows of cells, however it was saved."""

import csv
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError

_SEPARATORS = "\t;|, "
_BLANKS = {"", "-", "na", "n/a", "#n/a", "null", "none"}
_SAMPLE = 100  # lines


class Row(NamedTuple):
    line: int
    cells: list[str]


def split_rows(lines: Sequence[str]) -> list[Row]:
    """Those that are not blank. The separator is the one that finds the most numbers."""
    separator = max(_SEPARATORS, key=lambda one: sum(count_numbers(row) for row in _rows(lines[:_SAMPLE], one)))
    return _rows(lines, separator)


def count_numbers(row: Row) -> int:
    return sum(map(_is_number, row.cells))


def has_number(row: Row) -> bool:
    return any(map(_is_number, row.cells))


def numbers_in(rows: Sequence[Row], columns: Sequence[int]) -> Array:
    """[rows, columns], with NaN for an empty cell."""
    numbers = np.empty((len(rows), len(columns)))
    marks: dict[str, str] = {}  # where each decimal mark is first used
    for place, row in enumerate(rows):
        cells = [row.cells[column] for column in columns]
        try:
            numbers[place] = [_number(cell) for cell in cells]
        except ValueError:
            wrong = next(cell for cell in cells if not _is_number(cell) and cell.lower() not in _BLANKS)
            raise HpttpError(
                f"line {row.line} has {wrong[:40]!r} for a number: correct it, or leave it empty"
            ) from None
        for mark in {".", ","}.intersection("".join(cells)).difference(marks):
            marks[mark] = f"{next(cell for cell in cells if mark in cell)} on line {row.line}"
    if len(marks) > 1:
        raise HpttpError(f"it has both {marks['.']} and {marks[',']}: use one decimal mark, and none for thousands")
    return numbers


def _rows(lines: Iterable[str], separator: str) -> list[Row]:
    rows = []
    for number, line in enumerate(lines, 1):
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
        if any(cells):
            rows.append(Row(number, cells))
    return rows


def _number(cell: str) -> float:
    return np.nan if cell.lower() in _BLANKS else float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def _is_number(cell: str) -> bool:
    try:
        _number(cell)
    except ValueError:
        return False
    return cell.lower() not in _BLANKS
