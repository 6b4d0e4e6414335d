"""Recorded rolls, from a file as people keep it."""

import contextlib
import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._checks import shown
from crapsim._dice.streams import Faces
from crapsim._files import PathLike, as_path, read_text

MAX_MEGABYTES = 250

_NOT_A_ROLL = "not a roll; start the row with # if it is a note"
_LINE_END = re.compile("\r\r?\n|[\n\r\v\f\x1a\x85\u2028\u2029]")
_QUOTES = "\"'\u201c\u201d\u2018\u2019"
_CELL_ERROR = r"#(N/A|DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?|ERROR!)"  # a spreadsheet's, no comment
_BLANK = re.compile(rf"[\s,;|{_QUOTES}]*((?!{_CELL_ERROR})#.*)?")
_STARTS_AS_DATA = re.compile(rf"[\s,;|{_QUOTES}(]*[-+\u2212]?\d[\d.]*($|[^\w.]|[eE][-+]?\d)")
_SPOILT_ROLL = re.compile(
    rf"(?i)(\S[ -]+|[^,;\t]*[,;\t] *)[1-6]([,;\t] *\d+)?|(nan|inf|n/a|{_CELL_ERROR})(\W.*)?"
    r"|\d\d?[a-z]{1,4}|roll\W*\d+\W+\d.*"
)
_NUMERAL = re.compile(r"\+?\d{1,30}([.,]\d{1,30})?([eE][-+]?\d{1,2})?", re.ASCII)
_LOOSE_GAP = re.compile(r"\s*[,;|]\s*|(?<=\d)\s*[-\u2013\u2014]\s*|\s+")
_ROLES = {
    "first": re.compile(r"(d|die|dice|face)(1|a|one)|(first|1st)(die|dice)"),
    "second": re.compile(r"(d|die|dice|face)(2|b|two)|(second|2nd)(die|dice)"),
    "total": re.compile(r"(dice|roll)?(total|sum)s?"),
}
_SUMMARIES = {"sum", "total", "count", "average", "avg", "mean", "median", "mode", "min", "max"}
_COUNTER = re.compile(r"(roll|throw|row)?(no|nr|num|number)?|n|i|id|index|time|game|round")


class _Header(NamedTuple):
    line: int
    separator: str  # empty for spaces
    names: list[str]
    columns: dict[str, int]


class _BadRow(ValueError):
    """What is wrong with a row; the caller adds where it is."""


def read_dice(path: PathLike) -> NDArray[np.uint8]:
    """Read recorded rolls from a text or CSV file.

    Parameters
    ----------
    path : str or path
        One roll a row: two faces (``3,4``, ``3 4``, ``3-4``) or one total. A header
        may name the columns (``die1,die2``, ``D1,D2``, ``total``) among others.
        ``"-"`` reads standard input.

    Returns
    -------
    ndarray of uint8
        Faces with shape (n, 2), or totals with shape (n,).

    Raises
    ------
    ValueError
        If the file is unreadable or has no rolls, or a row is wrong; the message
        names the line.
    """
    file = as_path("path", path)
    text = read_text(file, "dice file", MAX_MEGABYTES)
    try:
        return parse_dice(text)
    except ValueError as error:
        raise ValueError(f"{'standard input' if str(file) == '-' else file}: {error}") from None


def parse_dice(text: str) -> NDArray[np.uint8]:
    lines = _LINE_END.split(text)
    header, first_data = _scan_top(lines)
    rows = _named_rows(lines, header) if header else _bare_rows(lines, first_data)
    values = bytearray()
    seen = [0, 0, 0]  # by a roll's length: how many, and the first line of each kind
    first_line = [0, 0, 0]
    for line, roll in rows:
        values.extend(roll)
        first_line[len(roll)] = first_line[len(roll)] or line
        seen[len(roll)] += 1
    _, totals, pairs = seen
    if not values:
        raise ValueError("no rolls found; write one roll a row, as two faces (3,4) or a total (7)")
    if totals and pairs:
        if totals > pairs:
            raise _at(first_line[2], lines, "two faces, where the other rows have a total")
        raise _at(first_line[1], lines, "one number, where the other rows have two faces")
    rolls = np.frombuffer(values, np.uint8)
    return rolls.reshape(-1, 2) if pairs else rolls


def _at(line: int, lines: list[str], problem: object) -> ValueError:
    return ValueError(f"line {line}: {problem}: {shown(lines[line - 1].strip())}")


def _scan_top(lines: list[str]) -> tuple[_Header | None, int]:
    """Look above the first row of numbers for a header; return it and that row's index."""
    totals_only: _Header | None = None
    title = spoilt = 0
    for index, line in enumerate(lines):
        header = _as_header(index + 1, line)
        if _STARTS_AS_DATA.match(line) and not header:
            break
        if header and len(set(header.columns.values())) < sum(map(bool, map(_role, header.names))):
            raise _at(index + 1, lines, "the header names the same column twice")
        if header and {"first", "second"} <= header.columns.keys():
            return header, index
        if header and "total" in header.columns:
            totals_only = totals_only or header
        elif not _BLANK.fullmatch(line):
            spoilt = spoilt or (index + 1) * bool(_SPOILT_ROLL.fullmatch(line.strip()))
            title = index + 1
    else:
        index = len(lines)
    if spoilt and not totals_only:  # it has the shape of a roll, so it may not pass as a title
        raise _at(spoilt, lines, _NOT_A_ROLL)
    if title and not totals_only:
        names = [_name(cell) for cell in _LOOSE_GAP.split(lines[title - 1].strip())]
        if len(names) in (2, 3) and _separator(lines[title - 1]) and _COUNTER.fullmatch(names[0]):
            raise _at(title, lines, "name the columns of the dice: die1 and die2, or total")
    return totals_only, index


def _separator(line: str) -> str:
    bare = re.sub(r'"[^"]*"', "", line)
    mark = max("\t;,|", key=bare.strip(" ").count)
    return mark if mark in bare.strip() else ""


def _name(cell: str) -> str:
    return re.sub(r"\(.*\)|[\W_]", "", cell[:80].lower())


def _role(name: str) -> str | None:
    return next((role for role, pattern in _ROLES.items() if pattern.fullmatch(name)), None)


def _as_header(number: int, line: str) -> _Header | None:
    if len(line) > 10_000 or not re.search(r"(?i)d|face|total|sum", line):
        return None
    separator = _separator(line)
    if separator:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        joined = re.sub(r"(?i)\b(die|dice|d|face)\s+([12])\b", r"\1\2", line)
        cells = re.sub(r"(?<=1)-", " ", joined).split()
    names = [_name(cell) for cell in cells]
    columns = {role: index for index, name in enumerate(names) if (role := _role(name))}
    is_comment = line.lstrip().startswith("#") and not (separator and cells[0].strip() == "#")
    if not columns or is_comment or any(name.isdigit() for name in names):
        return None
    if (
        not separator
        and list(columns) == ["total"]
        and not (len(names) == 1 or _COUNTER.fullmatch(names[0]))
    ):
        return None  # a title with the word "total" in it
    return _Header(number, separator, names, columns)


def _number(cell: str, what: str, low: int, high: int) -> int:
    cell = (cell.partition("#")[0] or cell).strip().strip(_QUOTES).strip()
    if not cell:
        raise _BadRow(f"a {what} is missing")
    value = float(cell.replace(",", ".")) if _NUMERAL.fullmatch(cell) else 0
    if value not in range(low, high + 1):
        raise _BadRow(f"a {what} must be a whole number from {low} to {high}, not {shown(cell)}")
    return int(value)


def _roll(faces: list[str], total: str | None) -> Faces:
    if not faces:
        return (_number(total or "", "total", 2, 12),)
    roll = tuple(_number(face, "face", 1, 6) for face in faces)
    if total and total.strip() and _number(total, "total", 2, 12) != sum(roll):
        raise _BadRow(f"the faces add up to {sum(roll)}, not to the total given")
    return roll


def _loose_cells(line: str) -> list[str]:
    line = re.sub(f"[{_QUOTES}()]", "", line.partition("#")[0]).strip()
    if ";" in line or "\t" in line:
        line = re.sub(r"(?<=\d),(?=0+\b)", ".", line)  # a decimal comma
    return _LOOSE_GAP.split(line)


def _bare_rows(lines: list[str], first: int) -> Iterator[tuple[int, Faces]]:
    known: dict[str, Faces] = {}  # logs repeat a few dozen rows
    half_empty = 0
    for number, line in enumerate(lines[first:], first + 1):
        if line not in known:
            if _BLANK.fullmatch(line):
                continue
            cells = _loose_cells(line)
            filled = ",".join(cells).strip(",").split(",")
            try:
                if not _STARTS_AS_DATA.match(line):
                    raise _BadRow(_NOT_A_ROLL)
                if len(filled) > 3:
                    raise _BadRow("too many values; write one roll a row, or add a header")
                if len(filled) == 1 < len(cells) and len(cells) == 2:
                    raise _BadRow("the row is half empty")
                faces = filled[:2] if len(filled) > 1 else []
                known[line] = _roll(faces, filled[-1] if len(filled) != 2 else None)
            except _BadRow as problem:
                raise _at(number, lines, problem) from None
            half_empty = half_empty or (number if len(filled) == 1 < len(cells) else 0)
        yield number, known[line]
    # A spreadsheet pads totals with empty cells; but up to 6 they may be lone faces.
    if half_empty and not any(len(roll) == 1 and roll[0] > 6 for roll in known.values()):
        raise _at(half_empty, lines, "the row is half empty")


def _cells_below(lines: list[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    body = ("" if _BLANK.fullmatch(line) else line + "\n" for line in lines[header.line :])
    if not header.separator:
        split = _loose_cells if all(map(_role, header.names)) else str.split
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
            raise _at(number, lines, error) from None
        if header.line + reader.line_num > number:
            _check_quotes_close(lines[number - 1 : header.line + reader.line_num], number, header)
        if len(cells) == 1 and all(map(_role, header.names)):
            cells = _loose_cells(cells[0])
        yield number, cells


def _check_quotes_close(row: list[str], number: int, header: _Header) -> None:
    """Refuse a stray quote in a note, which would swallow the rolls below it."""
    with contextlib.suppress(csv.Error):
        next(csv.reader(row, delimiter=header.separator, skipinitialspace=True, strict=True))
        if not any(_STARTS_AS_DATA.match(line) and header.separator in line for line in row[1:]):
            return
    raise ValueError(f"line {number}: a quote is not closed on this row: {shown(row[0])}")


def _named_rows(lines: list[str], header: _Header) -> Iterator[tuple[int, Faces]]:
    columns, width = header.columns, len(header.names)
    faces = [columns["first"], columns["second"]] if len(columns.keys() - {"total"}) == 2 else []
    wanted = faces + [columns["total"]] if "total" in columns else faces
    known: dict[tuple[str, ...], Faces] = {}
    summaries = _SUMMARIES if _COUNTER.fullmatch(header.names[0]) else set()  # Max may be a shooter
    for number, cells in _cells_below(lines, header):
        if not cells:
            continue
        if cells[0].strip(" :").lower() in summaries and [_name(c) for c in cells] != header.names:
            raise _at(number, lines, "a summary, not a roll; remove it, or start the row with #")
        cells += [""] * (width - len(cells))
        key = (*[cells[column] for column in wanted], *cells[width:])
        if key not in known:
            if [_name(cell) for cell in cells] == header.names:  # two logs, joined
                continue
            try:
                if any(_NUMERAL.fullmatch(cell.strip()) for cell in cells[width:]):
                    raise _BadRow("more numbers than the header has columns")
                total = cells[columns["total"]] if "total" in columns else None
                known[key] = _roll([cells[column] for column in faces], total)
            except _BadRow as problem:
                raise _at(number, lines, problem) from None
        yield number, known[key]
