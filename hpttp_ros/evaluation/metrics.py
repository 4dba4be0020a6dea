"""Errors between forecast and true poses, both [..., J, 3], in metres. NaN stands for "no truth", in and out.

Many poses are quickest in Fortran order, where NumPy's inner loops run over poses and not over three coordinates.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.evaluation.rotations import best_rotations, inner
from hpttp_ros.skeleton.anatomy import bones

_SHORTEST_BONE = 1e-3  # m; below it, two joints are one point under two names


def distances(forecast: Array, truth: Array) -> Array:
    """[..., J]: how far each joint is from its place. MPJPE is their mean."""
    misses = forecast - truth
    return np.asarray(np.sqrt(np.einsum("...i,...i", misses, misses)))


def percent_within(errors: Array, limit: Array | float) -> Array:
    """100 for each error under the limit and 0 for the others. At 150 mm, PCK is their mean."""
    return np.where(np.isnan(errors), np.nan, 100.0 * (errors < limit))


def aligned_distances(forecast: Array, truth: Array) -> tuple[Array, Array]:
    """The distances left after the best rotation and translation, and after the best scale as well (P-MPJPE).

    Umeyama's least squares, without reflections, on the joints with truth. It takes three to fix a rotation.
    """
    forecast, truth = np.asfortranarray(forecast, float), np.asfortranarray(truth, float)
    seen = ~np.isnan(forecast + truth).any(axis=-1, keepdims=True)
    seen &= seen.sum(axis=-2, keepdims=True) >= 3
    source, target = _centred(forecast, seen), _centred(truth, seen)
    covariance = np.einsum("...ji,...jk", source, target)
    rotation = np.asfortranarray(best_rotations(covariance))
    scale = inner(rotation, covariance) / np.maximum(inner(source, source), 1e-12)
    turned = np.where(seen, np.einsum("...ij,...jk", source, rotation), np.nan)
    return distances(turned, target), distances(scale[..., None, None] * turned, target)


def bone_length_errors(forecast: Array, truth: Array, joint_names: Sequence[str]) -> Array:
    """[..., bones]: how much too long or short each edge of the body's tree is. MPBLE is their mean."""
    parents = {child: parent for parent, child in reversed(bones(joint_names))}  # one parent each: the figure has loops
    return edge_length_errors(forecast, truth, parents)


def edge_length_errors(forecast: Array, truth: Array, parents: Mapping[int, int]) -> Array:
    """[..., edges]: the same for any tree, given as each child's parent."""
    forecast_lengths, true_lengths = (
        distances(pose[..., list(parents), :], pose[..., list(parents.values()), :]) for pose in (forecast, truth)
    )
    return np.where(true_lengths >= _SHORTEST_BONE, np.abs(forecast_lengths - true_lengths), np.nan)


def _centred(joints: Array, seen: Array) -> Array:
    joints = np.where(seen, joints, 0.0)
    centre = joints.sum(axis=-2, keepdims=True) / np.maximum(seen.sum(axis=-2, keepdims=True), 1)
    return np.asarray((joints - centre) * seen)
