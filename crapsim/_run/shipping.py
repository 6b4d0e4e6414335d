"""Sending jobs, and the users' functions in them, to other processes."""

import os
import pickle
import secrets
import sys
import threading
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

from crapsim._base.usercode import own_folder, source_file
from crapsim._run.job import Chunk, Job
from crapsim._table.dice import streams
from crapsim._version import VERSION

_JOBS_PER_WORKER = 4

_lock = threading.Lock()
_jobs: dict[str, Job] = {}  # on a worker: recent jobs, which hold their tables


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
