"""CSV and TSV tables of joint positions: a row for each frame, or for each joint in each frame."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.recordings.motion.cells import Row, has_number, numbers_in, split_rows
from hpttp_ros.recordings.motion.columns import Columns, NoJointsError, find_columns, name_numbered
from hpttp_ros.recordings.motion.raw import RawMotion, even_stamps, read_lines
from hpttp_ros.recordings.motion.settings import METRES, SECONDS, MotionSettings

_GLANCE = 1 << 16  # bytes that hold a table's header and first row
_CLOCKS = (60.0, 3600.0, 86400.0)  # s after which a clock may start again
_DISORDER = 1.0  # s; a row that is earlier than the last by more is from another take
_PERIODS = (5e-4, 0.75)  # s between frames; outside this, the times are in another unit
_SOUND = (1e-300, 1e12)  # the sizes that a measurement can have, in any unit


def why_no_joints(path: Path, layout: str) -> str:
    """Empty for a table that seems to hold joint positions, sound or not."""
    try:
        find_columns(split_rows(read_lines(path, _GLANCE)), layout)
    except NoJointsError as error:
        return str(error)
    except HpttpError:
        pass  # reading it will tell
    return ""


def read_table(path: Path, layout: str, settings: MotionSettings) -> RawMotion:
    rows = split_rows(read_lines(path))
    columns = find_columns(rows, layout)
    rows, notes = _whole_rows(rows[columns.start :], columns.width)
    _check_one_person(rows, columns)
    clock = [columns.roles[role] for role in ("time", "frame") if role in columns.roles][:1]
    numbers = numbers_in(rows, [*clock, *(column for triple in columns.triples for column in triple)])

    # A logger may write rows of uninitialized memory, in which the numbers that look right are no truer.
    sizes = np.abs(np.nan_to_num(numbers[:, len(clock) :], posinf=0, neginf=0))
    corrupt = ((sizes > 0) & ((sizes < _SOUND[0]) | (sizes > _SOUND[1]))).any(axis=1)
    faulty = corrupt | ~np.isfinite(numbers[:, : len(clock)]).all(axis=1)
    if faulty.all():
        raise HpttpError("no row has both a time and sound positions: export it again")
    if faulty.any():
        notes.append(f"rows left out as corrupt or untimed: {faulty.sum()}, from line {rows[faulty.argmax()].line}")
    kept = np.flatnonzero(~faulty)
    rows, positions = [rows[place] for place in kept], numbers[kept, len(clock) :].reshape(len(kept), -1, 3)
    if not clock and not columns.names:
        raise HpttpError("it has a row for each joint, but no time: add a column named time or frame")
    stamps = _stamps(numbers[kept, 0] if clock else kept, rows, columns, settings)

    order, names = np.argsort(stamps, kind="stable"), columns.names
    if names:
        stamps, positions = stamps[order], positions[order]
    else:
        stamps, positions, names = _gather_joints(stamps, positions[:, 0], rows, columns.roles["joint"])
    positions[~positions.any(axis=-1)] = np.nan  # as trackers write an unseen joint
    return RawMotion(stamps, positions, name_numbered(names, layout), METRES.get(columns.length_unit, 0.0), notes)


def _whole_rows(rows: Sequence[Row], width: int) -> tuple[list[Row], list[str]]:
    rows, notes = [row for row in rows if not row.cells[0].startswith("#") and has_number(row)], []
    if len(rows) > 1 and len(rows[-1].cells) < width:
        notes.append(f"line {rows.pop().line} is left out, as it is cut short")
    if not rows:
        raise HpttpError("it has a header but no rows: export it again")
    for line, cells in rows:
        if len(cells) < width or any(cells[width:]):
            raise HpttpError(
                f"line {line} has {len(cells)} cells, not {width}: correct it, and quote numbers with decimal commas"
            )
    return rows, notes


def _check_one_person(rows: Sequence[Row], columns: Columns) -> None:
    if "person" in columns.roles:
        ids = [row.cells[columns.roles["person"]] for row in rows]
        if 1 < len(set(ids)) < len(ids):  # an id for each row only counts the rows
            raise HpttpError(f"it holds {len(set(ids))} people: give each person a file, in a folder of their own")


def _stamps(clock: Array, rows: Sequence[Row], columns: Columns, settings: MotionSettings) -> Array:
    # A first column without a header may count frames rather than seconds.
    counted = "time" not in columns.roles or (bool(settings.frame_rate) and (np.diff(clock) == 1).all())
    unit = columns.time_unit or settings.time_unit
    stamps = clock * (even_stamps(2, settings.frame_rate)[1] if counted else SECONDS.get(unit, 1.0))
    for period in () if counted else _CLOCKS:
        steps = np.diff(stamps, prepend=stamps[0])
        stamps = stamps + period * np.cumsum((steps > -period) & (steps < _DISORDER - period))
    distinct = np.unique(stamps)
    if not counted and len(rows) > 1:
        period = np.median(np.diff(distinct)) if len(distinct) > 1 else 0
        if not _PERIODS[0] < period < _PERIODS[1]:
            raise HpttpError(
                f"its times, taken as {unit}, put frames {period:.3g} s apart: give --time-unit, or --frame-rate if "
                "they count frames"
            )
    # Rows for one joint after another start again for each, and `_gather_joints` finds a second take.
    if columns.names and (back := np.diff(stamps) < -_DISORDER).any():
        line = rows[int(back.argmax()) + 1].line
        raise HpttpError(f"time goes back on line {line}: sort the rows, or give each take a file")
    return np.asarray(stamps)


def _gather_joints(
    stamps: Array, places: Array, rows: Sequence[Row], column: int
) -> tuple[Array, Array, Sequence[str]]:
    """From a row for each joint to one for each frame."""
    stamps, frames = np.unique(stamps, return_inverse=True)
    names, joints = np.unique([row.cells[column] for row in rows], return_inverse=True)
    _, firsts = np.unique(frames * len(names) + joints, return_index=True)
    if len(firsts) < len(rows):
        line, cells = rows[int(np.setdiff1d(np.arange(len(rows)), firsts)[0])]
        raise HpttpError(f"line {line} gives {cells[column]!r} again for one time: give each person and take a file")
    positions = np.full((len(stamps), len(names), 3), np.nan)
    positions[frames, joints] = places
    return stamps, positions, names.tolist()
