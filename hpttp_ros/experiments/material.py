"""A benchmark's clips as training material: every whole window, at random."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from hpttp_ros.arrays import Array
from hpttp_ros.errors import HpttpError
from hpttp_ros.experiments.dataset import Clip
from hpttp_ros.experiments.settings import ExperimentSettings
from hpttp_ros.models.mirror import Mirror
from hpttp_ros.models.spec import Spec
from hpttp_ros.training.material import Batches


class ClipWindows:
    def __init__(self, clips: Sequence[Clip], spec: Spec, settings: ExperimentSettings, mirrored: bool) -> None:
        self._spec, self._settings, self._mirror = spec, settings, Mirror(spec) if mirrored else None
        self._offsets = np.arange(spec.history_frames + spec.pose_frames)
        sizes = np.array([len(clip.joints) for clip in clips])
        counts = (sizes - self._offsets[-1]).clip(0)
        if not counts.any():
            raise HpttpError(f"no clip of {clips[0].subject} has {len(self._offsets)} frames: observe fewer")
        self._joints = torch.from_numpy(np.concatenate([clip.joints for clip in clips]))
        self._starts = np.concatenate([*map(np.arange, sizes.cumsum() - sizes, sizes.cumsum() - sizes + counts)])
        self._lasts = (sizes.cumsum() - 1).repeat(counts)
        names, actions = np.unique([clip.action for clip in clips], return_inverse=True)
        self._actions, self.size, self.action_count = actions.repeat(counts), int(counts.sum()), len(names)

    def batches(self, steps: int, size: int, rng: np.random.Generator) -> Batches:
        for chosen in rng.integers(self.size, size=(steps, size)):
            starts, spread = self._starts[chosen], self._settings.tempo_range
            tempo = np.minimum(
                1 + rng.uniform(-spread, spread, size), (self._lasts[chosen] - starts) / self._offsets[-1]
            )
            frames = starts[:, None] + tempo[:, None] * self._offsets
            backwards = rng.random((size, 1)) < self._settings.reversed_share
            poses = self._poses_at(np.where(backwards, frames[:, ::-1], frames))
            if self._mirror:
                poses[::2] = self._mirror.poses(poses[::2])
            yield self._split(poses)

    def labelled(self, steps: int, size: int, rng: np.random.Generator) -> Batches:
        for chosen in rng.integers(self.size, size=(steps, size)):
            yield self._plain(chosen)[0], torch.from_numpy(self._actions[chosen])

    def evenly(self, count: int) -> tuple[Tensor, Tensor]:
        return self._plain(np.unique(np.linspace(0, self.size - 1, count).astype(int)))

    def _plain(self, chosen: Array) -> tuple[Tensor, Tensor]:
        return self._split(self._poses_at(self._starts[chosen, None] + self._offsets))

    def _poses_at(self, frames: Array) -> Tensor:
        before = torch.from_numpy(frames.astype(int)).flatten()
        poses, shares = self._joints.index_select(0, before), torch.from_numpy(frames % 1).float().view(-1, 1, 1)
        if shares.any():
            poses.lerp_(self._joints.index_select(0, (before + 1).clamp(max=len(self._joints) - 1)), shares)
        return poses.view(*frames.shape, -1, 3)

    def _split(self, poses: Tensor) -> tuple[Tensor, Tensor]:
        return poses[:, : self._spec.history_frames].contiguous(), poses[:, self._spec.history_frames :].flatten(1, 2)
