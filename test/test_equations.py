"""H/P-TTP's equations, each against a case worked out by hand or in NumPy."""

from copy import deepcopy
from itertools import combinations

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax
from scipy.stats import entropy
from torch import nn

from hpttp_ros.models.augmenters import Augmenters
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.models.spec import Spec
from hpttp_ros.models.teacher import Teacher
from hpttp_ros.personalization import discrepancy as queueing
from hpttp_ros.personalization.pupil import Pupil, Tutor
from hpttp_ros.personalization.separate import Separate
from hpttp_ros.settings import ForecasterSettings, ViewSettings
from hpttp_ros.training.augmenter import action_loss, augmenter_loss, discrepancy, sameness
from hpttp_ros.training.helper import helper_loss
from hpttp_ros.training.loop import Stage, Trainer
from hpttp_ros.training.loss import network_loss
from hpttp_ros.training.material import UNLABELLED
from hpttp_ros.training.settings import Schedule, TrainingSettings
from hpttp_ros.training.team import Team

SPEC = Spec(network=f"{__name__}:Cubic", history_frames=10, pose_frames=2, path_frames=0, rooted=True)
FUTURE, SHIFTS = (2, 13, 3), (0.3, -0.1)
SEEN = torch.ones(1, 10, 13)


class Cubic(nn.Module):
    """Simple enough to differentiate by hand. It is not linear, so a mean of outputs is no output of a mean."""

    def __init__(self, spec):
        super().__init__()
        self.offsets, self.unused = nn.Parameter(torch.zeros(FUTURE)), nn.Parameter(torch.ones(1))
        self.tied = self.offsets
        self.register_buffer("gain", torch.tensor(1.0))
        self.register_buffer("count", torch.tensor(0))

    def forward(self, joints, seen):
        assert not self.training
        return joints[:, -1:] ** 3 + self.offsets, self.gain * joints[:, -1] ** 2

    def loss(self, joints, seen, future):
        return (self(joints, seen)[0] - future).norm(dim=3).mean()


class Shifts(nn.Module):
    """In place of the augmenters: views that are known."""

    def forward(self, joints, rng=None):
        return torch.stack([joints + shift for shift in SHIFTS], dim=1)


def random(seed, *shape):
    return np.random.default_rng(seed).normal(0, 0.3, shape).astype(np.float32)


def distance(one, other):
    return np.linalg.norm(one - other, axis=-1)


def slope(forecast, target):
    """Of the mean distance, by the forecast."""
    return (forecast - target) / distance(forecast, target)[..., None] / distance(forecast, target).size


def label_of(window, offsets):
    return np.mean([(window[-1] + shift) ** 3 for shift in SHIFTS], axis=0) + offsets


def symmetric_kl(one, other):
    one, other = one.ravel() + 1e-6, other.ravel() + 1e-6
    return (entropy(one, other) + entropy(other, one)) / 2


def offsets_of(predictor):
    return predictor.network.offsets.detach().numpy().copy()


def models():
    predictor = Predictor(SPEC).eval()
    helper = deepcopy(predictor)
    helper.network.offsets.data.copy_(torch.tensor(random(100, *FUTURE)))
    helper.network.gain.fill_(2)
    helper.network.count.fill_(7)
    return predictor, Teacher(helper, Shifts())


class OnlyPupil(Pupil):
    """With its tutor and its networks at hand."""

    def __init__(self, **settings):
        super().__init__(0, 0, settings := ForecasterSettings(**{"hpttp_rate": 0.5} | settings))
        predictor, teacher = models()
        (copies := Separate(predictor, teacher.helper)).reset(0)
        self.predictor, self.helper = copies._predictors[0].model, copies._helpers[0].model
        self.tutor = Tutor(copies, teacher.augmenters, settings)


def study(pupil, stamp):
    """Show it the window that belongs to this stamp."""
    pupil.tutor.teach(stamp, [pupil], torch.tensor(window := random(stamp, 10, 13, 3))[None], SEEN)
    return window


def review(pupil, stamp, truth=None):
    truth = random(200 + stamp, *FUTURE) if truth is None else truth
    pupil.review(stamp, torch.tensor(truth).view(-1, 3))
    return truth


def primed(**settings):
    pupil = OnlyPupil(**settings)
    study(pupil, 0)
    review(pupil, 0)
    return pupil


def test_eq_1_is_the_mean_distance_between_whole_normalised_windows():
    joints = torch.zeros(1, 2, 1, 3)
    joints[0, :, 0, 0] = torch.tensor([3.0, 4.0])
    scaled, inverted, turned, reordered = 5 * joints, -joints, joints.roll(1, dims=3), joints.flip(1)
    views = torch.stack([scaled, inverted, turned, reordered], dim=1)
    assert discrepancy(views, joints) == pytest.approx((0 + 2 + 2**0.5 + 0.08**0.5) / 4)


@pytest.mark.parametrize(("frames", "joints", "delta"), [(25, 22, 100), (10, 11, 20)])
def test_eq_2_has_the_papers_delta_at_its_size_and_scales_it_with_the_window(frames, joints, delta):
    views = random(0, 2, 4, frames, joints, 3) / 5
    terms = [np.exp(-np.abs(one - other).sum() / delta) for own in views for one, other in combinations(own, 2)]
    assert sameness(torch.tensor(views)) == pytest.approx(np.mean(terms), rel=1e-5)
    assert sameness(torch.tensor(views[:, :1])) == 0


def test_eq_3_is_the_plain_cross_entropy_of_the_labelled_views():
    views, classifier = random(0, 3, 2, 1, 1, 3), nn.Flatten()  # a view's three coordinates are its logits
    likelihoods = log_softmax(views.reshape(3, 2, 3), axis=2)
    loss = action_loss(classifier, torch.tensor(views), torch.tensor([2, UNLABELLED, 0]))
    assert loss == pytest.approx(-np.mean([likelihoods[0, :, 2], likelihoods[2, :, 0]]))
    assert action_loss(classifier, torch.tensor(views), torch.tensor([UNLABELLED] * 3)) == 0


def test_eq_4_adds_independent_noise_of_10_to_45_square_millimetres():
    joints = torch.tensor(random(0, 40, 10, 13, 3))
    views = Augmenters(SPEC, ViewSettings(implicit_views=0))(joints, torch.Generator().manual_seed(0))
    noise = 1000 * (views - joints[:, None]).numpy()
    assert_allclose((noise**2).mean(axis=(0, 2, 3, 4)), [10, 15, 20, 25, 30, 35, 40, 45], rtol=0.05)
    for axis in range(noise.ndim):
        assert abs(np.corrcoef(noise.ravel(), np.roll(noise, 1, axis).ravel())[0, 1]) < 0.02


def test_both_augmenters_work_on_the_clean_window_and_the_learned_one_is_capped():
    torch.manual_seed(0)
    augmenters = Augmenters(SPEC, ViewSettings(2, 1, least_variance=0.0, implicit_cap=5.0)).eval()
    joints = torch.tensor(random(0, 1, 10, 13, 3))
    one, other, noisy = augmenters(joints)[0] - joints
    assert 0.0005 < one.abs().max() <= 0.00501
    assert not torch.equal(one, other)
    assert not noisy.any()


def test_eq_6_rewards_discrepancy_and_punishes_sameness_and_the_wrong_action():
    joints, views = torch.tensor([0.1, 0, 0]).view(1, 1, 1, 3), 0.1 * torch.eye(3)[1:].view(1, 2, 1, 1, 3)
    unlabelled = -0.5 * 2**0.5 + 0.3 * np.exp(-0.2 / (100 * 3 / 1650))
    labelled = unlabelled + 0.2 * np.log(2 + np.exp(0.1))
    assert augmenter_loss(views, joints, None, torch.tensor([0])) == pytest.approx(unlabelled)
    assert augmenter_loss(views, joints, nn.Flatten(), torch.tensor([0])) == pytest.approx(labelled)


@pytest.mark.parametrize("target", ["predictor", "truth"])
def test_eq_7_moves_the_mean_of_the_helpers_outputs_and_never_the_predictor(target):
    (predictor, teacher), window, truth = models(), random(0, 10, 13, 3), random(1, *FUTURE)
    loss = helper_loss(teacher, predictor, target, torch.tensor(window)[None], torch.tensor(truth).view(1, -1, 3))
    loss.backward()
    label, aim = label_of(window, offsets_of(teacher.helper)), truth if target == "truth" else window[-1] ** 3
    assert loss.item() == pytest.approx(distance(label, aim).mean())
    assert_allclose(teacher.helper.network.offsets.grad, slope(label, aim), atol=1e-6)
    assert predictor.network.offsets.grad is None


def test_eq_8_steps_the_predictor_towards_the_truth(tmp_path):
    predictor, windows, truth = models()[0], random(0, 2, 10, 13, 3), random(1, 2, *FUTURE)
    batch = torch.tensor(windows), torch.tensor(truth).view(2, -1, 3)
    schedule = Schedule(steps=1, optimizer="sgd", learning_rate=0.1, decay=1.0, weight_decay=0.0)

    def loss(*batch):
        return network_loss(predictor, *batch)

    stage = Stage("predictor", predictor.network, schedule, lambda *_: [batch], loss, training_mode=False)
    Trainer(TrainingSettings(), Team(torch.device("cpu")), tmp_path, "").fit(stage)
    assert_allclose(offsets_of(predictor), -0.1 * slope(windows[:, -1:] ** 3, truth).sum(axis=0), atol=1e-7)


def test_eqs_9_and_10_keep_the_newest_entries_and_average_the_nearest():
    queue = queueing.Queue(size=3, neighbours=2)

    def reference_after(key, misses):
        queue.push(torch.tensor(key), torch.tensor(misses))
        return queue.reference(torch.zeros(2)).tolist()

    assert reference_after([0.0, 0], [1.0, 10]) == [1, 10]
    assert reference_after([3.0, 0], [2.0, 20]) == [1.5, 15]
    assert reference_after([2.0, 2], [4.0, np.nan]) == [2.5, 10]  # nearer than (3, 0) only by Euclid
    assert reference_after([9.0, 9], [8.0, 80]) == [3, 20]  # the first is gone, though it was the nearest
    assert len(queue) == 3


def test_eq_11_is_the_symmetric_divergence_of_distances_whatever_their_scale():
    reference, disagreement = torch.tensor([0.1, 0.3, np.nan]), torch.tensor([2.0, 2.0, 5.0])
    assert queueing.discrepancy(reference, disagreement) == pytest.approx(np.log(3) / 8, rel=1e-4)
    one, other = np.float32([0.2, 0, 0.1]), np.float32([0, 0.01, 0.03])
    assert queueing.discrepancy(*map(torch.tensor, (one, other))) == pytest.approx(symmetric_kl(one, other), rel=1e-5)


@pytest.mark.parametrize(("dynamic", "steps"), [(True, 1), (False, 1), (True, 3)])
def test_algorithm_2_over_a_stream_equals_the_same_in_numpy(dynamic, steps):
    """Eqs. 9 to 14 together, with each truth two windows late and two rollbacks."""
    pupil = OnlyPupil(hpttp_dynamic=dynamic, hpttp_steps=steps, hpttp_queue=4, hpttp_neighbours=2, hpttp_rollback=4)
    trained = np.zeros(FUTURE), offsets_of(pupil.helper), 2.0
    (theta, psi, gain), updates, waiting, queue = trained, 0, {}, []
    for stamp in range(12):
        if stamp >= 2:
            key, forecast = waiting.pop(stamp - 2)
            queue = [*queue, (key, distance(forecast, review(pupil, stamp - 2)))][-4:]
        if updates == 4:
            (theta, psi, gain), updates = trained, 0
        window = study(pupil, stamp)
        forecast, label = window[-1] ** 3 + theta, label_of(window, psi)
        key = distance(window[-1] ** 2, gain * np.mean([(window[-1] + shift) ** 2 for shift in SHIFTS], axis=0))
        waiting[stamp] = key, forecast
        if queue:
            nearest = np.argsort([distance(key, other) for other, _ in queue])[:2]
            scale = symmetric_kl(np.mean([queue[n][1] for n in nearest], axis=0), distance(forecast, label))
            assert 0.01 < scale < 0.9
            for _ in range(steps):
                theta = theta - 0.5 * (scale if dynamic else 1) * slope(window[-1] ** 3 + theta, label)
            psi, gain, updates = 0.95 * psi + 0.05 * theta, 0.95 * gain + 0.05, updates + 1
        assert (pupil.updates, len(pupil.queue)) == (updates, len(queue))
        assert_allclose(offsets_of(pupil.predictor), theta, atol=1e-6)
        assert_allclose(offsets_of(pupil.helper), psi, atol=1e-6)
        assert pupil.helper.network.gain == pytest.approx(gain, rel=1e-5)
        assert pupil.helper.network.count == 7


def test_the_defaults_are_the_papers():
    method, training = ForecasterSettings(), TrainingSettings()
    assert (method.hpttp_queue, method.hpttp_neighbours, method.hpttp_rollback) == (36, 12, 72)
    assert (method.hpttp_momentum, method.hpttp_steps, method.hpttp_dynamic) == (0.95, 1, True)
    assert (training.implicit_views, training.explicit_views, training.helper_target) == (8, 8, "predictor")


def test_eq_12_never_exceeds_the_base_rate():
    pupil = OnlyPupil()
    truth = np.tile(study(pupil, 0)[-1] ** 3, (2, 1, 1))
    truth[0, 0] += 1  # the whole miss lies at one point, quite unlike the disagreement
    review(pupil, 0, truth)
    psi, window = offsets_of(pupil.helper), study(pupil, 1)
    assert_allclose(offsets_of(pupil.predictor), -0.5 * slope(window[-1] ** 3, label_of(window, psi)), atol=1e-6)


def test_there_is_no_step_until_some_future_has_arrived_to_its_end():
    pupil = OnlyPupil()
    study(pupil, 0)
    study(pupil, 1)
    review(pupil, 0, np.float32([np.zeros((13, 3)), np.full((13, 3), np.nan)]))
    review(pupil, 5)  # of a moment that it never studied
    study(pupil, 2)
    assert (pupil.updates, len(pupil.queue)) == (0, 0)
    assert not offsets_of(pupil.predictor).any()
    assert_array_equal(offsets_of(pupil.helper), random(100, *FUTURE))


@pytest.mark.parametrize("dynamic", [True, False])
@pytest.mark.parametrize("fault", ["window", "label", "gradient"])
def test_a_step_that_is_not_finite_is_skipped(fault, dynamic):
    pupil, window = primed(hpttp_dynamic=dynamic), torch.tensor(random(1, 1, 10, 13, 3))
    if fault == "window":
        window[0, -1, 0, 0] = torch.inf
    elif fault == "label":
        pupil.helper.network.offsets.data[0, 0, 0] = torch.nan
    else:
        pupil.predictor.network.offsets.register_hook(lambda gradient: gradient / 0)
    pupil.tutor.teach(1, [pupil], window, SEEN)
    assert (pupil.updates, pupil.helper.network.gain) == (0, 2)
    assert not offsets_of(pupil.predictor).any()


def test_an_update_counts_even_if_a_later_step_of_it_is_skipped():
    pupil, factors = primed(hpttp_steps=2), iter([1, torch.nan])
    pupil.predictor.network.offsets.register_hook(lambda gradient: gradient * next(factors))
    study(pupil, 1)
    study(single := primed(), 1)
    assert pupil.updates == 1
    assert_array_equal(offsets_of(pupil.predictor), offsets_of(single.predictor))
