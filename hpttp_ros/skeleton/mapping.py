"""From the joints that a tracker gives to those that a model forecasts."""

from collections.abc import Sequence

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.skeleton.layouts import LAYOUTS

_STAND_INS = {"head": "nose", "nose": "head"} | {
    f"{side}_{joint}": f"{side}_{stand_in}"
    for side in ("left", "right")
    for joint, stand_in in (("wrist", "hand"), ("ankle", "foot"))
}
_KNOWN = {joint for layout in LAYOUTS.values() for joint in layout}


class JointMapping:
    """Picks the body's joints out of the given ones. Those that the tracker lacks are unseen."""

    def __init__(self, given: Sequence[str], body: Sequence[str]) -> None:
        sources = [joint if joint in given else _STAND_INS.get(joint) for joint in body]
        self._present = np.array([source in given for source in sources])
        self._order = np.array([given.index(source) if source in given else 0 for source in sources])
        # Extra joints may have any name, but beside a missing one a strange name is most likely a misspelling.
        missing = [joint for joint, present in zip(body, self._present, strict=True) if not present]
        unknown = [joint for joint in given if joint not in _KNOWN and joint not in body]
        if missing and unknown:
            raise HpttpError(
                f"unknown joint {', '.join(map(repr, unknown))}: the joints still missing are {', '.join(missing)}. "
                "Use those names, or add them and pass NaN for them"
            )
        if not self._present.any():
            raise HpttpError(f"none of the given joints can be forecast: name some of {', '.join(body)}")

    def __call__(self, joints: Array) -> Array:
        """[..., given, 3] to [..., body, 3]."""
        return np.where(self._present[:, None], joints.take(self._order, axis=-2), np.nan)
