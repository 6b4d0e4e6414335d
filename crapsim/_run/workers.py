"""Where chunks run: this process's threads, or a caller's executor or Dask client."""

from concurrent.futures import Executor, Future, ThreadPoolExecutor
from threading import Event
from typing import Any

from crapsim._checks import shown, whole
from crapsim._run.job import Chunk, Job
from crapsim._run.machine import usable_cores
from crapsim._run.shipping import pack, run_shipped

MAX_THREADS = 1024

# Short chunks keep progress and partial results fresh; long ones hide the network.
_LOCAL_SECONDS, _REMOTE_SECONDS = 0.05, 0.5
_TASKS_PER_SECOND = 100  # from a whole cluster, so that its scheduler keeps up


def _is_dask_client(workers: object) -> bool:
    return hasattr(workers, "get_executor") and hasattr(workers, "nthreads")


def check_workers(workers: Any) -> Any:
    if workers is None:
        return usable_cores()
    if isinstance(workers, Executor) or _is_dask_client(workers):
        return workers
    try:
        return whole("workers", workers, 1, MAX_THREADS)
    except TypeError:
        raise TypeError(
            f"workers must be a thread count, an Executor or a Dask client, not {shown(workers)}"
        ) from None


class WorkerPool:
    """The workers of one run. Threads are made per run, so a fork inherits none."""

    def __init__(self, workers: Any, job: Job) -> None:
        self._job = job
        self._cancel = Event()
        self._client = workers if _is_dask_client(workers) else None
        self._own = isinstance(workers, int)
        self._executor: Executor = workers
        if self._own:
            self._executor = ThreadPoolExecutor(workers, thread_name_prefix="crapsim")
        elif self._client:
            self._executor = workers.get_executor(pure=False)
        local = isinstance(self._executor, ThreadPoolExecutor)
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
        if self._payload:
            return self._executor.submit(run_shipped, *self._payload, seed, start, stop, keep)
        return self._executor.submit(self._job.run, seed, start, stop, keep, self._cancel)

    def close(self, *, wait: bool) -> None:
        """Stop what still runs. A caller's executor stays open."""
        self._cancel.set()
        if self._own:
            self._executor.shutdown(wait=wait, cancel_futures=True)
