"""A view of people from the side and above."""

import numpy as np

from hpttp_ros.arrays import Array

_ELEVATION = np.radians(26)
_ASKEW = np.radians(12)  # seen exactly from the side, a body is a single line
_ANKLE_HEIGHT = 0.06  # m


class Viewpoint:
    """Looks across the way in which people mostly go, given poses [N, J, 3] and the same a little later."""

    def __init__(self, poses: Array, later: Array) -> None:
        points = poses[np.isfinite(poses).all(axis=-1)]
        self.floor = float(np.nanmedian(np.fmin.reduce(poses[..., 2], axis=-1))) - _ANKLE_HEIGHT
        self.centre = np.append((points.min(axis=0) + points.max(axis=0))[:2] / 2, self.floor)
        self.reach = float(np.linalg.norm(points - self.centre, axis=1).max())
        moves = np.nan_to_num(later - poses)[..., :2] @ [1, 1j]
        bearing = np.angle((moves**2).sum()) / 2 + _ASKEW  # squared, there and back count alike
        right = np.array([np.cos(bearing), np.sin(bearing), 0])
        away = np.cos(_ELEVATION) * np.cross([0, 0, 1], right) - [0, 0, np.sin(_ELEVATION)]
        self._axes = np.stack([right, np.cross(right, away), away])
        self._distance = 4 * self.reach + 4

    def project(self, points: Array) -> Array:
        """[..., 3], or [..., 2] on the floor, to [..., 2] in the picture: metres, for what is at the centre."""
        if points.shape[-1] == 2:
            points = np.insert(points, 2, self.floor, axis=-1)
        seen = (points - self.centre) @ self._axes.T
        return np.asarray(seen[..., :2] / np.maximum(1 + seen[..., 2:] / self._distance, 0.05))
