"""Handing casino sessions to the runner, on a GPU if the user asks for one."""

from collections.abc import Callable
from dataclasses import replace

from crapsim._api.warn import with_doubts
from crapsim._engine.jobs import SessionsJob
from crapsim._run import runner
from crapsim._run.job import Columns, Job, Record
from crapsim._run.plan import Options
from crapsim._run.runner import Result
from crapsim._run.workers import is_gpu


def run(
    job: SessionsJob,
    options: Options,
    wrap: Callable[[Record, Columns | None], Result],
    doubts: tuple[str, ...] = (),
) -> Result:
    """Run a job of sessions on the CPU or the GPU, and return the result that `wrap` makes of it.

    `doubts` are warnings that were already issued about the strategy, for the result's report.
    """
    moved: Job = job
    if is_gpu(options.workers):
        from crapsim._engine.gpu.job import on_gpu

        moved, threads = on_gpu(job)
        options = replace(options, workers=threads)
    return runner.run(moved, options, lambda *found: with_doubts(wrap(*found), doubts))
