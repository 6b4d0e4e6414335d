"""Whether the bare numbers of a log are totals or faces, and the rolls that they make."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache

from crapsim._api.logs.cells import BadRow, NoRoll, number, pair_in, roll_of, value_of
from crapsim._api.logs.lines import LogLine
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
