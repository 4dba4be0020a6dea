"""The published networks: their sizes, their interface, and their equations against cases worked out apart."""

import copy

import numpy as np
import pytest
import torch
from scipy.fft import dct, idct
from scipy.spatial.transform import Rotation
from scipy.special import softmax
from test_parts import H36M22, unnamed
from torch import nn
from torch.testing import assert_close

from hpttp_ros.errors import HpttpError
from hpttp_ros.models.networks.cosines import PaddedCosines
from hpttp_ros.models.networks.distances import mean_distance
from hpttp_ros.models.networks.graph import GraphConv
from hpttp_ros.models.networks.gsps import LATENT_SIZE, Gsps
from hpttp_ros.models.networks.hisrep import Encoder, HisRep
from hpttp_ros.models.networks.layers import FlatNorm, dropout, tanh
from hpttp_ros.models.networks.ltd import Ltd
from hpttp_ros.models.networks.msrgcn import MsrGcn
from hpttp_ros.models.networks.pgbig import Pgbig, SpaceTime, stage_targets
from hpttp_ros.models.networks.ressup import ResSup
from hpttp_ros.models.networks.simlpe import Simlpe
from hpttp_ros.models.networks.spgsn import BandAttention, PartFusion, Scattering, Spgsn
from hpttp_ros.models.spec import Spec
from hpttp_ros.skeleton.layouts import BODY13, LAYOUTS

SMALL = Spec(unnamed(5), history_frames=21, pose_frames=12, parents=(-1, 0, 0, 1, 2), rooted=True)
FEATURES = {
    ResSup: (1024, 1),
    Ltd: (15, 256),
    HisRep: (15, 256),
    MsrGcn: (15, 64),
    Pgbig: (5, 16 * 2 * 33),
    Spgsn: (15, 256),
    Simlpe: (15, 21),
}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="module", params=FEATURES)
def untrained(request):
    torch.manual_seed(0)
    return request.param(SMALL)


@pytest.fixture
def network(untrained):
    return copy.deepcopy(untrained)


def motion(count, spec=SMALL):
    """Random walks as (joints, seen, future)."""
    size = len(spec.joint_names)
    steps = 0.01 * torch.randn(count, spec.history_frames + spec.pose_frames, size, 3)
    joints, future = (0.3 * torch.randn(count, 1, size, 3) + steps.cumsum(dim=1)).tensor_split([spec.history_frames], 1)
    return joints, torch.ones(joints.shape[:3]), future


def plain(tensor):
    return tensor.detach().double().numpy()


def affine(linear, values):
    return values @ plain(linear.weight).T + (0 if linear.bias is None else plain(linear.bias))


def agree(tensor, expected, tolerance=1e-5):
    np.testing.assert_allclose(plain(tensor), expected, rtol=tolerance, atol=tolerance)


def silence(*modules):
    for module in modules:
        for parameter in module.parameters():
            nn.init.zeros_(parameter)


@pytest.mark.parametrize(
    ("kind", "names", "history_frames", "count"),
    [
        (ResSup, H36M22, 50, 3_422_274),
        (Ltd, H36M22, 10, 2_555_275),
        (Ltd, LAYOUTS["h36m17"], 25, 2_325_340),
        (HisRep, H36M22, 50, 3_415_952),
        (MsrGcn, H36M22, 10, 6_298_185),
        (Pgbig, H36M22, 10, 1_449_116),
        (Spgsn, H36M22, 10, 5_582_530),
        (Simlpe, H36M22, 50, 137_580),
        (lambda spec: Gsps(spec, 0.05), LAYOUTS["h36m17"][1:], 25, 1_298_108),
    ],
)
def test_parameter_counts_are_the_published_ones(kind, names, history_frames, count):
    network = kind(Spec(names, history_frames=history_frames, rooted=True))
    assert sum(parameter.numel() for parameter in network.parameters()) == count


def test_a_forecast_is_repeatable_differentiable_and_its_own(network):
    joints, seen, _ = motion(2)
    future, features = network.eval()(joints[:1], seen[:1])
    assert future.shape == (1, 12, 5, 3) and features.shape == (1, *FEATURES[type(network)])
    assert torch.equal(network(joints[:1], seen[:1])[0], future)
    assert_close(network(joints, seen)[0][:1], future, rtol=1e-4, atol=1e-4)
    future.sum().backward()
    gradients = torch.cat([each.grad.flatten() for each in network.parameters() if each.grad is not None])
    assert gradients.isfinite().all() and gradients.any()


def test_the_state_dictionary_holds_all_that_was_learned(network):
    joints, seen, future = motion(4)
    if hasattr(network, "fit_scale"):
        network.fit_scale(joints, future)
    network.loss(joints, seen, future)
    restored = type(network)(SMALL)
    restored.load_state_dict(network.state_dict())
    assert torch.equal(restored.eval()(joints, seen)[0], network.eval()(joints, seen)[0])


def test_mixed_precision_trains_every_weight_despite_gaps_in_the_truth(network):
    joints, seen, future = motion(4)
    future[0], future[1, 0, 2], future[2, 5:, 1] = torch.nan, torch.nan, torch.nan
    torch.manual_seed(1)
    exact = network.loss(joints, seen, future)
    torch.manual_seed(1)
    with torch.autocast("cpu", torch.bfloat16):
        loss = network.loss(joints, seen, future)
    loss.backward()
    assert_close(loss, exact, rtol=0.03, atol=0)
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())


@pytest.mark.parametrize("kind", FEATURES)
def test_the_shortest_windows_work(kind):
    spec = Spec(BODY13, history_frames={HisRep: 20, Simlpe: 10}.get(kind, 1), pose_frames=1)
    network, (joints, seen, future) = kind(spec), motion(2, spec)
    assert network(joints, seen)[0].shape == future.shape
    assert network.loss(joints, seen, future).isfinite()


@pytest.mark.parametrize(("kind", "least"), [(HisRep, 20), (Simlpe, 10), (lambda spec: Gsps(spec, 0.05), 10)])
def test_too_short_a_history_is_explained(kind, least):
    with pytest.raises(HpttpError, match=f"history_frames of at least {least}, but it is {least - 1}"):
        kind(Spec(history_frames=least - 1))


@pytest.mark.parametrize("kind", [ResSup, Ltd, HisRep, MsrGcn, Spgsn, Simlpe])
def test_without_a_correction_the_pose_freezes_even_in_mixed_precision(kind):
    spec = Spec(history_frames=20, pose_frames=11)
    network, (joints, seen, future) = kind(spec).eval(), motion(2, spec)
    if kind is not Simlpe:  # which starts that way
        silence(*(module for name, module in network.named_modules() if name.endswith("read_out")))
    with torch.autocast("cpu", torch.bfloat16):
        assert_close(network(joints, seen)[0], joints[:, -1:].expand_as(future))


@pytest.mark.parametrize(
    ("kind", "expected"),
    [(Ltd, 50 * 12 / 33), (Spgsn, 50 * 12 / 33), (HisRep, 50 / 2), (MsrGcn, 4 * 50 * 12 / 33), (Simlpe, 0.05)],
)
def test_losses_have_their_published_units_and_frames(kind, expected):
    network, (joints, seen, _) = kind(SMALL), motion(2)
    silence(network)
    future = (joints[:, -1:] + torch.tensor([0.03, 0, 0.04])).expand(-1, 12, -1, -1)
    assert network.loss(joints, seen, future).item() == pytest.approx(expected, rel=1e-3)


def test_mean_distance_leaves_out_unknown_truth_but_not_a_broken_forecast():
    forecast = torch.zeros(3, 3, requires_grad=True)
    truth = torch.tensor([[3, 4, 0], [0, 0, 0], [torch.nan, 1, 1]])
    distance = mean_distance(forecast, truth)
    distance.backward()
    agree(distance, 2.5)
    agree(forecast.grad, [[-0.3, -0.4, 0], [0, 0, 0], [0, 0, 0]])
    assert mean_distance(forecast, truth * torch.nan) == 0
    assert mean_distance(forecast * torch.nan, truth).isnan()


def test_the_padded_transform_is_scipys_in_millimetres():
    cosines, joints = PaddedCosines(4, 3), torch.randn(1, 4, 2, 3)
    padded = plain(joints)[:, [0, 1, 2, 3, 3, 3, 3]]
    agree(cosines.encode(joints) / 1000, dct(padded.reshape(1, 7, 6).transpose(0, 2, 1), norm="ortho"))
    agree(cosines.decode(cosines.encode(joints)), padded)


def test_the_quick_layers_equal_pytorchs():
    values = 3 * torch.randn(8, 3, 4)
    assert_close(tanh(values), values.tanh())
    ours, theirs = FlatNorm(12), nn.BatchNorm1d(12)
    for parameter in ours.parameters():
        nn.init.normal_(parameter)
    theirs.load_state_dict(ours.state_dict())
    for training in (True, False):
        assert_close(ours.train(training)(values).flatten(1), theirs.train(training)(values.flatten(1)))


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_everywhere_and_keeps_the_mean(rate):
    dropped = dropout(torch.ones(50_001, 4), rate, training=True)
    agree((dropped == 0).float().mean(dim=0), [rate] * 4, 0.01)
    agree(dropped.unique(), [0, 1 / (1 - rate)])


def test_a_graph_convolution_mixes_nodes_and_features():
    layer, values = GraphConv(3, 4, 2), torch.randn(2, 3, 4)
    agree(layer(values), plain(layer.adjacency) @ plain(values) @ plain(layer.weight) + plain(layer.bias))


def test_ressup_feeds_on_its_own_forecasts_in_standard_units():
    spec = Spec(unnamed(2), history_frames=3, pose_frames=2, rooted=True)
    network, (joints, seen, future) = ResSup(spec), motion(4, spec)
    network.fit_scale(joints, future)
    mean, deviation = plain(joints).mean(axis=(0, 1)), plain(joints).std(axis=(0, 1))
    poses, states = list(((plain(joints) - mean) / deviation).reshape(4, 3, 6).swapaxes(0, 1)), [None]
    for frame in range(4):
        states.append(network.cell(torch.tensor(poses[frame]).float(), states[-1]))
        if frame >= 2:
            poses.append(poses[frame] + affine(network.read_out, plain(states[-1])))
    expected = np.stack(poses[3:], axis=1).reshape(4, 2, 2, 3) * deviation + mean
    forecast, features = network(joints, seen)
    agree(forecast, expected)
    agree(features[..., 0], plain(states[3]))
    agree(network.loss(joints, seen, future), np.mean(((expected - plain(future)) / deviation) ** 2))


def test_hisreps_encoder_is_two_temporal_convolutions():
    encoder, joints = Encoder(6), torch.randn(2, 12, 2, 3)
    hidden = torch.conv1d(joints.flatten(2).mT, encoder.first.weight.view(256, 6, 6)).relu()
    assert_close(encoder(joints), torch.conv1d(hidden, encoder.second.weight.view(256, 256, 5)).relu().mT)


def test_hisrep_weights_runs_by_their_share_of_the_scores_and_rolls_forward():
    network, (joints, seen, _) = HisRep(SMALL).eval(), motion(1)
    tracks = plain(joints).reshape(21, 15).T
    context = network.context(joints, torch.tensor([[[1.0, 0], [1, 1]]]), torch.tensor([[[1.0, 2]]]))
    agree(context[0] / 1000, dct(tracks[:, :20], norm="ortho") / 4 + dct(tracks[:, 1:], norm="ortho") * 3 / 4)
    future = network(joints, seen)[0]
    assert_close(network(torch.cat([joints, future[:, :10]], dim=1), seen)[0][:, :2], future[:, 10:])


def test_msrgcn_pools_scale_by_scale_and_drops_incomplete_groups():
    network = MsrGcn(Spec(H36M22, history_frames=2, pose_frames=2, rooted=True))
    poses = torch.arange(22.0)[:, None].repeat(1, 1, 1, 3)
    poses[:, :, 21] = torch.nan
    twelve = [0, 2, 4, 6, 8.5, 10.5, 12, 13, 15, 17, 18, np.nan]
    seven, four = [1, 5, 9.5, 12.5, 14, 17.5, np.nan], [5.25, 7.25, 13.25, np.nan]
    agree(network.pooled(poses)[0, 0, 22:, 0], twelve + seven + four)
    still = torch.tensor([-0.5, 0, 1.0]).expand(1, 2, 22, 3)  # over four frames, coefficients from -1000 to 2000 mm
    network.fit_scale(still, still)
    agree(torch.stack([network.centre, network.half_range]), [500, 1500])


def test_pgbig_mixes_joints_channels_and_coefficients():
    layer, values = SpaceTime(2, 3, 4, 5), torch.randn(2, 2, 3, 5)
    mixed = np.einsum("kj,dc,lm,bjcl->bkdm", *map(plain, (layer.adjacency, layer.channels, layer.weight, values)))
    agree(layer(values), mixed + plain(layer.bias))


def test_pgbigs_targets_are_repeated_running_means_that_skip_gaps():
    targets = stage_targets(torch.tensor([[torch.nan, 0, 8, torch.nan, 16]]))
    expected = [[np.nan, 0, second, np.nan, third] for second, third in [(1, 2), (2, 4), (4, 8), (8, 16)]]
    agree(torch.cat(targets), expected)


def test_pgbigs_loss_is_the_mean_over_stages_in_millimetres():
    spec = Spec(unnamed(1), history_frames=1, pose_frames=2, rooted=True)
    network, future = Pgbig(spec), torch.tensor([[0, 0, 0], [0.8, 0, 0]]).view(1, 2, 1, 3)
    silence(network)
    loss = network.eval().loss(torch.zeros(1, 1, 1, 3), torch.ones(1, 1, 1), future)
    agree(loss, (100 + 200 + 400 + 800) / 4 / 3, 1e-4)


def test_spgsn_scatters_the_body_and_each_part_on_its_own_graph():
    layer, values = Scattering([2, 3], 4).eval(), torch.randn(2, 5, 4)
    layer.tuning.data = torch.tensor([0.2, 0.3])
    for bands, adjacency, nodes in zip(layer(values), layer.adjacencies, np.s_[:, :2, 2:], strict=True):
        part, graph, identity = plain(values)[:, nodes], 0.4 * plain(adjacency), np.eye(len(adjacency))
        wavelet = 1.2 * identity - 0.7 * (identity + graph / (np.linalg.norm(graph) + 1e-3)) / 2
        agree(bands[..., :4], graph @ affine(layer.direct, part))
        agree(bands[..., 4:], wavelet @ affine(layer.outer, np.tanh(wavelet @ affine(layer.inner, part))))


def test_spgsn_trains_on_a_random_two_fifths_of_its_edges():
    layer = Scattering([50, 50], 1)
    silence(layer.direct)
    nn.init.ones_(layer.direct.bias)
    nn.init.ones_(layer.adjacencies[0])
    edges = layer(torch.zeros(1, 100, 1))[0][..., 0]
    assert edges.mean().item() == pytest.approx(40, abs=2) and edges.std() > 2


def test_spgsns_parts_attend_to_each_other_in_turn():
    def embed(layers, bands):
        return affine(layers[2], affine(layers[0], (bands[:, :4] + bands[:, 4:]) / 2).clip(min=0))

    layer, lower, upper = PartFusion(4), torch.randn(2, 8), torch.randn(3, 8)
    affinity = embed(layer.upper, plain(upper)) @ embed(layer.lower, plain(lower)).T
    new_lower = plain(lower) + softmax(affinity.T, axis=1) @ plain(upper)
    new_upper = plain(upper) + softmax(affinity, axis=1) @ new_lower
    agree(layer(lower[None], upper[None])[0], np.vstack([new_lower, new_upper]))


def test_spgsn_averages_its_bands_under_attention():
    layer, bands = BandAttention(4), torch.randn(2, 3, 4)
    embedded = affine(layer.embed, plain(bands))
    hidden = np.tanh(affine(layer.key, embedded) + affine(layer.query, embedded.mean(axis=0).clip(min=0)))
    attention = softmax(affine(layer.score, hidden), axis=0)
    agree(layer(torch.cat(list(bands), dim=1)[None])[0], (plain(bands) * (1 + 0.1 * attention)).mean(axis=0))


def test_simlpes_loss_adds_the_error_of_each_step():
    joints, seen, _ = motion(1)
    future = joints[:, -1:] + torch.arange(1, 13).view(1, 12, 1, 1) * torch.tensor([0.01, 0, 0])
    agree(Simlpe(SMALL).loss(joints, seen, future), 0.055 + 0.01)


def test_simlpe_gives_the_released_weights_forecasts_in_other_axes():
    shapes = {"fc0.fc.weight": (21, 21), "fc0.fc.bias": (21,), "norm0.alpha": (1, 15, 1), "norm0.beta": (1, 15, 1)}
    blocks = [{name: 0.1 * torch.randn(shape) for name, shape in shapes.items()} for _ in range(48)]
    first, last, axes = nn.Linear(15, 15), nn.Linear(15, 15), Rotation.from_rotvec([0.3, -1, 2]).as_matrix()
    state = first.state_dict(prefix="motion_fc_in.") | last.state_dict(prefix="motion_fc_out.")
    for index, block in enumerate(blocks):
        state |= {f"motion_transformer.transformer.{index}.{name}": values for name, values in block.items()}
    network, (joints, seen, _) = Simlpe(SMALL), motion(1)
    network.load_official(state, axes)

    poses = (plain(joints) @ axes.T).reshape(21, 15)
    for _ in range(2):
        hidden = affine(first, dct(poses[-21:], axis=0, norm="ortho")).T
        for weight, bias, gain, shift in (map(plain, block.values()) for block in blocks):
            mixed = hidden @ weight.T + bias
            hidden = hidden + (mixed - mixed.mean(axis=0)) / np.sqrt(mixed.var(axis=0) + 1e-5) * gain[0] + shift[0]
        poses = np.vstack([poses, poses[-1] + idct(affine(last, hidden.T), axis=0, norm="ortho")[:10]])
    agree(network(joints, seen)[0][0], poses[21:33].reshape(12, 5, 3) @ axes, 1e-3)
    with pytest.raises(HpttpError, match="need 22 joints and history_frames of 50"):
        Simlpe(Spec()).load_official(state, axes)


def test_gsps_varies_the_legs_first_and_can_learn_from_the_start():
    spec = Spec(history_frames=12)
    generator, joints, latents = Gsps(spec, 0.05), motion(2, spec)[0], torch.randn(2, 3, 2, LATENT_SIZE)
    with torch.autocast("cpu", torch.bfloat16):
        variants = generator(joints, latents)
    assert variants.shape == (2, 3, 12, 13, 3) and variants.std(dim=1).mean() > 0.002
    variants.var(dim=1).sum().backward()
    assert all(graph.embed.linear.weight.grad.any() for graph in generator.graphs)
    latents[:, :, 0] = latents[:, :1, 0]
    spread = generator.eval()(joints, latents).std(dim=1).amax(dim=(0, 1, 3))
    assert (spread < 1e-6).tolist() == [name.endswith(("hip", "knee", "ankle")) for name in BODY13]


def test_gsps_stays_smooth_and_within_its_cap_however_hard_it_pushes():
    generator, joints = Gsps(SMALL, 0.05), motion(2)[0]
    for graph in generator.graphs:
        graph.read_out.weight.data *= 1000
    change = plain(generator(joints, torch.randn(2, 3, 2, LATENT_SIZE)) - joints[:, None])
    assert np.abs(change).max() == pytest.approx(0.05, abs=1e-6)
    assert np.abs(dct(change, axis=2, norm="ortho")[:, :, 10:]).max() < 1e-6
