"""The text around the rolls of a log that has no named columns: may it be skipped?"""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

from crapsim._api.logs.cells import (
    COUNTS,
    SPOKEN,
    SUMMARIES,
    BadRow,
    loose_cells,
    name_of,
    separator_of,
    value_of,
)
from crapsim._api.logs.columns import COUNTER
from crapsim._api.logs.lines import NO_SHOOTER, PARTS, WHEN, LogLine, read_line

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec"
_MONTHS += "|(jan|febr)uary|march|april|june|july|august|(septem|octo|novem|decem)ber"
_NUMBERED = "the|player|sheet|log|video|episode|visit|practice|test|run|trial|attempt|experiment"
_NUMBERED += "|sample|group|no"
_NUMBER = rf"\d+|\b(?:{'|'.join(SPOKEN)})\b"
# Numbers that are known to be something else.
_NO_ROLL = re.compile(
    rf"(?<!new )\b({PARTS}|{_MONTHS}|{_NUMBERED})\b\W*({_NUMBER})(?![- ]\d\b(?![- ]\d))"
    r"|\$[\d,.]+|\bset\b.*|day\W+\d\d?/\d\d?|\brolls \d+-\d+$|https?://\S+"
    rf"|^\W*({NO_SHOOTER.pattern}|{'|'.join(SUMMARIES)}|dice( rolled)?|[a-z ]*rolls) *:.*"
)
_RUN = re.compile(r"\d+(?:[-+/,; \t]+\d+)+")
_COUNTS_PLAY = re.compile("hand|shooter|trial|turn|session")
# The rows that show each pattern. Dice make it in under 1 log in 500.
_TO_COUNT, _TO_REPEAT, _TO_RESTART = 4, 6, 10


def bracket_of(lines: list[str], found: list[LogLine]) -> str | None:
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
    has_words = re.search(r"[^\W\d_]{2}", text)
    return bool(has_words) and not re.search(re.escape(bracket) + r"\W*\d|^[^\[(]*[\])]", text)


def holds_a_roll(text: str, is_roll: Callable[[LogLine], bool], brackets: bool) -> bool:
    """Say whether a line is words and then a roll of the log's own form, as `Lee 5 3` is."""
    text = _NO_ROLL.sub(" ", WHEN.sub(" ", text[:10_000].lower()))
    run, first = _RUN.search(text), re.search(rf"(?<![\w.])[\[(he]?({_NUMBER})", text)
    # One number is common in a title, so it counts only at the end, and outside brackets.
    for piece in (run and run[0], first and not brackets and text[first.start() :]):
        with suppress(BadRow):
            if piece and is_roll(read_line(piece)):
                return True
    return False


def counts_in_a_cycle(column: list[int]) -> bool:
    """Say whether a column goes 1, 2, 1, 2 or 1, 2, 3, 1, 2, 3, from any start."""
    period = max(column)
    steps = all(b == a % period + 1 for a, b in pairwise(column))
    return period > 1 and len(column) >= 2 * period and steps


def _counts_up(column: list[float | None]) -> bool:
    """Say whether a column numbers rows or hands. A longer one may repeat, and start again."""
    repeats, restart = len(column) >= _TO_REPEAT, [1] * (len(column) >= _TO_RESTART)
    steps = all(a and b in (a + 1, *[a] * repeats, *restart) for a, b in pairwise(column))
    return len(column) >= _TO_COUNT and column[0] == 1 and steps


def names_other_columns(title: str, first_row: str, rows: list[LogLine], skips: bool) -> bool:
    """Say whether the line above some rows of numbers is a header, over more than dice."""
    names, width = list(map(name_of, loose_cells(title[:1000]))), len(rows[0].numbers)
    if not (separator := separator_of(title)) or not len(list(filter(None, names))) == width > 1:
        return False
    numbers_rows = COUNTER.fullmatch(names[0]) or _COUNTS_PLAY.fullmatch(names[0])
    if numbers_rows or width > 3 or any(map(COUNTS.fullmatch, names)):
        return True
    cells = (row.numbers for row in rows[:1000] if len(row.numbers) == width)
    left, right, *_ = (list(map(value_of, column)) for column in zip(*cells, strict=True))
    # Rows that are left out must not hide a column of totals.
    has_totals = skips and width == 2 and set(range(7, 13)) & {*left, *right}
    return separator in first_row and bool(has_totals or _counts_up(left) or _counts_up(right))
