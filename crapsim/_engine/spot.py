"""Checks the fast engines during a run, by replaying a few of their sessions in plain Python.

The run is cut into equal stretches, and an engine's first session in each is checked. The cost is a
fixed number of rolls, and a small share of the run.
"""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from crapsim._run.tally import Words
from crapsim._strategy import statistics as s

_RUN_ROLLS_PER_CHECKED = 2**23  # one more roll is checked for each so many in the run


class Allowance(NamedTuple):
    """How many of a fast engine's rolls, at the least, are replayed in plain Python to check it."""

    rolls: int  # how many to check in all
    stretches: int  # the fewest that a run is cut into
    longest: int  # the most rolls of a session that is checked


FOR_CODE = Allowance(360, 4, 2500)
FOR_TABLES = Allowance(120, 1, 120)  # they are filled by the reference itself


class SpotCheck:
    def __init__(self, sessions: int, rolls_each: int) -> None:
        self._sessions, self._rolls_each = sessions, rolls_each
        self._earned = sessions * rolls_each // _RUN_ROLLS_PER_CHECKED
        self._lowest: dict[tuple[Hashable, int], int] = {}  # by engine and stretch

    def _width(self, allowance: Allowance) -> int:
        stretches = max(allowance.stretches, (allowance.rolls + self._earned) // self._rolls_each)
        return -(-self._sessions // stretches)

    def worth_playing(self, allowance: Allowance) -> int:
        """Return how many rolls to replay, at most, of a session that is sampled for checking."""
        longest = allowance.longest + self._earned
        return longest if self._rolls_each <= longest else allowance.longest

    def unchecked(
        self, engine: Hashable, allowance: Allowance, first: int, offsets: Words
    ) -> Iterator[slice]:
        """Yield a slice of `offsets` for each equal section of the run that still needs a check.

        A section's earliest session is wanted, so those after one already checked are left out.
        """
        width, at = self._width(allowance), 0
        while at < len(offsets):
            stretch = (first + offsets.item(at)) // width
            end = (stretch + 1) * width
            # Threads may finish out of order, and the first session is checked all the same.
            if first + offsets.item(at) < (lowest := self._lowest.get((engine, stretch), end)):
                yield slice(at, int(offsets.searchsorted(lowest - first)))
            at = int(offsets.searchsorted(end - first))

    def due(
        self, engine: Hashable, allowance: Allowance, first: int, offsets: Words, totals: Words
    ) -> Iterator[int]:
        """Yield the sessions (columns of `totals`) to replay in plain Python as a check.

        Each is the first finished, short session in one of the equal sections of the run.
        """
        for own in self.unchecked(engine, allowance, first, offsets):
            is_short = totals[s.ROLLS, own] <= allowance.longest + self._earned
            if len(fitting := np.flatnonzero((totals[s.STOP, own] != 0) & is_short)):
                session = first + offsets.item(column := own.start + fitting.item(0))
                self._lowest[engine, session // self._width(allowance)] = session
                yield column
