"""How many cores and how much memory this process may use."""

import contextlib
import math
import os
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
_ASSUMED_MEMORY = 8 * 10**9  # where the system does not say


def usable_cores() -> int:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    with contextlib.suppress(OSError, ValueError):  # a container's share
        quota, period = map(int, (_CGROUP / "cpu.max").read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


def check_memory(size: int, what: str, advice: str) -> None:
    """Refuse arrays that would take more than half of the memory."""
    memory = _ASSUMED_MEMORY
    with contextlib.suppress(AttributeError, OSError, ValueError):
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with contextlib.suppress(OSError, ValueError):
        memory = min(memory, int((_CGROUP / "memory.max").read_text()))
    if size > memory // 2:
        raise ValueError(
            f"{what} needs {size / 1e9:,.1f} GB, and the limit is half of this machine's "
            f"memory, {memory / 2e9:,.1f} GB; {advice}"
        )
