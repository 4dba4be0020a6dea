"""Forecasts in bags: those that a node left there, and those that the evaluator writes."""

import numpy as np
import pytest
from recorded import STORE, cloud, refusal, save_bag, scores_of, skeletons
from rosbags.rosbag2 import Writer
from test_scoring import POSE, START, straight_on

from hpttp_ros.messages.forecasts import path_points, pose_points
from hpttp_ros.recordings.bag_file import BagFile
from hpttp_ros.recordings.bag_types import CLOUD
from hpttp_ros.recordings.simulated import simulate_walkers

FROZEN = "--personalization", "frozen"


def record(path, delay, *, answered=range(40), nodes=("/forecaster",), frame="odom", laps=1):
    """Someone walks at 1 m/s for 4 s, and is forecast at 1.5 m/s: an error of 500 mm for each second of a forecast."""
    messages = []
    for lap, n in np.ndindex(laps, 40):
        stamp, pose = START + n / 10, POSE + np.array([n / 10, 0, 0])
        messages += [(stamp + 4 * lap, *message) for message in skeletons([(stamp, {1: pose})])]
        forecasts = [straight_on(stamp, pose, 1.5, person=9)]
        for node in nodes if n in answered else ():
            for topic, points in (("paths", path_points(forecasts)), ("forecasts", pose_points(forecasts))):
                messages.append((stamp + 4 * lap + delay, f"{node}/{topic}", cloud(points, stamp, frame)))
    with Writer(path, version=9) as writer:
        topics = {topic: writer.add_connection(topic, CLOUD, typestore=STORE) for topic in {m[1] for m in messages}}
        for received, topic, content in sorted(messages, key=lambda message: message[0]):
            writer.write(topics[topic], round(received * 1e9), STORE.serialize_cdr(content, CLOUD))
    return path


def test_a_forecast_counts_only_from_when_it_was_received(tmp_path, capsys):
    scores = scores_of(tmp_path, record(tmp_path / "run", delay=0.25), "--recorded", *FROZEN)
    # At each frame, the newest forecast to have arrived is the one from 0.3 s before.
    for method, age in (("recorded", 0), ("recorded_delayed", 300)):
        means = scores["methods"][method]
        assert means["mpjpe_mm"] == pytest.approx({ms: (int(ms) + age) / 2 for ms in means["mpjpe_mm"]}, abs=0.2)
        assert means["path_error_mm"]["2000"] == pytest.approx((2000 + age) / 2, abs=0.2)
        assert means["unanswered"] == 0
    assert scores["delay_ms"] == {"mean": 250, "max": 250}
    assert "came 250 ms after their stamps" in capsys.readouterr().out


def test_the_last_forecast_of_a_node_that_falls_silent_is_held_until_the_timeout(tmp_path):
    scores = scores_of(tmp_path, record(tmp_path / "run", 0.01, answered=range(15)), "--recorded", *FROZEN)
    assert scores["methods"]["recorded_delayed"]["unanswered"] in (5, 6)  # from 2.4 s or just after, to 2.9 s


def test_a_recorder_on_another_clock_leaves_the_delay_unscored_even_in_a_loop(tmp_path):
    bags = record(tmp_path / "sim", delay=5000, laps=2), record(tmp_path / "real", delay=0.05)
    scores = scores_of(tmp_path, *bags, "--recorded", *FROZEN)
    assert list(scores["methods"])[-2:] == ["frozen", "recorded"]
    assert (scores["forecasts"], scores["methods"]["recorded"]["mpjpe_mm"]["1000"]) == (60, 500)
    assert [line.split(":")[0] for line in scores["warnings"] if "delay is not scored" in line] == ["sim"]


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ({"nodes": ()}, "record both /forecaster/forecasts and /forecaster/paths"),
        ({"nodes": ("/a/forecaster", "/b/forecaster")}, "--node /a/forecaster or --node /b/forecaster"),
        ({"frame": "map"}, "are in map: set --fixed-frame"),
    ],
)
def test_forecasts_that_cannot_be_scored(tmp_path, capsys, how, words):
    assert words in refusal(capsys, "evaluate", record(tmp_path / "run", 0.05, **how), "--recorded")


def test_the_written_bag_holds_what_was_scored_and_nothing_is_replaced(tmp_path, capsys):
    def contents(folder):
        return {file: file.read_bytes() for file in folder.rglob("*")}

    frames = simulate_walkers(2, 3, rate=10).frames()
    source, output = save_bag(tmp_path / "hall", skeletons(frames)), tmp_path / "out"
    before = contents(source)
    scored = scores_of(tmp_path, source, "--bag", output, *FROZEN)["methods"]["frozen"]
    assert BagFile(output).counts == {f"/forecaster/{topic}": 30 for topic in ("tracks", "forecasts", "paths")}
    again = scores_of(tmp_path, output, "--node", "forecaster", *FROZEN)["methods"]["recorded"]
    assert again["mpjpe_mm"] == pytest.approx(scored["mpjpe_mm"], abs=0.2)

    written = contents(output)
    assert "exists already" in refusal(capsys, "evaluate", source, "--bag", output)
    assert "within the bag" in refusal(capsys, "evaluate", source, "--bag", source / "new/out")
    assert "--fixed-frame" in refusal(capsys, "evaluate", source, "--bag", tmp_path / "half", "--fixed-frame", "map")
    assert (contents(source), contents(output)) == (before, written)
    assert {path.name for path in tmp_path.iterdir()} == {"hall", "out", "scores.json"}
