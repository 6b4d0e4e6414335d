"""A simulation's options, when it has enough trials, and how they are split into batches."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crapsim._base.checks import between, flag, whole
from crapsim._base.files import PathLike, as_path
from crapsim._base.intervals import normal_z, wilson
from crapsim._run.job import Job, Record
from crapsim._run.workers import check_workers
from crapsim._table.dice.streams import Seed, resolve_seed

MIN_PRECISION = 1e-7


class Plan:
    """Decides when a run has enough trials, and sizes its batches by the speed measured so far.

    With a precision, the confidence interval is tested only at fixed counts of trials, each about
    an eighth more than the last, so the stop depends on neither threads nor timing.
    """

    def __init__(
        self, job: Job, n: int | None, precision: float | None, pauses: Sequence[int] = ()
    ) -> None:
        """Plan for `n` trials or a `precision`. A batch ends at each trial count in `pauses`."""
        self._job, self._pauses = job, pauses
        self._precision = precision
        self._size = job.least
        limits = [] if n is None else [n]
        if precision:  # a rate of one half takes longest
            enough = math.ceil((normal_z(0.95) / (2 * precision)) ** 2)
            limits.append(self._next_look(enough))
        self.most = min(limits)

    @staticmethod
    def _next_look(after: int) -> int:
        """Return the next count of trials at which the precision is tested."""
        look = 1
        while look <= after:
            look += look // 8 + 1
        return look

    def is_precise(self, record: Record) -> bool:
        if not self._precision or not record.n:
            return False
        bounds = (wilson(hits, record.n) for hits in self._job.headlines(record.tally))
        return all(high - low <= 2 * self._precision for low, high in bounds)

    def is_finished(self, record: Record) -> bool:
        at_look = self._precision and record.n == self._next_look(record.n - 1)
        return record.n == self.most or bool(at_look and self.is_precise(record))

    def chunk_end(self, start: int, workers: int) -> int:
        # Chunks shrink towards the end, so that the workers finish together.
        share = (self.most - start) // (2 * workers) if workers > 1 else self._size
        end = start + max(self._job.least, self._size // 8, min(self._size, share))
        end += -end % self._job.grain
        end = min([end, *(pause for pause in self._pauses if pause > start)])
        return min(end, self.most, self._next_look(start) if self._precision else end)

    def timed(self, trials: int, seconds: float, target: float) -> None:
        """Note how long a chunk took, so that later ones take about `target` seconds."""
        target = max(target, self._job.least_seconds)
        fitting = int(trials * target / max(seconds, 1e-6))
        if seconds > target or fitting > self._size:
            self._size = max(self._job.least, min(fitting, 16 * max(trials, self._size // 16)))


@dataclass(frozen=True)
class Options:
    """The options that every simulation takes, once they are checked."""

    n: int | None
    seed: int | None
    workers: Any
    progress: bool
    keep: bool
    precision: float | None
    checkpoint: Path | None
    watch: Callable[[Record], object] | None = None  # sees the run grow, and may raise to stop it
    notices: set[str] = field(default_factory=set)  # already given, perhaps by an earlier stage


def check_options(
    job: Job,
    n: int | None,
    seed: Seed,
    workers: Any,
    progress: bool,
    keep: bool,
    precision: float | None,
    checkpoint: PathLike | None,
) -> Options:
    if n is None and precision is None:
        raise TypeError("n must be given: the number of trials, unless precision= decides it")
    if flag("keep", keep) and checkpoint is not None:
        raise ValueError(
            "a checkpoint holds totals and not single trials, so it cannot go with "
            "keep=True (--csv); leave out one of them"
        )
    return Options(
        n=None if n is None else whole("n", n, 1, job.max_trials),
        seed=None if seed is None else resolve_seed(seed),
        workers=check_workers(workers),
        progress=flag("progress", progress),
        keep=keep,
        precision=None
        if precision is None
        else between("precision", precision, MIN_PRECISION, 0.5),
        checkpoint=None if checkpoint is None else as_path("checkpoint", checkpoint),
    )
