"""The smallest pieces of a log: numbers, and single rolls as people write them.

Entries that are no roll: each is an error, unless the caller has asked to leave them out.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from crapsim._base.checks import shown
from crapsim._table.dice.streams import Faces

NOT_A_ROLL = "not a roll; start the row with # if it is a note"
HALF_EMPTY = "the row is half empty"
QUOTES = "\"'\u201c\u201d\u2018\u2019"
_CELL_ERROR = r"#(N/A|DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?|ERROR!)"  # a spreadsheet's, no comment
# The second and third forms are Markdown's fence, and the rule under a table's header.
BLANK = re.compile(rf"[\s,;|{QUOTES}]*((?!{_CELL_ERROR})#.*)?|```\w*|[\s|:]*--[-\s|:]*")
STARTS_AS_DATA = re.compile(rf"[\s,;|{QUOTES}(]*[-+\u2212]?\d[\d.]*($|[^\w.]|[eE][-+]?\d)")
SPOILT_ROLL = re.compile(
    rf"(?i)(\S[ -]+|[^,;\t]*[,;\t] *)[1-6]([,;\t] *\d+)?|(nan|inf|n/a|{_CELL_ERROR})(\W.*)?"
    r"|\d\d?[a-z]{1,4}|roll\W*\d+\W+\d.*"
)
NUMERAL = re.compile(r"\+?\d{1,30}([.,]\d{1,30})?([eE][-+]?\d{1,2})?", re.ASCII)
LOOSE_GAP = re.compile(r"\s*[,;|]\s*|(?<=\d)\s*[-\u2013\u2014]\s*|\s+")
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
COUNTS = re.compile(
    r"(observed|actual)?(counts?|freq(uency)?)|times(rolled)?|tally|occurrences|observed|actual|"
    r"hits|howmany|rolled|seen"
)


class BadRow(ValueError):
    """What is wrong with a row; the caller adds where it is."""


class NoRoll(BadRow):
    """An entry that is no roll in any reading, and so could be left out."""


def at(line: int, lines: list[str], problem: object) -> ValueError:
    return ValueError(f"line {line}: {problem}: {shown(lines[line - 1].strip())}")


def bare(cell: str) -> str:
    return (cell.partition("#")[0] or cell).strip().strip(QUOTES).strip().removesuffix(".")


def name_of(cell: str) -> str:
    return re.sub(r"\(.*\)|[\W_]", "", cell[:80].lower())


def value_of(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if NUMERAL.fullmatch(cell) else None


def number(cell: str, what: str, low: int, high: int) -> int:
    if not (cell := bare(cell)):
        raise NoRoll(f"a {what} is missing")
    value = value_of(cell)
    if value is None or value % 1 or not low <= value <= high:
        raise NoRoll(f"a {what} must be a whole number from {low} to {high:,}, not {shown(cell)}")
    return int(value)


@lru_cache(maxsize=4096)
def called_total(cell: str) -> int | None:
    """Read a stickman's call, such as `H8`, `easy 6` or `yo`."""
    call = _CALL.fullmatch(cell := cell.lower())
    return int(call[2] or call[3]) if call else SPOKEN.get(re.sub("[ -]", "", cell))


def pair_in(cell: str) -> Faces | None:
    """Read two faces from one cell, such as `[2, 3]`, `3+4` or `34`."""
    if not (found := _PAIR.fullmatch(bare(cell).lower())):
        return None
    return tuple(number(face, "face", 1, 6) for face in found.groups())


def roll_of(faces: list[str], total: str | None) -> Faces:
    if not faces:
        return (called_total(bare(total or "")) or number(total or "", "total", 2, 12),)
    roll = tuple(number(face, "face", 1, 6) for face in faces)
    if total and total.strip() and roll_of([], total) != (sum(roll),):
        raise NoRoll(f"the faces add up to {sum(roll)}, not to the total given")
    return roll


def loose_cells(line: str) -> list[str]:
    line = re.sub(f"[{QUOTES}()]", "", line.partition("#")[0]).strip()
    if ";" in line or "\t" in line:
        line = re.sub(r"(?<=\d),(?=0+\b)", ".", line)  # a decimal comma
    return LOOSE_GAP.split(line)


def separator_of(line: str) -> str:
    unquoted = re.sub(r'"[^"]*"', "", line)
    mark = max("\t;,|", key=unquoted.strip(" ").count)
    return mark if mark in unquoted.strip() else ""


Blame = Callable[[int, object], ValueError]  # makes the error for a numbered line

OPTION = "--skip-invalid (skip_invalid=True) leaves out what is no roll"


class Skippable(ValueError):
    """An entry is no roll, and the caller has not asked to leave such entries out."""


def blaming(lines: list[str]) -> Blame:
    return lambda number, problem: at(number, lines, problem)


class Invalid:
    def __init__(self, skip: bool, takes_odd_face: bool = False) -> None:
        self.skip = skip
        self.places: list[int] = []  # the line of each entry that was left out
        # Single faces are paired in turn. One that is left over can be counted, but not played.
        self.takes_odd_face, self.odd_face = takes_odd_face, 0

    def note(self, number: int, problem: object, blame: Blame) -> None:
        if self.skip:
            self.places.append(number)
            return
        error = blame(number, problem)
        # `blame` may find another cause, such as an unnamed column, which the option does not cure.
        raise Skippable(error) if str(problem) in str(error) else error

    def check_are_few(self, read: int, blame: Blame) -> None:
        """Refuse to leave out entries of more lines than were `read`: the file is no such log."""
        if len(set(self.places)) > read + 1:
            raise blame(min(self.places), "this is no roll, nor are most of the other lines")
