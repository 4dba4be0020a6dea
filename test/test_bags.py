"""Every tracker's bags, and bags as they come off real robots."""

import pickle
import sqlite3
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from recorded import refusal, scores_of
from rosbags import rosbag1
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from tracker_forms import (
    CLEAN,
    FORMS,
    assert_like_the_clean_scene,
    azure_kinect,
    cloud,
    drive,
    link,
    mount,
    pose_array,
    tf,
    zed,
)

from hpttp_ros.recordings.open import open_recordings


def scene(form=cloud, **keywords):
    return [mount(**keywords), *(message for step in drive(form, **keywords) for message in step)]


def record(path, messages, storage="mcap", compression=None):
    writer = Writer(path, version=8, storage_plugin=StoragePlugin[storage.upper()])
    if compression:
        writer.set_compression(CompressionMode[compression.upper()], CompressionFormat.ZSTD)
    with writer:
        kinds = {topic: (message.__msgtype__, store) for topic, store, message in messages}
        opened = {topic: writer.add_connection(topic, name, typestore=store) for topic, (name, store) in kinds.items()}
        for time, (topic, store, message) in enumerate(messages):
            writer.write(opened[topic], time, store.serialize_cdr(message, message.__msgtype__))
    return path


def record_as_humble(path, messages):
    with closing(sqlite3.connect(next(record(path, messages, "sqlite3").glob("*.db3")))) as database:
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3;")
    return path


def record_split(folder, storage):
    """Twelve files, so that their order is not the alphabet's, with /tf_static in the first only."""
    messages, bag = scene(), folder / "run"
    bag.mkdir()
    for number, part in enumerate(np.array_split(np.arange(len(messages)), 12)):
        (file,) = record(folder / f"{number}", [messages[index] for index in part], storage).glob(f"{number}.*")
        file.rename(bag / f"run_{number}{file.suffix}")
    names = sorted(file.name for file in bag.iterdir())
    (bag / "metadata.yaml").write_text(f"rosbag2_bagfile_information: {{relative_file_paths: {names}}}")
    return bag


def frames_of(path, **keywords):
    (recording,) = open_recordings([path], **keywords)
    return list(pickle.loads(pickle.dumps(recording)).frames())


def assert_whole(frames):
    np.testing.assert_allclose([frame.people[2] for frame in frames], [one.people[2] for one in CLEAN], atol=1e-4)


@pytest.mark.parametrize("form", FORMS)
def test_every_trackers_bag_gives_the_clean_forecasts_with_or_without_definitions(tmp_path, caplog, form):
    messages = scene(FORMS[form])
    assert_like_the_clean_scene(frames_of(record(tmp_path / "jazzy", messages)))
    assert_like_the_clean_scene(frames_of(record_as_humble(tmp_path / "humble", messages)))
    assert caplog.text == ""


def test_foxy_markers_are_read(tmp_path):
    form = partial(azure_kinect, store=get_typestore(Stores.ROS2_FOXY))
    assert_whole(frames_of(record_as_humble(tmp_path / "run", scene(form))))


def test_a_ros_1_bag_is_scored(tmp_path):
    store = get_typestore(Stores.ROS1_NOETIC)
    store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))
    messages = scene(partial(azure_kinect, store=store), store=store)
    with rosbag1.Writer(tmp_path / "old.bag") as writer:
        kinds = {topic: message.__msgtype__ for topic, _, message in messages}
        opened = {topic: writer.add_connection(topic[1:], name, typestore=store) for topic, name in kinds.items()}
        for time, (topic, _, message) in enumerate(messages):
            writer.write(opened[topic], time, store.serialize_ros1(message, kinds[topic]))
    assert_whole(frames_of(tmp_path / "old.bag"))
    assert scores_of(tmp_path, tmp_path / "old.bag")["methods"]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("compression", ["file", "message"])
def test_a_compressed_bag_reads_with_or_without_its_metadata(tmp_path, caplog, storage, compression):
    bag = record(tmp_path / "run", scene(), storage, compression)
    assert_whole(frames_of(bag))
    assert caplog.text == ""
    (bag / "metadata.yaml").unlink()
    assert_whole(frames_of(bag))
    assert "ros2 bag reindex" in caplog.text


def test_a_split_bag_is_one_recording_and_outlives_lost_files(tmp_path, caplog):
    bag = record_split(tmp_path, "sqlite3")
    assert_whole(frames_of(bag))
    (bag / "run_5.db3").unlink()
    (bag / "run_11.db3").write_bytes((bag / "run_11.db3").read_bytes()[:5000])
    assert 10 <= len(frames_of(bag)) < len(CLEAN)
    assert all(words in caplog.text for words in ("run_5.db3 is missing", "run_11.db3 is damaged", ".recover"))
    (bag / "metadata.yaml").unlink()
    assert 10 <= len(frames_of(bag.rename(tmp_path / "renamed"))) < len(CLEAN)


def test_a_folder_of_separate_bags_is_not_taken_for_a_split_one(tmp_path):
    (tmp_path / "all").mkdir()
    for name in ("take_1", "take_2"):
        (record(tmp_path / name, scene()) / f"{name}.mcap").rename(tmp_path / f"all/{name}.mcap")
    assert len(open_recordings([tmp_path / "all"])) == 2


def test_an_mcap_that_is_cut_short_is_read_as_far_as_it_goes_and_left_as_it_is(tmp_path, caplog):
    file = record(tmp_path / "run", scene()) / "run.mcap"
    file.write_bytes(cut := file.read_bytes()[: file.stat().st_size * 6 // 10])
    frames = frames_of(file.parent)
    assert 5 < len(frames) < len(CLEAN)
    np.testing.assert_allclose(frames[-1].people[1], CLEAN[len(frames) - 1].people[1], atol=1e-4)
    assert "run.mcap is cut short" in caplog.text
    assert file.read_bytes() == cut


def test_a_damaged_message_costs_only_itself(tmp_path, caplog):
    bag = record(tmp_path / "run", scene(), "sqlite3")
    with closing(sqlite3.connect(bag / "run.db3")) as database:
        database.executescript("UPDATE messages SET data = substr(data, 1, 30) WHERE timestamp = 2")
    assert len(frames_of(bag)) == len(CLEAN) - 1
    assert "1 of 23 frames left out: messages on /skeletons are damaged" in caplog.text


def test_a_looping_bag_recovers(tmp_path, caplog):
    frames = frames_of(record(tmp_path / "run", scene() + scene()))
    assert [frame.jumped for frame in frames].count(True) == 1
    np.testing.assert_allclose(frames[-1].people[1], CLEAN[-1].people[1], atol=1e-4)
    assert len(frames) >= 2 * len(CLEAN) - 1
    assert caplog.text.count("jumped back") == 1


def moved(messages, topic):
    return [(topic, store, message) for old, store, message in messages if not old.startswith("/tf")]


def test_the_nodes_own_outputs_and_other_markers_do_not_hide_the_tracker(tmp_path):
    others = [
        *moved(scene(), "/robot/forecaster/tracks"),
        *moved(scene(partial(azure_kinect, ns="1")), "/robot/forecaster/markers"),
        *moved(pose_array(1, {1: np.ones((5, 3))}), "/waypoints"),
        *moved(scene(FORMS["ros4hri"]), "/humans/faces/tracked"),
        *moved(azure_kinect(1, {}), "/nothing"),
    ]
    assert open_recordings([record(tmp_path / "a", others + scene(FORMS["yolo"]))])[0].topic == "/skeletons"
    (alone,) = open_recordings([record(tmp_path / "b", others)], layout="coco17")
    assert (alone.topic, len(alone.joint_names)) == ("/robot/forecaster/tracks", 13)


def test_another_robots_tf_is_not_mixed_in(tmp_path):
    ours = [(f"/one{topic}", store, message) for topic, store, message in scene()]
    theirs = tf(link(0, "base_link", "camera", [5, 0, 0]), topic="/two/tf_static")
    assert_whole(frames_of(record(tmp_path / "run", [ours[0], theirs, *ours[1:]])))


def test_a_pose_array_that_does_not_fit_the_layout_names_both_counts(tmp_path, capsys):
    line = refusal(capsys, "evaluate", record(tmp_path / "run", scene(pose_array)), "--layout", "coco17")
    assert all(words in line for words in ("26 poses", "17 joints", "set --layout"))


def test_people_without_ids_become_whole_tracks_for_training(tmp_path):
    (recording,) = open_recordings([record(tmp_path / "run", scene(pose_array))])
    first, _ = recording.tracks()
    np.testing.assert_allclose(first.positions, [frame.people[1] for frame in CLEAN], atol=1e-4)


def test_training_leaves_out_frames_with_someone_whose_hips_only_stand_in(tmp_path):
    def form(stamp, people):
        return zed(stamp, people if stamp < CLEAN[10].stamp else {1: 0 * people[1]}, position=np.ones(3))

    (recording,) = open_recordings([record(tmp_path / "run", scene(form))])
    assert [len(track.stamps) for track in recording.tracks()] == [10, 10]
