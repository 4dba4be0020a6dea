import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from harness import PATIENCE, header, skeletons, tf
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from hpttp_ros.cli._params import read_params
from hpttp_ros.cli.main import main
from hpttp_ros.messages.cloud import XYZ, make_cloud
from hpttp_ros.nodes.doctor.verdicts import judge_rate, judge_stamps
from hpttp_ros.recordings.simulated import simulate_walkers

BODY = simulate_walkers(1, 1).positions[0, 0]
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@contextmanager
def publishing(ros, makers):
    """Each topic gets what its function makes of the time, 20 times a second."""
    publishers = {
        ros.node.create_publisher(type(make(1.0)), topic, 10 if "/tf" in topic else qos_profile_sensor_data): make
        for topic, make in makers.items()
    }
    stop = threading.Event()

    def publish():
        while not stop.wait(0.05):
            now = time.time()
            for publisher, make in publishers.items():
                publisher.publish(make(now))

    thread = threading.Thread(target=publish)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def tracker(now):
    return skeletons(now, {1: BODY}, "camera")


def doctor(capsys, *flags, wait=PATIENCE, watch=0.5):
    """The exit status, the text of each level and subject, and the last line."""
    status = main(["doctor", "--wait", str(wait), "--watch", str(watch), *map(str, flags)])
    lines = capsys.readouterr().out.splitlines()
    return status, {" ".join(line.split()[:2]): line for line in lines}, lines[-1]


def test_a_sound_robot_passes_and_its_tracker_is_found_among_other_clouds(ros, capsys):
    mount = ros.node.create_publisher(TFMessage, "/tf_static", LATCHED)
    mount.publish(tf(0, "base_link", "camera", (0.1, 0, 0)))
    makers = {
        "/tf": lambda now: tf(now, "odom", "base_link"),
        "/front/bodies": tracker,
        "/lidar": lambda now: make_cloud(np.ones(5, XYZ), header(now), PointCloud2, PointField),
    }
    with publishing(ros, makers):
        status, found, last = doctor(capsys, "--timeout", 30)
    assert status == 0, "\n".join(found.values())
    assert {f"ok {subject}" for subject in ("torch", "rclpy", "device", "model", "type", "TF", "bodies")} <= set(found)
    assert "skeletons:=/front/bodies" in found["warn topic"]
    assert "best effort" in found["ok QoS"]
    assert last.replace("--topics ", "") == "  ros2 bag record /front/bodies /tf /tf_static"


def test_each_fault_is_named_with_its_cure(ros, capsys, tmp_path):
    (tmp_path / "node.yaml").write_text("forecaster: {ros__parameters: {fixed_frame: map, device: 'cuda:99'}}")
    makers = {
        "/skeletons": lambda now: tracker(now - 3600),
        "/tf_static": lambda _: tf(0, "map", "camera"),  # not latched
        "/clock": lambda now: Clock(clock=header(now - 3600).stamp),
    }
    with publishing(ros, makers):
        status, found, _ = doctor(capsys, "--params", tmp_path / "node.yaml")
    assert status == 1
    assert "no device cuda:99" in found["FAULT device"]
    assert "transient local" in found["FAULT QoS"]
    assert "use_sim_time" in found["FAULT stamps"]
    assert all(frame in found["FAULT TF"] for frame in ("'camera'", "'map'"))


def test_millimetres_are_noticed_on_simulated_time(ros, capsys):
    makers = {
        "/clock": lambda now: Clock(clock=header(4 * now % 1e6).stamp),
        "/skeletons": lambda now: skeletons(4 * now % 1e6, {1: 1000 * BODY}),
    }
    with publishing(ros, makers):
        status, found, last = doctor(capsys, "--use-sim-time", "--timeout", 60, watch=1)
    assert (status, "FAULT stamps" in found) == (1, False)
    assert "metres" in found["FAULT bodies"]
    assert "--use-sim-time" in last


def test_topics_that_will_not_do(ros, capsys):
    quick = ("--personalization", "frozen", "--topic")
    assert "start the tracker" in doctor(capsys, *quick, "absent", wait=0.1)[1]["FAULT topic"]
    makers = {"/a": tracker, "/b": tracker, "/text": lambda _: String()}
    with publishing(ros, makers):
        assert "std_msgs/msg/String" in doctor(capsys, *quick, "text")[1]["FAULT type"]
        assert "--topic /a or --topic /b" in doctor(capsys, *quick[:2])[1]["FAULT topic"]
    assert main(["doctor", *quick, "a; b"]) == 1
    assert "no topic's name" in capsys.readouterr().err


@pytest.mark.parametrize(("rate", "level"), [(0, "FAULT"), (0.9, "FAULT"), (5, "warn"), (15, "ok")])
def test_a_slow_tracker(rate, level):
    assert judge_rate([n / rate for n in range(round(2 * rate))], 2, 1).level == level


@pytest.mark.parametrize(
    ("stamps", "lag", "simulated", "level", "words"),
    [
        ([1, 2, 3], 0.05, False, "ok", "50 ms old"),
        ([1, 2, 3], 0.5, False, "warn", "load"),
        ([1, 2, 3], -5, False, "FAULT", "in the future: synchronize"),
        ([5, 5, 5], 0.05, False, "FAULT", "frozen"),
        ([0], 0.05, False, "FAULT", "zero"),
        ([1, 2, 3], 0.05, True, "FAULT", "nothing publishes /clock"),
    ],
)
def test_stamps_that_are_off(stamps, lag, simulated, level, words):
    finding = judge_stamps(SimpleNamespace(stamps=stamps, lags=[lag]), 1, simulated, has_clock=False)
    assert finding.level == level
    assert words in finding.text


def test_it_answers_without_torch_or_ros():
    code = "import sys; sys.modules.update(torch=None, rclpy=None); from hpttp_ros.cli.main import main"
    code += "; sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", code, "doctor"], capture_output=True, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "cannot import torch: install it" in done.stdout
    assert "cannot import rclpy: source" in done.stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_parameter_file_reads_as_ros_reads_it(tmp_path, encoding):
    text = "/**:\r\n  ros__parameters:\r\n    hpttp_rate: 1e-3\r\n    checkpoint: '1e3'\r\n    use_sim_time: true\r\n"
    (path := tmp_path / "node.yaml").write_bytes(text.encode(encoding))
    assert read_params(path) == {"hpttp_rate": 0.001, "checkpoint": "1e3"}
    assert read_params(path, also=["use_sim_time"])["use_sim_time"] is True
