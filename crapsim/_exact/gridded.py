"""A joint chain in the solver's arrays, with nets on a grid, grown where probability goes."""

import math
from bisect import bisect_left
from collections import defaultdict

import numpy as np

from crapsim._base.money import MAX_CENTS, MoneyOverflow
from crapsim._exact import propagate_kernel as k
from crapsim._strategy.states.joint import JointChain
from crapsim._table.limits import NEVER


class Refine(Exception):
    """A payout fell between the points of the grid."""

    def __init__(self, step: int) -> None:
        self.step = step


class _Rows:
    """A growing table whose rows start as `blank`."""

    def __init__(self, *blank: int) -> None:
        self._blank = np.array(blank, np.int64)
        self.array = np.tile(self._blank, (256, 1))
        self.count = 1

    def reach(self, count: int) -> None:
        if count > len(self.array):
            self.array = np.concatenate([self.array, np.tile(self._blank, (count, 1))])

    def add(self, rows: list[tuple[int, ...]]) -> int:
        first, self.count = self.count, self.count + len(rows)
        self.reach(self.count)
        self.array[first : self.count] = rows
        return first


class GriddedChain:
    """States are numbered one above the joint chain's, to leave 0 for sessions that are over."""

    def __init__(self, joint: JointChain, step: int, counts_shooters: bool) -> None:
        self._joint, self._step, self._counts_shooters = joint, step, counts_shooters
        self._settled, self._stretches = _Rows(0, -1, 0), _Rows(0, 0, 0, 0, 0)
        self._ready, self._outcomes = _Rows(0, 0), _Rows(0, 0, 0, 0)
        self._known: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)  # low end, row
        self._settled.array[k.OVER] = (
            self._stretches.add([(-NEVER, NEVER, k.OVER, 0, 0)]),
            k.OVER,
            1,
        )
        self._places = {joint.denominator: 0}  # of each chance, by its numerator
        stay = self._outcomes.add([(k.OVER, 0, 0, 0)])
        self._ready.array[k.OVER] = stay, stay + 1

    @property
    def states(self) -> int:
        return 1 + max(len(self._joint.settled), len(self._joint.ready))

    def arrays(self) -> k.Chain:
        self._settled.reach(self.states)
        self._ready.reach(self.states)
        return k.Chain(
            self._settled.array,
            self._stretches.array,
            self._ready.array,
            self._outcomes.array,
            np.array([ways / self._joint.denominator for ways in self._places]),
        )

    def fill(self, misses: list[list[int]]) -> None:
        last_state = last_high = 0
        for what, state, net in misses:
            if what == k.NEEDS_STRETCH:
                if state != last_state or net > last_high:
                    last_state, last_high = state, self._add_stretch(state, net)
            elif what == k.NEEDS_CLOSE:
                if self._settled.array[state, k.CLOSES_TO] < 0:
                    self._settled.array[state, k.CLOSES_TO] = self._number(
                        self._joint.close(state - 1)
                    )
            elif not self._ready.array[state, k.FIRST_OUTCOME]:
                self._add_outcomes(state)

    def _number(self, ready: int) -> int:
        return k.OVER if self._joint.is_over(ready) else ready + 1

    def _add_stretch(self, state: int, net: int) -> int:
        """Cover a net, unless it is covered; return the highest net that goes with it."""
        known, step = self._known[state], self._step or 1
        place = bisect_left(known, (net + 1, 0))
        before = known[place - 1][1] if place else 0
        reach = self._stretches.array.item(before, k.HIGH) if before else -NEVER
        if reach >= net:
            return int(reach)
        low, high, ready, stop = self._joint.stretch(state - 1, net * step)
        ceiling, following = known[place] if place < len(known) else (NEVER, 0)
        low, high = max(-(-low // step), reach + 1), min(high // step, ceiling - 1)
        row = self._stretches.add([(low, high, self._number(ready), stop or 0, following)])
        known.insert(place, (low, row))
        if before:
            self._stretches.array[before, k.NEXT] = row
        else:
            self._settled.array[state, k.FIRST_STRETCH] = row
            self._settled.array[state, k.IS_CLOSED] = self._joint.is_closed(state - 1)
        return high

    def _add_outcomes(self, state: int) -> None:
        joint, rows = self._joint, []
        for (settled, net, _, seven_out), ways in joint.outcomes(state - 1).items():
            if abs(net) > MAX_CENTS:
                raise MoneyOverflow
            if (step := math.gcd(self._step, net)) != self._step:
                raise Refine(step)
            counted = seven_out and self._counts_shooters and not joint.is_closed(settled)
            rows.append(
                (
                    settled + 1,
                    net // (step or 1),
                    self._places.setdefault(ways, len(self._places)),
                    int(counted),
                )
            )
        first = self._outcomes.add(list(rows))
        self._ready.array[state] = first, first + len(rows)
