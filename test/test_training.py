"""`hpttp train`, and the loop under it."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from recorded import refusal, save_bag, save_clip, skeletons, transform
from test_formats import FORMAT_1
from torch import nn

from hpttp_ros.cli.main import main
from hpttp_ros.models.storage import read_tensors
from hpttp_ros.models.teacher import helper_path
from hpttp_ros.recordings.bag_writer import write_bag
from hpttp_ros.recordings.open import open_recordings
from hpttp_ros.recordings.simulated import simulate_walkers
from hpttp_ros.skeleton.layouts import BODY13
from hpttp_ros.tracking.runs import Run
from hpttp_ros.training.loop import Stage, Trainer
from hpttp_ros.training.material import UNLABELLED
from hpttp_ros.training.people import Take, action_numbers, read_people
from hpttp_ros.training.settings import Schedule, TrainingSettings
from hpttp_ros.training.team import Team
from hpttp_ros.training.validation import hold_out

NETWORKS = """
import os
import time
from pathlib import Path

import torch
from own_network import OwnNetwork
from torch import nn


class Stalling(OwnNetwork):
    '''Has randomness and statistics to restore, and can wait in mid-training to be killed.'''

    def __init__(self, spec):
        super().__init__(spec)
        self.encode.extend([nn.BatchNorm1d(self.decode.in_features), nn.Dropout(0.1)])

    def forward(self, joints, seen):
        if self.encode[2].num_batches_tracked == int(os.environ.get("STALL_AT", -1)):
            print("stalled", flush=True)
            time.sleep(100)
        return super().forward(joints, seen)


class Ranked(OwnNetwork):
    '''The gradient of its probe is 1 in the first process and 3 in the second.'''

    def __init__(self, spec):
        super().__init__(spec)
        self.probe = nn.Parameter(torch.zeros(1))

    def loss(self, joints, seen, future):
        rank = int(os.environ["RANK"])
        Path(__file__).with_name(f"batch{rank}").write_text(f"{len(joints)} {joints.sum()}")
        return (1 + 2 * rank) * self.probe.sum()


class Featureless(OwnNetwork):
    def forward(self, joints, seen):
        return super().forward(joints, seen)[0], None


class Blind(OwnNetwork):
    def forward(self, joints): ...


class Weightless(OwnNetwork):
    def __init__(self, spec):
        nn.Module.__init__(self)
"""
OWN = "own_network:OwnNetwork"
BRIEF = "--batch-size 4 --implicit-views 0 --explicit-views 2 --helper-steps 1 --helper-batch-size 2 --device cpu"
NEW = f"--network {OWN} --history-frames 10 --steps 2"


@pytest.fixture(scope="module")
def networks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("networks")
    (folder / "odd_networks.py").write_text(NETWORKS)
    with pytest.MonkeyPatch.context() as patch:
        for place in (folder, Path(__file__).parents[1] / "examples"):
            patch.syspath_prepend(place)
            patch.setenv("PYTHONPATH", str(place), prepend=os.pathsep)
        yield folder


@pytest.fixture(scope="module")
def clips(tmp_path_factory, networks):
    folder, walkers = tmp_path_factory.mktemp("clips"), simulate_walkers(people=4, seconds=10.0, rate=15)
    for person, positions in enumerate(walkers.positions.swapaxes(0, 1)):
        save_clip(folder / f"person{person}/walk.npz", walkers.stamps, positions)
    return folder


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr("hpttp_ros.training.predictor.SAMPLE_BATCHES", 1)
    monkeypatch.setattr("hpttp_ros.training.predictor.SAMPLE_SIZE", 16)


@pytest.fixture
def output(tmp_path):
    return tmp_path / "model.safetensors"


def command(path, output, flags):
    return ["train", str(path), "--output", str(output), *BRIEF.split(), *flags.split()]


def train(path, output, flags=NEW):
    assert main(command(path, output, flags)) == 0
    return output


def weights(path):
    return read_tensors(path, "checkpoint")[0], read_tensors(helper_path(path), "helper")[0]


def same(one, other):
    return one.keys() == other.keys() and all(torch.equal(one[name], other[name]) for name in one)


def table(printed):
    """Each held-out person's straight line, and errors before and after."""
    lines = printed.split("before   after\n")[1].split("\n\n")[0].splitlines()
    return {name: list(map(float, errors)) for name, *errors in (line.rsplit(None, 3) for line in lines)}


def test_it_learns_to_forecast_someone_held_out_and_fine_tuning_starts_from_there(clips, output, tmp_path, capsys):
    train(clips, output, f"{NEW} --steps 100 --batch-size 32 --learning-rate 0.01")
    ((person, (_, untrained, trained)),) = table(printed := capsys.readouterr().out).items()
    assert "People to train on: 3; to validate on: 1" in printed
    assert trained < 0.6 * untrained
    assert sorted(tmp_path.iterdir()) == [helper_path(output), output]

    tuning = f"--network {OWN} --fine-tune {output} --validation {tmp_path / 'held'} --corridor-share 0"
    (tmp_path / "held").symlink_to(clips / Path(person).name)
    train(tmp_path / "held", tmp_path / "tuned", f"{tuning} --no-judge --steps 50 --learning-rate 0.002")
    ((_, before, after),) = table(capsys.readouterr().out).values()
    assert after < before == pytest.approx(trained, abs=1)


def test_it_trains_from_a_bag_and_validates_a_lone_person_on_their_later_time(networks, output, tmp_path, capsys):
    write_bag(simulate_walkers(people=1, seconds=12.0, rate=10), tmp_path / "bag")
    train(tmp_path / "bag", output)
    (person,) = table(capsys.readouterr().out)
    assert person.endswith("(later)")


def test_the_seed_decides_the_weights(clips, tmp_path):
    runs = enumerate([1, 1, 2])
    first, again, other = (weights(train(clips, tmp_path / f"{n}", f"{NEW} --seed {seed}")) for n, seed in runs)
    assert all(map(same, first, again))
    assert not any(map(same, first, other))


def test_after_a_kill_the_same_command_gives_the_weights_of_an_unbroken_run(clips, output, tmp_path, capsys):
    flags = f"{NEW} --network odd_networks:Stalling --steps 10"
    arguments = [sys.executable, "-m", "hpttp_ros", *command(clips, output, flags)]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, env=os.environ | {"STALL_AT": "5"}, text=True) as process:
        assert "stalled\n" in process.stdout
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert not output.exists()
    assert "other settings or recordings" in refusal(capsys, *command(clips, output, f"{flags} --steps 11"))
    train(clips, output, flags)
    assert "Resuming the predictor at step 4" in capsys.readouterr().out
    assert read_tensors(output, "checkpoint")[1]["training"]["best_step"] > 4
    assert all(map(same, weights(output), weights(train(clips, tmp_path / "unbroken", flags))))


def test_under_torchrun_each_process_takes_half_a_batch_and_their_gradients_are_averaged(clips, networks, output):
    launch = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2 -m hpttp_ros"
    flags = f"{NEW} --network odd_networks:Ranked --optimizer sgd --learning-rate 0.125 --decay 1 --clip 100"
    result = subprocess.run(
        [sys.executable, *launch.split(), *command(clips, output, flags)],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("Wrote") == 1
    assert weights(output)[0]["network.probe"] == -2 * 0.125 * (1 + 3) / 2
    first, second = ((networks / f"batch{rank}").read_text().split() for rank in range(2))
    assert first[0] == second[0] == "2"
    assert first[1] != second[1]


def test_no_steps_of_fine_tuning_keep_the_model_exactly_and_add_a_helper(clips, output, tmp_path):
    original, _ = weights(train(clips, output))
    helper_path(output).unlink()
    copy, helper = weights(train(clips, tmp_path / "copy", f"--network {OWN} --fine-tune {output} --steps 0"))
    assert same(copy, original)
    assert "helper.network.decode.weight" in helper


@pytest.mark.parametrize(("flag", "words"), [("--no-judge", "No step improved"), ("", "Tuning is NOT kept")])
def test_a_training_that_only_does_harm_keeps_the_first_weights_and_says_so(
    clips, output, tmp_path, capsys, flag, words
):
    flags = f"--network {OWN} --fine-tune {train(clips, output)} --steps 2 --learning-rate 1 {flag}"
    assert same(weights(train(clips, tmp_path / "tuned", flags))[0], weights(output)[0])
    assert words in (printed := capsys.readouterr().out)
    assert ("No tuning can pass" in printed) == (not flag)


def test_a_tuning_that_could_not_be_judged_is_refused_before_it_begins(clips, output, tmp_path, capsys):
    flags = f"--fine-tune {FORMAT_1 / 'checkpoint.safetensors'} --personalization hpttp --steps 2"
    assert "needs the model's helper" in refusal(capsys, *command(clips, output, flags))
    assert not list(tmp_path.iterdir())


def test_nothing_is_learned_from_frames_taken_while_the_robot_turned_fast(tmp_path):
    frames = list(simulate_walkers(people=1, seconds=6.0, rate=10).frames())
    yaws = np.cumsum([0.1 * (20 <= n < 30) for n in range(len(frames))])
    odometry = [
        ("/tf", transform(frame.stamp, "odom", "base_link", (0.0, 0.0, 0.0), yaw))
        for frame, yaw in zip(frames, yaws, strict=True)
    ]
    bag = save_bag(tmp_path / "bag", [one for pair in zip(odometry, skeletons(frames), strict=True) for one in pair])
    (takes,) = read_people(open_recordings([bag]), BODY13).values()
    assert [(round(take.start, 1), len(take.run.stamps)) for take in takes] == [(0, 20), (3, 30)]


def test_a_resumed_stage_keeps_the_weights_that_validated_best(tmp_path):
    def fit(*errors):
        module, errors = nn.Linear(1, 1), iter(errors)
        nn.init.zeros_(module.bias)
        schedule = Schedule(steps=4, optimizer="sgd", learning_rate=1.0, decay=1.0)
        stage = Stage("one", module, schedule, lambda *_: [()], lambda: -module.bias.sum(), lambda: next(errors))
        progress = Trainer(TrainingSettings(), Team(torch.device("cpu")), tmp_path, "").fit(stage)
        return progress.best_step, round(module.bias.item())

    with pytest.raises(StopIteration):
        fit(5.0, np.nan, 3.0)
    assert fit(4.0, np.nan) == fit() == (2, 2)
    (tmp_path / "one.safetensors").write_bytes(b"cut short")
    with pytest.raises(ValueError, match="damaged: delete it to start anew"):
        fit()


def test_whole_people_are_held_out_or_else_the_end_of_a_lone_persons_time():
    take = Take(Run(np.arange(100) / 10, np.zeros((100, 13, 3))), "")
    people = {f"person{n}": [take] for n in range(20)}
    kept, held = hold_out(people, seed=0)
    assert (len(kept), len(held), {*kept, *held}) == (17, 3, set(people))
    assert held.keys() == hold_out(people, seed=0)[1].keys() != hold_out(people, seed=1)[1].keys()
    (earlier,), (later,) = (part.values() for part in hold_out({"ada": [take, take]}, seed=0))
    assert [[len(take.run.stamps) for take in takes] for takes in (earlier, later)] == [[100, 70], [30]]
    assert later[0].run.stamps[0] == 7


def test_an_action_is_a_class_only_if_two_people_act_it_out():
    acts = {"ada": ["walk", "", "juggle", "juggle", "sit"], "bob": ["sit", "walk", ""]}
    numbers = action_numbers({name: [Take(None, action) for action in actions] for name, actions in acts.items()})
    assert numbers == [1, UNLABELLED, UNLABELLED, UNLABELLED, 0, 0, 1, UNLABELLED]


@pytest.mark.parametrize("actions", [("Walk", "wave"), ("walk", "")])
def test_the_augmenter_learns_against_a_frozen_classifier_or_says_that_it_has_none(
    clips, output, tmp_path, capsys, monkeypatch, actions
):
    for person in clips.iterdir():
        (folder := tmp_path / "labelled" / person.name).mkdir(parents=True)
        for action in actions:
            np.savez(folder / f"clip{action}.npz", **np.load(person / "walk.npz"), action=action)
    stages, fit = {}, Trainer.fit

    def watch(trainer, stage):
        assert not any(weight.requires_grad for module in stages.values() for weight in module.parameters())
        stages[stage.name], before = stage.module, nn.utils.parameters_to_vector(stage.module.parameters())
        progress = fit(trainer, stage)
        assert stage.error or not torch.equal(before, nn.utils.parameters_to_vector(stage.module.parameters()))
        return progress

    monkeypatch.setattr(Trainer, "fit", watch)
    train(tmp_path / "labelled", output, f"{NEW} --implicit-views 2 --augmenter-steps 1")
    assert list(stages) == ["predictor", *["classifier"] * all(actions), "augmenter", "helper"]
    assert ("fewer than two actions" in capsys.readouterr().out) != all(actions)


@pytest.fixture
def settings_of(clips, output, monkeypatch):
    """What the flags come to, without building or training a network."""

    def stop(start, people, held_out, settings, *_, **__):
        raise StopIteration(settings)

    def settings_of(flags):
        with pytest.raises(StopIteration) as stopped:
            main(["train", str(clips), "--output", str(output), "--implicit-views", "0", *flags.split()])
        return stopped.value.value

    for job in ("train_and_select", "tune_and_judge"):
        monkeypatch.setattr(f"hpttp_ros.training.offline.{job}", stop)
    monkeypatch.setattr("hpttp_ros.training.recipe.Predictor", lambda spec: SimpleNamespace(spec=spec))
    return settings_of


@pytest.mark.parametrize(
    ("network", "optimizer", "batch_size", "clip", "epochs", "rate"),
    [
        ("ressup", "sgd", 16, 5, 0, lambda step: 5e-3 * 0.95 ** (step // 10_000)),
        ("ltd", "adam", 16, 1, 50, lambda epoch: 5e-4 * 0.96 ** (epoch // 2)),
        ("hisrep", "adam", 32, 1e4, 50, lambda epoch: 5e-4 * 0.1 ** (epoch / 50)),
        ("msrgcn", "adam", 16, 1e12, 50, lambda epoch: 2e-4 * 0.98 ** (epoch // 2)),
        ("pgbig", "adam", 16, 1e4, 50, lambda epoch: 5e-3 * 0.1 ** (epoch / 50)),
        ("spgsn", "adam", 32, 1, 50, lambda epoch: 1e-3 * 0.96 ** (epoch // 2)),
        ("simlpe", "adam", 256, 1e12, 0, lambda step: 3e-4 if step < 30_000 else 1e-5),
    ],
)
def test_a_published_schedule_is_the_default(settings_of, network, optimizer, batch_size, clip, epochs, rate):
    settings = settings_of(f"--network {network}")
    assert (settings.optimizer, settings.batch_size, settings.clip) == (optimizer, batch_size, clip)
    assert (settings.weight_decay, settings.reversed_share) == ((1e-4, 0.5) if network == "simlpe" else (0, 0))
    assert (settings.epochs or settings.steps) == (epochs or {"ressup": 100_000, "simlpe": 40_000}[network])
    unit = settings.steps // epochs if epochs else 1
    for step in [*range(0, settings.steps, 100), *range(99, settings.steps, 100)]:
        assert settings.rate_at(step) == pytest.approx(rate(step // unit), rel=1e-3)


def test_flags_override_a_schedule(settings_of):
    settings = settings_of("--network ltd --steps 500 --learning-rate 0.01")
    assert (settings.epochs, settings.steps, settings.batch_size) == (0, 500, 16)
    assert [settings.rate_at(step) for step in (0, 499)] == pytest.approx([0.01, 0.01 * 0.96**24])
    tuning = settings_of("--fine-tune --batch-size 8")
    assert (tuning.steps, tuning.learning_rate, tuning.batch_size) == (1000, 2e-4, 8)


def test_epochs_decide_the_steps(clips, output, capsys):
    train(clips, output, f"{NEW} --epochs 2 --batch-size 200")  # three people have 142 examples each
    assert "4/4" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--network lstm", "unknown network 'lstm': choose from mlp, ressup"),
        ("--network nowhere:Net", "put its folder on PYTHONPATH"),
        ("--network own_network:WIDTH", "name a subclass of torch.nn.Module"),
        ("--network torch.nn:Linear", "give it __init__(self, spec)"),
        ("--network odd_networks:Blind", "forward(self, joints, seen)"),
        ("--network odd_networks:Featureless", "and features, (2, nodes, width)"),
        ("--network odd_networks:Weightless", "nothing to train"),
        ("--network hisrep", "20"),
        ("--history-frames 5 --implicit-views 2", "GSPS"),
        ("--explicit-views 0", "the helper needs a view"),
        ("--body octopus", "octopus"),
        ("--body coco17", "never show"),
        ("--fine-tune", "keeps its shape"),
        ("--batch-size 1", "choose from 2 to"),
        ("--device abacus", "unknown device"),
        ("--validation nowhere", "does not exist"),
        ("--output nowhere/model", "choose a folder that exists"),
        (f"--output {os.devnull}", "exists already"),
    ],
)
def test_a_mistake_is_refused_in_one_line_before_any_training(clips, output, tmp_path, capsys, flags, words):
    assert words in refusal(capsys, *command(clips, output, f"{NEW} {flags}"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("seconds", "words"), [(1.0, "nobody is seen for 1.2 s"), (2.0, "too short to both")])
def test_too_little_motion_is_refused(networks, output, tmp_path, capsys, seconds, words):
    walker = simulate_walkers(people=1, seconds=seconds)
    clip = save_clip(tmp_path / "short.npz", walker.stamps, walker.positions[:, 0])
    assert words in refusal(capsys, *command(clip, output, NEW))
