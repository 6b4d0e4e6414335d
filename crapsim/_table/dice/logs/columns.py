"""Logs whose header names the columns."""

import contextlib
import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from crapsim._base.checks import shown, unknown
from crapsim._table.dice.logs.cells import (
    BLANK,
    NUMERAL,
    STARTS_AS_DATA,
    SUMMARIES,
    Invalid,
    NoRoll,
    at,
    bare,
    blaming,
    loose_cells,
    name_of,
    pair_in,
    roll_of,
    separator_of,
    value_of,
)
from crapsim._table.dice.streams import Faces

_ROLES = {
    "first": re.compile(r"(d|die|dice|face)(1|a|one)|(first|1st)(die|dice)"),
    "second": re.compile(r"(d|die|dice|face)(2|b|two)|(second|2nd)(die|dice)"),
    "total": re.compile(r"(dice|roll)?(total|sum)s?"),
}
THIRD_DIE = re.compile(r"d[0345c]|(die|dice|face)(\d|c|three)|\w+die|(third|3rd)dice")
_LOOKS = re.compile("red|blue|white|green|yellow|black|orange|purple|middle|cent(er|re)")
# Names that people also use for other things. They count only if the first row bears them out.
_LIKELY_FACES = (("roll1", "roll2"), ("red", "blue"), ("red", "white"), ("left", "right"))
_OF_DICE = ("dice", "faces", "pair", "dicerolled")
_LIKELY_PAIR = (*_OF_DICE, "roll", "throw", "result", "outcome")
COUNTER = re.compile(r"(roll|throw|row)?(no|nr|num|number)?|n|i|id|index|time|game|round")
_FACES = tuple("123456")
_LONGEST, _MOST_TITLES = 10_000, 100


class Header(NamedTuple):
    line: int
    separator: str  # empty for spaces
    cells: list[str]
    columns: dict[str, int]  # "first" and "second", or "pair"; and "total"

    @property
    def names(self) -> list[str]:
        return list(map(name_of, self.cells))


def role_of(name: str) -> str | None:
    return next((role for role, pattern in _ROLES.items() if pattern.fullmatch(name)), None)


def _split(number: int, line: str) -> Header | None:
    if len(line) > _LONGEST or not re.search(r"[^\W\d]", line):
        return None
    if separator := separator_of(line):
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        joined = re.sub(r"(?i)\b(die|dice|d|face|roll)\s+([12])\b", r"\1\2", line)
        cells = re.sub(r"(?<=1)-", " ", joined).split()
    is_comment = line.lstrip().startswith("#") and not (separator and cells[0].strip() == "#")
    return None if is_comment else Header(number, separator, cells, {})


def _with_roles(header: Header, lines: list[str]) -> Header | None:
    names = header.names
    if any(name.isdigit() for name in names):
        return None
    columns = {role: index for index, name in enumerate(names) if (role := role_of(name))}
    if len(columns) < sum(map(bool, map(role_of, names))):
        raise at(header.line, lines, "the header names the same column twice")
    if {"first", "second"} <= columns.keys():
        return header._replace(columns=columns)
    total = {"total": columns["total"]} if "total" in columns else {}
    for faces in _likely_faces(header):
        if _bears_out(likely := header._replace(columns=faces | total), lines):
            return likely
    if not total and header.separator and len(names) > 1 and (dice := _dice_column(header, lines)):
        return header._replace(columns=dice)
    is_title = not header.separator and len(names) > 1 and not COUNTER.fullmatch(names[0])
    return header._replace(columns=total) if total and not is_title else None


def _dice_column(header: Header, lines: list[str]) -> dict[str, int] | None:
    """Find the one column that is named for the dice, if its numbers can only be rolls."""
    places = [i for i, name in enumerate(header.names) if name in _OF_DICE]
    if len(places) == 1:
        for cell in takewhile("1".__ne__, _column(lines, header, places[0])):  # as a count starts
            if (role := _role_of_cell(cell)) and (role == "pair" or cell not in _FACES):
                return {role: places[0]}
    return None


def _column(lines: list[str], header: Header, place: int) -> Iterator[str]:
    return (bare(row[place]) for _, row in cells_below(lines, header) if len(row) > place)


def lone_faces(lines: list[str], header: Header) -> dict[int, str]:
    """Return the cells by line, if the rolls are in one column that only has numbers up to 6."""
    (place, *others), faces = header.columns.values(), dict[int, str]()
    if others or role_of(header.names[place]) == "total":
        return {}
    for number, row in cells_below(lines, header):
        if row and (len(row) <= place or bare(row[place]) not in _FACES):
            return {}
        faces |= {number: bare(row[place])} if row else {}
    return faces


def _role_of_cell(cell: str) -> str | None:
    """Tell a total from a pair, unless the cell could be both or is neither."""
    if re.fullmatch("1[3-6]", cell):  # as likely a wrong total
        return None
    roles = []
    for role, read in ("total", partial(roll_of, [])), ("pair", pair_in):
        with contextlib.suppress(NoRoll):
            roles += [role] if read(cell) else []
    return roles[0] if len(roles) == 1 else None


def _likely_faces(header: Header) -> Iterator[dict[str, int]]:
    names = [name.removesuffix("die") for name in header.names]
    for first, second in _LIKELY_FACES:
        if first in names and second in names and "roll3" not in names:
            yield {"first": names.index(first), "second": names.index(second)}
    if len(names) > 1 and header.separator:
        yield from ({"pair": names.index(name)} for name in _LIKELY_PAIR if name in names)


def _bears_out(header: Header, lines: list[str]) -> bool:
    with contextlib.suppress(ValueError, StopIteration, IndexError):
        _, cells = next(row for row in cells_below(lines, header) if row[1])
        if "pair" in header.columns and "total" not in header.columns:
            return not NUMERAL.fullmatch(bare(cells[header.columns["pair"]])) and bool(
                _roll(header, cells)
            )
        return len(_roll(header, cells)) == 2
    return False


def _top(lines: list[str]) -> Iterator[Header]:
    """Yield the lines above the first row of numbers, cut into cells."""
    for number, line in enumerate(lines, 1):
        header = _split(number, line)
        if STARTS_AS_DATA.match(line) and not (header and any(map(role_of, header.names))):
            return
        if header:
            yield header


def hands_as_lists(lines: list[str]) -> list[str]:
    """Rewrite a table that has a shooter's rolls on each row, as a list on each line."""
    for header in filter(lambda each: each.separator, _top(lines)):
        names = header.names
        spread = [i for i, name in enumerate(names) if re.fullmatch(r"(roll|throw)\d+", name)]
        places = spread if len(spread) > 2 else [i for i, x in enumerate(names) if x == "rolls"]
        rows = [
            (number, " ".join(cells[i] for i in places if i < len(cells)).strip())
            for number, cells in (cells_below(lines, header) if places else ())
        ]
        if len(spread) > 2 or any(len(re.findall(r"\d+", rolls)) > 2 for _, rolls in rows):
            listed = [*lines[: header.line - 1], *[""] * (len(lines) - header.line + 1)]
            for number, rolls in rows:
                listed[number - 1] = f"{{{rolls}}}" if rolls else ""
            return listed
    return lines


def _has_a_third_die(header: Header, lines: list[str]) -> bool:
    others = (pair for pair in enumerate(header.names) if pair[0] not in header.columns.values())
    named = (i for i, name in others if THIRD_DIE.fullmatch(name) or _LOOKS.fullmatch(name))
    return any(value_of(cell) in range(1, 7) for i in named for cell in _column(lines, header, i))


def _which(header: Header, advice: str) -> str:
    return f"the columns are {', '.join(map(str.strip, header.cells))}; {advice}"


def first_row_of_words(lines: list[str]) -> int | None:
    """Find where the rows of a table begin, if they start with words, as `Pat,d6,5` does."""
    for above, below in pairwise(islice(_top(lines), _MOST_TITLES)):
        is_row = any(map(NUMERAL.fullmatch, map(bare, below.cells)))
        if is_row and len(above.cells) == len(below.cells) > 1:
            return None if any(map(NUMERAL.fullmatch, map(bare, above.cells))) else below.line
    return None


def find_header(lines: list[str]) -> Header | None:
    totals_only = None
    for header in filter(None, (_with_roles(each, lines) for each in _top(lines))):
        if "first" in header.columns and _has_a_third_die(header, lines):
            advice = "that is more than two dice, so pick two with --column NAME,NAME (column=)"
            raise at(header.line, lines, _which(header, advice))
        if list(header.columns) != ["total"]:
            return header
        totals_only = totals_only or header
    return totals_only


def header_with(column: str, lines: list[str], layout: str | None) -> Header:
    """Find the header that has a named column, or two that are separated by a comma."""
    known: list[str] = []
    for header in _top(lines[: (first_row_of_words(lines) or len(lines) + 1) - 1]):
        known = [cell.strip() for cell in header.cells]
        for names, wanted in (
            (known, [column]),
            (header.names, [name_of(column)]),
            (header.names, list(map(name_of, column.split(",")))),
        ):
            if len(set(wanted)) == len(wanted) <= 2 and all(names.count(x) == 1 for x in wanted):
                places = list(map(names.index, wanted))
                if len(places) == 2:
                    return header._replace(columns={"first": places[0], "second": places[1]})
                roles = filter(None, map(_role_of_cell, _column(lines, header, places[0])))
                faces = layout == "faces" if layout else next(roles, None) == "pair"
                return header._replace(columns={"pair" if faces else "total": places[0]})
    columns = f"the columns are {', '.join(known)}" if known else "the file has no header"
    raise unknown("column", column, known, columns)


def unnamed_columns(lines: list[str], row: int, spaced: bool = False) -> ValueError | None:
    """Make the error for a table whose header does not say which column has the dice."""
    above = list(_top(lines[: row - 1]))
    header = next(reversed([each for each in above if spaced and each.separator] or above), None)
    if not header or not (header.separator or spaced) or len(header.cells) < 2:
        return None
    advice = "say which has the dice with --column NAME (column=), or name them die1 and die2"
    return at(header.line, lines, _which(header, f"{advice}, or total"))


def cells_below(lines: list[str], header: Header) -> Iterator[tuple[int, list[str]]]:
    body = (
        "" if BLANK.fullmatch(line) else line + "\n" for line in islice(lines, header.line, None)
    )
    only_dice = all(map(role_of, header.names))
    if not header.separator:
        split = loose_cells if only_dice else str.split
        for number, line in enumerate(body, header.line + 1):
            yield number, split(line.partition("#")[0]) if line else []
        return
    reader = csv.reader(body, delimiter=header.separator, skipinitialspace=True)
    while True:
        number = header.line + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            raise at(number, lines, error) from None
        if header.line + reader.line_num > number:
            _check_quotes_close(lines[number - 1 : header.line + reader.line_num], number, header)
        if len(cells) == 1 and only_dice:
            cells = loose_cells(cells[0])
        yield number, cells


def _check_quotes_close(row: list[str], number: int, header: Header) -> None:
    """Refuse a stray quote in a note, which would swallow the rolls below it."""
    with contextlib.suppress(csv.Error):
        next(csv.reader(row, delimiter=header.separator, skipinitialspace=True, strict=True))
        if not any(STARTS_AS_DATA.match(line) and header.separator in line for line in row[1:]):
            return
    raise ValueError(f"line {number}: a quote is not closed on this row: {shown(row[0])}")


def _roll(header: Header, cells: list[str]) -> Faces:
    columns = header.columns
    total = cells[columns["total"]] if "total" in columns else None
    if "pair" in columns:
        if not (pair := pair_in(cells[columns["pair"]])):
            raise NoRoll(f"{shown(cells[columns['pair']])} is not two faces")
        return roll_of(list(map(str, pair)), total)
    return roll_of([cells[columns[k]] for k in ("first", "second") if k in columns], total)


def named_rows(lines: list[str], header: Header, invalid: Invalid) -> Iterator[tuple[int, Faces]]:
    blame = blaming(lines)
    names, wanted = header.names, list(header.columns.values())
    width = len(names)
    known: dict[tuple[str, ...], Faces] = {}  # logs repeat a few dozen rows
    summaries = SUMMARIES - (set() if COUNTER.fullmatch(names[0]) else {"max", "min"})  # or names
    for number, cells in cells_below(lines, header):
        if not cells:
            continue
        if cells[0].strip(" :").lower() in summaries and list(map(name_of, cells)) != names:
            invalid.note(number, "a summary, not a roll; remove it, or start the row with #", blame)
            continue
        cells += [""] * (width - len(cells))
        key = (*[cells[column] for column in wanted], *cells[width:])
        if key not in known:
            if list(map(name_of, cells)) == names:  # two logs, joined
                continue
            if any(NUMERAL.fullmatch(cell.strip()) for cell in cells[width:]):
                raise blame(number, "more numbers than the header has columns")
            try:
                known[key] = _roll(header, cells)
            except NoRoll as problem:
                invalid.note(number, problem, blame)
                continue
        yield number, known[key]
