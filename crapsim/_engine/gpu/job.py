"""A job that plays on the device, and holds a sample of its trials to the CPU's."""

import copy
import warnings
from collections.abc import Callable, Iterable
from time import monotonic

import numpy as np

from crapsim._base.errors import Disagreement
from crapsim._engine.gpu.device import Device, first_device
from crapsim._engine.gpu.sessions import BATCH, DeviceEngine, on_the_cpu
from crapsim._engine.gpu.tally import DeviceProcessor
from crapsim._engine.jobs import SessionsJob, partners
from crapsim._run.job import Columns, Job, joined_columns
from crapsim._run.machine import usable_cores
from crapsim._run.tally import Tally, merge

_PAIRED_SESSIONS = 2**23
_CHUNK_SECONDS = 0.1
_SAMPLE, _SAMPLED_ROLLS = 256, 10**6
_CHECK_SECONDS, _REST = 2.0, 50  # between checks: at least this long, and this many times one
Play = Callable[[int, int, int, bool, Callable[[], None]], tuple[Tally, Columns]]


class GpuJob(Job):
    """`play` does the job's work on the device, so many trials (`piece`) at a time."""

    def __init__(self, device: Device, job: Job, play: Play, piece: int) -> None:
        super().__init__(job.settings)
        self._device, self._on_cpu, self.moved, self._play = device, job, job, play
        self.kind, self.trial_bytes, self.max_trials = job.kind, job.trial_bytes, job.max_trials
        self.grain, self.least, self.piece = job.grain, job.least, piece
        self.least_seconds = max(job.least_seconds, _CHUNK_SECONDS)
        self.side_pays, self.rules_version, self._check_due = job.side_pays, job.rules_version, 0.0

    def play(
        self, seed: int, start: int, stop: int, keep: bool, check: Callable[[], None]
    ) -> tuple[Tally, Columns]:
        self._device.use()
        if (began := monotonic()) < self._check_due:
            return self._play(seed, start, stop, keep, check)
        middle = min(stop, start + self.least)
        tally, columns = self._play(seed, start, middle, keep, check)
        right, right_columns = self._on_cpu.play(seed, start, middle, keep, check)
        wrong = [name for name in right if tally.get(name) != right[name]]
        wrong += [k for k, x in right_columns.items() if keep and not np.array_equal(columns[k], x)]
        if wrong:
            raise Disagreement(
                f"the GPU and the CPU differ on {self.kind} {start:,} to {middle - 1:,} of seed "
                f'{seed}, in {wrong[0]}, so the run was stopped; leave out workers="gpu"'
            )
        self._check_due = monotonic() + max(_CHECK_SECONDS, _REST * (monotonic() - began))
        if middle == stop:
            return tally, columns
        rest, more = self._play(seed, middle, stop, keep, check)
        return merge(tally, rest), joined_columns([columns, more])

    def plan_for(self, trials: int) -> None:
        self.moved.plan_for(trials)

    def headlines(self, tally: Tally) -> list[int]:
        return self._on_cpu.headlines(tally)

    def fingerprint(self) -> str | None:
        return self.moved.fingerprint()

    def user_code(self) -> list[object]:
        return self._on_cpu.user_code()

    def notices(self) -> list[str]:
        return self.moved.notices()


def back_on_the_cpu(job: Job, reasons: Iterable[object]) -> tuple[Job, int]:
    for reason in dict.fromkeys(reasons):
        warnings.warn(on_the_cpu(str(reason)), RuntimeWarning, stacklevel=5)
    return job, usable_cores()


def on_gpu(job: SessionsJob) -> tuple[Job, int]:
    """Return the job to run, and how many threads to run it on."""
    device = first_device()
    moved = copy.copy(job)
    moved.processor = DeviceProcessor(device)
    engines = [DeviceEngine(device, setup, job.forced) for setup in job.setups]
    if all(obstacles := [engine.obstacle for engine in engines]):
        return back_on_the_cpu(job, obstacles)
    moved.engines = list(engines)
    moved.batch = min(BATCH, _PAIRED_SESSIONS // (partners(len(job.setups)) + 1))
    checked = GpuJob(device, job, moved.play, job.piece)
    longest = max(setup.likely_rolls for setup in job.setups)
    checked.moved, checked.least = moved, max(4, min(_SAMPLE, _SAMPLED_ROLLS // longest))
    return checked, 1
