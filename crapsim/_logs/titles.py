"""The text around the rolls of a log that has no named columns: may it be skipped?"""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import cycle, pairwise

from crapsim._logs.cells import (
    BLANK,
    COUNTS,
    SPOKEN,
    SUMMARIES,
    BadRow,
    loose_cells,
    name_of,
    separator_of,
    value_of,
)
from crapsim._logs.columns import COUNTER
from crapsim._logs.lines import NO_SHOOTER, PARTS, WHEN, Line, read_line

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec"
_MONTHS += "|(jan|febr)uary|march|april|june|july|august|(septem|octo|novem|decem)ber"
_NUMBERED = "log|video|episode|visit|practice|test|run|trial|attempt|experiment|sample|group|no"
_NUMBER = rf"\d+|\b(?:{'|'.join(SPOKEN)})\b"
# Numbers that are known to be something else.
_NO_ROLL = re.compile(
    rf"\b({PARTS}|{_MONTHS}|{_NUMBERED})\b\W*({_NUMBER})(?![- ]\d\b(?![- ]\d))"
    r"|\$[\d,.]+|\bset\b.*|https?://\S+"
    rf"|^\W*({NO_SHOOTER.pattern}|{'|'.join(SUMMARIES)}|dice|[a-z ]*rolls) *:.*"
)
_RUN = re.compile(r"\d+(?:[-+/,; \t]+\d+)+")
_COUNTS_PLAY = re.compile("hand|shooter|trial|turn|session")
_FEW_ROWS, _MORE_ROWS = 4, 8  # that show a pattern; dice make it in under 1 log in 100


def bracket_of(lines: list[str], found: list[Line]) -> str | None:
    """Return the bracket that holds all of a log's rolls, if one does."""
    opened = (start[1] for line in lines if (start := re.match(r"\s*([\[(]) *\d", line)))
    if not (bracket := next(opened, None)):
        return None
    inside, closing = False, "]" if bracket == "[" else ")"
    for text, line in zip(lines, found, strict=True):
        if (line.rolls or line.numbers) and not inside and bracket not in text:
            return None
        inside = text.rfind(bracket) > text.rfind(closing) or (inside and closing not in text)
    return bracket


def is_title_among(bracket: str, text: str) -> bool:
    """Where the rolls are in brackets, a line of words with no such list is a title."""
    has_words = re.search(r"[^\W\d_]{2}", text) and not BLANK.fullmatch(text)
    return bool(has_words) and not re.search(re.escape(bracket) + r"\W*\d|^[^\[(]*[\])]", text)


def holds_a_roll(text: str, is_roll: Callable[[Line], bool], brackets: bool) -> bool:
    """Say whether a line is words and then a roll of the log's own form, as `Lee 5 3` is."""
    text = _NO_ROLL.sub(" ", WHEN.sub(" ", text[:10_000].lower()))
    run, first = _RUN.search(text), re.search(rf"(?<![\w.])[\[(]?({_NUMBER})", text)
    # One number is common in a title, so it counts only at the end, and outside brackets.
    for piece in (run and run[0], first and not brackets and text[first.start() :]):
        with suppress(BadRow):
            if piece and is_roll(read_line(piece)):
                return True
    return False


def _counts(column: list[float | None], is_table: bool) -> bool:
    """Say whether a column counts something: in a cycle, or upwards with or without restarts."""
    if len(column) < _FEW_ROWS or column[0] != 1 or None in column:
        return False
    period = column.index(1, 1) if column.count(1) > 1 else len(column)
    if period > 1 and all(a == b for a, b in zip(column, cycle(range(1, period + 1)))):
        return len(column) >= 2 * period or is_table
    restart = [1] * (len(column) >= _MORE_ROWS)
    return is_table and all(b in (a, (a or 0) + 1, *restart) for a, b in pairwise(column))


def names_other_columns(title: str, rows: list[Line], skips: bool) -> bool:
    """Say whether the line above some rows of numbers is a header, over more than dice."""
    names, width = list(map(name_of, loose_cells(title[:1000]))), len(rows[0].numbers)
    if not len(list(filter(None, names))) == width > 1:
        return False
    is_table = bool(separator_of(title))
    numbers_rows = COUNTER.fullmatch(names[0]) or _COUNTS_PLAY.fullmatch(names[0])
    if is_table and (numbers_rows or width > 3 or any(map(COUNTS.fullmatch, names))):
        return True
    cells = (row.numbers for row in rows[:1000] if len(row.numbers) == width)
    columns = [list(map(value_of, column)) for column in zip(*cells, strict=True)]
    # Rows that are left out must not hide a column of totals.
    has_totals = (
        skips and is_table and width == 2 and set(range(7, 13)) & {*columns[0], *columns[1]}
    )
    return bool(has_totals) or any(_counts(column, is_table) for column in columns[:2])
