import numpy as np
import pytest
from harness import skeletons, tf

from hpttp_ros.messages.stream import MAX_WAITING, SkeletonStream

BODY = np.array([[1.0, 0, 1], [0, 0, 0]])


@pytest.fixture
def stream():
    return SkeletonStream("odom", joint_count=2)


def feed(stream, *stamps, frame="odom"):
    """The stamps of the frames that come out."""
    ready = []
    for stamp in stamps:
        stream.add_skeletons(skeletons(stamp, {4: BODY}, frame))
        ready += stream.pop_ready()
    return [frame.stamp for frame in ready]


def test_frames_wait_for_late_tf_and_a_zero_joint_does_not_land_on_the_camera(stream):
    stream.add_transforms(tf(10, "odom", "camera", (0, 0, 0)), static=False)
    assert feed(stream, 10.25, 10.5, frame="camera") == []
    stream.add_transforms(tf(11, "odom", "camera", (0, 4, 0)), static=False)
    first, second = stream.pop_ready()
    assert (first.stamp, second.stamp, stream.lost, stream.problem) == (10.25, 10.5, 0, "")
    np.testing.assert_array_equal(first.people[4], [[1, 1, 1], [np.nan] * 3])
    np.testing.assert_array_equal(second.people[4][0], [1, 2, 1])


def test_without_tf_frames_are_lost_and_both_frames_are_named(stream):
    assert feed(stream, *np.arange(1, 3.1, 0.25), frame="camera") == []
    assert (stream.lost, stream.waiting) == (6, 3)
    assert "'camera' to 'odom'" in stream.problem


def test_an_empty_room_also_needs_tf(stream):
    stream.add_skeletons(skeletons(1, {}, "camera"))
    assert stream.pop_ready() == []


def test_frozen_stamps_do_not_fill_memory(stream):
    feed(stream, *[1] * (MAX_WAITING + 5), frame="camera")
    assert (stream.lost, stream.waiting) == (5, MAX_WAITING)


def test_a_frame_from_before_tf_began_holds_up_no_other(stream):
    feed(stream, 1, 1.25, frame="camera")
    stream.add_transforms(tf(1.25, "odom", "camera"), static=False)
    assert [frame.stamp for frame in stream.pop_ready()] == [1.25]
    assert (stream.lost, stream.waiting) == (1, 0)


def test_a_frame_out_of_order_is_dropped_but_a_repeat_is_not(stream):
    assert feed(stream, 5, 5.5, 5.25, 5.5, 6) == [5, 5.5, 5.5, 6]
    assert stream.lost == 1
    assert "earlier than the one before" in stream.problem


def test_a_jump_back_starts_afresh_without_the_old_motion(stream):
    for stamp in (1, 5):
        stream.add_transforms(tf(stamp, "odom", "camera", (9, 0, 0)), static=False)
    assert feed(stream, 5, 2, frame="camera") == [5]
    stream.add_transforms(tf(2, "odom", "camera"), static=False)
    (frame,) = stream.pop_ready()
    assert (frame.stamp, frame.people[4][0, 0]) == (2, 1)


def test_an_unreadable_message_is_counted_and_the_next_one_passes(stream):
    stream.add_skeletons(skeletons(1, {4: np.ones((3, 3))}))
    assert feed(stream, 2) == [2]
    assert stream.lost == 1
    assert "set layout" in stream.problem
