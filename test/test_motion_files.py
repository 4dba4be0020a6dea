import pickle

import numpy as np
import pytest
from recorded import refusal, save_bag, save_clip, scores_of, skeletons
from scipy.spatial.transform import Rotation

from hpttp_ros.cli.main import main
from hpttp_ros.errors import HpttpError
from hpttp_ros.recordings.motion.acclaim import read_amc
from hpttp_ros.recordings.motion.bvh import read_bvh
from hpttp_ros.recordings.motion.names import find_joints
from hpttp_ros.recordings.open import open_recordings
from hpttp_ros.recordings.simulated import simulate_walkers
from hpttp_ros.skeleton.layouts import BODY13
from hpttp_ros.skeleton.mapping import JointMapping

WALKER = simulate_walkers(1, 3)
STAMPS, POSES = np.arange(len(WALKER.stamps)) / 30, WALKER.positions[:, 0]
HEADER = ["time", *(f"{joint}_{axis}" for joint in BODY13 for axis in "xyz")]
CMU = 0.0254 / 0.45


def read(path, **keywords):
    """Stamps, and positions in the order of body13."""
    (recording,) = open_recordings([path], **keywords)
    (track,) = pickle.loads(pickle.dumps(recording)).tracks()  # as the evaluator's workers get it
    return track.stamps, JointMapping(recording.joint_names, BODY13)(track.positions)


def rows_of(stamps=STAMPS, poses=POSES, header=HEADER):
    return [header, *([f"{value:.5f}" for value in (t, *pose.ravel())] for t, pose in zip(stamps, poses, strict=True))]


def text_of(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    content = text_of(content) if isinstance(content, list) else content
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def assert_is_the_walker(path, **keywords):
    stamps, poses = read(path, **keywords)
    np.testing.assert_allclose(stamps - stamps[0], STAMPS, atol=1e-4)
    np.testing.assert_allclose(poses, POSES, atol=1e-4)


ROWS = rows_of()
CSV = text_of(ROWS)
LONG = [["joint", "time", "x", "y", "z"]]
LONG += [[name, row[0], *row[3 * n + 1 : 3 * n + 4]] for row in ROWS[1:] for n, name in enumerate(BODY13)]
SAVED = {
    "commas": CSV,
    "tabs": text_of(ROWS, "\t"),
    "spaces": text_of(ROWS, "  "),
    "decimal commas": text_of(ROWS, ";").replace(".", ","),
    "quoted decimal commas": [[f'"{cell}"'.replace(".", ",") for cell in row] for row in ROWS],
    "BOM and CRLF": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 and CR": CSV.replace("\n", "\r").encode("utf-16"),
    "title, blanks and footer": ("Café; take 2, 30 Hz\n\n" + CSV.replace("\n", ",\n,,\n") + "End\n").encode("cp1252"),
    "column order": [[n, *row[::-1], "note"] if n else ["", *row[::-1], "remark"] for n, row in enumerate(ROWS)],
    "other names": [["Time (s)", *(f"{name.title().replace('_', '')} [m]" for name in HEADER[1:])], *ROWS[1:]],
    "newest first": [HEADER, *ROWS[:0:-1]],
    "milliseconds": rows_of(1000 * STAMPS, header=["time_ms", *HEADER[1:]]),
    "a clock that wraps": rows_of((STAMPS + 59) % 60),
    "a row a joint": [*LONG, ["Total", 9, 9, 9, 9]],
    "a corrupt row": [*ROWS, [3.0, 2.4e267, *ROWS[1][2:]], [3.03, 6.9e-310, *ROWS[1][2:]]],
    "cut short": CSV + "3.0,1.2",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_is_saved(tmp_path, form):
    assert_is_the_walker(save(tmp_path / "walk.CSV", SAVED[form]))


def changed(line, column, cell):
    rows = [list(row) for row in ROWS]
    rows[line - 1][column] = cell
    return rows


LYING = (POSES - POSES[:, 4:5] * [1, 1, 0])[..., [2, 0, 1]] * [1, 1, 0.3] + [2, 2, 0.15]
REFUSED = {
    "line 5 has 'oops' for a number": changed(5, 3, "oops"),
    "1,234 on line 5": changed(5, 3, '"1,234"'),
    "line 5 has 41 cells, not 40": changed(5, 3, "1,2"),
    "time goes back on line 92": ROWS + ROWS[1:],
    "--time-unit": rows_of(1000 * STAMPS),
    "--frame-rate": [row[1:] for row in ROWS],
    "give --layout": ROWS[1:],
    "no rows": text_of(ROWS[:1], "\t"),
    "no joint positions": "",
    "names no joint's x, y and z": [[f"c{n}" for n in range(40)], *ROWS[1:]],
    "'head_x' twice": [row + row[1:4] for row in ROWS],
    "2 people": [[n % 2 if n else "person", *row] for n, row in enumerate(ROWS)],
    "gives 'head' again": LONG + LONG[1:2],
    "in dm or": rows_of(poses=10 * POSES),
    "odd in any unit": rows_of(poses=1e5 * POSES),
    "proportions": rows_of(poses=POSES[:, [0, 1, 6, 3, 4, 5, 2, 7, 12, 9, 10, 11, 8]]),
    "not upright along any one axis": rows_of(poses=POSES @ Rotation.from_euler("x", 45, degrees=True).as_matrix()),
    "or lie with z up": rows_of(poses=LYING),
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_table_that_is_unclear_is_refused_by_name(tmp_path, capsys, words):
    line = refusal(capsys, "convert", save(tmp_path / "walk.csv", REFUSED[words]), "-o", tmp_path / "bag")
    assert "walk.csv" in line
    assert words in line


@pytest.mark.parametrize(
    ("rows", "keywords"),
    [
        (ROWS[1:], {"layout": "body13"}),
        ([row[1:] for row in ROWS[1:]], {"layout": "body13", "frame_rate": 30}),
        (rows_of(np.arange(len(STAMPS)))[1:], {"layout": "body13", "frame_rate": 30}),
        (rows_of(header=["t", *(f"{axis}{n}" for n in range(13) for axis in "xyz")]), {"layout": "body13"}),
        (rows_of(1e9 * STAMPS), {"time_unit": "ns"}),
        (rows_of(poses=10 * POSES), {"length_unit": "dm"}),
    ],
)
def test_keywords_supply_what_a_table_leaves_unsaid(tmp_path, rows, keywords):
    assert_is_the_walker(save(tmp_path / "walk.csv", rows), **keywords)


def test_a_wrong_keyword_is_refused_and_a_chosen_axis_is_obeyed(tmp_path):
    with pytest.raises(HpttpError, match=r"40 columns.*17 joints of coco17"):
        read(save(tmp_path / "bare.csv", ROWS[1:]), layout="coco17")
    with pytest.raises(HpttpError, match="change --length-unit"):
        read(save(tmp_path / "walk.csv", ROWS), length_unit="mm")
    np.testing.assert_allclose(
        read(save(tmp_path / "lying.csv", rows_of(poses=LYING)), up_axis="z")[1][..., 2], LYING[..., 2], atol=1e-4
    )


@pytest.mark.parametrize("metres", [1, 0.01, 0.001, 0.0254, CMU])
@pytest.mark.parametrize("turn", [(0, 0), (90, 0), (-90, 0), (180, 0), (0, 90), (0, -90)])
def test_units_and_the_up_axis_follow_from_the_body(tmp_path, caplog, metres, turn):
    turned = (POSES + [5, 5, 0]) @ Rotation.from_euler("xy", turn, degrees=True).as_matrix()  # noqa: RUF005
    _, poses = read(save(tmp_path / "walk.csv", rows_of(poses=turned / metres)))
    np.testing.assert_allclose(poses[..., 2], POSES[..., 2], atol=1e-4)
    assert not caplog.text  # the turn mirrored nobody


def test_left_handed_axes_are_undone(tmp_path, caplog):
    assert_is_the_walker(save(tmp_path / "walk.csv", rows_of(poses=POSES * [1, -1, 1])))
    assert "left-handed" in caplog.text


def test_empty_and_zero_joints_are_unseen_and_a_missing_one_is_named(tmp_path, caplog):
    rows = changed(1, 2, "haed_y")
    rows[3][4:10] = ["", "NA", "nan", 0, 0, 0]
    _, poses = read(save(tmp_path / "walk.csv", rows))
    assert np.isnan(poses[2]).any(axis=1).tolist() == [True] * 3 + [False] * 10
    assert "stands for head" in caplog.text


def test_a_joint_that_is_misspelt_in_one_row_is_named(tmp_path, caplog):
    read(save(tmp_path / "sound.csv", LONG))
    assert caplog.text == ""
    read(save(tmp_path / "slip.csv", [*LONG[:4], ["left_wirst", *LONG[4][1:]], *LONG[5:]]))
    assert "'left_wirst' are left out: if that means 'left_wrist'" in caplog.text


def test_a_log_that_a_power_cut_filled_with_nuls_is_read_up_to_there(tmp_path):
    assert_is_the_walker(save(tmp_path / "log.csv", text_of(ROWS) + "9.0,1.2" + "\0" * 4096).parent)


def test_stray_tables_do_not_break_a_folder(tmp_path, caplog, capsys):
    save_clip(tmp_path / "in/ada/1.npz", STAMPS, POSES)
    save(tmp_path / "in/ada/2.tsv", SAVED["tabs"])
    save_bag(tmp_path / "in/run", skeletons([(1.0, {1: POSES[0]})]))
    save(tmp_path / "in/ada/odometry.csv", "time,x,y,z\n1,2,3,4\n")
    save(tmp_path / "in/scores.csv", "take,error\nfirst,12.5\n")
    save(tmp_path / "in/junk/binary.csv", bytes(range(256)) * 999)
    save(tmp_path / "in/bare/walk.csv", ROWS[1:])
    found = open_recordings([tmp_path / "in"])
    assert [(one.name, one.frame_count) for one in found] == [("ada", 2 * len(STAMPS)), ("run", 1)]
    assert "tables left out: 4" in caplog.text
    assert "give --layout" in refusal(capsys, "evaluate", tmp_path / "in/bare")


@pytest.mark.parametrize(
    "names",
    [
        "LeftShoulder,LeftArm,LeftForeArm,LeftHand,LeftUpLeg,LeftLeg,LeftFoot",
        "rig:LeftCollar,rig:LeftShoulder,rig:LeftElbow,rig:LeftWrist,rig:LeftHip,rig:LeftKnee,rig:LeftAnkle",
        "LeftShoulder,LeftArm,LeftForeArm,LeftHand,LeftLeg,LeftShin,LeftFoot",
        "clavicle_l,upperarm_l,lowerarm_l,hand_l,thigh_l,calf_l,foot_l",
        "shoulder.L,upper_arm.L,forearm.L,hand.L,thigh.L,shin.L,foot.L",
        "lCollar,lShldr,lForeArm,lHand,lThigh,lShin,lFoot",
        "Bip01 L Clavicle,Bip01 L UpperArm,Bip01 L Forearm,Bip01 L Hand,Bip01 L Thigh,Bip01 L Calf,Bip01 L Foot",
        "lwrist,lhumerus,lradius,lhand,lfemur,ltibia,lfoot",
        "THUMB_LEFT,SHOULDER_LEFT,ELBOW_LEFT,WRIST_LEFT,HIP_LEFT,KNEE_LEFT,ANKLE_LEFT",
    ],
)
def test_the_names_of_common_rigs(names):
    found = find_joints(names.split(","))
    assert [found[joint] for joint in BODY13[1:7]] == [1, 2, 3, 4, 5, 6]


def limb(names, offsets):
    opened = (
        f"JOINT {name}\n{{\nOFFSET {offset}\nCHANNELS 2 Zrotation Xrotation\n"
        for name, offset in zip(names, offsets, strict=True)
    )
    return "".join(opened) + "End Site\n{\nOFFSET 0 0 5\n}\n" + "}\n" * len(names)


def rig(frames):
    """Centimetres with y up, facing z. Each frame is the root's z, and the angle that lowers the arms."""
    tree = limb(["Head"], ["0 70 0"])
    for side, sign in (("Left", ""), ("Right", "-")):
        arm = [f"{sign}18 50 0", f"{sign}30 0 0", f"{sign}25 0 0"]
        tree += limb([side + part for part in ("Arm", "ForeArm", "Hand")], arm)
        tree += limb([side + part for part in ("UpLeg", "Leg", "Foot")], [f"{sign}9 0 0", "0 -42 0", "0 -41 0"])
    rows = [[0, 90, z, 0, 0, -angle, *[0] * 11, angle, *[0] * 11] for z, angle in frames]
    return (
        f"HIERARCHY\nROOT Hips\n{{\nOFFSET 7 7 7\nCHANNELS 3 Xposition Yposition Zposition\n{tree}}}\n"
        f"MOTION\nFrames: {len(rows)}\nFrame Time: .04\n{text_of(rows, ' ')}"
    )


BVH = rig([(0, 0), (0, 0), *((4 * n, 90) for n in range(60))])


def test_a_bvh_file_loses_its_t_pose(tmp_path):
    stamps, poses = read(save(tmp_path / "walk.bvh", BVH))
    np.testing.assert_allclose(np.diff(stamps), [0.04] * 59)
    np.testing.assert_allclose(poses[[0, 10], 3], [[0.18, 0, 0.85], [0.18, -0.4, 0.85]], atol=1e-9)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no MOTION section"),
        (BVH[:-20], "for 62 frames of 29 channels"),
        (BVH.replace("}", "", 1), "braces"),
        (BVH.replace(".04", "0"), "--frame-rate"),
        (BVH.replace("Left", "Port").replace("Right", "Starboard"), "unknown"),
        (BVH.replace("Right", "other:Left"), "give each person a file"),
    ],
    ids=range(6),
)
def test_a_bad_bvh_file_gets_one_line(tmp_path, capsys, text, words):
    assert words in refusal(capsys, "evaluate", save(tmp_path / "walk.bvh", text))


def bone(name, direction, length, more=""):
    return f"begin\nname {name}\ndirection {direction}\nlength {length}\naxis 0 90 0 XYZ\n{more}end\n"


ASF = (
    ":units\nlength 0.45\nangle deg\n:root\norder TX TY TZ\naxis XYZ\norientation 0 0 0\n:bonedata\n"
    + bone("lfemur", "0 -1 0", 7)
    + bone("ltibia", "0 -1 0", 7, "dof rz\nlimits (0 170)\n")
    + bone("lfoot", "0 0 1", 2)
    + ":hierarchy\nbegin\nroot lfemur\nlfemur ltibia\nltibia lfoot\nend\n"
)
AMC = ":DEGREES\n" + "".join(f"{n}\nroot 20 15 {n}\nltibia 30\n" for n in (1, 2, 4))


def test_an_amc_file_needs_its_skeleton_and_a_rate(tmp_path, capsys):
    amc = save(tmp_path / "ada_walk.amc", AMC)
    assert "--frame-rate" in refusal(capsys, "evaluate", amc)
    with pytest.raises(HpttpError, match="no skeleton"):
        read(amc, frame_rate=10)
    save(tmp_path / "ad.asf", "another's")
    assert "give the .amc file" in refusal(capsys, "evaluate", save(tmp_path / "ada.asf", ASF))
    stamps, poses = read(amc, frame_rate=10)
    np.testing.assert_allclose(stamps, [0, 0.1, 0.3])
    np.testing.assert_allclose(poses[0, 6] / CMU, [20, 2.5, 8 - 7 * np.cos(np.pi / 6)])  # the bone's z is the body's x
    assert read(save(amc, ":SAMPLES-PER-SECOND 50\n" + AMC), frame_rate=10)[0][1] == 0.02
    with pytest.raises(HpttpError, match="lack values for 'ltibia'"):
        read(save(amc, AMC[:-10]), frame_rate=10)


def test_the_commands_take_motion_files_and_their_flags(tmp_path):
    save(tmp_path / "in/ada/deep/walk.bvh", BVH)
    table = save(tmp_path / "in/bob/walk.csv", [row[1:] for row in ROWS[1:]])
    flags = ["--layout", "body13", "--frame-rate", "30"]
    assert main(["convert", str(table), "-o", str(tmp_path / "bag"), *flags]) == 0
    assert_is_the_walker(tmp_path / "bag")
    scores = scores_of(tmp_path, tmp_path / "in/ada", "--personalization", "frozen")
    assert scores["methods"]["zero_velocity"]["mpjpe_mm"]["1000"] == pytest.approx(1000, abs=1)


# The answers are those of AMCParser and bvhio, in each file's own units and axes.
ACCLAIM = ("root", "head end", "rfoot")
ANSWERS = {
    "asf_amc/02_03.amc": (99, ACCLAIM, CMU, 173, 120),
    "asf_amc/07_01.amc": (99, ACCLAIM, CMU, 316, 120),
    "asf_amc/HDM_mm_jogLeftCircle4StepsRstart_012_120.amc": (99, ACCLAIM, CMU, 197, 120),
    "bvh/cmu_12_01_walk.bvh": (50, (), CMU, 523, 120),
    "bvh/test_freebvh.bvh": (50, (), 0.01, 69, 30),
    "bvh/bvh_test2.bvh": (50, (), 0.01, 61, 120),
    "bvh/bvh_test3.bvh": (50, (), 0.0254, 100, 120),
    "bvh/MS2_8Walk_M.bvh": (800, (), 0.0254, 1588, 30),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_real_rigs_give_the_published_answers(shared, caplog, name):
    frame, joints, metres, count, rate = ANSWERS[name]
    path = shared / "data/formats" / name
    table = (shared / "data/formats/README.md").read_text().partition("## Right answers")[2]
    cells = next(line for line in table.splitlines() if line.startswith(f"| `{path.name}`")).split("|")[-4:-1]
    places = np.array([cell.rpartition("`")[2].split(",") for cell in cells], dtype=float)
    raw = read_amc(path, 120) if joints else read_bvh(path)
    columns = [raw.names.index(joint) for joint in joints or (cell.split("`")[1] for cell in cells)]
    np.testing.assert_allclose(raw.positions[frame, columns], places, atol=1e-3)

    stamps, poses = read(path, frame_rate=120 * ("HDM" not in name))
    assert (len(stamps), 1 / np.diff(stamps).mean()) == (count, pytest.approx(rate, rel=1e-3))
    x, y, z = metres * places[2]
    ankle = poses[frame - len(raw.stamps) + count, BODY13.index("right_ankle")]
    np.testing.assert_allclose(ankle, [x, y, z] if "test3" in name else [x, -z, y], atol=1e-3)
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "clip", "count"),
    [("human1_normal9_SkeletonData3", "p1_normal/09", 86), ("human2_normal6_SkeletonData4", "p2_normal/06", 85)],
)
def test_real_kinect_tables_match_their_clips(shared, capsys, name, clip, count):
    path = shared / f"data/formats/kinect_v2/{name}.csv"
    assert "give --layout" in refusal(capsys, "evaluate", path)
    stamps, poses = read(path, layout="kinect25")
    true_stamps, true_poses = read(shared / f"data/motion/kinect_gait/val/{clip}.npz")
    np.testing.assert_allclose(stamps - stamps[0], true_stamps[:count], atol=1e-3)
    np.testing.assert_allclose(poses, true_poses[:count], atol=2e-3)
