"""`hpttp experiment`, on tiny data sets in the benchmarks' own formats."""

import json
from copy import deepcopy
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
import torch
from benchmark_files import humaneva_sequences, write_grab, write_human36m, write_humaneva
from recorded import refusal

from hpttp_ros.cli.main import main
from hpttp_ros.experiments import trial
from hpttp_ros.experiments.humaneva import read_humaneva
from hpttp_ros.experiments.stream import stream
from hpttp_ros.models.augmenters import Augmenters
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.models.spec import Spec
from hpttp_ros.models.teacher import Teacher
from hpttp_ros.personalization.hpttp import Hpttp
from hpttp_ros.personalization.memory import Memory
from hpttp_ros.settings import ForecasterSettings, ViewSettings

NETWORK = "own_network:OwnNetwork"
BRIEF = (
    f"--network {NETWORK} --steps 1 --batch-size 2 --history-frames 10 --windows 3 --validation-windows 3 --device cpu"
    " --implicit-views 0 --explicit-views 2 --augmenter-steps 1 --helper-steps 1 --helper-batch-size 2 --memory-size 64"
)
ROWS = ["zero_velocity", "frozen", "hpttp", "memory"]


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "examples")
    monkeypatch.setattr("hpttp_ros.training.predictor.SAMPLE_BATCHES", 1)
    monkeypatch.setattr("hpttp_ros.training.predictor.SAMPLE_SIZE", 16)
    monkeypatch.setattr(trial, "VALIDATION_EXAMPLES", 16)
    monkeypatch.setattr(trial, "LESSONS_PER_SECOND", 1)


@pytest.fixture
def humaneva(tmp_path):
    return write_humaneva(tmp_path)


@pytest.fixture
def run(tmp_path, humaneva):
    def run(flags="", name="humaneva", path=humaneva):
        places = [str(path), "--work", str(tmp_path / "work"), "--json", str(results := tmp_path / "results.json")]
        assert main(["experiment", name, *places, *BRIEF.split(), *flags.split()]) == 0
        return json.loads(results.read_text(), parse_constant=pytest.fail)["records"]

    return run


@pytest.fixture
def streamed(monkeypatch):
    """Fills with each method that is run, and the subject that it is run on."""
    calls = []

    def watch(predictor, method, windows, watch_every):
        calls.append((method, windows[0][0].subject))
        return stream(predictor, method, windows, watch_every)

    monkeypatch.setattr(trial, "stream", watch)
    return calls


def errors(records):
    return {record["row"]: record["mpjpe_mm"]["1000"] for record in records}


@pytest.mark.parametrize(
    ("name", "write", "subject"),
    [("human36m", write_human36m, "S5"), ("humaneva", write_humaneva, "S1"), ("grab", write_grab, "s10")],
)
def test_it_scores_each_method_on_the_common_split(run, tmp_path, capsys, name, write, subject):
    records = run("--windows 2 --hpttp-rate 0.1", name, write(tmp_path))
    assert [(record["row"], record["subject"]) for record in records] == [(row, subject) for row in ROWS]
    assert len(set(errors(records).values())) == len(ROWS)
    header, _, *lines = (line for line in capsys.readouterr().out.splitlines() if line.startswith("|"))
    assert all(metric in header for metric in ("| MPJPE", "P-MPJPE", "PCK", "MPBLE"))
    assert [float(line.split("|")[3]) for line in lines] == pytest.approx(list(errors(records).values()), abs=0.051)


def test_each_subject_is_left_out_in_turn_for_each_seed(run, capsys, monkeypatch):
    sources, windows = [], trial.ClipWindows

    def watch(clips, *rest, **keywords):
        sources.append({clip.subject for clip in clips})
        return windows(clips, *rest, **keywords)

    monkeypatch.setattr(trial, "ClipWindows", watch)
    frozen = [record for record in run("--split each --seeds 2 --seed 4 --windows 1") if record["row"] == "frozen"]
    assert [(one["seed"], one["subject"]) for one in frozen] == [(n, f"S{s}") for n in (4, 5) for s in (1, 2, 3)]
    for record, training, validation in zip(frozen, sources[::2], sources[1::2], strict=True):
        assert sorted([record["subject"], *training, *validation]) == ["S1", "S2", "S3"]
    means = np.reshape([record["mpjpe_mm"]["1000"] for record in frozen], (2, 3)).mean(axis=1)
    assert means[0] != means[1]
    assert f"{means.mean():.1f} ± {abs(means[0] - means[1]) / 2**0.5:.1f}" in capsys.readouterr().out


def test_the_rate_is_chosen_on_the_validation_subject_and_is_never_zero(run, streamed, monkeypatch):
    def worse_with_the_rate(predictor, teacher, settings):
        teacher.helper.network.decode.bias += 10
        return Hpttp(predictor, teacher, settings)

    monkeypatch.setattr(trial, "Hpttp", worse_with_the_rate)
    record = run("--rates 1 0.5 --no-hpttp-dynamic")[ROWS.index("hpttp")]
    by_rate = record["validation_mm_by_rate"]
    assert by_rate["0.0"] < by_rate["0.5"] < by_rate["1.0"]
    assert record["hpttp_rate"] == 0.5
    tried = [(method._settings.hpttp_rate, subject) for method, subject in streamed if isinstance(method, Hpttp)]
    assert tried == [(1, "S3"), (0.5, "S3"), (0.5, "S1")]


def test_each_ablation_changes_what_its_name_says_and_nothing_else(run, monkeypatch):
    used, train_helper = [], trial.train_helper

    def note_training(predictor, augmenters, material, validation, trainer):
        used.append({"helper_rate": trainer.settings.helper_rate})
        return train_helper(predictor, augmenters, material, validation, trainer)

    def note_method(predictor, teacher, settings):
        used[-1] |= asdict(settings) | asdict(teacher.augmenters.views)
        return Hpttp(predictor, teacher, settings)

    monkeypatch.setattr("hpttp_ros.models.networks.gsps.BLOCKS", 1)
    monkeypatch.setattr(trial, "train_helper", note_training)
    monkeypatch.setattr(trial, "Hpttp", note_method)
    records = run("--ablations all --implicit-views 2 --augmenter-steps 0 --helper-steps 0 --windows 2 --hpttp-rate .5")
    base, *rest = used
    changes = {
        record["row"].removeprefix("hpttp, "): {name: value for name, value in own.items() if value != base[name]}
        for record, own in zip(records[len(ROWS) :], rest, strict=True)
    }
    assert changes == {
        "explicit only": {"implicit_views": 0},
        "implicit only": {"explicit_views": 0},
        "fixed rate": {"hpttp_dynamic": False},
        "rates x 0.5": {"helper_rate": 0.5e-4, "hpttp_rate": 0.25},
        "rates x 1.5": {"helper_rate": 1.5 * 1e-4, "hpttp_rate": 0.75},
        **{f"H = K = {count}": {"implicit_views": count, "explicit_views": count} for count in (6, 12, 16)},
        **{f"{steps} steps": {"hpttp_steps": steps} for steps in (2, 3, 4)},
        **{f"variances from {least}": {"least_variance": least} for least in (5, 15)},
        "M = 18, D = 6": {"hpttp_queue": 18, "hpttp_neighbours": 6},
        "M = 18, D = 9": {"hpttp_queue": 18, "hpttp_neighbours": 9},
        "M = 36, D = 9": {"hpttp_neighbours": 9},
        "M = 48, D = 12": {"hpttp_queue": 48},
        "M = 48, D = 18": {"hpttp_queue": 48, "hpttp_neighbours": 18},
    }
    scores = errors(records)  # these few windows cannot tell the sizes of the queue apart
    assert all(scores[f"hpttp, {row}"] != scores["hpttp"] for row in changes if not row.startswith("M ="))


def test_an_interrupted_sweep_goes_on_without_doing_anything_twice(run, streamed, tmp_path, monkeypatch):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in (tmp_path / "work").rglob("*.*")}

    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(trial, "Memory", None)
        run()
    before = stamps()
    records = run()
    assert before.items() < stamps().items()
    assert run() == records
    assert [type(method).__name__ for method, _ in streamed] == ["Personalization", "Hpttp", "Memory"]


def test_a_changed_setting_or_data_set_never_reuses_a_stale_result(run, streamed, tmp_path):
    def redone(*arguments, **keywords):
        streamed.clear()
        run(f"--windows 1 {' '.join(arguments)}", **keywords)
        return [type(method).__name__ for method, _ in streamed]

    everything = redone()
    for flags in ("--learning-rate 0.01", "--tempo-range 0.1", "--history-frames 11", "--windows 2", "--seed 1"):
        assert redone(flags) == everything, flags
    for flags in ("--hpttp-momentum 0.5", "--helper-target truth", "--least-variance 20"):
        assert redone(flags) == ["Hpttp"], flags
    assert "Memory" in redone("--memory-size 65")
    sequences = humaneva_sequences()
    sequences["Train/S2"]["Jog 1 chunk0"][:, 3] += 0.1
    assert redone(path=write_humaneva(tmp_path / "other", sequences)) == everything


@pytest.mark.parametrize(("method", "watch_every"), [("hpttp", 0), ("memory", 4)])
def test_a_forecast_never_depends_on_its_first_future_frame_or_a_later_one(humaneva, method, watch_every):
    dataset = read_humaneva(humaneva)
    torch.manual_seed(0)
    spec = Spec(dataset.joint_names, NETWORK, 30, 10, pose_frames=8, path_frames=0, rooted=True)
    predictor, clip, starts, cut = Predictor(spec).eval(), dataset.clips[0], np.arange(10, 36), 28
    teacher = Teacher(deepcopy(predictor), Augmenters(spec, ViewSettings(0, 2)))

    def forecasts(changed):
        joints, settings = clip.joints[:44].copy(), ForecasterSettings(hpttp_rate=0.5, hpttp_interval=0.0)
        joints[changed] += 0.2
        learner = Hpttp(predictor, teacher, settings) if method == "hpttp" else Memory(predictor, 64)
        return stream(predictor, learner, [(replace(clip, joints=joints), starts)], watch_every)[0]

    original = forecasts(slice(0))
    assert np.array_equal((forecasts(slice(cut, None)) != original).any(axis=(1, 2, 3)), starts > cut)
    assert (forecasts(slice(12, 14)) != original)[starts == cut].any()  # though it does learn from before its window


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("amass", "unknown data set 'amass': choose from human36m"),
        ("humaneva --rates 0 0.1", "--rates must be above 0"),
        ("humaneva --split each --official weights.pth", "leave out --split"),
        ("humaneva --history-frames 200", "observe fewer"),
    ],
)
def test_a_mistake_is_refused_in_one_line(humaneva, tmp_path, capsys, arguments, words):
    name, *flags = arguments.split()
    assert words in refusal(capsys, "experiment", name, humaneva, "--work", tmp_path / "work", *flags)
