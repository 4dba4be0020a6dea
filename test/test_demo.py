"""`hpttp demo` as a process, with the real node as its child."""

import os
import re
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from recorded import refusal, save_bag, save_clip, scores_of, skeletons

from hpttp_ros.recordings.simulated import simulate_walkers

needs_ros = pytest.mark.skipif(not find_spec("rclpy"), reason="there is no ROS here")
DEMO = [sys.executable, "-m", "hpttp_ros", "demo"]
PATIENCE = 120  # s, for a loaded machine


def demo(folder, *arguments):
    return subprocess.run([*DEMO, *arguments], cwd=folder, capture_output=True, text=True, timeout=PATIENCE)


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def process_file(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def is_node(pid):
    return "hpttp_ros.nodes.forecaster" in process_file(pid, "cmdline")


@pytest.fixture
def running(tmp_path):
    """The demo's process, and its node's id."""
    environment = os.environ | {"ROS_DOMAIN_ID": "0"}
    with subprocess.Popen(DEMO, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            children = f"task/{process.pid}/children"
            (node,) = eventually(lambda: list(filter(is_node, process_file(process.pid, children).split())))
            yield process, int(node)
        finally:
            process.kill()


@needs_ros
def test_the_live_node_scores_as_the_evaluator_does_and_is_drawn(tmp_path):
    bag = save_bag(tmp_path / "hall", skeletons(simulate_walkers(2, 5, rate=10).frames()))
    done = demo(tmp_path, bag, "--time-limit", str(PATIENCE))
    assert (done.returncode, done.stderr) == (0, "")
    assert "imulated" not in done.stdout
    assert "Cut" not in done.stdout
    scores = scores_of(tmp_path, bag)
    means = scores["methods"][scores["settings"]["personalization"]]
    row = re.search(r"^live_node .*", done.stdout, re.MULTILINE)[0]
    expected = [*means["mpjpe_mm"].values(), *means["path_error_mm"].values()]
    assert list(map(int, re.findall(r"\d+", row))) == pytest.approx(expected, rel=0.01, abs=1)

    with Image.open(tmp_path / "hpttp_demo.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (40, 100)  # all but the last second, at its own pace
        gif.seek(20)
        stage = np.asarray(gif.convert("RGB"), dtype=int)[60:-60]
    for colour in ([242, 245, 249], [47, 216, 208], [255, 171, 64]):  # now, forecast and truth
        assert (np.abs(stage - colour).max(axis=-1) < 5).sum() > 200


@needs_ros
def test_with_no_recording_the_walkers_are_called_simulated(tmp_path):
    done = demo(tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("Simulated walkers")
    assert 100_000 < (tmp_path / "hpttp_demo.gif").stat().st_size < 2_000_000


@needs_ros
def test_a_cut_is_announced(tmp_path):
    done = demo(tmp_path, "--time-limit", "1e-9")
    assert "Cut to the first 1 of 2700 frames" in done.stdout
    assert "nothing can be scored" in done.stderr


@needs_ros
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_node_is_isolated_and_ends_with_the_demo(running, number):
    process, node = running
    environment = eventually(lambda: process_file(node, "environ")).split("\0")
    assert "ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST" in environment
    assert "ROS_DOMAIN_ID=0" not in environment
    process.send_signal(number)
    assert "Traceback" not in process.communicate(timeout=PATIENCE)[1]
    eventually(lambda: not is_node(node))


@needs_ros
def test_a_node_that_dies_is_reported(running):
    process, node = running
    os.kill(node, signal.SIGKILL)
    assert process.communicate(timeout=PATIENCE)[1].startswith("hpttp demo: the node stopped with status -9")


@needs_ros
def test_several_recordings_are_refused(tmp_path, capsys):
    for person, stamps, positions, _ in simulate_walkers(2, 1).tracks():
        save_clip(tmp_path / person / "1.npz", stamps, positions)
    assert "holds 2 recordings" in refusal(capsys, "demo", tmp_path, "--output", tmp_path / "demo.gif")


def test_without_ros_one_line_says_how_to_get_it(tmp_path):
    script = "import sys; sys.modules['rclpy'] = None; from hpttp_ros.cli.main import main; sys.exit(main(['demo']))"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert "cannot import" in line
    assert "make setup" in line
