"""Side bets' rules: what a rule sees of a roll, how it is called, and the built-in ones.

A rule is a function of a roll. It returns None while the bet is undecided, and then the pay. A
built-in bet is written as a user's is, and has a row in `BUILT_IN`. `side_table.py` turns any rule
into the table that is played.
"""

from collections.abc import Callable, Hashable
from fractions import Fraction
from typing import Any, NamedTuple

from crapsim._base.purity import Watch
from crapsim._base.usercode import blame, source_file
from crapsim._table.dice.model import BOX_NUMBERS, WAYS
from crapsim._table.endings import Ending, Throw, paying
from crapsim._table.memory import freeze
from crapsim._table.rule_text import read_pay

MAX_MEMORIES = 50_000  # the most values of `roll.memory` that one bet's table holds

TOO_MANY_MEMORIES = (
    f"its roll.memory takes over {MAX_MEMORIES:,} values, or has no bound. Stop each count where "
    "it no longer matters, as in min(count + 1, 4), and keep counts or sets in place of a history"
)

_SMALL, _TALL = (2, 3, 4, 5, 6), (8, 9, 10, 11, 12)
_REPEATER_PAYS = {1: 39, 2: 49, 3: 64, 4: 79, 5: 89}  # by the ways to roll the number

Pay = Fraction | float | None
Memory = dict[Any, Any]


class SideRoll:
    """The argument of the function that decides a side bet: a roll's total, dice and point.

    `memory` is a dict that the function keeps between rolls. Any use of the dice or the point is
    noted in `read`, so that the bet's lookup table can leave out whichever is never used.
    """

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
    """Calls a side bet's rule, checks what it returns, and names the bet and line in any error.

    `watch` notices a user's rule that changes something outside itself. A built-in rule has none.
    """

    def __init__(self, name: str, function: Callable[..., Pay], watch: Watch | None = None) -> None:
        self.name, self.watch, self._function = name, watch, function
        self.read: set[str] = set()
        self._endings: dict[tuple[type, object], Ending] = {}

    def ask(self, memory: Memory, point: int, throw: Throw) -> Ending | Memory:
        """Call the side bet's function on one roll, and return the bet's result if decided.

        If the bet stays up, return the dict of values that the function keeps for the next roll.
        """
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
        """Return a hashable copy of the dict that a side bet keeps between rolls.

        If a value cannot be kept, the error names the bet.
        """
        try:
            return freeze(memory, "roll.memory")
        except ValueError as error:
            raise self._error(error) from None

    def _error(self, error: BaseException) -> ValueError:
        return ValueError(f"side bet {self.name}{blame(error, source_file(self._function))}")


def _marked(roll: SideRoll, counts: bool) -> int:
    """Add a roll's total, if it `counts`, to those a side bet has collected; return how many."""
    marks = roll.memory["marks"] = roll.memory.get("marks", 0) | counts << roll.total
    return int(marks).bit_count()


def _fire(three: Pay, four: Pay, five: Pay, six: Pay, roll: SideRoll) -> Pay:
    """Decide a Fire bet, which pays by the different points that one shooter makes."""
    made = _marked(roll, roll.total == roll.point and roll.total in BOX_NUMBERS)
    if made == len(BOX_NUMBERS) or (roll.point and roll.total == 7):
        return {3: three, 4: four, 5: five, 6: six}.get(made) or -1
    return None


def _collect(numbers: tuple[int, ...]) -> Callable[[Pay, SideRoll], Pay]:
    """Make the rule of Small, Tall or All, which wins if each of some totals comes before a 7."""

    def rule(pay: Pay, roll: SideRoll) -> Pay:
        if _marked(roll, roll.total in numbers) == len(numbers):
            return pay
        return -1 if roll.total == 7 else None

    return rule


def _repeater(number: int, roll: SideRoll) -> Pay:
    """Decide a Repeater bet, which wins if its number comes often enough before a 7."""
    count = roll.memory["count"] = roll.memory.get("count", 0) + (roll.total == number)
    if count > WAYS[number]:
        return _REPEATER_PAYS[WAYS[number]]
    return -1 if roll.total == 7 else None


class BuiltIn(NamedTuple):
    """A built-in side bet: its rule, when it may go up, its pays and the numbers that it can be on.

    `pays` names house rules. `rule` is called with the bet's number if it has one, then the values
    of those house rules, and then the roll.
    """

    rule: Callable[..., Pay]
    opens: str
    pays: tuple[str, ...] = ()
    numbers: tuple[int, ...] = ()


# `exact.edges` lists the side bets in this order.
BUILT_IN = {
    "fire": BuiltIn(_fire, "new-shooter", ("fire_3", "fire_4", "fire_5", "fire_6")),
    "small": BuiltIn(_collect(_SMALL), "after-seven", ("small",)),
    "tall": BuiltIn(_collect(_TALL), "after-seven", ("tall",)),
    "all": BuiltIn(_collect(_SMALL + _TALL), "after-seven", ("all",)),
    "repeater": BuiltIn(_repeater, "after-seven", numbers=_SMALL + _TALL),
}
