"""Logs with no header that names the dice."""

import re

import numpy as np
from numpy.typing import NDArray

from crapsim._api.logs.cells import NOT_A_ROLL, BadRow, at, loose_cells, name_of
from crapsim._api.logs.columns import first_row_of_words, unnamed_columns
from crapsim._api.logs.invalid import Invalid, blaming
from crapsim._api.logs.layout import resolved
from crapsim._api.logs.lines import LogLine, may_hold_rolls, read_line, without_numbering
from crapsim._api.logs.rolls import rolls_of
from crapsim._api.logs.titles import (
    bracket_of,
    counts_in_a_cycle,
    holds_a_roll,
    is_title_among,
    names_other_columns,
)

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
