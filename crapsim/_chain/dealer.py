"""Runs the session kernel, and fills its table whenever it asks."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crapsim._chain.packed import PackedTable
from crapsim._chain.part import RetraceNeeded
from crapsim._chain.purity import StateMonitor
from crapsim._dice.streams import Key
from crapsim._kernels import layout as w
from crapsim._money import MoneyOverflow
from crapsim._strategy.setup import Setup

TABLE_BYTES = 250 * 10**6
_MOST_SHARES = 10  # a smaller table would be too small for ordinary strategies

_ROLLS_PER_CHECK = 2_000_000
# While gaps come faster than this, one thread works alone: passing the GIL back and
# forth would be slower.
_ROLLS_ALONE = 5_000


@dataclass(eq=False)
class _Place:
    """One thread's session in progress, and the table that its states belong to."""

    session_state: NDArray[np.int64]
    table: PackedTable
    status: int = w.PAUSED


class Dealer:
    """One for each strategy in each process; its threads share the table."""

    def __init__(self, setup: Setup, share: int = 1) -> None:
        self._setup = setup
        self._budget = TABLE_BYTES // min(share, _MOST_SHARES)
        self._lock = threading.Lock()
        self._waiting: set[_Place] = set()
        self._monitor = StateMonitor(setup.strategy.parts)
        self._table = PackedTable(setup, [frozenset()] * len(setup.strategy.parts))
        self.overflowed = False

    def play(self, key: Key, start: int, stop: int, check: Callable[[], None]) -> NDArray[np.int64]:
        """Return the sessions' `Totals`: a row for each field, a column for each session."""
        from crapsim._kernels.sessions import play_sessions

        totals = np.empty((w.TOTALS, stop - start), np.int64)
        place = _Place(np.zeros(w.STATE_SIZE, np.int64), self._table)
        arguments = place.session_state, place.session_state.view(np.uint8), key, start, totals

        def go_on(rolls: int) -> None:
            check()
            place.status = play_sessions(place.table.words, *arguments, rolls)
            if place.status == w.OVERFLOW:
                raise MoneyOverflow

        filled = False
        while place.status != w.DONE:
            go_on(_ROLLS_PER_CHECK)
            if place.status > w.PAUSED:
                filled = True
                self._waiting.add(place)
                with self._lock:
                    self._waiting.remove(place)
                    while place.status > w.PAUSED:
                        self._fill(place)
                        go_on(_ROLLS_ALONE)
        if filled:
            with self._lock:
                self._check_purity()
        return totals

    def _fill(self, place: _Place) -> None:
        """Fill the gap that a session met, or move the session to a new table."""
        if place.table is self._table:
            try:
                place.table.fill(place.status, place.session_state)
            except RetraceNeeded as retrace:
                self._table = PackedTable(self._setup, retrace.applied(place.table.tracked_fields))
            else:
                if not place.table.is_over(self._budget):
                    return
                self._check_purity()
                self._table, self.overflowed = (
                    PackedTable(self._setup, place.table.tracked_fields),
                    True,
                )
        # Waiting threads move too, or each might keep an old table in memory.
        for each in (place, *self._waiting.copy()):
            if each.table is not self._table:
                self._table.take_over(each.table, each.session_state)
                each.table, each.status = self._table, w.PAUSED

    def _check_purity(self) -> None:
        for part in self._table.parts:
            part.check_purity()
        self._monitor.check_once()
