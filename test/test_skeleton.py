import re

import numpy as np
import pytest

from hpttp_ros import HpttpError
from hpttp_ros.skeleton.layouts import BODY13, LAYOUTS, joint_names_of
from hpttp_ros.skeleton.mapping import JointMapping

# Where each tracker's own documentation puts the head, then the left and the right shoulder to ankle.
PUBLISHED = {
    "body13": [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12],
    "coco17": [0, 5, 7, 9, 11, 13, 15, 6, 8, 10, 12, 14, 16],
    "openpose18": [0, 5, 6, 7, 11, 12, 13, 2, 3, 4, 8, 9, 10],
    "openpose25": [0, 5, 6, 7, 12, 13, 14, 2, 3, 4, 9, 10, 11],
    "zed18": [0, 5, 6, 7, 11, 12, 13, 2, 3, 4, 8, 9, 10],
    "zed34": [26, 5, 6, 7, 18, 19, 20, 12, 13, 14, 22, 23, 24],
    "zed38": [5, 12, 14, 16, 18, 20, 22, 13, 15, 17, 19, 21, 23],
    "azure_kinect32": [26, 5, 6, 7, 18, 19, 20, 12, 13, 14, 22, 23, 24],
    "kinect20": [3, 4, 5, 6, 12, 13, 14, 8, 9, 10, 16, 17, 18],
    "kinect25": [3, 4, 5, 6, 12, 13, 14, 8, 9, 10, 16, 17, 18],
    "nite15": [0, 2, 4, 6, 9, 11, 13, 3, 5, 7, 10, 12, 14],
    "mediapipe33": [0, 11, 13, 15, 23, 25, 27, 12, 14, 16, 24, 26, 28],
    "h36m17": [10, 11, 12, 13, 4, 5, 6, 14, 15, 16, 1, 2, 3],
    "smpl24": [15, 16, 18, 20, 1, 4, 7, 17, 19, 21, 2, 5, 8],
}


def sources(given):
    """For each joint of body13, the place in `given` that it is taken from."""
    numbered = np.outer(np.arange(len(given)), np.ones(3))
    return JointMapping(given, BODY13)(numbered)[:, 0]


def test_body13_is_in_the_promised_order():
    limbs = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
    assert joint_names_of("body13") == ("head", *(f"{side}_{limb}" for side in ("left", "right") for limb in limbs))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_has_as_many_distinct_joints_as_its_name_says(layout):
    assert len(set(LAYOUTS[layout])) == len(LAYOUTS[layout]) == int(re.search(r"\d+$", layout)[0])


@pytest.mark.parametrize("layout", PUBLISHED)
def test_a_layout_maps_as_its_tracker_documents(layout):
    assert sources(joint_names_of(layout)).tolist() == PUBLISHED[layout]


def test_joints_that_the_tracker_lacks_are_unseen():
    taken = sources(["right_hip", "neck", "head"])
    assert (taken[BODY13.index("right_hip")], taken[BODY13.index("head")]) == (0, 2)
    assert np.isnan(taken).sum() == 11


def test_extra_joints_may_have_any_name():
    assert sources(["tail", *BODY13]).tolist() == list(range(1, 14))


def test_a_mapping_takes_any_leading_shape():
    joints = np.random.default_rng(0).random((4, 2, 13, 3))
    np.testing.assert_array_equal(JointMapping(BODY13[::-1], BODY13)(joints), joints[:, :, ::-1])


def test_names_may_come_as_an_array():
    assert joint_names_of(np.array(BODY13)) == BODY13


@pytest.mark.parametrize(
    ("layout", "words"),
    [
        ("coco", "unknown layout 'coco'.*coco17"),
        (["head", "head"], "head is listed twice.*own name"),
        (["haed", *BODY13[1:]], "unknown joint 'haed'.*missing are head.*Use those names"),
        (["neck"], "none of the given joints.*left_hip"),
        ([], "none of the given joints.*left_hip"),
        (set(BODY13), "a set gives no order.*list them"),
        (13, "no order of joints.*name a layout"),
    ],
)
def test_bad_joint_names_get_the_cause_and_the_cure(layout, words):
    with pytest.raises(HpttpError, match=words):
        JointMapping(joint_names_of(layout), BODY13)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "joints: [head, left_hip, right_hip]",
        "# Our tracker\r\n\r\n- Head\r\n- Left Hip \r\n- 'right-hip'\r\n",
        "name: ours\njoints:\n  2: right_hip\n  0: head\n  '1': left_hip\n",
    ],
)
def test_a_layout_file_reads_the_same_however_it_is_saved(tmp_path, text, encoding):
    (tmp_path / "ours.yaml").write_bytes(text.encode(encoding))
    assert joint_names_of(str(tmp_path / "ours.yaml")) == ("head", "left_hip", "right_hip")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "cannot be read"),
        ("", "no list of joints"),
        ("Our tracker\n- head\n- left_hip", "a # before any title"),
        ("joints: [head; left_hip]", "'head; left_hip'.*commas"),
        ("joints: [head, 3]", "has 3 where"),
        ("joints: [head", "not valid YAML"),
        ("{1: head, 2: left_hip}", "no joint 0"),
        ("[head, Head]", "listed twice"),
    ],
)
def test_a_layout_file_that_cannot_be_trusted_is_refused(tmp_path, text, words):
    if text is not None:
        (tmp_path / "ours.yaml").write_text(text)
    with pytest.raises(HpttpError, match=words):
        joint_names_of(tmp_path / "ours.yaml")
