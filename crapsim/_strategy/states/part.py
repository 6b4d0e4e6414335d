"""One part of a strategy as numbered states, found as they are needed.

Play alternates between two kinds of state. A *ready* state has its bets down, and a
roll leads from it to a *settled* state; the strategy's move, which may depend on
money, leads back. Both steps are worked out by the same code that the reference runs.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

from crapsim._base.money import MAX_CENTS, MoneyOverflow
from crapsim._strategy.compose import Part
from crapsim._strategy.function import Function
from crapsim._strategy.memory import Frozen
from crapsim._strategy.setup import Setup
from crapsim._strategy.states.purity import Audit, StateMonitor
from crapsim._strategy.statistics import PER_ROLL, PER_TURN
from crapsim._table.bets import NEEDS_FACES, Layout
from crapsim._table.dice.model import FOR_TOTAL, next_point
from crapsim._table.dice.streams import Faces
from crapsim._table.leaving import in_contracts, left_up
from crapsim._table.limits import NEVER
from crapsim._table.settle import settle
from crapsim._table.turn import Turn
from crapsim._table.view import Bounds, Cap, LastRoll, MoneyGuard, Untracked

# The fields of `LastRoll` that a part is known to read, and "faces" if it bets on them.
# Counters of the player that it reads are there too.
TrackedFields = frozenset[str | Cap]

CLOSED = "closed"  # the memory of a player who has stopped, and whose bets are rolled out

_STATE_BYTES = 600  # a rough size in Python objects, for memory budgets


class ReadyState(NamedTuple):
    point: int
    layout: Layout
    memory: Hashable

    @property
    def closed(self) -> bool:
        return self.memory is CLOSED


class SettledState(NamedTuple):
    point: int
    layout: Layout
    memory: Hashable
    last: LastRoll

    @property
    def closed(self) -> bool:
        return self.memory is CLOSED


class Roll(NamedTuple):
    settled: int
    net: int
    to_rack: int
    wagered: int
    seven_out: bool
    expected: int
    counts: tuple[int, ...]  # of the statistics in `PER_ROLL`


class Response(NamedTuple):
    """What a part did in its turn."""

    layout: Layout
    memory: Hashable
    spent: int
    bounds: Bounds
    events: "Events"


class Events(NamedTuple):
    skipped: int = 0
    leaving: bool = False
    counts: tuple[int, ...] = (0,) * len(PER_TURN)


class Move(NamedTuple):
    ready: int
    spent: int
    bounds: Bounds
    events: Events
    expected: int = 0

    @property
    def holds_with_ample_cash(self) -> bool:
        return self.bounds == Bounds(self.bounds.low_cash) and self.events == Events()


class Closing(NamedTuple):
    ready: int
    taken_down: int
    expected: int


class RetraceNeeded(Exception):
    """A table has met something that it does not track, and must be built again."""

    def __init__(self, part: int, what: str | Cap) -> None:
        self.part, self.what = part, what

    def applied(self, tracked_fields: list[TrackedFields]) -> list[TrackedFields]:
        return [
            tracked | {self.what} if i == self.part else tracked
            for i, tracked in enumerate(tracked_fields)
        ]


def tells_faces_apart(tracked_fields: list[TrackedFields]) -> bool:
    return any(tracked & {"faces", "dice"} for tracked in tracked_fields)


def _length(memory: Any) -> int:
    memory = memory.items if isinstance(memory, Frozen) else memory
    if not isinstance(memory, tuple | frozenset | str):
        return 0
    return len(memory) + (0 if isinstance(memory, str) else sum(map(_length, memory)))


class PartChain:
    def __init__(
        self,
        setup: Setup,
        index: int,
        tracked: TrackedFields,
        monitor: StateMonitor,
        follows_point: bool = True,
        with_expected: bool = False,
    ) -> None:
        self._house, self._limits = setup.house, setup.limits
        self._expectation = setup.expectation if with_expected else None
        self._part: Part = setup.strategy.parts[index]
        self._index, self._tracked_fields, self._follows_point = index, tracked, follows_point
        self._tracked = [field in tracked for field in LastRoll._fields]
        # Sorted, so that a counter's highest cap wins.
        self._caps = dict(sorted(cap for cap in tracked if isinstance(cap, Cap)))
        if monitor.ask_for_types[index]:  # its counters must be real ints
            self._caps = dict.fromkeys(self._caps, NEVER)
        self._blank = LastRoll(*[...] * len(LastRoll._fields))
        self.by_faces = bool(tracked & {"faces", "dice"})
        self.ready: list[ReadyState] = []
        self.settled: list[SettledState] = []
        self._ready_ids: dict[Hashable, int] = {}
        self._settled_ids: dict[Hashable, int] = {}
        self.bytes, self._monitor = 0, monitor
        part = self._part
        self._audit = Audit(part) if isinstance(part, Function) and part.from_user else None
        self.start = self.settled_id(SettledState(0, (), None, self._seen(LastRoll())))

    def ready_id(self, state: ReadyState) -> int:
        found = self._ready_ids.setdefault(state, len(self.ready))
        if found == len(self.ready):
            self.ready.append(state)
            self.bytes += _STATE_BYTES + 100 * len(state.layout) + 24 * _length(state.memory)
        return found

    def settled_id(self, state: SettledState) -> int:
        found = self._settled_ids.setdefault(state, len(self.settled))
        if found == len(self.settled):
            self.settled.append(state)
            self.bytes += _STATE_BYTES
        return found

    def _seen(self, last: LastRoll) -> LastRoll:
        return LastRoll(*[v if kept else ... for v, kept in zip(last, self._tracked, strict=True)])

    def rolls(self, ready: int, kinds: list[Faces]) -> list[Roll]:
        """Settle some rolls, each total only once unless faces matter."""
        point, layout, _ = self.ready[ready]
        expected = self._expectation.of_roll(point, layout) if self._expectation else 0
        if self.by_faces:
            return [self._roll(ready, faces, expected) for faces in kinds]
        by_total = {
            total: self._roll(ready, FOR_TOTAL[total], expected)
            for total in dict.fromkeys(map(sum, kinds))
        }
        return [by_total[sum(faces)] for faces in kinds]

    def _contracts(self, point: int, layout: Layout) -> int:
        return self._expectation.of_contracts(point, layout) if self._expectation else 0

    def _roll(self, ready: int, faces: Faces, expected: int) -> Roll:
        point, layout, memory = self.ready[ready]
        layout, decisions, net, to_rack, wagered = result = settle(
            self._house, point, layout, faces
        )
        counts = tuple([count(result) for _, count in PER_ROLL])
        tracks = self._tracked_fields and memory is not CLOSED
        last = self._seen(LastRoll.of(point, faces, decisions)) if tracks else self._blank
        total = faces[0] + faces[1]
        new_point = next_point(self._house.points, point, total) if self._follows_point else 0
        settled = self.settled_id(SettledState(new_point, layout, memory, last))
        return Roll(settled, net, to_rack, wagered, point > 0 and total == 7, expected, counts)

    def move(self, settled: int, cash: int, net: int) -> Move:
        state = self.settled[settled]
        if state.closed:
            unchanged = self.ready_id(ReadyState(state.point, state.layout, CLOSED))
            return Move(unchanged, 0, Bounds(), Events())
        try:
            answer = self._ask(state, cash, net)
        except Untracked as untracked:
            raise RetraceNeeded(self._index, untracked.args[0]) from None
        if self._audit:
            self._audit.note((state, cash, net), answer)
        if not self.by_faces and any(wager.spot.kind in NEEDS_FACES for wager in answer.layout):
            raise RetraceNeeded(self._index, "faces")
        if abs(answer.spent) > MAX_CENTS:
            raise MoneyOverflow
        ready = self.ready_id(ReadyState(state.point, answer.layout, answer.memory))
        before, after = (self._contracts(state.point, each.layout) for each in (state, answer))
        return Move(ready, answer.spent, answer.bounds, answer.events, after - before)

    def _ask(self, state: SettledState, cash: int, net: int) -> Response:
        point, layout, memory, last = state
        turn = Turn(self._house, self._limits, point, layout, last, MoneyGuard(cash, net))
        turn.caps = self._caps
        memory = self._part.act(turn, memory)
        self._monitor.check(self._part)
        events = Events(turn.skipped, turn.leaving, tuple([count(turn) for _, count in PER_TURN]))
        return Response(turn.layout, memory, turn.spent, turn.guard.bounds, events)

    def close(self, settled: int, at_goal: bool) -> Closing:
        """Stop playing: take down all but the bets that are rolled out."""
        point, layout, *_ = self.settled[settled]
        staying = left_up(self._limits, layout, at_goal)
        return Closing(
            self.ready_id(ReadyState(point, staying, CLOSED)),
            self._house.value(layout) - self._house.value(staying),
            self._contracts(point, staying) - self._contracts(point, layout),
        )

    def in_contracts(self, settled: int) -> int:
        return in_contracts(self._limits, self.settled[settled].layout)

    def on_layout(self, settled: int) -> int:
        return self._house.value(self.settled[settled].layout)

    def check_purity(self) -> None:
        if self._audit:
            self._audit.run(self._ask)
