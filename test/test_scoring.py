"""Scores of bodies that glide along known curves, against answers worked out on paper."""

import weakref

import numpy as np
import pytest

from hpttp_ros.errors import HpttpError
from hpttp_ros.evaluation.appearances import Step
from hpttp_ros.evaluation.published import published_steps
from hpttp_ros.evaluation.scoring import Scores
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.messages.forecasts import path_points, pose_points
from hpttp_ros.messages.frame import Frame
from hpttp_ros.recordings.simulated import simulate_straight_walk
from hpttp_ros.skeleton.anatomy import hips
from hpttp_ros.skeleton.layouts import BODY13

RECORDING = simulate_straight_walk(1.3, 1)  # lends its name and joints
POSE, START, RATE = RECORDING.positions[3, 0], 1.8e9, 25


def glide(seconds, along):
    """Frames of one person at x = along(t)."""
    times = np.arange(round(seconds * RATE) + 1) / RATE
    return [Frame(START + time, {1: POSE + np.array([along(time), 0, 0])}) for time in times]


def straight_on(stamp, pose, speed, radius=0.0, person=1):
    """On timelines that include few of the scored horizons."""
    times, path_times = np.array([0, 0.3, 1.1]), np.array([0, 3.0])
    positions = pose + np.outer(times, [speed, 0, 0])[:, None]
    path = pose[hips(BODY13), :2].mean(axis=0) + np.outer(path_times, [speed, 0])
    radii, path_radii = np.full((3, 13), radius), np.full(2, radius)
    return Forecast(
        person, "tracked", BODY13, pose, stamp + times, positions, radii, stamp + path_times, path, path_radii
    )


def summary_of(steps):
    scores = Scores(BODY13)
    scores.add(RECORDING, steps)
    return scores.summary()


def baselines_on(frames):
    return summary_of(Step(frame, {}) for frame in frames)


def test_baselines_on_steady_acceleration():
    # With x = a t^2 / 2, a velocity taken over the last s seconds misses by a h (h + s) / 2 at the horizon h.
    summary = baselines_on(glide(40, lambda t: 0.1 * t**2 / 2))
    for method, span in (("constant_velocity", 0.2), ("smoothed_velocity", 1.0)):
        means = summary["methods"][method]
        for metric in ("mpjpe_mm", "path_error_mm"):
            expected = {ms: 100 * int(ms) / 1000 * (int(ms) / 1000 + span) / 2 for ms in means[metric]}
            assert means[metric] == pytest.approx(expected, abs=0.1)
        assert means["p_mpjpe_mm"]["1000"] == means["mpble_mm"]["1000"] == 0
    assert summary["forecasts"] == 38 * RATE + 1  # each frame from 1 s to 39 s, once
    # The speed over the last second is 0.1 (t - 0.5), which reaches 0.2 at 2.5 s and 0.8 at 8.5 s.
    counts = {speed: group["forecasts"] for speed, group in summary["by_speed"].items()}
    assert counts == {"standing": 38, "slow": 150, "walking": 763}


def test_a_long_recording_is_scored_whole_but_not_held_whole():
    alive, most = weakref.WeakValueDictionary(), 0

    def steps():
        nonlocal most
        for frame in glide(100, lambda t: np.sin(t) * t / 20):
            alive[frame.stamp] = forecast = straight_on(frame.stamp, frame.people[1], 0.0)
            most = max(most, len(alive))
            yield Step(frame, {"still": {1: forecast}})

    errors = summary_of(steps())["methods"]["still"]["path_error_mm"]
    times = np.arange(RATE, 97 * RATE + 1) / RATE
    assert errors["3000"] == pytest.approx(
        50 * np.abs(np.sin(times + 3) * (times + 3) - np.sin(times) * times).mean(), abs=0.1
    )
    assert most < 30 * RATE


def test_frames_do_not_pile_up_while_their_stamps_stand_still():
    alive, most = weakref.WeakValueDictionary(), 0

    def steps():
        nonlocal most
        *frames, last = glide(3, lambda t: t)
        for number, frame in enumerate(frames + 1000 * [last]):
            alive[number] = forecast = straight_on(frame.stamp, frame.people[1], 0.0)
            most = max(most, len(alive))
            yield Step(frame, {"still": {1: forecast}})

    assert summary_of(steps())["forecasts"] == RATE + 1
    assert most < 500


def test_a_forecast_is_read_between_its_stamps_and_against_its_radius():
    steps = [Step(f, {"hasty": {1: straight_on(f.stamp, f.people[1], 1.2, 0.1)}}) for f in glide(6, lambda t: t)]
    means = summary_of(steps)["methods"]["hasty"]
    assert means["mpjpe_mm"] == {"200": 40, "400": 80, "600": 120, "800": 160, "1000": 200}
    assert means["pck_percent"] == {"200": 100, "400": 100, "600": 100, "800": 0, "1000": 0}
    assert means["pose_covered_percent"] == {"200": 100, "400": 100, "600": 0, "800": 0, "1000": 0}
    assert means["path_error_mm"] == {"1000": 200, "2000": 400, "3000": 600}
    assert means["unanswered"] == 0


def test_a_missing_forecast_counts_as_standing_still():
    summary = summary_of(Step(frame, {"silent": {}}) for frame in glide(3, lambda t: t))
    means = summary["methods"]["silent"]
    assert (means["mpjpe_mm"]["1000"], means["pose_covered_percent"]["1000"]) == (1000, 0)
    assert means["unanswered"] == summary["forecasts"] == RATE + 1
    assert means["path_error_mm"]["3000"] is None


def test_hidden_hips_and_wild_joints_are_not_truth():
    frames = glide(5, lambda t: t)
    for number, (_, people, *_) in enumerate(frames):
        people[1][hips(BODY13)] = np.nan
        people[1][0] = [people[1][0], 0.0, np.inf, 2e267, people[1][0] + 3][number % 5]
    methods = baselines_on(frames)["methods"]
    assert methods["zero_velocity"]["mpjpe_mm"]["1000"] == 1000
    assert methods["constant_velocity"]["mpjpe_mm"]["1000"] == 0
    assert methods["constant_velocity"]["path_error_mm"]["1000"] is None


@pytest.mark.parametrize(("delay", "shift"), [(3.5, 0), (3.04, 5), (0, 0)], ids=["gap", "jump", "loop"])
def test_nothing_is_scored_across_a_break(delay, shift):
    again = [Frame(stamp + delay, people) for stamp, people, *_ in glide(3, lambda t: t + delay + shift)]
    summary = baselines_on(glide(3, lambda t: t) + again)
    assert summary["forecasts"] == 2 * (RATE + 1)
    assert summary["methods"]["constant_velocity"]["mpjpe_mm"]["1000"] == 0


def two_abreast(keys_at):
    """Half a metre apart, which a body could jump in one frame. The second slowly falls behind."""
    for n in range(60):
        bodies = [POSE + np.array([n / 10, 0, 0]), POSE + np.array([0.09 * n, 0.5, 0])]
        yield Frame(START + n / 10, dict(sorted(zip(keys_at(n), bodies, strict=True))))


@pytest.mark.parametrize(
    ("keys_at", "named", "names"),
    [
        (lambda n: (n // 15, 100 + n // 15), True, ["0", "100"]),
        (lambda n: (1, 2) if n < 30 else (2, 1), True, ["1", "2"]),
        (lambda n: (n % 2, 1 - n % 2), False, ["#1", "#2"]),
    ],
    ids=["changing", "swapped", "none"],
)
def test_truth_follows_bodies_whatever_their_ids(keys_at, named, names):
    frames = [frame._replace(named=named) for frame in two_abreast(keys_at)]
    steps = [
        Step(frame, {"steady": {key: straight_on(frame.stamp, pose, 1.0) for key, pose in frame.people.items()}})
        for frame in frames
    ]
    people = summary_of(steps)["by_person"]
    assert {name: (one["forecasts"], one["methods"]["steady"]["mpjpe_mm"]["1000"]) for name, one in people.items()} == {
        f"simulated/{name}": (40, error) for name, error in zip(names, (0, 100), strict=True)
    }


def test_a_small_jump_of_the_fixed_frame_ends_the_truth():
    frames = glide(6, lambda t: t + 0.2 * (t > 2.99))
    frames[3 * RATE] = frames[3 * RATE]._replace(jumped=True)
    assert baselines_on(frames)["methods"]["constant_velocity"]["mpjpe_mm"]["1000"] == 0


def test_time_watched_adds_up_over_visits_and_leaves_out_absences():
    again = [frame._replace(stamp=frame.stamp + 100) for frame in glide(4.02, lambda t: t)]
    groups = baselines_on(glide(3, lambda t: t) + again)["by_time_watched"]
    # Scored from 1 s to 2 s of the first visit, and from 1 s to 3 s of the second, which is 4 s to 6 s in all.
    assert {name: group["forecasts"] for name, group in groups.items()} == {"0-5 s": 2 * RATE + 1, "5-15 s": RATE + 1}


def test_the_worst_moments_are_distinct_events_with_the_worst_first():
    speeds = {5 * RATE: 1.5, 5 * RATE + 1: 1.4, 9 * RATE: 1.45, 10 * RATE: 1.1, 20 * RATE: 1.9}
    scores = Scores(BODY13, "hasty")
    frames = enumerate(glide(60, lambda t: t))
    scores.add(
        RECORDING, (Step(f, {"hasty": {1: straight_on(f.stamp, f.people[1], speeds.get(n, 1.01))}}) for n, f in frames)
    )
    assert len(scores.worst) == 6
    np.testing.assert_allclose([(one.error_mm, one.seconds) for one in scores.worst[:2]], [(900, 20), (500, 5)], 1e-3)
    assert all(abs(one.seconds - 5) > 3 for one in scores.worst[2:])
    figure = scores.worst[0].figure
    np.testing.assert_allclose((figure.expected - figure.true)[:, 0], 0.9, atol=1e-3)


def test_several_bad_moments_in_a_few_seconds_are_all_among_the_worst():
    speeds, scores = {2 * RATE: 1.3, 6 * RATE: 1.5}, Scores(BODY13, "hasty")
    frames = enumerate(glide(8, lambda t: t))
    scores.add(
        RECORDING, (Step(f, {"hasty": {1: straight_on(f.stamp, f.people[1], speeds.get(n, 1.0))}}) for n, f in frames)
    )
    np.testing.assert_allclose([(one.error_mm, one.seconds) for one in scores.worst[:2]], [(500, 6), (300, 2)], 1e-3)


def test_too_short_a_recording_says_so():
    with pytest.raises(HpttpError, match="nobody is seen for 2 s"):
        baselines_on(glide(1.9, lambda t: t))


def test_published_forecasts_find_their_people_whatever_the_numbers():
    def answers():
        for stamp, people, *_ in glide(5, lambda t: t):
            frame = Frame(stamp, {1: people[1], 2: POSE + np.array([0, 2, 0])})
            forecasts = [
                straight_on(stamp, frame.people[2], 0.1, person=1),
                straight_on(stamp, POSE - 4, 0.0, person=2),  # someone coasting
                straight_on(stamp, frame.people[1], 1.3, person=7),
            ]
            yield frame, pose_points(forecasts), path_points(forecasts)

    people = summary_of(published_steps(answers(), "node", BODY13, BODY13))["by_person"]
    errors = {person: group["methods"]["node"] for person, group in people.items()}
    assert {
        person: (means["mpjpe_mm"]["1000"], means["path_error_mm"]["3000"]) for person, means in errors.items()
    } == {
        "simulated/1": (300, 900),
        "simulated/2": (100, 300),
    }
