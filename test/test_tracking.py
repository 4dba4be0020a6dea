import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hpttp_ros.recordings.recording import EPOCH
from hpttp_ros.recordings.simulated import simulate_straight_walk
from hpttp_ros.skeleton.layouts import BODY13
from hpttp_ros.tracking.gates import gate, jumped, middle
from hpttp_ros.tracking.resampling import resample
from hpttp_ros.tracking.runs import split_into_runs
from hpttp_ros.tracking.track import Lost
from hpttp_ros.tracking.tracker import MAX_PEOPLE, Tracker

POSE = simulate_straight_walk(0.0, 1.0).positions[0, 0]
COAST_TIME = 1.5


def at(x, y=0.0):
    return POSE + np.array([x, y, 0])


def seen(joints):
    return (~np.isnan(joints).any(axis=-1)).nonzero()[0].tolist()


@pytest.fixture
def see():
    """Shows one tracker a dict or a list of bodies, that many seconds after the epoch."""
    tracker = Tracker(BODY13, COAST_TIME, seconds_kept=4.0)

    def update(seconds, people, robot=None):
        ids, bodies = (list(people), list(people.values())) if isinstance(people, dict) else (None, people)
        return tracker.update(EPOCH + seconds, ids, np.reshape(bodies, (-1, 13, 3)), robot)

    return update


def numbers(tracks):
    return {key: track.number for key, track in tracks.items()}


@pytest.mark.parametrize("hidden", [[], [0, 1, 2, 3]])
def test_the_middle_is_the_median_of_what_is_seen(hidden):
    joints = POSE.copy()
    joints[hidden] = np.nan
    assert_array_equal(middle(joints), np.nanmedian(joints, axis=0))


@pytest.mark.parametrize("body", [POSE, POSE[:, ::-1], 0.5 * POSE, 1.15 * POSE, at(6e6, -4e5)])
def test_the_gate_passes_people_upright_lying_small_tall_and_far(body):
    assert_array_equal(gate(body), body)


@pytest.mark.parametrize("fault", [(0, 0, 0), (0.1, np.nan, 1), (np.inf, 0, 1), (-1e300, 0, 1), (3, 0, 1)])
def test_the_gate_drops_a_faulty_joint_and_no_other(fault):
    joints, expected = POSE.copy(), POSE.copy()
    joints[3], expected[3] = fault, np.nan
    assert_array_equal(gate(joints), expected)


def test_a_body_of_absurd_size_is_someone_with_one_joint():
    equally_far = np.vstack([[1e6, 1, 1], [1, 1e6, 1], np.full((11, 3), np.nan)])
    assert [len(seen(body)) for body in gate(np.array([1000 * POSE, equally_far, POSE, 0 * POSE]))] == [1, 1, 13, 0]


def test_a_jump_is_all_of_a_body_moving_faster_than_anyone_can():
    waving, top, bottom = POSE.copy(), POSE.copy(), POSE.copy()
    waving[3, 2] += 1
    top[1:] = bottom[:-1] = np.nan
    assert jumped(POSE, at(1), 0.03)
    assert not jumped(POSE, at(1), 0.2)
    assert not jumped(POSE, at(0.1), 0.001)
    assert not jumped(POSE, waving, 0.03)
    assert not jumped(top, bottom, 0.03)
    assert jumped(top, bottom + 5, 0.03)


def test_resampling_interpolates_but_never_extrapolates_or_bridges_a_gap():
    stamps, values = EPOCH + np.array([0, 0.1, 0.4, 1.4]), np.array([0.0, 1, 7, 9])
    wanted = EPOCH + np.array([-0.01, 0, 0.05, 0.3, 0.9, 1.4, 1.41])
    assert_allclose(resample(stamps, values, wanted), [np.nan, 0, 0.5, 5, np.nan, 9, np.nan], atol=1e-4)
    assert_allclose(resample(stamps, values, wanted, max_gap=np.inf)[4], 8, atol=1e-4)


def test_a_hidden_value_spoils_only_what_lies_beside_it():
    stamps, values = np.array([0, 0.1, 0.2]), np.array([1, np.nan, 3])
    assert_array_equal(resample(stamps, values, np.array([1e-6, 0.05, 0.2 - 1e-6])), [1, np.nan, 3])


@pytest.mark.parametrize("stamp", [0.0, EPOCH, 1e9 * EPOCH])
def test_resampling_on_a_frame_gives_it_and_leaves_it_alone(stamp):
    values = POSE[None].copy()
    assert_array_equal(resample(np.array([stamp]), values, np.array(stamp)), POSE)
    assert_array_equal(values[0], POSE)


def test_runs_skip_bad_frames_and_break_where_time_or_the_body_jumps():
    stamps = np.array([0, 0.1, 0.1, np.nan, 0.2, 0.3, 1.0, 1.1, 1.2, 1.3, 0.5, 0.6, 9])
    joints = np.array([POSE] * 8 + [at(5)] * 5)
    joints[4] = 0
    runs = [run.stamps.tolist() for run in split_into_runs(stamps, joints)]
    assert runs == [[0, 0.1, 0.3], [1.0, 1.1], [1.2, 1.3], [0.5, 0.6]]


def test_ids_keep_people_apart_however_close_they_are(see):
    first = numbers(see(0, {"ada": at(0), "bob": at(0.2)}))
    assert numbers(see(0.1, {"bob": at(0), "ada": at(0.2)})) == first == {"ada": 1, "bob": 2}


def test_people_in_a_shuffled_list_keep_their_tracks_as_they_cross(see):
    for frame in range(20):
        bodies, flip = [at(0.14 * frame - 1.33), at(1.33 - 0.14 * frame, 0.1)], frame % 3 == 1
        assert numbers(see(frame / 10, bodies[::-1] if flip else bodies)) == ({0: 2, 1: 1} if flip else {0: 1, 1: 2})


@pytest.mark.parametrize(("rate", "speed"), [(1, 1.6), (2, 2.5), (5, 4.0)])
def test_someone_fast_in_a_slow_list_is_one_person(see, rate, speed):
    for frame in range(6):
        assert numbers(see(frame / rate, [at(speed * frame / rate)])) == {0: 1}


def test_a_glimpse_does_not_claim_whoever_appears_next(see):
    see(0, [at(0)])
    see(0.5, [])
    assert numbers(see(1, [at(3)])) == {0: 2, 1: 1}


@pytest.mark.parametrize("key", ["ada", 7, None])
@pytest.mark.parametrize("fault", [None, np.nan, 0.0])
def test_someone_unseen_coasts_under_their_id_and_then_goes(see, key, fault):
    nobody = {} if fault is None else {key: np.full((13, 3), fault)}
    see(0, {key: POSE})
    assert see(COAST_TIME, nobody)[key].stamps.tolist() == [EPOCH]
    assert see(COAST_TIME + 0.1, nobody) == {}


def test_someone_unseen_follows_the_end_of_the_list(see):
    see(0, [at(0), at(3)])
    assert numbers(see(0.1, [at(3)])) == {0: 2, 1: 1}


def test_nobody_is_lost_when_lists_and_ids_are_mixed(see):
    see(0, [at(0)])
    see(0.1, {1: at(5)})
    see(0.2, [at(0)])
    assert sorted(numbers(see(0.3, {"bob": at(9)})).values()) == [1, 2, 3]


def test_a_track_outlasts_a_change_of_id(see):
    see(0, {"ada": at(0)})
    assert numbers(see(0.1, {"eve": at(0.1)})) == {"eve": 1}


def test_tracks_follow_the_bodies_when_ids_are_swapped(see):
    see(0, {"ada": at(0), "bob": at(3)})
    assert numbers(see(0.1, {"ada": at(3), "bob": at(0)})) == {"ada": 2, "bob": 1}


def test_a_returning_id_starts_a_new_history_and_keeps_its_owner(see):
    before = see(0, {"ada": at(0), "bob": at(3)})
    after = see(10, {"eve": at(0), "ada": at(3)})
    assert after["ada"].stamps.tolist() == [EPOCH + 10]
    assert after["ada"].number > 2
    assert after["ada"].owner == before["ada"].owner
    assert len({before["ada"].owner, before["bob"].owner, after["eve"].owner}) == 3


def test_an_id_that_took_over_a_track_returns_as_its_owner(see):
    owner = see(0, {"ada": POSE})["ada"].owner
    see(0.1, {"eve": POSE})
    assert see(10, {"eve": POSE})["eve"].owner == owner


@pytest.mark.parametrize(("pause", "distance", "frames"), [(0.1, 2, 1), (1, 6, 1), (1, 1.5, 3)])
def test_an_id_joins_two_places_only_if_one_person_could(see, pause, distance, frames):
    see(0, {"ada": at(0)})
    see(0.5, {"ada": at(0)})
    assert len(see(0.5 + pause, {"ada": at(distance)})["ada"].stamps) == frames


def test_one_teleported_frame_costs_neither_the_track_nor_its_history(see):
    for frame, x in enumerate([0, 0.1, 20, 0.3]):
        tracks = see(frame / 10, {"ada": at(x)})
    assert numbers(tracks) == {"ada": 1}
    assert_array_equal(tracks["ada"].joints, [at(0), at(0.1), at(0.3)])


def test_a_repeated_stamp_replaces_its_frame(see):
    for seconds, x in [(0, 0), (0.1, 0.1), (0.1, 0.15)]:
        track = see(seconds, {"ada": at(x)})["ada"]
    assert_array_equal(track.joints, [at(0), at(0.15)])


def test_a_history_is_bounded_however_fast_the_tracker(see):
    for frame in range(3000):
        track = see(frame / 500, {"ada": POSE})["ada"]
    assert 4 <= track.stamps[-1] - track.stamps[0] < 4.1
    assert len(track.stamps) < 520


def test_the_number_of_tracks_is_bounded_and_those_in_view_come_first(see):
    see(0, [at(3 * n) for n in range(600)])
    tracks = see(0.1, [at(3 * n, 50) for n in range(600)])
    assert len(tracks) == MAX_PEOPLE
    assert all(tracks[place].seen_at(EPOCH + 0.1) for place in range(600))


@pytest.mark.parametrize(("rate", "apart"), [(30, 0.6), (10, 0.6), (5, 0.9)])
def test_tracks_follow_the_bodies_when_ids_are_swapped_in_passing(see, rate, apart):
    for frame in range(-rate, rate):
        bodies = at(1.2 * frame / rate), at(1.2 * frame / rate, -apart) * [-1, -1, 1]
        ids = ["ada", "bob"] if frame < 0 else ["bob", "ada"]
        assert numbers(see(frame / rate, dict(zip(ids, bodies, strict=True)))) == {ids[0]: 1, ids[1]: 2}


def test_ids_keep_apart_people_who_step_into_each_others_places(see):
    for frame in range(5):
        tracks = see(frame / 2, {key: at(0.8 * (frame + n)) for n, key in enumerate("abc")})
        assert numbers(tracks) == {"a": 1, "b": 2, "c": 3}


def test_someone_whose_id_passes_to_another_body_coasts_and_can_return(see):
    for seconds in (0, 0.1):
        see(seconds, {"ada": at(0)})
    for seconds in (0.2, 0.5, 0.8):
        assert numbers(see(seconds, {"ada": at(8)})) == {"ada": 2, Lost(1): 1}
    assert numbers(see(0.9, {"ada": at(8), "eve": at(0)})) == {"ada": 2, "eve": 1}


@pytest.mark.parametrize("places", [[20], [20, 20, 20], [20, 40, 60]])
def test_a_brief_teleport_leaves_no_ghost(see, places):
    for frame, x in enumerate([0, 0, *places, 0]):
        tracks = see(frame / 10, {"ada": at(x)})
    assert numbers(tracks) == {"ada": 1}


def test_a_newcomer_does_not_take_over_someone_lost_beside_the_robot(see):
    see(0, {"ada": at(1)})
    see(0.1, {"ada": at(1)})
    assert numbers(see(4, {"bob": at(4)}, robot=np.zeros(2))) == {"ada": 1, "bob": 2}


@pytest.mark.parametrize(
    "names", [["left_wrist"], ["left_elbow"], ["left_elbow", "left_wrist"], ["head"], ["left_hip"]]
)
def test_joints_on_the_wall_behind_are_unseen_from_the_first_frame_for_as_long_as_they_stay(see, names):
    body, wild = at(0), [BODY13.index(name) for name in names]
    body[wild, 0] += 1.1
    for frame in range(5):
        assert seen(see(frame / 10, {"ada": body})["ada"].joints[-1]) == sorted(set(range(13)) - set(wild))


@pytest.mark.parametrize("body", [POSE[:, ::-1], 0.4 * POSE, 1.25 * POSE, np.where(POSE[:, 2:] > 1, POSE, np.nan)])
def test_odd_bodies_keep_their_joints_and_may_run(see, body):
    for frame in range(5):
        assert seen(see(frame / 10, {"ada": body + np.array([0.6 * frame, 0, 0])})["ada"].joints[-1]) == seen(body)


@pytest.mark.parametrize(
    ("moved", "passed"), [("0100", "1011"), ("01100", "10011"), ("01111", "10011")], ids=["one", "two", "for good"]
)
def test_a_joint_that_leaps_is_unseen_for_two_frames_at_most(see, moved, passed):
    hip, outcome = BODY13.index("left_hip"), ""
    for frame, leapt in enumerate(moved):
        body = at(frame / 30)
        body[hip, 0] += 0.4 * int(leapt)  # too little to stretch a bone
        outcome += {13: "1", 12: "0"}[len(seen(see(frame / 30, {"ada": body})["ada"].joints[-1]))]
    assert outcome == passed
