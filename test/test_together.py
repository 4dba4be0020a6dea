"""The evaluator's quick way through a recording, and learning between frames, change no forecast."""

import numpy as np
import pytest
from test_forecaster import LEGS, assert_alike

from hpttp_ros import Forecaster
from hpttp_ros.evaluation.together import Together
from hpttp_ros.recordings.simulated import simulate_walkers

METHODS = {name: {"personalization": name} for name in ("frozen", "memory", "hpttp")} | {"few": {"max_people": 1}}


def eventful_frames():
    scene = simulate_walkers(2, 8, rate=20)
    scene.positions[30:50, 0, LEGS] = scene.positions[60:70, 1] = scene.positions[75:78] = np.nan
    frames = list(scene.frames())
    frames[85] = frames[85]._replace(turning=True)
    frames[100] = frames[100]._replace(stamp=frames[97].stamp)  # late, so skipped
    frames[140] = frames[140]._replace(stamp=np.nan, jumped=True)
    frames[120] = frames[120]._replace(jumped=True)
    return frames + frames[:30]  # the clock goes back


def forecasters():
    return {name: Forecaster("body13", device="cpu", **settings) for name, settings in METHODS.items()}


def assert_same_answer(ours, theirs, atol):
    assert [(key, one.state) for key, one in ours.items()] == [(key, one.state) for key, one in theirs.items()]
    for key in ours:
        assert_alike(ours[key], theirs[key], atol=atol)


@pytest.fixture(scope="module")
def stepped():
    alone = forecasters()
    return [{name: frame.show_to(one) for name, one in alone.items()} for frame in eventful_frames()]


def test_forecasters_that_are_shown_a_recording_together_answer_as_they_do_frame_by_frame(stepped):
    for (_, answers), expected in zip(Together(forecasters()).answer(eventful_frames()), stepped, strict=True):
        for name in METHODS:
            assert_same_answer(answers[name], expected[name], atol=1e-3)


def test_studying_after_a_frame_learns_sooner_but_changes_no_forecast(stepped):
    forecaster, gains = Forecaster("body13", device="cpu"), []
    for frame, expected in zip(eventful_frames(), stepped, strict=True):
        assert_same_answer(frame.show_to(forecaster), expected["memory"], atol=0)
        before = len(forecaster.personalization)
        forecaster.study()
        gains.append(len(forecaster.personalization) - before)
    assert sum(gains) > 0.8 * len(forecaster.personalization)


def test_a_swap_loses_no_lesson_that_studying_would_have_kept():
    counts = []
    for studies in (False, True):
        forecaster = Forecaster("body13", device="cpu")
        for frame in simulate_walkers(1, 2, rate=8).frames():
            frame.show_to(forecaster)
            if studies:
                forecaster.study()
        forecaster.swap("")
        counts.append(len(forecaster.personalization))
    assert counts[0] == counts[1] > 0
