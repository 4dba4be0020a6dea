"""Lets what learns in the background leave the CPU to those that answer frames."""

import os
from contextlib import suppress
from pathlib import Path

NICENESS, IDLE_NICENESS = 10, 19


def give_way() -> None:
    """Let this process take a tenth of a core that another wants."""
    # Linux keeps a priority for each thread, and new threads inherit it.
    for thread in [0, *(int(task.name) for task in Path("/proc/self/task").glob("*"))]:
        with suppress(OSError):  # a thread has ended, or is nicer still
            os.setpriority(os.PRIO_PROCESS, thread, NICENESS)


def use_only_idle_time() -> None:
    """For this thread and those that it starts, which must not touch ROS.

    DDS shares locks between processes, so a starved thread that held one would stall the forecaster for seconds.
    """
    with suppress(OSError, AttributeError):  # the system lacks the call
        os.setpriority(os.PRIO_PROCESS, 0, IDLE_NICENESS)
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
