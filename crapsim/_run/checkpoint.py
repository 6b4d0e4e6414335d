"""The checkpoint file: a `Record` as JSON, with a version and a checksum.

Keeps two runs from sharing a checkpoint. The system frees the lock if its process dies.
"""

import contextlib
import dataclasses
import errno
import hashlib
import json
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from time import monotonic, thread_time

from crapsim._base.checks import shown
from crapsim._base.files import read_text, replacing
from crapsim._run.job import Record
from crapsim._run.tally import Histogram, from_data

FORMAT = 4
SAVE_SECONDS = 2.0
# Wait at least this many times as long as a save took, so that huge tallies stay cheap.
REST = 50
_MAX_MEGABYTES = 500
_MAX_OBJECTS = 2_000_000  # lists, dicts and quotes; 1,000 strategies have a tenth as many


def _checksum(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def write(path: Path, record: Record, last_chance: bool = False) -> None:
    tally = {k: v.to_data() if isinstance(v, Histogram) else v for k, v in record.tally.items()}
    body = json.dumps(vars(record) | {"tally": tally}, sort_keys=True)
    # The body goes in as text, since encoding it is most of the cost of saving.
    digest = hashlib.sha256(body.encode()).hexdigest()
    with replacing(path, last_chance) as scratch:
        head = f'"crapsim_checkpoint": {FORMAT}, "sha256": "{digest}"'
        scratch.write_text(f'{{{head}, "run": {body}}}\n', encoding="ascii")


def read(path: Path) -> Record:
    text = read_text(path, "checkpoint", _MAX_MEGABYTES)
    damaged = ValueError(f"{path} is damaged or is not a checkpoint; it was left as it is")
    if '"crapsim_checkpoint"' not in text or sum(map(text.count, '[{"')) > _MAX_OBJECTS:
        raise damaged  # before it is parsed, which could take gigabytes
    try:
        data = json.loads(text)
        version = data["crapsim_checkpoint"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise damaged from None
    if type(version) is not int:
        raise damaged
    if not 1 <= version <= FORMAT:
        raise ValueError(
            f"{path} has checkpoint format {shown(version)}, and this version of crapsim "
            f"reads formats up to {FORMAT}; upgrade crapsim"
        )
    try:
        if _checksum(data["run"]) != data["sha256"]:
            raise damaged
        record = Record(**data["run"])
        tally = {name: from_data(value) for name, value in record.tally.items()}
        marks = tuple((int(n), str(digest)) for n, digest in record.marks)
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError):
        raise damaged from None
    return dataclasses.replace(record, tally=tally, marks=marks, side_pays=tuple(record.side_pays))


class Saver:
    """Saves a run now and then. A failure warns once, and never stops the run."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._due = monotonic() + SAVE_SECONDS
        self._failing = False

    def save_if_due(self, record: Record) -> None:
        if monotonic() >= self._due:
            self.save(record)

    def save(self, record: Record, last: bool = False) -> None:
        began = thread_time()
        try:
            write(self._path, record, last)
        except OSError as error:
            if not self._failing or (last and isinstance(error, PermissionError)):
                message = f"cannot save checkpoint {self._path}: {error.strerror}"
                warnings.warn(
                    message + "; the run goes on" * (not last), RuntimeWarning, stacklevel=2
                )
            self._failing = True
        else:
            self._failing = False
        self._due = monotonic() + max(SAVE_SECONDS, REST * (thread_time() - began))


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
