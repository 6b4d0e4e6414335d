"""Moves a job to the GPU, where a sample of its trials is checked against the CPU as it runs."""

import copy
import warnings
import weakref
from collections.abc import Callable, Iterable
from time import monotonic
from typing import TypeVar

import numpy as np

from crapsim._base.errors import Disagreement
from crapsim._engine.gpu.device import Device, first_device
from crapsim._engine.gpu.sessions import BATCH, DeviceEngine, on_the_cpu
from crapsim._engine.gpu.tally import DeviceProcessor
from crapsim._engine.jobs import CompareJob, SessionsJob, partners
from crapsim._run.job import Check, Job, Played, joined_columns
from crapsim._run.machine import usable_cores
from crapsim._run.tally import merge

_PAIRED_SESSIONS = 2**23  # of a comparison that are kept at once, over all its strategies
_CHUNK_SECONDS = 0.1  # the shortest chunk of trials that is worth its launches
_SAMPLE, _SAMPLED_ROLLS = 256, 10**6  # the most sessions and rolls in one check
# Two checks are at least this many seconds apart, and this many times as long as a check takes.
_CHECK_SECONDS, _REST = 2.0, 50

SomeJob = TypeVar("SomeJob", bound=Job)


def copy_for_gpu(device: Device, job: SomeJob, play: Callable[..., Played]) -> SomeJob:
    """Copy a simulation job, and make the copy play on the GPU by calling `play`.

    At the start, and every few seconds, the original job replays a few of the trials on the CPU.
    Any difference stops the run with a `Disagreement`.
    """
    moved, check_due = copy.copy(job), 0.0
    on_device = weakref.proxy(moved)  # a cycle would hold the device's memory after the run

    def checked(seed: int, start: int, stop: int, keep: bool, check: Check) -> Played:
        nonlocal check_due
        device.use()
        if (began := monotonic()) < check_due:
            return play(on_device, seed, start, stop, keep, check)
        middle = min(stop, start + on_device.least)
        tally, columns = play(on_device, seed, start, middle, keep, check)
        right, right_columns = job.play(seed, start, middle, keep, check)
        wrong = [name for name in right if tally.get(name) != right[name]]
        wrong += [k for k, x in right_columns.items() if keep and not np.array_equal(columns[k], x)]
        if wrong:
            raise Disagreement(
                f"the GPU and the CPU differ on {job.kind} {start:,} to {middle - 1:,} of seed "
                f'{seed}, in {wrong[0]}, so the run was stopped; leave out workers="gpu"'
            )
        check_due = monotonic() + max(_CHECK_SECONDS, _REST * (monotonic() - began))
        if middle == stop:
            return tally, columns
        rest, more = play(on_device, seed, middle, stop, keep, check)
        return merge(tally, rest), joined_columns([columns, more])

    moved.play = checked  # type: ignore[method-assign]
    moved.least_seconds = max(job.least_seconds, _CHUNK_SECONDS)
    moved.kept_piece = None  # small pieces suit only the CPU
    return moved


def back_on_the_cpu(job: Job, reasons: Iterable[object]) -> tuple[Job, int]:
    """Warn that a job cannot use the GPU, and return it with a thread for each usable core."""
    for reason in dict.fromkeys(reasons):
        warnings.warn(on_the_cpu(str(reason)), RuntimeWarning, stacklevel=5)
    return job, usable_cores()


def on_gpu(job: SessionsJob) -> tuple[Job, int]:
    """Move a job of sessions to the GPU if it can be. Return the job to run, and its threads."""
    device = first_device()
    engines = [DeviceEngine(device, setup, job.forced) for setup in job.setups]
    if all(obstacles := [engine.obstacle for engine in engines]):
        return back_on_the_cpu(job, obstacles)
    moved = copy_for_gpu(device, job, type(job).play)
    moved.processor, moved.engines = DeviceProcessor(device), list(engines)
    if isinstance(moved, CompareJob):
        moved.shared = None  # the GPU's code takes no inputs
    moved.batch = min(BATCH, _PAIRED_SESSIONS // (partners(len(job.setups)) + 1))
    longest = max(setup.likely_rolls for setup in job.setups)
    moved.least = max(4, min(_SAMPLE, _SAMPLED_ROLLS // longest))
    return moved, 1
