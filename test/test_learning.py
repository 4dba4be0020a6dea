"""What the forecaster learns from watching, and what it must not."""

from itertools import product

import numpy as np
import pytest

from hpttp_ros import Forecaster
from hpttp_ros.recordings.recording import EPOCH
from hpttp_ros.recordings.simulated import simulate_straight_walk, simulate_walkers
from hpttp_ros.skeleton.layouts import BODY13

RATE = 8  # Hz; about the fewest frames that teach all there is to learn
HIPS = [BODY13.index("left_hip"), BODY13.index("right_hip")]
POSE = simulate_straight_walk(0.0, 1.0).positions[0, 0]


class Watcher:
    """Shows a forecaster one scene after another, with a pause between them."""

    def __init__(self, **settings):
        self.forecaster, self.clock = Forecaster("body13", **settings), EPOCH

    @property
    def moments(self):
        return len(self.forecaster.personalization)

    def watch(self, positions, ids="abcdefgh"):
        """The forecasts, by frame and person, for [frames, people, 13, 3]."""
        stamps = self.clock + np.arange(len(positions)) / RATE
        self.clock = stamps[-1] + 10
        frames = (dict(zip(ids, people, strict=False)) for people in positions)
        return [list(self.forecaster.step(*frame).values()) for frame in zip(stamps, frames, strict=True)]

    def error(self, positions, ids="abcdefgh"):
        return pose_misses(self.watch(positions, ids), positions)[0].mean()


def walkers(people, seconds, seed=0):
    return simulate_walkers(people, seconds, rate=RATE, seed=seed).positions


def pose_misses(forecasts, positions):
    """Each joint's miss at 1 s, and its radius, for tracks at least 1 s old."""
    settled = forecasts[RATE:-RATE]
    poses = np.array([[one.positions[-1] for one in frame] for frame in settled])
    radius = np.array([[one.radius[-1] for one in frame] for frame in settled])
    return np.linalg.norm(poses - positions[2 * RATE :], axis=-1), radius


@pytest.fixture(scope="module")
def watched():
    """A minute of three walkers, and for each method its forecaster and forecasts."""
    positions = walkers(3, 60)
    watchers = {name: Watcher(personalization=name) for name in ("frozen", "memory")}
    return positions, {name: (one.forecaster, one.watch(positions)) for name, one in watchers.items()}


def test_the_memory_beats_frozen_for_every_walker(watched):
    positions, methods = watched
    frozen, memory = (pose_misses(forecasts, positions)[0].mean(axis=(0, 2)) for _, forecasts in methods.values())
    assert (memory < 0.89 * frozen).all()


@pytest.mark.parametrize("method", ["frozen", "memory"])
def test_the_radius_holds_about_nine_true_positions_in_ten(watched, method):
    calibrated = slice(15 * RATE, None)  # these walkers are unlike those that the model was trained on
    positions, forecasts = watched[0][calibrated], watched[1][method][1][calibrated]
    misses, radius = pose_misses(forecasts, positions)
    assert 0.85 < (misses <= radius).mean() < 0.95
    settled = forecasts[RATE : -3 * RATE]
    ends = np.array([[[*one.path[-1], one.path_radius[-1]] for one in frame] for frame in settled])
    misses = np.linalg.norm(ends[..., :2] - positions[4 * RATE :, :, HIPS, :2].mean(axis=2), axis=-1)
    assert 0.85 < (misses <= ends[..., 2]).mean() < 0.95


def test_the_live_error_is_the_true_recent_error(watched):
    positions, (forecaster, forecasts) = watched[0], watched[1]["frozen"]
    assert Forecaster("body13").live_error() is None
    ours, line = forecaster.live_error()
    assert ours == pytest.approx(pose_misses(forecasts, positions)[0][-30 * RATE :].mean(), rel=0.15)
    # The quicker line's span is not a whole number of frames here, so two frames stand in for it.
    now, truth = positions[RATE:-RATE], positions[2 * RATE :]
    velocity = (now - positions[RATE - 2 : -RATE - 2])[:, :, HIPS].mean(axis=2, keepdims=True) * [1, 1, 0] * RATE / 2
    assert line == pytest.approx(np.linalg.norm(now + velocity - truth, axis=-1)[-30 * RATE :].mean(), rel=0.15)


def test_what_one_person_taught_helps_a_stranger():
    positions, watcher = walkers(1, 15), Watcher()
    first = watcher.error(positions, ["ada"])
    assert watcher.error(positions, ["bob"]) < 0.8 * first


def test_the_memory_favours_the_same_persons_past():
    """Two people walk alike until one veers left and the other right. Each is then expected to do as before."""
    straight = simulate_straight_walk(1.2, 3.5, rate=RATE).positions
    veer = np.maximum(np.arange(len(straight)) / RATE - 2, 0)[:, None, None, None] * [0, 0.8, 0]
    watcher = Watcher()
    for _ in range(3):
        watcher.watch(np.concatenate([straight + veer, straight - veer + [0, -5, 0]], axis=1), ["ada", "bob"])
    ada, bob, eve = watcher.watch(straight[: 2 * RATE].repeat(3, axis=1), ["ada", "bob", "eve"])[-1]
    ada, bob, eve = (one.positions[-1, :, 1].mean() for one in (ada, bob, eve))
    assert ada > eve + 0.02 > eve - 0.02 > bob


def test_nothing_is_learned_before_its_truth_has_arrived():
    watcher = Watcher()
    watcher.watch(walkers(2, 1))
    assert watcher.moments == 0
    watcher.watch(walkers(2, 2))
    assert watcher.moments > 0


def test_the_memory_is_bounded():
    watcher = Watcher(memory_size=64)
    watcher.watch(walkers(8, 8))
    assert watcher.moments == 64


def test_long_standing_does_not_flush_the_memory():
    positions, watcher = walkers(1, 7), Watcher(memory_size=128)
    first = watcher.error(positions)
    watcher.watch(np.random.default_rng(0).normal(POSE, 0.004, (40 * RATE, 1, 13, 3)), ["bob"])
    assert watcher.error(positions) < 0.7 * first


@pytest.mark.parametrize("fault", [np.nan, np.inf, 0.0, 1e30, "teleport"])
def test_a_bad_frame_teaches_what_a_missing_one_would(fault):
    clean = walkers(1, 6)
    spoilt, missing = clean.copy(), clean.copy()
    spoilt[[15, 30]], missing[[15, 30]] = (clean[[15, 30]] + 30 if fault == "teleport" else fault), np.nan
    outcomes = []
    for positions in (spoilt, missing):
        watcher = Watcher()
        watcher.watch(positions)
        outcomes.append((watcher.watch(clean[:12])[-1][0].positions, watcher.moments))
    np.testing.assert_allclose(outcomes[0][0], outcomes[1][0], atol=1e-3)
    assert outcomes[0][1] == outcomes[1][1] > 0


def test_streams_of_bad_frames_leave_the_memory_empty():
    body = walkers(1, 4)[:, 0]
    ticks = np.arange(len(body)) / RATE
    teleporting = body + 20 * (ticks * RATE)[:, None, None]
    bad_stamps = product([0 * ticks, -ticks, np.nan * ticks], [body])
    for stamps, bodies in [*bad_stamps, (ticks, teleporting), (ticks, 1000 * body), (ticks, 0 * body)]:
        forecaster = Forecaster("body13")
        for stamp, joints in zip(EPOCH + stamps, bodies, strict=True):
            forecaster.step(stamp, {"ada": joints})
        assert len(forecaster.personalization) == 0


def test_coasting_is_not_truth():
    positions, watcher = walkers(1, 6), Watcher(coast_time=10.0)
    positions[2:] = np.nan
    assert watcher.watch(positions)[-1][0].state == "coasting"
    assert watcher.moments == 0
    assert watcher.forecaster.live_error() is None
