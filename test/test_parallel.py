"""Real worker processes, with tasks that load nothing slow."""

import multiprocessing
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from hpttp_ros.errors import HpttpError
from hpttp_ros.evaluation.parallel import run_all, sensible_jobs

SLEEPERS = """
import os, sys, time
from hpttp_ros.evaluation.parallel import run_all

def sleep(tick):
    os.write(1, b"started\\n")
    time.sleep(600)

if __name__ == "__main__":
    try:
        run_all([sleep] * 3, frames=1, jobs=2)
    except KeyboardInterrupt:
        sys.exit("interrupted")
"""


def own_id(tick):
    tick()
    return os.getpid()


def wait_for_ever(_):
    signal.pause()


def refuse(_):
    raise HpttpError("b.mcap is damaged: copy it again")


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def test_one_task_or_little_work_needs_no_pool():
    assert run_all([own_id], frames=1, jobs=8) == [os.getpid()]
    assert os.getpid() not in run_all([own_id, partial(own_id)], frames=2, jobs=2)
    assert sensible_jobs(frames=1000, threads=1) == sensible_jobs(frames=10**6, threads=10**4) == 1


@pytest.mark.parametrize(("task", "words"), [(refuse, "^b.mcap is damaged: copy it again$"), (die, "lower --jobs")])
def test_a_failure_stops_the_other_workers_and_is_one_line(task, words, capfd):
    with pytest.raises(HpttpError, match=words):
        run_all([wait_for_ever, task, wait_for_ever], frames=1, jobs=2)
    assert not multiprocessing.active_children()
    assert not capfd.readouterr().err


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)])
def test_workers_end_with_their_parent(tmp_path, send, number):
    (script := tmp_path / "sleepers.py").write_text(SLEEPERS)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    with subprocess.Popen([sys.executable, script], start_new_session=True, env=environment, **pipes) as process:
        try:
            assert [process.stdout.readline() for _ in range(2)] == ["started\n"] * 2
            send(process.pid, number)
            errors = process.communicate(timeout=60)[1]  # the pipes stay open while any worker lives
        finally:
            process.kill()
    assert errors == "interrupted\n" or number == signal.SIGKILL
