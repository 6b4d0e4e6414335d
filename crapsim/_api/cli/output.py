"""Where a command's result goes: standard output, a picture, a CSV file or a report."""

import contextlib
import csv
import errno
import json
import numbers
import os
import re
import shlex
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from crapsim._base.files import as_path, check_writable, replacing
from crapsim._results.ledger import Ledger
from crapsim._results.page import check_report_path
from crapsim._results.plots.style import new_figure

_CSV_ROWS = 50_000  # converted at once, to bound memory


class StandardOutput:
    """Standard output, wrapped so that a closed pipe always raises `BrokenPipeError`.

    Windows reports a closed pipe as an invalid argument.
    """

    def __init__(self) -> None:
        self._stream = sys.stdout
        self.write, self.flush = self._guarded(sys.stdout.write), self._guarded(sys.stdout.flush)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @staticmethod
    def _guarded(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: str) -> Any:
            try:
                return method(*arguments)
            except OSError as error:
                raise BrokenPipeError() if error.errno == errno.EINVAL else error from None

        return call


def tell(message: object) -> None:
    """Print a note for the user on standard error, which keeps standard output for the result."""
    with contextlib.suppress(OSError):  # its reader has gone
        print(f"crapsim: {message}", file=sys.stderr)


def tell_seed(args: Namespace, seed: object) -> None:
    """Tell the user a run's seed, if it was picked at random and not given with `--seed`."""
    if args.seed is None:
        tell(f"seed {seed}; repeat this run with --seed {seed}")


def _files(args: Namespace) -> dict[str, Path]:
    """Return the paths that a command's flags name, by flag."""
    names = ("csv", "plot", "report", "checkpoint", "dice", "rules")
    given = {name: getattr(args, name, None) for name in names}
    return {name: as_path(name, value) for name, value in given.items() if value is not None}


def check_files(args: Namespace) -> None:
    """Check, before a long run, that the files which the flags name can be written after it."""
    files = _files(args)
    if os.path.exists(getattr(args, "bias", None) or ""):
        files["bias"] = Path(args.bias)
    if len({path.resolve() for path in files.values()}) < len(files):
        raise ValueError(f"{', '.join(f'--{name}' for name in files)} must name different files")
    for name in files.keys() & {"csv", "plot"}:
        if str(files[name]) == "-":
            raise ValueError(f"--{name} needs a file's name; standard output has the result")
        check_writable(files[name], f"--{name} file")
    if "report" in files:
        check_report_path("--report", files["report"])
    if "plot" in files:
        formats = new_figure().canvas.get_supported_filetypes().keys() - {"pgf", "raw", "rgba"}
        if files["plot"].suffix[1:].lower() not in formats:
            raise ValueError(
                f"--plot {files['plot']} must end in one of .{', .'.join(sorted(formats))}"
            )
    elif getattr(args, "plot_kind", None):
        raise ValueError("--plot-kind needs --plot FILE")


def _as_cell(value: object) -> object:
    """Convert a value for a CSV file. Text that a spreadsheet would run as a formula is quoted."""
    if value is None or isinstance(value, numbers.Number):
        return int(value) if isinstance(value, bool) else value
    return f"'{value}" if re.match(r"\s*[-=+@]|[\t\r]", str(value)) else str(value)


def _command_to_repeat(args: Namespace, result: Any) -> str:
    """Return the command line that gives this result again, for its report to show."""
    words = ["crapsim", *args.typed]
    if "seed" in args:  # of two flags with one name, the last counts
        words += ["--seed", str(result.seed)] * (args.seed is None)
        words += ["-n", str(result.n)] * (result.partial and args.command != "tune")
    return shlex.join(words)


def _csv_rows(result: Any) -> Iterator[Iterable[object]]:
    """Yield the header and rows for `--csv`: one for each roll of a replay, or for each trial."""
    if isinstance(result, Ledger):
        table = result.table()
        for row in (table, *zip(*table.values(), strict=True)):
            yield map(_as_cell, row)
        return
    columns = {"trial": np.arange(result.n), **result.trials}
    yield list(columns)
    arrays = [x.view(np.uint8) if x.dtype == bool else x for x in columns.values()]
    for start in range(0, result.n, _CSV_ROWS):
        yield from zip(*(x[start : start + _CSV_ROWS].tolist() for x in arrays), strict=True)


def _write_csv(result: Any, args: Namespace, path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8", errors="replace") as file:
        csv.writer(file).writerows(_csv_rows(result))


def _write_plot(result: Any, args: Namespace, path: Path) -> None:
    figure, kind = new_figure(), getattr(args, "plot_kind", None)
    result.plot(figure.add_subplot(), **({"kind": kind} if kind else {}))
    figure.savefig(path, format=_files(args)["plot"].suffix[1:].lower(), dpi=130)


def deliver(result: Any, args: Namespace, story: str = "") -> None:
    """Print a result after its `story`, and write the files that the flags ask for.

    If printing or one file fails, the other files are still written.
    """
    files, failures = _files(args), []
    writers = {"csv": _write_csv, "plot": _write_plot}
    try:
        text = json.dumps(result.to_dict(), allow_nan=False) if args.json else f"{story}{result}"
        print(text, flush=True)
    finally:
        for name in sorted(writers.keys() & files.keys()):
            try:
                with replacing(files[name], last_chance=True) as scratch:
                    writers[name](result, args, scratch)
            except OSError as error:
                failures.append(f"cannot write --{name} file {files[name]}: {error.strerror}")
        if "report" in files:
            try:
                result._write_report(files["report"], _command_to_repeat(args, result))
            except ValueError as error:
                failures.append(str(error))
    if failures:
        raise ValueError("; ".join(failures))
