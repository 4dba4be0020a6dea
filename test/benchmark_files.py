"""Tiny data sets in the benchmarks' own formats. Every joint swings smoothly, so a network can learn to forecast it."""

import numpy as np

from hpttp_ros.experiments.human36m import ACTIONS, SUBJECTS


def swings(seed, frames, rate, shape):
    """[frames, *shape]: sine waves of amplitude 1 at about 0.5 Hz, whose pace and timing depend on the seed."""
    random = np.random.default_rng(seed)
    phase = 2 * np.pi * random.uniform(0.4, 0.6) * np.arange(frames) / rate + random.uniform(0, 2 * np.pi)
    lags = np.random.default_rng(0).uniform(0, 2 * np.pi, shape)
    return np.sin(np.add.outer(phase, lags).astype(np.float32))


def poses(seed, frames, rate, joints):
    """[frames, joints, 3] in metres: a figure that drifts along x."""
    figure = np.random.default_rng(1).uniform((-0.3, -0.3, 0), (0.3, 0.3, 1.7), (joints, 3))
    drift = np.arange(frames)[:, None, None] / rate * [0.5, 0, 0]
    return (figure + drift + 0.1 * swings(seed, frames, rate, (joints, 3))).astype(np.float32)


def write_human36m(folder):
    """All 210 clips as .npy, barely long enough for the standard draw: 180 and 190 frames at 25 fps."""
    root = folder / "h3.6m" / "dataset"
    for number, subject in enumerate(SUBJECTS):
        (root / subject).mkdir(parents=True)
        for index, action in enumerate(ACTIONS):
            for take, frames in ((1, 360), (2, 380)):
                angles = 0.3 * swings([number, index, take], frames, 50, 99)
                np.save(root / subject / f"{action}_{take}.npy", angles)
    return root


def humaneva_sequences():
    """Each half of each subject has two chunks of 80 frames at 30 fps, one of 60, and one too short for a window."""
    chunks = {"Walking 1 chunk10": 160, "Walking 1 chunk3": 160, "Jog 1 chunk0": 120, "Box 1 chunk0": 40}
    return {
        f"{half}/S{subject}": {
            name: poses([subject, side, index], frames, 60, 15) for index, (name, frames) in enumerate(chunks.items())
        }
        for side, half in enumerate(("Train", "Validate"))
        for subject in (1, 2, 3)
    }


def grab_sequences():
    """Each subject has three clips of 80 frames at 30 fps."""
    names = ("mug-drink-1", "airplane-fly-1", "cup-drink-2")
    return {
        f"s{subject}": {name: poses([subject, index], 320, 120, 25) for index, name in enumerate(names)}
        for subject in range(1, 11)
    }


def write_humaneva(folder, sequences=None):
    return _write_archive(folder / "data_3d_humaneva15.npz", positions_3d=sequences or humaneva_sequences())


def write_grab(folder, sequences=None):
    return _write_archive(folder / "data_3d_grab.npz", pose_sequences=sequences or grab_sequences())


def _write_archive(file, **entries):
    file.parent.mkdir(parents=True, exist_ok=True)
    np.savez(file, **entries)
    return file
