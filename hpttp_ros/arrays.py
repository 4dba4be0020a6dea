"""The array type of every signature, whose shapes are given beside each use, and the length of its vectors."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

_AXES = np.ones(3, np.float32)


def sum_of_axes(vectors: Array) -> Array:
    """[..., 3] to [...]. NumPy's own sum is several times slower along so short an axis."""
    total: Array = vectors.reshape(-1, 3).dot(_AXES).reshape(vectors.shape[:-1])
    return total


def squared_lengths(vectors: Array) -> Array:
    return sum_of_axes(vectors * vectors)


def lengths(vectors: Array) -> Array:
    return np.asarray(np.sqrt(squared_lengths(vectors)))
