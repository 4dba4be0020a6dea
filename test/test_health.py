import pytest

from hpttp_ros.nodes.health import Health


@pytest.fixture
def health():
    return Health("/skeletons", timeout=1.0, now=0.0)


def answer(health, now, delay=0.01, stamp=None):
    health.heard(now)
    health.answered(now, stamp or now - delay, delay)


def test_rate_and_delay_cover_the_time_since_the_last_report(health):
    for now, delay in [(0.5, 0.01), (1.0, 0.5), (1.5, 0.03)]:
        answer(health, now, delay)
    assert health.report(2.0) == ("OK", "forecasting", 1.5, 0.03)
    assert health.report(2.4) == ("OK", "forecasting", 0.0, None)


def test_a_tracker_that_falls_silent_blinds(health):
    answer(health, 1.0)
    report = health.report(2.1)
    assert report.blind
    assert "nothing arrives on /skeletons" in report.summary


def test_some_lost_frames_warn_once_and_all_of_them_blind(health):
    answer(health, 0.5)
    health.lose(2, "no TF")
    assert health.report(1.0)[:2] == ("WARN", "no TF")
    assert health.report(1.2).level == "OK"
    health.heard(2.0)
    assert health.report(2.0)[:2] == ("ERROR", "blind: no TF")


@pytest.mark.parametrize(("delay", "words"), [(5.0, "5.0 s behind"), (-5.0, "5.0 s ahead of")])
def test_stamps_far_from_the_clock_blind(health, delay, words):
    answer(health, 0.5, delay)
    report = health.report(1.0)
    assert report.blind
    assert words in report.summary


@pytest.mark.parametrize("clock_runs", [True, False])
def test_frozen_stamps_blind_under_one_name_until_they_move(health, clock_runs):
    causes = []
    for now in (0.1, 0.5, 1.0, 1.5, 2.0):
        answer(health, now, delay=0.2 + now * clock_runs, stamp=100.0)
        causes.append(health.blindness(now).partition(":")[0])
    assert (causes[0], set(causes)) == ("", {"", "the stamps are frozen"})
    answer(health, 2.1)
    assert not health.blindness(2.1)


def test_the_problems_of_the_inputs_and_the_forecaster_are_shown(health):
    health.heard(float("-inf"), 0, "it carries images")
    assert health.report(0.5).summary == "blind: nothing arrives on /skeletons: it carries images"
    answer(health, 1.0)
    health.heard(1.0, 0, "stamps are zero")
    assert health.report(1.0, "check the units")[:2] == ("WARN", "stamps are zero; check the units")
