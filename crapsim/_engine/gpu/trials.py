"""Dice on the GPU, and trials of uneven length: a thread takes the next as soon as it is free."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

from crapsim._compiler.codegen.values import Register, Value
from crapsim._engine.dice import Generator, KernelSampler
from crapsim._engine.gpu.device import Device, GpuKernel, Launch
from crapsim._table.dice.model import DRAW_BITS
from crapsim._table.dice.sampler import Sampler
from crapsim._table.dice.streams import Key


class KernelDice:
    """One stream. `dice_arguments` gives the parameters that this declares."""

    def __init__(self, kernel: GpuKernel, fair: bool) -> None:
        self._key, self._generator = kernel.array("key"), Generator.new(kernel)
        self._sampler = None if fair else KernelSampler(kernel)
        self.state, self.word = self._generator.state, self._generator.word
        self.bits_per_roll = 8 if fair else DRAW_BITS

    def open(self, index: Value) -> None:
        self._generator.open(self._key, index)

    def pieces(self) -> list[Value]:
        """Cut the next word into bytes, or into draws for unfair dice."""
        word, bits = self.word(), self.bits_per_roll
        return [(word >> shift).to(32) & 2**bits - 1 for shift in range(0, 64, bits)]

    def byte(self, piece: Value, later: Value) -> Value:
        """`later` says that this is not a game's first draw, and so picks the sampler's row."""
        return self._sampler.byte(piece, later) if self._sampler else piece


def dice_arguments(device: Device, key: Key, sampler: Sampler) -> dict[str, Any]:
    given = sampler.arguments | {"key": key}
    return {name: x if isinstance(x, int) else device.send(x) for name, x in given.items()}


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
