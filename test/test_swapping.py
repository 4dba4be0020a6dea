"""Another model takes over between two frames."""

import shutil
from copy import deepcopy

import numpy as np
import pytest
import torch
from diagnostic_msgs.msg import DiagnosticArray
from harness import skeletons
from numpy.testing import assert_allclose
from sensor_msgs.msg import PointCloud2
from std_srvs.srv import Trigger
from test_forecaster import POSE
from test_formats import FORMAT_1
from test_learning import RATE, Watcher, walkers

from hpttp_ros import HpttpError
from hpttp_ros.models.checkpoint import SHIPPED, load_checkpoint, save_checkpoint
from hpttp_ros.models.folder import ModelFolder
from hpttp_ros.models.predictor import Predictor
from hpttp_ros.models.spec import Spec
from hpttp_ros.personalization.memory import Memory

OTHER = FORMAT_1 / "checkpoint.safetensors"


def test_a_memory_gone_over_again_advises_as_before():
    """Also for half-hidden people, and for what arrives, or is evicted, while it is being gone over."""
    positions = walkers(3, 12)
    positions[20:60, 1, 4:7] = np.nan
    kept, swapped = Watcher(memory_size=128), Watcher(memory_size=128)
    for watcher in (kept, swapped):
        watcher.watch(positions[:64])
    successor = Memory(load_checkpoint(), 128)
    chore = torch.inference_mode()(successor.inherit)(swapped.forecaster.personalization)
    for _ in range(5):
        next(chore)
    for watcher in (kept, swapped):
        watcher.watch(positions[64:])
        watcher.forecaster.reset()
    list(chore)
    swapped.forecaster.model.personalization = successor
    assert swapped.moments == kept.moments == 128
    for ours, theirs in zip(*(one.watch(positions[:RATE])[-1] for one in (kept, swapped)), strict=True):
        assert_allclose(ours.positions, theirs.positions, atol=1e-4)
        assert_allclose(ours.path_radius, theirs.path_radius, atol=1e-4)


def test_the_new_model_answers_every_frame_and_profits_from_the_old_ones_memory():
    positions, watcher = walkers(1, 40), Watcher()
    watcher.watch(positions[: 30 * RATE])
    forecaster, steps, moments = watcher.forecaster, 0, watcher.moments
    for steps, _ in enumerate(forecaster.swapping(OTHER)):
        assert forecaster.settings.checkpoint == ""
        if steps < 4:
            assert forecaster.step(watcher.clock + steps / RATE, [POSE])[0].person == 2
    assert steps >= moments // 16
    assert forecaster.settings.checkpoint == str(OTHER)
    assert forecaster.step(watcher.clock + 4 / RATE, [POSE])[0].state == "tracked"
    watcher.clock += 10
    later = positions[30 * RATE :][: 4 * RATE]
    assert watcher.error(later) < 0.7 * Watcher(checkpoint=OTHER).error(later)


def test_a_damaged_or_mismatched_model_is_refused_and_the_old_one_runs_on(tmp_path):
    (tmp_path / "cut").write_bytes(SHIPPED.read_bytes()[:-100])
    save_checkpoint(Predictor(Spec(history_frames=25)), tmp_path / "short", {})
    watcher, positions = Watcher(), walkers(1, 3)
    for name, words in [("cut", "damaged"), ("short", "other joints or times"), ("absent", "no checkpoint")]:
        with pytest.raises(HpttpError, match=words):
            watcher.forecaster.swap(tmp_path / name)
    assert watcher.error(positions) == Watcher().error(positions)


def test_hpttp_swaps_only_to_a_model_with_its_helper_and_goes_on_adapting():
    watcher = Watcher(personalization="hpttp")
    with pytest.raises(HpttpError, match="helper"):
        watcher.forecaster.swap(OTHER)
    watcher.forecaster.swap(SHIPPED)
    watcher.watch(walkers(1, 2))
    assert [pupil.updates > 0 for pupil in watcher.forecaster.personalization.pupils.values()] == [True]


def test_the_node_follows_its_folder_and_never_misses_a_frame(ros, tmp_path):
    folder, drifting = ModelFolder(tmp_path / "models"), deepcopy(load_checkpoint())
    with torch.no_grad():
        drifting.network.decode.bias[2] += 1  # everyone rises
    first = folder.promote(drifting, None, {})
    node = ros.start_forecaster(model_folder=folder.path, personalization="frozen")
    forecasts, reports = ros.listen(PointCloud2, "forecaster/forecasts"), ros.listen(DiagnosticArray, "/diagnostics")
    publisher = ros.node.create_publisher(PointCloud2, "skeletons", 10)

    def send():
        publisher.publish(skeletons(ros.node.get_clock().now().nanoseconds / 1e9, {1: POSE}))

    def rises():
        """Sends one frame and waits for its answer, so a frame that is dropped fails the test."""
        count = len(forecasts)
        send()
        cloud = ros.wait_for(lambda: forecasts[count:])[0]
        return np.frombuffer(cloud.data, np.float32, 1, (cloud.width - 13) * cloud.point_step + 8)[0] > POSE[0, 2] + 0.1

    def model():
        rises()
        return reports and {pair.key: pair.value for pair in reports[-1].status[0].values}.get("model")

    ros.wait_for(lambda: forecasts, send, period=0.5)
    assert rises()
    assert ros.call(Trigger, "forecaster/use_shipped_model").success
    ros.wait_for(lambda: model() == "shipped" and not rises())
    folder.roll_back()
    ros.wait_for(lambda: model() == str(first) and rises())
    shutil.copy(__file__, folder.path / "site-9-00000000.safetensors")
    ros.wait_for(lambda: model() and "kept the running model" in reports[-1].status[0].message)
    assert model() == str(first)
    assert rises()
    assert "damaged" in node.output
    folder.path.rename(tmp_path / "moved")
    folder.path.symlink_to(folder.path)  # which not even root can read
    ros.wait_for(lambda: model() and "give model_folder a folder" in reports[-1].status[0].message)
