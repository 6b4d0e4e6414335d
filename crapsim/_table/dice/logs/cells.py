"""Reading the smallest pieces of a log of rolls: numbers, names, and rolls as people write them."""

import re
from collections.abc import Sequence
from functools import lru_cache

from crapsim._base.checks import shown
from crapsim._table.dice.streams import Faces

NOT_A_ROLL = "not a roll; start the row with # if it is a note"
HALF_EMPTY = "the row is half empty"
QUOTES = "\"'\u201c\u201d\u2018\u2019"
# A spreadsheet's error values begin with #, but are no comments.
_CELL_ERROR = r"#(N/A|DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?|ERROR!)"
# A line that holds nothing: separators or a comment, Markdown's fence, or a rule under a header.
BLANK = re.compile(rf"[\s,;|{QUOTES}]*((?!{_CELL_ERROR})#.*)?|```\w*|[\s|:]*--[-\s|:]*")
# A line that begins with a number, as `3,4` does and `3rd night` does not.
STARTS_AS_DATA = re.compile(rf"[\s,;|{QUOTES}(]*[-+\u2212]?\d[\d.]*($|[^\w.]|[eE][-+]?\d)")
# A line that looks like a roll with a slip in it, such as `x,4` or `11yo`, and so is no title.
SPOILT_ROLL = re.compile(
    rf"(?i)(\S[ -]+|[^,;\t]*[,;\t] *)[1-6]([,;\t] *\d+)?|(nan|inf|n/a|{_CELL_ERROR})(\W.*)?"
    r"|\d\d?[a-z]{1,4}|roll\W*\d+\W+\d.*"
)
NUMERAL = re.compile(r"\+?\d{1,30}([.,]\d{1,30})?([eE][-+]?\d{1,2})?", re.ASCII)
_LOOSE_GAP = re.compile(r"\s*[,;|]\s*|(?<=\d)\s*[-\u2013\u2014]\s*|\s+")
# Words that begin a row of statistics under the rolls.
SUMMARIES = {"sum", "total", "count", "average", "avg", "mean", "median", "mode", "min", "max"}
_PAIR = re.compile(r"[(\[]?\s*(\d)\s*(?:[-+/,;&:x\u2013\u2014]|and|\s)?\s*(\d)(?:\.0+)?\s*[)\]]?")
_CALL = re.compile(r"(h|hard|e|easy)[ -]?(4|6|8|10)|(4|6|8|10)[ -]?(?:h|hard|e|easy)")
_WORDS = (
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
)
NICKNAMES = {"aces": 2, "snakeeyes": 2, "acedeuce": 3, "yo": 11, "boxcars": 12, "midnight": 12}
SPOKEN = dict(zip(_WORDS, range(2, 13), strict=True)) | NICKNAMES
# The names of a tally sheet's column of counts.
COUNTS = re.compile(
    r"(observed|actual)?(counts?|freq(uency)?)|times(rolled)?|tally|occurrences|observed|actual|"
    r"hits|howmany|rolled|seen"
)


class BadRow(ValueError):
    """A row of a log cannot be read. The message says why, and the caller adds the line number."""


class NoRoll(BadRow):
    """An entry of a log is no roll however it is read, so `--skip-invalid` may leave it out."""


def at(line: int, lines: list[str], problem: object) -> ValueError:
    """Make the error for a problem on a numbered line of a log. The message quotes the line."""
    return ValueError(f"line {line}: {problem}: {shown(lines[line - 1].strip())}")


def bare(cell: str) -> str:
    """Strip a cell of its comment, quotes, spaces and final full stop."""
    return (cell.partition("#")[0] or cell).strip().strip(QUOTES).strip().removesuffix(".")


def name_of(cell: str) -> str:
    """Reduce a heading to lower-case letters and digits: `Die #1 (red)` becomes `die1`."""
    return re.sub(r"\(.*\)|[\W_]", "", cell[:80].lower())


def value_of(cell: str) -> float | None:
    """Return the number in a cell, or None if it is no number. A comma is a decimal point."""
    return float(cell.replace(",", ".")) if NUMERAL.fullmatch(cell) else None


def number(cell: str, what: str, low: int, high: int) -> int:
    """Read a whole number from `low` to `high`, or raise `NoRoll`. `what` names it in messages."""
    if not (cell := bare(cell)):
        raise NoRoll(f"a {what} is missing")
    value = value_of(cell)
    if value is None or value % 1 or not low <= value <= high:
        raise NoRoll(f"a {what} must be a whole number from {low} to {high:,}, not {shown(cell)}")
    return int(value)


@lru_cache(maxsize=4096)
def called_total(cell: str) -> int | None:
    """Return the total for a stickman's call, such as `H8`, `easy 6` or `yo`, or else None."""
    call = _CALL.fullmatch(cell := cell.lower())
    return int(call[2] or call[3]) if call else SPOKEN.get(re.sub("[ -]", "", cell))


def pair_in(cell: str) -> Faces | None:
    """Read two faces from one cell, such as `[2, 3]`, `3+4` or `34`. Other forms give None."""
    if not (found := _PAIR.fullmatch(bare(cell).lower())):
        return None
    return roll_of(found.groups())


@lru_cache(maxsize=4096)
def total_in(cell: str) -> Faces:
    """Read a total, such as `8` or `hard 8`, as a roll of one number: `(8,)`."""
    return (called_total(bare(cell)) or number(cell, "total", 2, 12),)


def roll_of(faces: Sequence[object], total: str | None = None) -> Faces:
    """Read the faces of a roll, and check them against its total if that is given too."""
    roll = tuple(number(str(face), "face", 1, 6) for face in faces)
    if total and total.strip() and total_in(total) != (sum(roll),):
        raise NoRoll(f"the faces add up to {sum(roll)}, not to the total given")
    return roll


def loose_cells(line: str) -> list[str]:
    """Split a line into cells at any of the usual separators, spaces and dashes included."""
    line = re.sub(f"[{QUOTES}()]", "", line.partition("#")[0]).strip()
    if ";" in line or "\t" in line:
        line = re.sub(r"(?<=\d),(?=0+\b)", ".", line)  # a decimal comma
    return _LOOSE_GAP.split(line)


def separator_of(line: str) -> str:
    """Return whichever of tab, semicolon, comma and bar a line has most of, or "" if none."""
    unquoted = re.sub(r'"[^"]*"', "", line)
    mark = max("\t;,|", key=unquoted.strip(" ").count)
    return mark if mark in unquoted.strip() else ""
