"""Trials of uneven length: a thread takes the next trial as soon as its own has ended.

A launch is short, since a desktop's driver stops a kernel that runs for seconds. Between
launches, each thread's variables wait in the device's memory.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

from crapsim._compiler.codegen.values import Register
from crapsim._engine.gpu.builder import GpuKernel
from crapsim._engine.gpu.device import Device, Launch

FIRST_STEPS = 128
_LAUNCH_SECONDS = 0.02
_TRIALS_PER_THREAD = 4  # at least, so that even the sample that is checked is refilled
_BEGUN, _ENDED = range(2)


class TrialQueue:
    def __init__(self, kernel: GpuKernel, kept: list[Register]) -> None:
        """`kept` are the variables of a trial in progress."""
        self._kernel, self._kept = kernel, kept
        self.index, self._busy = kernel.variable(), kernel.variable(0, 1)
        self._ended = kernel.variable()
        kernel.saved_words = len(kept) + 2

    @contextmanager
    def steps(self, begin: Callable[[], None]) -> Iterator[None]:
        """Repeat a step of trial `index`, after `begin` for each new trial."""
        k, kept = self._kernel, [self.index, self._busy, *self._kept]
        saved, progress, trials = k.array("saved"), k.array("progress"), k.number("trials")
        threads = k.number("working")
        with k.when(k.thread < threads):
            for row, variable in enumerate(kept):
                variable.set(saved[row * threads + k.thread])
            with k.count(0, k.number("steps")):
                with k.when(self._busy.eq(0)):
                    self.index.set(progress.atomic("add", _BEGUN, 1))
                    k.break_if(self.index >= trials)
                    self._busy.set(1)
                    begin()
                yield
            for row, variable in enumerate(kept):
                saved[row * threads + k.thread] = variable
            progress.atomic("add", _ENDED, self._ended)

    def end(self) -> None:
        self._busy.set(0)
        self._ended.add(1)


def play_trials(
    device: Device, launch: Launch, trials: int, check: Callable[[], None], **arguments: Any
) -> None:
    """Launch a kernel that was written with `Trials`, until its trials have ended."""
    steps, threads = FIRST_STEPS, min(device.threads, -(-trials // _TRIALS_PER_THREAD))
    progress, saved = device.zeros(2), device.zeros(launch.saved_words * threads)
    arguments |= {"progress": progress, "saved": saved, "trials": trials, "working": threads}
    while True:
        check()
        began = perf_counter()
        launch(threads, steps=steps, **arguments)
        if device.fetch(progress)[_ENDED] >= trials:
            return
        steps *= 2 if perf_counter() - began < _LAUNCH_SECONDS else 1
