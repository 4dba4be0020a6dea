"""What Linux tells of this machine and its processes."""

import os
import platform
import re
from pathlib import Path


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"^model name\s*: (.+)$", info.read_text() if info.exists() else "", re.MULTILINE)
    return named[1] if named else platform.processor() or platform.machine()


def cpu_seconds(pid: int) -> float:
    """Of all the threads of a process."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def megabytes(field: str, pid: int) -> float:
    """VmRSS is what a process holds, and VmHWM the most that it has. `getrusage` would count its parent's too."""
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{field}:")[2].split()[0]) * 1024 / 1e6
