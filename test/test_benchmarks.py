"""The benchmarks' readers, splits, windows and scores."""

import os
import shutil

import numpy as np
import pytest
from benchmark_files import grab_sequences, humaneva_sequences, write_grab, write_human36m, write_humaneva
from scipy.spatial.transform import Rotation

from hpttp_ros.errors import HpttpError
from hpttp_ros.experiments.body import Body
from hpttp_ros.experiments.dataset import Clip, Dataset, Fold
from hpttp_ros.experiments.grab import read_grab
from hpttp_ros.experiments.human36m import AXES, read_human36m
from hpttp_ros.experiments.humaneva import read_humaneva
from hpttp_ros.experiments.readers import READERS
from hpttp_ros.experiments.scores import score, standing_still
from hpttp_ros.skeleton.layouts import BODY13, LAYOUTS


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_human36m(tmp_path_factory.mktemp("human36m"))


@pytest.fixture(scope="module")
def human36m(folder):
    return read_human36m(folder)


@pytest.fixture
def first_clip(folder, tmp_path):
    """Where S1/walking_1 belongs, without a suffix, in a copy of Human3.6M that lacks only that clip."""
    shutil.copytree(folder, tmp_path / "copy", copy_function=os.link)
    (tmp_path / "copy/S1/walking_1.npy").unlink()
    return tmp_path / "copy/S1/walking_1"


def listed(windows):
    return [(clip.name, starts.tolist()) for clip, starts in windows]


def test_standing_still_on_the_real_human36m_gives_the_published_errors():
    path = os.environ.get("HPTTP_HUMAN36M")
    if not path:
        pytest.skip("set HPTTP_HUMAN36M to a copy of Human3.6M, whose licence keeps it out of the repository")
    full, seventeen = read_human36m(path), read_human36m(path, joints=17)
    assert listed(full.windows("S5", 4, 25))[:2] == [
        ("walking_1", [1087 + 50, 1145 + 50]),
        ("walking_2", [332 + 50, 955 + 50]),
    ]
    for dataset, per_action, history, count, expected in (
        (full, 256, 25, 3840, [23.8, 44.4, 76.1, 88.2, 107.4, 136.6]),
        (seventeen, 256, 25, 3840, [17.2, 31.9, 54.9, 63.8, 78.3, 100.0]),
        (full, 0, 10, 48529, [24.3, 45.3, 78.1, 90.5, 109.2, 137.8]),
    ):
        windows = dataset.windows("S5", per_action, history)
        forecasts = standing_still(dataset, windows)
        assert len(forecasts) == count
        assert [round(error, 1) for error in score(dataset, windows, forecasts)["mpjpe_mm"].values()] == expected


@pytest.mark.parametrize(
    ("name", "chain"),
    [
        (
            "right_toe",
            {1: (-132.949, 0, 0), 2: (0, -442.895, 0), 3: (0, -454.206, 0), 4: (0, 0, 162.767), 5: (0, 0, 75)},
        ),
        (
            "left_elbow",
            {11: (0, 0.1, 0), 12: (0, 233.383, 0), 16: (0, 257.078, 0), 17: (0, 151.034, 0), 18: (0, 278.883, 0)},
        ),
    ],
)
def test_forward_kinematics_agrees_with_scipy(folder, human36m, name, chain):
    angles = np.load(folder / "S1/walking_1.npy")[::2].astype(float)
    turn, position = Rotation.identity(len(angles)), 0
    for joint, offset in chain.items():
        position = position + turn.apply(offset) / 1000
        turn = turn * Rotation.from_rotvec(-angles[:, 3 + 3 * joint : 6 + 3 * joint])  # the files turn row vectors
    ours = human36m.clips[0].joints[:, human36m.joint_names.index(name)]
    assert ours.dtype == np.float32
    np.testing.assert_allclose(ours, position[:, [2, 0, 1]], atol=1e-5)
    np.testing.assert_allclose(ours, position @ AXES, atol=1e-5)


def test_human36m_forecasts_22_joints_and_scores_32(human36m):
    assert human36m.parents == (-1, 0, 1, 2, -1, 4, 5, 6, -1, 8, 9, 10, 9, 12, 13, 14, 14, 9, 17, 18, 19, 19)
    windows = human36m.windows("S5", 1, 25)
    truth = np.concatenate([clip.joints[starts[:, None] + np.arange(25)] for clip, starts in windows])
    for name, copies in (("left_knee", 1), ("right_wrist", 2), ("left_hand", 2), ("neck", 3)):
        forecasts = truth.copy()
        forecasts[:, :, human36m.joint_names.index(name), 0] += 0.32
        scores = score(human36m, windows, forecasts)
        assert list(scores["mpjpe_mm"]) == ["80", "160", "320", "400", "560", "1000"]
        assert scores["mpjpe_mm"]["400"] == pytest.approx(10 * copies)
        assert scores["pck_percent"]["400"] == pytest.approx(100 * (32 - copies) / 32)


def test_the_17_joint_variant_forecasts_the_14_that_move(folder, human36m):
    dataset = READERS["human36m17"](folder.parents[1])
    assert dataset.joint_names == tuple(n for n in LAYOUTS["h36m17"] if n not in ("pelvis", "left_hip", "right_hip"))
    assert dataset.body.parents == (-1, 0, 1, 2, 0, 4, 5, 0, 7, 8, 9, 8, 11, 12, 8, 14, 15)
    scored = dataset.body.complete(dataset.clips[0].joints)
    np.testing.assert_allclose(scored[7, [0, 1, 4]], [[0, 0, 0], [0, -0.132949, 0], [0, 0.132949, 0]], atol=1e-6)
    np.testing.assert_array_equal(scored[:, 10], human36m.clips[0].joints[:, human36m.joint_names.index("head_top")])


def test_text_reads_as_its_npy_copy_does_even_from_a_subjects_folder(folder, human36m, first_clip):
    np.savetxt(first_clip.with_suffix(".txt"), np.load(folder / "S1/walking_1.npy"), fmt="%.7f", delimiter=",")
    np.testing.assert_allclose(read_human36m(first_clip.parent).clips[0].joints, human36m.clips[0].joints, atol=1e-6)


def test_the_standard_draw_restarts_for_each_action_and_keeps_repeats(human36m):
    random = np.random.RandomState(1234567890)
    draws = np.array([(random.randint(16, 180 - 150), random.randint(16, 190 - 150)) for _ in range(128)]) + 50
    for per_action, first, second in ((256, 128, 128), (5, 3, 2)):
        expected = [sorted(draws[:first, 0]), sorted(draws[:second, 1])]
        for history in (10, 50):
            assert [starts for _, starts in listed(human36m.windows("S5", per_action, history))] == 15 * expected
    assert listed(human36m.windows("S5", 0, 10))[:3] == [
        ("walking_1", list(range(10, 156))),
        ("walking_2", list(range(10, 166))),
        ("eating_1", list(range(10, 156))),
    ]


@pytest.mark.parametrize(
    ("request_", "words"),
    [(("S2", 4, 25), "no subject S2: choose from S1, S5"), (("S5", -1, 25), "0 for all"), (("S5", 256, 67), "fewer")],
)
def test_impossible_windows_are_refused(human36m, request_, words):
    with pytest.raises(HpttpError, match=words):
        human36m.windows(*request_)


def test_every_subject_is_tested_once_and_never_trained_or_tuned_on(human36m, tmp_path):
    assert human36m.common == Fold(("S1", "S6", "S7", "S8", "S9"), "S11", "S5")
    for dataset in (human36m, read_humaneva(write_humaneva(tmp_path)), read_grab(write_grab(tmp_path))):
        folds = dataset.leave_one_out()
        assert dataset.common in folds
        assert tuple(fold.test for fold in folds) == dataset.subjects
        for fold in folds:
            assert sorted([*fold.train, fold.validation, fold.test]) == sorted(dataset.subjects)
            assert {clip.subject for clip in dataset.of(fold.train)} == set(fold.train)


def test_humaneva_is_halved_in_rate_and_loses_its_root_and_its_short_and_corrupt_chunks(tmp_path):
    sequences = humaneva_sequences()
    sequences["Train/S3"]["Walking 1 chunk0"] = sequences["Train/S3"]["Jog 1 chunk0"]
    dataset = read_humaneva(write_humaneva(tmp_path, sequences))
    assert set(dataset.joint_names) == {*BODY13, "chest"}
    assert dataset.parents == (-1, 0, 1, 2, 0, 4, 5, -1, 7, 8, -1, 10, 11, 0)
    assert [clip.name for clip in dataset.of("S3")] == [
        *("Validate/S3/Jog 1 chunk0", "Train/S3/Jog 1 chunk0"),
        *(f"{half}/S3/Walking 1 chunk{number}" for half in ("Validate", "Train") for number in (3, 10)),
    ]
    recorded = sequences["Validate/S1"]["Jog 1 chunk0"]
    np.testing.assert_array_equal(dataset.clips[0].joints[7], recorded[14, 1:] - recorded[14, 0])


def test_grab_is_quartered_in_rate_and_its_windows_are_evenly_spaced(tmp_path):
    dataset = read_grab(write_grab(tmp_path).parent)
    assert dataset.joint_names == tuple(name for name in LAYOUTS["openpose25"] if name != "pelvis")
    assert dataset.joint_names[dataset.parents[dataset.joint_names.index("left_heel")]] == "left_ankle"
    recorded = grab_sequences()["s1"]["cup-drink-2"]
    np.testing.assert_array_equal(dataset.clips[0].joints[7], np.delete(recorded[28] - recorded[28, 8], 8, axis=0))
    # Each clip has 21 windows, at frames 30 to 50, and two of the clips show one action.
    assert listed(dataset.windows("s10", 3, 30)) == [
        ("cup-drink-2", [37]),
        ("mug-drink-1", [30, 44]),
        ("airplane-fly-1", [33, 40, 47]),
    ]
    assert listed(dataset.windows("s10", 256, 30)) == listed(dataset.windows("s10", 0, 30))


def tripod(*clips):
    """A root with three bones, observed and forecast for two frames at 2 fps."""
    body = Body.around_root((-1, 0, 0, 0))
    return Dataset("tripod", ("x", "y", "z"), body, 2, 2, (500, 1000), list(clips), Fold((), "", "me"))


@pytest.mark.parametrize(
    ("pose", "expected"),
    [
        (1.2 * np.eye(3), {"mpjpe_mm": 150, "p_mpjpe_mm": 0, "pck_percent": 25, "mpble_mm": 200}),
        (np.eye(3)[[1, 2, 0]], {"mpjpe_mm": 750 * 2**0.5, "p_mpjpe_mm": 0, "pck_percent": 25, "mpble_mm": 0}),
        (np.diag([1.1, 0.8, 1]), {"mpjpe_mm": 75, "pck_percent": 75, "mpble_mm": 100}),
        # Shrunk to a point, the pose is best put at the truth's centre.
        (np.zeros((3, 3)), {"p_mpjpe_mm": 1000 * (3**0.5 + 3 * 11**0.5) / 16}),
        (np.diag([1, 1, np.inf]), dict.fromkeys(("mpjpe_mm", "p_mpjpe_mm", "pck_percent", "mpble_mm"), np.nan)),
    ],
)
def test_each_metric_on_a_case_worked_by_hand(pose, expected):
    dataset = tripod(Clip("me", "stand", "stand", np.tile(np.eye(3), (4, 1, 1))))
    scores = score(dataset, dataset.windows("me", 0, 2), np.array([[np.eye(3), pose]]))
    assert {metric: scores[metric]["1000"] for metric in expected} == pytest.approx(expected, abs=1e-6, nan_ok=True)
    assert scores["mpjpe_mm"]["500"] == 0


def test_standing_still_is_scored_at_single_frames_and_actions_weigh_alike():
    moving = Clip("me", "slide", "slide", np.eye(3) + np.arange(4)[:, None, None] * [0.04, 0, 0])
    dataset = tripod(moving, Clip("me", "stand", "stand", np.tile(np.eye(3), (20, 1, 1))))
    windows = dataset.windows("me", 0, 2)
    forecasts = standing_still(dataset, windows)
    assert score(dataset, windows, forecasts)["mpjpe_mm"] == pytest.approx({"500": 15, "1000": 30})
    with pytest.raises(HpttpError, match=r"these windows need \(18, 2, 3, 3\)"):
        score(dataset, windows, forecasts[1:])


@pytest.mark.parametrize("name", READERS)
def test_a_path_without_the_data_names_the_files_to_give(name, tmp_path):
    for path in (tmp_path, tmp_path / "nowhere"):
        with pytest.raises(HpttpError, match=r"give the (folder that holds the 210 files|data_3d_\w+\.npz)"):
            READERS[name](path)


@pytest.mark.parametrize(
    ("suffix", "content", "words"),
    [
        (".bak", b"", "lacks 1 of Human3.6M's clips, first S1/walking_1"),
        (".txt", b"", "not 99 numbers a frame"),
        (".txt", b"1,2,3\n1,2", "not a table of numbers"),
        (".npy", b"\x93NUMPY\x01", "not a table of numbers"),
        (".npy", np.array([{}]), "not a table of numbers"),
        (".npy", np.zeros((400, 96)), "not 99 numbers a frame"),
        (".npy", np.full((400, 99), np.nan), "not finite"),
        (".npy", np.zeros((332, 99)), "only 332 frames"),
    ],
)
def test_a_missing_or_damaged_clip_is_named(first_clip, suffix, content, words):
    file = first_clip.with_suffix(suffix)
    if isinstance(content, bytes):
        file.write_bytes(content)
    else:
        np.save(file, content)
    with pytest.raises(HpttpError, match=words) as error:
        read_human36m(first_clip.parents[1])
    assert "S1/walking_1" in str(error.value)


@pytest.mark.parametrize(
    ("clips", "words"),
    [
        (None, "has no clips for s4"),
        ({"mug-lift-1": np.zeros((100, 25, 3))}, "no clip of two seconds for s4"),
        ({"mug-lift-1": np.zeros((320, 55, 3))}, "s4 mug-lift-1 in .* is not frames x 25 x 3"),
        ({"mug-lift-1": np.full((320, 25, 3), np.nan)}, "finite numbers"),
    ],
)
def test_a_partial_or_damaged_export_is_explained(tmp_path, clips, words):
    with pytest.raises(HpttpError, match=words):
        read_grab(write_grab(tmp_path, {**grab_sequences(), "s4": clips}))


def test_a_truncated_export_and_the_wrong_export_are_explained(tmp_path):
    file = write_humaneva(tmp_path)
    with pytest.raises(HpttpError, match=r"cannot read pose_sequences .*no such entry"):
        read_grab(file)
    file.write_bytes(file.read_bytes()[:5000])
    with pytest.raises(HpttpError, match=r"cannot read positions_3d .*VideoPose3D"):
        read_humaneva(file)


def test_a_pickle_that_names_anything_but_arrays_is_not_run(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(HpttpError, match=r"names \w+\.mkdir, and only NumPy arrays"):
        read_humaneva(write_humaneva(tmp_path, {"Train/S1": MakesFolder()}))
    assert not (tmp_path / "ran").exists()


def test_grabs_raw_release_is_told_which_export_to_make(tmp_path):
    file = tmp_path / "grab/s1/airplane_fly_1.npz"
    file.parent.mkdir(parents=True)
    np.savez(file, n_frames=1)
    for path in (file, *file.parents[:3]):
        with pytest.raises(HpttpError, match=r"raw release.*characteristic3dposes"):
            read_grab(path)
