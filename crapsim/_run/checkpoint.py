"""The checkpoint file: a run's `Record` as JSON, with a version and a checksum."""

import contextlib
import dataclasses
import hashlib
import json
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
    """Saves a run now and then. If saving fails it warns once, and the run goes on."""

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


# This process's own runs, by lock file. It keeps them apart even where files cannot be locked.
_holders: dict[Path, object] = {}


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other runs from using a checkpoint. The system frees the lock if this process dies."""
    from filelock import FileLock, Timeout

    target = path.resolve()
    lock = target.with_name(f".{target.name[:240]}.lock")
    with contextlib.ExitStack() as held:
        try:
            if _holders.setdefault(lock, held) is not held:
                raise Timeout(str(lock))
            held.callback(_holders.pop, lock)
            if target.parent.is_dir():  # or the library would make the folder
                # The library's fallback is a marker file, which would outlast a crash.
                held.enter_context(FileLock(lock, blocking=False, fallback_to_soft=False))
                held.callback(_remove, lock)
        except Timeout:
            raise ValueError(
                f"checkpoint {path} is in use by another run, which may be paused; "
                "stop that run, or name another file"
            ) from None
        except OSError:
            pass  # the folder has no locks, or is read-only, which saving will report
        yield


def _remove(lock: Path) -> None:
    with contextlib.suppress(OSError):  # Windows refuses, and there the library removes it
        lock.unlink()
