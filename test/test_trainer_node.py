"""The trainer as a process beside a real forecaster, and `hpttp train` on the same site."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from harness import skeletons, tf
from recorded import save_clip
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Empty
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from hpttp_ros import Forecaster
from hpttp_ros.cli.main import main
from hpttp_ros.messages.cloud import is_doubtful
from hpttp_ros.models.folder import ModelFolder
from hpttp_ros.models.storage import read_description
from hpttp_ros.recordings.simulated import simulate_straight_walk

BRIEF = {"steps": 80, "batch_size": 40, "learning_rate": 5e-5, "helper_steps": 0, "augmenter_steps": 0}


def site(seconds, seed):
    """Someone who stands and bobs up and down, which the shipped model has never seen."""
    walker = simulate_straight_walk(0.0, seconds, rate=5, seed=seed)
    bob = 0.2 * np.sin(np.pi * (walker.stamps - walker.stamps[0]))
    return walker.stamps, walker.positions[:, 0] + np.multiply.outer(bob, [[0, 0, 1]])


def start_trainer(ros, **parameters):
    flags = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
    return ros.start("-m", "hpttp_ros.nodes.trainer", "--ros-args", *flags)


def reports_of(ros):
    messages = ros.listen(DiagnosticArray, "/diagnostics")

    def latest(name, key):
        statuses = [one for message in messages for one in message.status if one.name == f"/{name}"]
        return statuses and {value.key: value.value for value in statuses[-1].values}.get(key)

    return latest


def test_it_learns_a_site_from_the_tracks_and_the_forecaster_follows_its_folder(ros, tmp_path):
    folder, latest = ModelFolder(tmp_path / "models"), reports_of(ros)
    ros.start_forecaster(model_folder=folder.path, personalization="frozen")
    brief = {f"training.{name}": value for name, value in BRIEF.items()}
    trainer = start_trainer(ros, low_priority=False, round_seconds=50, **brief)
    tracks = ros.listen(PointCloud2, "forecaster/tracks")
    tracker, odometry = (
        ros.node.create_publisher(PointCloud2, "skeletons", 10),
        ros.node.create_publisher(TFMessage, "/tf", 10),
    )
    erased = ros.node.create_publisher(Empty, "forecaster/erased", 10)
    ros.wait_for(lambda: latest("trainer", "state") and ros.node.count_subscribers("forecaster/tracks") == 2)
    assert latest("trainer", "personalization") == "frozen"
    assert "no candidate" in ros.call(Trigger, "trainer/promote").message

    def show(stamp, joints, yaw=0.0):
        def send():
            odometry.publish(tf(stamp, "odom", "base_link", rotation=(0, 0, np.sin(yaw / 2), np.cos(yaw / 2))))
            tracker.publish(cloud)

        cloud = skeletons(stamp, {1: joints})
        ros.wait_for(lambda: tracks and tracks[-1].header.stamp == cloud.header.stamp, send, period=0.5)
        return is_doubtful(tracks[-1])

    stamps, joints = site(58, seed=0)
    assert not any(show(*frame) for frame in zip(stamps[:-8], joints[:-8], strict=True))
    assert sum(show(stamps[n], joints[n], yaw=0.2 * (n + 9)) for n in range(-8, 0))
    ros.wait_for(lambda: latest("trainer", "verdict"))
    assert latest("trainer", "verdict").startswith("passed"), trainer.output
    ros.wait_for(lambda: latest("forecaster", "model") == str(folder.current()))
    assert len(list(folder.path.iterdir())) == 2
    Forecaster("body13", checkpoint=folder.current(), personalization="hpttp")

    assert ros.call(Trigger, "trainer/roll_back").success
    assert float(latest("trainer", "buffer_s")) > 50
    erased.publish(Empty())
    ros.wait_for(lambda: (latest("forecaster", "model"), latest("trainer", "buffer_s")) == ("shipped", "0.0"))
    assert (latest("trainer", "state"), list(folder.path.iterdir())) == ("stopped", [])
    trainer.stop()
    assert trainer.returncode == 0


def test_giving_way_lowers_every_thread():
    def lowered(thread):
        return os.getpriority(os.PRIO_PROCESS, thread) >= 10

    program = "import threading, time; from hpttp_ros.priority import give_way; "
    program += "threading.Thread(target=time.sleep, args=[100]).start(); give_way()"
    with subprocess.Popen([sys.executable, "-c", program]) as process:
        try:
            threads = Path(f"/proc/{process.pid}/task")
            deadline = time.monotonic() + 60
            while [lowered(int(one.name)) for one in threads.iterdir()] != [True, True]:
                assert time.monotonic() < deadline
                time.sleep(0.05)
        finally:
            process.kill()


def test_the_command_keeps_a_tuning_that_passes_and_prints_before_and_after(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("hpttp_ros.training.predictor.SAMPLE_BATCHES", 1)
    clip, output = save_clip(tmp_path / "site.npz", *site(56, seed=0)), tmp_path / "site.safetensors"
    flags = [word for name, value in BRIEF.items() for word in (f"--{name.replace('_', '-')}", str(value))]
    assert (
        main(["train", str(clip), "--fine-tune", "--output", str(output), "--personalization", "frozen", *flags]) == 0
    )
    printed = capsys.readouterr().out
    before, after = map(float, printed.split("before   after\n")[1].splitlines()[0].split()[-2:])
    assert after < 0.8 * before
    assert "on held-out time, better" in printed
    assert read_description(output, "checkpoint")["training"]["best_step"] == BRIEF["steps"]
    assert len(list(tmp_path.iterdir())) == 3
