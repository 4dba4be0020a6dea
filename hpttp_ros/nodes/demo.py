"""Plays a recording to a forecaster node of the demo's own, in another process."""

import math
import time
from collections.abc import Iterator

from tqdm import tqdm

from hpttp_ros.evaluation.appearances import Step
from hpttp_ros.evaluation.published import published_steps
from hpttp_ros.messages.frame import Frame
from hpttp_ros.messages.stream import RESTART
from hpttp_ros.nodes.own_node import own_node
from hpttp_ros.nodes.player import play_in_lockstep
from hpttp_ros.recordings.recording import Recording
from hpttp_ros.skeleton.layouts import BODY13

METHOD = "live_node"
BODY = BODY13  # the shipped model's


def play_to_own_node(recording: Recording, time_limit: float) -> tuple[list[Step], bool]:
    """The frames with the node's answers, and whether they were cut `time_limit` seconds after its first."""
    steps: list[Step] = []
    deadline = math.inf
    with own_node():
        answers = play_in_lockstep(_answerable(recording), recording.joint_names)
        played = published_steps(answers, METHOD, recording.joint_names, BODY)
        for step in tqdm(played, total=recording.frame_count, unit="frame", leave=False, disable=None):
            if time.monotonic() > deadline:
                return steps, True
            deadline = min(deadline, time.monotonic() + time_limit)
            steps.append(step)
    return steps, False


def _answerable(recording: Recording) -> Iterator[Frame]:
    """The frames but those a little out of order, which the node drops, and for which the player would wait."""
    newest = -math.inf
    for frame in recording.frames():
        if not newest - RESTART <= frame.stamp < newest:
            newest = frame.stamp
            yield frame
