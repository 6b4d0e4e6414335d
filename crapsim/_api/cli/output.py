"""Where results go: the terminal, a picture, a CSV file."""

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
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from crapsim._base.files import as_path, check_writable, replacing
from crapsim._results.ledger import Ledger
from crapsim._results.page import check_report_path
from crapsim._results.plots.style import new_figure

_CSV_ROWS = 50_000


class StandardOutput:
    """Reports a closed pipe as one. Windows calls it an invalid argument."""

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
    with contextlib.suppress(OSError):  # its reader has gone
        print(f"crapsim: {message}", file=sys.stderr)


def tell_seed(seed: object) -> None:
    tell(f"seed {seed}; repeat this run with --seed {seed}")


def _files(args: Namespace) -> dict[str, Path]:
    names = ("csv", "plot", "report", "checkpoint", "dice", "rules")
    return {
        name: as_path(name, value)
        for name in names
        if (value := getattr(args, name, None)) is not None
    }


def check_files(args: Namespace) -> None:
    """Find before the run what would stop a file from being written after it."""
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
    """Keep a spreadsheet from running a user's text as a formula."""
    if value is None or isinstance(value, numbers.Number):
        return int(value) if isinstance(value, bool) else value
    return f"'{value}" if re.match(r"\s*[-=+@]|[\t\r]", str(value)) else str(value)


def _write_ledger(ledger: Ledger, path: Path) -> None:
    columns = ledger.table()
    with path.open("w", newline="", encoding="utf-8", errors="replace") as file:
        rows = (columns, *zip(*columns.values(), strict=True))
        csv.writer(file).writerows(map(_as_cell, row) for row in rows)


def _repeating(args: Namespace, result: Any) -> str:
    """Write the command that gives this result again."""
    words = ["crapsim", *args.typed]
    if "seed" in args:  # of two flags with one name, the last counts
        words += ["--seed", str(result.seed)] * (args.seed is None)
        words += ["-n", str(result.n)] * result.partial
    return shlex.join(words)


def _write_csv(result: Any, path: Path) -> None:
    columns = {"trial": np.arange(result.n), **result.trials}
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        for start in range(0, result.n, _CSV_ROWS):
            pieces = (column[start : start + _CSV_ROWS] for column in columns.values())
            writer.writerows(
                zip(
                    *((p.view(np.uint8) if p.dtype == bool else p).tolist() for p in pieces),
                    strict=True,
                )
            )


def _write_plot(result: Any, kind: str | None, suffix: str, path: Path) -> None:
    figure = new_figure()
    result.plot(figure.add_subplot(), **({"kind": kind} if kind else {}))
    figure.savefig(path, format=suffix[1:].lower(), dpi=130)


def deliver(result: Any, args: Namespace, story: str = "") -> None:
    """Print a result, then write its files. No failure of one costs another."""
    files, failures = _files(args), []
    write_rows = _write_ledger if isinstance(result, Ledger) else _write_csv
    writers: dict[str, Callable[[Path], None]] = {"csv": partial(write_rows, result)}
    if "plot" in files:
        writers["plot"] = partial(
            _write_plot, result, getattr(args, "plot_kind", None), files["plot"].suffix
        )
    try:
        print(
            json.dumps(result.to_dict(), allow_nan=False) if args.json else f"{story}{result}",
            flush=True,
        )
    finally:
        for name in sorted(writers.keys() & files.keys()):
            try:
                with replacing(files[name], last_chance=True) as scratch:
                    writers[name](scratch)
            except OSError as error:
                failures.append(f"cannot write --{name} file {files[name]}: {error.strerror}")
        if "report" in files:
            try:
                result._write_report(files["report"], _repeating(args, result))
            except ValueError as error:
                failures.append(str(error))
    if failures:
        raise ValueError("; ".join(failures))
