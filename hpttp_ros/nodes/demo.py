"""A forecaster node of the demo's own, in a process of its own."""

import ctypes
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile

from hpttp_ros.errors import HpttpError
from hpttp_ros.nodes.isolation import isolate

_PR_SET_PDEATHSIG = 1
_PATIENCE = 10.0  # s for the node to stop when asked


@contextmanager
def private_forecaster() -> Iterator[None]:
    """Run the node with its defaults, where only this process can reach it. Raises at once if the node stops."""
    isolate()
    command = [sys.executable, "-m", "hpttp_ros.nodes.forecaster", "--ros-args", "--disable-external-lib-logs"]
    with TemporaryFile("w+", errors="replace") as log, ExitStack() as cleanup:
        node = subprocess.Popen(
            command, stdout=log, stderr=log, start_new_session=True, preexec_fn=_stop_with_parent
        )
        cleanup.callback(_stop, node)

        def check(*_: object) -> None:
            if node.poll() is not None:
                log.seek(0)
                last_words = (log.read().strip() or "nothing").splitlines()[-1]
                raise HpttpError(f"the node stopped with status {node.returncode}, and last said: {last_words}")

        for number, handler in ((signal.SIGCHLD, check), (signal.SIGTERM, signal.default_int_handler)):
            cleanup.callback(signal.signal, number, signal.signal(number, handler))
        check()
        yield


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
