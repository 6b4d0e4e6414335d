"""Reading a log of any form. A line that may hold rolls is never skipped in silence."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._checks import one_of, shown
from crapsim._dice.arrays import count_outcomes
from crapsim._dice.streams import Faces
from crapsim._files import PathLike, as_path, read_text
from crapsim._logs import objects
from crapsim._logs.cells import (
    BLANK,
    COUNTS,
    NOT_A_ROLL,
    BadRow,
    at,
    loose_cells,
    name_of,
    separator_of,
)
from crapsim._logs.columns import (
    COUNTER,
    find_header,
    hands_as_lists,
    header_with,
    named_rows,
    unnamed_columns,
)
from crapsim._logs.layout import LAYOUTS, choose_layout, faces_in, rolls_in
from crapsim._logs.lines import Line, may_hold_rolls, read_line, without_numbering
from crapsim._logs.sheets import read_sheet

MAX_MEGABYTES = 250
_LINE_END = re.compile("\r\r?\n|[\n\r\v\f\x1a\x85\u2028\u2029]")
_NUMBERED_HAND = re.compile(r"\s*#\d+[:.) ]+\d")  # a comment, or the rolls of shooter #2
_LISTED = 8
Blame = Callable[[int, object], ValueError]  # makes the error for a numbered line


class Log(NamedTuple):
    rolls: NDArray[np.uint8] | None  # None for a tally sheet
    counts: NDArray[np.int64]
    skipped: list[int]  # lines of text
    doubtful: list[int]  # those of them that may hold rolls, or that lie among the rolls
    source: str = ""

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
        return told + (f"; skipped {_lines(self.skipped)} as text" if self.skipped else "")

    def warn(self) -> None:
        if self.doubtful:
            message = f"{self.source}: skipped {_lines(self.doubtful)} as text; check that no "
            warnings.warn(f"{message}roll is there, or start a note with #", stacklevel=3)


def _lines(numbers: list[int]) -> str:
    more = f" and {len(numbers) - _LISTED:,} more" * (len(numbers) > _LISTED)
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:_LISTED]))}{more}"


def _collected(rows: Iterable[tuple[int, tuple[Faces, ...]]], blame: Blame) -> NDArray[np.uint8]:
    """Join rolls, which must be all faces or all totals."""
    values, known = bytearray(), dict[int, tuple[tuple[Faces, ...], bytes]]()
    first_line: dict[int, int] = {}  # by a roll's length
    totals_ahead = 0  # in lines
    for line, rolls in rows:
        if id(rolls) not in known:
            known[id(rolls)] = rolls, bytes(chain.from_iterable(rolls))
            for length in set(map(len, rolls)):
                first_line.setdefault(length, line)
        values += known[id(rolls)][1]
        totals_ahead += 3 - 2 * len(rolls[0]) if rolls else 0
    if not values:
        raise ValueError("no rolls found; write one roll a row, as two faces (3,4) or a total (7)")
    if len(first_line) > 1:
        if totals_ahead > 0:
            raise blame(first_line[2], "two faces, where the other rolls are totals")
        raise blame(first_line[1], "a total, where the other rolls have two faces")
    return np.frombuffer(values, np.uint8).reshape((-1, 2) if 2 in first_line else -1)


def _rolls_of(found: list[Line], layout: str | None, blame: Blame) -> NDArray[np.uint8]:
    """Read lines that are numbered from 1. Equal lines are mostly one object."""
    distinct = {id(line): line for line in found}
    times = Counter(map(id, found))
    numbered: Counter[Line] = Counter()
    for key, line in distinct.items():
        numbered.update({line: times[key]} if line.numbers else {})
    line = next(iter(numbered), Line())
    try:
        layout = choose_layout(numbered, layout)
        if layout == "faces" and all(len(each.numbers) == 1 for each in numbered) and numbered:
            return _one_face_a_line(found, blame)
        rolls = {}
        for key, line in distinct.items():
            rolls[key] = rolls_in(line, layout)
    except BadRow as problem:
        raise blame(found.index(line) + 1, problem) from None
    # A spreadsheet pads totals with empty cells; but up to 6 they may be lone faces.
    padded = next((line for line in numbered if line.is_padded), None)
    if padded and layout != "totals" and all(each[0] <= 6 for x in rolls.values() for each in x):
        raise blame(found.index(padded) + 1, "the row is half empty")
    return _collected(enumerate((rolls[id(line)] for line in found), 1), blame)


def _one_face_a_line(found: list[Line], blame: Blame) -> NDArray[np.uint8]:
    faces, last = [], 0
    for number, line in enumerate(found, 1):
        try:
            if line.rolls:
                raise BadRow("a whole roll, where the other lines have one face")
            faces += faces_in(line)
        except BadRow as problem:
            raise blame(number, problem) from None
        last = number if line.numbers else last
    if len(faces) % 2:
        raise blame(last, "the last face has no partner")
    return np.array(faces, np.uint8).reshape(-1, 2)


def _without_header(lines: list[str], layout: str | None) -> tuple[NDArray[np.uint8], list[int]]:
    def blame(number: int, problem: object) -> ValueError:
        is_first = not any(line.rolls or line.numbers for line in found[: number - 1])
        of_columns = is_first or len(loose_cells(lines[number - 1][:1000])) > 2
        return (of_columns and unnamed_columns(lines, number)) or at(number, lines, problem)

    known: dict[str, Line] = {}  # logs repeat a few dozen lines
    found: list[Line] = []
    for text in (unnumbered := without_numbering(lines)):
        if text not in known:
            try:
                known[text] = read_line(text)
            except BadRow as problem:
                raise blame(len(found) + 1, problem) from None
        found.append(known[text])
    skipped = [number for number, line in enumerate(found, 1) if line.is_text]
    first = next((i for i, line in enumerate(found, 1) if line.rolls or line.numbers), len(lines))
    for number in (each for each in skipped if each > first):
        if may_hold_rolls(text := lines[number - 1]) or len(name_of(text)) < 3:
            raise at(number, lines, NOT_A_ROLL)
    if titles := [lines[number - 1] for number in skipped if number < first]:
        # A column that numbers the rolls could pass for a die.
        names = list(map(name_of, loose_cells(titles[-1][:1000])))
        width = len(found[first - 1].numbers)
        is_table = separator_of(titles[-1]) and len(list(filter(None, names))) == width > 1
        is_table = is_table and unnumbered is lines
        numbers_rows = COUNTER.fullmatch(names[0]) or width > 3 or any(map(COUNTS.fullmatch, names))
        if is_table and numbers_rows and not layout and (error := unnamed_columns(lines, first)):
            raise error
    return _rolls_of(found, layout, blame), skipped


def _from_json(data: object, layout: str | None, column: str | None) -> NDArray[np.uint8]:
    def blame(number: int, problem: object) -> ValueError:
        return ValueError(f"entry {number}: {problem}")

    found: list[Line] = []
    known: dict[Line, Line] = {}
    try:
        for line in objects.lines_of(data, column):
            found.append(known.setdefault(line, line))
    except (BadRow, RecursionError) as problem:
        raise blame(len(found) + 1, problem) from None
    if len(found) == 1 and len(found[0].numbers) > 2:
        found = [found[0]._replace(is_list=True)]
    return _rolls_of(found, layout, blame)


def parse_log(text: str, layout: str | None = None, column: str | None = None) -> Log:
    lines = _LINE_END.split(text)
    if (data := objects.parsed(text, lines)) is not None:
        rolls = _from_json(data, layout, column)
        return Log(rolls, count_outcomes(rolls), [], [])
    lines = lines if column else hands_as_lists(lines)
    try:
        header = find_header(lines)
        counts = read_sheet(lines, header, column)
    except ValueError:
        if not column:
            raise
        header, counts = None, None
    if counts is not None:
        if not counts.any():
            raise ValueError("no rolls found; every count of the tally sheet is zero")
        return Log(None, counts, [], [])
    header = header_with(column, lines, layout) if column else header
    if header:
        alone: dict[Faces, tuple[Faces]] = {}
        rows = ((line, alone.setdefault(x, (x,))) for line, x in named_rows(lines, header))
        rolls = _collected(rows, lambda number, problem: at(number, lines, problem))
        if layout and (layout == "faces") != (rolls.ndim == 2):
            raise ValueError(f"the header's columns do not hold {layout}; leave out the layout")
        skipped = [i for i in range(1, header.line) if not BLANK.fullmatch(lines[i - 1])]
    else:
        rolls, skipped = _without_header(lines, layout)
    filled = (i for i, line in enumerate(lines, 1) if not BLANK.fullmatch(line))
    top = {number for number, its in zip(skipped, filled, strict=False) if number == its}
    doubtful = [i for i in skipped if may_hold_rolls(lines[i - 1]) or i not in top]
    numbered = [i for i, line in enumerate(lines, 1) if "#" in line and _NUMBERED_HAND.match(line)]
    return Log(
        rolls, count_outcomes(rolls), sorted(skipped + numbered), sorted(doubtful + numbered)
    )


def read_log(path: PathLike, layout: str | None = None, column: str | None = None) -> Log:
    if layout is not None:
        one_of("layout", layout, LAYOUTS)
    if column is not None and not (isinstance(column, str) and name_of(column)):
        raise ValueError(f"column must be the name of a column, not {shown(column)}")
    file = as_path("path", path)
    source = "standard input" if str(file) == "-" else str(file)
    text = read_text(file, "dice file", MAX_MEGABYTES)
    try:
        return parse_log(text, layout, column)._replace(source=source)
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None


def read_dice(
    path: PathLike, *, layout: str | None = None, column: str | None = None
) -> NDArray[np.uint8]:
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

    Returns
    -------
    ndarray of uint8
        Faces with shape (n, 2), or totals with shape (n,).

    Raises
    ------
    ValueError
        If the file is unreadable or has no rolls, or a line is wrong. The message names it.

    Warns
    -----
    UserWarning
        If text was skipped among the rolls, or a title has a number that could be a roll.
    """
    log = read_log(path, layout, column)
    log.warn()
    return log.in_order()
