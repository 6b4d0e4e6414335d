"""Reading a log of rolls that is a table, with a header such as `roll,die1,die2,note`."""

import contextlib
import csv
import re
from collections.abc import Iterator
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.checks import shown, unknown
from crapsim._table.dice.logs.cells import (
    BLANK,
    NUMERAL,
    STARTS_AS_DATA,
    SUMMARIES,
    NoRoll,
    at,
    bare,
    loose_cells,
    name_of,
    pair_in,
    roll_of,
    separator_of,
    total_in,
    value_of,
)
from crapsim._table.dice.logs.rolls import SETTLE, LogLine, Reading, collected, faces_in_turn
from crapsim._table.dice.streams import Faces

# The names that surely give a column its role. All names here are as `name_of` reduces them.
_ROLES = {
    "first": re.compile(r"(d|die|dice|face)(1|a|one)|(first|1st)(die|dice)"),
    "second": re.compile(r"(d|die|dice|face)(2|b|two)|(second|2nd)(die|dice)"),
    "total": re.compile(r"(dice|roll)?(total|sum)s?"),
}
THIRD_DIE = re.compile(r"d[0345c]|(die|dice|face)(\d|c|three)|\w+die|(third|3rd)dice")
# Names that tell a die by its colour or its place.
_LOOKS = re.compile("red|blue|white|green|yellow|black|orange|purple|middle|cent(er|re)")
# Names that people also use for other things. They count only if the first row bears them out.
_LIKELY_FACES = (("roll1", "roll2"), ("red", "blue"), ("red", "white"), ("left", "right"))
_OF_DICE = ("dice", "faces", "pair", "dicerolled")
_LIKELY_PAIR = (*_OF_DICE, "roll", "throw", "result", "outcome")
# The names of a column that numbers the rows.
COUNTER = re.compile(r"(roll|throw|row)?(no|nr|num|number)?|n|i|id|index|time|game|round")
_FACES = tuple("123456")
_LONGEST, _MOST_TITLES = 10_000, 100  # characters in a header, and lines above it


class Header(NamedTuple):
    """A line of a log that is cut into cells, and may be the header of a table of rolls."""

    lines: list[str]  # the whole log
    line: int  # counted from 1
    separator: str  # empty for spaces
    cells: list[str]
    # The place of each role: "first" and "second" die, or a "pair" of faces, and the "total".
    columns: dict[str, int]

    @property
    def names(self) -> list[str]:
        return list(map(name_of, self.cells))

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the line number and the cells of each row below. A blank row has no cells."""
        below = islice(self.lines, self.line, None)
        body = ("" if BLANK.fullmatch(line) else line + "\n" for line in below)
        only_dice = all(map(role_of, self.names))
        if not self.separator:
            split = loose_cells if only_dice else str.split
            for number, line in enumerate(body, self.line + 1):
                yield number, split(line.partition("#")[0]) if line else []
            return
        reader = csv.reader(body, delimiter=self.separator, skipinitialspace=True)
        number = self.line + 1
        try:
            for cells in reader:
                if (last := self.line + reader.line_num) > number:  # a quoted cell spans lines
                    _check_quotes_close(self.lines[number - 1 : last], number, self.separator)
                yield number, loose_cells(cells[0]) if len(cells) == 1 and only_dice else cells
                number = last + 1
        except csv.Error as error:
            raise at(number, self.lines, error) from None

    def column(self, place: int) -> Iterator[str]:
        return (bare(row[place]) for _, row in self.rows() if len(row) > place)

    def roll(self, row: list[str]) -> Faces:
        """Read the roll in a row's cells, or raise `NoRoll`."""
        cells = {role: row[place] for role, place in self.columns.items()}
        if "first" in cells:
            return roll_of([cells["first"], cells["second"]], cells.get("total"))
        if "pair" not in cells:
            return total_in(cells["total"])
        if not (pair := pair_in(cells["pair"])):
            raise NoRoll(f"{shown(cells['pair'])} is not two faces")
        return roll_of(pair, cells.get("total"))

    def error(self, advice: str) -> ValueError:
        """Make an error that lists the table's columns, and advises how to choose among them."""
        listed = ", ".join(map(str.strip, self.cells))
        return at(self.line, self.lines, f"the columns are {listed}; {advice}")


def _check_quotes_close(row: list[str], number: int, separator: str) -> None:
    """Refuse a CSV row that spans lines by a stray quote, which would swallow the rolls below."""
    with contextlib.suppress(csv.Error):
        next(csv.reader(row, delimiter=separator, skipinitialspace=True, strict=True))
        if not any(STARTS_AS_DATA.match(line) and separator in line for line in row[1:]):
            return
    raise ValueError(f"line {number}: a quote is not closed on this row: {shown(row[0])}")


# Finding the header


def role_of(name: str) -> str | None:
    """Return "first", "second" or "total" if a column's name, such as `die1`, surely means that."""
    return next((role for role, pattern in _ROLES.items() if pattern.fullmatch(name)), None)


def _role_of_cell(cell: str) -> str | None:
    """Say whether a cell holds a "total" or a "pair" of faces. Return None for both or neither."""
    if re.fullmatch("1[3-6]", cell):  # as likely a wrong total as two faces
        return None
    roles = []
    for role, read in ("total", total_in), ("pair", pair_in):
        with contextlib.suppress(NoRoll):
            roles += [role] if read(cell) else []
    return roles[0] if len(roles) == 1 else None


def _as_header(lines: list[str], number: int) -> Header | None:
    """Cut a line into the cells of a header, unless it is a comment or has no letters."""
    if len(line := lines[number - 1]) > _LONGEST or not re.search(r"[^\W\d]", line):
        return None
    if separator := separator_of(line):
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:  # spaces part the cells, but "Die 1" is one name
        joined = re.sub(r"(?i)\b(die|dice|d|face|roll)\s+([12])\b", r"\1\2", line)
        cells = re.sub(r"(?<=1)-", " ", joined).split()
    is_comment = line.lstrip().startswith("#") and not (separator and cells[0].strip() == "#")
    return None if is_comment else Header(lines, number, separator, cells, {})


def _candidates(lines: list[str], above: int | None = None) -> Iterator[Header]:
    """Yield the lines that may be a log's header: those above its first row of numbers.

    The search also stops at the line whose number is `above`.
    """
    for number in range(1, above or len(lines) + 1):
        header = _as_header(lines, number)
        names_dice = header and any(map(role_of, header.names))
        if STARTS_AS_DATA.match(lines[number - 1]) and not names_dice:
            return
        if header:
            yield header


def _with_roles(header: Header) -> Header | None:
    """Return the header with the columns of its dice filled in, or None if it names no dice."""
    names = header.names
    if any(name.isdigit() for name in names):
        return None
    columns = {role: index for index, name in enumerate(names) if (role := role_of(name))}
    if len(columns) < sum(map(bool, map(role_of, names))):
        raise at(header.line, header.lines, "the header names the same column twice")
    if {"first", "second"} <= columns.keys():
        return header._replace(columns=columns)
    # No two columns surely have the dice, so try the less certain names, and last the total alone.
    total = {"total": columns["total"]} if "total" in columns else {}
    for faces in _likely_faces(header):
        if _fits_first_row(likely := header._replace(columns=faces | total)):
            return likely
    if not total and header.separator and len(names) > 1 and (dice := _dice_column(header)):
        return header._replace(columns=dice)
    is_title = not header.separator and len(names) > 1 and not COUNTER.fullmatch(names[0])
    return header._replace(columns=total) if total and not is_title else None


def _likely_faces(header: Header) -> Iterator[dict[str, int]]:
    """Yield guesses at the columns that have the faces, from names such as `red` and `blue`."""
    names = [name.removesuffix("die") for name in header.names]
    for first, second in _LIKELY_FACES:
        if first in names and second in names and "roll3" not in names:
            yield {"first": names.index(first), "second": names.index(second)}
    if len(names) > 1 and header.separator:
        yield from ({"pair": names.index(name)} for name in _LIKELY_PAIR if name in names)


def _fits_first_row(header: Header) -> bool:
    """Say whether the first row of a table has two faces in the columns guessed for them."""
    with contextlib.suppress(ValueError, StopIteration, IndexError):
        cells = next(cells for _, cells in header.rows() if cells)
        header.roll(cells)
        # With no total to check it by, a bare number such as 12 need not be two faces.
        is_unchecked = list(header.columns) == ["pair"]
        return not (is_unchecked and NUMERAL.fullmatch(bare(cells[header.columns["pair"]])))
    return False


def _dice_column(header: Header) -> dict[str, int] | None:
    """Find a table's one column with a name such as `dice`, if its values can only be rolls."""
    places = [i for i, name in enumerate(header.names) if name in _OF_DICE]
    if len(places) == 1:
        # A 1 is no roll, and suggests a column that counts something.
        for cell in takewhile(lambda cell: cell != "1", header.column(places[0])):
            if (role := _role_of_cell(cell)) and (role == "pair" or cell not in _FACES):
                return {role: places[0]}
    return None


def _has_a_third_die(header: Header) -> bool:
    """Say whether a table has one more column that is named like a die, and holds a face."""
    others = (pair for pair in enumerate(header.names) if pair[0] not in header.columns.values())
    named = (i for i, name in others if THIRD_DIE.fullmatch(name) or _LOOKS.fullmatch(name))
    return any(value_of(cell) in range(1, 7) for i in named for cell in header.column(i))


def find_header(lines: list[str]) -> Header | None:
    """Find the header that names a log's dice. One with faces is preferred to one with totals."""
    totals_only = None
    for header in filter(None, map(_with_roles, _candidates(lines))):
        if "first" in header.columns and _has_a_third_die(header):
            advice = "that is more than two dice, so pick two with --column NAME,NAME (column=)"
            raise header.error(advice)
        if list(header.columns) != ["total"]:
            return header
        totals_only = totals_only or header
    return totals_only


def header_with(column: str, lines: list[str], layout: str | None) -> Header:
    """Find the header that has the column which the user named, or both columns of `NAME,NAME`."""
    known: list[str] = []
    for header in _candidates(lines, first_row_of_words(lines)):
        known = [cell.strip() for cell in header.cells]
        # Try the name as it was typed, then without case and punctuation, and then as two names.
        for names, wanted in (
            (known, [column]),
            (header.names, [name_of(column)]),
            (header.names, list(map(name_of, column.split(",")))),
        ):
            if len(set(wanted)) == len(wanted) <= 2 and all(names.count(x) == 1 for x in wanted):
                places = list(map(names.index, wanted))
                if len(places) == 2:
                    return header._replace(columns={"first": places[0], "second": places[1]})
                roles = filter(None, map(_role_of_cell, header.column(places[0])))
                faces = layout == "faces" if layout else next(roles, None) == "pair"
                return header._replace(columns={"pair" if faces else "total": places[0]})
    columns = f"the columns are {', '.join(known)}" if known else "the file has no header"
    raise unknown("column", column, known, columns)


def first_row_of_words(lines: list[str]) -> int | None:
    """Return the line where a table's rows begin, if they start with words, as `Pat,d6,5` does."""
    for above, below in pairwise(islice(_candidates(lines), _MOST_TITLES)):
        is_row = any(map(NUMERAL.fullmatch, map(bare, below.cells)))
        if is_row and len(above.cells) == len(below.cells) > 1:
            return None if any(map(NUMERAL.fullmatch, map(bare, above.cells))) else below.line
    return None


def unnamed_columns(lines: list[str], row: int, spaced: bool = False) -> ValueError | None:
    """Make the error that asks which column has the dice, if there is a header above line `row`.

    Only with `spaced` does a line whose cells are parted by mere spaces count as a header.
    """
    above = list(_candidates(lines, row))
    header = next(reversed([each for each in above if spaced and each.separator] or above), None)
    if not header or not (header.separator or spaced) or len(header.cells) < 2:
        return None
    advice = "say which has the dice with --column NAME (column=), or name them die1 and die2"
    return header.error(f"{advice}, or total")


def hands_as_lists(lines: list[str]) -> list[str]:
    """Rewrite a table with a shooter's rolls on each row as plain lists, on the same lines.

    The rolls are in columns `Roll 1`, `Roll 2`, `Roll 3` and so on, or all in a column `Rolls`.
    Any other log is returned as it is.
    """
    for header in filter(lambda each: each.separator, _candidates(lines)):
        names = header.names
        spread = [i for i, name in enumerate(names) if re.fullmatch(r"(roll|throw)\d+", name)]
        places = spread if len(spread) > 2 else [i for i, x in enumerate(names) if x == "rolls"]
        rows = [
            (number, " ".join(cells[i] for i in places if i < len(cells)).strip())
            for number, cells in (header.rows() if places else ())
        ]
        if len(spread) > 2 or any(len(re.findall(r"\d+", rolls)) > 2 for _, rolls in rows):
            listed = [*lines[: header.line - 1], *[""] * (len(lines) - header.line + 1)]
            for number, rolls in rows:
                listed[number - 1] = f"{{{rolls}}}" if rolls else ""
            return listed
    return lines


# Reading the rows


def named_rolls(header: Header, reading: Reading) -> Iterator[tuple[int, Faces]]:
    """Yield the line number and the roll of each row under a header that names the dice."""
    names, wanted = header.names, list(header.columns.values())
    width = len(names)
    known: dict[tuple[str, ...], Faces] = {}  # logs repeat a few dozen rows
    # "Max" and "Min" may be players, unless the first column numbers the rows.
    summaries = SUMMARIES - (set() if COUNTER.fullmatch(names[0]) else {"max", "min"})
    for number, cells in header.rows():
        if not cells:
            continue
        if cells[0].strip(" :").lower() in summaries and list(map(name_of, cells)) != names:
            reading.leave_out(number, "a summary, not a roll; remove it, or start the row with #")
            continue
        cells += [""] * (width - len(cells))
        key = (*[cells[column] for column in wanted], *cells[width:])
        if key not in known:
            if list(map(name_of, cells)) == names:  # the header again, where two logs were joined
                continue
            if any(NUMERAL.fullmatch(cell.strip()) for cell in cells[width:]):
                raise reading.blame(number, "more numbers than the header has columns")
            try:
                known[key] = header.roll(cells)
            except NoRoll as problem:
                reading.leave_out(number, problem)
                continue
        yield number, known[key]


def _lone_faces(header: Header) -> dict[int, str]:
    """Return a log's only dice column by line number, if each cell could be one die's face."""
    (place, *others), faces = header.columns.values(), dict[int, str]()
    if others or role_of(header.names[place]) == "total":
        return {}
    for number, row in header.rows():
        if row and (len(row) <= place or bare(row[place]) not in _FACES):
            return {}
        faces |= {number: bare(row[place])} if row else {}
    return faces


def read_table(header: Header, reading: Reading) -> NDArray[np.uint8]:
    """Return the rolls under a header that names the dice."""
    layout, blame = reading.layout, reading.blame
    if layout != "totals" and (faces := _lone_faces(header)):
        if layout:
            numbers = range(1, len(header.lines) + 1)
            in_turn = [LogLine(numbers=tuple(faces.get(number, ""))) for number in numbers]
            return faces_in_turn(in_turn, reading, blame)
        for number in (number for number, face in faces.items() if face == "1"):
            raise blame(number, f"this column could hold totals, or one die on each row; {SETTLE}")
    rows = ((number, (roll,)) for number, roll in named_rolls(header, reading))
    rolls = collected(rows, reading, blame)
    if layout and (layout == "faces") != (rolls.ndim == 2):
        raise ValueError(f"the header's columns do not hold {layout}; leave out the layout")
    return rolls
