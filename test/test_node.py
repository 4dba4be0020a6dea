"""The real node, in a process of its own."""

import signal
import time
from dataclasses import fields
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from harness import PATIENCE, header, skeletons, tf
from rcl_interfaces.srv import DescribeParameters
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.serialization import serialize_message
from recorded import STORE, save_bag, scores_of
from rosgraph_msgs.msg import Clock
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import PointCloud2
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from hpttp_ros import Forecaster
from hpttp_ros.messages.cloud import decode_skeletons, positions_of, read_points
from hpttp_ros.messages.stamps import seconds_of
from hpttp_ros.nodes.player import play_in_lockstep
from hpttp_ros.recordings.bag_writer import write_bag
from hpttp_ros.recordings.open import open_recordings
from hpttp_ros.recordings.simulated import simulate_straight_walk, simulate_walkers
from hpttp_ros.settings import NodeSettings

WALK = simulate_straight_walk(1.2, seconds=1.0)
BODY = WALK.positions[0, 0]
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
SHIPPED_PARAMETERS = Path(__file__).parents[1] / "config/forecaster.yaml"


def answer_to(ros, answers, cloud, send):
    """Send until the answer comes, since the node listens best effort."""
    return ros.wait_for(
        lambda: next((answer for answer in answers if answer.header.stamp == cloud.header.stamp), None),
        send,
        period=0.2,
    )


def wait_for_status(ros, reports, words, meanwhile=lambda: None):
    """The level and values of the next status that says these words."""
    reports.clear()
    status = ros.wait_for(
        lambda: next((report.status[0] for report in reports if words in report.status[0].message), None), meanwhile
    )
    return status.level, {pair.key: pair.value for pair in status.values}


def as_recorded(message):
    kind = type(message)
    return STORE.deserialize_cdr(serialize_message(message), f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}")


def test_fed_a_bag_in_lockstep_it_gives_the_offline_forecasts_and_its_recording_scores_alike(ros, tmp_path):
    kinds = dict.fromkeys(("tracks", "forecasts", "paths", "obstacles"), PointCloud2) | {"markers": MarkerArray}
    heard = {name: ros.listen(kind, f"forecaster/{name}") for name, kind in kinds.items()}
    ros.start_forecaster("--params-file", SHIPPED_PARAMETERS)
    ros.wait_for(lambda: heard["obstacles"])
    write_bag(simulate_walkers(people=2, seconds=6.0), tmp_path / "bag")  # long enough for the memory to count
    (bag,) = open_recordings([tmp_path / "bag"])
    offline = Forecaster(bag.joint_names)
    answers = list(play_in_lockstep(bag.frames(), bag.joint_names, timeout=PATIENCE))
    assert len(answers) == 180
    for frame, poses, paths in answers:
        forecasts = frame.show_to(offline).values()
        assert set(poses["person"]) == set(paths["person"]) == {forecast.person for forecast in forecasts}
        for forecast in forecasts:
            pose, path = poses[poses["person"] == forecast.person], paths[paths["person"] == forecast.person]
            np.testing.assert_allclose(positions_of(pose), forecast.positions.reshape(-1, 3), atol=1e-4)
            np.testing.assert_allclose(pose["radius"], forecast.radius.ravel(), atol=1e-4)
            np.testing.assert_allclose(positions_of(path)[:, :2], forecast.path, atol=1e-4)
            np.testing.assert_allclose(path["t"], forecast.path_stamps - frame.stamp, atol=1e-4)

    last = answers[-1][0].stamp
    ros.wait_for(
        lambda: all(
            heard[one] and seconds_of(heard[one][-1].header.stamp) > last - 1e-3 for one in ("forecasts", "paths")
        )
    )
    sent = [("/skeletons", skeletons(frame.stamp, frame.people)) for frame, *_ in answers]
    sent += [(f"/forecaster/{name}", one) for name, messages in heard.items() for one in messages]
    sent.sort(key=lambda pair: seconds_of(getattr(pair[1], "markers", pair[1:])[0].header.stamp))
    run = save_bag(tmp_path / "run", [(topic, as_recorded(one)) for topic, one in sent])
    methods = scores_of(tmp_path, run, "--recorded", "--personalization", "memory")["methods"]
    assert methods["recorded"]["mpjpe_mm"] == pytest.approx(methods["memory"]["mpjpe_mm"], abs=0.2)


def test_from_a_driving_and_turning_robot_people_stay_where_they_are(ros):
    mount, optical = np.array([0.2, 0, 1.1]), Rotation.from_quat([-0.5, 0.5, -0.5, 0.5])
    static = ros.node.create_publisher(TFMessage, "/tf_static", LATCHED)
    static.publish(tf(0, "base", "camera", mount, optical.as_quat()))  # before the node starts
    odometry = ros.node.create_publisher(TFMessage, "/tf", 100)
    tracker = ros.node.create_publisher(PointCloud2, "/robot/bodies", qos_profile_sensor_data)
    tracks = ros.listen(PointCloud2, "/robot/forecaster/tracks")
    ros.start_forecaster("-r", "__ns:=/robot", "-r", "skeletons:=bodies", fixed_frame="world")

    def base_at(stamp):
        elapsed = stamp - WALK.stamps[0]
        return np.array([-3 + 0.8 * elapsed, 0.3 * elapsed, 0]), Rotation.from_rotvec([0, 0, 0.9 * elapsed])

    for stamp, (body,) in zip(WALK.stamps, WALK.positions, strict=True):
        place, heading = base_at(stamp)
        in_camera = optical.inv().apply(heading.inv().apply(body - place) - mount)
        in_camera[3] = 0  # as trackers write an unseen joint
        cloud = skeletons(stamp, {5: in_camera}, "camera")
        cloud.header.stamp.nanosec += 1  # finer than a float's seconds, yet the answer must carry it

        def send(cloud=cloud, stamp=stamp):
            tracker.publish(cloud)
            for moment in (stamp - 0.005, stamp + 0.02):  # after the frame, and never at its stamp
                place, heading = base_at(moment)
                odometry.publish(tf(moment, "world", "base", place, heading.as_quat()))

        answer = answer_to(ros, tracks, cloud, send)
        assert answer.header.frame_id == "world"
        _, (seen,) = decode_skeletons(answer, 13)
        np.testing.assert_allclose(seen, np.where(np.arange(13)[:, None] == 3, np.nan, body), atol=1e-4)


def test_blind_is_never_shown_as_an_empty_room_and_it_recovers(ros):
    tracker = ros.node.create_publisher(PointCloud2, "skeletons", 1)
    reports, paths = ros.listen(DiagnosticArray, "/diagnostics"), ros.listen(PointCloud2, "forecaster/paths")
    node = ros.start_forecaster(personalization="frozen", device="cpu")

    def sending(people, frame="odom"):
        return lambda: tracker.publish(skeletons(time.time(), people, frame))

    for words, meanwhile in [
        ("blind: nothing arrives on /skeletons", lambda: None),
        ("blind: TF does not connect 'camera' to 'odom'", sending({}, "camera")),
        ("blind: the cloud has joint 16", sending({1: np.ones((17, 3))})),
    ]:
        level, values = wait_for_status(ros, reports, words, meanwhile)
        assert (level, values["people"], paths) == (DiagnosticStatus.ERROR, "unknown", [])

    level, values = wait_for_status(ros, reports, "forecasting", sending({1: BODY, 2: BODY + np.array([3, 0, 0])}))
    assert level == DiagnosticStatus.OK
    assert {"people": "2", "device": "cpu", "model": "shipped", "personalization": "frozen"}.items() <= values.items()
    assert min(float(values[name]) for name in ("rate_hz", "delay_ms", "frames_lost")) > 0
    wait_for_status(ros, reports, "blind: nothing arrives")
    assert "TF does not connect" in node.output


def test_bad_frames_do_not_stop_it_and_nothing_is_left_when_people_go(ros):
    tracker = ros.node.create_publisher(PointCloud2, "skeletons", 1)
    outputs = [ros.listen(PointCloud2, f"forecaster/{name}") for name in ("tracks", "forecasts", "paths")]
    markers = ros.listen(MarkerArray, "forecaster/markers")
    node = ros.start_forecaster()
    stamps = count(100, 0.1)

    def exchange(people):
        cloud = skeletons(next(stamps), people)
        return [answer_to(ros, answers, cloud, lambda: tracker.publish(cloud)) for answers in outputs]

    ros.wait_for(lambda: markers, lambda: exchange({1: BODY}))
    assert [marker.text for marker in markers[-1].markers if marker.text] == ["1"]
    cut_short = skeletons(next(stamps), {1: BODY})
    cut_short.width += 1
    tracker.publish(cut_short)
    for body in (BODY * 1e30, BODY * 1000, BODY * 0, BODY[:1], BODY):
        for answer in exchange({1: body}):
            assert all(
                np.isfinite(points[name]).all() for points in [read_points(answer)] for name in points.dtype.names
            )

    occupied = exchange({1: BODY})
    ros.wait_for(lambda: len(markers[-1].markers) == 1, lambda: exchange({}))
    assert markers[-1].markers[0].action == Marker.DELETEALL
    for empty, full in zip(exchange({}), occupied, strict=True):
        assert (empty.width, empty.fields) == (0, full.fields)
        assert full.width
    assert "Traceback" not in node.output


def test_the_newest_frame_wins_when_it_falls_behind(ros):
    tracker = ros.node.create_publisher(PointCloud2, "skeletons", 100)
    paths = ros.listen(PointCloud2, "forecaster/paths")
    node = ros.start_forecaster()
    first, *backlog, last = (skeletons(100 + step / 32, {1: BODY}) for step in range(40))
    answer_to(ros, paths, first, lambda: tracker.publish(first))
    node.send_signal(signal.SIGSTOP)  # as slow as a node can be
    for cloud in (*backlog, last):
        tracker.publish(cloud)
    node.send_signal(signal.SIGCONT)
    answer_to(ros, paths, last, lambda: tracker.publish(last))
    # DDS hands the backlog over on a thread of its own, so the node may catch a few frames as they pass.
    assert len({seconds_of(answer.header.stamp) for answer in paths}) < len(backlog) / 2


def test_it_follows_sim_time_and_describes_its_parameters(ros):
    tracker, clock = (
        ros.node.create_publisher(PointCloud2, "skeletons", 1),
        ros.node.create_publisher(Clock, "/clock", 1),
    )
    reports = ros.listen(DiagnosticArray, "/diagnostics")
    node = ros.start_forecaster(use_sim_time=True, timeout=2, fixed_farme="map")

    def send():
        clock.publish(Clock(clock=header(500.25).stamp))
        tracker.publish(skeletons(500, {1: BODY}))

    wait_for_status(ros, reports, "blind")  # with no /clock yet
    ros.wait_for(lambda: ("delay_ms", "250.0") in [(v.key, v.value) for v in reports[-1].status[0].values], send)
    assert seconds_of(reports[-1].header.stamp) == 500.25
    assert "ignoring unknown parameter fixed_farme: choose from" in node.output

    client = ros.node.create_client(DescribeParameters, "forecaster/describe_parameters")
    request, calls = DescribeParameters.Request(names=[declared.name for declared in fields(NodeSettings)]), []
    reply = ros.wait_for(
        lambda: next((call.result() for call in calls if call.done()), None),
        lambda: calls.append(client.call_async(request)),
    )
    descriptions = [declared.metadata["description"] for declared in fields(NodeSettings)]
    assert [descriptor.description for descriptor in reply.descriptors] == descriptions


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_stops_cleanly_while_busy(ros, number):
    tracker = ros.node.create_publisher(PointCloud2, "skeletons", 1)
    paths = ros.listen(PointCloud2, "forecaster/paths")
    node = ros.start_forecaster()

    def send():
        tracker.publish(skeletons(time.time(), {1: BODY}))

    ros.wait_for(lambda: paths, send)
    node.send_signal(number)
    ros.wait_for(lambda: node.poll() is not None, send, period=0.01)
    assert node.returncode == 0
    assert "Traceback" not in node.output


def assert_refused(program, words):
    assert program.wait(PATIENCE) == 1
    *ros_log, line = program.output.splitlines()
    assert line.startswith("forecaster_node: ")
    assert words in line
    assert "Traceback" not in "".join(ros_log)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-p", "layout:=coco99"], "coco99"),
        (["-p", "threads:=many"], "threads must be of type int"),
        (["-p", "use_sim_time:=3"], "'use_sim_time'"),
        (["--params-file", "absent.yaml"], "absent.yaml"),
    ],
)
def test_a_bad_parameter_is_explained(ros, arguments, words):
    assert_refused(ros.start_forecaster(*arguments), words)


@pytest.mark.parametrize(("module", "cure"), [("torch", "install it there"), ("rclpy", "source the setup.bash")])
def test_an_interpreter_that_lacks_a_module_is_named(ros, module, cure):
    program = f"import sys; sys.modules[{module!r}] = None; from hpttp_ros.nodes.forecaster import main; main()"
    assert_refused(ros.start("-c", program), f"cannot import {module}: {cure}")
