"""How many cores and how much memory this process may use.

A container or a batch job is limited by Linux's control groups, which psutil does not read.
"""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path

_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's control groups and their parents, in version 1 or 2."""
    lines = ["0::/"]
    with contextlib.suppress(OSError):
        lines += _OWN_CGROUPS.read_text().splitlines()
    for _, controllers, path in (line.split(":", 2) for line in lines):
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            for mount in {controllers, controllers and controller}:
                yield from (_CGROUPS / mount / folder for folder in (own, *own.parents))


def _numbers(group: Path, *files: str) -> list[int]:
    """Read a control group's limit. There is none if a file is missing, or says "max" or -1."""
    with contextlib.suppress(OSError, ValueError):
        numbers = [int(word) for file in files for word in (group / file).read_text().split()]
        return numbers if min(numbers) > 0 else []
    return []


def usable_cores() -> int:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    for group in _groups("cpu"):
        share = _numbers(group, "cpu.max") or _numbers(
            group, "cpu.cfs_quota_us", "cpu.cfs_period_us"
        )
        if share:
            quota, period = share
            cores = min(cores, math.ceil(quota / period))
    return cores


def usable_memory() -> int:
    import psutil

    files = ("memory.max", "memory.limit_in_bytes")
    limits = (x for group in _groups("memory") for file in files for x in _numbers(group, file))
    return min([int(psutil.virtual_memory().total), *limits])


def check_memory(size: int, what: str, advice: str) -> None:
    """Refuse arrays that would take more than half of the memory."""
    if size < 10**7:
        return
    memory = usable_memory()
    if size > memory // 2:
        raise ValueError(
            f"{what} needs {size / 1e9:,.1f} GB, and the limit is half of this machine's "
            f"memory, {memory / 2e9:,.1f} GB; {advice}"
        )
