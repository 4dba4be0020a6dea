"""From the names that rigs and tables give their joints to ours."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from hpttp_ros.errors import HpttpError
from hpttp_ros.skeleton.layouts import LAYOUTS

_SIDES = {"l": "left", "left": "left", "r": "right", "right": "right"}
# The first that a file has wins, and is then used up. A rig names a joint after the bone that starts there, so its
# "shoulder" is the collarbone if it has an "arm" too.
_ALIASES = {
    "shoulder": "upperarm uparm humerus shldr arm shoulder",
    "elbow": "elbow forearm lowerarm lowarm radius",
    "wrist": "wrist hand",
    "knee": "knee lowerleg lowleg shin calf tibia leg",
    "hip": "upleg upperleg thigh femur leg hip",
    "ankle": "ankle foot",
    "pelvis": "pelvis hips spinebase hipcenter midhip root",
}
_LIMB_WORDS = {word for aliases in _ALIASES.values() for word in aliases.split()}


def words_of(name: str) -> list[str]:
    """`mixamorig:LeftUpLeg` gives left, up and leg."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name.rpartition(":")[2])]


def own_words(names: Sequence[str]) -> list[list[str]]:
    """The words of each name, less those that nearly all have, such as a character's name."""
    words = [words_of(name) for name in names]
    counts = Counter(word for each in words for word in set(each))
    common = {word for word, count in counts.items() if count > max(2, 0.75 * len(names))} - set(_SIDES)
    return [[word for word in each if word not in common] for each in words]


def find_joints(names: Sequence[str]) -> dict[str, int]:
    """For each of our joints that is among the names, its place there."""
    places = defaultdict(list)
    for place, words in enumerate(own_words(names)):
        places[_side_and_part(words)].append(place)
    for side in ("left", "right"):
        if (side, "radius") in places and (side, "hand") in places:  # Acclaim's wrist bone starts in mid-forearm
            places.pop((side, "wrist"), None)
    ours = {_side_and_part(joint.split("_")): joint for layout in LAYOUTS.values() for joint in layout}
    order = {part: rank for rank, part in enumerate(_ALIASES)}
    found = {}
    for (side, part), joint in sorted(ours.items(), key=lambda item: order.get(item[0][1], len(order))):
        if alias := next((alias for alias in _ALIASES.get(part, part).split() if (side, alias) in places), ""):
            found[joint], *again = places.pop((side, alias))
            if again:
                raise HpttpError(
                    f"{names[found[joint]]!r} and {names[again[0]]!r} are both {joint}: use one name for it, and "
                    "give each person a file"
                )
    return dict(sorted(found.items(), key=lambda item: item[1]))


def _side_and_part(words: Sequence[str]) -> tuple[str, str]:
    side = next((_SIDES[word] for word in words if word in _SIDES), "")
    part = "".join(word for word in words if word not in _SIDES)
    if not side and (joined := re.fullmatch(rf"(left|right|l|r)({'|'.join(_LIMB_WORDS)})", part)):
        return _SIDES[joined[1]], joined[2]
    return side, part
