"""Tally sheets, which count the totals and do not keep the order of the rolls."""

import contextlib
import re

import numpy as np
from numpy.typing import NDArray

from crapsim._logs.cells import BLANK, STARTS_AS_DATA, BadRow, at, bare, loose_cells, number
from crapsim._logs.columns import Header, cells_below, named_rows

_COUNTS = re.compile(r"counts?|freq(uency)?|times(rolled)?|tally|occurrences|observed|hits")
_TOTALS = [str(total) for total in range(2, 13)]
_MOST_LINES, _MOST_ROLLS = 200, 10**15
_LONGEST_BY_CHANCE = 7  # rolls that rise one after another


def _count(cell: str) -> int:
    return number(re.sub(r"(?<=\d)[, ](?=\d{3}\b)", "", bare(cell)), "count", 0, _MOST_ROLLS)


def _under_header(lines: list[str], header: Header) -> NDArray[np.int64] | None:
    names = header.names
    others = [i for i in range(len(names)) if i not in header.columns.values()]
    named = [i for i in others if _COUNTS.fullmatch(names[i])]
    rolls = [roll for _, roll in named_rows(lines, header)]
    rising = len(rolls) > _LONGEST_BY_CHANCE and rolls == sorted(rolls)
    if not others or len(set(rolls)) < len(rolls) or not (named or rising):
        return None
    rows = {line: cells for line, cells in cells_below(lines, header) if cells}
    place, counts = (named or others)[0], []
    for line, cells in rows.items():
        try:
            counts.append(_count(cells[place] if place < len(cells) else ""))
        except BadRow as problem:
            if not named:
                return None
            raise at(line, lines, problem) from None
    if len(counts) != len(rolls) or counts == list(range(1, len(rolls) + 1)):
        return None  # the column numbers the rolls
    tally = np.zeros((6, 6) if len(rolls[0]) == 2 else 13, np.int64)
    for roll, count in zip(rolls, counts, strict=True):
        tally[(roll[0] - 1, roll[1] - 1) if len(roll) == 2 else roll] = count
    return tally


def _bare_sheet(lines: list[str]) -> NDArray[np.int64] | None:
    filled = [line for line in lines if not BLANK.fullmatch(line) and len(line) < 1000]
    rows = [[cell for cell in loose_cells(line.replace(":", " ")) if cell] for line in filled]
    for above, below in zip(rows, rows[1:], strict=False):  # noqa: RUF007
        if len(rows) < 5 and above[-11:] == _TOTALS and len(below) == len(above) <= 12:
            return np.array([0, 0, *map(_count, below[-11:])])
    rows = [row for row, x in zip(rows, filled, strict=True) if STARTS_AS_DATA.match(x[:3] + " ")]
    totals = [row[0] for row in rows]
    in_order = totals == [total for total in _TOTALS if total in totals]
    if not in_order or len(rows) <= _LONGEST_BY_CHANCE or {len(row) for row in rows} != {2}:
        return None
    counts = {total: _count(count) for total, count in rows}
    return np.array([0, 0, *(counts.get(total, 0) for total in _TOTALS)])


def read_sheet(lines: list[str], header: Header | None) -> NDArray[np.int64] | None:
    """Return the counts, as `count_outcomes` has them, if the file is a tally sheet."""
    if sum(map(bool, lines[: 10 * _MOST_LINES])) > _MOST_LINES:
        return None
    if header:
        return _under_header(lines, header)
    with contextlib.suppress(BadRow):
        return _bare_sheet(lines)
    return None
