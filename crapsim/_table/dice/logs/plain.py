"""Reading a log of rolls that has no header to name its columns.

Each line is first read by itself, as a row (`3,4`), a list (`Ann: 6 8 7 out`) or text. The whole
log then shows whether the text can safely be skipped.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from crapsim._table.dice.logs.cells import (
    BLANK,
    COUNTS,
    HALF_EMPTY,
    NICKNAMES,
    NOT_A_ROLL,
    QUOTES,
    SPOILT_ROLL,
    SPOKEN,
    STARTS_AS_DATA,
    SUMMARIES,
    BadRow,
    NoRoll,
    at,
    called_total,
    loose_cells,
    name_of,
    roll_of,
    separator_of,
    total_in,
    value_of,
)
from crapsim._table.dice.logs.columns import COUNTER, first_row_of_words, unnamed_columns
from crapsim._table.dice.logs.rolls import LogLine, Reading, resolved, rolls_of
from crapsim._table.dice.streams import Faces

# A date or a time, which may begin a line.
_DAY = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d{3,6})?)?(\s*[ap]m)?z?"
_WHEN = re.compile(rf"(?i)[\s\[{QUOTES}]*(({_DAY})([ t]+{_CLOCK})?|{_CLOCK})(?!\d)[-\s,;:|\]\"]*")
# As in `Die 1: 2, Die 2: 3, Total: 5`.
_NAMED_DICE = re.compile(
    r"(?i)\b(?:die|dice|d) ?1 ?[:=] *(\S+?)[\s,;]+(?:die|dice|d) ?2 ?[:=] *([^\s,;]+)"
    r"(?:[\s,;]+(?:total|sum) ?[:=] *([^\s,;]+))?"
)
# A label ends in a colon. It is a shooter's name, unless it names a roll, a die or another thing.
_LABEL = re.compile(r"\s*([^\W\d][^:,;\t]{0,60}):")
_OF_ONE_ROLL = re.compile(r"(roll|throw|rolled|dice)\d*")
_OTHER_LABELS = re.compile(
    r"date|day|time|table|casino|bankroll|buyin|stakes?|limits?|odds|page|.*set"
)
_ONE_DIE = re.compile(r"(die|dice|d)[12ab]|(red|blue|white|left|right|first|second)(die)?")
# A heading such as `Session 2` has a number that is no roll.
_PARTS = "session|shooter|hand|day|evening|night|table|game|round|trip|page|part|week"
_HEADING = re.compile(rf"(?i)\W*({_PARTS})\W*(no\W*)?\w+\W*")
# The words of a list of rolls. `3-4`, `(3, 4)` and `hard 8` are one word each.
_SIGN = r"[-+/&x\u2013\u2014]"
_EXPLICIT_PAIR = rf"(?<![\w.])[0-6] ?{_SIGN} ?[0-6](?![\w.])|[(\[] *[0-6][, ]+[0-6] *[)\]]"
_ITEM = re.compile(rf"{_EXPLICIT_PAIR}|(?:hard|easy) \w+|[^\s,;|()\[\]{{}}{QUOTES}]+")
_REMARKS = {"point", "made", "win", "winner", "lose", "craps"}
# What is taken off a line before it is read.
_ROW_NUMBER = re.compile(r"\s*(\d{1,9})(?:([.:)])(?:\s+|$)|\s*[,;\t ]\s*(?=\S))")
_SURE_COUNT = 7  # a first column that counts up to here is no die
_FULL_STOP = re.compile(r"(?<=[\w\])])\.\s*$")
_STOP_AFTER_EACH = re.compile(r"\s*\d\d\.(\s+\d\d\.)+\s*")  # with one digit, it may number the row
_GLYPHS = {0x267F + face: f" {face} " for face in range(1, 7)}  # Unicode's pictures of dice

# Words that a number may follow in a title.
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec"
_MONTHS += "|(jan|febr)uary|march|april|june|july|august|(septem|octo|novem|decem)ber"
_TITLE_WORDS = "the|player|sheet|log|video|episode|visit|practice|test|run|trial|attempt|experiment"
_TITLE_WORDS += "|sample|group|no"
_NUMBER = rf"\d+|\b(?:{'|'.join(SPOKEN)})\b"
# Numbers in a title that are known to be no roll, as in `Day 2`, `$10` or `Bankroll: 5`.
_NO_ROLL = re.compile(
    rf"(?<!new )\b({_PARTS}|{_MONTHS}|{_TITLE_WORDS})\b\W*({_NUMBER})(?![- ]\d\b(?![- ]\d))"
    r"|\$[\d,.]+|\bset\b.*|day\W+\d\d?/\d\d?|\brolls \d+-\d+$|https?://\S+"
    rf"|^\W*({_OTHER_LABELS.pattern}|{'|'.join(SUMMARIES)}|dice( rolled)?|[a-z ]*rolls) *:.*"
)
_RUN = re.compile(r"\d+(?:[-+/,; \t]+\d+)+")  # two or more numbers in a row
_COUNTS_PLAY = re.compile("hand|shooter|trial|turn|session")  # names of a column that counts
# The rows needed to believe that a column counts up, counts with repeats, or starts again from 1.
# Dice make such a pattern in under 1 log in 500.
_TO_COUNT, _TO_REPEAT, _TO_RESTART = 4, 6, 10
# A roll that is told in words, as in `Pat rolls 7`. Skipping such lines would lose the rolls.
_TOLD = re.compile(r"(?i)\w (rolls|rolled|throws|threw) (an? )?([1-9]|1[0-2])( \D*| [1-6]|\W*)$")
_MAY_HOLD_A_ROLL = "this may hold a roll; take out the words, or start it with # if it is a title"


# One line


def _read_item(item: str) -> Faces | str | None:
    """Read one word of a list of rolls.

    Return a roll for `3-4` or `yo`, the word itself for a bare number, and None for a remark such
    as `winner`. Any other word raises `NoRoll`.
    """
    if item in _REMARKS:
        return None
    if value_of(item) is not None:
        return item
    if re.fullmatch(_EXPLICIT_PAIR, item):
        return roll_of(re.findall(r"\d", item))
    kind, _, word = item.partition(" ")
    if total := called_total(f"{kind} {SPOKEN.get(word, word)}".strip()):
        return (total,)
    raise NoRoll(NOT_A_ROLL)


def _without_repeats(text: str) -> str:
    """Drop the words of a log's line that only say a roll again: `yo 11`, `7 out`, `2+3=5`."""

    def checked(found: re.Match[str]) -> str:
        return "{}-{}".format(*roll_of([found["a"], found["b"]], found["total"]))

    if re.search(r"[a-z]", text):
        text = re.sub(r"\b(snake|ace)[ -](eyes|deuce)", r"\1\2", text)
        text = re.sub(r"(?:\b(7|seven)|(\d ?[-+/] ?\d))[-,;\s]*out\b", r"\1\2", text)
        for name, total in NICKNAMES.items():
            if name in text:
                others = [word for word in SPOKEN if SPOKEN[word] == total and word != name]
                same = "|".join([str(total), *others])
                text = re.sub(rf"\b({name} (?:{same})|(?:{same}) {name})\b", name, text)
    if "=" in text or "(" in text:
        text = re.sub(rf"\b(?P<a>\d) ?{_SIGN} ?(?P<b>\d) *= *(?P<total>\d+)", checked, text)
        text = re.sub(r"(?<![-+/\w])(?P<total>\d+) *\((?P<a>\d)[-+/, ]+(?P<b>\d)\)", checked, text)
        if re.search(r"\S *\(\d+\)", text):
            raise BadRow("a number in brackets may be a count and not a roll; remove it")
    return text


def _read_flawed_list(text: str) -> LogLine:
    """Read a log's list of rolls, putting its few invalid entries in the result's `problems`."""
    good, problems = [], []
    for word in _ITEM.findall(_without_repeats(text.lower())):
        try:
            good += [word] if _read_item(word) else []
        except NoRoll as problem:
            problems.append(str(problem))
    # Fewer entries could be one row with a face missing, and no list of rolls.
    is_list = len(good) > 2 or "[" in text or (len(good) == 2 and not any(map(value_of, good)))
    if not problems or not is_list or len(problems) >= len(good):
        return _read_list(text)
    return _read_list(" ".join(good))._replace(problems=tuple(problems))


def _read_list(text: str) -> LogLine:
    """Read a list of rolls, such as `6 8 yo 7` or `3-4 6-6`. A bad entry raises `NoRoll`."""
    # A chain such as 6-8-5 is a list, and no pair.
    if re.search(r"\d-\d+-\d", text) and not re.search(r"[\s,;]", text.strip()):
        text = text.replace("-", " ")
    words = _ITEM.findall(_without_repeats(text.lower()))
    known = {word: _read_item(word) for word in dict.fromkeys(words)}
    items = [item for item in map(known.get, words) if item]
    if not items:
        raise NoRoll(NOT_A_ROLL)
    if all(isinstance(item, str | None) for item in known.values()):
        return LogLine(numbers=tuple(items), is_list=True)  # type: ignore[arg-type]
    pairs = any(isinstance(item, tuple) and len(item) == 2 for item in known.values())
    # Two faces and then one number, as in `3-4 7`, are a roll and its total.
    if pairs and len(items) == 2 and isinstance(items[0], tuple) and isinstance(items[1], str):
        return LogLine(rolls=(roll_of(items[0], items[1]),))
    return LogLine(rolls=tuple(total_in(x) if isinstance(x, str) else x for x in items))


def _read_row(text: str) -> LogLine | None:
    """Read a line of one to three bare numbers, such as `3,4,7`. Any other line gives None."""
    cells = loose_cells(text) if len(text) < 1000 else []
    filled = ",".join(cells).strip(",").split(",")
    if len(filled) > 3 or any(cell and value_of(cell) is None for cell in filled) or not cells:
        return None
    if len(filled) == 1 < len(cells) == 2 and not cells[0]:
        raise NoRoll(HALF_EMPTY)
    if len(filled) == 2 and re.search(_SIGN, text):
        return LogLine(rolls=(roll_of(filled),))
    return LogLine(numbers=tuple(filled), is_padded=len(filled) == 1 < len(cells))


def _read_labelled(label: str, rest: str) -> LogLine:
    """Read a line of the form `label: rest`, such as `Ann: 6 8 7` or `Roll 2: 3-4`.

    A line such as `Bankroll: 500`, whose numbers are no rolls, is text.
    """
    name = name_of(label)
    if _OTHER_LABELS.fullmatch(name) or not rest.strip():
        return LogLine(is_text=True)
    if _ONE_DIE.fullmatch(name) and len(re.findall(r"\d", rest)) > 1:
        raise BadRow("this line has one die's faces; write the two faces of a roll together")
    try:
        line = _read_list(rest)
    except BadRow:
        # After a name, enough totals make a list with a slip in it. Fewer make a note.
        many = len(re.findall(r"\b([2-9]|1[0-2]|out)\b", rest)) > (2 if "out" in rest else 3)
        if many or re.fullmatch(r"(roll|throw)\d+", name):
            return _read_flawed_list(rest)
        return LogLine(is_text=True)
    if _OF_ONE_ROLL.fullmatch(name) and (name != "dice" or len(line.numbers) != 1):
        return line._replace(is_list=len(line.numbers) > 3)
    is_summary = name in SUMMARIES and len(line.numbers) < 3
    return LogLine(is_text=True) if is_summary or len(line.numbers) == 1 else line


def read_line(line: str) -> LogLine:
    """Read one line of a log, without regard to the others.

    An entry that is no roll goes into `problems`. A line that must not be skipped raises `BadRow`.
    """
    try:
        return _read_line(line)
    except NoRoll as problem:
        return LogLine(problems=(str(problem),))


def _read_line(line: str) -> LogLine:
    if BLANK.fullmatch(line):
        return LogLine()
    may_name_dice = ":" in line or "=" in line
    if may_name_dice and (found := _NAMED_DICE.findall(re.sub(f"[{QUOTES}]", "", line))):
        return LogLine(rolls=tuple(roll_of([a, b], total) for a, b, total in found))
    # Take off what changes nothing: full stops, and a date or a time at the start.
    text = _FULL_STOP.sub("", line).translate(_GLYPHS)
    text = text.replace(".", " ") if _STOP_AFTER_EACH.fullmatch(line) else text
    if when := _WHEN.match(text):
        text = text[when.end() :]
    if label := _LABEL.match(text):
        return _read_labelled(label[1], text[label.end() :].partition("#")[0])
    if STARTS_AS_DATA.match(text) and not re.search(r"\d *\(", text) and (row := _read_row(text)):
        return row
    try:
        return _read_list(text.partition("#")[0] or text)
    except BadRow:
        # The line is no clean list. It is a flawed one if it looks like data, and else text.
        starts_as_list = re.match(r"[\s\[({]+\d", text) or len(re.findall(r"\d+", text)) > 6
        if STARTS_AS_DATA.match(text) or SPOILT_ROLL.fullmatch(text.strip()) or starts_as_list:
            return _read_flawed_list(text.partition("#")[0] or text)
    return LogLine(is_text=True)


# The text around the rolls


def may_hold_rolls(text: str) -> bool:
    """Say whether a line of text in a log has a number in it that could be a roll."""
    if _HEADING.fullmatch(text):
        return False
    words = re.findall(r"\d+|[a-z]+", _WHEN.sub("", text.lower()[:10_000]))
    return any(word in SPOKEN or re.fullmatch("0?([1-9]|1[0-2]|[1-6]{2})", word) for word in words)


def _without_numbering(lines: list[str]) -> list[str]:
    """Take the row numbers off a log's lines, if the rows are surely counted 1, 2, 3 and so on."""
    # pandas writes unnamed columns as `,0,1`, and numbers the rows from 0.
    from_pandas = bool(re.fullmatch(r",0(,1)?", lines[0].strip()))
    rows = (i for i, line in enumerate(lines) if re.match(r"\s*\d", line))
    rest: dict[int, str] = {0: ""} if from_pandas else {}
    first, marked, count = None, True, 0
    for count, index in enumerate(rows, 1):
        found = _ROW_NUMBER.match(lines[index])
        first = int(found[1]) if found and first is None else first
        if not found or first not in (0, 1) or int(found[1]) != first + count - 1:
            return lines
        rest[index], marked = lines[index][found.end() :], marked and bool(found[2])
    # Up to 6, a number with no mark such as "." after it may be a face.
    sure = from_pandas or (marked and count > 1) or (first or 0) + count > _SURE_COUNT
    return [rest.get(i, line) for i, line in enumerate(lines)] if sure else lines


def _bracket_of(lines: list[str], found: list[LogLine]) -> str | None:
    """Return "[" or "(" if all of a log's rolls are inside such brackets, and else None."""
    opened = (start[1] for line in lines if (start := re.match(r"\s*([\[(]) *\d", line)))
    if not (bracket := next(opened, None)):
        return None
    inside, closing = False, "]" if bracket == "[" else ")"
    for text, line in zip(lines, found, strict=True):
        if line.has_dice and not inside and bracket not in text:
            return None
        inside = text.rfind(bracket) > text.rfind(closing) or (inside and closing not in text)
    return bracket


def _is_title_among(bracket: str, text: str) -> bool:
    """Say whether a line is a title, in a log whose rolls are all in brackets.

    A title has words, and neither opens nor closes a list of numbers.
    """
    has_words = re.search(r"[^\W\d_]{2}", text)
    return bool(has_words) and not re.search(re.escape(bracket) + r"\W*\d|^[^\[(]*[\])]", text)


def _holds_a_roll(text: str, is_roll: Callable[[LogLine], bool], brackets: bool) -> bool:
    """Say whether a line of text has a roll after its words, as `Lee 5 3` has.

    `is_roll` tests for a roll of the same form as the log's others.
    """
    text = _NO_ROLL.sub(" ", _WHEN.sub(" ", text[:10_000].lower()))
    run, first = _RUN.search(text), re.search(rf"(?<![\w.])[\[(he]?({_NUMBER})", text)
    # One number is common in a title, so it counts only at the end, and outside brackets.
    for piece in (run and run[0], first and not brackets and text[first.start() :]):
        with suppress(BadRow):
            if piece and is_roll(read_line(piece)):
                return True
    return False


def _counts_in_a_cycle(column: list[int]) -> bool:
    """Say whether a column of a log goes 1, 2, 1, 2 or 1, 2, 3, 1, 2, 3, so numbering dice."""
    period = max(column)
    steps = all(b == a % period + 1 for a, b in pairwise(column))
    return period > 1 and len(column) >= 2 * period and steps


def _counts_up(column: list[float | None]) -> bool:
    """Say whether a column of a log counts up from 1, and so numbers the rows or the shooters.

    A longer column may also repeat a number, or start again from 1.
    """
    repeats, restart = len(column) >= _TO_REPEAT, [1] * (len(column) >= _TO_RESTART)
    steps = all(a and b in (a + 1, *[a] * repeats, *restart) for a, b in pairwise(column))
    return len(column) >= _TO_COUNT and column[0] == 1 and steps


def _names_other_columns(title: str, first_row: str, rows: list[LogLine], skips: bool) -> bool:
    """Say whether the line above some rows of numbers is a header over columns that are no dice.

    Such rows, as under `Hand,Result`, must not be read as two faces. `skips` is `--skip-invalid`.
    """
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


def read_plain(reading: Reading) -> tuple[NDArray[np.uint8], list[int]]:
    """Return the rolls of a log with no header, and the numbers of the lines skipped as text."""

    def blame(number: int, problem: object) -> ValueError:
        """Make the error for a bad line. If the log looks tabular, ask for the dice column."""
        is_first = not any(line.has_dice for line in found[: number - 1])
        of_columns = not bracket and (is_first or len(loose_cells(lines[number - 1][:1000])) > 2)
        return (of_columns and unnamed_columns(lines, number)) or at(number, lines, problem)

    # Read each line by itself. Logs repeat a few dozen lines.
    lines, bracket = reading.lines, None
    known: dict[str, LogLine] = {}
    found: list[LogLine] = []
    for text in (unnumbered := _without_numbering(lines)):
        if text not in known:
            try:
                known[text] = read_line(text)
            except BadRow as problem:
                raise blame(len(found) + 1, problem) from None
        found.append(known[text])
    first = next((i for i, line in enumerate(found) if line.has_dice), len(lines))
    if first == len(lines) and (row := first_row_of_words(lines)):
        raise unnamed_columns(lines, row, spaced=True) or at(row, lines, NOT_A_ROLL)

    # In the light of the whole log, decide which lines are titles and which are spoilt rolls.
    bracket = _bracket_of(lines, found) if any("[" in x or "(" in x for x in known) else None
    for i, line in [(i, x) for i, x in enumerate(found) if x.is_text or x.problems]:
        if i and _TOLD.search(lines[i][:1000]) and not line.has_dice:  # line 1 may be a title
            raise at(i + 1, lines, "this tells of a roll; take out the words, and keep the roll")
        if first == len(lines) and line.problems:  # leaving it out would leave nothing
            raise blame(i + 1, line.problems[0])
        is_among_rolls = line.is_text and i > first
        if bracket and not line.has_dice and _is_title_among(bracket, lines[i]):
            found[i] = LogLine(is_text=True)
        elif is_among_rolls and (may_hold_rolls(lines[i]) or len(name_of(lines[i])) < 3):
            found[i] = LogLine(problems=(NOT_A_ROLL,))
    skipped = [i for i, line in enumerate(found) if line.is_text]

    # Gather the rolls, unless the text above them is a header over more than the dice.
    above = [lines[i] for i in skipped if i < first < len(lines) and not bracket]
    which_column = unnamed_columns(lines, first + 1, spaced=True) if above else None
    as_typed = above and not reading.layout and unnumbered is lines
    is_header = as_typed and _names_other_columns(
        above[-1], lines[first], found[first:], reading.skip_invalid
    )
    if which_column and is_header:
        raise which_column
    rolls, layout = rolls_of(found, reading, blame)
    in_columns = above and rolls.ndim == 2 and len(found[first].numbers) in (2, 3)
    if which_column and in_columns and any(map(_counts_in_a_cycle, rolls[:1000].T.tolist())):
        raise which_column

    def alike(line: LogLine) -> bool:
        return any(len(roll) == rolls.ndim for roll in resolved(line, layout).rolls)

    # A title may end in a roll like the others, which must not be dropped in silence.
    unclear = [i for i in skipped if _holds_a_roll(lines[i], alike, bool(bracket))]
    for i in unclear:
        reading.leave_out(i + 1, _MAY_HOLD_A_ROLL)
    return rolls, [i + 1 for i in sorted(set(skipped) - set(unclear))]
