"""What a `Forecast` becomes on each topic."""

from dataclasses import replace

import numpy as np
from harness import header
from rclpy.serialization import serialize_message
from visualization_msgs.msg import Marker

from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.messages.cloud import positions_of
from hpttp_ros.messages.forecasts import path_points, pose_points, track_points
from hpttp_ros.messages.markers import make_markers
from hpttp_ros.messages.nearest_path import make_path
from hpttp_ros.messages.spares import Spares
from hpttp_ros.messages.trajectories import make_trajectories
from hpttp_ros.skeleton.layouts import BODY13

NOW = 1.8e9


def forecast_of(person):
    random = np.random.default_rng(person).random
    observed = random((13, 3))
    observed[2] = np.nan
    poses = NOW + np.linspace(0, 1, 5), random((5, 13, 3), np.float32), random((5, 13), np.float32)
    path = NOW + np.linspace(0, 3, 4), random((4, 2), np.float32), random(4, np.float32)
    return Forecast(person, "tracked", BODY13, observed, *poses, *path)


ADA, BOB = forecast_of(3), forecast_of(8)


def test_each_point_carries_its_own_person_joint_time_and_radius():
    poses, paths = pose_points([ADA, BOB]), path_points([ADA, BOB])
    assert (len(poses), len(paths)) == (2 * 5 * 13, 2 * 4)
    (wrist,) = poses[(poses["person"] == 8) & (poses["joint"] == 3) & (poses["t"] == 0.25)]
    assert wrist.tolist() == (*BOB.positions[1, 3], 8, 3, 0.25, BOB.radius[1, 3])
    assert paths[6].tolist() == (*BOB.path[2], 0, 8, 2.0, BOB.path_radius[2])


def test_tracks_hold_only_what_was_observed():
    points = track_points([ADA, replace(BOB, state="coasting", observed=np.full((13, 3), np.nan))])
    assert set(points["person"]) == {3}
    assert points["joint"].tolist() == [0, 1, *range(3, 13)]
    np.testing.assert_allclose(positions_of(points), ADA.observed[points["joint"]], atol=1e-6)


def test_an_empty_room_keeps_the_fields():
    for points_of in (track_points, pose_points, path_points):
        assert len(points_of([])) == 0
        assert points_of([]).dtype == points_of([ADA]).dtype


def drawn(*forecasts):
    array = make_markers(forecasts, header(NOW), lifetime=1.5)
    serialize_message(array)  # where a NumPy number in a field would abort the node
    first, *others = array.markers
    assert first.action == Marker.DELETEALL
    markers = {(marker.id, marker.ns): marker for marker in others}
    assert len(markers) == len(others)
    return markers


def test_markers_show_the_forecast_and_expire():
    markers = drawn(ADA, replace(BOB, state="coasting"))
    assert (markers[3, "label"].text, markers[8, "label"].text) == ("3", "8?")
    assert [(point.x, point.y) for point in markers[3, "path"].points] == list(map(tuple, ADA.path.tolist()))
    ring = np.array([(point.x, point.y) for point in markers[3, "radius_3"].points])
    np.testing.assert_allclose(np.hypot(*(ring - ADA.path[-1]).T), ADA.path_radius[-1], atol=1e-6)
    assert {point.z for point in markers[3, "pose_3"].points} == set(ADA.positions[-1, :, 2].tolist())
    assert {(marker.lifetime.sec, marker.lifetime.nanosec) for marker in markers.values()} == {(1, 500_000_000)}
    assert drawn() == {}


def test_nothing_is_left_over_in_messages_that_are_filled_again():
    def built(near, far, spares):
        now = header(NOW + len(near))
        markers = make_markers(near, now, 1.5, far, spares)
        return markers, make_trajectories(near, now, spares), make_path(near[0] if near else None, now, spares)

    spares, lost = Spares(), replace(forecast_of(5), state="coasting")
    for near, far in (([lost], [ADA, BOB]), ([ADA, BOB, lost], []), ([BOB], [ADA]), ([], [])):
        assert built(near, far, spares) == built(near, far, None)


def test_a_person_keeps_a_colour_of_their_own():
    together, alone = drawn(ADA, BOB), drawn(BOB)
    assert alone[8, "body"].color == together[8, "body"].color != together[3, "body"].color
