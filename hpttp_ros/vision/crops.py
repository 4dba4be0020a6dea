"""The square crop that the estimator sees, and the way back from it to the picture.

In a picture and in a crop alike, (0, 0) is the centre of the top-left pixel.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from hpttp_ros.arrays import Array

CROP_SIZE = 128
MARGIN = 1.25
_AFFINE: Any = 0  # by number, as Ubuntu 22.04's Pillow has neither Image.Transform nor Image.Resampling
_BILINEAR: Any = 2


def warp(image: Image.Image, side: int, to_image: Sequence[float]) -> Image.Image:
    """A square, black where the image ends. `to_image` is the two rows of the affine map from its pixels."""
    return image.transform((side, side), _AFFINE, to_image, _BILINEAR)


class Window(NamedTuple):
    """Where a crop lies in its picture, in pixels from the picture's top-left corner."""

    left: float
    top: float
    side: float

    @classmethod
    def around(cls, box: Sequence[float] | Array) -> "Window":
        """`box` is left, top, width and height, and holds the joints in view and the whole head."""
        left, top, width, height = map(float, box)
        side = MARGIN * max(width, height, 1.0)
        return cls(left + (width - side) / 2, top + (height - side) / 2, side)

    def cut(self, picture: Array) -> Array:
        """uint8 (height, width, 3) to (128, 128, 3), black where the picture ends."""
        # Bilinear sampling skips pixels when it shrinks, so they are first averaged in blocks.
        block = max(1, min(round(self.side / CROP_SIZE), *picture.shape[:2]))
        left, top = max(0, int(self.left) - block), max(0, int(self.top) - block)
        right, bottom = (max(0, int(start + self.side) + 2 * block) for start in (self.left, self.top))
        if not (part := picture[top:bottom, left:right]).size:
            return np.zeros((CROP_SIZE, CROP_SIZE, 3), np.uint8)
        step = self.side / CROP_SIZE / block
        to_part = (step, 0, (self.left - left) / block, 0, step, (self.top - top) / block)
        return np.array(warp(Image.fromarray(part).reduce(block), CROP_SIZE, to_part))

    def to_picture(self, points: Array) -> Array:
        """(..., 2) crop pixels as picture pixels."""
        return np.asarray((points + 0.5) * self.side / CROP_SIZE - 0.5 + (self.left, self.top))

    def to_crop(self, points: Array) -> Array:
        return np.asarray((points + 0.5 - (self.left, self.top)) * CROP_SIZE / self.side - 0.5)


class Frame(NamedTuple):
    """One sight of one person."""

    crop: Array  # (128, 128, 3) uint8, RGB
    window: Window
