import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from recorded import refusal, save_bag, save_clip, scores_of, skeletons

from hpttp_ros.cli.main import main
from hpttp_ros.evaluation.replay import Replay, evaluate
from hpttp_ros.messages.frame import Frame
from hpttp_ros.models.checkpoint import SHIPPED, load_checkpoint
from hpttp_ros.models.folder import ModelFolder
from hpttp_ros.recordings.simulated import simulate_straight_walk, simulate_walkers
from hpttp_ros.settings import NodeSettings
from hpttp_ros.skeleton.layouts import BODY13, LAYOUTS

BASELINES = ["zero_velocity", "constant_velocity", "smoothed_velocity"]


@pytest.fixture
def clips(tmp_path):
    for name, speed in (("ada", 1.4), ("bob", 0.5)):
        ((_, stamps, positions, _),) = simulate_straight_walk(speed, 4.5, rate=20).tracks()
        save_clip(tmp_path / "clips" / name / "1.npz", stamps, positions)
    return tmp_path / "clips"


def test_the_tables_and_the_json_agree_by_person_and_by_speed(tmp_path, clips, capsys):
    scores = scores_of(tmp_path, clips)
    printed = capsys.readouterr().out
    assert list(scores["methods"]) == [*BASELINES, "frozen", "memory", "hpttp"]
    assert scores["by_speed"] == {"walking": scores["by_person"]["ada"], "slow": scores["by_person"]["bob"]}
    assert scores["methods"]["zero_velocity"]["path_error_mm"]["3000"] == pytest.approx(3 * 950, rel=0.01)
    groups = {"Person ada": scores["by_person"]["ada"], "Speed: slow": scores["by_speed"]["slow"], "Overall": scores}
    for title, group in groups.items():
        row = re.search(r"^memory .*", printed[printed.index(title) :], re.MULTILINE)[0]
        means = group["methods"]["memory"]
        poses = ("mpjpe_mm", "p_mpjpe_mm", "pck_percent", "mpble_mm", "pose_covered_percent")
        expected = [means[metric][ms] for metric in poses for ms in ("400", "1000")]
        expected += [*means["path_error_mm"].values(), *means["path_covered_percent"].values()]
        assert list(map(int, re.findall(r"\d+", row))) == pytest.approx(expected, abs=0.51)


def test_each_folder_gets_a_new_forecaster(tmp_path, clips):
    assert scores_of(tmp_path, clips)["by_person"]["bob"] == scores_of(tmp_path, clips / "bob")["by_person"]["bob"]


def test_a_bag_of_several_people_with_hidden_joints_in_another_layout(tmp_path):
    walkers = simulate_walkers(2, 4, rate=20)
    order = [BODY13.index(name) if name in BODY13 else 0 for name in LAYOUTS["coco17"]]
    joints = walkers.positions[:, :, order]
    joints[np.random.default_rng(0).random(joints.shape[:-1]) < 0.2] = np.nan
    frames = [(stamp, {8: ada, 3: bob}) for stamp, (ada, bob) in zip(walkers.stamps, joints, strict=True)]
    bag = save_bag(tmp_path / "hall", skeletons(frames, frame="map"))
    people = scores_of(tmp_path, bag, "--layout", "coco17", "--fixed-frame", "map")["by_person"]
    for person, poses in zip(("hall/8", "hall/3"), walkers.positions.swapaxes(0, 1), strict=True):
        moved = 1000 * np.linalg.norm(poses[40:] - poses[20:-20], axis=-1).mean()
        methods = people[person]["methods"]
        assert methods["zero_velocity"]["mpjpe_mm"]["1000"] == pytest.approx(moved, rel=0.03)
        assert methods["memory"]["unanswered"] == 0


def test_flags_override_the_nodes_file(tmp_path, clips, capsys):
    params = tmp_path / "node.yaml"
    params.write_text(
        "/**: {ros__parameters: {use_sim_time: true, coast_time: 2, memory_size: 64, wheel_base: 0.3}}\n"
        "robot: {forecaster: {ros__parameters: {personalization: frozen, coast_time: 3.0}}}\n"
        "planner: {ros__parameters: {coast_time: 9.0}}\n"
    )
    scores = scores_of(tmp_path, clips / "ada", "--params", params, "--memory-size", 128)
    assert list(scores["methods"]) == [*BASELINES, "frozen"]
    assert (scores["settings"]["coast_time"], scores["settings"]["memory_size"]) == (3, 128)
    assert "ignoring unknown wheel_base:" in capsys.readouterr().err


def node_file(path, settings):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"forecaster: {{ros__parameters: {{{settings}}}}}")
    return "--params", path


def test_parameter_files_are_set_side_by_side(tmp_path, clips, capsys):
    first = node_file(tmp_path / "still.yaml", "personalization: frozen")
    second = node_file(tmp_path / "keen.yaml", "memory_size: 64")
    scores = scores_of(tmp_path, clips / "ada", *first, *second)
    alone = scores_of(tmp_path, clips / "ada", "--personalization", "memory", *second)["methods"]
    assert list(scores["methods"]) == [*BASELINES, "still.yaml", "keen.yaml"]
    assert scores["methods"]["still.yaml"] == alone["frozen"] != alone["memory"] == scores["methods"]["keen.yaml"]
    assert scores["settings_by_file"]["keen.yaml"]["memory_size"] == 64

    namesake = node_file(tmp_path / "old/still.yaml", "fixed_frame: map")
    assert "choose with --fixed-frame" in refusal(capsys, "evaluate", clips, *first, *namesake)
    scores = scores_of(tmp_path, clips / "ada", *first, *namesake, "--fixed-frame", "map")
    assert list(scores["methods"])[3:] == [str(first[1]), str(namesake[1])]


def test_a_model_without_its_helper_leaves_hpttp_out_unless_it_is_asked_for(tmp_path, clips, capsys):
    model = "--checkpoint", shutil.copy(SHIPPED, tmp_path)
    assert list(scores_of(tmp_path, clips / "ada", *model)["methods"])[3:] == ["frozen", "memory"]
    assert "needs the model's helper" in refusal(capsys, "evaluate", clips, *model, "--personalization", "hpttp")


def test_the_nodes_file_brings_the_sites_model_unless_a_flag_names_another(tmp_path, clips):
    site = ModelFolder(tmp_path / "site")
    params = clips / "ada", *node_file(tmp_path / "node.yaml", f"personalization: frozen, model_folder: {site.path}")
    assert scores_of(tmp_path, *params)["settings"]["checkpoint"] == ""
    promoted = site.promote(load_checkpoint(SHIPPED), None, {})
    assert scores_of(tmp_path, *params)["settings"]["checkpoint"] == str(promoted)
    assert scores_of(tmp_path, *params, "--checkpoint", SHIPPED)["settings"]["checkpoint"] == str(SHIPPED)


def test_the_forecasters_problem_is_told_once(tmp_path, caplog):
    ((_, stamps, positions, _),) = simulate_straight_walk(1.0, 4, rate=10).tracks()
    scores = scores_of(tmp_path, save_clip(tmp_path / "tiny.npz", stamps, positions / 1000))
    (warning,) = caplog.messages
    assert "tiny.npz: skeletons are far too small" in warning
    assert scores["warnings"] == [warning]


def test_people_without_ids_score_as_those_with_them():
    walkers, settings = simulate_walkers(2, 3, rate=10), {"frozen": NodeSettings(personalization="frozen")}
    named = evaluate([Replay(walkers, settings, "frozen")], jobs=1).scores.summary()
    frames = [
        Frame(stamp, dict(enumerate(people[:: (-1) ** n])), named=False)
        for n, (stamp, people) in enumerate(zip(walkers.stamps, walkers.positions, strict=True))
    ]
    walkers.frames = lambda: iter(frames)
    nameless = evaluate([Replay(walkers, settings, "frozen")], jobs=1).scores.summary()
    assert nameless["forecasts"] == named["forecasts"]
    errors = [one["methods"]["frozen"]["mpjpe_mm"] for one in (named, nameless)]
    assert errors[0] == pytest.approx(errors[1], rel=0.01)


def test_two_jobs_give_the_figures_of_one(tmp_path, clips):
    arguments = clips, "--personalization", "memory", "--jobs"
    assert scores_of(tmp_path, *arguments, 2) == scores_of(tmp_path, *arguments, 1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("forecaster: [", "not valid YAML"),
        ("layout: coco17", "ros__parameters"),
        ("forecaster: {ros__parameters: {memory_size: many}}", "memory_size must be of type int"),
        (None, "No such file"),
    ],
)
def test_a_bad_parameter_file(tmp_path, clips, capsys, text, words):
    if text:
        (tmp_path / "node.yaml").write_text(text)
    assert words in refusal(capsys, "evaluate", clips, "--params", tmp_path / "node.yaml")


def test_json_cannot_replace_an_input_or_go_nowhere(clips, capsys):
    assert "ends in .json" in refusal(capsys, "evaluate", "--json", clips / "ada/1.npz", clips / "bob")
    assert "folder that exists" in refusal(capsys, "evaluate", clips, "--json", clips / "absent/scores.json")


@pytest.mark.parametrize("people", ["kinect_gait/val/p?_normal/0[4-9].npz", "cmu/val/136/*1.npz"])
def test_clips_and_their_bags_agree_with_the_outside_scorer(shared, tmp_path, people):
    for clip in sorted((shared / "data/motion").glob(people)):
        (tmp_path / "clips" / clip.parent.name).mkdir(parents=True, exist_ok=True)
        (tmp_path / "clips" / clip.parent.name / clip.name).symlink_to(clip)
    command = [sys.executable, shared / "tools/score.py", tmp_path / "clips", "--personalization", "memory"]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    outside = json.loads(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)
    assert main(["convert", str(tmp_path / "clips"), "--output", str(tmp_path / "bags")]) == 0
    for source in ("clips", "bags"):
        scores = scores_of(tmp_path, tmp_path / source, "--personalization", "memory")
        assert scores["forecasts"] == pytest.approx(outside["forecasts"]["settled"], rel=0.03)
        for ours, theirs in zip([*BASELINES, "memory"], [*BASELINES, "forecaster"], strict=True):
            means = scores["methods"][ours]
            found = [means["mpjpe_mm"]["400"], means["mpjpe_mm"]["1000"], *means["path_error_mm"].values()]
            expected = outside["pose settled"][theirs] + outside["path settled"][theirs]
            np.testing.assert_allclose(np.array(found, float), np.array(expected, float), rtol=0.03)
