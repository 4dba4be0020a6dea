"""The rotations that best align sets of points, for thousands of sets at once."""

import numpy as np

from hpttp_ros.arrays import Array

_NEWTON_STEPS = 5
_NEXT, _LAST = [1, 2, 0], [2, 0, 1]


def best_rotations(covariance: Array) -> Array:
    """[..., 3, 3]: given `source.T @ target` of centred points, the R that takes `source @ R` nearest to `target`."""
    with np.errstate(all="ignore"):
        rotations = _closed_form(covariance)
        unsure = ~(np.abs(inner(rotations, rotations) - 3) < 1e-9)  # points on a line, or a mirror image
    left, _, right = np.linalg.svd(covariance[unsure])
    left[..., -1] *= np.sign(np.linalg.det(left @ right))[..., None]
    rotations[unsure] = left @ right
    return rotations


def inner(first: Array, second: Array) -> Array:
    """The sum of products over the last two axes."""
    return np.asarray(np.einsum("...ij,...ij", first, second))


def _closed_form(matrix: Array) -> Array:
    """Markley's FOAM, which is several times as quick as LAPACK on one small matrix after another."""
    below, above = matrix[..., _NEXT, :], matrix[..., _LAST, :]
    cofactors = below[..., _NEXT] * above[..., _LAST] - below[..., _LAST] * above[..., _NEXT]
    size, cofactor_size, determinant = inner(matrix, matrix), inner(cofactors, cofactors), inner(matrix, cofactors) / 3
    # The sum of the signed singular values is the largest root of a quartic, which Newton's method nears from above.
    total = np.sqrt(size + 2 * np.sqrt(cofactor_size + 2 * np.sqrt(3 * size) * np.abs(determinant)))
    for _ in range(_NEWTON_STEPS):
        pairs = (total**2 - size) / 2
        total = total - (pairs**2 - 2 * total * determinant - cofactor_size) / (2 * (pairs * total - determinant))
    pairs = (total**2 - size) / 2
    cubed = np.einsum("...ij,...jk", np.einsum("...ij,...kj", matrix, matrix), matrix)
    scaled = (pairs + size)[..., None, None] * matrix + total[..., None, None] * cofactors - cubed
    return np.asarray(scaled / (pairs * total - determinant)[..., None, None])
