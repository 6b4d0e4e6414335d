"""Turning the lines of a log into one array of rolls.

Bare numbers could be totals or faces, so the *layout* is chosen for the whole log. This module also
has the types that the readers of all forms share.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._table.dice.logs.cells import (
    HALF_EMPTY,
    BadRow,
    NoRoll,
    at,
    number,
    pair_in,
    roll_of,
    total_in,
    value_of,
)
from crapsim._table.dice.streams import Faces

LAYOUTS = ("totals", "faces")
# Two more layouts are only ever inferred: one roll on each line, and numbers such as 34 for 3-4.
_ROWS, _TWO_DIGITS = "rows", "two digits"
_MAY_BE_TOTALS = " (if these are totals, give --layout totals)"
SETTLE = "say which with --layout totals or --layout faces (layout=)"
_EITHER = f"these could be totals, or the faces of two dice in turn; {SETTLE}"


Blame = Callable[[int, object], ValueError]  # makes the error for a line's number and its problem


class LogLine(NamedTuple):
    """What one line of a log, or one item of a JSON log, holds. A blank line holds nothing."""

    rolls: tuple[Faces, ...] = ()  # entries that can be read in one way only, such as 3-4 or yo
    numbers: tuple[str, ...] = ()  # bare numbers, which the layout makes into totals or faces
    is_list: bool = False  # the numbers are labelled, bracketed or many, so not just one roll
    is_padded: bool = False  # the line is one number beside empty cells
    is_text: bool = False  # the line is a title or a note
    problems: tuple[str, ...] = ()  # a message for each entry that is no roll

    @property
    def has_dice(self) -> bool:
        return bool(self.rolls or self.numbers)


class Skippable(ValueError):
    """The error for a roll log's invalid entry, which `skip_invalid` would have left out."""


@dataclass
class Reading:
    """One reading of a log: its lines, the user's options, and what has been left out so far."""

    lines: list[str]
    layout: str | None
    column: str | None
    skip_invalid: bool
    # Single faces are paired in turn. A test of fairness can use a last one that has no partner.
    takes_odd_face: bool
    odd_face: int = 0
    left_out: list[int] = field(default_factory=list)  # the line of each entry that is no roll

    def blame(self, number: int, problem: object) -> ValueError:
        return at(number, self.lines, problem)

    def leave_out(self, number: int, problem: object, blame: Blame | None = None) -> None:
        """Note that a line has an entry that is no roll. Without `skip_invalid`, raise an error."""
        if self.skip_invalid:
            self.left_out.append(number)
            return
        error = (blame or self.blame)(number, problem)
        # `blame` may find another cause, such as an unnamed column, which skipping does not cure.
        raise Skippable(error) if str(problem) in str(error) else error


def _is_two_digits(value: float) -> bool:
    """Say whether a number could be two faces side by side, as 34 could."""
    return all(digit in range(1, 7) for digit in divmod(value, 10))


def _choose_layout(lines: dict[LogLine, int], asked: str | None) -> str:
    """Decide what the bare numbers of a log are, or raise `BadRow` if that is unclear.

    `lines` counts each distinct line that has numbers, and `asked` is the user's layout, if any.
    """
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
    # The shape of the lines decides next. Two or three numbers on a row are one roll.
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
    # In lists, only a total can be over 6, and only a face can be 1.
    if max(values) > 6:
        return "totals"
    if min(values) < 2:
        return "faces"
    raise BadRow(_EITHER)


@lru_cache(maxsize=4096)
def _face(cell: str) -> int:
    return number(cell, "face", 1, 6)


@lru_cache(maxsize=4096)
def _two_digits(cell: str) -> Faces:
    return pair_in(str(number(cell, "pair", 11, 66))) or ()


def _faces_in(line: LogLine) -> list[int]:
    """Read a line's numbers as single faces. A bad one is an error, as the rest would mispair."""
    if line.problems:
        raise BadRow(line.problems[0])
    return list(map(_face, line.numbers))


def resolved(line: LogLine, layout: str) -> LogLine:
    """Turn a log line's bare numbers into rolls, reading them as `layout` says.

    Numbers that make no roll are listed in the result's `problems`.
    """
    if not (cells := line.numbers):
        return line
    if layout == "faces":
        if len(faces := _faces_in(line)) % 2:
            raise BadRow("the faces on this line do not pair up")
        return LogLine(tuple(zip(faces[::2], faces[1::2], strict=True)))
    if layout == _ROWS:
        return _as_one_roll(line)
    read = total_in if layout == "totals" else _two_digits
    rolls, problems = [], list(line.problems)
    for cell in cells:
        try:
            rolls.append(read(cell))
        except NoRoll as problem:
            problems.append(str(problem))
    return LogLine(tuple(rolls), problems=tuple(problems))


def _as_one_roll(line: LogLine) -> LogLine:
    """Read a line's numbers as a total, as two faces, or as two faces and their total."""
    if len(cells := line.numbers) > 3:
        raise BadRow("too many values, where the other rows have one roll")
    try:
        roll = roll_of(cells[:2], *cells[2:]) if cells[1:] else total_in(cells[0])
    except NoRoll as problem:
        may_be_totals = len(cells) > 1 and all(2 <= (value_of(cell) or 0) <= 12 for cell in cells)
        return LogLine(problems=(f"{problem}{_MAY_BE_TOTALS * may_be_totals}",))
    return LogLine((roll,), problems=line.problems)


def collected(
    rows: Iterable[tuple[int, tuple[Faces, ...]]], reading: Reading, blame: Blame
) -> NDArray[np.uint8]:
    """Join the rolls of a log's lines into one array. They must be all faces or all totals."""
    values = bytearray()
    known: dict[tuple[Faces, ...], bytes] = {}  # logs repeat a few dozen lines
    first_line: dict[int, int] = {}  # where the first total (1) and the first faces (2) are
    lines_with = {1: 0, 2: 0}  # how many lines begin with a total, and how many with faces
    for line, rolls in rows:
        if not rolls:
            continue
        if rolls not in known:
            known[rolls] = bytes(chain.from_iterable(rolls))
            for length in set(map(len, rolls)):
                first_line.setdefault(length, line)
        values += known[rolls]
        lines_with[len(rolls[0])] += 1
    if not values:
        raise ValueError("no rolls found; write one roll a row, as two faces (3,4) or a total (7)")
    if len(set(reading.left_out)) > sum(lines_with.values()) + 1:
        raise blame(min(reading.left_out), "this is no roll, nor are most of the other lines")
    if len(first_line) > 1:  # blame the rarer kind
        if lines_with[1] > lines_with[2]:
            raise blame(first_line[2], "two faces, where the other rolls are totals")
        raise blame(first_line[1], "a total, where the other rolls have two faces")
    return np.frombuffer(values, np.uint8).reshape((-1, 2) if 2 in first_line else -1)


def rolls_of(found: list[LogLine], reading: Reading, blame: Blame) -> tuple[NDArray[np.uint8], str]:
    """Return all the rolls of a log, and the layout in which its bare numbers were read."""
    # Logs repeat a few dozen lines, so each distinct one is read once.
    times = Counter(found)
    numbered = {line: count for line, count in times.items() if line.numbers}
    line = next(iter(numbered), LogLine())  # the line that an error is blamed on
    try:
        layout = _choose_layout(numbered, reading.layout)
        in_turn = all(len(each.numbers) == 1 for each in numbered)
        lengths = {len(each.numbers) for each in numbered if each.is_list}
        if reading.takes_odd_face and lengths != {3}:  # which would be rolls of three dice
            in_turn |= any(length % 2 for length in lengths)
        if layout == "faces" and in_turn and numbered:
            return faces_in_turn(found, reading, blame), layout
        read = {}
        for line in times:
            read[line] = resolved(line, layout)
    except BadRow as problem:
        raise blame(found.index(line) + 1, problem) from None

    # A spreadsheet pads totals with empty cells. But among faces such a row lacks a die, and so
    # it may where no number is over 6.
    padded = [line for line in times if line.is_padded and layout != "totals"]
    rolls = [roll for line in read.values() for roll in line.rolls] if padded else []
    if any(len(roll) == 2 for roll in rolls):
        read |= dict.fromkeys(padded, LogLine(problems=(HALF_EMPTY,)))
    elif padded and all(total <= 6 for (total,) in rolls):
        raise blame(found.index(padded[0]) + 1, HALF_EMPTY)

    # If most rows fail as faces and would pass as totals, the layout is wrong, so skip none.
    wrong = {line: its.problems for line, its in read.items() if its.problems}
    unclear = [line for line, problems in wrong.items() if _MAY_BE_TOTALS in problems[0]]
    if sum(times[line] for line in unclear) > sum(times[x] for x in read if read[x].rolls):
        raise blame(found.index(unclear[0]) + 1, wrong[unclear[0]][0])
    for row, line in enumerate(found if wrong else (), 1):
        for each in wrong.get(line, ()):
            reading.leave_out(row, each, blame)
    return collected(enumerate((read[line].rolls for line in found), 1), reading, blame), layout


def faces_in_turn(found: list[LogLine], reading: Reading, blame: Blame) -> NDArray[np.uint8]:
    """Make rolls of a log's single faces, by pairing each with the next, across lines."""
    faces, last = [], 0
    for row, line in enumerate(found, 1):
        try:
            if line.rolls:
                raise BadRow("a whole roll, where the other lines have one face")
            faces += _faces_in(line)
        except BadRow as problem:
            raise blame(row, problem) from None
        last = row if line.numbers else last
    if len(faces) % 2:
        if not (reading.takes_odd_face and faces[1:]):
            raise blame(last, "the last face has no partner")
        reading.odd_face = faces.pop()
    return np.array(faces, np.uint8).reshape(-1, 2)
