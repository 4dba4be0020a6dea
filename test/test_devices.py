"""The GPU's code. Torch's meta device, which holds no data, stands in where that can tell something."""

import numpy as np
import pytest
import torch
from test_forecaster import LEGS, assert_alike
from test_learning import Watcher, walkers
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten

from hpttp_ros import Forecaster
from hpttp_ros.forecasting.model import Model
from hpttp_ros.models.checkpoint import save_checkpoint
from hpttp_ros.models.networks.registry import NETWORKS
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.models.spec import Spec
from hpttp_ros.recordings.simulated import simulate_walkers
from hpttp_ros.settings import ForecasterSettings

META = torch.device("meta")
cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.fixture
def capable_meta():
    try:
        torch.nn.functional.one_hot(torch.zeros(1, dtype=torch.long, device=META).cummax(0).values, 2)
    except RuntimeError:
        pytest.skip("needs a newer torch, whose meta device has cummax and one_hot")


class OnDeviceOnly(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        tensors = [one for one in tree_flatten((arguments, keywords))[0] if isinstance(one, torch.Tensor)]
        assert all(one.is_meta or not one.ndim for one in tensors), f"{operation} takes a tensor from the host"
        return operation(*arguments, **(keywords or {}))


@pytest.mark.usefixtures("capable_meta")
@pytest.mark.parametrize(
    ("network", "method"),
    [("mlp", "frozen"), ("mlp", "memory"), *((name, "memory") for name in NETWORKS if name != "mlp")],
)
def test_a_forecast_can_be_captured_for_it_neither_reads_the_device_nor_draws_on_the_host(network, method, tmp_path):
    save_checkpoint(Predictor(Spec(network=network)), tmp_path / "model", {})
    model = Model(ForecasterSettings(checkpoint=str(tmp_path / "model"), personalization=method), META)
    rows = torch.zeros(4, 50 * 13 * 3 + 1, device=META)
    with torch.no_grad(), OnDeviceOnly():
        assert {len(result) for result in model.infer(rows)} == {4}


@pytest.mark.usefixtures("capable_meta")
def test_after_its_device_fails_it_answers_that_frame_from_the_cpu_with_its_memory(caplog):
    positions, failing, sound = walkers(1, 20), Watcher(device="cpu"), Watcher(device="cpu")
    for watcher in (failing, sound):
        watcher.watch(positions[:120])
        watcher.forecaster.reset()
    lost = Model(failing.forecaster.settings, META)  # nothing can be read back from it
    lost.personalization.moments = failing.forecaster.personalization.moments
    failing.forecaster.model = lost
    assert failing.error(positions[120:]) == pytest.approx(sound.error(positions[120:]), rel=0.1)
    assert failing.moments == sound.moments
    assert failing.forecaster.device.type == "cpu"
    assert failing.forecaster.device_problem.startswith("running on the CPU, since meta failed")
    assert caplog.messages == [failing.forecaster.device_problem]


@cuda
@pytest.mark.parametrize("method", ["memory", "frozen", "hpttp"])
def test_cuda_is_chosen_and_matches_the_cpu(method):
    gpu, cpu = (Forecaster("body13", personalization=method, device=device) for device in ("auto", "cpu"))
    scene = simulate_walkers(3, 6, rate=10)
    scene.positions[20:30, 0, LEGS] = scene.positions[40:45, 1] = np.nan
    for frame in scene.frames():
        for ours, theirs in zip(*(frame.show_to(one).values() for one in (gpu, cpu)), strict=True):
            assert_alike(ours, theirs, atol=0.01)
    assert (gpu.device.type, gpu.device_problem) == ("cuda", "")
