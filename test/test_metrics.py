import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation

from hpttp_ros.evaluation.metrics import aligned_distances, bone_length_errors, distances, percent_within
from hpttp_ros.evaluation.rotations import best_rotations
from hpttp_ros.recordings.simulated import simulate_straight_walk
from hpttp_ros.skeleton.layouts import BODY13

POSE = simulate_straight_walk(1.3, 1).positions[3, 0]


def test_pck_counts_single_joints_and_leaves_out_the_unseen():
    misses = np.array([[0.03, 0.04, 0], [0, 0.149, 0], [0.09, 0, 0.121], [np.nan, 0, 0]])
    errors = distances(misses, np.zeros((4, 3)))
    np.testing.assert_allclose(errors[:2], [0.05, 0.149])
    np.testing.assert_array_equal(percent_within(errors, 0.15), [100, 100, 0, np.nan])


def test_alignment_undoes_a_turn_and_a_shift_and_only_p_mpjpe_a_scale():
    rigid, scaled = aligned_distances(1.1 * Rotation.from_rotvec([0.4, -1, 2]).apply(POSE) + 7, POSE)
    np.testing.assert_allclose(scaled, 0, atol=1e-9)
    np.testing.assert_allclose(rigid, 0.1 * np.linalg.norm(POSE - POSE.mean(axis=0), axis=1))


@pytest.mark.parametrize("mirror", [1, -1])
def test_p_mpjpe_is_what_a_search_over_rotations_finds_on_the_seen_joints(mirror):
    forecast = np.random.default_rng(0).normal(POSE, 0.05) * [1, mirror, 1]
    truth = np.concatenate([POSE[:10], np.full((3, 3), np.nan)])

    def misses(guess):
        moved = np.exp(guess[6]) * Rotation.from_rotvec(guess[:3]).apply(forecast[:10]) + guess[3:6]
        return np.linalg.norm(moved - truth[:10], axis=1)

    searches = [minimize(lambda guess: (misses(guess) ** 2).sum(), [0, 0, yaw, 0, 0, 0, 0]) for yaw in (0, 3)]
    _, scaled = aligned_distances(forecast, truth)
    np.testing.assert_allclose(scaled[:10], misses(min(searches, key=lambda found: found.fun).x), atol=1e-4)
    assert np.isnan(scaled[10:]).all()


@pytest.mark.parametrize("spread", [(1, 1, 1), (1, 0.3, 0.1), (1, 0.1, 0), (1, 1e-4, 1e-5), (1, 0, 0), (0, 0, 0)])
@pytest.mark.parametrize("mirror", [1, -1])
def test_the_best_rotation_is_found_even_for_flat_thin_or_mirrored_points(spread, mirror):
    left, right = (Rotation.random(200, seed).as_matrix() for seed in (0, 1))
    stretch = np.multiply(spread, [1, 1, mirror])
    rotations = best_rotations(covariance := left * stretch @ right)
    np.testing.assert_allclose(rotations @ rotations.swapaxes(1, 2) - np.eye(3), 0, atol=1e-7)
    np.testing.assert_allclose(np.linalg.det(rotations), 1)
    np.testing.assert_allclose((rotations * covariance).sum(axis=(1, 2)), stretch.sum(), atol=1e-8)


def test_two_joints_are_too_few_to_align():
    truth = np.concatenate([POSE[:2], np.full((11, 3), np.nan)])
    assert np.isnan(aligned_distances(POSE, truth)).all()


def test_mpble_is_over_a_tree_without_bones_of_no_length():
    elbow, wrist = BODY13.index("left_elbow"), BODY13.index("left_wrist")
    forecast, truth = POSE.copy(), POSE.copy()
    forecast[wrist] -= 0.06 * (POSE[wrist] - POSE[elbow]) / np.linalg.norm(POSE[wrist] - POSE[elbow])
    assert bone_length_errors(forecast + 5, truth, BODY13).mean() == pytest.approx(0.06 / 12)
    truth[wrist] = truth[elbow]
    assert np.isnan(bone_length_errors(forecast, truth, BODY13)).sum() == 1
