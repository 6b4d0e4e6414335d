"""A strategy's table of state transitions, packed into the array that `walk_kernel.py` reads.

`_strategy/states` works out what a roll or the strategy's betting does in each game state. This
module gives each state an address, and writes each entry as integers. A roll of 7 on `pass 10`
becomes the record "cash +2000, net +1000, wagered +1000", in cents, and a link that holds the
addresses of that record and the next state.
"""

from collections import defaultdict
from operator import itemgetter

import numpy as np

from crapsim._base.money import MAX_CENTS, MoneyOverflow
from crapsim._engine.tables import walk_kernel as w
from crapsim._run.tally import Words
from crapsim._strategy import statistics as s
from crapsim._strategy.account import Account, Postings
from crapsim._strategy.setup import Setup
from crapsim._strategy.states.part import (
    Move,
    PartChain,
    RollEffect,
    TrackedFields,
    tells_faces_apart,
)
from crapsim._strategy.states.purity import StateMonitor
from crapsim._table.dice.model import FAIR
from crapsim._table.dice.streams import PAIR_OF_BYTE

Record = tuple[int, ...]

# Up to this many states, most rolls of a state will come, and filling its whole row at
# once saves returns to Python. Beyond it, most states are never seen again.
_WHOLE_ROWS = 3000
_ENTRIES_PER_MOVE = 3  # a move is as much work as this many rolls
# A record's amounts stay below these, so that the kernel's sum over the parts fits a word.
_TOO_MUCH, _MAX_EXPECTED = 2 * MAX_CENTS + 1, 2**54

_in_shortcut_order = itemgetter(*map((*w.ROLL_SUMS, w.LOSS, s.ROLLS).index, w.SHORTCUT_SUMS))


def _record(cash: int, expected: int, *others: int) -> Record:
    too_large = abs(expected) > _MAX_EXPECTED
    return cash, 0 if too_large else expected, too_large, *others


class PackedTable:
    """A table of state transitions as one growing array. One thread adds to it while others read.

    That is safe because entries are only ever added, and data is written before any pointer to it.
    A thread that holds an outgrown array just finds an entry missing.
    """

    def __init__(
        self, setup: Setup, tracked_fields: list[TrackedFields], monitor: StateMonitor
    ) -> None:
        self.tracked_fields = tracked_fields
        # The records of one part, the clock part, count the rolls, seven-outs and rounds for all.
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
        self._publish = w.publish().holding_the_gil
        self._move_to(np.zeros(2**11, np.int64))
        self._used = 0
        self._ready: list[dict[int, int]] = [{} for _ in tracked_fields]  # addresses, by state
        self._settled: list[dict[int, int]] = [{} for _ in tracked_fields]
        self._state_at: dict[int, int] = {}
        self._records: dict[tuple[Record, Postings], int] = {}
        self._postings: dict[int, Postings] = {}  # by the address of a record that has any
        # By settled address: the move that ample cash allows, and the rolls that wait for that.
        self._ample: dict[int, Move] = {}
        self._waiting: defaultdict[int, list[tuple[int, RollEffect]]] = defaultdict(list)
        self._write_header(setup)

    def _write_header(self, setup: Setup) -> None:
        by_faces = {kind: i for i, kind in enumerate(self._kinds)}
        by_total = {sum(kind): i for i, kind in enumerate(self._kinds)}
        by_byte = [
            by_faces.get(tuple(sorted(pair)), by_total.get(sum(pair), w.NO_ROLL))
            for pair in PAIR_OF_BYTE
        ]
        self._add(*[0] * w.NEED, 8 * MAX_CENTS)
        self._add(len(self.parts), setup.limits.cash, *setup.limits.ends(setup.house.chip))
        self._add(*by_byte, *[0] * len(self.parts))
        for index, part in enumerate(self.parts):
            address = self._settled_address(index, part.start)
            self._view[w.FIRST_STATES + index] = address

    @property
    def bytes(self) -> int:
        """Roughly how much memory the table takes, with its states."""
        records = len(self._records) + len(self._postings)
        return 16 * self._used + 200 * records + sum(part.bytes for part in self.parts)

    def _move_to(self, words: Words) -> None:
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
            kinds = len(self._kinds)
            address = self._ready[part][state] = self._reserve(2 * kinds) + kinds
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
            if postings:
                self._postings[record] = postings
        self._publish(self._start + 8 * address, state << 32 | record)

    def fill(self, status: int, session: Words) -> int:
        """Compute and add the table entry that a session found missing, unless another thread has.

        Return the work that this took, where working out one roll's entry counts as 1.
        """
        part, address, cash = session[w.MISSING_PART : w.MISSING_CASH + 1].tolist()
        if self._view[address]:
            return 0
        if status == w.NEEDS_ROLL:
            ready = session.item(w.READY_STATES + part)
            return self._fill_rolls(part, ready, ~(address - ready))
        settled = session.item(w.SETTLED_STATES + part)
        if status == w.NEEDS_MOVE:
            self._fill_move(part, settled, address, cash, session.item(s.NET))
        else:
            at_goal = address - settled == w.CLOSING_AT_GOAL
            closing = self.parts[part].close(self._state_at[settled], at_goal)
            record = _record(-closing.spent, closing.expected)
            self._link(address, self._ready_address(part, closing.ready), record, closing.postings)
        return _ENTRIES_PER_MOVE

    def _fill_rolls(self, part: int, ready: int, wanted: int) -> int:
        chain = self.parts[part]
        kinds = (
            range(len(self._kinds)) if len(chain.ready) < _WHOLE_ROWS else range(wanted, wanted + 1)
        )
        rolls = chain.rolls(self._state_at[ready], self._kinds[kinds.start : kinds.stop])
        for kind, (state, roll) in zip(kinds, rolls, strict=True):
            if max(roll.to_rack, *map(abs, roll.counts)) < _TOO_MUCH:
                address, settled = ready + ~kind, self._settled_address(part, state)
                self._link(address, settled, self._roll_record(part, roll), roll.postings)
                self._waiting[settled].append((ready + kind, roll))
                self._add_shortcuts(part, settled)
            elif kind == wanted:
                raise MoneyOverflow
        return 1 + len(kinds)

    def _fill_move(self, part: int, settled: int, slot: int, cash: int, net: int) -> None:
        move = self.parts[part].move(self._state_at[settled], cash, net)
        ready = self._ready_address(part, move.ready)
        record = _record(-move.spent, move.expected, move.events.leaving, *move.events.counts)
        address = self._add(*move.bounds, 0, 0, 0, 0, ready, *record)
        if move.postings:
            self._postings[address + w.MOVE_RECORD] = move.postings
        self._publish(self._start + 8 * slot, address)
        if move.holds_with_ample_cash:
            self._ample[settled] = move
            self._add_shortcuts(part, settled)

    def _add_shortcuts(self, part: int, settled: int) -> None:
        """Add entries that combine a roll and the strategy's next bets, so one lookup plays both.

        This covers the rolls that lead to the state `settled`, once the bets that the strategy
        makes there with ample cash are known.
        """
        if not (move := self._ample.get(settled)):
            return
        ready = self._ready_address(part, move.ready)
        for address, roll in self._waiting.pop(settled, ()):
            # If the rack covers the sum of all parts' needs, it covers each in its turn.
            need = max(0, move.bounds.low_cash - roll.to_rack)
            cents = max(need, roll.to_rack, abs(move.spent), *map(abs, roll.counts))
            expected = abs(roll.expected + move.expected)
            if cents <= w.MAX_SHORTCUT_CENTS and expected <= w.MAX_SHORTCUT_EXPECTED:
                sums = *self._roll_record(part, roll, move), -roll.net, part == self._clock_part
                record = *_in_shortcut_order(sums), need
                self._link(address, ready, record, roll.postings + move.postings)

    def _roll_record(self, part: int, roll: RollEffect, move: Move | None = None) -> Record:
        spent, expected = (move.spent, move.expected) if move else (0, 0)
        ends = (roll.seven_out, roll.ends_round) if part == self._clock_part else (0, 0)
        return _record(roll.to_rack - spent, roll.expected + expected, *ends, *roll.counts)

    def post(self, uses: Words, account: Account) -> None:
        """Add each table entry's per-bet amounts to `account`, times its count in `uses`."""
        for address in np.flatnonzero(uses).tolist():
            account.post(self._postings.get(address, ()), uses.item(address))

    def take_over(self, old: "PackedTable", session: Words) -> None:
        """Convert an unfinished session's states from the `old` table's addresses to this one's.

        The session starts again if this table's states hold details that the old ones lack.
        """
        if self.tracked_fields != old.tracked_fields:  # its states lack what is tracked now
            session[w.PHASE] = w.STARTING
        for part, (before, after) in enumerate(zip(old.parts, self.parts, strict=True)):
            if session[w.PHASE] == w.ROLLING:
                ready = before.ready[old._state_at[session.item(w.READY_STATES + part)]]
                session[w.READY_STATES + part] = self._ready_address(part, after.ready_id(ready))
            elif session[w.PHASE] == w.BETTING:
                place = w.SETTLED_STATES + part
                settled = before.settled[old._state_at[session.item(place)]]
                session[place] = self._settled_address(part, after.settled_id(settled))
