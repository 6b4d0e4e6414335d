"""A side bet's rule as a table, which is what every engine and solver plays.

The rule's memories are numbered, and that number is the `marks` of a bet on the layout.

The chance of each of a side bet's endings, from each of its states, on given dice.
"""

import hashlib
from collections.abc import Hashable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._table.dice.model import NEXT_TO_NEVER, Dice, next_point
from crapsim._table.endings import Ending, Throw, throw_of
from crapsim._table.memory import thaw
from crapsim._table.side_rule import UNLISTED, Answers, SideRule

MAX_PAYS = 200
MAX_UNLISTED_ROLLS = 10_000

_TOTALS = 13


class Unlisted(NamedTuple):
    """The marks of a bet whose memory is beyond its table. The rule itself then plays it."""

    memory: Hashable
    rolls: int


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


class _Collection(NamedTuple):
    """A bet that is decided by collecting totals, as Tall is. Each has a bit in the marks."""

    steps: NDArray[np.int64]
    bits: tuple[int, ...]  # by column; 0 where nothing is collected
    at_once: tuple[int, ...]  # by column: the step that ends the bet whatever it has, or 0
    when_full: int


def _as_collection(steps: NDArray[np.int64]) -> _Collection | None:
    """Number the memories by their bits if that changes no answer. It spares a large lookup."""
    collects = np.flatnonzero(steps[0] > 0)
    if len(steps) != 2 ** len(collects) - 1 or len(collects) < 2:
        return None
    bits, rows = np.zeros(steps.shape[1], np.int64), np.zeros(1, np.int64)
    for i, column in enumerate(collects):
        bits[column], rows = 1 << i, np.append(rows, steps[rows.clip(0), column])
    marks, at_once = np.arange(len(steps))[:, None] | bits, steps[0].clip(None, 0)
    rows, when_full = rows[:-1], rows.item(-1)
    new = np.where(at_once, at_once, np.where(marks == len(steps), when_full, marks))
    as_before = np.where(new < 0, new, rows[new.clip(0)])
    if rows.min() < 0 or when_full >= 0 or not np.array_equal(steps[rows.clip(0)], as_before):
        return None
    return _Collection(new, tuple(bits.tolist()), tuple(at_once.tolist()), when_full)


class SideTable:
    """`steps` has a row for each memory, and a column for each kind of roll that matters.

    An entry is the next memory's row, or `UNLISTED`, or below that the place of an ending.
    """

    def __init__(self, rule: SideRule, opens: str, points: tuple[int, ...]) -> None:
        self._rule, self.name, self.watch, self.opens = rule, rule.name, rule.watch, opens
        answers = Answers(rule, opens, points)
        self.reads_point, self.reads_dice = answers.reads_point, answers.reads_dice
        self.is_cut = answers.is_cut
        self._memories = answers.memories if self.is_cut else []
        found = {each for row in answers.rows.values() for each in row if type(each) is Ending}
        self.endings = tuple(sorted(found, key=lambda ending: ending.pay))
        if len(found) > MAX_PAYS:
            raise ValueError(f"side bet {self.name} has over {MAX_PAYS} different pays; cap them")
        if not found:
            raise ValueError(f"side bet {self.name} can never be decided: its rule returns no pay")
        self._lay_out(answers, (0, *points) if self.reads_point else (0,))

    def _lay_out(self, answers: Answers, points: tuple[int, ...]) -> None:
        codes: dict[Any, int] = {x: UNLISTED - 1 - i for i, x in enumerate(self.endings)}
        # Entries that no bet can reach keep this filler.
        steps = np.full((len(answers.memories), len(points), len(answers.throws)), UNLISTED - 1)
        for (marks, point), row in answers.rows.items():
            steps[marks, points.index(point)] = [codes.get(each, each) for each in row]
        steps, columns = np.unique(steps.reshape(len(steps), -1), axis=1, return_inverse=True)
        steps = steps if self.is_cut else _merged(steps)
        self._collection = None if self.is_cut else _as_collection(steps)
        self.array = self._collection.steps if self._collection else steps
        self.steps: tuple[int, ...] = tuple(self.array.ravel().tolist())
        self.size, self.width = map(int, self.array.shape)
        self._per_point = _TOTALS * self.reads_point
        self._per_face = _TOTALS * (self._per_point or 1) * self.reads_dice
        keys = [self._key(point, throw) for point in points for throw in answers.throws]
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
        step = self._step(marks, point, throw)
        if self.is_cut and step == UNLISTED:
            return self.beyond(marks, point, throw)
        return max(step, 0), self._ending(step) if step < 0 else None

    def _step(self, marks: int, point: int, throw: Throw) -> int:
        column = self.column(point, throw)
        if not (bet := self._collection):
            return self.steps[marks * self.width + column]
        marks |= bet.bits[column]
        return bet.at_once[column] or (bet.when_full if marks == self.size else marks)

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
        answer = self._rule.ask(thaw(memory), point, throw)
        if self.watch:
            self.watch.check()
        if isinstance(answer, Ending):
            return 0, answer
        return Unlisted(self._rule.frozen(answer), rolls + 1), None


def ending_chances(table: SideTable, dice: Dice, points: tuple[int, ...]) -> NDArray[np.float64]:
    """Index the chances by marks, by the point's place in `(0, *points)`, and by the ending.

    Last come the chance of leaving the table, and the mean number of rolls to come.
    """
    from scipy import sparse
    from scipy.sparse.csgraph import dijkstra
    from scipy.sparse.linalg import splu

    own = (0, *points) if table.reads_point or dice.follow_point else (0,)
    states, outcomes = table.size * len(own), len(table.endings) + 1
    sources, targets, chances = [], [], []
    for i, point in enumerate(own):
        for faces, ways in dice.ways(point > 0, table.reads_dice).items():
            steps = table.array[:, table.column(point, throw_of(faces))]
            after = own.index(next_point(points, point, sum(faces))) if own[1:] else 0
            ends = states + (UNLISTED - 1 - steps) % outcomes
            sources.append(np.arange(i, states, len(own)))
            targets.append(np.where(steps < 0, ends, steps * len(own) + after))
            chances.append(np.full(table.size, ways / dice.denominator))
    size, where = states + outcomes, (np.concatenate(sources), np.concatenate(targets))
    moves = sparse.csr_array((np.concatenate(chances), where), (size, size))
    can_start = (
        i for i, x in enumerate(own) if not x or (table.opens == "any" and dice.totals(0)[x])
    )
    live = np.flatnonzero(dijkstra(moves, indices=[*can_start], min_only=True)[:states] < np.inf)
    if np.isinf(dijkstra(moves.T, indices=range(states, size), min_only=True)[live]).any():
        raise ValueError(
            f"side bet {table.name} may never be decided: some rolls of these dice bring it to "
            "where its rule returns None for ever"
        )
    rows, found = moves[live], np.zeros((states, outcomes + 1))
    system = splu(sparse.csc_array(sparse.identity(len(live)) - rows[:, live]))
    found[live] = system.solve(np.column_stack([rows[:, states:].toarray(), np.ones(len(live))]))
    if table.watch and not 0 < found[0, -1] < 1 / NEXT_TO_NEVER:
        raise ValueError(
            f"side bet {table.name} is all but never decided: it takes over a million rolls"
        )
    shape = table.size, len(points) + 1, outcomes + 1
    return np.broadcast_to(found.reshape(table.size, len(own), -1), shape)
