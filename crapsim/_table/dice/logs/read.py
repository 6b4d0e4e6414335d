"""Reading a log of any form. A line that may hold rolls is never skipped in silence."""

from __future__ import annotations

import contextlib
import re
import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.checks import flag, one_of, shown
from crapsim._base.files import PathLike, as_path, read_text
from crapsim._table.dice.arrays import count_outcomes
from crapsim._table.dice.logs import objects
from crapsim._table.dice.logs.cells import (
    BLANK,
    OPTION,
    BadRow,
    Invalid,
    Skippable,
    blaming,
    name_of,
)
from crapsim._table.dice.logs.columns import (
    Header,
    find_header,
    hands_as_lists,
    header_with,
    lone_faces,
    named_rows,
)
from crapsim._table.dice.logs.lines import LogLine, may_hold_rolls
from crapsim._table.dice.logs.plain import without_header
from crapsim._table.dice.logs.rolls import LAYOUTS, SETTLE, collected, faces_in_turn, rolls_of
from crapsim._table.dice.logs.sheets import read_sheet
from crapsim._table.dice.streams import Faces

MAX_MEGABYTES = 250
_LINE_END = re.compile("\r\r?\n|[\n\r\v\f\x1a\x85\u2028\u2029]")
_NUMBERED_HAND = re.compile(r"\s*#\d{1,3}([:)] *|\. +| +\d+\W+\d+\W+)\d")  # as in "#2: 6 8 7"
_LISTED = 8


class Log(NamedTuple):
    rolls: NDArray[np.uint8] | None  # None for a tally sheet
    counts: NDArray[np.int64]
    skipped: list[int]  # lines of text
    doubtful: list[int]  # those of them that may hold rolls, or that lie among the rolls
    invalid: list[int]  # where each entry that is no roll was left out
    place: str = "line"
    source: str = ""
    odd_face: int = 0  # see `Invalid`

    def in_order(self) -> NDArray[np.uint8]:
        if self.rolls is None:
            raise ValueError(
                f"{self.source} is a tally sheet, which counts rolls and does not keep their "
                "order, so it cannot be played; `crapsim fairness` and --bias can use it"
            )
        return self.rolls

    def __str__(self) -> str:
        n, kind = int(self.counts.sum()), "faces" if self.counts.ndim == 2 else "totals"
        sheet = "a tally of " * (self.rolls is None)
        told = f"read {sheet}{n:,} roll{'s' * (n != 1)} from {self.source}, as {kind}"
        told += f"; skipped {_lines(self.skipped)} as text" if self.skipped else ""
        told += ", and a last face with no partner" * bool(self.odd_face)
        return told + (f"; {self._left_out()}" if self.invalid else "")

    def _left_out(self) -> str:
        count = len(self.invalid)
        entries = "1 entry that is" if count == 1 else f"{count:,} entries that are"
        return f"left out {entries} no roll, in {_lines(sorted(set(self.invalid)), self.place)}"

    def warn(self) -> None:
        if self.invalid:
            warnings.warn(f"{self.source}: {self._left_out()}", stacklevel=3)
        if self.doubtful:
            message = f"{self.source}: skipped {_lines(self.doubtful)} as text; check that no "
            warnings.warn(f"{message}roll is there, or start a note with #", stacklevel=3)


def _lines(numbers: list[int], noun: str = "line") -> str:
    more = f" and {len(numbers) - _LISTED:,} more" * (len(numbers) > _LISTED)
    return f"{noun}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:_LISTED]))}{more}"


def _under_header(
    lines: list[str], header: Header, layout: str | None, invalid: Invalid
) -> NDArray[np.uint8]:
    blame = blaming(lines)
    if layout != "totals" and (faces := lone_faces(lines, header)):
        if layout:
            in_turn = [LogLine(numbers=tuple(faces.get(i, ""))) for i in range(1, len(lines) + 1)]
            return faces_in_turn(in_turn, blame, invalid)
        for number in (number for number, face in faces.items() if face == "1"):
            raise blame(number, f"this column could hold totals, or one die on each row; {SETTLE}")
    alone: dict[Faces, tuple[Faces]] = {}
    rows = ((line, alone.setdefault(x, (x,))) for line, x in named_rows(lines, header, invalid))
    rolls = collected(rows, blame, invalid)
    if layout and (layout == "faces") != (rolls.ndim == 2):
        raise ValueError(f"the header's columns do not hold {layout}; leave out the layout")
    return rolls


def _from_json(
    data: object, layout: str | None, column: str | None, invalid: Invalid
) -> NDArray[np.uint8]:
    def blame(number: int, problem: object) -> ValueError:
        return ValueError(f"entry {number}: {problem}")

    found: list[LogLine] = []
    known: dict[LogLine, LogLine] = {}
    try:
        for line in objects.lines_of(data, column):
            found.append(known.setdefault(line, line))
    except (BadRow, RecursionError) as problem:
        raise blame(len(found) + 1, problem) from None
    if len(found) == 1 and len(found[0].numbers) > 2:
        found = [found[0]._replace(is_list=True)]
    return rolls_of(found, layout, blame, invalid).rolls


def _parsed(text: str, layout: str | None, column: str | None, invalid: Invalid) -> Log:
    lines = _LINE_END.split(text)
    if (data := objects.parsed(text, lines)) is not None:
        rolls = _from_json(data, layout, column, invalid)
        return Log(rolls, count_outcomes(rolls), [], [], invalid.places, "JSON item")
    lines = lines if column else hands_as_lists(lines)
    try:
        header = find_header(lines)
        counts = read_sheet(lines, header, column, invalid)
    except ValueError:
        if not column:
            raise
        header, counts = None, None
    if counts is not None:
        if not counts.any():
            raise ValueError("no rolls found; every count of the tally sheet is zero")
        return Log(None, counts, [], [], invalid.places)
    header = header_with(column, lines, layout) if column else header
    invalid.places.clear()
    if header:
        rolls = _under_header(lines, header, layout, invalid)
        skipped = [i for i in range(1, header.line) if not BLANK.fullmatch(lines[i - 1])]
    else:
        rolls, skipped = without_header(lines, layout, invalid)
    filled = (i for i, line in enumerate(lines, 1) if not BLANK.fullmatch(line))
    top = {number for number, its in zip(skipped, filled, strict=False) if number == its}
    doubtful = [i for i in skipped if may_hold_rolls(lines[i - 1]) or i not in top]
    for number in (i for i, x in enumerate(lines, 1) if "#" in x and _NUMBERED_HAND.match(x)):
        problem = "this may be a shooter's rolls; take out the #, or put a space after it"
        invalid.note(number, problem, blaming(lines))
    return Log(rolls, count_outcomes(rolls), skipped, doubtful, invalid.places)


def parse_log(
    text: str,
    layout: str | None = None,
    column: str | None = None,
    skip_invalid: bool = False,
    takes_odd_face: bool = False,
) -> Log:
    try:
        log = _parsed(text, layout, column, invalid := Invalid(skip_invalid, takes_odd_face))
    except Skippable as error:
        advice = ""
        with contextlib.suppress(ValueError):  # advise the option only where it works
            _parsed(text, layout, column, Invalid(True, takes_odd_face))
            advice = f"; {OPTION}"
        raise ValueError(f"{error}{advice}") from None
    return log._replace(odd_face=invalid.odd_face)


def read_log(
    path: PathLike,
    layout: str | None,
    column: str | None,
    skip_invalid: bool,
    takes_odd_face: bool = False,
) -> Log:
    flag("skip_invalid", skip_invalid)
    if layout is not None:
        one_of("layout", layout, LAYOUTS)
    if column is not None and not (isinstance(column, str) and name_of(column)):
        raise ValueError(f"column must be the name of a column, not {shown(column)}")
    file = as_path("path", path)
    source = "standard input" if str(file) == "-" else str(file)
    text = read_text(file, "dice file", MAX_MEGABYTES)
    try:
        return parse_log(text, layout, column, skip_invalid, takes_odd_face)._replace(source=source)
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None


def read_dice(
    path: PathLike,
    *,
    layout: str | None = None,
    column: str | None = None,
    skip_invalid: bool = False,
) -> NDArray[np.int64]:
    """Read recorded rolls from a text, CSV or JSON file.

    Parameters
    ----------
    path : str or path
        A file with a roll on each row, a list of rolls on each line, or a header that
        names its columns. A roll is two faces (``3,4``, ``3-4``, ``34``) or a total.
        ``"-"`` reads standard input.
    layout : {"totals", "faces"}, optional
        What bare numbers are. It is needed only if they could be read in both ways.
    column : str, optional
        The column or JSON key that has the rolls, or two columns with a comma between.
    skip_invalid : bool
        Leave out entries that are no roll, such as a 0 for a die off the table, and warn of them.

    Returns
    -------
    ndarray of int64
        Faces with shape (n, 2), or totals with shape (n,).

    Raises
    ------
    ValueError
        If the file is unreadable or has no rolls, or a line is wrong. The message names it.

    Warns
    -----
    UserWarning
        If text was skipped among the rolls, a title has a number that could be a roll, or entries
        were left out.
    """
    log = read_log(path, layout, column, skip_invalid)
    log.warn()
    return log.in_order().astype(np.int64)
