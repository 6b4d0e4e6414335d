"""A joint chain in the solver's arrays, with nets on a grid, grown where probability goes.

The exact solver's kernel: it moves probability through a chain, roll after roll.

Probability lies in rows, one for each state and layer that is in use. The layer is the count of
seven-outs, or in the run-out the reason for stopping, which ruin may yet overrule.
A row is dense over a window of nets. Each half of a roll, the move and the dice, is
two passes: one sizes the new rows, and one fills them.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.jit import helper, kernel
from crapsim._base.money import MAX_CENTS, NEVER, MoneyOverflow
from crapsim._strategy.states.joint import JointChain
from crapsim._table.limits import Stop

Table = NDArray[np.int64]
Floats = NDArray[np.float64]

# State 0, of both kinds, holds the sessions that are over. Row 0 of the tables of
# stretches and outcomes is never used, so 0 can mean "not worked out yet".
OVER = 0
FIRST_STRETCH, CLOSES_TO, IS_CLOSED = range(3)  # settled states; CLOSES_TO is -1 if unknown
LOW, HIGH, READY, STOP, NEXT = range(5)  # stretches, linked in order of net
FIRST_OUTCOME, END_OUTCOME = range(2)  # ready states
# An outcome is a settled state, a shift of net, the place of its chance in a list, and a seven-out.
KEY, START, END, OFFSET = range(4)  # rows; the key is state * layers + layer

LAYERS, SHOOTERS, LAST_ROLL, SHOOTERS_STOP, LAST_STOP = range(5)  # counters: the limits,
ROLLS, DICE_NEXT, ROWS, MISSES, WORK = range(5, 10)  # and the progress
COUNTERS = 10
# Sums: first by reason for stopping, then these.
LIVE, CUT, MEAN_ROLLS, CUT_PER_ROLL, CUT_LEFT, LIVE_ENOUGH, RUINED_NET = range(8, 15)
SUMS = 15

DONE, PAUSED, MISSING, FULL = range(4)
NEEDS_STRETCH, NEEDS_CLOSE, NEEDS_OUTCOMES = range(3)

_WORK_PER_PIECE = 40  # the cost of starting on a run of cells, in cells
_MISSES_PER_ROW = 8  # one stretch usually covers the rest


class Chain(NamedTuple):
    settled: Table
    stretches: Table
    ready: Table
    outcomes: Table
    chances: Floats


class Side(NamedTuple):
    rows: Table
    cells: Floats


class Workspace(NamedTuple):
    settled: Side
    ready: Side
    row_of: NDArray[np.int32]  # by key; -1 between passes
    misses: Table  # what is needed, the state, and the net
    counters: Table
    sums: Floats


@helper
def _miss(workspace: Workspace, what: int, state: int, net: int) -> None:
    count = workspace.counters[MISSES]
    if count < len(workspace.misses):
        workspace.misses[count, 0], workspace.misses[count, 1], workspace.misses[count, 2] = (
            what,
            state,
            net,
        )
        workspace.counters[MISSES] += 1


@helper
def _widen(workspace: Workspace, rows: Table, count: int, key: int, start: int, end: int) -> int:
    """Make room in a key's row; return the number of rows. The last row takes any excess."""
    row = int(workspace.row_of[key])
    if row < 0:
        row = min(count, len(rows) - 1)
        workspace.row_of[key] = row
        rows[row, KEY], rows[row, START], rows[row, END] = key, start, end
        return count + 1
    rows[row, START], rows[row, END] = min(rows[row, START], start), max(rows[row, END], end)
    return count


@helper
def _accumulate(
    workspace: Workspace, side: Side, key: int, start: int, cells: Floats, share: float
) -> None:
    row = workspace.row_of[key]
    at = side.rows[row, OFFSET] + start
    target = side.cells[at : at + len(cells)]
    for i in range(len(cells)):
        target[i] += share * cells[i]
    workspace.counters[WORK] += len(cells) + _WORK_PER_PIECE


@helper
def _total(cells: Floats) -> float:
    total = 0.0
    for i in range(len(cells)):
        total += cells[i]
    return total


@helper
def _move(chain: Chain, workspace: Workspace, filling: bool) -> int:
    """Pass from settled rows to ready rows."""
    counters, cells, layers = (
        workspace.counters,
        workspace.settled.cells,
        workspace.counters[LAYERS],
    )
    count = 0
    for row in range(counters[ROWS]):
        key, net, end, offset = workspace.settled.rows[row]
        state, layer = key // layers, key % layers
        limit = counters[LAST_STOP] * (counters[ROLLS] == counters[LAST_ROLL])
        limit = counters[SHOOTERS_STOP] if layer == counters[SHOOTERS] else limit
        limit *= not chain.settled[state, IS_CLOSED]
        stretch = chain.settled[state, FIRST_STRETCH]
        enough_misses = counters[MISSES] + _MISSES_PER_ROW
        while net < end and counters[MISSES] < enough_misses:
            while stretch and chain.stretches[stretch, HIGH] < net:
                stretch = chain.stretches[stretch, NEXT]
            if not cells[offset + net] or not stretch or net < chain.stretches[stretch, LOW]:
                if cells[offset + net]:
                    _miss(workspace, NEEDS_STRETCH, state, net)
                net += 1
                continue
            beyond = min(end, chain.stretches[stretch, HIGH] + 1)
            stop, ready = chain.stretches[stretch, STOP], chain.stretches[stretch, READY]
            if limit and not stop:
                stop, ready = limit, chain.settled[state, CLOSES_TO]
            next_layer = stop or layer
            target = ready * layers + (0 if ready == OVER else next_layer)
            if ready < 0:
                _miss(workspace, NEEDS_CLOSE, state, net)
            elif filling:
                piece = cells[offset + net : offset + beyond]
                _accumulate(workspace, workspace.ready, target, net, piece, 1.0)
                workspace.sums[next_layer if ready == OVER else LIVE] += _total(piece)
                for i in range(len(piece) if stop == Stop.RUIN else 0):
                    workspace.sums[RUINED_NET] += (net + i) * piece[i]
            else:
                count = _widen(workspace, workspace.ready.rows, count, target, net, beyond)
            net = beyond
    return count


@helper
def _roll(chain: Chain, workspace: Workspace, filling: bool) -> int:
    """Pass from ready rows to settled rows."""
    layers, count = workspace.counters[LAYERS], 0
    for row in range(workspace.counters[ROWS]):
        key, start, end, offset = workspace.ready.rows[row]
        state, layer = key // layers, key % layers
        if not chain.ready[state, FIRST_OUTCOME]:
            _miss(workspace, NEEDS_OUTCOMES, state, 0)
        piece = workspace.ready.cells[offset + start : offset + end]
        for outcome in range(chain.ready[state, FIRST_OUTCOME], chain.ready[state, END_OUTCOME]):
            settled, shift, chance, seven_out = chain.outcomes[outcome]
            target = settled * layers + layer + seven_out
            if filling:
                _accumulate(
                    workspace,
                    workspace.settled,
                    target,
                    start + shift,
                    piece,
                    chain.chances[chance],
                )
            else:
                count = _widen(
                    workspace, workspace.settled.rows, count, target, start + shift, end + shift
                )
    return count


@helper
def _lay_out(side: Side, count: int) -> bool:
    """Give each row its cells, zeroed; return False if they do not fit."""
    used = 0
    for row in range(count):
        side.rows[row, OFFSET] = used - side.rows[row, START]
        used += side.rows[row, END] - side.rows[row, START]
        if used > len(side.cells):
            return False
    side.cells[:used] = 0.0
    return True


@helper
def _trim(workspace: Workspace) -> None:
    """Cut the faintest ends off the settled rows, and account for what goes."""
    rows, cells, sums = workspace.settled.rows, workspace.settled.cells, workspace.sums
    allowed = sums[CUT_LEFT] * sums[CUT_PER_ROLL] / (2 * workspace.counters[ROWS])
    for row in range(workspace.counters[ROWS]):
        key, start, end, offset = rows[row]
        below = above = 0.0
        while key != OVER and start < end and below + cells[offset + start] <= allowed:
            below += cells[offset + start]
            start += 1
        while key != OVER and start < end and above + cells[offset + end - 1] <= allowed:
            above += cells[offset + end - 1]
            end -= 1
        rows[row, START], rows[row, END] = start, end
        sums[CUT] += below + above
        sums[CUT_LEFT] -= below + above


@kernel
def propagate(chain: Chain, workspace: Workspace, until_work: int) -> int:
    """Go on until next to nothing is in play, the chain has gaps, or that much work is done."""
    counters, sums = workspace.counters, workspace.sums
    counters[MISSES] = 0
    while True:
        rolling = counters[DICE_NEXT]
        side = workspace.settled if rolling else workspace.ready
        count = _roll(chain, workspace, False) if rolling else _move(chain, workspace, False)
        if count > len(side.rows) or not (counters[MISSES] or _lay_out(side, count)):
            return FULL
        if not counters[MISSES]:
            if rolling:
                _roll(chain, workspace, True)
            else:
                sums[LIVE] = 0.0
                _move(chain, workspace, True)
        for row in range(count):
            workspace.row_of[side.rows[row, KEY]] = -1
        if counters[MISSES]:
            return MISSING
        counters[ROWS], counters[DICE_NEXT] = count, not rolling
        if rolling:
            counters[ROLLS] += 1
            _trim(workspace)
            continue
        sums[MEAN_ROLLS] += sums[LIVE]
        if sums[LIVE] <= sums[LIVE_ENOUGH]:
            return DONE
        if counters[WORK] >= until_work:
            return PAUSED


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
        self._settled.array[OVER] = (
            self._stretches.add([(-NEVER, NEVER, OVER, 0, 0)]),
            OVER,
            1,
        )
        self._places = {joint.denominator: 0}  # of each chance, by its numerator
        stay = self._outcomes.add([(OVER, 0, 0, 0)])
        self._ready.array[OVER] = stay, stay + 1

    @property
    def states(self) -> int:
        return 1 + max(len(self._joint.settled), len(self._joint.ready))

    def arrays(self) -> Chain:
        self._settled.reach(self.states)
        self._ready.reach(self.states)
        return Chain(
            self._settled.array,
            self._stretches.array,
            self._ready.array,
            self._outcomes.array,
            np.array([ways / self._joint.denominator for ways in self._places]),
        )

    def fill(self, misses: list[list[int]]) -> None:
        last_state = last_high = 0
        for what, state, net in misses:
            if what == NEEDS_STRETCH:
                if state != last_state or net > last_high:
                    last_state, last_high = state, self._add_stretch(state, net)
            elif what == NEEDS_CLOSE:
                if self._settled.array[state, CLOSES_TO] < 0:
                    self._settled.array[state, CLOSES_TO] = self._number(
                        self._joint.close(state - 1)
                    )
            elif not self._ready.array[state, FIRST_OUTCOME]:
                self._add_outcomes(state)

    def _number(self, ready: int) -> int:
        return OVER if self._joint.is_over(ready) else ready + 1

    def _add_stretch(self, state: int, net: int) -> int:
        """Cover a net, unless it is covered; return the highest net that goes with it."""
        known, step = self._known[state], self._step or 1
        place = bisect_left(known, (net + 1, 0))
        before = known[place - 1][1] if place else 0
        reach = self._stretches.array.item(before, HIGH) if before else -NEVER
        if reach >= net:
            return int(reach)
        low, high, ready, stop = self._joint.stretch(state - 1, net * step)
        ceiling, following = known[place] if place < len(known) else (NEVER, 0)
        low, high = max(-(-low // step), reach + 1), min(high // step, ceiling - 1)
        row = self._stretches.add([(low, high, self._number(ready), stop or 0, following)])
        known.insert(place, (low, row))
        if before:
            self._stretches.array[before, NEXT] = row
        else:
            self._settled.array[state, FIRST_STRETCH] = row
            self._settled.array[state, IS_CLOSED] = self._joint.is_closed(state - 1)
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
