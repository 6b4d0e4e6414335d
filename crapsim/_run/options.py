"""The options that every simulation shares."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crapsim._base.checks import between, flag, whole
from crapsim._base.files import PathLike, as_path
from crapsim._run.job import Job, Record
from crapsim._run.plan import MIN_PRECISION
from crapsim._run.workers import check_workers
from crapsim._table.dice.seeds import Seed, resolve_seed


@dataclass(frozen=True)
class Options:
    n: int | None
    seed: int | None
    workers: Any
    progress: bool
    keep: bool
    precision: float | None
    checkpoint: Path | None
    watch: Callable[[Record], None] | None = None  # sees the run grow, and may raise to stop it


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
