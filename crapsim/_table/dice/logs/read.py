"""Reading a file of recorded rolls in any form. No line that may hold rolls is skipped silently."""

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
from crapsim._table.dice.logs.cells import BLANK, name_of
from crapsim._table.dice.logs.columns import find_header, hands_as_lists, header_with, read_table
from crapsim._table.dice.logs.objects import as_json, read_json
from crapsim._table.dice.logs.plain import may_hold_rolls, read_plain
from crapsim._table.dice.logs.rolls import LAYOUTS, Reading, Skippable
from crapsim._table.dice.logs.sheets import read_sheet

MAX_MEGABYTES = 250
_LINE_END = re.compile("\r\r?\n|[\n\r\v\f\x1a\x85\u2028\u2029]")
_NUMBERED_HAND = re.compile(r"\s*#\d{1,3}([:)] *|\. +| +\d+\W+\d+\W+)\d")  # as in "#2: 6 8 7"
_LISTED = 8  # the most line numbers in a message


class Log(NamedTuple):
    """The rolls that were read from a file, and the lines skipped. It prints as a note."""

    rolls: NDArray[np.uint8] | None  # None for a tally sheet
    counts: NDArray[np.int64]
    skipped: list[int]  # the numbers of the lines that were skipped as text
    doubtful: list[int]  # those of them that may hold rolls, or that lie among the rolls
    invalid: list[int]  # the line of each entry that was left out as no roll
    place: str = "line"  # what the numbers in `invalid` count
    source: str = ""  # the file's name, for messages
    odd_face: int = 0  # a last single face that had no partner

    def in_order(self) -> NDArray[np.uint8]:
        """Return the rolls for playing. A tally sheet has no order, so it is refused."""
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
        """Warn the user of entries that were left out, and of skipped text that may hold rolls."""
        if self.invalid:
            warnings.warn(f"{self.source}: {self._left_out()}", stacklevel=3)
        if self.doubtful:
            message = f"{self.source}: skipped {_lines(self.doubtful)} as text; check that no "
            warnings.warn(f"{message}roll is there, or start a note with #", stacklevel=3)


def _lines(numbers: list[int], noun: str = "line") -> str:
    """List line numbers for a message, as in `lines 1, 4`. A long list is cut short."""
    more = f" and {len(numbers) - _LISTED:,} more" * (len(numbers) > _LISTED)
    return f"{noun}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:_LISTED]))}{more}"


def _parse(text: str, reading: Reading) -> Log:
    """Find out whether a log is JSON, a tally sheet, a table or plain lines, and read it so."""
    if (data := as_json(text, reading.lines)) is not None:
        rolls = read_json(data, reading)
        return Log(rolls, count_outcomes(rolls), [], [], reading.left_out, "JSON item")
    if not (column := reading.column):
        reading.lines = hands_as_lists(reading.lines)
    lines = reading.lines
    try:
        header = find_header(lines)
        counts = read_sheet(header, reading)
    except ValueError:
        if not column:
            raise
        header, counts = None, None  # the user's choice of column may cure the error
    if counts is not None:
        if not counts.any():
            raise ValueError("no rolls found; every count of the tally sheet is zero")
        return Log(None, counts, [], [], reading.left_out)

    reading.left_out.clear()  # of what the attempt at a tally sheet noted
    header = header_with(column, lines, reading.layout) if column else header
    if header:
        rolls = read_table(header, reading)
        skipped = [i for i in range(1, header.line) if not BLANK.fullmatch(lines[i - 1])]
    else:
        rolls, skipped = read_plain(reading)

    # Text needs a warning, unless it is at the top of the file and has nothing like a roll in it.
    filled = (i for i, line in enumerate(lines, 1) if not BLANK.fullmatch(line))
    top = {number for number, its in zip(skipped, filled, strict=False) if number == its}
    doubtful = [i for i in skipped if may_hold_rolls(lines[i - 1]) or i not in top]
    for number in (i for i, x in enumerate(lines, 1) if "#" in x and _NUMBERED_HAND.match(x)):
        problem = "this may be a shooter's rolls; take out the #, or put a space after it"
        reading.leave_out(number, problem)
    return Log(rolls, count_outcomes(rolls), skipped, doubtful, reading.left_out)


def read_log(
    path: PathLike,
    layout: str | None,
    column: str | None,
    skip_invalid: bool,
    takes_odd_face: bool = False,
) -> Log:
    """Read a file of rolls or a tally sheet, with the options of `read_dice`.

    With `takes_odd_face`, a log of single faces may end in one that has no partner.
    """
    flag("skip_invalid", skip_invalid)
    if layout is not None:
        one_of("layout", layout, LAYOUTS)
    if column is not None and not (isinstance(column, str) and name_of(column)):
        raise ValueError(f"column must be the name of a column, not {shown(column)}")
    file = as_path("path", path)
    source = "standard input" if str(file) == "-" else str(file)
    text = read_text(file, "dice file", MAX_MEGABYTES)
    lines = _LINE_END.split(text)
    try:
        log = _parse(text, reading := Reading(lines, layout, column, skip_invalid, takes_odd_face))
    except ValueError as error:
        advice = ""
        if isinstance(error, Skippable):
            with contextlib.suppress(ValueError):  # advise the option only where it works
                _parse(text, Reading(lines, layout, column, True, takes_odd_face))
                advice = "; --skip-invalid (skip_invalid=True) leaves out what is no roll"
        raise ValueError(f"{source}: {error}{advice}") from None
    return log._replace(source=source, odd_face=reading.odd_face)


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
