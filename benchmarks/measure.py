"""Timing and printing."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, TypeVar

Name = TypeVar("Name")

# Start-up is timed as users meet it, with bytecode cached.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = perf_counter()
    result = work()
    return perf_counter() - began, result


def best_of(turns: int, works: dict[Name, Callable[[], Any]]) -> dict[Name, tuple[float, Any]]:
    """Time the works in rotation, so that noise hits all alike, and keep each one's best."""
    runs = [{name: timed(work) for name, work in works.items()} for _ in range(turns)]
    return {name: min((run[name] for run in runs), key=lambda pair: pair[0]) for name in works}


def python(*arguments: str) -> str:
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, env=ENVIRONMENT, check=True, capture_output=True, text=True
    ).stdout


def in_new_process(expression: str, first: str = "") -> tuple[float, float, float]:
    """Return an expression's number, its seconds, and the peak memory in MB (Linux only)."""
    code = f"""
import re, time, crapsim
from benchmarks import everyday, strategies
crapsim.simulate_sessions("pass 10", 1, rolls=1)
began = time.perf_counter()
{first}
value = {expression}
seconds = time.perf_counter() - began
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())
print(value, seconds, int(peak[1]) * 1.024e-3)
"""
    value, seconds, megabytes = map(float, python("-W", "ignore", "-c", code).split())
    return value, seconds, megabytes


def show(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a Markdown table, ready for the manual."""
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |", flush=True)
