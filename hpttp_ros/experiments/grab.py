"""GRAB, from the 25-joint export that characteristic3dposes makes."""

from pathlib import Path

from hpttp_ros.errors import HpttpError
from hpttp_ros.experiments.archives import find_archive, read_sequences
from hpttp_ros.experiments.dataset import Clip, Dataset, Fold
from hpttp_ros.experiments.rooted import rooted_dataset
from hpttp_ros.skeleton.layouts import LAYOUTS

_FILE = "data_3d_grab.npz"
_CURE = f"give the {_FILE} that data_generation/grab/generate_npz.py of chrdiller/characteristic3dposes makes"
_JOINTS = LAYOUTS["openpose25"]
_PARENTS = (1, 8, 1, 2, 3, 1, 5, 6, -1, 8, 9, 10, 8, 12, 13, 0, 0, 15, 16, 14, 19, 14, 11, 22, 11)
_SUBJECTS = tuple(f"s{number}" for number in range(1, 11))


def read_grab(path: Path | str) -> Dataset:
    """Reads the export, or the folder that holds it."""
    file = find_archive(Path(path), _FILE)
    if file.name != _FILE or not file.exists():
        _refuse_raw_release(Path(path))
    groups = read_sequences(file, "pose_sequences", _SUBJECTS, len(_JOINTS), _CURE)
    clips = [
        Clip(subject, _action(name), name, groups[subject][name])
        for subject in _SUBJECTS
        for name in sorted(groups[subject], key=_action)
    ]
    common = Fold(_SUBJECTS[1:-1], "s1", "s10")
    return rooted_dataset("grab", clips, recorded_rate=120, joint_names=_JOINTS, parents=_PARENTS, common=common)


def _action(name: str) -> str:
    """The middle of object-action-take."""
    return name.split("-")[:2][-1]


def _refuse_raw_release(path: Path) -> None:
    """The owners distribute a file a clip, in folders s1 to s10."""
    nearby = [path, *(file for pattern in ("*.npz", "s*/*.npz", "*/s*/*.npz") for file in path.glob(pattern))]
    if any(file.is_file() and file.parent.name in _SUBJECTS for file in nearby):
        raise HpttpError(f"{path} is GRAB's raw release, whose joints need the licensed SMPL-X body model: {_CURE}")
