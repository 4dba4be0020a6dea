"""Notices skeletons in the wrong unit or the wrong axes. It only tells: nobody is removed for looking odd."""

from collections.abc import Collection, Sequence

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.tracking.gates import centre, middle, usable
from hpttp_ros.tracking.track import Track, velocities

TOO_LARGE = (
    "skeletons are far too large for people: give positions in metres, not in a smaller unit such as millimetres"
)
TOO_SMALL = "skeletons are far too small for people: give positions in metres, and convert their units only once"
SIDEWAYS = (
    "everyone is sideways or upside down: the frame's axes must have z up, so check that the skeletons name the frame "
    "that they are really in (a camera's optical frame has z forward)"
)
INTERVAL = 0.2  # s between looks
PATIENCE = 1.0  # s of evidence that raise a problem, and that clear it
SMALLEST, LARGEST = 0.02, 5.0  # m from a typical joint to the middle of the body; an adult's is 0.4
FEWEST_JOINTS = 4
UPRIGHT = 0.5  # the cosine of the greatest lean
WALKING = 0.6  # m/s


class InputCheck:
    def __init__(self, joint_names: Sequence[str]) -> None:
        self._levels = [np.char.endswith(joint_names, level) for level in ("shoulder", "hip", "ankle")]
        self._stamp = -np.inf
        self._suspected, self._evidence = "", 0.0
        self.problem = ""

    def look(self, stamp: float, bodies: Array, tracks: Collection[Track]) -> None:
        """Take [people, J, 3] before any gate. A frame that cannot tell leaves the verdict as it is."""
        if (elapsed := abs(stamp - self._stamp)) < INTERVAL:
            return
        self._stamp, weight = stamp, min(elapsed, PATIENCE / 4)
        if (fault := self._fault(usable(bodies), [track for track in tracks if track.seen_at(stamp)])) is None:
            return
        if not self._evidence:
            self._suspected = fault
        self._evidence += weight if fault and fault == self._suspected else -weight
        self._evidence = min(max(self._evidence, 0), PATIENCE)
        if self._evidence in (0, PATIENCE):
            self.problem = self._suspected if self._evidence else ""

    def _fault(self, bodies: Array, tracks: Sequence[Track]) -> str | None:
        """What is wrong with all of these bodies: empty if nothing, and None if they do not tell."""
        bodies = bodies[(~np.isnan(bodies[..., 0])).sum(axis=1) >= FEWEST_JOINTS]
        sizes = middle(np.linalg.norm(bodies - middle(bodies)[:, None], axis=2, keepdims=True))
        if not (sizes := sizes[sizes > 0]).size:
            return None
        if sizes.min() > LARGEST or sizes.max() < SMALLEST:
            return TOO_LARGE if sizes.min() > LARGEST else TOO_SMALL
        shoulders, hips, ankles = (centre(bodies[:, level]) for level in self._levels)
        rises = np.array([shoulders - hips, hips - ankles])  # someone who stoops still has upright legs
        sideways = (~np.isnan(rises[0, :, 0])).sum()
        if not sideways or (rises[..., 2] > UPRIGHT * np.linalg.norm(rises, axis=2)).any():
            return ""
        # One person may simply be lying down, but nobody gets about like that.
        moving = bool(tracks) and np.linalg.norm(velocities(tracks), axis=1).min() > WALKING
        return SIDEWAYS if sideways > 1 or moving or self.problem == SIDEWAYS else ""
