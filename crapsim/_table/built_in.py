"""The built-in side bets. Each is a rule such as a user writes, and a row at the end."""

from collections.abc import Callable
from typing import NamedTuple

from crapsim._table.dice.model import BOX_NUMBERS, WAYS
from crapsim._table.side_rule import Pay, SideRoll

_SMALL, _TALL = (2, 3, 4, 5, 6), (8, 9, 10, 11, 12)
_REPEATER_PAYS = {1: 39, 2: 49, 3: 64, 4: 79, 5: 89}  # by the ways to roll the number


def _marked(roll: SideRoll, counts: bool) -> int:
    """Mark the total if it counts, and return how many different totals are marked."""
    marks = roll.memory["marks"] = roll.memory.get("marks", 0) | counts << roll.total
    return int(marks).bit_count()


def _fire(three: Pay, four: Pay, five: Pay, six: Pay, roll: SideRoll) -> Pay:
    made = _marked(roll, roll.total == roll.point and roll.total in BOX_NUMBERS)
    if made == len(BOX_NUMBERS) or (roll.point and roll.total == 7):
        return {3: three, 4: four, 5: five, 6: six}.get(made) or -1
    return None


def _collect(numbers: tuple[int, ...]) -> Callable[[Pay, SideRoll], Pay]:
    def rule(pay: Pay, roll: SideRoll) -> Pay:
        if _marked(roll, roll.total in numbers) == len(numbers):
            return pay
        return -1 if roll.total == 7 else None

    return rule


def _repeater(number: int, roll: SideRoll) -> Pay:
    count = roll.memory["count"] = roll.memory.get("count", 0) + (roll.total == number)
    if count > WAYS[number]:
        return _REPEATER_PAYS[WAYS[number]]
    return -1 if roll.total == 7 else None


class BuiltIn(NamedTuple):
    """`rule` is given the bet's number if it has one, then the house rules named, then the roll."""

    rule: Callable[..., Pay]
    opens: str
    pays: tuple[str, ...] = ()
    numbers: tuple[int, ...] = ()


# `exact.edges` lists them in this order, so a new one goes last.
BUILT_IN = {
    "fire": BuiltIn(_fire, "new-shooter", ("fire_3", "fire_4", "fire_5", "fire_6")),
    "small": BuiltIn(_collect(_SMALL), "after-seven", ("small",)),
    "tall": BuiltIn(_collect(_TALL), "after-seven", ("tall",)),
    "all": BuiltIn(_collect(_SMALL + _TALL), "after-seven", ("all",)),
    "repeater": BuiltIn(_repeater, "after-seven", numbers=_SMALL + _TALL),
}
