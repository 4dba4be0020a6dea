"""Dividing a body into parts, by its joints' names or by its tree."""

import pytest

from hpttp_ros.errors import HpttpError
from hpttp_ros.skeleton.layouts import BODY13, LAYOUTS
from hpttp_ros.skeleton.parts import legs_and_rest, lower_and_upper, scales

H36M22 = (
    *(f"{side}_{name}" for side in ("right", "left") for name in ("knee", "ankle", "foot", "toe")),
    *("spine", "neck", "head", "head_top"),
    *(f"{side}_{name}" for side in ("left", "right") for name in ("shoulder", "elbow", "wrist", "thumb", "hand")),
)
BODIES = LAYOUTS | {
    "humaneva": (*BODY13, "chest"),
    "grab": tuple(name for name in LAYOUTS["openpose25"] if name != "pelvis"),
}


def unnamed(count):
    return tuple(f"joint_{index}" for index in range(count))


def named(names, group):
    return {names[index] for index in group}


def test_human36m_gets_the_published_tables():
    assert scales(H36M22) == [
        [[0], [1, 2, 3], [4], [5, 6, 7], [8, 9], [10, 11], [12], [13], [14, 15, 16], [17], [18], [19, 20, 21]],
        [[0, 1], [2, 3], [4, 5], [6, 7], [7, 8], [9, 10], [10, 11]],
        [[0, 2], [1, 2], [3, 4], [5, 6]],
    ]
    assert lower_and_upper(H36M22) == [list(range(10)), list(range(10, 22))]
    assert legs_and_rest(LAYOUTS["h36m17"][1:]) == [list(range(6)), list(range(6, 16))]


@pytest.mark.parametrize("names", BODIES.values(), ids=BODIES)
def test_every_known_body_is_divided_with_no_joint_left_out(names):
    groups = scales(names)[0]
    assert len(groups) == 12 and all(groups)
    assert set().union(*groups) == set(range(len(names)))
    for first, second in (legs_and_rest(names), lower_and_upper(names)):
        assert sorted(first + second) == list(range(len(names)))
        assert "left_knee" in named(names, first) and "left_elbow" in named(names, second)


def test_hips_and_shoulders_stand_in_for_a_missing_trunk():
    assert named(BODY13, scales(BODY13)[0][4]) == {"left_hip", "right_hip", "left_shoulder", "right_shoulder"}
    assert lower_and_upper(BODY13) == legs_and_rest(BODY13)


def test_the_face_joins_the_head_and_the_feet_the_lower_legs():
    names = BODIES["grab"]
    groups = scales(names)[0]
    assert named(names, groups[5]) == {"nose", "left_eye", "right_eye", "left_ear", "right_ear"}
    assert named(names, groups[1]) == {"right_ankle", "right_big_toe", "right_small_toe", "right_heel"}


def test_a_tree_merges_its_smallest_neighbours_first():
    chain = range(-1, 7)
    assert scales(unnamed(8), chain) == [[[0, 1], [2, 3], [4, 5], [6], [7]], [[0, 1], [2], [3, 4]], [[0], [1, 2]]]


def test_a_tree_is_cut_at_its_most_even_edge():
    parents = (-1, 0, 0, 2, 3, 3, 0, 3)
    assert legs_and_rest(unnamed(8), parents) == lower_and_upper(unnamed(8), parents) == [[3, 4, 5, 7], [0, 1, 2, 6]]


def test_several_roots_make_one_body():
    parents = (-1, 0, 1, 2, -1, 4, 5, 6, -1, 8, 9, 10, 8, 12, 13, 14, 14, 8, 17, 18, 19, 19)
    assert [len(groups) for groups in scales(unnamed(22), parents)] == [12, 7, 4]


@pytest.mark.parametrize("divide", [scales, legs_and_rest, lower_and_upper])
@pytest.mark.parametrize(
    ("names", "parents", "words"),
    [
        ((*BODY13, "tail"), (), "tail is no known joint: give each joint's parent"),
        (("left_elbow", "left_wrist"), (), "lacks a head or some part of a limb"),
        (unnamed(3), (-1, 0), "must be a tree of 3 joints"),
        (unnamed(3), (-1, 0, 3), "must be a tree"),
        (unnamed(3), (-1, 2, 1), "must be a tree"),
        (unnamed(3), (1, 2, 0), "must be a tree"),
    ],
)
def test_a_body_that_cannot_be_divided_is_explained(divide, names, parents, words):
    with pytest.raises(HpttpError, match=words):
        divide(names, parents)
