"""Tally sheets, which count the totals and do not keep the order of the rolls."""

import contextlib
import re

import numpy as np
from numpy.typing import NDArray

from crapsim._table.dice.logs.cells import (
    BLANK,
    COUNTS,
    STARTS_AS_DATA,
    BadRow,
    Invalid,
    at,
    bare,
    loose_cells,
    name_of,
    number,
)
from crapsim._table.dice.logs.columns import Header, cells_below, named_rows

_NOT_COUNTS = re.compile(r"expect|ways|prob|chance|percent|share|pct|theor|fair|odds|notes?")
_SHARE = re.compile(r"[(\[]? *((?<=[\s;(\[])\d+,\d+|\d+(\.\d+)?) *% *[)\]]?")
_TOTALS = [str(total) for total in range(2, 13)]
_MOST_LINES, _MOST_ROLLS = 200, 10**15
_LONGEST_BY_CHANCE = 7  # rolls that rise one after another


def _count(cell: str) -> int:
    if re.fullmatch(r"[|/ ]*[|/] *", cell):  # tally marks
        return len(cell.replace(" ", ""))
    cell = bare(_SHARE.sub("", cell[:1000])) or cell
    return number(re.sub(r"(?<=\d)[, ](?=\d{3}\b)", "", cell), "count", 0, _MOST_ROLLS)


def _count_column(header: Header, others: list[int], column: str | None) -> int | None:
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


def _under_header(
    lines: list[str], header: Header, column: str | None, invalid: Invalid
) -> NDArray[np.int64] | None:
    titled = (i for i, cell in enumerate(header.cells) if name_of(cell) or "%" in cell)
    others = [i for i in titled if i not in header.columns.values()]
    by_line = dict(named_rows(lines, header, invalid))
    rolls = list(by_line.values())
    rows = {line: cells for line, cells in cells_below(lines, header) if line in by_line}
    in_order = [str(i) for i in range(1, len(rows) + 1)]  # such a column numbers the rolls
    others = [i for i in others if [bare(row[i]) for row in rows.values() if row[i:]] != in_order]
    named = any(COUNTS.fullmatch(header.names[i]) for i in others)
    each_once = len(rolls) > _LONGEST_BY_CHANCE and rolls in (sorted(rolls), sorted(rolls)[::-1])
    each_once |= len(rolls) == len(_TOTALS) and len(rolls[0]) == 1
    if not others or not rolls or len(set(rolls)) < len(rolls) or not (named or each_once):
        return None
    if (place := _count_column(header, others, column)) is None:
        return None
    counts = []
    for line, cells in rows.items():
        try:
            counts.append(_count(cells[place] if place < len(cells) else ""))
        except BadRow as problem:
            raise at(line, lines, f"this is a tally sheet, and {problem}") from None
    tally = np.zeros((6, 6) if len(rolls[0]) == 2 else 13, np.int64)
    for roll, count in zip(rolls, counts, strict=True):
        tally[(roll[0] - 1, roll[1] - 1) if len(roll) == 2 else roll] = count
    return tally


def _bare_sheet(lines: list[str]) -> NDArray[np.int64] | None:
    filled = [
        _SHARE.sub("", line) for line in lines if not BLANK.fullmatch(line) and len(line) < 1000
    ]
    marked = [re.fullmatch(r" *(\d+)[: \t]+([|/][|/ ]*)", line) for line in filled]
    if sum(map(bool, marked)) > 2:
        pairs = zip(marked, filled, strict=True)
        filled = [
            f"{m[1]} {_count(m[2])}" if m else re.sub(r"^ *(\d+):? *$", r"\1 0", x)
            for m, x in pairs
        ]
    rows = [[cell for cell in loose_cells(re.sub("[:=]", " ", line)) if cell] for line in filled]
    for above, below in zip(rows, rows[1:], strict=False):  # noqa: RUF007
        if len(rows) < 5 and above[-11:] == _TOTALS and len(below) == len(above) <= 12:
            return np.array([0, 0, *map(_count, below[-11:])])
    rows = [row for row, x in zip(rows, filled, strict=True) if STARTS_AS_DATA.match(x[:3] + " ")]
    totals = [row[0] for row in rows]
    in_order = totals == [total for total in _TOTALS if total in totals]
    if (
        not in_order
        or (len(rows) <= _LONGEST_BY_CHANCE and sum(map(bool, marked)) <= 2)
        or {len(row) for row in rows} != {2}
    ):
        return None
    counts = {total: _count(count) for total, count in rows}
    return np.array([0, 0, *(counts.get(total, 0) for total in _TOTALS)])


def read_sheet(
    lines: list[str], header: Header | None, column: str | None, invalid: Invalid
) -> NDArray[np.int64] | None:
    """Return the counts, as `count_outcomes` has them, if the file is a tally sheet."""
    if sum(map(bool, lines[: 10 * _MOST_LINES])) > _MOST_LINES:
        return None
    if header:
        return _under_header(lines, header, column, invalid)
    with contextlib.suppress(BadRow):
        return _bare_sheet(lines)
    return None
