"""HumanEva-I, from the export that VideoPose3D makes."""

from pathlib import Path

from hpttp_ros.experiments.archives import find_archive, read_sequences
from hpttp_ros.experiments.dataset import Clip, Dataset, Fold
from hpttp_ros.experiments.rooted import rooted_dataset

_FILE = "data_3d_humaneva15.npz"
_CURE = f"give the {_FILE} that data/prepare_data_humaneva.py of facebookresearch/VideoPose3D makes"
_JOINTS = (
    *("pelvis", "chest", "left_shoulder", "left_elbow", "left_wrist", "right_shoulder", "right_elbow", "right_wrist"),
    *("left_hip", "left_knee", "left_ankle", "right_hip", "right_knee", "right_ankle", "head"),
)
_PARENTS = (-1, 0, 1, 2, 3, 1, 5, 6, 0, 8, 9, 0, 11, 12, 1)
_SUBJECTS = ("S1", "S2", "S3")
# Each recording is cut in two, and Validate is the earlier half.
_GROUPS = {f"{half}/{subject}": subject for subject in _SUBJECTS for half in ("Validate", "Train")}
# Earlier work on forecasting discards these as corrupt.
_CORRUPT = {("Train/S3", "Walking 1 chunk0"), ("Train/S3", "Walking 1 chunk2"), ("Validate/S3", "Walking 1 chunk4")}


def read_humaneva(path: Path | str) -> Dataset:
    """Reads the export, or the folder that holds it.

    Its own split halves each recording, and so tests on the people it trains on. Here a subject keeps both halves,
    and the common fold is the one that tests S1.
    """
    file = find_archive(Path(path), _FILE)
    groups = read_sequences(file, "positions_3d", list(_GROUPS), len(_JOINTS), _CURE)
    chunks = [
        Clip(subject, name.partition(" ")[0].lower(), f"{group}/{name}", poses)
        for group, subject in _GROUPS.items()
        for name, poses in groups[group].items()
        if (group, name) not in _CORRUPT
    ]
    chunks.sort(key=lambda clip: (clip.subject, clip.action))
    common = Fold(("S2",), "S3", "S1")  # S3 has the least motion, so no fold trains on it
    return rooted_dataset("humaneva", chunks, recorded_rate=60, joint_names=_JOINTS, parents=_PARENTS, common=common)
