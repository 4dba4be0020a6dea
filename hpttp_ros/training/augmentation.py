"""Other bodies and other trackers, imagined from the recorded ones."""

import numpy as np
from scipy.signal import lfilter

from hpttp_ros.arrays import Array
from hpttp_ros.models.spec import Spec
from hpttp_ros.skeleton.anatomy import mirror_order
from hpttp_ros.tracking.runs import Run
from hpttp_ros.training.geometry import facing, turned


def another_body(run: Run, spec: Spec, rng: np.random.Generator) -> Run:
    """The same motion by someone of another size, build, handedness and tempo."""
    joints, twins = run.joints, mirror_order(spec.joint_names)
    if rng.random() < 0.5:
        joints = joints[:, twins] * np.array([1, -1, 1], np.float32)
    build = rng.normal(0, 0.03, joints.shape[1:])
    build = rng.uniform(0, 1.3) * (build + 0.9 * build[twins] * [1, -1, 1])  # nearly symmetric
    size = rng.uniform(0.55, 0.85) if rng.random() < 0.05 else rng.uniform(0.85, 1.2)
    joints = (joints + turned(build.astype(np.float32), facing(joints, spec.joint_names))) * np.float32(size)
    return Run(run.stamps * np.exp(rng.uniform(-0.25, 0.25)), joints)


def with_noise(run: Run, rng: np.random.Generator) -> Run:
    """A camera's errors: jitter, slow drift and brief glitches, of single joints and of the whole body."""
    if rng.random() < 0.55:
        return run
    frames, count, _ = run.joints.shape

    def noise(size: float, joints: int, persistence: float, share: float = 1.0) -> Array:
        shocks = rng.standard_normal((frames, joints, 3), np.float32)
        if share < 1:
            shocks *= rng.random((frames, joints, 1)) < share
        scale = size * rng.random() ** 2 * rng.uniform(0.5, 1.5, (joints, 1)) * np.sqrt(1 - persistence**2)
        return np.asarray(lfilter([1], [1, -persistence], shocks, axis=0) * scale, np.float32)

    joints = noise(0.025, count, 0) + noise(0.025, count, rng.uniform(0.6, 0.95)) + noise(0.15, count, 0.6, 0.02)
    return Run(run.stamps, run.joints + joints + noise(0.012, 1, 0) + noise(0.02, 1, rng.uniform(0.5, 0.9)))


def as_tracked(run: Run, spec: Spec, rng: np.random.Generator) -> Run:
    """What a slow or partly blind tracker would report of it."""
    every = rng.integers(2, 9) if rng.random() < 0.15 else 1
    if rng.random() < 0.01:
        every *= 4
    stamps, joints = run.stamps[::every], run.joints[::every]
    hidden = np.zeros(joints.shape[:2], bool)
    if rng.random() < 0.2:
        spell = ((stamps - stamps[0]) / rng.choice([0.1, 0.5, 0.5, 1.5])).astype(int)
        hidden |= (rng.random((spell[-1] + 1, len(spec.joint_names))) < rng.uniform(0.02, 0.4))[spell]
    if rng.random() < 0.08:  # cut off by the edge of the picture or by furniture
        height = np.nan_to_num(joints[0, :, 2] - joints[0, spec.hips, 2].mean())
        hidden |= (height < rng.uniform(-0.7, 0.3)) if rng.random() < 0.7 else (height > rng.uniform(-0.3, 0.5))
    joints = np.where(hidden[..., None], np.float32("nan"), joints)
    anything = ~np.isnan(joints[..., 0]).all(axis=1)
    return Run(stamps[anything], joints[anything])
