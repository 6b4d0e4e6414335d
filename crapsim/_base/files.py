"""Reading text as people save it, and writing files whole or not at all."""

import contextlib
import math
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from crapsim._base.checks import shown

PathLike = str | os.PathLike[str]

_NARROW = ["utf_8", "utf_16", "cp1252", "latin_1"]
_WIDE = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]


def as_path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} must be a file's path, not {shown(value)}")
    return Path(os.path.expanduser(value))


def read_text(path: Path, what: str, megabytes: int) -> str:
    """Read a file, or standard input for `-`, in whichever common encoding it has."""
    from charset_normalizer import from_bytes

    limit = megabytes * 10**6
    try:
        if str(path) == "-":
            raw = sys.stdin.buffer.read(limit + 1)
        else:
            with path.open("rb") as file:
                raw = file.read(limit + 1)
    except OSError as error:
        raise ValueError(f"cannot read {what} {path}: {error.strerror}") from error
    if len(raw) > limit:
        raise ValueError(f"{what} {path} is larger than the limit of {megabytes} MB")
    # Left to itself, the library takes some very short files for UTF-16, and some UTF-8 for cp1252.
    known = _WIDE if 8 * raw.count(0) > len(raw) else _NARROW
    readings = from_bytes(raw, cp_isolation=known, threshold=math.inf, preemptive_behaviour=False)
    text = str(min(readings, key=lambda each: each.encoding != "utf_8", default="\0"))
    if "\0" in text:
        raise ValueError(f"{what} {path} is not text; save it as plain text or CSV")
    return text.replace("\ufeff", "")


@contextlib.contextmanager
def replacing(path: Path, last_chance: bool = False) -> Iterator[Path]:
    """Give a scratch file to write, which then takes the place of `path` in one step.

    Windows refuses that while another program has the file open. With `last_chance`, what was
    written is then kept under a new name, which the error gives.
    """
    if path.exists() and not path.is_file():  # a pipe or a device
        yield path
        return
    path = path.resolve()
    scratch = _scratch_beside(path)
    try:
        yield scratch
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, scratch)
        try:
            scratch.replace(path)
        except PermissionError as error:
            if not last_chance:
                raise
            kept = scratch.rename(path.with_stem(f"{path.stem[:40]}-{secrets.token_hex(4)}"))
            reason = f"another program may have it open, so it was saved as {kept}"
            raise PermissionError(error.errno, reason) from error
    finally:
        scratch.unlink(missing_ok=True)


def _scratch_beside(path: Path) -> Path:
    return path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}.tmp")


def check_writable(path: Path, what: str) -> None:
    """Raise before a run if its output file could not be written, as in a missing folder."""
    try:
        if path.is_dir():
            raise ValueError(f"cannot write {what} {path}: it is a folder")
        if path.exists() and not path.is_file():
            return
        scratch = _scratch_beside(path.resolve())
        try:
            scratch.write_bytes(b"\n")
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise ValueError(f"cannot write {what} {path}: {error.strerror}") from error
