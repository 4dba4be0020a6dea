import pytest

from hpttp_ros.nodes.health import Health


@pytest.fixture
def health():
    return Health("/skeletons", timeout=1.0, now=0.0)


def answer(health, now, delay=0.01):
    health.heard(now)
    health.answered(now, delay)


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
    assert health.report(1.0)[:2] == ("WARN", "losing frames: no TF")
    assert health.report(1.2).level == "OK"
    health.heard(2.0)
    assert health.report(2.0)[:2] == ("ERROR", "blind: no TF")


@pytest.mark.parametrize(("delay", "words"), [(5.0, "5.0 s behind"), (-5.0, "5.0 s ahead of")])
def test_stamps_far_from_the_clock_blind(health, delay, words):
    answer(health, 0.5, delay)
    report = health.report(1.0)
    assert report.blind
    assert words in report.summary
