import numpy as np
import pytest
from harness import skeletons, tf
from scipy.spatial.transform import Rotation

from hpttp_ros.messages.stream import MAX_WAITING, SkeletonStream

BODY = np.array([[1.0, 0, 1], [0, 0, 0]])


@pytest.fixture
def stream():
    return SkeletonStream("odom", ("head", "left_hip"))


def send(stream, stamp, people=None, frame="odom", arrival=None):
    message = skeletons(stamp, {4: BODY} if people is None else people, frame)
    stream.add_skeletons(message, "sensor_msgs/msg/PointCloud2", stamp if arrival is None else arrival)
    return stream.pop_ready()


def feed(stream, *stamps, frame="odom"):
    """The stamps of the frames that come out."""
    return [one.stamp for stamp in stamps for one in send(stream, stamp, frame=frame)]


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
    assert send(stream, 1, {}, "camera") == []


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
    assert (frame.stamp, frame.people[4][0, 0], frame.jumped) == (2, 1, True)
    assert "jumped back" in stream.problem


def test_an_unreadable_message_is_counted_and_the_next_one_passes(stream):
    send(stream, 1, {4: np.ones((3, 3))})
    assert feed(stream, 2) == [2]
    assert stream.lost == 1
    assert "set layout" in stream.problem


def drive(stream, stamp, x=0.0, yaw=0.0, child="base_link"):
    stream.add_transforms(tf(stamp, "odom", child, (x, 0, 0), Rotation.from_euler("z", yaw).as_quat()), static=False)


def test_a_fault_is_named_until_it_has_passed(stream):
    assert feed(stream, 5, 5) == [5, 5]
    assert "stamps repeat" in stream.problem
    feed(stream, 8)
    assert stream.problem == ""


def test_arrival_stands_in_for_a_zero_stamp(stream):
    frames = [*send(stream, 0, arrival=70), *send(stream, 0, arrival=70.5)]
    assert [frame.stamp for frame in frames] == [70, 70.5]
    assert "stamps are zero" in stream.problem


@pytest.mark.parametrize(("age", "x", "words"), [(1, 2, ""), (30 * 86400, 3, "older than TF")])
def test_old_stamps_still_give_a_frame(stream, age, x, words):
    for step in range(3):
        drive(stream, 1e8 + step, x=step)
    (frame,) = send(stream, 1e8 + 2 - age, frame="base_link")
    assert frame.people[4][0, 0] == x
    assert words in stream.problem
    assert bool(words) == bool(stream.problem)


def test_tf_that_has_stopped_is_never_used_and_the_stream_recovers(stream):
    drive(stream, 100)
    assert feed(stream, 200, 201, frame="base_link") == []
    assert "check that TF is running" in stream.problem
    drive(stream, 202)
    assert feed(stream, 202, frame="base_link") == [202]


def test_tf_50_ms_off_misplaces_people_little_except_while_turning_is_flagged(stream):
    for rate, start in ((0.3, 10), (1.0, 20)):
        for stamp in (start, start + 1):
            drive(stream, stamp + 0.05, yaw=rate * (stamp - start))
        for time in (0.2, 0.3):
            seen = Rotation.from_euler("z", -rate * time).apply([[4.0, 0, 1]] * 2)
            (frame,) = send(stream, start + time, {1: seen}, "base_link")
        assert frame.turning == (np.linalg.norm(frame.people[1][0] - [4, 0, 1]) > 0.1) == (rate == 1)


@pytest.mark.parametrize("leap", [{"x": 1.0}, {"yaw": 0.8}])
def test_an_odometry_jump_is_flagged_once_and_fast_driving_is_not(stream, leap):
    jumps = []
    for step in range(6):
        moved = leap if step >= 3 else {}
        drive(stream, 1 + step / 16, x=step / 8 + moved.get("x", 0), yaw=step / 8 + moved.get("yaw", 0))
        jumps += [frame.jumped for frame in send(stream, 1 + step / 16, frame="base_link")]
    assert jumps == [False, False, False, True, False, False]


def test_the_robot_is_its_base_or_else_the_camera_or_else_unknown(stream):
    assert send(stream, 1)[0].robot is None
    optical = Rotation.from_euler("z", 0.5) * Rotation.from_quat([-0.5, 0.5, -0.5, 0.5])
    stream.add_transforms(tf(0, "odom", "camera", (3, 4, 1), optical.as_quat()), static=True)
    np.testing.assert_allclose(send(stream, 2, frame="camera")[0].robot, [3, 4, 0.5])
    drive(stream, 2.0, x=7, yaw=-1)  # a little late, which holds up no frame
    (frame,) = send(stream, 2.1, frame="camera")
    np.testing.assert_allclose(frame.robot, [7, 0, -1])
    assert not frame.jumped


def test_a_cloud_with_too_few_joints_keeps_its_people_and_both_counts_are_named():
    stream = SkeletonStream("odom", ("head", "left_hip", "right_hip"))
    assert len(feed(stream, *np.arange(1, 3, 0.05))) == 40
    assert "use 2 joints, but the layout has 3" in stream.problem
