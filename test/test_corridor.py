"""The example's planner gets past people on nothing but the costmap."""

import importlib
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from harness import LATCHED, header, skeletons, tf
from nav_msgs.msg import OccupancyGrid
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2
from tf2_msgs.msg import TFMessage

from hpttp_ros import Forecaster
from hpttp_ros.recordings.simulated import simulate_straight_walk

SPEEDS = {"oncoming": 1.3, "following": 1.3, "standing": 0.0}


@pytest.fixture
def corridor(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "examples")
    return importlib.import_module("corridor")


def meeting_with(kind):
    """Someone who stays for longer than the robot needs, so that it cannot wait for them to vanish."""
    bodies = simulate_straight_walk(SPEEDS[kind], seconds=9.0, rate=10.0).positions[:, 0]
    return importlib.import_module("corridor_meetings").place(kind, bodies, lane=0.1)


def assert_gets_past(corridor, outcome):
    assert outcome.clearance > 0.15
    assert outcome.stopped < 1.0
    assert outcome.travel < 9.0


@pytest.mark.parametrize("kind", SPEEDS)
def test_it_gets_past_someone_whom_it_would_otherwise_hit(corridor, kind):
    meeting = meeting_with(kind)
    forecasts = corridor.foresee(meeting, Forecaster("body13"), start=0.0)["forecast"]
    assert_gets_past(corridor, corridor.drive(meeting, partial(corridor.costmap_of, forecasts)))
    assert corridor.drive(meeting, partial(corridor.costmap_of, [])).clearance < 0


def test_it_gets_past_an_oncoming_person_on_the_real_nodes_costmap(corridor, ros):
    meeting = meeting_with("oncoming")
    clock, odometry = ros.node.create_publisher(Clock, "/clock", 1), ros.node.create_publisher(TFMessage, "/tf", 10)
    tracker = ros.node.create_publisher(PointCloud2, "skeletons", 1)
    costmaps = ros.listen(OccupancyGrid, "forecaster/costmap", LATCHED)
    ros.start_forecaster(use_sim_time=True, planner_rate=50, timeout=60)

    def costmap_at(frame, place):
        stamp = 100 + frame * corridor.PERIOD
        cloud = skeletons(stamp, dict(enumerate(meeting.bodies[frame : frame + 1])))

        def send():
            clock.publish(Clock(clock=header(stamp).stamp))
            odometry.publish(tf(stamp, "odom", "base_link", np.append(place, 0)))
            tracker.publish(cloud)

        costmaps.clear()
        return ros.wait_for(lambda: next((one for one in costmaps if one.header == cloud.header), None), send, 0.2)

    assert_gets_past(corridor, corridor.drive(meeting, costmap_at))
