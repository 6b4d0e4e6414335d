"""Where batches of trials run: this process's threads, or a caller's executor or Dask client."""

from collections.abc import Iterator
from concurrent import futures
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import contextmanager
from threading import Event
from time import monotonic, sleep
from typing import Any

from crapsim._base import forks  # noqa: F401  (a caller's process pool may fork)
from crapsim._base.checks import shown, whole
from crapsim._base.errors import ClusterError
from crapsim._run.job import Chunk, Job
from crapsim._run.machine import usable_cores
from crapsim._run.shipping import pack, run_shipped

MAX_THREADS = 1024

# Short chunks keep progress and partial results fresh; long ones hide the network.
_LOCAL_SECONDS, _REMOTE_SECONDS = 0.05, 0.5
_TASKS_PER_SECOND = 100  # from a whole cluster, so that its scheduler keeps up


def _is_dask_client(workers: object) -> bool:
    return hasattr(workers, "get_executor") and hasattr(workers, "nthreads")


def is_gpu(workers: object) -> bool:
    return isinstance(workers, str) and workers == "gpu"


def _client_of(workers: Any) -> Any:
    """Return the Dask client behind a `workers=` argument, or None if it has none."""
    return next(filter(_is_dask_client, (workers, getattr(workers, "_client", None))), None)


@contextmanager
def closing_reported(workers: Any) -> Iterator[None]:
    """Turn the many ways in which a caller's workers can go away into one error."""
    try:
        yield
    except Exception as error:
        client = _client_of(workers)
        is_shut = any(getattr(workers, x, False) for x in ("_shutdown", "_shutdown_thread"))
        closed = client.status != "running" if client else is_shut
        lost = isinstance(error, CancelledError) or (client and isinstance(error, OSError))
        if isinstance(error, BrokenExecutor) or not (closed or lost):
            raise
        raise ClusterError("the cluster or executor closed before the run had finished") from error


def check_workers(workers: Any) -> Any:
    if workers is None:
        return usable_cores()
    if isinstance(workers, getattr(futures, "InterpreterPoolExecutor", None) or ()):
        raise TypeError(
            "NumPy and numba do not run in an InterpreterPoolExecutor; "
            "give workers a number of threads, which use every core"
        )
    if isinstance(workers, Executor) or _is_dask_client(workers) or is_gpu(workers):
        return workers
    try:
        return whole("workers", workers, 1, MAX_THREADS)
    except TypeError:
        raise TypeError(
            'workers must be a thread count, "gpu", an Executor or a Dask client, '
            f"not {shown(workers)}"
        ) from None


class WorkerPool:
    """The workers of one run. Threads are made per run, so a fork inherits none."""

    def __init__(self, workers: Any, job: Job) -> None:
        self._job = job
        self._cancel = Event()
        self._client = _client_of(workers)
        self._own = isinstance(workers, int)
        self._executor: Executor = workers
        if self._own:
            self._executor = futures.ThreadPoolExecutor(workers, thread_name_prefix="crapsim")
        # An executor of Dask's may restrict where tasks run.
        self._task_options = {**getattr(workers, "_kwargs", {}), "pure": False}
        local = isinstance(self._executor, futures.ThreadPoolExecutor)
        self._payload = None if local else pack(job)
        self.size = self.count_threads()

    @property
    def chunk_seconds(self) -> float:
        return (
            max(_REMOTE_SECONDS, self.size / _TASKS_PER_SECOND) if self._payload else _LOCAL_SECONDS
        )

    def count_threads(self) -> int:
        if self._client:
            return max(1, sum(self._client.nthreads().values()))
        return int(getattr(self._executor, "_max_workers", 0)) or usable_cores()

    def submit(self, seed: int, start: int, stop: int, keep: bool) -> Future[Chunk]:
        if self._client and self._payload:  # Dask's executors log tracebacks when they close
            arguments = *self._payload, seed, start, stop, keep
            task: Future[Chunk] = self._client.submit(run_shipped, *arguments, **self._task_options)
            return task
        if self._payload:
            return self._executor.submit(run_shipped, *self._payload, seed, start, stop, keep)
        return self._executor.submit(self._job.run, seed, start, stop, keep, self._cancel)

    def has_finished(self, task: Future[Chunk], seconds: float) -> bool:
        if not self._client:
            return task.cancelled() or bool(futures.wait([task], seconds).done)
        if self._client.status != "running":
            raise CancelledError
        deadline = monotonic() + seconds
        while not task.done() and monotonic() < deadline:
            sleep(0.002)
        return task.done()

    def cancel(self, tasks: list[Future[Chunk]]) -> None:
        for task in tasks:
            if self._client:
                task.release()  # type: ignore[attr-defined]
            else:
                task.cancel()

    def close(self, *, wait: bool) -> None:
        """Stop the chunks that still run, and our own threads. A caller's executor stays open."""
        self._cancel.set()
        if self._own:
            self._executor.shutdown(wait=wait, cancel_futures=True)
