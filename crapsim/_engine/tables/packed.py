"""A strategy's parts, packed into the array that the session kernel walks.

The account by bet, on the tables. The kernel only counts the uses of each record.
"""

import struct
from array import array
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.money import MAX_CENTS, MoneyOverflow
from crapsim._engine.tables import layout as w
from crapsim._engine.tables.walk_kernel import publish
from crapsim._strategy import statistics as s
from crapsim._strategy.account import Account, AccountCell, Postings
from crapsim._strategy.setup import Setup
from crapsim._strategy.states.part import PartChain, RollEffect, TrackedFields, tells_faces_apart
from crapsim._strategy.states.purity import StateMonitor
from crapsim._table.dice.model import FAIR
from crapsim._table.dice.streams import PAIR_OF_BYTE


class RecordPostings:
    """What each record of a table posts. One thread adds to it while others read it."""

    def __init__(self) -> None:
        self.distinct: dict[tuple[AccountCell, int], int] = {}  # numbered in order
        self.pairs = array("q")  # a record's address, and the number of one of its postings

    @property
    def bytes(self) -> int:
        return 200 * len(self.distinct) + 50 * len(self.pairs)

    def note(self, address: int, postings: Postings) -> None:
        for posting in postings:
            self.pairs.extend((address, self.distinct.setdefault(posting, len(self.distinct))))


class Uses:
    """One thread's count for each address of a table."""

    def __init__(self, postings: RecordPostings, words: int) -> None:
        self._postings, self.counts = postings, np.zeros(words, np.int64)

    def post(self, account: Account) -> None:
        if not len(self.counts):
            return
        # These are copies, since another thread may be adding. The pairs must be taken first.
        pairs, distinct = np.asarray(self._postings.pairs[:]), list(self._postings.distinct)
        addresses, numbers = pairs.reshape(-1, 2).T
        known, times = np.searchsorted(addresses, len(self.counts)), np.zeros(len(distinct), int)
        np.add.at(times, numbers[:known], self.counts[addresses[:known]])
        for (cell, amount), count in zip(distinct, times.tolist(), strict=True):
            account.add(cell, count * amount)


SessionState = NDArray[np.int64]
Record = tuple[int, ...]

# Up to this many states, most rolls of a state will come, and filling its whole row at
# once saves trips to Python. Beyond it, most states are never seen again.
_WHOLE_ROWS = 3000
_ENTRIES_PER_MOVE = 3  # a move is as much work as this many rolls
_TOO_MUCH = 2 * MAX_CENTS + 1


class _AmpleMove(NamedTuple):
    """What a shortcut needs to know of a move that holds when cash is ample."""

    low_cash: int
    spent: int
    expected: int
    closed: bool
    limit: int  # on the part's share of each of the hot loop's sums
    postings: Postings


def _as_words(*ints: int) -> tuple[int, ...]:
    return struct.unpack("4q", struct.pack("8i", *ints))


def _share(expected: int) -> int:
    return expected if abs(expected) <= w.MAX_SHARE else w.TOO_LARGE


# A table's many entries share a few records, so these two are cached.
@lru_cache(maxsize=2**12)
def _roll_record(roll: RollEffect, is_clock_part: bool) -> Record | None:
    if max(roll.to_rack, *map(abs, roll.counts)) >= _TOO_MUCH:
        return None
    seven_out = roll.seven_out and is_clock_part
    return roll.to_rack, seven_out, roll.net, 0, _share(roll.expected), *roll.counts


@lru_cache(maxsize=2**12)
def _shortcut_record(roll: RollEffect, move: _AmpleMove, is_clock_part: bool) -> Record | None:
    # If the rack covers the sum of all parts' needs, it covers each in its turn.
    need, outlay = move.low_cash - roll.to_rack, move.spent - roll.to_rack
    clock = roll.to_rack - roll.net if move.closed else roll.seven_out and is_clock_part
    ints = roll.net, -roll.net, need, outlay, roll.wagered, clock, -roll.net, is_clock_part
    expected = roll.expected + move.expected
    counted = zip(w.PER_ROLL, roll.counts, strict=True)
    has_room = all(row in (s.NET, s.WAGERED) for row, count in counted if count)
    is_small = max(map(abs, ints)) <= move.limit and abs(expected) <= w.MAX_SHORTCUT_SHARE
    return (*_as_words(*ints), expected) if has_room and is_small else None


class PackedTable:
    """Filled by one thread at a time while others read it.

    That is safe because words are only ever added, and what a link points to is
    written before the link is published. A thread that holds an outgrown array just finds a gap.
    """

    def __init__(
        self, setup: Setup, tracked_fields: list[TrackedFields], monitor: StateMonitor
    ) -> None:
        self.tracked_fields = tracked_fields
        # The records of one part, the clock part, count the rolls and seven-outs for all.
        follows = [
            setup.dice.follow_point or not part.ignores_point(setup.house)
            for part in setup.strategy.parts
        ]
        self._clock_part = follows.index(True) if any(follows) else 0
        follows[self._clock_part] = True
        self.parts = [
            PartChain(setup, i, tracked, monitor, follows[i], with_expected=True)
            for i, tracked in enumerate(tracked_fields)
        ]
        self._kinds = list(FAIR.kinds(0, tells_faces_apart(tracked_fields)))
        self._width = len(self._kinds) + 1
        self._publish = publish().holding_the_gil
        self._move_to(np.zeros(2**11, np.int64))
        self._used = 0
        self._ready: list[dict[int, int]] = [{} for _ in tracked_fields]  # addresses, by state
        self._settled: list[dict[int, int]] = [{} for _ in tracked_fields]
        self._state_at: dict[int, int] = {}
        self._records: dict[tuple[Record, Postings], int] = {}
        self.postings = RecordPostings()
        # By settled address: its ready address and move when cash is ample, or the rolls that
        # wait for those.
        self._ample: dict[int, tuple[int, _AmpleMove]] = {}
        self._waiting: defaultdict[int, list[tuple[int, RollEffect]]] = defaultdict(list)
        self._write_header(setup)

    def _write_header(self, setup: Setup) -> None:
        limits = setup.limits
        no_roll = len(self._kinds)
        by_faces = {kind: i for i, kind in enumerate(self._kinds)}
        by_total = {sum(kind): i for i, kind in enumerate(self._kinds)}
        by_byte = [
            by_faces.get(tuple(sorted(pair)), by_total.get(sum(pair), no_roll))
            for pair in PAIR_OF_BYTE
        ]
        self._add(
            *_as_words(0, 0, 0, 0, 0, 0, 0, w.MAX_ROLLS_AT_ONCE + 1), *[0] * (1 + w.STAND_STILL)
        )
        self._add(len(self.parts), self._width, limits.cash, *limits.ends(setup.house.chip))
        idle = [w.IDLE_STATE << 32 | w.STAND_STILL] * w.MOST_WIDTH
        self._add(*by_byte, *idle, *[0] * len(self.parts))
        for index, part in enumerate(self.parts):
            address = self._settled_address(index, part.start)
            self._view[w.FIRST_STATES + index] = address

    @property
    def bytes(self) -> int:
        """A rough figure for the memory in use."""
        return (
            16 * self._used
            + 200 * len(self._records)
            + sum(x.bytes for x in self.parts)
            + self.postings.bytes
        )

    def _move_to(self, words: NDArray[np.int64]) -> None:
        self.words, self._start = words, words.ctypes.data
        self._view = words.data  # quicker than NumPy for single words

    def _reserve(self, count: int) -> int:
        address, self._used = self._used, self._used + count
        while self._used > len(self.words):
            self._move_to(np.concatenate([self.words, np.zeros_like(self.words)]))
        return address

    def _add(self, *values: int) -> int:
        address = self._reserve(len(values))
        for offset, value in enumerate(values, address):
            self._view[offset] = value
        return address

    def _ready_address(self, part: int, state: int) -> int:
        if state not in self._ready[part]:
            address = self._ready[part][state] = self._reserve(2 * self._width)
            self._view[address + self._width - 1] = address << 32 | w.STAND_STILL
            self._state_at[address] = state
        return self._ready[part][state]

    def _settled_address(self, part: int, state: int) -> int:
        if state not in self._settled[part]:
            contracts = self.parts[part].in_contracts(state)
            address = self._settled[part][state] = self._add(0, 0, 0, contracts)
            self._state_at[address] = state
        return self._settled[part][state]

    def _link(self, address: int, state: int, money: Record, postings: Postings) -> None:
        record = self._records.get((money, postings))
        if record is None:
            record = self._records[money, postings] = self._add(*money)
            self.postings.note(record, postings)
        self._publish(self._start + 8 * address, state << 32 | record)

    def fill(self, status: int, progress: NDArray[np.int64], session_state: SessionState) -> int:
        """Work out what the kernel found missing, unless another thread has. Count the entries."""
        part, address, cash = progress[w.MISSING_PART : w.MISSING_CASH + 1].tolist()
        if self._view[address]:
            return 0
        state = session_state.item(w.S_STATES + part)
        if status == w.NEEDS_ROLL:
            return self._fill_rolls(part, state, address - state - self._width)
        if status == w.NEEDS_MOVE:
            self._fill_move(part, state, address, cash, session_state.item(s.NET))
        else:
            at_goal = address - state == w.CLOSING_AT_GOAL
            closing = self.parts[part].close(self._state_at[state], at_goal)
            record = closing.taken_down, 0, 0, 0, _share(closing.expected)
            self._link(address, self._ready_address(part, closing.ready), record, closing.postings)
        return _ENTRIES_PER_MOVE

    def _fill_rolls(self, part: int, ready: int, wanted: int) -> int:
        chain = self.parts[part]
        kinds = (
            range(len(self._kinds)) if len(chain.ready) < _WHOLE_ROWS else range(wanted, wanted + 1)
        )
        rolls = chain.rolls(self._state_at[ready], self._kinds[kinds.start : kinds.stop])
        for kind, (state, effect) in zip(kinds, rolls, strict=True):
            if not (record := _roll_record(effect, part == self._clock_part)):
                if kind == wanted:
                    raise MoneyOverflow
                continue
            settled = self._settled_address(part, state)
            self._link(ready + self._width + kind, settled, record, effect.postings)
            if settled in self._ample:
                self._add_shortcut(part, ready + kind, effect, settled)
            else:
                self._waiting[settled].append((ready + kind, effect))
        return 1 + len(kinds)

    def _fill_move(self, part: int, settled: int, slot: int, cash: int, net: int) -> None:
        move = self.parts[part].move(self._state_at[settled], cash, net)
        ready = self._ready_address(part, move.ready)
        effects = move.spent, _share(move.expected), move.events.leaving, *move.events.counts
        address = self._add(*move.bounds, 0, 0, 0, 0, ready, *effects)
        self.postings.note(address, move.postings)
        self._publish(self._start + 8 * slot, address)
        if move.holds_with_ample_cash:
            closed = self.parts[part].ready[move.ready].closed
            limit = w.MAX_LIMIT // len(self.parts)
            ample = _AmpleMove(
                move.bounds.low_cash, move.spent, move.expected, closed, limit, move.postings
            )
            self._ample[settled] = ready, ample
            for shortcut, effect in self._waiting.pop(settled, ()):
                self._add_shortcut(part, shortcut, effect, settled)

    def _add_shortcut(self, part: int, address: int, roll: RollEffect, settled: int) -> None:
        ready, move = self._ample[settled]
        if record := _shortcut_record(roll, move, part == self._clock_part):
            self._link(address, ready, record, roll.postings + move.postings)

    def take_over(self, old: "PackedTable", session_state: SessionState) -> None:
        """Move a session in progress here from the table that this one replaces."""
        if session_state[w.S_PHASE] <= w.STARTING:
            return
        if self.tracked_fields != old.tracked_fields:  # its states lack what is tracked now
            session_state[w.S_PHASE] = w.STARTING
            session_state[w.S_END_BYTE] = 0  # so that it leaves the hot loop at once
            return
        for part, (before, after) in enumerate(zip(old.parts, self.parts, strict=True)):
            state = old._state_at[session_state.item(w.S_STATES + part)]
            if session_state[w.S_PHASE] == w.ROLLING:
                address = self._ready_address(part, after.ready_id(before.ready[state]))
            else:
                address = self._settled_address(part, after.settled_id(before.settled[state]))
            session_state[w.S_STATES + part] = address
