"""`personalization="hpttp"` in the forecaster."""

from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from hpttp_ros import Forecaster, HpttpError
from hpttp_ros.models.augmenters import Augmenters
from hpttp_ros.models.checkpoint import save_checkpoint
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.models.spec import Spec
from hpttp_ros.models.teacher import Teacher, helper_path, save_teacher
from hpttp_ros.recordings.simulated import simulate_walkers
from hpttp_ros.settings import ViewSettings

NETWORK = "own_network:OwnNetwork"
WALKERS = simulate_walkers(people=4, seconds=6.0, rate=8)
STAMPS, PEOPLE = WALKERS.stamps, WALKERS.positions
ALONE = [{"ada": people[0]} for people in PEOPLE]


def write_model(path, seed):
    torch.manual_seed(seed)
    predictor = Predictor(Spec(network=NETWORK, history_frames=10))
    teacher = Teacher(deepcopy(predictor), Augmenters(predictor.spec, ViewSettings(0, 2)))
    save_checkpoint(predictor, path, {})
    save_teacher(teacher, path, predictor, {})
    return path


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "examples")
    return write_model(tmp_path / "model.safetensors", seed=0)


@pytest.fixture
def new(model):
    usual = {"personalization": "hpttp", "checkpoint": model, "network": NETWORK, "hpttp_rate": 0.1, "device": "cpu"}
    return lambda **settings: Forecaster("body13", **usual | settings)


def replay(forecaster, frames, stamps=STAMPS, key="ada"):
    return np.array([forecaster.step(*frame)[key].positions for frame in zip(stamps, frames, strict=False)])


def pupils(forecaster):
    return list(forecaster.personalization.pupils.values())


def test_it_runs_on_the_shipped_files():
    forecaster = Forecaster("body13", personalization="hpttp")
    assert np.isfinite(replay(forecaster, ALONE[:13])).all()
    assert pupils(forecaster)[0].updates


def test_it_is_the_frozen_model_until_the_first_second_of_truth_has_arrived(new):
    changed = (replay(new(), ALONE[:16]) != replay(new(personalization="frozen"), ALONE[:16])).any(axis=(1, 2, 3))
    assert changed.tolist() == [False] * 9 + [True] * 7


def test_a_replay_repeats_and_later_frames_never_change_an_earlier_forecast(new):
    first = replay(new(), ALONE[:30])
    assert_array_equal(replay(new(), ALONE[:30]), first)
    other = replay(new(), ALONE[:21] + [{"ada": frame["ada"] + 0.03} for frame in ALONE[21:30]])
    assert (other != first).any(axis=(1, 2, 3)).tolist() == [False] * 21 + [True] * 9


@pytest.mark.parametrize(("rate", "interval", "updates"), [(8, 0.5, 5), (32, 0.5, 5), (32, 1.0, 3), (8, 0.0, 17)])
def test_updates_are_spaced_by_the_stamps(new, rate, interval, updates):
    walker, forecaster = simulate_walkers(people=1, seconds=3.1, rate=rate), new(hpttp_interval=interval)
    for frame in walker.frames():
        frame.show_to(forecaster)
    forecaster.study()
    assert pupils(forecaster)[0].updates == updates


def test_what_one_person_taught_it_changes_nobody_else(new):
    frames = ALONE[:20] + [{"ada": people[0], "bob": people[1]} for people in PEOPLE[20:28]]
    adapted, frozen = new(), new(personalization="frozen")
    for forecaster in (adapted, frozen):
        replay(forecaster, frames[:20])
    assert_array_equal(*(replay(one, frames[20:], STAMPS[20:], "bob") for one in (adapted, frozen)))
    assert [pupil.updates > 0 for pupil in pupils(adapted)] == [True, False]


def test_a_crowd_takes_turns_and_those_without_a_place_get_the_frozen_model(new):
    adapted, frozen = new(hpttp_people=3), new(personalization="frozen")
    for stamp, people in zip(STAMPS[:24], PEOPLE, strict=False):
        ours, plain = (one.step(stamp, dict(enumerate(people))) for one in (adapted, frozen))
        adapted.study()
        assert [pupil.stamp for pupil in pupils(adapted)].count(stamp) <= 1
    assert [pupil.updates for pupil in pupils(adapted)] == [4, 4, 4]
    assert [np.array_equal(ours[key].positions, plain[key].positions) for key in range(4)] == [False] * 3 + [True]


def test_a_place_outlasts_a_missed_frame_but_not_a_departure(new):
    forecaster, holders = new(hpttp_people=1), []
    for frame, (stamp, (ada, bob, *_)) in enumerate(zip(STAMPS, PEOPLE, strict=True)):
        forecaster.step(stamp, {"bob": bob} if frame == 10 or frame >= 20 else {"ada": ada, "bob": bob})
        forecaster.study()
        holders += pupils(forecaster)
    assert holders == [holders[0]] * 32 + [holders[-1]] * 16
    assert holders[0] is not holders[-1]
    assert holders[-1].updates


def test_someone_who_returns_keeps_their_weights_but_no_entry_whose_future_went_unseen(new):
    forecaster = new()
    replay(forecaster, ALONE[:19])
    (pupil,) = pupils(forecaster)
    replay(forecaster, ALONE[19:20], STAMPS[19:] + 30)
    forecaster.study()
    assert pupils(forecaster) == [pupil]
    assert (pupil.updates, len(pupil.queue)) == (4, 3)


def test_it_learns_from_someone_partly_hidden(new):
    hidden = np.random.default_rng(0).random((24, 13, 1)) < 0.2
    hidden[:, 3] = True
    forecaster = new()
    assert np.isfinite(replay(forecaster, [{"ada": one} for one in np.where(hidden, np.nan, PEOPLE[:24, 0])])).all()
    assert pupils(forecaster)[0].updates == 4


@pytest.mark.parametrize("fault", [np.nan, np.inf, 1e30])
def test_a_bad_frame_counts_as_a_missed_one(new, fault):
    bad = [{"ada": frame["ada"] + fault} if n in (9, 16) else frame for n, frame in enumerate(ALONE[:26])]
    missed = [{} if n in (9, 16) else frame for n, frame in enumerate(ALONE[:26])]
    assert_allclose(replay(new(), bad), replay(new(), missed), atol=1e-6, equal_nan=False)


def test_it_goes_on_learning_after_the_clock_is_reset(new):
    forecaster = new()
    for _ in range(2):
        assert np.isfinite(replay(forecaster, ALONE[:16])).all()
    assert pupils(forecaster)[0].updates == 2 + 4


def test_a_helper_that_is_missing_damaged_or_anothers_is_named_with_its_cure(new, model, tmp_path):
    helper_path(write_model(tmp_path / "other.safetensors", seed=1)).replace(helper := helper_path(model))
    with pytest.raises(HpttpError, match=r"model\.helper\.safetensors belongs to another model: copy both"):
        new()
    helper.write_bytes(helper.read_bytes()[:1000])
    with pytest.raises(HpttpError, match=r"model\.helper\.safetensors is damaged.*copy it again"):
        new()
    helper.unlink()
    with pytest.raises(HpttpError, match=r"none at .*model\.helper\.safetensors: .*--fine-tune CHECKPOINT --steps 0"):
        new()
    new(personalization="memory")
