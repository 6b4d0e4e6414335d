"""The spot check: the reference plays again a few of the sessions that each engine has played.

The run is cut into equal stretches, and an engine's first session in each is checked. The cost is
a fixed number of rolls, and a small share of the run.
"""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._strategy import statistics as s

Words = NDArray[np.int64]

_RUN_ROLLS_PER_CHECKED = 2**21  # one more roll is checked for each so many in the run


class Allowance(NamedTuple):
    rolls: int  # how many to check in all
    stretches: int  # the fewest that a run is cut into
    longest: int  # the most rolls of a session that is checked


FOR_CODE = Allowance(360, 4, 2500)
FOR_TABLES = Allowance(120, 1, 120)  # they are filled by the reference itself


class SpotCheck:
    def __init__(self, sessions: int, rolls_each: int) -> None:
        self._sessions, self._rolls_each = sessions, rolls_each
        self._lowest: dict[tuple[Hashable, int], int] = {}  # by engine and stretch

    def due(
        self, engine: Hashable, allowance: Allowance, first: int, columns: Words, totals: Words
    ) -> Iterator[int]:
        """Pick from the sorted columns that an engine was just given."""
        earned = self._sessions * self._rolls_each // _RUN_ROLLS_PER_CHECKED
        stretches = max(allowance.stretches, (allowance.rolls + earned) // self._rolls_each)
        width, longest = -(-self._sessions // stretches), allowance.longest + earned
        at = 0
        while at < len(columns):
            stretch = (first + columns.item(at)) // width
            end = int(columns.searchsorted((stretch + 1) * width - first))
            # Threads may finish out of order, and the first session is checked all the same.
            lowest = self._lowest.get((engine, stretch), (stretch + 1) * width)
            if first + columns.item(at) < lowest:
                own = columns[at:end]
                fitting = own[(totals[s.STOP, own] != 0) & (totals[s.ROLLS, own] <= longest)]
                if len(fitting) and first + (column := fitting.item(0)) < lowest:
                    self._lowest[engine, stretch] = first + column
                    yield column
            at = end
