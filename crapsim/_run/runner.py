"""Runs a simulation: hands batches of trials to workers, and adds up their totals in order."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

import numpy as np

from crapsim._base.errors import ClusterError
from crapsim._run import checkpoint, resume
from crapsim._run.checkpoint import locked
from crapsim._run.job import Chunk, Columns, Job, Record
from crapsim._run.machine import check_memory
from crapsim._run.plan import Options, Plan
from crapsim._run.tally import merge
from crapsim._run.workers import WorkerPool, closing_reported
from crapsim._table.dice.streams import resolve_seed

Result = TypeVar("Result")

CHUNKS_PER_WORKER = 3
_POLL_SECONDS = 0.1
_BAR_DELAY = 1.0
_RECOUNT_SECONDS = 5.0  # a cluster may grow during a run


@contextmanager
def progress_bar(shown: bool, unit: str, **options: Any) -> Iterator[Callable[[float], object]]:
    """Give a function that shows a count on standard error, once a second has passed."""
    began, bar = monotonic(), None

    def show(done: float) -> None:
        nonlocal bar
        if bar is not None:
            bar.update(done - bar.n)
        elif shown and monotonic() - began >= _BAR_DELAY:
            from tqdm import tqdm  # which starts a thread, so a short run does without it

            style = {"unit": f" {unit}", "unit_scale": True, "leave": False, "miniters": 0}
            bar = tqdm(initial=done, **style, **options)

    try:
        yield show
    finally:
        if bar is not None:
            bar.close()


def run(job: Job, options: Options, wrap: Callable[[Record, Columns | None], Result]) -> Result:
    """Run a simulation, and return what `wrap` makes of its totals and any per-trial arrays.

    If Ctrl-C or a lost cluster stops the run, the exception has the result so far as `result`.
    """
    with locked(options.checkpoint) if options.checkpoint else nullcontext():
        state = _Run(job, options)
        try:
            state.finish()
        except (KeyboardInterrupt, ClusterError, BrokenExecutor) as stop:
            result = wrap(state.record, state.trials()) if state.record.n else None
            setattr(stop, "result", result)  # noqa: B010
            raise
    return wrap(state.record, state.trials())


class _Run:
    def __init__(self, job: Job, options: Options) -> None:
        self._job, self._options = job, options
        self._plan = Plan(job, options.n, options.precision)
        most = self._plan.most
        if most > job.max_trials:
            raise ValueError(
                f"precision={options.precision:g} may take {most:,} trials, and the limit "
                f"is {job.max_trials:,}; ask for less, or cap the run with n"
            )
        job.planned = max(job.planned, most)  # a job may be run again on its first trials
        if options.keep:
            what = f"keeping {most:,} trials (keep=True, --csv)"
            check_memory(most * job.trial_bytes, what, "lower n, or do not keep them")
        self._columns: Columns = {}
        self._start()

    def _start(self) -> None:
        job, options, path = self._job, self._options, self._options.checkpoint
        saved = checkpoint.read(path) if path and path.exists() else None
        self._seed = resolve_seed(saved.seed if saved and options.seed is None else options.seed)
        self.record = Record(
            job.kind,
            self._seed,
            job.settings,
            partial=True,
            fingerprint=job.fingerprint() if path else None,
            precision=options.precision,
            walk_away_goal=True,
            side_pays=job.side_pays,
            rules_version=job.rules_version,
        )
        if path and saved:
            resume.check_settings(path, saved, self.record, self._plan.most)
            if resume.plays_alike(saved, self.record):
                self.record = replace(self.record, n=saved.n, tally=saved.tally, marks=saved.marks)
            else:
                self._play_again(path, saved)
        if path and not self._plan.is_finished(self.record):
            try:
                checkpoint.write(path, self.record)
            except OSError as error:
                raise ValueError(f"cannot write checkpoint {path}: {error.strerror}") from error

    def _play_again(self, path: Path, saved: Record) -> None:
        """Play a checkpoint's trials anew, and refuse it unless they come out as they did."""
        plan = Plan(self._job, saved.n, None, [n for n, _ in saved.marks])
        self._play(plan, "checking the checkpoint", partial(resume.check_totals, path, saved))

    def finish(self) -> None:
        options = self._options
        saver = checkpoint.Saver(options.checkpoint) if options.checkpoint else None
        try:
            self._play(self._plan, None, saver.save_if_due if saver else lambda _: None)
            self.record = replace(self.record, partial=False)
        finally:
            if saver:
                saver.save(self.record, last=True)
        if options.precision and not self._plan.is_precise(self.record):
            self._warn(f"stopped at n={self.record.n:,}, before precision={options.precision:g}")

    def _play(self, plan: Plan, purpose: str | None, report: Callable[[Record], None]) -> None:
        """Play until there are enough trials, giving `report` the totals several times a second."""
        bar = progress_bar(self._options.progress, self._job.kind, desc=purpose, total=plan.most)
        with bar as show, closing_reported(self._options.workers):
            self._hand_out(plan, report, show)

    def _hand_out(
        self, plan: Plan, report: Callable[[Record], None], show: Callable[[int], object]
    ) -> None:
        keep = self._options.keep
        pool = WorkerPool(self._options.workers, self._job)
        in_flight: deque[tuple[int, Future[Chunk]]] = deque()
        sent, counted_at = self.record.n, monotonic()
        try:
            while not plan.is_finished(self.record):
                while sent < plan.most and len(in_flight) < CHUNKS_PER_WORKER * pool.size:
                    start, sent = sent, plan.chunk_end(sent, pool.size)
                    in_flight.append((sent, pool.submit(self._seed, start, sent, keep)))
                stop, future = in_flight[0]
                if pool.has_finished(future, _POLL_SECONDS):
                    chunk = in_flight.popleft()[1].result()
                    plan.timed(stop - self.record.n, chunk.seconds, pool.chunk_seconds)
                    self._absorb(chunk, stop)
                if monotonic() - counted_at > _RECOUNT_SECONDS:
                    pool.size, counted_at = pool.count_threads(), monotonic()
                report(self.record)
                show(self.record.n)
        finally:
            pool.cancel([future for _, future in in_flight])
            # After an interrupt, a thread may be deep in a compilation.
            pool.close(wait=plan.is_finished(self.record))

    def _absorb(self, chunk: Chunk, stop: int) -> None:
        """Add a finished batch, which ends at trial `stop`, to the totals and per-trial arrays."""
        row = self.record.n
        for piece in chunk.columns:
            for name, values in piece.items():
                if name not in self._columns:
                    kind = np.int64 if values.dtype.kind in "iu" else values.dtype
                    self._columns[name] = np.empty(self._plan.most, kind)
                self._columns[name][row : row + len(values)] = values
            row += len(values)
        tally = merge(self.record.tally, chunk.tally)
        marks = resume.marks_with(self.record, stop, tally)
        # One assignment, so that an interrupt never sees a count without its tally.
        self.record = replace(self.record, n=stop, tally=tally, marks=marks)
        for notice in chunk.notices:
            self._warn(notice)
        if self._options.watch:
            self._options.watch(self.record)

    def _warn(self, notice: str) -> None:
        if notice not in self._options.notices:
            self._options.notices.add(notice)
            warnings.warn(notice, RuntimeWarning, stacklevel=2)

    def trials(self) -> Columns | None:
        if not self._options.keep:
            return None
        return {name: column[: self.record.n] for name, column in self._columns.items()}
