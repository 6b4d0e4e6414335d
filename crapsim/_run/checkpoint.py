"""The checkpoint file: a `Record` as JSON, with a version and a checksum."""

import dataclasses
import hashlib
import json
import warnings
from pathlib import Path
from time import monotonic, thread_time
from typing import Any

from crapsim._base.checks import shown
from crapsim._base.files import read_text, replacing
from crapsim._base.intervals import wilson
from crapsim._run.behaviour import change_since, goal_change
from crapsim._run.job import Job, Record
from crapsim._run.tally import Histogram, from_data

FORMAT = 3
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


def _differences(old: Any, new: Any, name: str) -> list[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        # A side bet's own keys, such as "2", say nothing without its name.
        prefix = f"{name} " * name.startswith("side_bets")
        pairs = ((old.get(key), new.get(key), f"{prefix}{key}") for key in old | new)
        return [d for each in pairs for d in _differences(*each)]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [d for pair in zip(old, new, strict=True) for d in _differences(*pair, name)]
    there, here = ("not given" if value is None else shown(value) for value in (old, new))
    return [] if old == new else [f"{name} is {there} there and {here} here"]


def check_resumes(path: Path, job: Job, saved: Record, wanted: Record, n: int) -> None:
    """Refuse a checkpoint unless going on from it gives what an undisturbed run would."""
    problems = [
        difference
        for name in ("kind", "stream_format", "seed", "settings")
        for difference in _differences(getattr(saved, name), getattr(wanted, name), name)
    ]
    if saved.n > n:
        problems.append(f"it holds {saved.n:,} trials, more than n={n:,}")
    precision = wanted.precision
    # No interval is narrower than that of no hits, so a short run cannot have passed the stop.
    could_be_met = saved.n and precision and wilson(0, saved.n)[1] <= 2 * precision
    if precision and could_be_met and precision > (saved.precision or 0):
        problems.append(
            f"it may have run past where precision={precision:g} stops, so only n can extend it"
        )
    if not problems and (problem := goal_change(job, saved)):
        raise ValueError(
            f"checkpoint {path} cannot go on: {problem}; it was left as it is, and "
            "crapsim.load still opens it, so name a new file"
        )
    if problem := problems[0] if problems else change_since(job, saved, wanted.fingerprint):
        raise ValueError(
            f"checkpoint {path} is from another run: {problem}; "
            "it was left as it is, so repeat that run's settings or name a new file"
        )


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
