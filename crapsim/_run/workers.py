"""Where batches of trials run: this process's threads, or a caller's executor or Dask client.

A job is sent to another process as a pickle, with the user's functions in it.
"""

import os
import pickle
import secrets
import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent import futures
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from time import monotonic, sleep
from types import ModuleType
from typing import Any

from crapsim._base import forks  # noqa: F401  (a caller's process pool may fork)
from crapsim._base.checks import shown, whole
from crapsim._base.errors import ClusterError
from crapsim._base.usercode import own_folder, source_file
from crapsim._run.job import Chunk, Job
from crapsim._run.machine import usable_cores
from crapsim._table.dice import streams
from crapsim._version import VERSION

_JOBS_PER_WORKER = 4

_lock = threading.Lock()
_jobs: dict[str, Job] = {}  # on a worker: recent jobs, which hold their tables
MAX_THREADS = 1024
# Short chunks keep progress and partial results fresh; long ones hide the network.
_LOCAL_SECONDS, _REMOTE_SECONDS = 0.05, 0.5
_TASKS_PER_SECOND = 100  # from a whole cluster, so that its scheduler keeps up


def _renew_lock() -> None:
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


def _folder(module: object) -> Path | None:
    """Return the folder of a module that is the user's own, not an installed one."""
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return own_folder(file) if isinstance(file, str) else None


def dumps(value: object, user_code: Iterable[object]) -> bytes:
    """Pickle a value together with the user's own modules, which a worker may not have.

    Those are the loaded modules in the same folder as any function of `user_code`.
    """
    import cloudpickle

    folders = {own_folder(source_file(function)) for function in user_code} - {None}
    modules = list(sys.modules.items()) if folders else []
    with _lock:
        registered = cloudpickle.list_registry_pickle_by_value()
        own = [
            module
            for name, module in modules
            if _folder(module) in folders and module.__name__ == name not in registered
        ]
        for module in own:
            cloudpickle.register_pickle_by_value(module)
        try:
            return bytes(cloudpickle.dumps(value))
        except (TypeError, pickle.PicklingError) as error:
            raise TypeError(
                f"the strategy cannot be sent to another process ({error}); "
                "let it refer to plain values and functions only"
            ) from error
        finally:
            for module in own:
                cloudpickle.unregister_pickle_by_value(module)


def _versions(with_python: bool) -> str:
    python = f" on Python {sys.version_info.major}.{sys.version_info.minor}"
    return f"crapsim {VERSION} with stream format {streams.STREAM_FORMAT}{python * with_python}"


def pack(job: Job) -> tuple[str, str, bytes]:
    """Prepare a job for a worker: the versions that it needs, a unique name, and its pickle.

    A user's function travels as bytecode, so the version of Python must then match too.
    """
    return _versions(bool(job.user_code())), secrets.token_hex(16), dumps(job, job.user_code())


def run_shipped(
    versions: str, token: str, payload: bytes, seed: int, start: int, stop: int, keep: bool
) -> Chunk:
    """Run a range of trials of a pickled job on a worker, which caches it so as to compile once."""
    if versions != (own := _versions("Python" in str(versions))):
        raise ValueError(
            f"a worker has {own}, and this run has {versions}; install the same versions everywhere"
        )
    with _lock:
        job: Job = _jobs.pop(token) if token in _jobs else pickle.loads(payload)
        _jobs[token] = job  # last in the order, as the most recent
        if len(_jobs) > _JOBS_PER_WORKER:
            del _jobs[next(iter(_jobs))]
    return job.run(seed, start, stop, keep)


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
