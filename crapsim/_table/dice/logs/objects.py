"""Reading a log of rolls in JSON, such as `[[3, 4], [6, 6]]` or `{"die1": 3, "die2": 4}`."""

import contextlib
import json
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._base.checks import shown
from crapsim._table.dice.logs.cells import BadRow, NoRoll, name_of, pair_in, roll_of, total_in
from crapsim._table.dice.logs.columns import THIRD_DIE, role_of
from crapsim._table.dice.logs.plain import read_line
from crapsim._table.dice.logs.rolls import LogLine, Reading, rolls_of

_OF_ROLLS = ("dice", "faces", "rolls", "throws", "roll", "value", "totals", "history")
_MOST_OBJECTS = 10**7


def as_json(text: str, lines: list[str]) -> Any:
    """Parse a log that is JSON, or has a JSON object on each line. Any other log gives None."""
    if (start := text.lstrip()[:1]) not in ("[", "{"):
        return None
    if text.count("[") + text.count("{") > _MOST_OBJECTS:
        raise ValueError(f"a JSON log may have {_MOST_OBJECTS:,} lists and objects; use CSV")
    try:
        with contextlib.suppress(ValueError):
            return json.loads(text)
        if start == "{":
            return [json.loads(line) for line in lines if line.strip()]
    except ValueError:
        pass
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    if '":' in text:
        raise ValueError("this looks like JSON, but is not valid; is it cut short?")
    return None


def _is_number(value: object) -> bool:
    return type(value) in (int, float) or (isinstance(value, str) and value.isdigit())


def _entries_of_object(item: dict[str, Any], column: str | None) -> Iterator[LogLine]:
    """Yield the rolls in a JSON object, found by its keys, or by the user's key `column`."""
    fields = {name_of(key): value for key, value in item.items() if value is not None}
    dice = [name for name in fields if role_of(name) in ("first", "second")]
    others = (name for name in fields if name not in dice and THIRD_DIE.fullmatch(name))
    if dice[1:] and not column and (third := next(others, None)):
        raise BadRow(f"{', '.join(dice)} and {third} are more than two dice; leave one out")
    # A key for each die, with a list of faces or with one face.
    lists = {role_of(name): x for name, x in fields.items() if isinstance(x, list)}
    if not column and "first" in lists and "second" in lists:
        for faces in zip_longest(lists["first"], lists["second"], fillvalue=""):
            try:
                yield LogLine(rolls=(roll_of(faces),))
            except NoRoll as problem:
                yield LogLine(problems=(str(problem),))
        return
    roles = {role_of(name): str(x) for name, x in fields.items() if not isinstance(x, list)}
    total = None if column else roles.get("total")
    if not column and "first" in roles and "second" in roles:
        yield LogLine(rolls=(roll_of([roles["first"], roles["second"]], total),))
        return
    # One key that has both faces of a roll.
    named = [name for name in ((name_of(column),) if column else _OF_ROLLS) if name in fields]
    nested = [name for name, value in fields.items() if isinstance(value, list | dict)]
    for name in named:
        value = fields[name]
        if total and isinstance(value, list) and len(value) == 2 and all(map(_is_number, value)):
            yield LogLine(rolls=(roll_of(value, total),))
            return
        if isinstance(value, str) and not value.isdigit() and (pair := pair_in(value)):
            yield LogLine(rolls=(roll_of(pair, total),))
            return
    # One key that has many rolls, or else a total, or else the only key with more inside it.
    if wanted := [name for name in named if name in nested or column]:
        is_pair = wanted[0] in ("dice", "faces", "roll")
        for line in _entries(fields[wanted[0]], column):
            yield line._replace(is_list=len(line.numbers) > (2 if is_pair else 1))
    elif total:
        yield LogLine(rolls=(total_in(total),))
    elif len(nested) == 1:
        yield from _entries(fields[nested[0]], column)
    else:
        keys = ", ".join(map(str, item))[:200]
        raise BadRow(f"the keys are {keys}; say which has the dice with --column NAME (column=)")


def _entries(data: Any, column: str | None) -> Iterator[LogLine]:
    """Yield a `LogLine` for each roll or list of numbers in parsed JSON, however it is nested."""
    if isinstance(data, dict):
        yield from _entries_of_object(data, column)
    elif isinstance(data, list) and data and all(map(_is_number, data)):
        yield LogLine(numbers=tuple(map(str, data)), is_list=len(data) > 3)
    elif isinstance(data, list):
        for item in data:
            try:
                yield from _entries(item, column)
            except NoRoll as problem:
                yield LogLine(problems=(str(problem),))
    elif (line := read_line(str(data))).has_dice:
        yield line
    else:
        yield LogLine(problems=(f"{shown(data)} is not a roll",))


def read_json(data: object, reading: Reading) -> NDArray[np.uint8]:
    """Return the rolls in the parsed data of a JSON log. Errors count its entries from 1."""

    def blame(number: int, problem: object) -> ValueError:
        return ValueError(f"entry {number}: {problem}")

    found: list[LogLine] = []
    known: dict[LogLine, LogLine] = {}  # equal entries share one object, to save memory
    try:
        for line in _entries(data, reading.column):
            found.append(known.setdefault(line, line))
    except (BadRow, RecursionError) as problem:
        raise blame(len(found) + 1, problem) from None
    if len(found) == 1 and len(found[0].numbers) > 2:  # a lone [3, 4, 7] is no roll with its total
        found = [found[0]._replace(is_list=True)]
    return rolls_of(found, reading, blame)[0]
