"""What makes a CPU quick changes no forecast."""

import gc
import weakref

import numpy as np
import pytest
import torch
from test_forecaster import LEGS, assert_alike
from torch.testing import assert_close

from hpttp_ros import Forecaster
from hpttp_ros.models.checkpoint import load_checkpoint, save_checkpoint
from hpttp_ros.models.packing import packed
from hpttp_ros.recordings.simulated import simulate_walkers

WALKERS = simulate_walkers(3, 6, rate=8)


def histories(rows, hidden):
    joints = simulate_walkers(rows, 2.1, rate=25).positions[:50].swapaxes(0, 1)
    joints[0, 10 : 10 + hidden, LEGS] = np.nan
    return torch.tensor(joints - joints[:, -1:, :1], dtype=torch.float32)


@torch.inference_mode()
def test_the_packed_predictor_answers_any_number_of_rows_as_the_plain_one_does():
    quick = packed(plain := load_checkpoint())
    for history in (histories(rows, hidden) for rows in (1, 5) for hidden in (0, 40)):
        assert_close(quick(history), plain(history), atol=1e-4, rtol=0)


@torch.inference_mode()
def test_mirroring_the_shipped_networks_inputs_is_mirroring_the_motion():
    predictor = load_checkpoint()
    joints, seen, *_ = predictor.window(histories(3, 40).index_fill(2, torch.tensor(2), torch.nan))
    expected = predictor.mirror.both_ways(predictor.network, joints, seen)
    assert_close(predictor.network.with_mirror(joints, seen), expected, atol=1e-4, rtol=1e-4)


def test_with_a_torch_that_cannot_trace_the_memory_learns_and_advises_alike(monkeypatch):
    forecasters = [Forecaster("body13", device="cpu")]
    monkeypatch.delattr(torch.jit, "trace")
    forecasters.append(Forecaster("body13", device="cpu"))
    for frame in WALKERS.frames():
        for pair in zip(*(frame.show_to(one).values() for one in forecasters), strict=True):
            assert_alike(*pair, atol=1e-4)
    assert len(forecasters[0].personalization) > 24


def test_a_checkpoint_that_is_written_over_is_read_again(tmp_path):
    predictor, heights = load_checkpoint(), []
    for _ in range(2):
        save_checkpoint(predictor, tmp_path / "model", {})
        heights.append(Forecaster("body13", checkpoint=tmp_path / "model").step(0, WALKERS.positions[0])[0].positions)
        predictor.network.decode.bias.data[2] += 1  # everyone rises
    assert (heights[1] - heights[0])[-1, :, 2].min() > 0.1


@pytest.mark.parametrize("method", ["memory", "hpttp"])
def test_what_a_forecaster_has_learned_goes_with_it_and_need_not_wait_for_the_collector(method):
    gc.disable()
    try:
        learned = Forecaster("body13", personalization=method).personalization
        held = weakref.ref(learned._index.tables[2] if method == "memory" else learned)
        del learned
        assert held() is None
    finally:
        gc.enable()


def test_a_callers_autocast_changes_no_forecast_then_or_later():
    def last_forecast():
        forecaster = Forecaster("body13", device="cpu", memory_size=77)  # a size that nothing has traced before
        return [frame.show_to(forecaster) for frame in list(WALKERS.frames())[:12]][-1][1]

    with torch.autocast("cpu"):
        within = last_forecast()
    assert_alike(within, last_forecast(), atol=1e-6)
