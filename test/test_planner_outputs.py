"""The rules that protect people, on the messages that planners read and the Nav2 settings that we ship."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from harness import costs_at, header
from rclpy.serialization import serialize_message

from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.forecasting.swept import nearest_first, sweep
from hpttp_ros.messages.cloud import positions_of
from hpttp_ros.messages.costmap import make_costmap, make_free_costmap
from hpttp_ros.messages.nearest_path import make_path
from hpttp_ros.messages.obstacles import blind_ring_points, obstacle_points
from hpttp_ros.messages.stamps import seconds_of
from hpttp_ros.messages.trajectories import make_trajectories
from hpttp_ros.recordings.simulated import simulate_straight_walk
from hpttp_ros.settings import NodeSettings
from hpttp_ros.skeleton.layouts import BODY13

NOW, SETTINGS = 1.8e9, NodeSettings()
BODY = simulate_straight_walk(0.0, seconds=0.1).positions[0, 0]
ASIDE = np.array([0.0, -2.0, 0.0])  # a robot's pose


def walker(x=0.0, y=0.0, speed=1.5, doubt=0.2, body=BODY, person=1):
    """Along x, with a radius that grows by `doubt` a second."""
    times, path_times = np.linspace(0, 1, 26), np.linspace(0, 3, 16)
    positions = body + np.array([x, y, 0]) + np.outer(times, [speed, 0, 0])[:, None]
    poses = NOW + times, positions, np.outer(doubt * times, np.ones(13))
    path = NOW + path_times, np.outer(path_times, [speed, 0]) + np.array([x, y]), doubt * path_times
    return Forecast(person, "tracked", BODY13, positions[0], *poses, *path)


def outputs(*forecasts, robot=ASIDE, delay=0.0):
    swept = sweep(nearest_first(forecasts, robot), NOW + delay, SETTINGS)
    costmap = make_costmap(swept, robot, header(NOW), SETTINGS)
    serialize_message(costmap)  # where a NumPy number in a field would abort the node
    return costmap, positions_of(obstacle_points(swept, robot, SETTINGS.robot_radius))


def test_only_the_body_and_the_next_half_second_are_lethal_and_the_rest_fades():
    costmap, obstacles = outputs(walker())
    behind, *soon = costs_at(costmap, [(x, 0) for x in (-0.7, 0, 0.2, 0.4, 0.6, 0.75)])
    later = costs_at(costmap, [(x, 0) for x in (1.2, 2, 3, 4.4)])
    assert (behind, soon) == (0, [100] * 5)
    assert 100 > later[0] > later[1] > later[2] > later[3] > 0
    assert -0.35 < obstacles[:, 0].min() < 0 and 0.75 < obstacles[:, 0].max() < 1.1


def test_doubt_widens_the_cost_only_up_to_the_cap_and_is_never_lethal():
    across = [(3, y) for y in np.arange(-2, 2, 0.05)]
    sure, unsure, clueless = (np.array(costs_at(outputs(walker(doubt=d))[0], across)) for d in (0.01, 0.2, 50))
    assert (sure > 0).sum() < (unsure > 0).sum() < (clueless > 0).sum() <= 1.6 / 0.05 + 1
    assert clueless.max() < 100


@pytest.mark.parametrize("delay", [0.6, 1.4])  # the second is past the last pose
def test_the_sweep_starts_now_and_not_at_the_stamp(delay):
    costmap, obstacles = outputs(walker(), delay=delay)
    assert costs_at(costmap, [(0, 0), (1.5 * delay, 0), (1.5 * (delay + 0.5), 0)]) == [0, 100, 100]
    assert obstacles[:, 0].mean() == pytest.approx(1.5 * (delay + 0.25), abs=0.15)


def test_a_forecast_is_never_lethal_on_the_robot_but_a_body_that_is_seen_there_is():
    footprint = [(x, y) for x in np.arange(-0.3, 0.31, 0.02) for y in np.arange(-0.3, 0.31, 0.02)]
    footprint = [place for place in footprint if np.hypot(*place) <= 0.3]
    for forecast in (walker(x=-0.7), replace(walker(), state="coasting")):
        costmap, obstacles = outputs(forecast, robot=np.zeros(3))
        assert 0 < max(costs_at(costmap, footprint)) < 100
        assert np.hypot(*obstacles[:, :2].T).min() > 0.3
        assert max(costs_at(outputs(forecast)[0], footprint)) == 100
    assert costs_at(outputs(walker(x=0.2, speed=0), robot=np.zeros(3))[0], [(0.2, 0)]) == [100]


def test_someone_lying_or_just_lost_stays_lethal():
    lying = walker(speed=0, body=BODY[:, [2, 1, 0]])
    costmap, _ = outputs(lying, replace(walker(y=-1.3, speed=0), state="coasting"))
    assert set(costs_at(costmap, [(0, -1.3), *((x, 0) for x in np.linspace(0.1, BODY[0, 2], 30))])) == {100}


def test_all_of_a_crowd_are_obstacles_around_a_robot_far_from_the_origin():
    places = np.array([(x, y) for x in range(-12, 13) for y in range(-10, 10)]) + np.array([1000.3, -500.6])
    robot = np.array([1000.8, -500.1, 0])
    costmap, obstacles = outputs(*(walker(x, y, speed=0) for x, y in places), robot=robot)
    assert set(costs_at(costmap, places[(abs(places - robot[:2]) < 4.9).all(axis=1)])) == {100}
    assert all(np.hypot(*(obstacles[:, :2] - place).T).min() < 0.1 for place in places)


def test_without_a_robot_the_costmap_goes_to_the_people():
    assert costs_at(outputs(walker(x=40), robot=None)[0], [(40, 0)]) == [100]


def test_a_free_costmap_clears_wherever_the_robot_has_got_to():
    assert costs_at(make_free_costmap(header(NOW)), [(0, 0), (-3000, 3000)]) == [0, 0]


def test_the_nearest_path_has_stamped_poses_that_face_the_way_of_travel():
    nearest, _ = nearest_first([walker(), walker(x=5, speed=-1)], np.array([4.0, 0, 0]))
    last = make_path(nearest, header(NOW)).poses[-1]
    assert (seconds_of(last.header.stamp), last.header.frame_id, last.pose.position.x) == (NOW + 3, "odom", 2)
    assert abs(last.pose.orientation.z) == pytest.approx(1)


def test_trajectories_are_thinned_and_name_each_person_and_joint():
    bob = walker(y=2, person=8)
    message = make_trajectories([walker(), bob], header(NOW))
    serialize_message(message)
    assert [seconds_of(point.time_from_start) for point in message.points] == [0, 0.2, 0.4, 0.6, 0.8, 1]
    wrist = message.points[1].transforms[message.joint_names.index("8/left_wrist")].translation
    assert [wrist.x, wrist.y, wrist.z] == bob.positions[5, 3].tolist()


def shipped(name):
    tree = yaml.safe_load((Path(__file__).parents[1] / f"config/nav2_{name}.yaml").read_text())
    while "ros__parameters" not in tree:
        (tree,) = tree.values()
    return tree["ros__parameters"]


@pytest.mark.parametrize("distro", ["humble", "jazzy"])
def test_the_collision_monitor_slows_a_robot_that_is_blind_or_near_someone(distro):
    monitor = shipped(f"collision_monitor_{distro}")
    (zone,), (source,) = ([monitor[name] for name in monitor[key]] for key in ("polygons", "observation_sources"))
    least = zone["max_points"] + 1 if distro == "humble" else zone["min_points"]

    def triggers(points):
        in_band = (source["min_height"] <= points[:, 2]) & (points[:, 2] <= source["max_height"])
        return (in_band & (np.hypot(*points[:, :2].T) < zone["radius"])).sum() >= least

    assert zone["action_type"] == "slowdown" and 0 < zone["slowdown_ratio"] < 1
    assert (monitor if distro == "humble" else source)["source_timeout"] > 2 * SETTINGS.timeout
    assert triggers(positions_of(blind_ring_points(SETTINGS.robot_radius)))
    assert triggers(outputs(walker(x=1.7, speed=-1.5), robot=np.zeros(3))[1])
    assert not triggers(outputs(walker(x=1.7), robot=np.zeros(3))[1])


def test_the_layers_take_people_and_do_not_trap_a_blind_robot():
    costmap, layer = shipped("costmap_layer"), shipped("stvl")["people_layer"]
    assert costmap["use_maximum"] and costmap["rolling_window"] and not costmap["trinary_costmap"]
    assert costmap["global_frame"] == SETTINGS.fixed_frame
    low, high = (layer["people"][f"{end}_obstacle_height"] for end in ("min", "max"))
    assert all(low < z < high for z in outputs(walker())[1][:, 2])
    assert all(blind_ring_points(SETTINGS.robot_radius)["z"] > high)
    assert layer["people"]["clear_after_reading"] and 0 < layer["voxel_decay"] <= 0.5


def test_a_body_is_as_lethal_far_from_the_frames_origin_as_near_it():
    fine, lethal = replace(SETTINGS, costmap_resolution=0.02), []
    for x in (0.0, 9e7):
        costmap = make_costmap(sweep([walker(x)], NOW, fine), ASIDE + np.array([x, 0, 0]), header(NOW), fine)
        lethal.append(costmap.data.count(100))
    assert lethal[1] == pytest.approx(lethal[0], rel=0.05)
    assert lethal[0] > 1000
