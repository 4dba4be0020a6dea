"""H/P-TTP's two ways of keeping each person's weights, against each other and against plain autograd."""

from copy import deepcopy

import pytest
import torch
from test_devices import META, OnDeviceOnly, capable_meta, cuda  # noqa: F401 (a fixture)
from torch import nn
from torch.testing import assert_close

from hpttp_ros.models.augmenters import Augmenters
from hpttp_ros.models.graphs import Graphs
from hpttp_ros.models.networks.graph import GraphNetwork, folded, graph_block
from hpttp_ros.models.networks.registry import NETWORKS
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.models.spec import Spec
from hpttp_ros.models.teacher import Teacher
from hpttp_ros.personalization import hpttp
from hpttp_ros.personalization.hpttp import Hpttp
from hpttp_ros.personalization.interface import Lessons
from hpttp_ros.personalization.separate import Separate
from hpttp_ros.personalization.stacked import Stacked
from hpttp_ros.settings import ForecasterSettings, ViewSettings


class Awkward(nn.Module):
    """Its large layer runs twice, has its result overwritten, and lends its weight out. Statistics are no weights."""

    def __init__(self, spec):
        super().__init__()
        self.embed, self.large, self.norm = nn.Linear(39, 256), nn.Linear(256, 256), nn.BatchNorm1d(2)
        self.unused, self.tied = nn.Parameter(torch.ones(1)), self.embed
        self.register_buffer("gain", torch.tensor(2.0))

    def forward(self, joints, seen):
        features = self.large(self.norm(self.large(self.embed(joints[:, -2:].flatten(2))).relu_()))
        moves = self.gain * features @ self.large.weight @ self.tied.weight
        # Where nothing is seen the forecast is finite, but not its slope.
        trap = (self.embed.bias.square().sum() * seen.mean(dim=(1, 2))).sqrt()
        return moves.view(-1, 2, 13, 3) + trap.view(-1, 1, 1, 1) / 100, features


class Branching(Awkward):
    def forward(self, joints, seen):
        return super().forward(joints if joints.sum() > 0 else -joints, seen)


def new_predictor(network=f"{__name__}:Awkward", frames=10):
    torch.manual_seed(0)
    return Predictor(Spec(network=network, history_frames=frames, pose_frames=2, path_frames=2)).eval()


def new_method(predictor, **settings):
    helper = deepcopy(predictor)
    for tensor in helper.network.state_dict().values():
        tensor *= 0.9 if tensor.is_floating_point() else 1
    augmenters = Augmenters(predictor.spec, ViewSettings(0, 2)).to(predictor.point_times.device)
    usual = {"hpttp_rate": 0.5, "hpttp_people": 3, "hpttp_rollback": 3, "coast_time": 0.6}
    return Hpttp(predictor, Teacher(helper, augmenters), ForecasterSettings(**usual | settings))


def histories(seed, rows, frames=10):
    return torch.randn(rows, frames, 13, 3, generator=torch.Generator().manual_seed(seed)) / 3


@torch.inference_mode()
def lesson(method, predictor, stamp, owners, calls=1, fault=None):
    """Adapt on the host's tensors, learn at once, and give the changes that it then advises for owners 0 to 4."""
    device = predictor.point_times.device
    prediction = predictor(histories(stamp, 7).to(device))
    on_host = type(prediction)(*(values[: len(owners)].to("cpu", copy=True) for values in prediction))
    if fault:
        getattr(on_host, fault)[1] = 0 if fault == "seen" else torch.inf
    for _ in range(calls):
        method.adapt(stamp, on_host, owners)
    method.learn(Lessons(owners, [stamp] * len(owners), owners, owners, on_host, None, on_host.still))
    advice = method.advise(prediction, torch.tensor([0, 1, 2, 3, 4, 2, 2], dtype=torch.int32, device=device))
    return (advice.points - prediction.points).cpu()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=cuda)])
@pytest.mark.parametrize(("steps", "fault"), [(1, "seen"), (2, "joints")])
def test_one_step_for_all_who_are_due_equals_a_step_for_each_in_turn(monkeypatch, device, steps, fault):
    """With a fault in one person's window, a rollback, someone without a place, and a place that changes hands."""
    predictors = new_predictor(), new_predictor().to(device)
    in_turn = new_method(predictors[0], hpttp_steps=steps)
    monkeypatch.setattr(hpttp, "IN_TURN", ())
    batched, changed = new_method(predictors[1], hpttp_steps=steps), []
    assert (in_turn.steady, batched.steady) == (False, True)
    for stamp, owners in enumerate([[0, 1], *[[0, 1, 2, 3]] * 4, *[[3, 2, 1]] * 2]):
        expected = lesson(in_turn, predictors[0], stamp, owners, 3, fault if stamp == 2 else None)
        found = lesson(batched, predictors[1], stamp, owners, 1, fault if stamp == 2 else None)
        assert_close(found, expected, atol=2e-5, rtol=0)
        changed.append([owner for owner in range(5) if found[owner].abs().max() > 1e-3])
    assert changed == [[], [0, 1], [0, 1, 2], [0, 1, 2], [0, 1, 2], [1, 2], [1, 2, 3]]
    for method in (in_turn, batched):
        assert {owner: pupil.updates for owner, pupil in method.pupils.items()} == {1: 2, 2: 2, 3: 1}


@pytest.mark.filterwarnings("ignore:There is a performance drop")  # vmap loops over the odd operation, as for a GRU
@pytest.mark.parametrize("network", [f"{__name__}:Awkward", *NETWORKS])
def test_either_way_every_network_steps_as_plain_autograd_would(network):
    predictor = new_predictor(network, frames=20)
    with torch.no_grad():
        for weight in predictor.network.parameters():  # some start at zero, and would pass no slope on
            if not weight.count_nonzero():
                weight.normal_(std=0.01)
        before = predictor(histories(0, 1, frames=20))
    stepped = deepcopy(predictor)
    stepped.poses(before.joints, before.seen)[0].square().mean().backward()
    weights = [weight for weight in stepped.network.parameters() if weight.grad is not None]
    rate = 1e-3 / torch.stack([weight.grad.norm() for weight in weights]).norm().item()
    with torch.no_grad():
        for weight in weights:
            weight -= rate * weight.grad
        expected = stepped.run(before.joints, before.seen, before.velocities)[0] - before.points
    for copies in (Separate(predictor, predictor), Stacked(predictor, predictor, 1)):
        copies.reset(0)
        copies.serve(0, 7)
        poses = copies.poses([0], before.joints[None], before.seen[None])[0]
        assert copies.descend([0], poses.square().mean(), [rate]) == [True]
        with torch.inference_mode():
            found = copies.points(before, torch.tensor([7])) - before.points
        assert (found - expected).norm() < 0.02 * expected.norm()


def test_a_network_that_vmap_cannot_run_takes_turns_and_says_so(monkeypatch, caplog):
    monkeypatch.setattr(hpttp, "IN_TURN", ())
    method = new_method(predictor := new_predictor(f"{__name__}:Branching"))
    assert not method.steady
    assert "hpttp runs people in turn" in caplog.text
    assert [bool(lesson(method, predictor, stamp, [0]).any()) for stamp in range(2)] == [False, True]


@pytest.mark.usefixtures("capable_meta")
def test_batched_advice_neither_reads_the_device_nor_draws_on_the_host():
    method = new_method(predictor := new_predictor("mlp").to(META))
    history, owners = histories(0, 4).to(META), torch.zeros(4, dtype=torch.int32, device=META)
    with torch.no_grad(), OnDeviceOnly():
        assert len(method.advise(predictor(history), owners).points) == 4
    assert method.steady


@cuda
def test_a_graph_that_was_captured_before_an_update_forecasts_with_it():
    method = new_method(predictor := new_predictor().cuda())

    def advised(rows):
        prediction = predictor(rows.view(-1, 10, 13, 3))
        return [method.advise(prediction, rows.new_zeros(len(rows), dtype=torch.int32)).points - prediction.points]

    graphs = Graphs(advised, torch.device("cuda"))
    for stamp in range(3):
        expected = lesson(method, predictor, stamp, [0])[:1]
        with torch.inference_mode():
            assert_close(graphs(histories(stamp, 7)[:1].flatten(1))[0].cpu(), expected, atol=1e-4, rtol=0)
    assert expected.abs().max() > 1e-3


def test_folding_leaves_a_graph_networks_answers_and_the_original_alone():
    torch.manual_seed(0)
    network, values = GraphNetwork(5, 7, 0.1, [graph_block(5, 0.1, bias=False)]).eval(), torch.randn(3, 5, 7)
    for name, tensor in network.state_dict().items():
        if ".norm." in name and tensor.is_floating_point():
            tensor.uniform_(0.5, 2)
    with torch.no_grad():
        expected, quick = network(values), folded(network)
        assert_close(quick(values), expected)
        assert_close(network(values), expected, atol=0, rtol=0)
    assert not any(isinstance(layer, nn.BatchNorm1d) for layer in quick.modules())
