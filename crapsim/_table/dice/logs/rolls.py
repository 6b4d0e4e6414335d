"""From the lines of a log to one array of rolls.

Whether the bare numbers of a log are totals or faces, and the rolls that they make.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._table.dice.logs.cells import (
    HALF_EMPTY,
    BadRow,
    Blame,
    Invalid,
    NoRoll,
    number,
    pair_in,
    roll_of,
    value_of,
)
from crapsim._table.dice.logs.lines import LogLine
from crapsim._table.dice.streams import Faces

LAYOUTS = ("totals", "faces")
_ROWS, _TWO_DIGITS = "rows", "two digits"  # a roll to a line, or to a number such as 34
MAY_BE_TOTALS = " (if these are totals, give --layout totals)"
SETTLE = "say which with --layout totals or --layout faces (layout=)"
_EITHER = f"these could be totals, or the faces of two dice in turn; {SETTLE}"


def _is_two_digits(value: float) -> bool:
    return all(digit in range(1, 7) for digit in divmod(value, 10))


def choose_layout(lines: Counter[LogLine], asked: str | None) -> str:
    """`lines` counts each distinct line that has numbers."""
    values: Counter[float] = Counter()
    for line, times in lines.items():
        for cell, count in Counter(line.numbers).items():
            values[value_of(cell) or 0] += count * times
    # Some entries may be no roll, so count those that fit each reading.
    faces = sum(values[face] for face in range(1, 7))
    totals = sum(values[total] for total in range(2, 13))
    pairs = sum(count for value, count in values.items() if _is_two_digits(value))
    # From 11 to 16, a number is as likely a total, or a slip among totals.
    only_pairs = sum(count for x, count in values.items() if x > 20 and _is_two_digits(x))
    if only_pairs and pairs > max(totals, faces) and not asked:
        return _TWO_DIGITS
    if asked == "faces" and pairs > faces:
        return _TWO_DIGITS
    if asked == "totals":
        return asked
    rows = [line for line in lines if not line.is_list]
    wide_rows = [line for line in rows if len(line.numbers) > 1]
    lists = [line for line in lines if line.is_list]
    if not (asked or wide_rows) and faces > totals and (not lists or max(values) > 6):
        raise BadRow(_EITHER)
    if not lists:
        return asked if asked and not wide_rows else _ROWS
    if asked:
        return asked
    if sum(lines[row] for row in wide_rows) > sum(lines[line] for line in lists):
        return _ROWS  # and the long line is a mistake
    if max(values) > 6:
        return "totals"
    if min(values) < 2:
        return "faces"
    raise BadRow(_EITHER)


@lru_cache(maxsize=4096)
def _total(cell: str) -> Faces:
    return roll_of([], cell)


@lru_cache(maxsize=4096)
def _face(cell: str) -> int:
    return number(cell, "face", 1, 6)


@lru_cache(maxsize=4096)
def _two_digits(cell: str) -> Faces:
    return pair_in(str(number(cell, "pair", 11, 66))) or ()


def faces_in(line: LogLine) -> list[int]:
    """Read faces that pair up in turn. None can be left out, or the rest might pair wrongly."""
    if line.problems:
        raise BadRow(line.problems[0])
    return list(map(_face, line.numbers))


def _each(line: LogLine, read: Callable[[str], Faces]) -> LogLine:
    known: dict[str, Faces] = {}
    wrong: dict[str, str] = {}
    for cell in set(line.numbers):
        try:
            known[cell] = read(cell)
        except NoRoll as problem:
            wrong[cell] = str(problem)
    problems = (wrong[cell] for cell in line.numbers if cell in wrong) if wrong else ()
    rolls = tuple(filter(None, map(known.get, line.numbers)))
    return LogLine(rolls, problems=(*line.problems, *problems))


def resolved(line: LogLine, layout: str) -> LogLine:
    """Turn a line's numbers into rolls."""
    cells = list(line.numbers)
    if not cells:
        return line
    if layout in ("totals", _TWO_DIGITS):
        return _each(line, _total if layout == "totals" else _two_digits)
    if layout == "faces":
        if len(faces := faces_in(line)) % 2:
            raise BadRow("the faces on this line do not pair up")
        return LogLine(tuple(zip(faces[::2], faces[1::2], strict=True)))
    if len(cells) > 3:
        raise BadRow("too many values, where the other rows have one roll")
    try:
        roll = roll_of(cells[:2] if cells[1:] else [], cells[-1] if len(cells) != 2 else None)
    except NoRoll as problem:
        return LogLine(problems=(f"{problem}{MAY_BE_TOTALS * _may_be_totals(line)}",))
    return LogLine((roll,), problems=line.problems)


def _may_be_totals(line: LogLine) -> bool:
    return len(line.numbers) > 1 and all(2 <= (value_of(cell) or 0) <= 12 for cell in line.numbers)


class Rolls(NamedTuple):
    rolls: NDArray[np.uint8]
    layout: str


def collected(
    rows: Iterable[tuple[int, tuple[Faces, ...]]], blame: Blame, invalid: Invalid
) -> NDArray[np.uint8]:
    """Join rolls, which must be all faces or all totals."""
    values, known = bytearray(), dict[int, tuple[tuple[Faces, ...], bytes]]()
    first_line: dict[int, int] = {}  # by a roll's length
    totals_ahead = with_rolls = 0  # in lines
    for line, rolls in rows:
        if id(rolls) not in known:
            known[id(rolls)] = rolls, bytes(chain.from_iterable(rolls))
            for length in set(map(len, rolls)):
                first_line.setdefault(length, line)
        values += known[id(rolls)][1]
        totals_ahead += 3 - 2 * len(rolls[0]) if rolls else 0
        with_rolls += bool(rolls)
    if not values:
        raise ValueError("no rolls found; write one roll a row, as two faces (3,4) or a total (7)")
    invalid.check_are_few(with_rolls, blame)
    if len(first_line) > 1:
        if totals_ahead > 0:
            raise blame(first_line[2], "two faces, where the other rolls are totals")
        raise blame(first_line[1], "a total, where the other rolls have two faces")
    return np.frombuffer(values, np.uint8).reshape((-1, 2) if 2 in first_line else -1)


def rolls_of(found: list[LogLine], layout: str | None, blame: Blame, invalid: Invalid) -> Rolls:
    """Read lines that are numbered from 1. Equal lines are mostly one object."""
    distinct = {id(line): line for line in found}
    times = Counter(map(id, found))
    numbered: Counter[LogLine] = Counter()
    for key, line in distinct.items():
        numbered.update({line: times[key]} if line.numbers else {})
    line = next(iter(numbered), LogLine())
    try:
        layout = choose_layout(numbered, layout)
        in_turn = all(len(each.numbers) == 1 for each in numbered)
        lengths = {len(each.numbers) for each in numbered if each.is_list}
        if invalid.takes_odd_face and lengths != {3}:  # which would be rolls of three dice
            in_turn |= any(length % 2 for length in lengths)
        if layout == "faces" and in_turn and numbered:
            return Rolls(faces_in_turn(found, blame, invalid), layout)
        read = {}
        for key, line in distinct.items():
            read[key] = resolved(line, layout)
    except BadRow as problem:
        raise blame(found.index(line) + 1, problem) from None
    padded = [key for key, line in distinct.items() if line.is_padded and layout != "totals"]
    rolls = [roll for line in read.values() for roll in line.rolls] if padded else []
    if any(len(roll) == 2 for roll in rolls):
        read |= dict.fromkeys(padded, LogLine(problems=(HALF_EMPTY,)))
    elif padded and all(total <= 6 for (total,) in rolls):
        # A spreadsheet pads totals with empty cells; but up to 6 they may be lone faces.
        raise blame(found.index(distinct[padded[0]]) + 1, HALF_EMPTY)
    wrong = {key: line.problems for key, line in read.items() if line.problems}
    unclear = [key for key, problems in wrong.items() if MAY_BE_TOTALS in problems[0]]
    # If most rows fail in this way, it is the layout that is wrong.
    if sum(times[key] for key in unclear) > sum(times[key] for key in read if read[key].rolls):
        raise blame(found.index(distinct[unclear[0]]) + 1, wrong[unclear[0]][0])
    for row, line in enumerate(found if wrong else (), 1):
        for each in wrong.get(id(line), ()):
            invalid.note(row, each, blame)
    rows = enumerate((read[id(line)].rolls for line in found), 1)
    return Rolls(collected(rows, blame, invalid), layout)


def faces_in_turn(found: list[LogLine], blame: Blame, invalid: Invalid) -> NDArray[np.uint8]:
    faces, last = [], 0
    for row, line in enumerate(found, 1):
        try:
            if line.rolls:
                raise BadRow("a whole roll, where the other lines have one face")
            faces += faces_in(line)
        except BadRow as problem:
            raise blame(row, problem) from None
        last = row if line.numbers else last
    if len(faces) % 2:
        if not (invalid.takes_odd_face and faces[1:]):
            raise blame(last, "the last face has no partner")
        invalid.odd_face = faces.pop()
    return np.array(faces, np.uint8).reshape(-1, 2)
