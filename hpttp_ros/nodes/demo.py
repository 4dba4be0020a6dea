"""Plays a recording to a forecaster node of the demo's own, in another process."""

import ctypes
import math
import signal
import subprocess
import sys
import time
from _thread import interrupt_main
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from threading import Event, Thread

from tqdm import tqdm

from hpttp_ros.errors import HpttpError
from hpttp_ros.evaluation.published import published_steps
from hpttp_ros.evaluation.scoring import Step
from hpttp_ros.messages.frame import Frame
from hpttp_ros.messages.stream import RESTART
from hpttp_ros.nodes.isolation import isolate
from hpttp_ros.nodes.player import play_in_lockstep
from hpttp_ros.recordings.recording import Recording
from hpttp_ros.skeleton.layouts import BODY13

METHOD = "live_node"
BODY = BODY13  # the shipped model's
_PR_SET_PDEATHSIG = 1
_PATIENCE = 10.0  # s for the node to stop when asked


def play_to_own_node(recording: Recording, time_limit: float) -> tuple[list[Step], bool]:
    """The frames with the node's answers, and whether they were cut `time_limit` seconds after its first."""
    steps: list[Step] = []
    deadline = math.inf
    with _own_node():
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


@contextmanager
def _own_node() -> Iterator[None]:
    """Run the node with its defaults, where only this process can reach it. Raises at once if the node stops."""
    isolate()
    command = [sys.executable, "-m", "hpttp_ros.nodes.forecaster", "--ros-args", "--disable-external-lib-logs"]
    with TemporaryFile("w+", errors="replace") as log, ExitStack() as cleanup:
        node = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True, preexec_fn=_stop_with_parent)
        cleanup.callback(_stop, node)
        cleanup.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        done = Event()
        cleanup.callback(done.set)

        def watch() -> None:
            node.wait()
            if not done.is_set():
                interrupt_main(signal.SIGTERM)

        try:
            Thread(target=watch, daemon=True).start()
            yield
        except (KeyboardInterrupt, HpttpError):
            if node.returncode is None:
                raise
            log.seek(0)
            last_words = (log.read().strip() or "nothing").splitlines()[-1]
            raise HpttpError(f"the node stopped with status {node.returncode}, and last said: {last_words}") from None


def _stop_with_parent() -> None:
    if sys.platform == "linux":  # holds even when the demo is killed outright
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def _stop(node: "subprocess.Popen[bytes]") -> None:
    node.terminate()
    try:
        node.wait(_PATIENCE)
    except subprocess.TimeoutExpired:
        node.kill()
        node.wait()
