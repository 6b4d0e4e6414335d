"""Reading a tally sheet, which says how often each total was rolled, and not in what order."""

import contextlib
import re
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from crapsim._table.dice.logs.cells import (
    BLANK,
    COUNTS,
    STARTS_AS_DATA,
    BadRow,
    bare,
    loose_cells,
    name_of,
    number,
)
from crapsim._table.dice.logs.columns import Header, named_rolls
from crapsim._table.dice.logs.rolls import Reading

_NOT_COUNTS = re.compile(r"expect|ways|prob|chance|percent|share|pct|theor|fair|odds|notes?")
_SHARE = re.compile(r"[(\[]? *((?<=[\s;(\[])\d+,\d+|\d+(\.\d+)?) *% *[)\]]?")
_TOTALS = [str(total) for total in range(2, 13)]
_MOST_LINES, _MOST_ROLLS = 200, 10**15
_LONGEST_BY_CHANCE = 7  # the longest series of rising rolls that may be real play


def _count(cell: str) -> int:
    """Read a count on a tally sheet: a number such as `1,200` or `9 (18%)`, or marks like `|||`."""
    if re.fullmatch(r"[|/ ]*[|/] *", cell):  # tally marks
        return len(cell.replace(" ", ""))
    cell = bare(_SHARE.sub("", cell[:1000])) or cell
    return number(re.sub(r"(?<=\d)[, ](?=\d{3}\b)", "", cell), "count", 0, _MOST_ROLLS)


def _count_column(header: Header, others: list[int], column: str | None) -> int | None:
    """Pick the column of a tally sheet that has the counts, among the indices in `others`.

    Return None if the user named a `column` that is not among them.
    """
    names = header.names
    if column:
        return next((i for i in others if names[i] == name_of(column)), None)
    others = [i for i in others if not _NOT_COUNTS.search(names[i]) and "%" not in header.cells[i]]
    likely = [i for i in others if COUNTS.fullmatch(names[i])] or others
    if len(likely) == 1:
        return likely[0]
    raise ValueError(
        f"this is a tally sheet, whose columns are {', '.join(map(str.strip, header.cells))}; "
        "say which has the counts with --column NAME (column=)"
    )


def _sheet_with_header(header: Header, reading: Reading) -> NDArray[np.int64] | None:
    """Return the count of each roll if the table under a header is a tally sheet, or else None."""
    # Find the columns that could hold counts.
    titled = (i for i, cell in enumerate(header.cells) if name_of(cell) or "%" in cell)
    others = [i for i in titled if i not in header.columns.values()]
    by_line = dict(named_rolls(header, reading))
    rolls = list(by_line.values())
    rows = {line: cells for line, cells in header.rows() if line in by_line}
    in_order = [str(i) for i in range(1, len(rows) + 1)]  # such a column numbers the rolls
    others = [i for i in others if [bare(row[i]) for row in rows.values() if row[i:]] != in_order]
    # A sheet has each roll once. It also names its counts, is sorted, or has all eleven totals.
    named = any(COUNTS.fullmatch(header.names[i]) for i in others)
    each_once = len(rolls) > _LONGEST_BY_CHANCE and rolls in (sorted(rolls), sorted(rolls)[::-1])
    each_once |= len(rolls) == len(_TOTALS) and len(rolls[0]) == 1
    if not others or not rolls or len(set(rolls)) < len(rolls) or not (named or each_once):
        return None
    if (place := _count_column(header, others, reading.column)) is None:
        return None
    tally = np.zeros((6, 6) if len(rolls[0]) == 2 else 13, np.int64)
    for (line, cells), roll in zip(rows.items(), rolls, strict=True):
        try:
            count = _count(cells[place] if place < len(cells) else "")
        except BadRow as problem:
            raise reading.blame(line, f"this is a tally sheet, and {problem}") from None
        tally[(roll[0] - 1, roll[1] - 1) if len(roll) == 2 else roll] = count
    return tally


def _sheet_without_header(lines: list[str]) -> NDArray[np.int64] | None:
    """Return the count of each total if a file with no header is a tally sheet, or else None."""
    short = (line for line in lines if len(line) < 1000)
    filled = [_SHARE.sub("", line) for line in short if not BLANK.fullmatch(line)]
    # Turn tally marks, as in `7: ||||`, into numbers. A total with no marks then has a count of 0.
    marked = [re.fullmatch(r" *(\d+)[: \t]+([|/][|/ ]*)", line) for line in filled]
    if has_marks := sum(map(bool, marked)) > 2:
        filled = [
            f"{marks[1]} {_count(marks[2])}" if marks else re.sub(r"^ *(\d+):? *$", r"\1 0", line)
            for marks, line in zip(marked, filled, strict=True)
        ]
    rows = [[cell for cell in loose_cells(re.sub("[:=]", " ", line)) if cell] for line in filled]
    # The totals may run across one row, with their counts below.
    for above, below in pairwise(rows):
        if len(rows) < 5 and above[-11:] == _TOTALS and len(below) == len(above) <= 12:
            return np.array([0, 0, *map(_count, below[-11:])])
    # Or each row has a total and its count, with the totals in rising order.
    rows = [row for row, x in zip(rows, filled, strict=True) if STARTS_AS_DATA.match(x[:3] + " ")]
    totals = [row[0] for row in rows]
    in_order = totals == [total for total in _TOTALS if total in totals]
    may_be_chance = len(rows) <= _LONGEST_BY_CHANCE and not has_marks
    if not in_order or may_be_chance or {len(row) for row in rows} != {2}:
        return None
    counts = {total: _count(count) for total, count in rows}
    return np.array([0, 0, *(counts.get(total, 0) for total in _TOTALS)])


def read_sheet(header: Header | None, reading: Reading) -> NDArray[np.int64] | None:
    """Return a tally sheet's counts, shaped as by `count_outcomes`. Any other log gives None."""
    if sum(map(bool, reading.lines[: 10 * _MOST_LINES])) > _MOST_LINES:
        return None
    if header:
        return _sheet_with_header(header, reading)
    with contextlib.suppress(BadRow):
        return _sheet_without_header(reading.lines)
    return None
