"""Plays sessions from a table that caches what each roll and each bet does in each game state.

The table starts empty. In the first session of `pass 10`, the machine code that reads it returns at
almost every roll for Python to add a missing entry. After a few sessions the table is whole, and
thousands are played in one call.
"""

import threading
import weakref
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from crapsim._base.collector import collector_paused
from crapsim._base.money import NEVER, MoneyOverflow
from crapsim._compiler.codegen.cpu import DONE, PAUSED
from crapsim._engine.tables import walk_kernel as w
from crapsim._engine.tables.packed import PackedTable
from crapsim._run.job import Check
from crapsim._run.tally import Words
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
# While entries are missed more often than once in so many rolls, one thread works alone. Passing
# the GIL back and forth would be slower.
_ROLLS_ALONE = 5_000

_engines: "weakref.WeakSet[TableEngine]" = weakref.WeakSet()


class TrialLimits(NamedTuple):
    """The most rolls to play and entries to add in testing if a lookup table suits a strategy."""

    rolls: int = NEVER
    entries: int = NEVER
    first_entries: int = NEVER

    def allow(self, rolls: int, entries: int) -> bool:
        """Say whether to go on testing the lookup table after so many rolls and new entries.

        The `first_entries` are allowed at once. Each roll earns three more until a fifth of the
        limit is passed, and then one. So a strategy whose states seldom recur is given up early.
        """
        earned = min(self.first_entries + 3 * rolls, self.entries // 5 + rolls)
        return rolls < self.rolls and entries < min(self.entries, earned)


@dataclass(eq=False)
class _InProgress:
    """One thread's unfinished session, and the transition table that it is being played on."""

    session: Words
    table: PackedTable
    status: int = PAUSED


class TableEngine:
    """Plays one strategy from a table of cached state transitions, which all threads share."""

    def __init__(self, setup: Setup, sampler: Sampler, monitor: StateMonitor) -> None:
        self._setup, self._sampler, self._monitor = setup, sampler, monitor
        self._lock = threading.Lock()
        self._waiting: set[_InProgress] = set()
        self._table = self._new_table([frozenset()] * len(setup.strategy.parts))
        self.fills = self.entries = self.rolls = self.slow_rolls = self._audited = 0
        self._bytes = 0
        _engines.add(self)

    def _new_table(self, tracked_fields: list[TrackedFields]) -> PackedTable:
        self._bytes = 0
        return PackedTable(self._setup, tracked_fields, self._monitor)

    def play(
        self,
        key: Key,
        first: int,
        offsets: Words,
        check: Check,
        totals: Words,
        limits: TrialLimits | None = None,
        account: Account | None = None,
    ) -> Words:
        """Play the sessions numbered `first + offsets`, and write each to a column of `totals`.

        Return the columns of those left unfinished, because of `limits` or a number too large.
        Their stop reason is zero.
        """
        assert totals.shape == (s.TOTALS, len(offsets))
        posted = self._walk(key, first, offsets, check, totals, limits or TrialLimits())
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
        offsets: Words,
        check: Check,
        totals: Words,
        limits: TrialLimits,
    ) -> Account | None:
        """Play sessions from the transition table, adding missing entries, up to any `limits`.

        Return the per-bet results of all that was played, or None if a session had to start again.
        """
        own = _InProgress(np.zeros(w.SESSION_SIZE, np.int64), self._table)
        by_bet, tracked_fields = self._setup.by_bet, own.table.tracked_fields
        parts, rounds = min(len(tracked_fields), w.HELD_PARTS + 1), bool(self._setup.limits.rounds)
        kernel = w.play_sessions(not self._sampler.rows, parts, by_bet, rounds)
        arguments: dict[str, Any] = {"key": key, "first": first, "offsets": offsets}
        arguments |= {"totals": totals, "session": own.session, **self._sampler._asdict()}
        posted, played, entries_before = Account(), 0, self.entries

        table, words = own.table, own.table.words
        uses = np.zeros(len(words) * by_bet, np.int64)
        call = kernel.bind(table=words, uses=uses, **arguments)

        def go_on(rolls: int) -> None:
            nonlocal table, words, uses, call, played
            check()
            if words is not own.table.words:  # the table has grown, or has been replaced
                table.post(uses, posted)
                table, words = own.table, own.table.words
                uses = np.zeros(len(words) * by_bet, np.int64)
                call = kernel.bind(table=words, uses=uses, **arguments)
            own.session[w.ALLOWED] = allowed = min(rolls, limits.rolls - played)
            own.status = call()
            played += allowed - own.session.item(w.ALLOWED)
            if own.status == w.OVERFLOW:
                raise MoneyOverflow

        def may_go_on() -> bool:
            return limits.allow(played, self.entries - entries_before)

        while own.status != DONE and may_go_on():
            go_on(_ROLLS_PER_CHECK)
            if own.status > PAUSED:
                self._waiting.add(own)
                with self._lock, collector_paused():
                    self._waiting.remove(own)
                    last = self.fills + _FILLS_IN_A_ROW
                    while own.status > PAUSED and self.fills < last and may_go_on():
                        self._fill(own)
                        go_on(_ROLLS_ALONE)
        if own.status == DONE and self.fills > self._audited:
            with self._lock:
                self._check_purity()
        table.post(uses, posted)
        self.rolls += played
        self.slow_rolls += own.session.item(w.SLOW_ROLLS)
        return posted if own.table.tracked_fields == tracked_fields else None

    def _fill(self, own: _InProgress) -> None:
        """Compute the table entry that a session is waiting for, or switch to a new, empty table.

        A new table is started if this one is too large, or the strategy reads something it omits.
        """
        self.fills += 1
        if own.table is self._table:
            try:
                self.entries += own.table.fill(own.status, own.session)
            except RetraceNeeded as retrace:
                self._table = self._new_table(retrace.applied(own.table.tracked_fields))
            else:
                if self.fills % _FILLS_PER_WEIGHING or not self._is_too_large():
                    return
                self._check_purity()
                self._table = self._new_table(own.table.tracked_fields)
        # Waiting threads move too, or each might keep an old table in memory.
        for each in (own, *self._waiting.copy()):
            if each.table is not self._table:
                self._table.take_over(each.table, each.session)
                each.table, each.status = self._table, PAUSED

    def _is_too_large(self) -> bool:
        """Say whether this strategy's transition table takes more than `TABLE_BYTES`.

        Also free other strategies' tables, largest first, until together they fit in that much.
        """
        self._bytes = self._table.bytes
        others = sorted((e for e in list(_engines) if e is not self), key=lambda e: e._bytes)
        while sum(each._bytes for each in others) > TABLE_BYTES:
            others.pop().forget()
        return self._bytes > TABLE_BYTES

    def forget(self) -> None:
        """Empty the cached transition table to free memory, unless a thread is adding to it."""
        if self._lock.acquire(blocking=False):
            self._table = self._new_table(self._table.tracked_fields)
            self._lock.release()

    def _check_purity(self) -> None:
        self._audited = self.fills
        for part in self._table.parts:
            part.check_purity()
        self._monitor.check_all()
