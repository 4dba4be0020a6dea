"""What HumanEva-I and GRAB share: poses in world axes, which become a data set at 30 fps around a fixed root."""

from collections.abc import Iterable, Sequence

import numpy as np

from hpttp_ros.errors import HpttpError
from hpttp_ros.experiments.body import Body
from hpttp_ros.experiments.dataset import Clip, Dataset, Fold

_RATE = _FRAMES = 30  # a second is observed, and a second forecast


def rooted_dataset(
    name: str,
    recorded: Iterable[Clip],
    *,
    recorded_rate: int,
    joint_names: Sequence[str],
    parents: Sequence[int],
    common: Fold,
) -> Dataset:
    """Thins the recorded clips, subtracts and drops their root, and leaves out those too short for one window."""
    root = parents.index(-1)
    clips = []
    for clip in recorded:
        poses = clip.joints[:: recorded_rate // _RATE]
        if len(poses) >= 2 * _FRAMES:
            joints = np.delete(poses - poses[:, [root]], root, axis=1).astype(np.float32)
            clips.append(Clip(clip.subject, clip.action, clip.name, joints))
    if missing := sorted({*common.train, common.validation, common.test} - {clip.subject for clip in clips}):
        raise HpttpError(f"{name} has no clip of two seconds for {', '.join(missing)}: export every subject in full")
    return Dataset(
        name=name,
        joint_names=(*joint_names[:root], *joint_names[root + 1 :]),
        body=Body.around_root(parents),
        rate=_RATE,
        frames=_FRAMES,
        milliseconds=(500, 1000),
        clips=clips,
        common=common,
    )
