"""From pictures to people, in scenes whose truth is known."""

import sys
import time
from contextlib import closing
from itertools import count

import numpy as np
import pytest
import torch
from camera_scenes import LENS, WALL, depth_of, needs_detector, pixels_of, portraits, standing, wall
from harness import PATIENCE, header
from PIL import Image
from sensor_msgs.msg import PointCloud2, PointField

from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.camera_stream import points_of
from hpttp_ros.messages.cloud import make_cloud
from hpttp_ros.messages.stream import SkeletonStream
from hpttp_ros.skeleton.layouts import BODY13
from hpttp_ros.vision.camera.bones import BoneGate
from hpttp_ros.vision.camera.detector import Detector, Pose, Region, windows
from hpttp_ros.vision.camera.figure import TRUNK, in_view
from hpttp_ros.vision.camera.front_end import FrontEnd
from hpttp_ros.vision.camera.lifting import lift
from hpttp_ros.vision.camera.settings import FrontEndSettings
from hpttp_ros.vision.camera.shot import Shot
from hpttp_ros.vision.checkpoint import save_estimator
from hpttp_ros.vision.crops import Frame
from hpttp_ros.vision.estimator import Estimator
from hpttp_ros.vision.spec import Spec

SHOULDER, ELBOW, WRIST = (BODY13.index(f"left_{name}") for name in ("shoulder", "elbow", "wrist"))
COLOUR, BODY, SURE = wall()[0], standing(0.3, 3.0), np.ones(13)


def lifted(depth, pixels=None):
    return lift(pixels_of(BODY) if pixels is None else pixels, np.ones(13, bool), Shot(0, COLOUR, depth, LENS))


def around(joint, radius):
    x, y = np.rint(pixels_of(BODY)[joint]).astype(int)
    return np.s_[y - radius : y + radius + 1, x - radius : x + radius + 1]


class Scripted:
    """A detector that is told who is there, and like the real one reads whoever is nearest to a region's centre."""

    def __init__(self, **settings):
        self.poses, self.readings, self.front_end = [], 0, FrontEnd(FrontEndSettings(**settings), self)

    def show(self, stamp, *bodies, depth=None):
        self.poses = [
            Pose(pixels, 1.0 * in_view(pixels, (640, 480)), Region(pixels[[4, 10]].mean(0), np.array([0, -250])))
            for pixels in map(pixels_of, bodies)
        ]
        return self.front_end.step(Shot(stamp, COLOUR, depth_of(*bodies) if depth is None else depth, LENS))

    def read(self, image, region):
        self.readings += 1
        distances = [np.linalg.norm(pose.region.centre - region.centre) for pose in self.poses]
        return self.poses[np.argmin(distances)] if min(distances, default=999) < 100 else None

    def search(self, image, window, known):
        return [pose for pose in self.poses if not any(map(pose.repeats, known))]


def test_joints_are_found_through_holes_and_beside_a_wall():
    depth, pixels = depth_of(BODY), pixels_of(BODY)
    depth[depth == WALL] = 3.6
    depth[np.random.default_rng(0).random(depth.shape) < 0.5] = 0
    depth[around(ELBOW, 7)] = np.nan
    pixels[WRIST, 0] += 10  # just off the arm
    assert np.abs(lifted(depth, pixels) - BODY).max() < 0.06


@pytest.mark.parametrize("reading", [0.0, np.nan, np.inf, WALL])
def test_a_joint_with_no_depth_of_its_own_is_missing(reading):
    depth = depth_of(BODY)
    depth[around(WRIST, 20)] = reading
    assert np.flatnonzero(np.isnan(lifted(depth)).any(axis=1)).tolist() == [WRIST]


def test_a_hand_that_half_hides_a_shoulder_does_not_lend_it_its_depth():
    depth = depth_of(BODY)
    depth[around(SHOULDER, 8)][:, :8] = 2.6
    assert lifted(depth)[SHOULDER, 2] == pytest.approx(3.0, abs=0.02)


@pytest.mark.parametrize(("joint", "shift"), [(WRIST, 0.28), (ELBOW, 0.28), (SHOULDER, -0.29)])
def test_a_bone_that_an_adult_could_have_is_refused_once_it_is_known_not_to_be_this_persons(joint, shift):
    gate, odd = BoneGate(), BODY.copy()
    odd[joint, 2] += shift
    assert np.array_equal(gate(odd), odd)
    for _ in range(15):
        assert np.array_equal(gate(BODY), BODY)
    assert np.flatnonzero(np.isnan(gate(odd)[:, 0])).tolist() == [joint]


def test_an_absurd_bone_is_refused_at_once_even_past_a_missing_joint():
    odd = BODY.copy()
    odd[WRIST, 2] += 0.9
    assert np.isnan(BoneGate()(odd)[WRIST]).all()
    odd[ELBOW] = np.nan
    assert np.isnan(BoneGate()(odd)[WRIST]).all()


def test_people_keep_their_numbers_as_one_passes_behind_the_other():
    scene, numbers = Scripted(), {2.5: set(), 3.5: set()}
    for step, x in enumerate(np.linspace(-0.9, 0.9, 28)):
        bodies = [standing(x, 2.5), standing(-x, 3.5)][: 1 if abs(x) < 0.25 else 2]
        people = scene.show(step / 15, *bodies)
        assert len(people) == len(bodies) or 0.25 < x < 0.4  # a search comes round within two frames
        for number, person in people.items():
            numbers[round(np.nanmedian(person.joints[:, 2]), 1)].add(number)
    assert numbers == {2.5: {1}, 3.5: {2}}
    assert scene.show(2.0) == {}


def test_someone_without_depth_is_placed_by_their_size_and_not_dropped():
    scene, depth = Scripted(), depth_of(BODY)
    depth[:, 250:500] = 0
    [person] = scene.show(1.0, BODY, depth=depth).values()
    assert np.allclose(person.joints[TRUNK], BODY[TRUNK], atol=0.1)
    assert np.isnan(person.joints[~TRUNK]).all()
    assert "no depth" in scene.front_end.doubt


@pytest.mark.parametrize("measured", [False, True])
def test_the_forecaster_is_told_not_to_learn_from_someone_without_depth(measured):
    depth, stream = depth_of(BODY), SkeletonStream("odom", BODY13)
    depth[:, 250:500] *= measured
    cloud = make_cloud(points_of(Scripted().show(1.0, BODY, depth=depth)), header(1.0), PointCloud2, PointField)
    stream.add_skeletons(cloud, "sensor_msgs/msg/PointCloud2", 1.0)
    assert [(len(frame.people), frame.guessed) for frame in stream.pop_ready()] == [(1, not measured)]


def test_a_region_that_slips_onto_the_wall_makes_no_person_there():
    scene = Scripted()
    assert scene.show(1.0, BODY)
    scene.search = lambda *_: []
    assert scene.show(1.03, BODY, depth=wall()[1]) == {}
    assert list(scene.show(1.06, BODY)) == [1]


def test_stamps_that_repeat_are_a_fault_and_a_bag_that_loops_is_not():
    scene = Scripted()
    scene.show(5.0, BODY)
    with pytest.raises(HpttpError, match="stamps repeat"):
        scene.show(5.0, BODY)
    assert len(scene.show(1.0, BODY)) == 1


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    torch.manual_seed(0)
    save_estimator(Estimator(Spec(BODY13[::-1])), path := tmp_path_factory.mktemp("model") / "untrained.safetensors")
    return str(path)


def test_an_estimator_gives_the_joints_and_spares_the_detector_unless_it_loses_the_person(checkpoint):
    scene, peaks, seen = Scripted(checkpoint=checkpoint, personalize=False), np.ones((1, 13)), []
    estimators = scene.front_end.estimators
    locate = estimators.locate

    def two_pixels_off(number, frame):
        seen.append(frame.window.to_crop(scene.poses[0].pixels))
        estimators.trained.locate = lambda _: (frame.window.to_crop(scene.poses[0].pixels + 2)[None, ::-1], peaks)
        return locate(number, frame)

    estimators.locate = two_pixels_off
    for step in range(20):
        people = scene.show(step / 30, body := standing(0.05 * step - 0.5, 3.0))
        assert np.allclose(people[1].pixels, pixels_of(body) + 2)
    assert scene.readings <= 3
    assert np.ptp(np.array(seen)[1:, 0, 0]) < 4  # the crop keeps up with the head
    peaks[:] = 0
    assert np.allclose(scene.show(20 / 30, body)[1].pixels, pixels_of(body))


def test_each_person_gets_weights_of_their_own_while_frames_go_on(checkpoint):
    learning = {"adaptation_loss": "task", "adaptation_rate": 1e-5}  # untrained, it has no consensus to learn from
    scene = Scripted(checkpoint=checkpoint, box_period=0.0, precision="float32", **learning)
    estimators, stamps, peaks = scene.front_end.estimators, count(0, 0.1), {}
    locate = estimators.locate

    def true_joints(number, frame):  # an untrained estimator's would be refused
        peaks[number] = tuple(locate(number, Frame(COLOUR[:128, :128], frame.window))[1])
        return min((pose.pixels for pose in scene.poses), key=lambda x: abs(frame.window.to_crop(x)[0, 0] - 64)), SURE

    def show_until(condition, *bodies):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline
            assert len(scene.show(next(stamps), *bodies)) == len(bodies)
            time.sleep(0.25 if bodies else 0.02)

    estimators.locate = true_joints
    with closing(scene.front_end):
        show_until(lambda: len(set(peaks.values())) == 3, standing(-0.8, 3.0), standing(0.6, 3.0))
        assert np.allclose([peaks[1], peaks[2]], peaks[None], atol=0.01)
        sent, send = [], estimators._connection.send
        estimators._connection.send = lambda message: (sent.append(message), send(message))
        show_until(lambda: not estimators._own)  # whoever leaves is forgotten, by the learner too
        assert set().union(*(message for message in sent if isinstance(message, set))) == {1, 2}
        estimators._learner.kill()
        trained = peaks.pop(None)
        show_until(lambda: "has stopped" in estimators.problem, BODY)
        assert peaks[None] == trained


@needs_detector
def test_the_detector_finds_each_of_two_faces_once_and_nobody_on_a_wall():
    detector = Detector()

    def detect(colour):
        image, people = Image.fromarray(colour), []
        for window in windows(*image.size):
            people += detector.search(image, window, people)
        return people

    noses = sorted(pose.pixels[0].tolist() for pose in detect(portraits()[0]))
    assert np.allclose(noses, [(163, 290), (483, 290)], atol=10)
    assert detect(COLOUR) == []


def test_a_missing_detector_is_named_with_its_install_command(monkeypatch, tmp_path):
    with pytest.raises(HpttpError, match=r"holds no pose_detection\.tflite"):
        Detector(str(tmp_path))
    for module in ("mediapipe", "ai_edge_litert.interpreter"):
        monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / "pose_detection.tflite").touch()
    for folder in ("", str(tmp_path)):
        with pytest.raises(HpttpError, match=r"pip install --no-deps mediapipe==0\.10\.21 ai-edge-litert"):
            Detector(folder)
