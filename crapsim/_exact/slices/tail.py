"""Bounds a bet's money in the states where a stake or a count is too large to list each value.

That region is the *tail*. A large variable there is a *floor* plus an unknown *excess*, so a few
states cover all that can happen. Their chances are exact. Each amount is bounded below and above by
a *form*, which is a constant plus a slope for each excess: see `_compiler/ir/bounds.py`.

For example, list 46 states of the 6 in "place 6 12 press". The stake's floor is then $31, and seven
more states, one for each point or none, stand for every stake of $31 + x. A winning 6 wagers 31 +
x, and adds 6 to x. Its net is between 35.33 + 7x/6 and 36.17 + 7x/6, since the pay is rounded down
to a whole chip.
"""

from typing import NamedTuple

import numpy as np

from crapsim._compiler.ir.bounds import Forms, bound
from crapsim._compiler.ir.interpreter import Array
from crapsim._compiler.ir.program import ROLL
from crapsim._compiler.step import STOPS
from crapsim._exact.slices.states import (
    ABANDONS,
    AT_LEAST,
    LEAVES,
    NET,
    STOPPED,
    WAGERED,
    Listing,
    Numbering,
)

_MAX_STATES, _MAX_GROWING, _MAX_WORK = 6000, 8, 12_000  # states, variables and operations
_HIGHEST_FLOOR = 2**30
_LOW_CAP = 100  # a variable whose values matter only up to here is listed, and gets no floor
_MOST_VALUES = 2**21  # that are held at once
_LANES_PER_UNIT = 300  # an operation on so many states takes twice as long as on one


class LowHigh(NamedTuple):
    """A lower and an upper bound."""

    low: Array
    high: Array


class Tail(NamedTuple):
    """The transitions from a bet's states with stakes too large to list, with money bounds."""

    rows: Array  # all the slice's states, the listed ones first
    source: Array
    move: Array
    target: Array
    net: LowHigh
    wagered: LowHigh
    growth: LowHigh  # a matrix that takes (1, *excesses) before the move to the same after it


class Unbounded(Exception):
    """Raised when no bound can be found on a bet's money at the stakes too large to list."""


class _AlsoGrows(Exception):
    """Raised to restart a search of states, when more variables prove too large to list."""

    def __init__(self, variables: list[int]) -> None:
        self.variables = variables


def _floors(listing: Listing) -> Array:
    """Return each variable's threshold, from which its values are lumped as "at least this much".

    That is just above the most that it reached in the first half of the listed states. It is
    infinity for a variable that stays small.
    """
    states = listing.states
    early = states.rows[: len(states) // 2 + 1, :STOPPED].max(axis=0)
    floors = np.clip(np.floor(early) + 1, 1, _HIGHEST_FLOOR)
    if not (may_grow := states.caps > np.maximum(4 * floors, _LOW_CAP)).any():
        raise Unbounded  # the tail would be the same states, listed more slowly
    return np.where(may_grow, floors, np.inf)


def _inputs(states: Numbering, rows: Array, growing: list[int]) -> dict[str, Forms]:
    """Prepare a bet's stakes and counts as inputs for a run of its code that yields bounds.

    A variable that is only known to be at least its value is that value plus an unknown excess.
    """
    inputs = {name: Forms.of(x, 1 + len(growing)) for name, x in zip(states.names, rows.T)}  # noqa: B905
    for bit, variable in enumerate(growing):
        forms, is_open = inputs[states.names[variable]], rows[:, AT_LEAST].astype(int) >> bit & 1
        forms.low[:, 1 + bit], forms.known[:] = is_open, is_open == 0
    return inputs


def _following(
    states: Numbering, after: dict[str, Forms], stops: Array, floors: Array, growing: list[int]
) -> tuple[Array, LowHigh]:
    """Number the states that some transitions lead to, and bound how their large variables grow.

    `after` has linear bounds on the variables after each transition. `growing` lists the variables
    that may be known only as a minimum plus an unknown excess.
    """
    # Gather the variables after each move, by the constants of their lower forms.
    forgotten = states.forgotten(stops)
    low, high, known = (np.stack(x, axis=1) for x in zip(*map(after.get, states.names)))  # noqa: B905
    rows = np.column_stack([low[:, :, 0], stops, 0 * stops])
    rows, known = np.where(forgotten, states.first, rows), known | forgotten[:, :STOPPED]
    values = rows[:, :STOPPED]
    # A move may lead back to a listed state. Otherwise its large or inexact variables are open:
    # known only to be at least so much.
    is_listed = known.all(axis=1) & states.has(states.what_matters(rows))
    is_open = (~known | (values >= floors)) & ~is_listed[:, None] & ~forgotten[:, :STOPPED]
    if not (low[is_open] >= 0).all() or not known[:, states.point].all():
        raise Unbounded
    if more := sorted({*np.flatnonzero(is_open.any(axis=0)).tolist()} - {*growing}):
        raise _AlsoGrows(more)
    # Round each open variable down to its floor, or to 1 or 0, so that few states are needed.
    tops = np.where(np.isinf(floors), np.maximum(states.caps, 1), floors)
    values[is_open] = np.where(values >= tops, tops, values >= 1)[is_open]
    rows[:, AT_LEAST] = is_open[:, growing] @ (1 << np.arange(len(growing)))
    keys = states.what_matters(rows)
    keys[:, :STOPPED][is_open] = values[is_open]

    def growth(forms: Array) -> Array:
        matrices = np.zeros((len(rows), 1 + len(growing), 1 + len(growing)))
        matrices[:, 0, 0], matrices[:, 1:] = 1, forms[:, growing]
        # What was rounded off becomes the new excess.
        matrices[:, 1:, 0] -= values[:, growing]
        matrices[:, 1:][~is_open[:, growing]] = 0
        return matrices

    return states.numbers(rows, keys), LowHigh(growth(low), growth(high))


def _follow(listing: Listing, growing: list[int]) -> Tail:
    """Find the states of a bet whose stakes are too large to list, and bound the money in them.

    In those states, each `growing` variable is known only to be at least some value.
    """
    states, program, floors = listing.states.copy(), listing.of.program, _floors(listing)
    types = {variable.name: variable.type for variable in program.variables}
    if len(growing) > _MAX_GROWING or any(types[states.names[i]] == "bool" for i in growing):
        raise Unbounded
    size, steps = 1 + len(growing), len(program.instructions)
    batch = max(1, _MOST_VALUES // (steps * size * len(listing.moves.codes)))
    waiting, pieces, count, work = listing.frontier, [], 0, 0
    while len(waiting):
        if count + len(waiting) > _MAX_STATES or work > _MAX_WORK:
            raise Unbounded
        # Pair the next batch of states with their moves.
        numbers, waiting, before = waiting[:batch], waiting[batch:], len(states)
        state, move, codes, stops = states.lanes(states.rows[numbers])
        rows, count = states.rows[numbers[state]], count + len(numbers)
        work += steps * (1 + len(rows) // _LANES_PER_UNIT)
        # Bound each move's results. The player must be sure not to leave, nor the code to give up.
        inputs = {ROLL: Forms.of(codes, size), STOPS: Forms.of(stops, size)}
        after = bound(program, _inputs(states, rows, growing) | inputs)
        if any(after[name].high[rows[:, STOPPED] == 0].any() for name in (LEAVES, ABANDONS)):
            raise Unbounded
        # Record the moves, and queue the states that are new.
        target, growth = _following(states, after, stops, floors, growing)
        money = after[NET].low, after[NET].high, after[WAGERED].low, after[WAGERED].high
        pieces.append((numbers[state], move, target, *money, *growth))
        waiting = np.append(waiting, np.arange(before, len(states)))
    source, move, target, *forms = map(np.concatenate, zip(*pieces, strict=True))
    return Tail(states.rows, source, move, target, *map(LowHigh, forms[::2], forms[1::2]))


def tail_of(listing: Listing) -> Tail | None:
    """Cover the states that a search left unexplored with a few in which stakes are "at least x".

    It returns their transitions, with bounds on the money, or None if the search was complete.
    """
    growing: list[int] = []
    while len(listing.frontier):
        try:
            return _follow(listing, growing)
        except _AlsoGrows as found:
            growing += found.variables
    return None
