"""Logs with no header that names the dice.

The text around the rolls of a log that has no named columns: may it be skipped?
"""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from crapsim._table.dice.logs.cells import (
    COUNTS,
    NOT_A_ROLL,
    SPOKEN,
    SUMMARIES,
    BadRow,
    Invalid,
    at,
    blaming,
    loose_cells,
    name_of,
    separator_of,
    value_of,
)
from crapsim._table.dice.logs.columns import COUNTER, first_row_of_words, unnamed_columns
from crapsim._table.dice.logs.lines import (
    NO_SHOOTER,
    PARTS,
    WHEN,
    LogLine,
    may_hold_rolls,
    read_line,
    without_numbering,
)
from crapsim._table.dice.logs.rolls import resolved, rolls_of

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


# Leaving out such a line would leave out the very rolls that the log is about.
# The first line may be a title.
_TOLD = re.compile(r"(?i)\w (rolls|rolled|throws|threw) (an? )?([1-9]|1[0-2])( \D*| [1-6]|\W*)$")
_MAY_HOLD_A_ROLL = "this may hold a roll; take out the words, or start it with # if it is a title"


def without_header(
    lines: list[str], layout: str | None, invalid: Invalid
) -> tuple[NDArray[np.uint8], list[int]]:
    """Return the rolls, and the numbers of the lines that were skipped as text."""

    def blame(number: int, problem: object) -> ValueError:
        is_first = not any(line.rolls or line.numbers for line in found[: number - 1])
        of_columns = not bracket and (is_first or len(loose_cells(lines[number - 1][:1000])) > 2)
        return (of_columns and unnamed_columns(lines, number)) or at(number, lines, problem)

    known: dict[str, LogLine] = {}  # logs repeat a few dozen lines
    found: list[LogLine] = []
    bracket = None
    for text in (unnumbered := without_numbering(lines)):
        if text not in known:
            try:
                known[text] = read_line(text)
            except BadRow as problem:
                raise blame(len(found) + 1, problem) from None
        found.append(known[text])
    first = next((i for i, line in enumerate(found) if line.rolls or line.numbers), len(lines))
    if first == len(lines) and (row := first_row_of_words(lines)):
        raise unnamed_columns(lines, row, spaced=True) or at(row, lines, NOT_A_ROLL)
    bracket = bracket_of(lines, found) if any("[" in x or "(" in x for x in known) else None
    for i, line in [(i, x) for i, x in enumerate(found) if x.is_text or x.problems]:
        if i and _TOLD.search(lines[i][:1000]) and not (line.rolls or line.numbers):
            raise at(i + 1, lines, "this tells of a roll; take out the words, and keep the roll")
        if first == len(lines) and line.problems:  # leaving it out would leave nothing
            raise blame(i + 1, line.problems[0])
        if bracket and not (line.rolls or line.numbers) and is_title_among(bracket, lines[i]):
            found[i] = LogLine(is_text=True)
        elif (
            line.is_text and i > first and (may_hold_rolls(lines[i]) or len(name_of(lines[i])) < 3)
        ):
            found[i] = LogLine(problems=(NOT_A_ROLL,))
    skipped = [i for i, line in enumerate(found) if line.is_text]
    above = [lines[i] for i in skipped if i < first < len(lines) and not bracket]
    which_column = unnamed_columns(lines, first + 1, spaced=True) if above else None
    as_typed = above and not layout and unnumbered is lines
    is_header = as_typed and names_other_columns(
        above[-1], lines[first], found[first:], invalid.skip
    )
    if which_column and is_header:
        raise which_column
    rolls, layout = rolls_of(found, layout, blame, invalid)
    in_columns = above and rolls.ndim == 2 and len(found[first].numbers) in (2, 3)
    if which_column and in_columns and any(map(counts_in_a_cycle, rolls[:1000].T.tolist())):
        raise which_column

    def alike(line: LogLine) -> bool:
        return any(len(roll) == rolls.ndim for roll in resolved(line, layout).rolls)

    unclear = [i for i in skipped if holds_a_roll(lines[i], alike, bool(bracket))]
    for i in unclear:
        invalid.note(i + 1, _MAY_HOLD_A_ROLL, blaming(lines))
    return rolls, [i + 1 for i in sorted(set(skipped) - set(unclear))]
