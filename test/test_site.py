"""Tuning to a site: the buffer, the judge, and what becomes of a candidate."""

import os
import time
from copy import deepcopy
from dataclasses import fields
from itertools import pairwise
from pathlib import Path
from queue import Queue
from threading import Event

import numpy as np
import pytest
import torch
import yaml

from hpttp_ros.cli.main import main
from hpttp_ros.errors import HpttpError
from hpttp_ros.models.checkpoint import load_checkpoint, save_checkpoint
from hpttp_ros.models.folder import ModelFolder
from hpttp_ros.personalization.profile_folder import file_of
from hpttp_ros.recordings.simulated import simulate_straight_walk, simulate_walkers
from hpttp_ros.settings import ForecasterSettings
from hpttp_ros.training.people import read_people, takes_of
from hpttp_ros.training.recipe import Trained
from hpttp_ros.training.site.buffer import STILL_SECONDS, Buffer
from hpttp_ros.training.site.collector import Collector
from hpttp_ros.training.site.guards import failed_guards
from hpttp_ros.training.site.judge import Verdict, judge, paired_test
from hpttp_ros.training.site.rounds import Rounds
from hpttp_ros.training.site.settings import TrainerSettings
from hpttp_ros.training.site.split import seconds_in, split_in_time
from hpttp_ros.training.site.trial import CANDIDATE
from hpttp_ros.training.site.tuner import Tuner

RNG = np.random.default_rng(0)


@pytest.fixture(scope="module")
def shipped():
    return load_checkpoint()


def walk(speed, seed, seconds=20):
    walker = simulate_straight_walk(speed, seconds, rate=5, seed=seed)
    return walker.stamps, walker.positions[:, 0]


def fill(buffer, person, stamps, joints):
    for take in takes_of(stamps, joints):
        buffer.add(person, take)


def test_neither_standing_nor_one_kind_of_walk_flushes_rarer_motion_from_a_full_buffer():
    buffer = Buffer(100)
    fill(buffer, "runner", *walk(2.0, 0))
    for seed in range(1, 13):
        fill(buffer, f"walker{seed}", *walk(1.1, seed))
    admitted = buffer.admitted
    for seed in range(13, 25):
        fill(buffer, "idler", *walk(0.0, seed))
    people = buffer.people()
    assert {"runner", "walker12", "idler"} <= people.keys() and "walker1" not in people
    assert 60 < buffer.seconds <= 100
    assert seconds_in({"idler": people["idler"]}) < STILL_SECONDS + 15
    assert buffer.admitted == admitted == pytest.approx(13 * 19.8)


def test_noise_shuffled_frames_a_frozen_skeleton_and_a_repeat_are_no_new_motion():
    walker, buffer = simulate_straight_walk(1.0, 10), Buffer()
    stamps, joints = walker.stamps, walker.positions[:, 0]
    fill(buffer, "ada", stamps, joints)
    on_the_spot = joints - joints.mean(axis=1, keepdims=True) + RNG.normal(0, 0.002, joints.shape)
    for junk in (RNG.normal(0, 0.1, joints.shape), RNG.permutation(on_the_spot), 0 * joints + joints[0], joints + 3):
        assert list(takes_of(stamps, junk))
        fill(buffer, "junk", stamps, junk)
    assert buffer.admitted == pytest.approx(10, abs=0.1)


def test_takes_end_at_doubtful_frames_and_jumps_in_time_and_keep_their_order():
    collector = Collector(buffer := Buffer())
    for seed in range(2):  # the same stamps and the same number, as after a restart on a bag
        for index, (stamp, joints) in enumerate(zip(*walk(1.0, seed, 10), strict=True)):
            collector.watch(stamp, {1: joints}, doubtful=index == 20)
    collector.watch(0.0, {})
    takes = buffer.people()["1"]
    assert [len(take.run.stamps) for take in takes] == [20, 29, 20, 29]
    assert all(one.start + one.seconds < other.start for one, other in pairwise(takes))


def test_held_out_time_follows_all_training_time_for_everyone(shipped):
    people = read_people([simulate_walkers(4, 60, rate=5)], shipped.spec.joint_names)
    earlier, later = ([take.start + take.run.stamps for (take,) in side.values()] for side in split_in_time(people))
    assert (len(earlier), len(later)) == (4, 4)
    assert np.max(earlier) < np.min(later) == pytest.approx(48, abs=0.3)


def test_the_paired_test_wants_a_real_gain_in_enough_blocks():
    before = RNG.uniform(20, 200, 10).repeat(100)  # blocks differ far more than the models do
    assert paired_test(before, before - 10 + RNG.normal(0, 5, 1000), 10).better
    lucky = before - np.r_[[150] * 100, [0] * 900]
    for after, blocks in ((lucky, 10), (0.99 * before, 10), (0.5 * before, 4), (before * np.nan, 10), (before, 10)):
        assert not paired_test(before, after, blocks).better


def test_a_candidate_is_judged_with_the_deployed_personalization_and_on_the_guard_cases(shipped, tmp_path):
    def slowed(share):
        predictor = deepcopy(shipped)
        with torch.no_grad():
            for weight in predictor.network.decode.parameters():
                weight *= share
        save_checkpoint(predictor, tmp_path / f"{share}", {})
        return tmp_path / f"{share}"

    def verdict(personalization, original):
        deployed = ForecasterSettings(personalization=personalization, checkpoint=str(slowed(0.5)))
        return judge(slowed(0.7), split, deployed, original)

    walkers = [simulate_straight_walk(1.2, 8, rate=5, seed=seed) for seed in range(7)]
    split = split_in_time(read_people(walkers, shipped.spec.joint_names))
    frozen, personal = verdict("frozen", shipped), verdict("memory", shipped)
    assert not frozen.better
    assert ", better (ahead in 5 of 5 blocks), but worse for a straight fast walker" in frozen.reason
    assert float(personal.reason.split()[0]) < 0.5 * float(frozen.reason.split()[0])
    assert not failed_guards(shipped, shipped)


class Scripted:
    """Rounds that end when the test says so."""

    recordings = None

    def __init__(self, predictor):
        self.model, self.better, self.may_end, self.splits = Trained(predictor, None, {}), True, Event(), []

    def live(self, split, in_use, watch):
        self.splits.append(split)
        while not self.may_end.wait(0.001):
            watch("training", 0.5)
        return self.model, Verdict(self.better, "as scripted")


@pytest.fixture
def rounds(shipped):
    return Scripted(shipped)


@pytest.fixture
def tuner(rounds, tmp_path, request):
    settings = TrainerSettings(round_seconds=50, low_priority=False, auto_promote=getattr(request, "param", True))
    tuner = Tuner(settings, ModelFolder(tmp_path / "models"), rounds, lambda _: None, str(tmp_path))
    yield tuner
    tuner.close()


def feed(tuner):
    """Just enough for a round."""
    for stamp, joints in zip(*walk(1.0, RNG.integers(10**6), 55), strict=True):
        tuner.watch(stamp, {1: joints})
    tuner.watch(0.0, {})
    tuner.tick()


def finish(tuner, rounds):
    rounds.may_end.set()
    while tuner.state in ("preparing", "training"):
        time.sleep(0.001)
        tuner.tick()
    rounds.may_end.clear()


def test_a_failure_promotes_nothing_and_doubles_the_wait_and_no_time_is_held_out_twice(tuner, rounds):
    rounds.better = False
    feed(tuner)
    finish(tuner, rounds)
    feed(tuner)
    assert (tuner.state, tuner.judged, tuner.folder.path.exists()) == ("collecting", 1, False)
    rounds.better = True
    tuner.start()
    finish(tuner, rounds)
    assert tuner.folder.current()
    assert min(take.start for take in rounds.splits[1].later["1"]) > 55


@pytest.mark.parametrize("tuner", [False], indirect=True)
def test_a_candidate_may_wait_for_the_user_and_outlasts_a_failed_write_but_not_an_erasure(tuner, rounds):
    feed(tuner)
    finish(tuner, rounds)
    assert (tuner.state, tuner.folder.current()) == ("waiting for ~/promote", None)
    tuner.folder.path.symlink_to("nowhere")
    with pytest.raises(HpttpError, match="cannot write to"):
        tuner.promote()
    tuner.folder.path.unlink()
    assert tuner.promote() == f"promoted {tuner.folder.current()}"
    for finished in (True, False):
        feed(tuner)
        if finished:
            finish(tuner, rounds)
        tuner.forget()
        finish(tuner, rounds)
        assert (tuner.state, tuner.buffer.seconds, tuner.promoted) == ("collecting", 0, 1)


@pytest.mark.parametrize("tuner", [False], indirect=True)
def test_an_erasure_is_noticed_with_no_forecaster_to_announce_it(tuner, rounds, tmp_path):
    (tmp_path / file_of("Ada")).touch()
    feed(tuner)
    (tmp_path / file_of("Grace")).touch()
    finish(tuner, rounds)
    assert tuner.state == "waiting for ~/promote"
    assert main(["profiles", str(tmp_path), "--erase", "Ada"]) == 0
    with pytest.raises(HpttpError, match="no candidate"):
        tuner.promote()
    assert tuner.buffer.seconds == 0


def test_going_back_to_the_shipped_model_is_not_undone_by_the_round_under_way(tuner, rounds):
    feed(tuner)
    finish(tuner, rounds)
    feed(tuner)
    ModelFolder(tuner.folder.path).use_shipped()
    finish(tuner, rounds)
    assert (tuner.state, tuner.folder.current(), tuner.promoted) == ("stopped", None, 1)


def test_a_round_gets_only_idle_time_but_the_thread_that_talks_to_ros_keeps_its_priority(rounds, tmp_path):
    policies = Queue()
    rounds.live = lambda *_: policies.put(os.sched_getscheduler(0))
    before = os.sched_getscheduler(0)
    feed(tuner := Tuner(TrainerSettings(round_seconds=50), ModelFolder(tmp_path), rounds, lambda _: None))
    assert (policies.get(timeout=60), os.sched_getscheduler(0)) == (os.SCHED_IDLE, before)
    tuner.close()


def test_a_killed_trainers_candidate_is_cleared_with_its_drafts_and_the_users_own_is_not(rounds, tmp_path):
    (tmp_path / CANDIDATE).parent.mkdir()
    (theirs := tmp_path / "candidate.safetensors").touch()
    (tmp_path / CANDIDATE).with_name(f".{CANDIDATE.name}.draft").touch()
    Tuner(TrainerSettings(), ModelFolder(tmp_path), rounds, lambda _: None).close()
    assert list(tmp_path.iterdir()) == [theirs]


@pytest.mark.parametrize(
    ("chosen", "recordings", "words"),
    [
        ({"network": "ltd"}, None, "set recordings"),
        ({"network": "mine:Net"}, list, "would refuse the network"),
        ({"body": "coco17"}, list, "keeps the shape"),
        ({"device": "abacus"}, None, "unknown device"),
    ],
)
def test_training_that_could_never_be_used_is_refused_at_once(tmp_path, chosen, recordings, words):
    with pytest.raises(HpttpError, match=words):
        Rounds(ForecasterSettings(), tmp_path, chosen, recordings)


def test_another_network_is_trained_from_recordings_until_it_is_stopped(tmp_path):
    rounds = Rounds(ForecasterSettings(), tmp_path, {"network": "simlpe"}, lambda: [simulate_walkers(1, 10, rate=5)])
    tuner = Tuner(TrainerSettings(low_priority=False), ModelFolder(tmp_path), rounds, lambda _: None)
    while tuner.state != "training the predictor":
        assert not (tuner.problem or tuner.verdict)
        tuner.tick()
        time.sleep(0.01)
    tuner.close()  # its 40,000 steps would take hours
    assert (tuner.state, list(tmp_path.iterdir())) == ("stopped", [])


def test_the_parameter_file_gives_every_setting_with_its_description_and_default():
    text = (Path(__file__).parents[1] / "config/trainer.yaml").read_text()
    assert yaml.safe_load(text)["/**"]["ros__parameters"] == vars(TrainerSettings())
    assert all(f"# {declared.metadata['description']}\n" in text for declared in fields(TrainerSettings))
