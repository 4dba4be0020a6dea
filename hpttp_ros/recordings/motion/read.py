"""A motion file as a clip: with our joints' names, in metres, and with z up."""

import csv
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.recordings.clips import Clip
from hpttp_ros.recordings.motion.acclaim import read_amc
from hpttp_ros.recordings.motion.body import is_mirrored, metres_in_unit, turn_to_z_up
from hpttp_ros.recordings.motion.bvh import read_bvh
from hpttp_ros.recordings.motion.names import find_joints
from hpttp_ros.recordings.motion.raw import RawMotion
from hpttp_ros.recordings.motion.settings import MotionSettings
from hpttp_ros.recordings.motion.table import read_table
from hpttp_ros.skeleton.layouts import BODY13

RIGS = {".bvh": read_bvh, ".amc": read_amc}
TABLES = (".csv", ".tsv")
_LEAP = 0.2  # m that a joint moves at the least, from an inserted pose to the first real one


def read_motion(path: Path, layout: str, settings: MotionSettings) -> Clip:
    """`layout` is for a table that does not name its joints."""
    try:
        rig = RIGS.get(path.suffix.lower())
        return _as_clip(rig(path, settings.frame_rate) if rig else read_table(path, layout, settings), settings)
    except HpttpError as error:
        raise HpttpError(f"{path}: {error}") from error
    except (ValueError, LookupError, ZeroDivisionError, csv.Error) as error:  # a number or a keyword is amiss
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:100]
        raise HpttpError(f"{path} is damaged ({cause}): copy it again, or export it again") from error


def _as_clip(raw: RawMotion, settings: MotionSettings) -> Clip:
    places, notes = find_joints(raw.names), list(raw.notes)
    missing = [joint for joint in BODY13 if joint not in places and not (joint == "head" and "nose" in places)]
    if len(missing) > len(BODY13) - 2:
        raise HpttpError(f"its joints {', '.join(raw.names[:6])} and so on are unknown: name them {', '.join(BODY13)}")
    if missing:
        notes.append(f"no joint's name stands for {', '.join(missing)}, so those are unseen")
    notes += _misspellings(raw, list(places.values()))
    positions = raw.positions[:, list(places.values())]
    positions[~np.isfinite(positions).all(axis=-1)] = np.nan
    joints = dict(zip(places, positions.swapaxes(0, 1), strict=True))  # views, which follow the changes below
    positions *= metres_in_unit(joints, settings.length_unit, raw.metres)
    positions[:] = positions @ turn_to_z_up(joints, settings.up_axis).T
    if is_mirrored(joints):
        notes.append("the knees bend backwards, so its axes are taken as left-handed, and y is reversed")
        positions[..., 1] *= -1
    kept = np.isfinite(positions).any(axis=(1, 2)) & (np.arange(len(positions)) >= _inserted_frames(positions))
    return Clip(raw.stamps[kept], positions[kept], tuple(places), notes=tuple(notes))


def _misspellings(raw: RawMotion, used: list[int]) -> list[str]:
    """With a row for each joint, a slip in some rows makes another joint, seen only where the real one is not."""
    seen, known, notes = np.isfinite(raw.positions[..., 0]), {raw.names[place]: place for place in used}, []
    for place, name in enumerate(raw.names):
        if name not in known and seen[:, place].any():
            absent = [other for other, column in known.items() if not (seen[:, place] & seen[:, column]).any()]
            for meant in get_close_matches(name, absent, n=1):
                notes.append(f"the rows of {name!r} are left out: if that means {meant!r}, correct it")
    return notes


def _inserted_frames(positions: Array) -> int:
    """Converters put a T-pose first, for a frame or several. It ends in a leap far greater than the steps after it."""
    steps = np.nan_to_num(np.linalg.norm(np.diff(positions, axis=0), axis=-1)).max(axis=-1)
    if not (moving := np.flatnonzero(steps > 1e-6)).size:
        return 0
    leap, after = steps[moving[0]], steps[moving[0] + 1 :][:5]
    return int(moving[0]) + 1 if after.size and leap > max(_LEAP, 3 * np.median(after)) else 0
