"""Single joints that a tracker has put where they cannot be, such as a wrist on the wall behind."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import shortest_path

from hpttp_ros.arrays import Array, squared_lengths
from hpttp_ros.skeleton.anatomy import bones
from hpttp_ros.tracking.gates import middle

# m, by the bone's outer joint: a very tall person's, with room for a tracker's noise
LONGEST_BONE = {"head": 0.6, "shoulder": 0.65, "elbow": 0.55, "wrist": 0.55, "hip": 0.85, "knee": 0.75, "ankle": 0.75}
JITTER = 0.25  # m that a joint may seem to move, however close two stamps are
TRUNK_SPEED, LIMB_SPEED = 2.0, 8.0  # m/s beyond that, against the rest of the body


class WildJoints:
    """Makes them unseen, but never a body's last joint."""

    def __init__(self, joint_names: Sequence[str]) -> None:
        kinds = [name.rpartition("_")[2] for name in joint_names]
        lengths = np.zeros((len(kinds), len(kinds)))
        for inner, outer in bones(joint_names):
            lengths[inner, outer] = LONGEST_BONE[kinds[outer]]
        # Along the bones, so that a joint between may be hidden.
        self._farthest = shortest_path(lengths, directed=False) ** 2
        self._speeds = np.where(np.isin(kinds, ["head", "shoulder", "hip"]), TRUNK_SPEED, LIMB_SPEED)

    def without_stretched(self, bodies: Array) -> Array:
        """[people, J, 3], less the joints that are further from the others than bones allow, the worst first."""
        apart = squared_lengths(bodies[:, :, None] - bodies[:, None])
        stretched = apart > self._farthest
        while np.count_nonzero(stretched):
            rows = np.flatnonzero(stretched.any(axis=(1, 2)))
            remoteness = np.nansum(apart[rows], axis=2)  # settles which end of one long bone is at fault
            worst = (stretched[rows].sum(axis=2) + remoteness / (1 + remoteness)).argmax(axis=1)
            bodies = bodies.copy()
            bodies[rows, worst], stretched[rows, worst], stretched[rows, :, worst] = np.nan, False, False
        return bodies

    def without_leaps(self, bodies: Array, earlier: Array, seconds: Array) -> Array:
        """[people, J, 3], less the joints that leapt from where they were last seen in `earlier`: two frames each.

        Only what passed is kept in a history, so a joint that has really moved is believed in its third frame.
        """
        moves, limits = bodies[:, None] - earlier, (JITTER + seconds[..., None] * self._speeds) ** 2
        leapt = squared_lengths(moves) > limits
        if not np.count_nonzero(leapt):
            return bodies
        leapt &= squared_lengths(moves - middle(moves)[:, :, None]) > limits
        wild = np.where(np.isnan(earlier[:, -1, :, 0]), leapt[:, 0], leapt[:, -1])
        wild[(wild | np.isnan(bodies[..., 0])).all(axis=1)] = False
        return np.where(wild[..., None], np.nan, bodies)
