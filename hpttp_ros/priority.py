"""Lets a process that learns in the background leave the CPU to those that answer frames."""

import os
from contextlib import suppress
from pathlib import Path

NICENESS, IDLE_NICENESS = 10, 19


def give_way(*, wholly: bool) -> None:
    """Take a tenth of a core that another process wants or, `wholly`, next to nothing of it."""
    # Linux keeps a priority for each thread, and new threads inherit it.
    for thread in [0, *(int(task.name) for task in Path("/proc/self/task").glob("*"))]:
        with suppress(OSError, AttributeError):  # a thread has ended or is nicer still, or the system lacks the call
            os.setpriority(os.PRIO_PROCESS, thread, IDLE_NICENESS if wholly else NICENESS)
            if wholly:
                os.sched_setscheduler(thread, os.SCHED_IDLE, os.sched_param(0))
