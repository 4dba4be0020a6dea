"""Each tracker's own habits, through the stream that the node and the bags share."""

from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from tracker_forms import CLEAN, MOUNT, OPTICAL, azure_kinect, cloud, mount, pose_array, ros4hri, xyz, yolo, zed

from hpttp_ros import Forecaster
from hpttp_ros.messages.cloud import read_points
from hpttp_ros.messages.stream import SkeletonStream
from hpttp_ros.skeleton.layouts import BODY13, LAYOUTS

BODY = CLEAN[0].people[1]
ONE = {1: BODY}


class Bench:
    def __init__(self, joint_names=BODY13):
        self.stream = SkeletonStream("camera", joint_names)
        self.play([mount()])

    def play(self, messages, arrival=0.0):
        frames = []
        for topic, _, message in messages:
            if topic.startswith("/tf"):
                self.stream.add_transforms(message, static=topic == "/tf_static")
            else:
                self.stream.add_skeletons(message, message.__msgtype__, arrival)
            frames += self.stream.pop_ready()
        return frames


@pytest.fixture
def bench():
    return Bench()


@pytest.mark.parametrize(("people", "size"), [({}, 44), (ONE, 1808)])
def test_our_zed_definitions_give_the_real_message_size(people, size):
    ((_, store, message),) = zed(1, people, frame="zed_left_camera_frame")
    assert len(store.serialize_cdr(message, message.__msgtype__)) == size


@pytest.mark.parametrize(("state", "seen"), [(0, [1]), (1, [1]), (2, []), (3, [])])
def test_the_zeds_own_guess_is_no_observation(bench, state, seen):
    assert list(bench.play(zed(1, ONE, tracking_state=state))[0].people) == seen


@pytest.mark.parametrize("form", [zed, yolo])
def test_people_without_ids_are_all_kept(bench, form):
    (frame,) = bench.play(form(1, CLEAN[0].people, ids=False))
    assert (list(frame.people), frame.named) == ([0, 1], False)
    assert bench.play(form(2, CLEAN[0].people))[0].named


def test_bodies_that_share_an_id_in_a_cloud_are_all_kept(bench):
    people = {1: BODY, 2: np.where(np.arange(13)[:, None] < 5, BODY + 2, np.nan), 3: BODY + 4}
    ((topic, store, message),) = cloud(1, people)
    points = read_points(message).copy()
    points["person"] = 2**32 - 1
    message.data = np.frombuffer(points.tobytes(), np.uint8)
    (frame,) = bench.play([(topic, store, message)])
    np.testing.assert_allclose(list(frame.people.values()), list(people.values()), atol=1e-5)
    assert not frame.named


def test_a_frame_with_more_people_than_the_forecaster_takes_is_lost_like_any_bad_one():
    bench = Bench(("head",))
    assert bench.play(pose_array(1, dict.fromkeys(range(1001), BODY[:1]))) == []
    assert "1001 people, over the limit of 1000" in bench.stream.problem


def test_a_tracker_that_tells_its_order_is_mapped_onto_the_layout():
    (frame,) = Bench(LAYOUTS["coco17"]).play(zed(1, ONE))
    np.testing.assert_allclose(frame.people[1][[0, 5, 16]], BODY[[0, 1, 12]], atol=1e-5)


@pytest.mark.parametrize(
    ("messages", "words"),
    [
        (zed(1, ONE, skeleton_available=False), "body_trk/skeletons"),
        (azure_kinect(1, ONE, ns="person 1"), "not an Azure Kinect's"),
        (azure_kinect(1, ONE, type=5), "not an Azure Kinect's"),
        (azure_kinect(1, ONE, count=26), "26 joints, but an Azure Kinect's has joints 0 to 31, 32 in all"),
        (yolo(1, {1: BODY * np.nan}), "pose model"),
        (pose_array(1, {1: np.ones((17, 3))}), "17 poses are not whole bodies of the layout's 13 joints"),
    ],
)
def test_what_is_not_skeletons_is_not_an_empty_room(bench, messages, words):
    assert bench.play(messages) == []
    assert words in bench.stream.problem


def test_an_empty_array_among_other_markers_is_not_an_empty_room(bench):
    assert bench.play(azure_kinect(1, ONE, ns="labels") + azure_kinect(2, {})) == []


def test_azure_kinects_empty_arrays_are_stamped_on_its_own_clock(bench):
    frames = bench.play(azure_kinect(0, {}), arrival=50.0)
    for stamp, people in ((49.75, ONE), (50.0, {}), (50.25, ONE)):  # each half a second on its way
        frames += bench.play(azure_kinect(stamp, people), arrival=stamp + 0.5)
    assert [(frame.stamp, len(frame.people)) for frame in frames] == [(50, 0), (49.75, 1), (50, 0), (50.25, 1)]
    assert (bench.stream.lost, bench.stream.problem) == (0, "")


def test_yolo_joints_left_out_or_on_the_camera_are_unseen_but_a_tiny_body_stays(bench):
    holed = BODY.copy()
    holed[3], holed[5] = 0, np.nan
    people = bench.play(yolo(1, {1: holed, 2: 0 * BODY, 3: BODY / 1000}))[0].people
    unseen = {key: np.flatnonzero(np.isnan(body[:, 0])).tolist() for key, body in people.items()}
    assert unseen == {"1": [3, 5], "2": list(range(13)), "3": []}


HIPS = (BODY[4] + BODY[10]) / 2
BOX = {"center": {"position": xyz(OPTICAL.apply(HIPS) + MOUNT)}, "frame_id": "base_link"}


@pytest.mark.parametrize(
    "messages",
    [
        zed(1, {1: 0 * BODY}, position=HIPS),
        zed(1, {1: BODY * np.nan}, position=HIPS),
        yolo(1, {1: 0 * BODY}, bbox3d=BOX),  # all in holes of the depth image
        yolo(1, ONE, keypoints3d={}, bbox3d=BOX),
    ],
)
def test_someone_with_a_place_but_no_joints_is_an_obstacle_and_teaches_nothing(bench, messages):
    (frame,) = bench.play(messages)
    (forecast,) = frame.show_to(Forecaster("body13")).values()
    np.testing.assert_allclose(forecast.path[0], HIPS[:2], atol=0.01)
    assert np.isfinite(forecast.positions).all()
    assert frame.show_to(SimpleNamespace(step=lambda *_, robot, learn: learn)) is False
    (whole,) = bench.play(zed(2, ONE, position=HIPS + 1))
    np.testing.assert_allclose(whole.people[1], BODY, atol=1e-5)
    assert not whole.guessed


def test_a_ros4hri_newcomer_without_limbs_is_an_obstacle_and_holds_nobody_up(bench):
    frames = bench.play(ros4hri(1, ONE, limbs=False) + ros4hri(1.2, ONE, limbs=False))
    assert [frame.stamp for frame in frames] == [1]
    np.testing.assert_allclose(np.nanmean(frames[0].people["id1"], axis=0), HIPS)


def test_ros4hri_waits_for_limbs_that_are_merely_late(bench):
    bench.play(ros4hri(1, ONE))
    assert bench.play([ros4hri(1.1, ONE)[0], *ros4hri(1.3, ONE, limbs=False)]) == []
    first, _ = bench.play(ros4hri(1.35, ONE)[1:])
    np.testing.assert_allclose(first.people["id1"], BODY)


def test_ros4hri_ids_without_bodies_are_not_an_empty_room(bench):
    assert bench.play([ros4hri(stamp, ONE)[0] for stamp in (1, 2)]) == []
    assert "no frame body_<id>" in bench.stream.problem


def test_departed_ros4hri_ids_leave_no_frames_behind(bench):
    for key in range(1, 30):
        (frame,) = bench.play(ros4hri(2.0 * key, {key: BODY}))
        assert list(frame.people) == [f"id{key}"]
    assert bench.play(ros4hri(70, {}))[0].people == {}
    assert bench.stream.transforms.frames == ["camera"]


@pytest.mark.parametrize("name", ["zed", "azure_kinect", "yolo", "ros4hri", "pose_array"])
def test_a_preset_sets_only_arguments_of_the_launch_file_that_it_includes(name):
    folder = Path(__file__).parents[1] / "launch"
    preset = ElementTree.parse(folder / f"{name}.launch.xml")
    included = ElementTree.parse(folder / Path(preset.find("include").get("file")).name)
    ours, theirs = ({arg.get("name") for arg in one.findall("arg")} for one in (preset, included))
    assert {"skeletons"} <= ours <= theirs
