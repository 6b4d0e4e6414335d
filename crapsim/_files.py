"""Reading text as people save it, and writing files whole or not at all."""

import codecs
import contextlib
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from crapsim._checks import shown

PathLike = str | os.PathLike[str]


def as_path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} must be a file's path, not {shown(value)}")
    return Path(os.path.expanduser(value))


def read_text(path: Path, what: str, megabytes: int) -> str:
    """Read a file, or standard input for `-`, in whichever common encoding it has."""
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
    for encoding in _encodings(raw):
        with contextlib.suppress(UnicodeError):
            if "\0" not in (text := raw.decode(encoding)):
                return text.replace("\ufeff", "")
    raise ValueError(f"{what} {path} is not text; save it as plain text or CSV")


def _encodings(raw: bytes) -> tuple[str, ...]:
    if raw.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return ("utf-32",)
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ("utf-16",)
    even, odd = raw[:200:2].count(0), raw[1:200:2].count(0)
    if even + odd > len(raw[:200]) // 4:
        return ("utf-16-be" if even > odd else "utf-16-le",)
    return ("utf-8", "cp1252", "latin-1")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch file to write, which then takes the place of `path` in one step."""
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
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _scratch_beside(path: Path) -> Path:
    return path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}.tmp")


def check_writable(path: Path, what: str) -> None:
    """Find a missing folder or a full disk before a run, and leave no trace."""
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
