"""Every network from training to a live forecast, under each personalization."""

import os
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from harness import PATIENCE
from recorded import save_clip

from hpttp_ros import Forecaster, HpttpError
from hpttp_ros.cli.main import main
from hpttp_ros.messages.cloud import positions_of
from hpttp_ros.models.networks.registry import NETWORKS
from hpttp_ros.nodes.player import play_in_lockstep
from hpttp_ros.recordings.simulated import simulate_walkers

OWN = "own_network:OwnNetwork"
BRIEF = "--steps 1 --batch-size 2 --history-frames 20 --implicit-views 0 --explicit-views 1 --helper-steps 1"
WALKER = simulate_walkers(people=1, seconds=1.6, rate=5)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The checkpoint of a network, trained for one step when it is first asked for."""
    folder, walkers = tmp_path_factory.mktemp("trained"), simulate_walkers(people=2, seconds=4.0, rate=5)
    clip = save_clip(folder / "ada/walk.npz", walkers.stamps, walkers.positions[:, 0])
    held_out = save_clip(folder / "bob/walk.npz", walkers.stamps[:8], walkers.positions[:8, 1])

    def trained(network):
        if not (path := folder / network.replace(":", ".")).exists():
            flags = f"{BRIEF} --helper-batch-size 2 --network {network}".split()
            assert main(["train", str(clip), "--validation", str(held_out), "--output", str(path), *flags]) == 0
        return path

    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(examples := Path(__file__).parents[1] / "examples")
        patch.setenv("PYTHONPATH", str(examples), prepend=os.pathsep)
        patch.setattr("hpttp_ros.training.predictor.SAMPLE_BATCHES", 1)
        patch.setattr("hpttp_ros.training.predictor.SAMPLE_SIZE", 2)
        yield trained


def last_forecast(**settings):
    forecaster = Forecaster("body13", **settings)
    return [frame.show_to(forecaster)[1] for frame in WALKER.frames()][-1]


@pytest.mark.parametrize("network", [*NETWORKS, OWN])
def test_it_trains_and_then_forecasts_under_each_personalization(trained, network):
    settings = {"checkpoint": trained(network), "network": OWN if network == OWN else ""}
    forecasts = [last_forecast(personalization=name, **settings) for name in ("memory", "frozen", "hpttp")]
    for forecast in forecasts:
        assert all(np.isfinite(part).all() for part in (forecast.positions, forecast.path, forecast.radius))
    assert not any(np.array_equal(one.positions, other.positions) for one, other in pairwise(forecasts))


def test_the_node_gives_the_offline_forecast_with_a_published_network_and_hpttp(trained, ros):
    settings = {"checkpoint": trained("ltd"), "personalization": "hpttp", "hpttp_rate": 1.0}
    ros.start_forecaster(**settings)
    *_, (_, poses, _) = play_in_lockstep(WALKER.frames(), WALKER.joint_names, timeout=PATIENCE)
    adapted, frozen = (last_forecast(**settings | {"personalization": name}) for name in ("hpttp", "frozen"))
    misses = [np.abs(positions_of(poses) - one.positions.reshape(-1, 3)).max() for one in (adapted, frozen)]
    assert misses[0] < misses[1] / 10


def test_a_checkpoint_causes_no_import_unless_the_setting_names_its_network(trained, monkeypatch):
    checkpoint = trained(OWN)
    monkeypatch.delitem(sys.modules, "own_network")
    for network in ("", "mlp", "own_network:Another"):
        with pytest.raises(HpttpError, match=f"holds the network {OWN}: if you trust that code, set network to it"):
            Forecaster("body13", checkpoint=checkpoint, network=network)
    tuning = ["train", "unread.npz", "--fine-tune", str(checkpoint), "--output", str(checkpoint.with_name("tuned"))]
    assert main(tuning) == 1
    assert "own_network" not in sys.modules
    Forecaster("body13", checkpoint=checkpoint, network=OWN)
    assert "own_network" in sys.modules
