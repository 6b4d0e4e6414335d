"""Runs the session kernel, and fills its table whenever it asks."""

import threading
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from crapsim._chain.packed import PackedTable
from crapsim._chain.part import Widen
from crapsim._chain.purity import Watch
from crapsim._dice.streams import Key
from crapsim._kernels import words as w
from crapsim._money import MoneyOverflow
from crapsim._strategy.setup import Setup

TABLE_BYTES = 300 * 10**6

_ROLLS_PER_CHECK = 2_000_000
# While gaps come faster than this, one thread works alone: passing the GIL back and
# forth would be slower.
_ROLLS_ALONE = 5_000


class Dealer:
    """One for each strategy in each process; its threads share the table."""

    def __init__(self, setup: Setup, share: int = 1) -> None:
        self._setup = setup
        self._budget = TABLE_BYTES // share
        self._lock = threading.Lock()
        self._watch = Watch(setup.strategy.parts)
        self._table = PackedTable(setup, [frozenset()] * len(setup.strategy.parts))
        self.overflowed = False

    def play(self, key: Key, start: int, stop: int, check: Callable[[], None]) -> NDArray[np.int64]:
        """Return the sessions' `Totals`: a row for each field, a column for each session."""
        from crapsim._kernels.sessions import play_sessions

        totals = np.empty((w.TOTALS, stop - start), np.int64)
        seat = np.zeros(w.SEAT_SIZE, np.int64)
        arguments = seat, seat.view(np.uint8), key, start, totals
        table, status, filled = self._table, w.PAUSED, False
        while status != w.DONE:
            check()
            status = play_sessions(table.words, *arguments, _ROLLS_PER_CHECK)
            if status > w.PAUSED:
                filled = True
                with self._lock:
                    while status > w.PAUSED:
                        check()
                        table = self._fill(table, status, seat)
                        status = play_sessions(table.words, *arguments, _ROLLS_ALONE)
        if filled:
            with self._lock:
                self._check_purity()
        return totals

    def _fill(self, table: PackedTable, status: int, seat: NDArray[np.int64]) -> PackedTable:
        """Fill a gap, or move the session to a new table; return the table to go on with."""
        if status == w.OVERFLOW:
            raise MoneyOverflow
        if table is self._table:
            try:
                table.fill(status, seat)
            except Widen as widen:
                self._table = PackedTable(self._setup, widen.applied(table.sights))
            else:
                if table.is_over(self._budget):
                    self._check_purity()
                    self._table, self.overflowed = PackedTable(self._setup, table.sights), True
        if table is not self._table:
            self._table.take_over(table, seat)
        return self._table

    def _check_purity(self) -> None:
        for part in self._table.parts:
            part.check_purity()
        self._watch.check_once()
