"""From the lines of a log to one array of rolls."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._api.logs.cells import HALF_EMPTY, BadRow
from crapsim._api.logs.invalid import Blame, Invalid
from crapsim._api.logs.layout import MAY_BE_TOTALS, choose_layout, faces_in, resolved
from crapsim._api.logs.lines import LogLine
from crapsim._table.dice.streams import Faces


class Rolls(NamedTuple):
    rolls: NDArray[np.uint8]
    layout: str


def collected(
    rows: Iterable[tuple[int, tuple[Faces, ...]]], blame: Blame, invalid: Invalid
) -> NDArray[np.uint8]:
    """Join rolls, which must be all faces or all totals."""
    values, known = bytearray(), dict[int, tuple[tuple[Faces, ...], bytes]]()
    first_line: dict[int, int] = {}  # by a roll's length
    totals_ahead = with_rolls = 0  # in lines
    for line, rolls in rows:
        if id(rolls) not in known:
            known[id(rolls)] = rolls, bytes(chain.from_iterable(rolls))
            for length in set(map(len, rolls)):
                first_line.setdefault(length, line)
        values += known[id(rolls)][1]
        totals_ahead += 3 - 2 * len(rolls[0]) if rolls else 0
        with_rolls += bool(rolls)
    if not values:
        raise ValueError("no rolls found; write one roll a row, as two faces (3,4) or a total (7)")
    invalid.check_are_few(with_rolls, blame)
    if len(first_line) > 1:
        if totals_ahead > 0:
            raise blame(first_line[2], "two faces, where the other rolls are totals")
        raise blame(first_line[1], "a total, where the other rolls have two faces")
    return np.frombuffer(values, np.uint8).reshape((-1, 2) if 2 in first_line else -1)


def rolls_of(found: list[LogLine], layout: str | None, blame: Blame, invalid: Invalid) -> Rolls:
    """Read lines that are numbered from 1. Equal lines are mostly one object."""
    distinct = {id(line): line for line in found}
    times = Counter(map(id, found))
    numbered: Counter[LogLine] = Counter()
    for key, line in distinct.items():
        numbered.update({line: times[key]} if line.numbers else {})
    line = next(iter(numbered), LogLine())
    try:
        layout = choose_layout(numbered, layout)
        in_turn = all(len(each.numbers) == 1 for each in numbered)
        lengths = {len(each.numbers) for each in numbered if each.is_list}
        if invalid.takes_odd_face and lengths != {3}:  # which would be rolls of three dice
            in_turn |= any(length % 2 for length in lengths)
        if layout == "faces" and in_turn and numbered:
            return Rolls(faces_in_turn(found, blame, invalid), layout)
        read = {}
        for key, line in distinct.items():
            read[key] = resolved(line, layout)
    except BadRow as problem:
        raise blame(found.index(line) + 1, problem) from None
    padded = [key for key, line in distinct.items() if line.is_padded and layout != "totals"]
    rolls = [roll for line in read.values() for roll in line.rolls] if padded else []
    if any(len(roll) == 2 for roll in rolls):
        read |= dict.fromkeys(padded, LogLine(problems=(HALF_EMPTY,)))
    elif padded and all(total <= 6 for (total,) in rolls):
        # A spreadsheet pads totals with empty cells; but up to 6 they may be lone faces.
        raise blame(found.index(distinct[padded[0]]) + 1, HALF_EMPTY)
    wrong = {key: line.problems for key, line in read.items() if line.problems}
    unclear = [key for key, problems in wrong.items() if MAY_BE_TOTALS in problems[0]]
    # If most rows fail in this way, it is the layout that is wrong.
    if sum(times[key] for key in unclear) > sum(times[key] for key in read if read[key].rolls):
        raise blame(found.index(distinct[unclear[0]]) + 1, wrong[unclear[0]][0])
    for number, line in enumerate(found if wrong else (), 1):
        for each in wrong.get(id(line), ()):
            invalid.note(number, each, blame)
    rows = enumerate((read[id(line)].rolls for line in found), 1)
    return Rolls(collected(rows, blame, invalid), layout)


def faces_in_turn(found: list[LogLine], blame: Blame, invalid: Invalid) -> NDArray[np.uint8]:
    faces, last = [], 0
    for number, line in enumerate(found, 1):
        try:
            if line.rolls:
                raise BadRow("a whole roll, where the other lines have one face")
            faces += faces_in(line)
        except BadRow as problem:
            raise blame(number, problem) from None
        last = number if line.numbers else last
    if len(faces) % 2:
        if not (invalid.takes_odd_face and faces[1:]):
            raise blame(last, "the last face has no partner")
        invalid.odd_face = faces.pop()
    return np.array(faces, np.uint8).reshape(-1, 2)
