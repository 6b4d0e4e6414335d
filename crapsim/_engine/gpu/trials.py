"""What the GPU's kernels need to play trials: dice for each thread, and a queue of trials.

Trials, such as sessions or walks, differ in length, so a thread takes the next as soon as it is
free. A launch plays only so many steps, and saves each thread's unfinished trial for the next
launch. That keeps launches short, so that a run can be cancelled.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

from crapsim._compiler.codegen.kernel import Register, Value
from crapsim._engine.dice import Generator, KernelSampler
from crapsim._engine.gpu.device import Device, GpuKernel, Launch
from crapsim._run.job import Check
from crapsim._table.dice.model import DRAW_BITS
from crapsim._table.dice.sampler import Sampler
from crapsim._table.dice.streams import Key

FIRST_STEPS = 128  # of a launch. They double until a launch takes `_LAUNCH_SECONDS`
_LAUNCH_SECONDS = 0.02
_TRIALS_PER_THREAD = 4  # at least, so that threads take new trials even in the checked sample
_BEGUN, _ENDED = range(2)  # the counts of trials in the array `progress`


class KernelDice:
    """Writes code that rolls one GPU thread's dice, from a stream of random words.

    `dice_arguments` gives the values for the parameters that this declares.
    """

    def __init__(self, kernel: GpuKernel, fair: bool) -> None:
        self._key, self._generator = kernel.array("key"), Generator.new(kernel)
        self._sampler = None if fair else KernelSampler(kernel)
        self.state, self.word = self._generator.state, self._generator.word
        self.bits_per_roll = 8 if fair else DRAW_BITS

    def open(self, index: Value) -> None:
        self._generator.open(self._key, index)

    def pieces(self) -> list[Value]:
        """Draw a random word, and cut it into one piece for each roll: 8 bits, or 32 if unfair."""
        word, bits = self.word(), self.bits_per_roll
        return [(word >> shift).to(32) & 2**bits - 1 for shift in range(0, 64, bits)]

    def byte(self, piece: Value, later: Value) -> Value:
        """Turn a roll's random bits into a byte that encodes the two dice, fair or unfair.

        `later` is false for a come-out roll or a game's first draw, where unfair dice may differ.
        """
        return self._sampler.byte(piece, later) if self._sampler else piece


def dice_arguments(device: Device, key: Key, sampler: Sampler) -> dict[str, Any]:
    """Copy a run's random seed and its tables for unfair dice to the GPU, as kernel arguments."""
    given = sampler._asdict() | {"key": key}
    return {name: x if isinstance(x, int) else device.send(x) for name, x in given.items()}


class TrialQueue:
    """Writes the loop in which a GPU thread plays trial after trial, from a queue that all share.

    `kept` are the variables of a trial in progress, which are saved from one launch to the next.
    """

    def __init__(self, kernel: GpuKernel, kept: list[Register]) -> None:
        self._kernel, self._kept = kernel, kept
        self.index, self._busy = kernel.variable(), kernel.variable(0, 1)
        self._ended = kernel.variable()
        kernel.saved_words = len(kept) + 2

    @contextmanager
    def steps(self, begin: Callable[[], None]) -> Iterator[None]:
        """Write a loop whose body, the `with` block, plays one step of the trial numbered `index`.

        `begin` writes the code that starts a trial. The body calls `end` where the trial is over.
        """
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
    device: Device, launch: Launch, trials: int, check: Check, **arguments: Any
) -> None:
    """Launch a kernel that uses a `TrialQueue` again and again, until all its trials have ended."""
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
