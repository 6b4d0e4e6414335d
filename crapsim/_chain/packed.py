"""A strategy's parts, packed into the array that the session kernel walks."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from crapsim._chain.part import CLOSED, Move, PartChain, Roll, Sight, kinds_of_roll
from crapsim._dice.streams import PAIR_OF_BYTE
from crapsim._kernels import words as w
from crapsim._money import MAX_CENTS, MoneyOverflow
from crapsim._strategy.compose import MAX_PARTS
from crapsim._strategy.setup import Setup
from crapsim._table.limits import NEVER

Seat = NDArray[np.int64]

# Up to this many states, most rolls of a state will come, and filling its whole row at
# once saves trips to Python. Beyond it, most states are never seen again.
_WHOLE_ROWS = 20_000
_FILLS_PER_WEIGHING = 4 * MAX_PARTS
_TOO_MUCH = 2 * MAX_CENTS + 1


class PackedTable:
    """Filled by one thread at a time while others read it.

    That is safe because words are only ever added, and what a link points to is
    written before the link. A thread that holds an outgrown array just finds a gap.
    """

    def __init__(self, setup: Setup, sights: list[Sight]) -> None:
        self.sights = sights
        self.parts = [PartChain(setup, index, sight) for index, sight in enumerate(sights)]
        self._kinds = list(kinds_of_roll(sights))
        self.words = np.zeros(2**14, np.int64)
        self._view = self.words.data  # quicker than NumPy for single words
        self._used = self._fills = 0
        self._ready: list[dict[int, int]] = [{} for _ in sights]  # addresses, by state
        self._settled: list[dict[int, int]] = [{} for _ in sights]
        self._state_at: dict[int, int] = {}
        self._records: dict[tuple[int, ...], int] = {}
        # By settled address: its move when cash is ample, or the rolls that wait for that.
        self._ample: dict[int, Move] = {}
        self._waiting: defaultdict[int, list[tuple[int, Roll]]] = defaultdict(list)
        self._write_header(setup)

    def _write_header(self, setup: Setup) -> None:
        limits = setup.limits
        kind_of = {sum(kind): i for i, kind in enumerate(self._kinds)}
        by_byte = [
            self._kinds.index(low_first)
            if low_first in self._kinds
            else kind_of.get(sum(pair), w.NO_ROLL)
            for pair in PAIR_OF_BYTE
            for low_first in [tuple(sorted(pair))]
        ]
        self._add(0, 0, w.NO_SLACK, 0, len(self.parts), len(self._kinds), limits.cash)
        self._add(
            limits.winning_net, limits.losing_net, limits.shooters or NEVER, *limits.last_roll
        )
        self._add(*by_byte, *[0] * len(self.parts))
        for index, part in enumerate(self.parts):
            address = self._settled_address(index, part.start)
            self._view[w.FIRST_STATES + index] = address

    def is_over(self, budget: int) -> bool:
        """Estimate the memory in use, now and then; so a table always gets some way."""
        self._fills += 1
        if self._fills % _FILLS_PER_WEIGHING:
            return False
        return (
            16 * self._used + 200 * len(self._records) + sum(part.bytes for part in self.parts)
            > budget
        )

    def _reserve(self, count: int) -> int:
        address, self._used = self._used, self._used + count
        if self._used > len(self.words):
            self.words = np.concatenate([self.words, np.zeros_like(self.words)])
            self._view = self.words.data
        return address

    def _add(self, *values: int) -> int:
        address = self._reserve(len(values))
        for offset, value in enumerate(values, address):
            self._view[offset] = value
        return address

    def _ready_address(self, part: int, state: int) -> int:
        if state not in self._ready[part]:
            address = self._ready[part][state] = self._reserve(2 * len(self._kinds))
            self._state_at[address] = state
        return self._ready[part][state]

    def _settled_address(self, part: int, state: int) -> int:
        if state not in self._settled[part]:
            address = self._settled[part][state] = self._reserve(2)
            self._state_at[address] = state
        return self._settled[part][state]

    def _link(
        self, address: int, state: int, money: tuple[int, ...], seven_out: bool = False
    ) -> None:
        record = self._records.get(money)
        if record is None:
            record = self._records[money] = self._add(*money)
        self._view[address] = state << 32 | record << 1 | seven_out

    def fill(self, status: int, seat: Seat) -> None:
        """Work out what the kernel found missing, unless another thread has."""
        part, address, cash = seat[w.S_MISSING_PART : w.S_MISSING_CASH + 1].tolist()
        if self._view[address]:
            return
        state = seat.item(w.S_STATES + part)
        if status == w.NEEDS_ROLL:
            self._fill_rolls(part, state, address - state - len(self._kinds))
        elif status == w.NEEDS_MOVE:
            self._fill_move(part, state, address, cash, seat.item(w.S_NET))
        else:
            closed, taken_down = self.parts[part].close(self._state_at[state])
            self._link(address, self._ready_address(part, closed), (0, taken_down, 0, 0))

    def _fill_rolls(self, part: int, ready: int, wanted: int) -> None:
        chain, width = self.parts[part], len(self._kinds)
        kinds = range(width) if len(chain.ready) < _WHOLE_ROWS else range(wanted, wanted + 1)
        rolls = chain.rolls(self._state_at[ready], self._kinds[kinds.start : kinds.stop])
        _, layout, memory = chain.ready[self._state_at[ready]]
        for kind, roll in zip(kinds, rolls, strict=True):
            if max(abs(roll.net), roll.to_rack, roll.wagered) >= _TOO_MUCH:
                if kind == wanted:
                    raise MoneyOverflow
                continue
            if self._view[ready + width + kind]:
                continue
            settled = self._settled_address(part, roll.settled)
            self._link(
                ready + width + kind,
                settled,
                (roll.net, roll.to_rack, 0, roll.wagered),
                roll.seven_out,
            )
            if memory is CLOSED and layout and not chain.settled[roll.settled][1]:
                continue  # this may end the session, which the hot loop does not look for
            if settled in self._ample:
                self._add_shortcut(part, ready + kind, roll, self._ample[settled])
            else:
                self._waiting[settled].append((ready + kind, roll))

    def _fill_move(self, part: int, settled: int, slot: int, cash: int, net: int) -> None:
        move = self.parts[part].move(self._state_at[settled], cash, net)
        ready = self._ready_address(part, move.ready)
        address = self._add(*move.bounds, 0, 0, 0, 0, ready, move.spent, *move[3:])
        self._view[slot] = address
        if move.bounds[1:] == [NEVER, -NEVER, NEVER] and not any(move[3:]):
            self._ample[settled] = move
            for shortcut, roll in self._waiting.pop(settled, ()):
                self._add_shortcut(part, shortcut, roll, move)

    def _add_shortcut(self, part: int, address: int, roll: Roll, move: Move) -> None:
        # If the rack covers the sum of all parts' needs, it covers each in its turn.
        slack = roll.to_rack - move.bounds[0]
        money = (roll.net, roll.to_rack - move.spent, slack, roll.wagered)
        if max(map(abs, money)) < w.MAX_SHORTCUT:
            self._link(address, self._ready[part][move.ready], money, roll.seven_out)

    def take_over(self, old: "PackedTable", seat: Seat) -> None:
        """Move a session in progress here from the table that this one replaces."""
        if self.sights != old.sights:  # its states lack what is tracked now
            seat[w.S_PHASE] = w.STARTING
        if seat[w.S_PHASE] == w.STARTING:
            return
        for part, (before, after) in enumerate(zip(old.parts, self.parts, strict=True)):
            state = old._state_at[seat.item(w.S_STATES + part)]
            if seat[w.S_PHASE] == w.ROLLING:
                address = self._ready_address(part, after.ready_id(before.ready[state]))
            else:
                address = self._settled_address(part, after.settled_id(before.settled[state]))
            seat[w.S_STATES + part] = address
