"""What a run costs besides its kernel: start-up, memory, interrupts, checkpoints, Dask."""

import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from distributed import Client, LocalCluster

import crapsim
from benchmarks.measure import ENVIRONMENT, best_of, in_new_process, show, timed
from crapsim._games.jobs import RoundsJob
from crapsim._run import checkpoint
from crapsim._run.workers import WorkerPool

LONG = partial(crapsim.simulate_sessions, "three-point-molly", bankroll=300, rolls=200, seed=1)


def _interrupt_delay(arguments: str) -> float:
    # A background job ignores SIGINT, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    command = [sys.executable, "-m", "crapsim", *arguments.split()]
    with subprocess.Popen(
        command, env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as run:
        time.sleep(3)
        run.send_signal(signal.SIGINT)
        seconds, status = timed(run.wait)
    assert status == 130, arguments
    return seconds


def overheads() -> None:
    stopped = (
        "rounds -n 1e14",
        "walks --start 1e11 -n 1",
        "sessions inside --rolls 1e9",
        "solve three-point-molly --bankroll 300 --shooters 10",
    )
    show(
        "Ctrl-C",
        ["Command", "Seconds to exit"],
        [[each, f"{_interrupt_delay(each):.2f}"] for each in stopped],
    )

    rows = []
    sessions = "simulate_sessions('three-point-molly', {}, bankroll=300, rolls=200, seed=1)"
    for name, call in (
        *((f"10^{power} rounds", f"simulate_rounds(10**{power}, seed=1)") for power in (9, 10)),
        *((f"10^{power} sessions", sessions.format(10**power)) for power in (6, 7)),
    ):
        _, seconds, megabytes = in_new_process(f"crapsim.{call}.n")
        rows.append([name, f"{seconds:.2f}", f"{megabytes:.0f}"])
    with tempfile.TemporaryDirectory() as folder:
        for n in (10**5, 10**6):
            path, table = (
                Path(folder) / "dice.csv",
                np.column_stack([np.arange(n), crapsim.roll(n, seed=1)]),
            )
            np.savetxt(path, table, "%d", ",", header="roll,die1,die2", comments="")
            seconds, _ = best_of(3, {n: partial(crapsim.read_dice, path)})[n]
            rows.append([f"reading {n:,} rows of dice", f"{seconds:.2f}", ""])
        for name, gap in ("a line each", "\n"), ("all on one line", ","):
            path.write_text(gap.join(map(str, crapsim.roll(10**6, seed=1).sum(axis=1))))
            seconds, _ = best_of(3, {name: partial(crapsim.read_dice, path)})[name]
            rows.append([f"reading 1,000,000 totals, {name}", f"{seconds:.2f}", ""])
    show("Scaling with size", ["Work", "Seconds", "Peak MB"], rows)


def _checkpointed(n: int) -> float:
    """Return the seconds spent in saving, which noise cannot hide."""
    spent, write = [], checkpoint.write
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(
            checkpoint, "write", lambda *args: spent.append(timed(partial(write, *args))[0])
        ),
    ):
        LONG(n, workers=2, checkpoint=Path(folder) / "run.json")
    return sum(spent)


def _task_seconds(client: Client) -> float:
    """Time tasks that do next to nothing, with client, scheduler and workers sharing the cores."""
    pool, count = WorkerPool(client, RoundsJob()), 1000
    seconds, _ = timed(
        lambda: [task.result() for task in [pool.submit(1, 0, 1, False) for _ in range(count)]]
    )
    return seconds / count


def cluster() -> None:
    n = 2 * 10**7
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as workers,
        Client(workers) as client,
    ):
        LONG(10**5, workers=client)
        works = {
            "2 threads": partial(LONG, n, workers=2),
            "2 threads, with a checkpoint": partial(_checkpointed, n),
            "2 Dask workers": partial(LONG, n, workers=client),
        }
        times = best_of(2, works)
        per_task = min(_task_seconds(client) for _ in range(3))
    local = times["2 threads"][0]
    rows = [
        [name, f"{seconds:.1f}", f"{local / seconds:.0%}"] for name, (seconds, _) in times.items()
    ]
    show(f"{n:,} sessions of three-point-molly", ["Workers", "Seconds", "Speed"], rows)
    seconds, saving = times["2 threads, with a checkpoint"]
    print(
        f"\nSaving takes {saving / seconds:.2%} of the run. "
        f"A Dask task costs {per_task * 1000:.1f} ms."
    )
