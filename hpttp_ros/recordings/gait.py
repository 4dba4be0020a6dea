"""A walking body: from a route over the ground to the joints of `body13`."""

from dataclasses import dataclass

import numpy as np

from hpttp_ros.arrays import Array
from hpttp_ros.skeleton.layouts import BODY13

# Lengths as shares of the body's height, after the usual anthropometric tables.
_ANKLE, _THIGH, _TRUNK, _NECK, _UPPER_ARM, _FOREARM = 0.04, 0.245, 0.29, 0.12, 0.18, 0.15
_HALF_STANCE, _HALF_HIPS, _HALF_SHOULDERS = 0.04, 0.055, 0.11
_PLANTED = 0.42  # share of a stride for which an ankle stays put
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Gait:
    """How one person walks when at their own pace."""

    height: float = 1.75  # m
    speed: float = 1.3  # m/s
    cadence: float = 1.85  # steps/s
    arm_swing: float = 0.35  # rad each way
    elbow_bend: float = 0.35  # rad
    lean: float = 0.06  # rad

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Gait":
        height, cadence = rng.uniform(1.55, 1.92), rng.uniform(1.6, 2.05)
        step = height * rng.uniform(0.33, 0.41)
        return cls(height, step * cadence, cadence, *rng.uniform([0.15, 0.15, 0.0], [0.55, 0.8, 0.14]))


def animate(gait: Gait, stamps: Array, places: Array, headings: Array) -> Array:
    """The joints [frames, 13, 3] of someone who passes the places [frames, 2], facing the headings [frames] in rad."""
    height = gait.height
    speed = np.linalg.norm(np.gradient(places, stamps, axis=0), axis=1)
    pace = speed / gait.speed
    stride_rate = gait.cadence / 2 * (0.55 + 0.45 * pace)
    strides = np.cumsum(stride_rate * np.gradient(stamps))  # whole whenever the body is over the left foot
    swing, sway = pace * np.sin(2 * np.pi * strides), pace * np.cos(2 * np.pi * strides)

    ground = np.pad(places, [(0, 0), (0, 1)])
    forward, left = _level(headings), _level(headings + np.pi / 2)
    leg = 2 * _THIGH * height
    spread = np.minimum(speed / stride_rate * _PLANTED / 2, 0.45 * leg)
    dip = 0.8 * (leg - np.sqrt(leg**2 - spread**2)) * np.sin(2 * np.pi * strides) ** 2  # lowest with the feet apart
    pelvis = ground + np.outer(_ANKLE * height + 0.995 * leg - dip, _UP) + 0.01 * height * sway[:, None] * left
    spine = -_hanging(forward, -gait.lean * pace)
    chest = pelvis + _TRUNK * height * spine

    joints = {"head": chest + _NECK * height * spine}
    for side, sign, lag in (("left", 1, 0.0), ("right", -1, 0.5)):
        hip = pelvis + sign * _HALF_HIPS * height * _level(headings + np.pi / 2 + 0.08 * swing)
        shoulder = chest + sign * _HALF_SHOULDERS * height * _level(headings + np.pi / 2 - 0.08 * swing)
        arm = sign * gait.arm_swing * swing
        elbow = shoulder + _UPPER_ARM * height * _hanging(forward, arm)
        wrist = elbow + _FOREARM * height * _hanging(forward, 1.4 * arm + gait.elbow_bend)
        trail = ground + sign * _HALF_STANCE * height * left + _ANKLE * height * _UP
        knee, ankle = _bend_leg(hip, _step_along(trail, strides - lag), forward, _THIGH * height)
        limbs = {"shoulder": shoulder, "elbow": elbow, "wrist": wrist, "hip": hip, "knee": knee, "ankle": ankle}
        joints |= {f"{side}_{name}": joint for name, joint in limbs.items()}
    return np.stack([joints[name] for name in BODY13], axis=1)


def _level(headings: Array) -> Array:
    return np.stack([np.cos(headings), np.sin(headings), np.zeros_like(headings)], axis=1)


def _hanging(forward: Array, angles: Array) -> Array:
    """Unit vectors that point down, swung forward by the angles."""
    return np.asarray(np.sin(angles)[:, None] * forward - np.outer(np.cos(angles), _UP))


def _step_along(trail: Array, strides: Array) -> Array:
    """An ankle that rests wherever the trail is at each whole stride, and swings from each such place to the next."""
    count, share = np.divmod(strides, 1)
    last, following = (np.stack([np.interp(count + n, strides, axis) for axis in trail.T], axis=1) for n in (0, 1))
    swung = np.clip((share - _PLANTED / 2) / (1 - _PLANTED), 0, 1)
    lift = np.linalg.norm(following - last, axis=1) * 0.75 * swung * (1 - swung) ** 2  # highest just after toe-off
    return np.asarray(last + (swung**2 * (3 - 2 * swung))[:, None] * (following - last) + np.outer(lift, _UP))


def _bend_leg(hip: Array, goal: Array, forward: Array, bone: float) -> tuple[Array, Array]:
    """The knee and the ankle of a leg of two equal bones that reaches as near to the goal as it can."""
    distance = np.linalg.norm(goal - hip, axis=1, keepdims=True)
    along, half = (goal - hip) / distance, np.minimum(distance / 2, bone)
    across = forward - (forward * along).sum(axis=1, keepdims=True) * along
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    return hip + half * along + np.sqrt(bone**2 - half**2) * across, hip + 2 * half * along
