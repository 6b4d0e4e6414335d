"""Keeps two runs from sharing a checkpoint. The system frees the lock if its process dies."""

import contextlib
import errno
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

# A process never waits for its own locks, so its threads are kept apart here.
_held: set[Path] = set()
_guard = threading.Lock()


def _is_free(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:  # any other error is a file system that has no locks
        return error.errno not in (errno.EACCES, errno.EAGAIN)
    return True


def _take(lock: Path, release: contextlib.ExitStack) -> bool:
    after_closing = release.enter_context(contextlib.ExitStack())
    while True:
        try:
            descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o666)
        except OSError:  # nothing can be saved in this folder either, and saving will say so
            return True
        release.callback(os.close, descriptor)
        if not _is_free(descriptor):
            return False
        with contextlib.suppress(FileNotFoundError):  # its last holder has just removed it
            if os.path.samestat(os.fstat(descriptor), lock.stat()):
                release.callback(_remove, lock, after_closing)
                return True


def _remove(lock: Path, after_closing: contextlib.ExitStack) -> None:
    """Remove the lock while it is held, or on Windows, which removes no open file, just after."""
    try:
        lock.unlink()
    except OSError:
        after_closing.enter_context(contextlib.suppress(OSError))
        after_closing.callback(lock.unlink)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    target = path.resolve()
    lock = target.with_name(f".{target.name[:240]}.lock")
    with contextlib.ExitStack() as release:
        with _guard:
            if free := lock not in _held:
                _held.add(lock)
                release.callback(_held.discard, lock)
        if not free or not _take(lock, release):
            raise ValueError(
                f"checkpoint {path} is in use by another run, which may be paused; "
                "stop that run, or name another file"
            )
        yield
