import json

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from hpttp_ros import Forecaster, HpttpError
from hpttp_ros.models.checkpoint import SHIPPED, load_checkpoint, save_checkpoint
from hpttp_ros.recordings.simulated import simulate_straight_walk


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


def write_variant(path, change=lambda weights: weights, **changes):
    """The shipped checkpoint, with other weights or another description."""
    with safe_open(SHIPPED, framework="pt") as file:
        description = json.loads(file.metadata()["hpttp_ros"])
    save_file(change(load_file(SHIPPED)), path, {"hpttp_ros": json.dumps(description | changes)})


def write_scaled(path, factor):
    predictor = load_checkpoint()
    for weight in predictor.parameters():
        weight.data *= factor
    save_checkpoint(predictor, path, {})


def forecast_with(**settings):
    forecaster = Forecaster("body13", **settings)
    for frame in simulate_straight_walk(1.0, 0.2).frames():
        forecast = frame.show_to(forecaster)[1]
    return forecast.positions


def assert_refused(path, words):
    with pytest.raises(HpttpError, match=words) as error:
        Forecaster("body13", checkpoint=path)
    assert str(path) in str(error.value)
    assert "\n" not in str(error.value)


def test_the_shipped_weights_are_small():
    assert SHIPPED.stat().st_size < 10e6


def test_the_named_checkpoint_is_the_one_that_forecasts(path):
    write_scaled(path, 1)
    np.testing.assert_array_equal(forecast_with(checkpoint=path), forecast_with())
    write_scaled(path, 0.5)
    assert np.abs(forecast_with(checkpoint=str(path)) - forecast_with()).max() > 0.01


def test_a_missing_checkpoint(path):
    assert_refused(path, "there is no checkpoint.*hpttp train")
    assert_refused(path.parent, "there is no checkpoint.*hpttp train")


@pytest.mark.parametrize("kept", [0, 5, 100, 100_000, -1])
def test_a_truncated_checkpoint(path, kept):
    path.write_bytes(SHIPPED.read_bytes()[:kept])
    assert_refused(path, "damaged.*copy it again")


def test_a_checkpoint_with_a_hole_in_its_weights(path):
    data = bytearray(SHIPPED.read_bytes())
    start = len(data) // 2
    data[start : start + 200_000] = bytes(200_000)
    path.write_bytes(data)
    assert_refused(path, "damaged.*copy it again")


def test_a_checkpoint_with_weights_that_are_not_finite(path):
    write_scaled(path, np.nan)
    assert_refused(path, "copy it again")


def test_a_checkpoint_that_lacks_a_weight(path):
    write_variant(path, lambda weights: dict(list(weights.items())[1:]))
    assert_refused(path, "again")


@pytest.mark.parametrize("spec", [None, {"joint_names": ["left_hip", "right_hip"]}])
def test_a_checkpoint_that_describes_another_model(path, spec):
    write_variant(path, spec=spec)
    assert_refused(path, "again")


@pytest.mark.parametrize("save", [torch.save, save_file])
def test_another_programs_weights(path, save):
    save({"weight": torch.ones(3)}, path)
    assert_refused(path, "not a checkpoint.*hpttp train")


def test_another_kind_of_our_own_files(path):
    write_variant(path, kind="profile")
    assert_refused(path, "is a profile, not a checkpoint.*hpttp train")


def test_a_checkpoint_from_a_newer_version(path):
    write_variant(path, format_version=1000)
    assert_refused(path, "newer hpttp_ros: upgrade")
