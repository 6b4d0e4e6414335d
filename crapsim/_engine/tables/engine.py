"""Plays sessions by walking a strategy's tables, which it fills as the kernel asks."""

import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._base.aligned import aligned_zeros
from crapsim._base.collector import collector_paused
from crapsim._base.money import MoneyOverflow
from crapsim._compiler.codegen.cpu import DONE, PAUSED
from crapsim._engine.choice import TableWork
from crapsim._engine.tables import layout as w
from crapsim._engine.tables.packed import PackedTable, Uses
from crapsim._engine.tables.shortcuts_kernel import IN_REGISTERS, lanes_for
from crapsim._engine.tables.walk_kernel import play_sessions
from crapsim._strategy import statistics as s
from crapsim._strategy.account import Account
from crapsim._strategy.setup import Setup
from crapsim._strategy.states.part import RetraceNeeded, TrackedFields
from crapsim._strategy.states.purity import StateMonitor
from crapsim._table.dice.sampler import Sampler
from crapsim._table.dice.streams import Key

TABLE_BYTES = 250 * 10**6

_FILLS_IN_A_ROW = 4096  # the most fills for which the garbage collector is paused
_FILLS_PER_WEIGHING = 400  # so that a new table plays some rolls before it can be replaced
_ROLLS_PER_CHECK = 4_000_000
# While gaps come faster than this, one thread works alone: passing the GIL back and
# forth would be slower.
_ROLLS_ALONE = 5_000

_engines: "weakref.WeakSet[TableEngine]" = weakref.WeakSet()


@dataclass(eq=False)
class _InProgress:
    """One thread's sessions in progress, and the table that their states belong to."""

    sessions: NDArray[np.int64]  # a row for each lane
    progress: NDArray[np.int64]
    table: PackedTable
    status: int = PAUSED

    def work(self, entries: int) -> TableWork:
        count, lanes = self.progress.item, range(len(self.sessions))
        read = self.sessions.item
        unfinished = sum(read(i, s.ROLLS) for i in lanes if read(i, w.S_PHASE) > w.STARTING)
        rolls = count(w.PLAYED) + unfinished
        return TableWork(rolls, count(w.FINISHED), entries, count(w.CLOSE_LOOKS))


class TableEngine:
    """One for each strategy in each process; its threads share the table."""

    def __init__(self, setup: Setup, sampler: Sampler, monitor: StateMonitor) -> None:
        self._setup, self._sampler, self._monitor = setup, sampler, monitor
        self._lock = threading.Lock()
        self._waiting: set[_InProgress] = set()
        self._table = self._new_table([frozenset()] * len(setup.strategy.parts))
        self.fills = self._entries = self._audited = 0
        self._bytes = 0
        _engines.add(self)

    def _new_table(self, tracked_fields: list[TrackedFields]) -> PackedTable:
        self._bytes = 0
        return PackedTable(self._setup, tracked_fields, self._monitor)

    def play(
        self,
        key: Key,
        first: int,
        offsets: NDArray[np.int64],
        check: Callable[[], None],
        totals: NDArray[np.int64],
        is_enough: Callable[[TableWork], bool] | None = None,
        account: Account | None = None,
    ) -> NDArray[np.int64]:
        """Fill a column for each of the sessions `first + offsets`, or until the work is enough.

        Return the columns of the sessions that were abandoned, whose stop is zero.
        """
        assert totals.shape == (s.TOTALS, len(offsets))
        posted = self._walk(key, first, offsets, check, totals, is_enough)
        if account and posted and totals[s.STOP].all():
            account.post(posted.postings)
        elif account and len(played := np.flatnonzero(totals[s.STOP])):
            # What was counted includes parts of sessions, so the whole ones are played again.
            again = np.zeros((s.TOTALS, len(played)), np.int64)
            left = self.play(key, first, offsets[played], check, again, account=account)
            totals[s.STOP, played[left]] = 0
        return np.flatnonzero(totals[s.STOP] == 0)

    def _walk(
        self,
        key: Key,
        first: int,
        offsets: NDArray[np.int64],
        check: Callable[[], None],
        totals: NDArray[np.int64],
        is_enough: Callable[[TableWork], bool] | None,
    ) -> Account | None:
        """Return the account of all that was played, unless sessions had to start again."""
        parts = min(len(self._table.parts), IN_REGISTERS + 1)
        sessions = aligned_zeros(lanes_for(parts) * w.LANE_SIZE, np.int64).reshape(-1, w.LANE_SIZE)
        own = _InProgress(sessions, np.zeros(w.PROGRESS_SIZE, np.int64), self._table)
        by_bet, tracked_fields = self._setup.by_bet, own.table.tracked_fields
        walk, words = play_sessions(not self._sampler.rows, parts, by_bet), own.table.words
        arguments: dict[str, Any] = {"key": key, "first": first, "offsets": offsets}
        arguments |= {"totals": totals, "sessions": sessions, "progress": own.progress}
        arguments |= self._sampler.arguments
        posted, uses = Account(), Uses(own.table.postings, len(words) * by_bet)
        call = walk.bind(table=words, uses=uses.counts, **arguments)

        def go_on(rolls: int) -> None:
            nonlocal words, uses, call
            check()
            if words is not own.table.words:
                uses.post(posted)
                words = own.table.words
                uses = Uses(own.table.postings, len(words) * by_bet)
                call = walk.bind(table=words, uses=uses.counts, **arguments)
            own.progress[w.ALLOWED] = rolls
            own.status = call()
            if own.status == w.OVERFLOW:
                raise MoneyOverflow

        entries = self._entries

        def give_up() -> bool:
            return bool(is_enough and is_enough(own.work(self._entries - entries)))

        while not give_up() and own.status != DONE:
            go_on(_ROLLS_PER_CHECK)
            if own.status > PAUSED:
                self._waiting.add(own)
                with self._lock, collector_paused():
                    self._waiting.remove(own)
                    last = self.fills + _FILLS_IN_A_ROW
                    while own.status > PAUSED and self.fills < last and not give_up():
                        self._fill(own)
                        go_on(_ROLLS_ALONE)
        if own.status == DONE and self.fills > self._audited:
            with self._lock:
                self._check_purity()
        uses.post(posted)
        return posted if own.table.tracked_fields == tracked_fields else None

    def _fill(self, own: _InProgress) -> None:
        """Fill the gap that a session met, or move the sessions to a new table."""
        self.fills += 1
        if own.table is self._table:
            try:
                session = own.sessions[own.progress.item(w.LANE)]
                self._entries += own.table.fill(own.status, own.progress, session)
                # The forecast counts the close looks that would stay, and a gap's do not.
                own.progress[w.CLOSE_LOOKS] -= own.status == w.NEEDS_MOVE
            except RetraceNeeded as retrace:
                self._table = self._new_table(retrace.applied(own.table.tracked_fields))
            else:
                if self.fills % _FILLS_PER_WEIGHING or not self._is_over_budget():
                    return
                self._check_purity()
                self._table = self._new_table(own.table.tracked_fields)
        # Waiting threads move too, or each might keep an old table in memory.
        for each in (own, *self._waiting.copy()):
            if each.table is not self._table:
                for session in each.sessions:
                    self._table.take_over(each.table, session)
                each.table, each.status = self._table, PAUSED

    def _is_over_budget(self) -> bool:
        """Each table may take the whole budget. The others' tables make room for it."""
        self._bytes = self._table.bytes
        others = sorted((e for e in list(_engines) if e is not self), key=lambda e: e._bytes)
        while sum(each._bytes for each in others) > TABLE_BYTES:
            others.pop().forget()
        return self._bytes > TABLE_BYTES

    def forget(self) -> None:
        """Free the table, unless a thread is filling it."""
        if self._lock.acquire(blocking=False):
            self._table = self._new_table(self._table.tracked_fields)
            self._lock.release()

    def _check_purity(self) -> None:
        self._audited = self.fills
        for part in self._table.parts:
            part.check_purity()
        self._monitor.check_all()
