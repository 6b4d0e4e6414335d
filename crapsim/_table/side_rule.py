"""Asks a side bet's rule about each roll, in each memory that it can come to."""

from collections.abc import Callable, Hashable
from fractions import Fraction
from typing import Any, NamedTuple

from crapsim._base.purity import Watch
from crapsim._base.usercode import blame, source_file
from crapsim._table.dice.model import BOX_NUMBERS, WAYS
from crapsim._table.endings import Ending, Throw, paying
from crapsim._table.memory import freeze
from crapsim._table.rule_text import read_pay

MAX_MEMORIES = 50_000

TOO_MANY_MEMORIES = (
    f"its roll.memory takes over {MAX_MEMORIES:,} values, or has no bound. Stop each count where "
    "it no longer matters, as in min(count + 1, 4), and keep counts or sets in place of a history"
)

_SMALL, _TALL = (2, 3, 4, 5, 6), (8, 9, 10, 11, 12)
_REPEATER_PAYS = {1: 39, 2: 49, 3: 64, 4: 79, 5: 89}  # by the ways to roll the number

Pay = Fraction | float | None
Memory = dict[Any, Any]


class SideRoll:
    """What a side bet's rule is told of a roll. It notes what the rule reads."""

    __slots__ = ("_point", "_read", "_throw", "memory", "total")

    def __init__(self, point: int, throw: Throw, memory: Memory, read: set[str]) -> None:
        self._point, self._throw, self._read = point, throw, read
        self.total, self.memory = throw.total, memory

    @property
    def point(self) -> int | None:
        self._read.add("point")
        return self._point or None

    @property
    def dice(self) -> tuple[int, int]:
        self._read.add("dice")
        if not self._throw.low:
            raise ValueError("roll.dice needs the faces of the dice, and these rolls are totals")
        return self._throw.low, self._throw.high


class SideRule:
    """A rule, with its errors explained. Only a user's has a `watch`."""

    def __init__(self, name: str, function: Callable[..., Pay], watch: Watch | None = None) -> None:
        self.name, self.watch, self._function = name, watch, function
        self.read: set[str] = set()
        self._endings: dict[tuple[type, object], Ending] = {}

    def ask(self, memory: Memory, point: int, throw: Throw) -> Ending | Memory:
        """Return how the bet ends, or else its next memory."""
        roll = SideRoll(point, throw, memory, self.read)
        try:
            pay = self._function(roll)
            if pay is None:
                return dict(roll.memory)
            if not isinstance(pay, Hashable) or (type(pay), pay) not in self._endings:
                self._endings[type(pay), pay] = paying(read_pay("what it returns", pay, -1))
            return self._endings[type(pay), pay]
        except (Exception, SystemExit) as error:
            raise self._error(error) from error

    def frozen(self, memory: Memory) -> Hashable:
        try:
            return freeze(memory, "roll.memory")
        except ValueError as error:
            raise self._error(error) from None

    def _error(self, error: BaseException) -> ValueError:
        return ValueError(f"side bet {self.name}{blame(error, source_file(self._function))}")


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
