"""A side bet's rule as a table, which is what every engine and solver plays.

The rule is asked about each roll, in each memory that it can come to. The memories are then
numbered, and that number is the `marks` of a bet on the layout.
"""

import hashlib
from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.purity import ERRATIC, Watch
from crapsim._base.usercode import source_file
from crapsim._base.userfiles import blame
from crapsim._table.dice.model import FAIR, next_point
from crapsim._table.endings import Ending, Throw, paying, read_pay, throw_of
from crapsim._table.memory import Frozen, freeze, thaw

MAX_MEMORIES, MAX_PAYS = 25_000, 200
MAX_UNLISTED_ROLLS = 10_000
UNLISTED = -1  # in `steps`; lower numbers are endings

_MAX_DEPTH = 1000  # changes of memory in a row
_ASKED_AGAIN = 1000
_TOTALS = 13

Pay = Fraction | float | None


class SideRoll:
    """What a side bet's rule is told of a roll. It notes what the rule reads."""

    __slots__ = ("_point", "_read", "_throw", "memory", "total")

    def __init__(self, point: int, throw: Throw, memory: dict[Any, Any], read: set[str]) -> None:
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


class Unlisted(NamedTuple):
    """The marks of a bet whose memory is beyond its table. The rule itself then plays it."""

    memory: Hashable
    rolls: int


class _Question(NamedTuple):
    marks: int
    point: int
    throw: Throw


def _merged(steps: NDArray[np.int64]) -> NDArray[np.int64]:
    """Give one row to the memories that no rolls can tell apart. The first stays first."""
    groups, count = np.zeros(len(steps), np.int64), 1
    while True:
        rows = np.where(steps < 0, steps, groups[steps.clip(0)])
        numbers: dict[bytes, int] = {}
        found = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in rows])
        if len(numbers) == count:
            return rows[np.unique(groups, return_index=True)[1]]
        groups, count = found, len(numbers)


class SideTable:
    """`steps` has a row for each memory, and a column for each kind of roll that matters."""

    def __init__(
        self, name: str, rule: Rule, opens: str, points: tuple[int, ...], watch: Watch | None = None
    ) -> None:
        self.name, self.opens, self.watch = name, opens, watch
        self._rule, self._points, self._read = rule, points, set[str]()
        self._endings_by_pay: dict[tuple[type, object], Ending] = {}
        while (answers := self._ask_about_all()) is None:
            pass  # the rule has read more of a roll, so there is more to ask
        self._lay_out(answers)
        if len(self.endings) > MAX_PAYS:
            raise ValueError(f"side bet {name} has more than {MAX_PAYS} different pays; cap them")
        if not self.endings:
            raise ValueError(f"side bet {name} can never be decided: its rule never returns a pay")

    def _ask(self, memory: dict[Any, Any], point: int, throw: Throw) -> Ending | dict[Any, Any]:
        """Return how the bet ends, or else its next memory."""
        roll = SideRoll(point, throw, memory, self._read)
        try:
            pay = self._rule(roll)
            if pay is None:
                return dict(roll.memory)
            if not isinstance(pay, Hashable) or (type(pay), pay) not in self._endings_by_pay:
                self._endings_by_pay[type(pay), pay] = paying(read_pay("what it returns", pay, -1))
            return self._endings_by_pay[type(pay), pay]
        except (Exception, SystemExit) as error:
            raise self._error(error) from error

    def _error(self, error: BaseException) -> ValueError:
        return ValueError(f"side bet {self.name}{blame(error, source_file(self._rule))}")

    def _frozen(self, memory: dict[Any, Any]) -> Hashable:
        try:
            return freeze(memory, "roll.memory")
        except ValueError as error:
            raise self._error(error) from None

    def _ask_about_all(self) -> dict[tuple[int, int], list[int | Ending]] | None:
        """Return what each roll does, by marks and point."""
        self.reads_point, self.reads_dice = "point" in self._read, "dice" in self._read
        self._throws = [throw_of(faces) for faces in FAIR.kinds(0, self.reads_dice)]
        self._memories: list[Any] = [()]
        known, depths = len(self._read), [0]
        numbers: dict[Hashable, int] = {(): 0}  # by a memory, and by its repr, which is quicker
        starts = (0, *self._points) if self.reads_point and self.opens == "any" else (0,)
        answers: dict[tuple[int, int], list[int | Ending]] = {(0, point): [] for point in starts}
        waiting, asked = list(answers), list[tuple[_Question, object]]()

        def number_of(memory: dict[Any, Any], depth: int) -> int:
            if (text := repr(memory)) not in numbers:
                frozen = self._frozen(memory)
                if frozen not in numbers and len(depths) < MAX_MEMORIES and depth < _MAX_DEPTH:
                    numbers[frozen] = len(depths)
                    self._memories.append(frozen)
                    depths.append(depth)
                numbers[text] = numbers.get(frozen, UNLISTED)
            return numbers[text]

        for marks, point in waiting:  # the list grows as memories are found
            memory, row = thaw(frozen := self._memories[marks]), answers[marks, point]
            is_flat = not any(isinstance(value, Frozen | tuple) for _, value, _ in frozen)
            for throw in self._throws:
                answer = self._ask(memory.copy() if is_flat else thaw(frozen), point, throw)
                if len(asked) < _ASKED_AGAIN:
                    asked.append((_Question(marks, point, throw), answer))
                if isinstance(answer, Ending):
                    row.append(answer)
                    continue
                row.append(after := number_of(answer, depths[marks] + 1))
                state = after, self.reads_point * next_point(self._points, point, throw.total)
                if after != UNLISTED and state not in answers:
                    answers[state] = []
                    waiting.append(state)
            if len(self._read) > known:
                return None
            if self.watch:
                self.watch.check()
        self._check_purity(asked)
        return answers

    def _check_purity(self, asked: list[tuple[_Question, object]]) -> None:
        if self.watch:
            for (marks, point, throw), answer in reversed(asked):
                if self._ask(thaw(self._memories[marks]), point, throw) != answer:
                    raise self.watch.impure(ERRATIC)
                self.watch.check()
            self.watch.check(thoroughly=True)

    def _lay_out(self, answers: dict[tuple[int, int], list[int | Ending]]) -> None:
        found = {each for row in answers.values() for each in row if isinstance(each, Ending)}
        self.endings = tuple(sorted(found, key=lambda ending: ending.pay))
        codes: dict[Any, int] = {x: UNLISTED - 1 - i for i, x in enumerate(self.endings)}
        points = (0, *self._points) if self.reads_point else (0,)
        # No bet comes to the places that stay as they are filled here.
        steps = np.full((len(self._memories), len(points), len(self._throws)), UNLISTED - 1)
        for (marks, point), row in answers.items():
            steps[marks, points.index(point)] = [codes.get(each, each) for each in row]
        steps, columns = np.unique(steps.reshape(len(steps), -1), axis=1, return_inverse=True)
        self.is_cut = bool((steps == UNLISTED).any())
        self.array = steps if self.is_cut else _merged(steps)
        self.steps, (self.size, self.width) = tuple(self.array.ravel().tolist()), self.array.shape
        self._per_point = _TOTALS * self.reads_point
        self._per_face = _TOTALS * (self._per_point or 1) * self.reads_dice
        keys = [self._key(point, throw) for point in points for throw in self._throws]
        by_key = dict(zip(keys, columns.ravel().tolist(), strict=True))
        size = self._key(_TOTALS - 1, Throw(_TOTALS, 6))
        self._columns = tuple(by_key.get(key, 0) for key in range(size))

    def _key(self, point: int, throw: Throw) -> int:
        return throw.total + self._per_point * point + self._per_face * throw.low

    def column(self, point: int, throw: Throw) -> int:
        return self._columns[self._key(point, throw)]

    @cached_property
    def digest(self) -> str:
        content = self.steps, self._columns, [str(ending.pay) for ending in self.endings]
        return hashlib.sha256(repr(content).encode()).hexdigest()[:16]

    def after(self, marks: Any, point: int, throw: Throw) -> tuple[Any, Ending | None]:
        """Return a bet's marks after a roll, and how it ends if it does."""
        if self.is_cut and type(marks) is Unlisted:
            return self.beyond(marks, point, throw)
        step = self.steps[marks * self.width + self.column(point, throw)]
        if self.is_cut and step == UNLISTED:
            return self.beyond(marks, point, throw)
        return max(step, 0), self._ending(step) if step < 0 else None

    def _ending(self, step: int) -> Ending:
        for i, ending in enumerate(self.endings[:-1]):
            if step == UNLISTED - 1 - i:
                return ending
        return self.endings[-1]

    def beyond(self, marks: int | Unlisted, point: int, throw: Throw) -> tuple[Any, Ending | None]:
        """Ask the rule about a memory that the table does not hold."""
        memory, rolls = marks if isinstance(marks, Unlisted) else (self._memories[marks], 0)
        if rolls == MAX_UNLISTED_ROLLS:
            raise ValueError(
                f"side bet {self.name} may never be decided: it is still up after {rolls:,} rolls"
            )
        answer = self._ask(thaw(memory), point, throw)
        if self.watch:
            self.watch.check()
        if isinstance(answer, Ending):
            return 0, answer
        return Unlisted(self._frozen(answer), rolls + 1), None
