"""One part of a strategy as numbered states, found as they are needed.

Play alternates between two kinds of state. A *ready* state has its bets down, and a
roll leads from it to a *settled* state; the strategy's move, which may depend on
money, leads back. Both steps are worked out by the same code that the reference runs.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

from crapsim._chain.purity import Audit
from crapsim._dice.streams import PAIRS, Faces
from crapsim._money import MAX_CENTS, MoneyOverflow
from crapsim._strategy.compose import Part
from crapsim._strategy.function import Function
from crapsim._strategy.setup import Setup
from crapsim._table.bets import NEEDS_FACES, Layout
from crapsim._table.settle import next_point, rolled_out, settle
from crapsim._table.turn import Turn
from crapsim._table.view import LastRoll, Purse, Untracked

# The fields of `LastRoll` that a part is known to read, and "faces" if it bets on them.
Sight = frozenset[str]

CLOSED = "closed"  # the memory of a player who has stopped, and whose bets are rolled out

# The kinds of roll that a table tells apart, each with its ways out of 36.
_BY_FACES = {pair: 1 + (pair[0] < pair[1]) for pair in PAIRS if pair[0] <= pair[1]}
_ONE_PER_TOTAL = {sum(pair): pair for pair in _BY_FACES}
_BY_TOTAL = {
    pair: sum(sum(other) == total for other in PAIRS)
    for total, pair in sorted(_ONE_PER_TOTAL.items())
}

_STATE_BYTES = 600  # a rough size in Python objects, for memory budgets


class Roll(NamedTuple):
    settled: int
    net: int
    to_rack: int
    wagered: int
    seven_out: bool


class Move(NamedTuple):
    ready: int
    spent: int
    bounds: list[int]  # see `Purse`
    skipped: int = 0
    reduced: int = 0
    clipped: int = 0
    leaving: bool = False


class Widen(Exception):
    """A table has met something that it does not track, and must be built again."""

    def __init__(self, part: int, what: str) -> None:
        self.part, self.what = part, what

    def applied(self, sights: list[Sight]) -> list[Sight]:
        return [sight | {self.what} if i == self.part else sight for i, sight in enumerate(sights)]


def kinds_of_roll(sights: list[Sight]) -> dict[Faces, int]:
    return _BY_FACES if any(sight & {"faces", "dice"} for sight in sights) else _BY_TOTAL


def _length(memory: Any) -> int:
    if not isinstance(memory, tuple | frozenset | str):
        return 0
    return len(memory) + (0 if isinstance(memory, str) else sum(map(_length, memory)))


class PartChain:
    def __init__(self, setup: Setup, index: int, sight: Sight, follows_point: bool = True) -> None:
        self._house, self._limits = setup.house, setup.limits
        self._part: Part = setup.strategy.parts[index]
        self._index, self._sight, self._follows_point = index, sight, follows_point
        self._tracked = [field in sight for field in LastRoll._fields]
        self._blank = LastRoll(*[...] * len(LastRoll._fields))
        self.by_faces = bool(sight & {"faces", "dice"})
        self.ready: list[tuple[int, Layout, Hashable]] = []
        self.settled: list[tuple[int, Layout, Hashable, LastRoll]] = []
        self._ready_ids: dict[Hashable, int] = {}
        self._settled_ids: dict[Hashable, int] = {}
        self.bytes = 0
        part = self._part
        self._audit = Audit(part) if isinstance(part, Function) and part.from_user else None
        self.start = self.settled_id((0, (), None, self._seen(LastRoll())))

    def ready_id(self, state: tuple[int, Layout, Hashable]) -> int:
        found = self._ready_ids.setdefault(state, len(self.ready))
        if found == len(self.ready):
            self.ready.append(state)
            self.bytes += _STATE_BYTES + 100 * len(state[1]) + 24 * _length(state[2])
        return found

    def settled_id(self, state: tuple[int, Layout, Hashable, LastRoll]) -> int:
        found = self._settled_ids.setdefault(state, len(self.settled))
        if found == len(self.settled):
            self.settled.append(state)
            self.bytes += _STATE_BYTES
        return found

    def _seen(self, last: LastRoll) -> LastRoll:
        return LastRoll(*[v if kept else ... for v, kept in zip(last, self._tracked, strict=True)])

    def rolls(self, ready: int, kinds: list[Faces]) -> list[Roll]:
        """Settle some rolls, each total only once unless faces matter."""
        if self.by_faces:
            return [self._roll(ready, faces) for faces in kinds]
        by_total = {
            total: self._roll(ready, _ONE_PER_TOTAL[total])
            for total in dict.fromkeys(map(sum, kinds))
        }
        return [by_total[sum(faces)] for faces in kinds]

    def _roll(self, ready: int, faces: Faces) -> Roll:
        point, layout, memory = self.ready[ready]
        layout, decisions, net, to_rack, wagered = settle(self._house, point, layout, faces)
        tracks = self._sight and memory is not CLOSED
        last = self._seen(LastRoll.of(point, faces, decisions)) if tracks else self._blank
        total = faces[0] + faces[1]
        new_point = next_point(self._house, point, total) if self._follows_point else 0
        settled = self.settled_id((new_point, layout, memory, last))
        return Roll(settled, net, to_rack, wagered, point > 0 and total == 7)

    def move(self, settled: int, cash: int, net: int) -> Move:
        state = point, layout, memory, _ = self.settled[settled]
        if memory is CLOSED:
            return Move(self.ready_id((point, layout, memory)), 0, Purse(cash, net).bounds)
        try:
            answer = self._ask(state, cash, net)
        except Untracked as untracked:
            raise Widen(self._index, untracked.args[0]) from None
        if self._audit:
            self._audit.note((state, cash, net), answer)
        layout, memory, *rest = answer
        if not self.by_faces and any(wager.spot.kind in NEEDS_FACES for wager in layout):
            raise Widen(self._index, "faces")
        if abs(rest[0]) > MAX_CENTS:
            raise MoneyOverflow
        return Move(self.ready_id((point, layout, memory)), *rest)

    def _ask(
        self, state: tuple[int, Layout, Hashable, LastRoll], cash: int, net: int
    ) -> tuple[Any, ...]:
        point, layout, memory, last = state
        turn = Turn(self._house, self._limits, point, layout, last, Purse(cash, net))
        memory = self._part.act(turn, memory)
        counts = turn.skipped, turn.reduced, turn.clipped
        return turn.layout, memory, turn.spent, turn.purse.bounds, *counts, turn.leaving

    def close(self, settled: int) -> tuple[int, int]:
        """Stop playing. Return the ready state of the bets to roll out, and the cash taken down."""
        point, layout, *_ = self.settled[settled]
        staying = rolled_out(layout) if self._limits.run_out else ()
        taken_down = self._house.value(layout) - self._house.value(staying)
        return self.ready_id((point, staying, CLOSED)), taken_down

    def on_layout(self, settled: int) -> int:
        return self._house.value(self.settled[settled][1])

    def check_purity(self) -> None:
        if self._audit:
            self._audit.run(self._ask)
