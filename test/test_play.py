import signal

import numpy as np
import pytest
from harness import PATIENCE
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2

from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.cloud import decode_skeletons
from hpttp_ros.messages.stamps import seconds_of
from hpttp_ros.nodes.player import BREAK, play_in_lockstep
from hpttp_ros.recordings.simulated import simulate_straight_walk
from hpttp_ros.skeleton.layouts import BODY13

WALK = simulate_straight_walk(1.2, seconds=0.5, rate=10)
PLAY = "-m", "hpttp_ros", "play"


@pytest.fixture
def clip(tmp_path):
    """The walk, with its joints in reverse order."""
    path = tmp_path / "walk.npz"
    np.savez(path, stamps=WALK.stamps, positions=WALK.positions[:, 0, ::-1], joint_names=BODY13[::-1])
    return path


def test_it_waits_for_a_subscriber_and_loops_a_clip_as_body13(ros, clip):
    player = ros.start(*PLAY, clip, "--loop", "--speed", 4)
    ros.wait_for(lambda: "layout:=body13 fixed_frame:=odom use_sim_time:=true" in player.output)
    ticks, clouds = ros.listen(Clock, "/clock"), ros.listen(PointCloud2, "skeletons")
    ros.wait_for(lambda: ticks and len(clouds) > 60)
    player.send_signal(signal.SIGINT)
    assert player.wait(PATIENCE) == 130
    assert "Traceback" not in player.output

    start = next(n for n in range(1, len(clouds)) if clouds[n].width and not clouds[n - 1].width)  # of the second lap
    lap = clouds[start : start + 24]
    bodies = [body for cloud in lap for body in decode_skeletons(cloud, 13)[1]]
    np.testing.assert_allclose(bodies, WALK.positions[:, 0], atol=1e-6)
    stamps = np.array([seconds_of(cloud.header.stamp) for cloud in clouds[start : start + 25]])
    np.testing.assert_allclose(stamps[:5] - stamps[0], WALK.stamps - WALK.stamps[0], atol=1e-5)  # whatever the speed
    assert stamps[-1] - stamps[4] == pytest.approx(BREAK, abs=1e-5)


def test_a_node_with_no_parameters_forecasts_it_and_it_ends(ros, clip):
    paths = ros.listen(PointCloud2, "forecaster/paths")
    ros.start_forecaster()
    looping = ros.start(*PLAY, clip, "--loop")
    ros.wait_for(lambda: any(cloud.width for cloud in paths))
    looping.stop()
    assert ros.start(*PLAY, clip, "--speed", 50).wait(PATIENCE) == 0


@pytest.mark.parametrize(("arguments", "words"), [(["--speed", "0"], "--speed cannot be 0"), ([], "does not exist")])
def test_a_mistake_is_explained(ros, arguments, words):
    player = ros.start(*PLAY, "absent.npz", *arguments)
    assert player.wait(PATIENCE) == 1
    (line,) = player.output.splitlines()
    assert words in line


def test_lockstep_says_when_no_node_answers(ros):
    with pytest.raises(HpttpError, match="forecaster_node gave no answer"):
        next(play_in_lockstep(WALK.frames(), BODY13, timeout=0.2))
