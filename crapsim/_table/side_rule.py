"""Asks a side bet's rule about each roll, in each memory that it can come to."""

from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from fractions import Fraction
from functools import partial
from operator import is_
from typing import Any, NamedTuple, NoReturn

from crapsim._base.money import NEVER
from crapsim._base.purity import ERRATIC, Watch
from crapsim._base.tracking import AtLeast, Cap, Untracked
from crapsim._base.usercode import blame, source_file
from crapsim._table.dice.model import FAIR, next_point
from crapsim._table.endings import Ending, Throw, paying, read_pay, throw_of
from crapsim._table.memory import freeze, thaw

MAX_MEMORIES = 50_000
UNLISTED = -1  # the number of any memory beyond those

_MEMORIES_IF_CUT = 5000  # listed of a rule that has too many, since no more would hold them all
_MAX_DEPTH = 1000  # changes of memory in a row
_MAX_ITEMS = 100  # in one memory, at any depth
_MAX_RAISES = 20  # of one count's cap, after which it has none
_MAX_WASTED_ROWS = 200_000  # in tries that had to start again, after which no count has a cap
_ASKED_AGAIN = 1000

TOO_MANY_MEMORIES = (
    f"its roll.memory takes over {MAX_MEMORIES:,} values, or has no bound. Stop each count where "
    "it no longer matters, as in min(count + 1, 4), and keep counts or sets in place of a history"
)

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


Rule = Callable[[SideRoll], Pay]


class SideRule:
    """A rule, with its errors explained. Only a user's has a `watch`."""

    def __init__(self, name: str, function: Rule, watch: Watch | None = None) -> None:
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


def _copied(value: Any, change: Callable[[Any], Any]) -> Any:
    """Copy a remembered value, with each whole number in it changed."""
    cls = type(value)
    if cls is int or cls is AtLeast:
        return change(value)
    if cls is dict:
        return {key: _copied(x, change) for key, x in value.items()}
    if cls is list or issubclass(cls, tuple):
        return getattr(cls, "_make", cls)([_copied(x, change) for x in value])
    return value.copy() if cls is set else value


class _Place(NamedTuple):
    marks: int
    point: int


class Answers:
    """What each throw does to a bet, by the number of its memory and the point.

    A count that a user's rule only adds to and compares stops at a cap, so that it needs few
    memories. The asking starts again whenever the rule reads more of a roll or of a count. If
    there are too many memories all the same, only the first are listed, and the table `is_cut`.
    """

    def __init__(self, rule: SideRule, opens: str, points: tuple[int, ...]) -> None:
        self._rule, self._opens, self._points = rule, opens, points
        self._caps: dict[object, int] = {}  # by the key in the memory
        self._first_cap = 1 if rule.watch and not rule.watch.asks_for_types else NEVER
        self._raises, self._wasted, self._is_last_try = Counter[object](), 0, False
        while not self._ask_about_all():
            self._wasted += len(self.rows)
            self._is_last_try |= self.is_cut
            # Beyond a cut table the rule itself plays, and it needs the real counts.
            if self._is_last_try or self._wasted > _MAX_WASTED_ROWS:
                self._caps, self._first_cap = {}, NEVER

    def _retrace(self, cap: Cap) -> NoReturn:
        self._raises[cap.counter] += 1
        is_useful = cap.most < _MAX_DEPTH and self._raises[cap.counter] <= _MAX_RAISES
        self._caps[cap.counter] = cap.most if is_useful else NEVER
        self._is_stale = True  # in case the rule catches everything
        raise Untracked

    def _widened(self, key: object, count: int) -> object:
        if count < self._caps.get(key, self._first_cap):
            return count
        return AtLeast(Cap(key, count), self._retrace)

    def _capped(self, key: object, count: int) -> int:
        cap = self._caps.get(key, self._first_cap)
        return cap if count >= cap and cap != NEVER else count

    def _with(self, change: Callable[[object, int], object], memory: Memory) -> Memory:
        if self._first_cap == NEVER:
            return {key: _copied(x, int) for key, x in memory.items()}
        return {key: _copied(x, partial(change, key)) for key, x in memory.items()}

    def _number_of(self, memory: Memory, depth: int) -> int:
        numbers = self._numbers
        with suppress(RecursionError):  # a list that holds itself, which `frozen` refuses
            memory = self._with(self._capped, memory)
        if (text := repr(memory)) not in numbers:  # which is quicker than freezing it
            frozen = self._rule.frozen(memory)
            most = min(MAX_MEMORIES, _MEMORIES_IF_CUT) if self._is_last_try else MAX_MEMORIES
            is_small = depth < _MAX_DEPTH and text.count(",") < _MAX_ITEMS
            if frozen not in numbers and len(self.memories) < most and is_small:
                numbers[frozen] = len(self.memories)
                self.memories.append(frozen)
                self._depths.append(depth)
            numbers[text] = numbers.get(frozen, UNLISTED)
            self.is_cut |= frozen not in numbers
        return numbers[text]

    def _row(self, place: _Place) -> list[int | Ending]:
        plain, row = thaw(self.memories[place.marks]), list[int | Ending]()
        before = self._with(self._widened, plain)
        is_flat = all(type(x) in (int, bool, float, str, type(None)) for x in plain.values())
        for throw in self.throws:
            memory = before.copy() if is_flat else self._with(self._widened, plain)
            after = self._rule.ask(memory, place.point, throw)
            if isinstance(after, Ending):
                row.append(after)
            elif list(after) == list(before) and all(map(is_, after.values(), before.values())):
                row.append(place.marks)
            else:
                row.append(self._number_of(after, self._depths[place.marks] + 1))
        return row

    def _ask_about_all(self) -> bool:
        """Fill `rows`, or return False if that must start again."""
        rule, known = self._rule, len(self._rule.read)
        self.reads_point, self.reads_dice = "point" in rule.read, "dice" in rule.read
        self.throws = [throw_of(faces) for faces in FAIR.kinds(0, self.reads_dice)]
        self.memories: list[Hashable] = [()]
        self._numbers: dict[Hashable, int] = {(): 0}
        self._depths, self.is_cut, self._is_stale = [0], False, False
        starts = (0, *self._points) if self.reads_point and self._opens == "any" else (0,)
        self.rows: dict[_Place, list[int | Ending]] = {_Place(0, point): [] for point in starts}
        waiting = list(self.rows)
        for place in waiting:  # the list grows as memories are found
            try:
                self.rows[place] = row = self._row(place)
            except (Untracked, ValueError):
                if not self._is_stale:
                    raise
            if rule.watch:
                rule.watch.check()
            if self._is_stale or len(rule.read) > known or (self.is_cut and not self._is_last_try):
                return False
            for throw, marks in zip(self.throws, row, strict=True):
                if type(marks) is int and marks != UNLISTED:
                    point = self.reads_point * next_point(self._points, place.point, throw.total)
                    if (marks, point) not in self.rows:
                        waiting.append(after := _Place(marks, point))
                        self.rows[after] = []
        if rule.watch:
            self._check_purity(rule.watch, waiting[: _ASKED_AGAIN // len(self.throws)])
        return True

    def _check_purity(self, watch: Watch, places: list[_Place]) -> None:
        for place in reversed(places):
            try:
                if self._row(place) != self.rows[place]:
                    raise Untracked
            except Untracked:
                raise watch.impure(ERRATIC) from None
            watch.check()
        watch.check(thoroughly=True)
