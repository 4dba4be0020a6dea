from math import cos, nan, radians, sin

import numpy as np
import pytest
from harness import transform

from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.transforms import TransformBuffer


def yaw(degrees):
    return 0, 0, sin(radians(degrees) / 2), cos(radians(degrees) / 2)


def buffer_of(*moving, static=()):
    buffer = TransformBuffer()
    for message in moving:
        buffer.add(message, static=False)
    for message in static:
        buffer.add(message, static=True)
    return buffer


def drive(*stamps):
    """A base that is at x = stamp."""
    return [transform(stamp, "odom", "base", (stamp, 0, 0)) for stamp in stamps]


def assert_moves(buffer, target, source, stamp, point, expected):
    np.testing.assert_allclose(buffer.lookup(target, source, stamp) @ [*point, 1], [*expected, 1], atol=1e-9)


def test_a_lookup_chains_through_the_common_ancestor():
    buffer = buffer_of(
        transform(3, "map", "odom", (50, 0, 0)),  # above the ancestor, so its stamp does not matter
        static=[
            transform(0, "odom", "base", (1, 0, 0), yaw(90)),
            transform(0, "/base", "/camera", (2, 0, 1)),
            transform(0, "odom", "dock", (0, 5, 0), yaw(180)),
        ],
    )
    assert_moves(buffer, "odom", "/camera", 9, (1, 0, 0), (1, 3, 1))
    assert_moves(buffer, "camera", "odom", 9, (1, 3, 1), (1, 0, 0))
    assert_moves(buffer, "dock", "camera", 9, (1, 0, 0), (-1, 2, 1))


def test_samples_are_interpolated_the_short_way_round_whatever_their_order():
    buffer = buffer_of(
        transform(5, "odom", "base", (4, 0, 0), yaw(-140)), transform(1, "odom", "base", (0, 0, 0), yaw(140))
    )
    assert_moves(buffer, "odom", "base", 2, (1, 0, 0), (1 + cos(radians(160)), sin(radians(160)), 0))


@pytest.mark.parametrize("stamp", [0.999, 2.001])
def test_there_is_no_extrapolation(stamp):
    with pytest.raises(HpttpError, match=r"'base' only from 1\.000 to 2\.000"):
        buffer_of(*drive(1, 2)).lookup("odom", "base", stamp)


def test_a_lone_sample_answers_its_own_stamp():
    assert_moves(buffer_of(*drive(4)), "odom", "base", 4, (0, 0, 0), (4, 0, 0))


def test_stamp_zero_is_the_latest_common_time():
    buffer = buffer_of(*drive(1, 5), transform(1, "base", "arm"), transform(3, "base", "arm"))
    assert_moves(buffer, "odom", "arm", 0, (0, 0, 0), (3, 0, 0))


def test_across_a_change_of_parent_the_older_sample_holds():
    buffer = buffer_of(transform(1, "odom", "box", (1, 0, 0)), transform(3, "hand", "box", (9, 0, 0)))
    assert_moves(buffer, "odom", "box", 2, (0, 0, 0), (1, 0, 0))
    assert_moves(buffer, "hand", "box", 3, (0, 0, 0), (9, 0, 0))


def test_only_ten_seconds_are_kept():
    with pytest.raises(HpttpError, match=r"from 20\.000 to 30\.000"):
        buffer_of(*drive(*range(1, 31))).lookup("odom", "base", 19)


def test_one_stamp_far_in_the_future_does_no_lasting_harm():
    assert_moves(buffer_of(*drive(1, 1e6, 2, 3)), "odom", "base", 2.5, (0, 0, 0), (2.5, 0, 0))


def test_static_transforms_outlive_motion_and_the_newest_wins():
    buffer = buffer_of(*drive(1), static=[transform(9, "base", "camera", (x, 0, 0)) for x in (1, 2)])
    buffer.forget_motion()
    assert_moves(buffer, "base", "camera", 1, (0, 0, 0), (2, 0, 0))
    with pytest.raises(HpttpError, match="does not connect 'camera' to 'odom'"):
        buffer.lookup("odom", "camera", 1)


@pytest.mark.parametrize(
    "bad",
    [
        transform(1, "odom", "base", (nan, 0, 0)),
        transform(1, "odom", "base", rotation=(0, 0, 0, 0)),
        transform(1, "odom", "base", rotation=(0, 0, nan, 1)),
        transform(1, "base", "base"),
        transform(1, "", "base"),
    ],
)
def test_a_malformed_transform_is_ignored(bad):
    assert_moves(buffer_of(*drive(1), static=[bad]), "odom", "base", 1, (0, 0, 0), (1, 0, 0))


def test_a_loop_in_the_tree_does_not_hang():
    with pytest.raises(HpttpError, match="does not connect"):
        buffer_of(static=[transform(0, "a", "b"), transform(0, "b", "a")]).lookup("odom", "a", 1)
