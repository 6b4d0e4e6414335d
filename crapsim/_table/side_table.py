"""Turns the function that decides a side bet into a lookup table, for all engines and solvers.

The function is called on each roll with each value of `roll.memory`, the dict that it keeps between
rolls, that it can reach. Those values are numbered, and a bet on the layout holds that number as
its *marks*. If there are too many, the table is *cut*: it holds the first few, and the function
itself is called for the rest.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cached_property, partial
from operator import is_
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from crapsim._base.money import NEVER
from crapsim._base.purity import ERRATIC, Watch
from crapsim._base.tracking import AtLeast, Cap, Untracked
from crapsim._table.dice.model import FAIR, next_point
from crapsim._table.endings import Ending, Throw, throw_of
from crapsim._table.memory import thaw
from crapsim._table.side_rule import MAX_MEMORIES, Memory, SideRule

UNLISTED = -1  # stands for any memory that the table does not hold

_MEMORIES_IF_CUT = 5000  # kept in a cut table, since no larger number would hold them all
_MAX_DEPTH = 1000  # changes of memory in a row
_MAX_ITEMS = 100  # in one memory, at any depth
_MAX_CAP_RAISES = 20  # after this many raises, a count is followed with no cap
_MAX_WASTED_ROWS = 200_000  # after this many rows in failed tries, no count has a cap
_ASKED_AGAIN = 1000  # calls that are repeated, to check that a rule gives the same answers

_MAX_PAYS = 200
_MAX_UNLISTED_ROLLS = 10_000

_TOTALS = 13  # more than any total or point, so that they can be digits of one key


def _copied(value: Any, change: Callable[[Any], Any]) -> Any:
    """Copy a remembered value, applying `change` to each whole number in it."""
    cls = type(value)
    if cls is int or cls is AtLeast:
        return change(value)
    if cls is dict:
        return {key: _copied(x, change) for key, x in value.items()}
    if cls is list or issubclass(cls, tuple):
        return getattr(cls, "_make", cls)([_copied(x, change) for x in value])
    return value.copy() if cls is set else value


class _Situation(NamedTuple):
    """What a side bet's function knows before a roll: its stored values' index, and the point."""

    marks: int
    point: int


class _Answers:
    """Calls a side bet's function on every roll in every situation that the bet can reach.

    A situation is the point and the dict that the function keeps between rolls. `rows` holds, for
    each situation and each of `throws`, the bet's result or the index of the next dict.

    A count that a user's function only adds to and compares is capped, to keep the dicts few. The
    search restarts whenever the function reads more of a roll, or needs a higher cap. If there are
    still too many dicts, only the first are listed, and `is_cut` is set.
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
        """Restart the tabulation of a side bet, telling apart higher values of one counter.

        Counters are capped to keep the table small, and the bet's function has needed more.
        """
        self._raises[cap.counter] += 1
        is_useful = cap.most < _MAX_DEPTH and self._raises[cap.counter] <= _MAX_CAP_RAISES
        self._caps[cap.counter] = cap.most if is_useful else NEVER
        self._is_stale = True  # in case the rule catches everything
        raise Untracked

    def _as_lower_bound(self, key: object, count: int) -> object:
        """Return a side bet's counter, or if it is at its cap, a stand-in for "at least this"."""
        if count < self._caps.get(key, self._first_cap):
            return count
        return AtLeast(Cap(key, count), self._retrace)

    def _capped(self, key: object, count: int) -> int:
        """Clamp a side bet's counter to the highest value that its lookup table tells apart."""
        cap = self._caps.get(key, self._first_cap)
        return cap if count >= cap and cap != NEVER else count

    def _with_counts(self, change: Callable[[object, int], object], memory: Memory) -> Memory:
        """Copy a side bet's stored dict, replacing each int in it by `change(key, number)`."""
        if self._first_cap == NEVER:
            return {key: _copied(x, int) for key, x in memory.items()}
        return {key: _copied(x, partial(change, key)) for key, x in memory.items()}

    def _number_of(self, memory: Memory, depth: int) -> int:
        """Return the index of a dict that a side bet keeps between rolls, adding it if new.

        Return `UNLISTED` if there is no room. `depth` is how many changes to the dict led to it.
        """
        numbers = self._numbers
        with suppress(RecursionError):  # a list that holds itself, which `frozen` refuses
            memory = self._with_counts(self._capped, memory)
        if (text := repr(memory)) not in numbers:  # looking up its text is quicker than freezing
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

    def _row(self, situation: _Situation) -> list[int | Ending]:
        """Call a side bet's function on each possible roll, from one point and stored dict.

        For each roll, return the bet's result, or the index of its next dict if it stays up.
        """
        plain, row = thaw(self.memories[situation.marks]), list[int | Ending]()
        before = self._with_counts(self._as_lower_bound, plain)
        is_flat = all(type(x) in (int, bool, float, str, type(None)) for x in plain.values())
        for throw in self.throws:
            memory = before.copy() if is_flat else self._with_counts(self._as_lower_bound, plain)
            after = self._rule.ask(memory, situation.point, throw)
            if isinstance(after, Ending):
                row.append(after)
            elif list(after) == list(before) and all(map(is_, after.values(), before.values())):
                row.append(situation.marks)
            else:
                row.append(self._number_of(after, self._depths[situation.marks] + 1))
        return row

    def _ask_about_all(self) -> bool:
        """Tabulate a side bet's function in `rows`, breadth first over all that it can reach.

        Return False if the search must start again, as when the function first reads the point.
        """
        rule, known = self._rule, len(self._rule.read)
        self.reads_point, self.reads_dice = "point" in rule.read, "dice" in rule.read
        self.throws = [throw_of(faces) for faces in FAIR.kinds(0, self.reads_dice)]
        self.memories: list[Hashable] = [()]
        self._numbers: dict[Hashable, int] = {(): 0}
        self._depths, self.is_cut, self._is_stale = [0], False, False
        starts = (0, *self._points) if self.reads_point and self._opens == "any" else (0,)
        self.rows: dict[_Situation, list[int | Ending]] = {
            _Situation(0, point): [] for point in starts
        }
        waiting = list(self.rows)
        for situation in waiting:  # the list grows as memories are found
            try:
                self.rows[situation] = row = self._row(situation)
            except (Untracked, ValueError):
                if not self._is_stale:
                    raise
            if rule.watch:
                rule.watch.check()
            if self._is_stale or len(rule.read) > known or (self.is_cut and not self._is_last_try):
                return False
            # Queue the new situations that this row leads to.
            for throw, marks in zip(self.throws, row, strict=True):
                if type(marks) is int and marks != UNLISTED:
                    point = self.reads_point * next_point(
                        self._points, situation.point, throw.total
                    )
                    if (marks, point) not in self.rows:
                        waiting.append(after := _Situation(marks, point))
                        self.rows[after] = []
        if rule.watch:
            self._check_purity(rule.watch, waiting[: _ASKED_AGAIN // len(self.throws)])
        return True

    def _check_purity(self, watch: Watch, situations: list[_Situation]) -> None:
        """Repeat some calls of a side bet's function, and refuse it if an answer differs."""
        for situation in reversed(situations):
            try:
                if self._row(situation) != self.rows[situation]:
                    raise Untracked
            except Untracked:
                raise watch.impure(ERRATIC) from None
            watch.check()
        watch.check(thoroughly=True)


class Unlisted(NamedTuple):
    """The progress of a side bet that has reached a position which its lookup table lacks.

    It holds the values that the bet's function stores, and the rolls since it left the table.
    """

    memory: Hashable
    rolls: int


def _merged(steps: NDArray[np.int64]) -> NDArray[np.int64]:
    """Minimise a side bet's transition table, merging rows that no rolls can tell apart.

    This is Moore's algorithm: all rows start in one group, and groups are split until their rows
    agree. A new bet still starts in row 0.
    """
    groups, count = np.zeros(len(steps), np.int64), 1
    while True:
        rows = np.where(steps < 0, steps, groups[steps.clip(0)])
        numbers: dict[bytes, int] = {}
        found = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in rows])
        if len(numbers) == count:
            return rows[np.unique(groups, return_index=True)[1]]
        groups, count = found, len(numbers)


class _Collection(NamedTuple):
    """The transition table of a bet that collects totals, as Tall does, with a bit per total."""

    steps: NDArray[np.int64]
    bits: tuple[int, ...]  # by column; 0 where nothing is collected
    at_once: tuple[int, ...]  # by column: the step that ends the bet whatever it has, or 0
    when_full: int  # the step that ends the bet once it has every bit


def _as_collection(steps: NDArray[np.int64]) -> _Collection | None:
    """Renumber a side bet's states as bit masks if it only collects totals, as Tall does.

    Return None for any other bet. Compiled code can then set a bit, where it would look up a large
    table.
    """
    collects = np.flatnonzero(steps[0] > 0)
    if len(steps) != 2 ** len(collects) - 1 or len(collects) < 2:
        return None
    # Give each collected column a bit, and find the old row of each set of bits.
    bits, rows = np.zeros(steps.shape[1], np.int64), np.zeros(1, np.int64)
    for i, column in enumerate(collects):
        bits[column], rows = 1 << i, np.append(rows, steps[rows.clip(0), column])
    # Build the table that a pure collection would have, and accept it only if it is the same.
    marks, at_once = np.arange(len(steps))[:, None] | bits, steps[0].clip(None, 0)
    rows, when_full = rows[:-1], rows.item(-1)
    new = np.where(at_once, at_once, np.where(marks == len(steps), when_full, marks))
    as_before = np.where(new < 0, new, rows[new.clip(0)])
    if rows.min() < 0 or when_full >= 0 or not np.array_equal(steps[rows.clip(0)], as_before):
        return None
    return _Collection(new, tuple(bits.tolist()), tuple(at_once.tolist()), when_full)


class SideTable:
    """A side bet as a state machine: an array with a row per state, a column per kind of roll.

    An entry, or *step*, is the next row, or `UNLISTED` for a state that has no row, or `UNLISTED -
    1 - i` if the bet is decided with the result `endings[i]`. `steps` is the same array as a flat
    tuple, for compiled code.
    """

    def __init__(self, rule: SideRule, opens: str, points: tuple[int, ...]) -> None:
        self._rule, self.name, self.watch, self.opens = rule, rule.name, rule.watch, opens
        answers = _Answers(rule, opens, points)
        self.reads_point, self.reads_dice = answers.reads_point, answers.reads_dice
        self.is_cut = answers.is_cut
        self._memories = answers.memories if self.is_cut else []
        found = {each for row in answers.rows.values() for each in row if type(each) is Ending}
        self.endings = tuple(sorted(found, key=lambda ending: ending.pay))
        if len(found) > _MAX_PAYS:
            raise ValueError(f"side bet {self.name} has over {_MAX_PAYS} different pays; cap them")
        if not found:
            raise ValueError(f"side bet {self.name} can never be decided: its rule returns no pay")
        self._build_array(answers, (0, *points) if self.reads_point else (0,))

    def _build_array(self, answers: _Answers, points: tuple[int, ...]) -> None:
        """Build a side bet's transition array, and the lookup from a roll to its column."""
        codes: dict[Any, int] = {x: UNLISTED - 1 - i for i, x in enumerate(self.endings)}
        # Entries that no bet can reach keep this filler.
        steps = np.full((len(answers.memories), len(points), len(answers.throws)), UNLISTED - 1)
        for (marks, point), row in answers.rows.items():
            steps[marks, points.index(point)] = [codes.get(each, each) for each in row]
        # Merge the rolls that do the same, and then the memories.
        steps, columns = np.unique(steps.reshape(len(steps), -1), axis=1, return_inverse=True)
        steps = steps if self.is_cut else _merged(steps)
        self._collection = None if self.is_cut else _as_collection(steps)
        self.array = self._collection.steps if self._collection else steps
        self.steps: tuple[int, ...] = tuple(self.array.ravel().tolist())
        self.size, self.width = map(int, self.array.shape)
        # A roll's key has digits for its total, and for the point and low face if they matter.
        self._per_point = _TOTALS * self.reads_point
        self._per_face = _TOTALS * (self._per_point or 1) * self.reads_dice
        keys = [self._key(point, throw) for point in points for throw in answers.throws]
        by_key = dict(zip(keys, columns.ravel().tolist(), strict=True))
        size = self._key(_TOTALS - 1, Throw(_TOTALS, 6))
        self._columns = tuple(by_key.get(key, 0) for key in range(size))

    def _key(self, point: int, throw: Throw) -> int:
        return throw.total + self._per_point * point + self._per_face * throw.low

    def column(self, point: int, throw: Throw) -> int:
        """Return a roll's column in the side bet's transition array, given the point before it."""
        return self._columns[self._key(point, throw)]

    @cached_property
    def digest(self) -> str:
        """A short hash of the table, which identifies a user's rule in settings and checkpoints."""
        content = self.steps, self._columns, [str(ending.pay) for ending in self.endings]
        return hashlib.sha256(repr(content).encode()).hexdigest()[:16]

    def after(self, marks: Any, point: int, throw: Throw) -> tuple[Any, Ending | None]:
        """Return a side bet's progress after a roll, and its result, or None if it stays up."""
        if self.is_cut and type(marks) is Unlisted:
            return self.beyond(marks, point, throw)
        step = self._step(marks, point, throw)
        if self.is_cut and step == UNLISTED:
            return self.beyond(marks, point, throw)
        return max(step, 0), self._ending(step) if step < 0 else None

    def _step(self, marks: int, point: int, throw: Throw) -> int:
        """Look up a side bet's next state after a roll. It is negative if decided or unlisted."""
        column = self.column(point, throw)
        if not (bet := self._collection):
            return self.steps[marks * self.width + column]
        marks |= bet.bits[column]
        return bet.at_once[column] or (bet.when_full if marks == self.size else marks)

    def _ending(self, step: int) -> Ending:
        """Decode a negative entry of the transition array into the side bet's result and pay.

        It loops instead of indexing so that it can be compiled.
        """
        for i, ending in enumerate(self.endings[:-1]):
            if step == UNLISTED - 1 - i:
                return ending
        return self.endings[-1]

    def beyond(self, marks: int | Unlisted, point: int, throw: Throw) -> tuple[Any, Ending | None]:
        """Settle a roll by calling the side bet's function, where its table has no answer."""
        memory, rolls = marks if isinstance(marks, Unlisted) else (self._memories[marks], 0)
        if rolls == _MAX_UNLISTED_ROLLS:
            raise ValueError(
                f"side bet {self.name} may never be decided: it is still up after {rolls:,} rolls"
            )
        answer = self._rule.ask(thaw(memory), point, throw)
        if self.watch:
            self.watch.check()
        if isinstance(answer, Ending):
            return 0, answer
        return Unlisted(self._rule.frozen(answer), rolls + 1), None
