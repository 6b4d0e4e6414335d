"""What each line of a log holds, when there is no header to say."""

import re
from typing import NamedTuple

from crapsim._table.dice.logs.cells import (
    BLANK,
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
    called_total,
    loose_cells,
    name_of,
    roll_of,
    value_of,
)
from crapsim._table.dice.streams import Faces

_DAY = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d{3,6})?)?(\s*[ap]m)?z?"
WHEN = re.compile(rf"(?i)[\s\[{QUOTES}]*(({_DAY})([ t]+{_CLOCK})?|{_CLOCK})(?!\d)[-\s,;:|\]\"]*")
_NAMED_DICE = re.compile(
    r"(?i)\b(?:die|dice|d) ?1 ?[:=] *(\S+?)[\s,;]+(?:die|dice|d) ?2 ?[:=] *([^\s,;]+)"
    r"(?:[\s,;]+(?:total|sum) ?[:=] *([^\s,;]+))?"
)
_LABEL = re.compile(r"\s*([^\W\d][^:,;\t]{0,60}):")
_OF_ONE_ROLL = re.compile(r"(roll|throw|rolled|dice)\d*")
NO_SHOOTER = re.compile(
    r"date|day|time|table|casino|bankroll|buyin|stakes?|limits?|odds|page|.*set"
)
_ONE_DIE = re.compile(r"(die|dice|d)[12ab]|(red|blue|white|left|right|first|second)(die)?")
PARTS = "session|shooter|hand|day|evening|night|table|game|round|trip|page|part|week"
_HEADING = re.compile(rf"(?i)\W*({PARTS})\W*(no\W*)?\w+\W*")
_SIGN = r"[-+/&x\u2013\u2014]"
_EXPLICIT_PAIR = rf"(?<![\w.])[0-6] ?{_SIGN} ?[0-6](?![\w.])|[(\[] *[0-6][, ]+[0-6] *[)\]]"
_ITEM = re.compile(rf"{_EXPLICIT_PAIR}|(?:hard|easy) \w+|[^\s,;|()\[\]{{}}{QUOTES}]+")
_REMARKS = {"point", "made", "win", "winner", "lose", "craps"}
_NUMBERED = re.compile(r"\s*(\d{1,9})(?:([.:)])(?:\s+|$)|\s*[,;\t ]\s*(?=\S))")
_SURE_COUNT = 7
_FULL_STOP = re.compile(r"(?<=[\w\])])\.\s*$")
_STOP_AFTER_EACH = re.compile(r"\s*\d\d\.(\s+\d\d\.)+\s*")  # with one digit, it may number the row
_GLYPHS = {0x267F + face: f" {face} " for face in range(1, 7)}


class LogLine(NamedTuple):
    """What a line holds. A line with none of these is blank."""

    rolls: tuple[Faces, ...] = ()  # that can be read in one way only
    numbers: tuple[str, ...] = ()  # which may be totals or faces
    is_list: bool = False  # whether the numbers are labelled, bracketed or many
    is_padded: bool = False  # with empty cells
    is_text: bool = False
    problems: tuple[str, ...] = ()  # one for each entry that is no roll


def may_hold_rolls(text: str) -> bool:
    """Say whether a line that is skipped has a number in it that could be a roll."""
    if _HEADING.fullmatch(text):
        return False
    words = re.findall(r"\d+|[a-z]+", WHEN.sub("", text.lower()[:10_000]))
    return any(word in SPOKEN or re.fullmatch("0?([1-9]|1[0-2]|[1-6]{2})", word) for word in words)


def _item(item: str) -> Faces | str | None:
    """Read a roll, a number, or nothing for a remark."""
    if item in _REMARKS:
        return None
    if value_of(item) is not None:
        return item
    if re.fullmatch(_EXPLICIT_PAIR, item):
        return roll_of(re.findall(r"\d", item), None)
    kind, _, word = item.partition(" ")
    if total := called_total(f"{kind} {SPOKEN.get(word, word)}".strip()):
        return (total,)
    raise NoRoll(NOT_A_ROLL)


def _without_repeats(text: str) -> str:
    """Drop what only says a roll again, as in `yo 11`, `7 out` and `2+3=5`."""

    def checked(found: re.Match[str]) -> str:
        return "{}-{}".format(*roll_of([found["a"], found["b"]], found["total"]))

    if re.search(r"[a-z]", text):
        text = re.sub(r"\b(snake|ace)[ -](eyes|deuce)", r"\1\2", text)
        text = re.sub(r"(?:\b(7|seven)|(\d ?[-+/] ?\d))[-,;\s]*out\b", r"\1\2", text)
        for name, total in NICKNAMES.items():
            same = "|".join(
                [str(total), *(word for word in SPOKEN if SPOKEN[word] == total and word != name)]
            )
            text = (
                re.sub(rf"\b({name} (?:{same})|(?:{same}) {name})\b", name, text)
                if name in text
                else text
            )
    if "=" in text or "(" in text:
        text = re.sub(rf"\b(?P<a>\d) ?{_SIGN} ?(?P<b>\d) *= *(?P<total>\d+)", checked, text)
        text = re.sub(r"(?<![-+/\w])(?P<total>\d+) *\((?P<a>\d)[-+/, ]+(?P<b>\d)\)", checked, text)
        if re.search(r"\S *\(\d+\)", text):
            raise BadRow("a number in brackets may be a count and not a roll; remove it")
    return text


def _mostly_rolls(text: str) -> LogLine:
    """Read a list that may have some entries that are no roll."""
    good, problems = [], []
    for word in _ITEM.findall(_without_repeats(text.lower())):
        try:
            good += [word] if _item(word) else []
        except NoRoll as problem:
            problems.append(str(problem))
    # Fewer entries could be one row with a face missing, and no list of rolls.
    is_list = len(good) > 2 or "[" in text or (len(good) == 2 and not any(map(value_of, good)))
    if not problems or not is_list or len(problems) >= len(good):
        return _listed(text)
    return _listed(" ".join(good))._replace(problems=tuple(problems))


def _listed(text: str) -> LogLine:
    if re.search(r"\d-\d+-\d", text) and not re.search(r"[\s,;]", text.strip()):
        text = text.replace("-", " ")
    words = _ITEM.findall(_without_repeats(text.lower()))
    known = {word: _item(word) for word in set(words)}
    items = [item for item in map(known.get, words) if item]
    if not items:
        raise NoRoll(NOT_A_ROLL)
    if all(isinstance(item, str | None) for item in known.values()):
        return LogLine(numbers=tuple(items), is_list=True)  # type: ignore[arg-type]
    pairs = any(isinstance(item, tuple) and len(item) == 2 for item in known.values())
    if pairs and len(items) == 2 and isinstance(items[0], tuple) and isinstance(items[1], str):
        return LogLine(rolls=(roll_of(list(map(str, items[0])), items[1]),))
    return LogLine(rolls=tuple(roll_of([], x) if isinstance(x, str) else x for x in items))


def _row(text: str) -> LogLine | None:
    """Read up to three numbers."""
    cells = loose_cells(text) if len(text) < 1000 else []
    filled = ",".join(cells).strip(",").split(",")
    if len(filled) > 3 or any(cell and value_of(cell) is None for cell in filled) or not cells:
        return None
    if len(filled) == 1 < len(cells) == 2 and not cells[0]:
        raise NoRoll(HALF_EMPTY)
    if len(filled) == 2 and re.search(_SIGN, text):
        return LogLine(rolls=(roll_of(filled, None),))
    return LogLine(numbers=tuple(filled), is_padded=len(filled) == 1 < len(cells))


def _labelled(label: str, rest: str) -> LogLine:
    name = name_of(label)
    if NO_SHOOTER.fullmatch(name) or not rest.strip():
        return LogLine(is_text=True)
    if _ONE_DIE.fullmatch(name) and len(re.findall(r"\d", rest)) > 1:
        raise BadRow("this line has one die's faces; write the two faces of a roll together")
    try:
        line = _listed(rest)
    except BadRow:
        many = len(re.findall(r"\b([2-9]|1[0-2]|out)\b", rest)) > (2 if "out" in rest else 3)
        if many or re.fullmatch(r"(roll|throw)\d+", name):
            return _mostly_rolls(rest)
        return LogLine(is_text=True)
    if _OF_ONE_ROLL.fullmatch(name) and (name != "dice" or len(line.numbers) != 1):
        return line._replace(is_list=len(line.numbers) > 3)
    is_summary = name in SUMMARIES and len(line.numbers) < 3
    return LogLine(is_text=True) if is_summary or len(line.numbers) == 1 else line


def read_line(line: str) -> LogLine:
    try:
        return _read_line(line)
    except NoRoll as problem:
        return LogLine(problems=(str(problem),))


def _read_line(line: str) -> LogLine:
    if BLANK.fullmatch(line):
        return LogLine()
    if found := _NAMED_DICE.findall(
        re.sub(f"[{QUOTES}]", "", line) if ":" in line or "=" in line else ""
    ):
        return LogLine(rolls=tuple(roll_of([a, b], total) for a, b, total in found))
    text = _FULL_STOP.sub("", line).translate(_GLYPHS)
    text = text.replace(".", " ") if _STOP_AFTER_EACH.fullmatch(line) else text
    if when := WHEN.match(text):
        text = text[when.end() :]
    if label := _LABEL.match(text):
        return _labelled(label[1], text[label.end() :].partition("#")[0])
    if STARTS_AS_DATA.match(text) and not re.search(r"\d *\(", text) and (row := _row(text)):
        return row
    try:
        return _listed(text.partition("#")[0] or text)
    except BadRow:
        starts_as_list = re.match(r"[\s\[({]+\d", text) or len(re.findall(r"\d+", text)) > 6
        if STARTS_AS_DATA.match(text) or SPOILT_ROLL.fullmatch(text.strip()) or starts_as_list:
            return _mostly_rolls(text.partition("#")[0] or text)
    return LogLine(is_text=True)


def without_numbering(lines: list[str]) -> list[str]:
    """Take off the numbers of rows that are counted 1, 2, 3 and so on."""
    from_pandas = bool(re.fullmatch(r",0(,1)?", lines[0].strip()))
    rows = (i for i, line in enumerate(lines) if re.match(r"\s*\d", line))
    rest: dict[int, str] = {0: ""} if from_pandas else {}
    first, marked, count = None, True, 0
    for count, index in enumerate(rows, 1):
        found = _NUMBERED.match(lines[index])
        first = int(found[1]) if found and first is None else first
        if not found or first not in (0, 1) or int(found[1]) != first + count - 1:
            return lines
        rest[index], marked = lines[index][found.end() :], marked and bool(found[2])
    # Up to 6, a bare number may be a face.
    sure = from_pandas or (marked and count > 1) or (first or 0) + count > _SURE_COUNT
    return [rest.get(i, line) for i, line in enumerate(lines)] if sure else lines
