"""One part of a strategy as numbered states, found as they are needed.

Play alternates between two kinds of state. A *ready* state has its bets down, and a
roll leads from it to a *settled* state; the strategy's move, which may depend on
money, leads back. Each is a record of what the session loop does to that part alone.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple, cast

from crapsim._base.money import MAX_CENTS, NEVER, MoneyOverflow
from crapsim._base.tracking import Bounds, Cap, Untracked
from crapsim._strategy.account import Postings
from crapsim._strategy.session import Session
from crapsim._strategy.setup import Setup
from crapsim._strategy.states.purity import Audit, StateMonitor
from crapsim._strategy.statistics import NAMES, PER_ROLL, PER_TURN
from crapsim._table.bets import Layout
from crapsim._table.dice.model import FOR_TOTAL
from crapsim._table.dice.streams import Faces
from crapsim._table.endings import throw_of
from crapsim._table.limits import in_contracts
from crapsim._table.memory import Frozen
from crapsim._table.settle import LastRoll

# The fields of `LastRoll` that a part is known to read, and "faces" if it bets on them.
# Counters of the player that it reads are there too.
TrackedFields = frozenset[str | Cap]

_CLOSED = "closed"  # the memory of a player who has stopped, and whose bets are rolled out

_STATE_BYTES = 600  # a rough size of one state's Python objects, for memory budgets
_ZEROS = dict.fromkeys(NAMES, 0)
_NOTHING_TRACKED = LastRoll(*[...] * len(LastRoll._fields))


class PartState(NamedTuple):
    point: int
    layout: Layout
    memory: Hashable
    last: Any = None  # a `LastRoll` in a settled state, and None in a ready one

    @property
    def closed(self) -> bool:
        return self.memory is _CLOSED


class RollEffect(NamedTuple):
    net: int
    to_rack: int
    wagered: int
    seven_out: bool
    expected: int
    counts: tuple[int, ...]  # of the statistics in `PER_ROLL`
    postings: Postings = ()


class Roll(NamedTuple):
    settled: int
    effect: RollEffect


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
    postings: Postings = ()

    @property
    def holds_with_ample_cash(self) -> bool:
        return self.bounds == Bounds(self.bounds.low_cash) and self.events == Events()


class Closing(NamedTuple):
    ready: int
    taken_down: int
    expected: int
    postings: Postings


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


def _count_items(memory: Any) -> int:
    memory = memory.items if isinstance(memory, Frozen) else memory
    if not isinstance(memory, tuple | frozenset | str):
        return 0
    return len(memory) + (0 if isinstance(memory, str) else sum(map(_count_items, memory)))


class _NothingExpected:
    """The solvers have no use for the expected net."""

    def of_roll(self, *_: object) -> int:
        return 0

    of_change = of_closing = of_roll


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
        self.house, self._limits = setup.house, setup.limits
        self._session = session = Session(setup, setup.strategy.parts[index : index + 1])
        if not with_expected:
            session.expectation, session.books = cast("Any", _NothingExpected()), None
        self._index, self._tracked_fields, self._follows_point = index, tracked, follows_point
        self._tracked = [field in tracked for field in LastRoll._fields]
        # Sorted, so that a counter's highest cap wins.
        session.caps = dict(sorted(cap for cap in tracked if isinstance(cap, Cap)))
        self._watch = monitor.watches.get(index)
        if self._watch and self._watch.asks_for_types:  # `type` would show a stand-in for a count
            session.caps = dict.fromkeys(session.caps, NEVER)
        self.by_faces = tells_faces_apart([tracked])
        self.ready: list[PartState] = []
        self.settled: list[PartState] = []
        self._ready_ids: dict[Hashable, int] = {}
        self._settled_ids: dict[Hashable, int] = {}
        self.bytes = 0
        self._audit = self._watch and Audit(self._watch)
        first = PartState(0, (), session.memories[0], self._only_tracked(LastRoll()))
        self.start = self.settled_id(first)

    def ready_id(self, state: PartState) -> int:
        found = self._ready_ids.setdefault(state, len(self.ready))
        if found == len(self.ready):
            self.ready.append(state)
            self.bytes += _STATE_BYTES + 100 * len(state.layout) + 24 * _count_items(state.memory)
        return found

    def settled_id(self, state: PartState) -> int:
        found = self._settled_ids.setdefault(state, len(self.settled))
        if found == len(self.settled):
            self.settled.append(state)
            self.bytes += _STATE_BYTES
        return found

    def _only_tracked(self, last: LastRoll) -> LastRoll:
        return LastRoll(*[v if kept else ... for v, kept in zip(last, self._tracked, strict=True)])

    def _session_at(self, state: PartState) -> Session:
        """Seat the part in a state, with nothing counted yet."""
        session = self._session
        session.point, session.layouts[0] = state.point, state.layout
        session.totals, session.seven_outs = _ZEROS.copy(), 0
        return session

    def _postings(self) -> Postings:
        books = self._session.books
        return books.take() if books else ()

    def rolls(self, ready: int, kinds: list[Faces]) -> list[Roll]:
        """Settle some rolls, each total only once unless faces matter."""
        state = self.ready[ready]
        at_stake = self.house.value(state.layout)
        if self.by_faces:
            return [self._roll(state, faces, at_stake) for faces in kinds]
        totals = dict.fromkeys(map(sum, kinds))
        by_total = {total: self._roll(state, FOR_TOTAL[total], at_stake) for total in totals}
        return [by_total[sum(faces)] for faces in kinds]

    def _roll(self, state: PartState, faces: Faces, at_stake: int) -> Roll:
        session = self._session_at(state)
        (result,), totals = session.settle(throw_of(faces)), session.totals
        tracks = self._tracked_fields and not state.closed
        last = self._only_tracked(session.last[0]) if tracks else _NOTHING_TRACKED
        point = session.point if self._follows_point else 0
        settled = self.settled_id(PartState(point, result.layout, state.memory, last))
        returned = at_stake - self.house.value(result.layout) if result.decisions else 0
        counts = tuple([totals[name] for name, _ in PER_ROLL])
        seven_out, net = bool(session.seven_outs), result.net
        effect = net, net + returned, result.wagered, seven_out, totals["expected"], counts
        return Roll(settled, RollEffect(*effect, self._postings()))

    def move(self, settled: int, cash: int, net: int) -> Move:
        state = self.settled[settled]
        if state.closed:
            return Move(self.ready_id(state._replace(last=None)), 0, Bounds(), Events())
        try:
            move = self._ask(state, cash, net)
        except Untracked as untracked:
            raise RetraceNeeded(self._index, untracked.args[0]) from None
        if self._audit:
            self._audit.note((state, cash, net), move)
        spots = (wager.spot for wager in self.ready[move.ready].layout)
        if not self.by_faces and any(map(self.house.needs_faces, spots)):
            raise RetraceNeeded(self._index, "faces")
        if abs(move.spent) > MAX_CENTS:
            raise MoneyOverflow
        return move

    def _ask(self, state: PartState, cash: int, net: int) -> Move:
        session, outlay = self._session_at(state), self._limits.cash - cash
        session.memories[0], session.last[0] = state.memory, state.last
        (turn,) = turns = session.ask(True, outlay, net)
        if self._watch:
            self._watch.check()
        session.keep(turns)
        ready = self.ready_id(PartState(state.point, session.layouts[0], session.memories[0]))
        totals, spent = session.totals, turn.outlay - outlay
        events = Events(turn.skipped, turn.leaving, tuple([totals[name] for name, _ in PER_TURN]))
        return Move(ready, spent, turn.rack.bounds, events, totals["expected"], self._postings())

    def close(self, settled: int, at_goal: bool) -> Closing:
        session = self._session_at(self.settled[settled])
        session.close(at_goal)
        ready = self.ready_id(PartState(session.point, session.layouts[0], _CLOSED))
        taken_down = self.on_layout(settled) - session.value_of_bets()
        return Closing(ready, taken_down, session.totals["expected"], self._postings())

    def in_contracts(self, settled: int) -> int:
        return in_contracts(self._limits, self.settled[settled].layout)

    def on_layout(self, settled: int) -> int:
        return self.house.value(self.settled[settled].layout)

    def check_purity(self) -> None:
        if self._audit:
            self._audit.run(self._ask)
