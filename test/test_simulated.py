import numpy as np
import pytest

from hpttp_ros.recordings.simulated import simulate_straight_walk, simulate_walkers
from hpttp_ros.skeleton.layouts import BODY13

CLEAN = simulate_walkers(3, 60, noise=0).positions


def joint(name, positions=CLEAN):
    return positions[..., BODY13.index(name), :]


def place(positions):
    return (joint("left_hip", positions) + joint("right_hip", positions))[..., :2] / 2


def test_the_seed_fixes_the_motion():
    first, again, other = (simulate_walkers(2, 2, seed=seed).positions for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert np.abs(first - other).mean() > 0.1


@pytest.mark.parametrize("bone", ["shoulder elbow", "elbow wrist", "hip knee", "knee ankle"])
def test_bones_keep_lengths_that_differ_between_people(bone):
    upper, lower = (joint(f"left_{part}") for part in bone.split())
    lengths = np.linalg.norm(upper - lower, axis=-1)
    assert np.ptp(lengths, axis=0).max() < 1e-9
    assert np.ptp(lengths[0]) > 0.005


def test_one_foot_is_nearly_always_planted_and_knees_bend():
    speeds = [np.linalg.norm(np.diff(joint(f"{side}_ankle"), axis=0), axis=-1) * 30 for side in ("left", "right")]
    assert (np.minimum(*speeds) < 0.05).mean() > 0.7
    assert joint("left_ankle")[..., 2].min() > 0.05
    reach = np.linalg.norm(joint("left_hip") - joint("left_ankle"), axis=-1)
    assert (reach.min(axis=0) < 0.92 * reach.max(axis=0)).all()


def test_walkers_turn_and_stop_and_keep_apart():
    velocity = np.diff(place(CLEAN), axis=0) * 30
    assert (velocity[..., 0].max(axis=0) > 0.8).all()
    assert (velocity[..., 0].min(axis=0) < -0.8).all()
    assert (np.linalg.norm(velocity, axis=-1) < 0.1).sum() > 30
    assert np.linalg.norm(place(CLEAN) - np.roll(place(CLEAN), 1, axis=1), axis=-1).min() > 0.4


@pytest.mark.parametrize("speed", [0.0, 0.8, 2.0])
def test_a_straight_walk_keeps_its_speed_and_faces_its_way(speed):
    ((_, stamps, positions, _),) = simulate_straight_walk(speed, 10, heading=np.pi / 2).tracks()
    np.testing.assert_allclose(place(positions), np.outer(stamps - stamps[0], [0, speed]), atol=0.05)
    assert (joint("left_hip", positions)[:, 0] < joint("right_hip", positions)[:, 0]).all()
