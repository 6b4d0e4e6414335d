"""Follows a slice beyond its listed states, where a stake or a count is only "at least so much".

Few such states cover all that can happen there. Their chances are exact, and their money is
bounded below and above by forms: see `_compiler/ir/bounds.py`.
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

_MAX_STATES, _MAX_GROWING, _MAX_WORK = 6000, 8, 12_000
_HIGHEST_FLOOR, _LOW_CAP = 2**30, 100
_MOST_VALUES = 2**21
_LANES_PER_UNIT = 300


class LowHigh(NamedTuple):
    low: Array
    high: Array


class Tail(NamedTuple):
    """Moves from the frontier on. `growth` has a form for 1 and for each excess after the move."""

    rows: Array  # of all the slice's states
    source: Array
    move: Array
    target: Array
    net: LowHigh
    wagered: LowHigh
    growth: LowHigh


class Unbounded(Exception):
    """The money beyond the listed states could not be bounded."""


class _AlsoGrows(Exception):
    def __init__(self, variables: list[int]) -> None:
        self.variables = variables


def _ends(forms: Forms) -> LowHigh:
    return LowHigh(forms.low, forms.high)


def _floors(listing: Listing) -> Array:
    """A variable is large once it passes what it was in the first half of the listed states."""
    states = listing.states
    early = states.rows[: len(states) // 2 + 1, :STOPPED].max(axis=0)
    floors = np.clip(np.floor(early) + 1, 1, _HIGHEST_FLOOR)
    if not (may_grow := states.caps > np.maximum(4 * floors, _LOW_CAP)).any():
        raise Unbounded  # the tail would be the same states, listed more slowly
    return np.where(may_grow, floors, np.inf)


def _inputs(states: Numbering, rows: Array, growing: list[int]) -> dict[str, Forms]:
    inputs = {name: Forms.of(x, 1 + len(growing)) for name, x in zip(states.names, rows.T)}  # noqa: B905
    for bit, variable in enumerate(growing):
        forms, is_open = inputs[states.names[variable]], rows[:, AT_LEAST].astype(int) >> bit & 1
        forms.low[:, 1 + bit], forms.known[:] = is_open, is_open == 0
    return inputs


def _following(
    states: Numbering, after: dict[str, Forms], stops: Array, floors: Array, growing: list[int]
) -> tuple[Array, LowHigh]:
    """Number the states after some moves, and bound each one's excesses."""
    forgotten = states.forgotten(stops)
    low, high, known = (np.stack(x, axis=1) for x in zip(*map(after.get, states.names)))  # noqa: B905
    rows = np.column_stack([low[:, :, 0], stops, 0 * stops])
    rows, known = np.where(forgotten, states.first, rows), known | forgotten[:, :STOPPED]
    values = rows[:, :STOPPED]
    is_listed = known.all(axis=1) & states.has(states.what_matters(rows))
    is_open = (~known | (values >= floors)) & ~is_listed[:, None] & ~forgotten[:, :STOPPED]
    if not (low[is_open] >= 0).all() or not known[:, states.point].all():
        raise Unbounded
    if more := sorted({*np.flatnonzero(is_open.any(axis=0)).tolist()} - {*growing}):
        raise _AlsoGrows(more)
    tops = np.where(np.isinf(floors), np.maximum(states.caps, 1), floors)
    values[is_open] = np.where(values >= tops, tops, values >= 1)[is_open]
    rows[:, AT_LEAST] = is_open[:, growing] @ (1 << np.arange(len(growing)))
    keys = states.what_matters(rows)
    keys[:, :STOPPED][is_open] = values[is_open]

    def growth(forms: Array) -> Array:
        matrices = np.zeros((len(rows), 1 + len(growing), 1 + len(growing)))
        matrices[:, 0, 0], matrices[:, 1:] = 1, forms[:, growing]
        matrices[:, 1:, 0] -= values[:, growing]
        matrices[:, 1:][~is_open[:, growing]] = 0
        return matrices

    return states.numbers(rows, keys), LowHigh(growth(low), growth(high))


def _follow(listing: Listing, growing: list[int]) -> Tail:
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
        numbers, waiting, before = waiting[:batch], waiting[batch:], len(states)
        state, move, codes, stops = states.lanes(states.rows[numbers])
        rows, count = states.rows[numbers[state]], count + len(numbers)
        work += steps * (1 + len(rows) // _LANES_PER_UNIT)
        inputs = {ROLL: Forms.of(codes, size), STOPS: Forms.of(stops, size)}
        after = bound(program, _inputs(states, rows, growing) | inputs)
        if any(after[name].high[rows[:, STOPPED] == 0].any() for name in (LEAVES, ABANDONS)):
            raise Unbounded
        target, growth = _following(states, after, stops, floors, growing)
        money = *_ends(after[NET]), *_ends(after[WAGERED])
        pieces.append((numbers[state], move, target, *money, *growth))
        waiting = np.append(waiting, np.arange(before, len(states)))
    source, move, target, *forms = map(np.concatenate, zip(*pieces, strict=True))
    return Tail(states.rows, source, move, target, *map(LowHigh, forms[::2], forms[1::2]))


def tail_of(listing: Listing) -> Tail | None:
    """Return None if every state is listed."""
    growing: list[int] = []
    while len(listing.frontier):
        try:
            return _follow(listing, growing)
        except _AlsoGrows as found:
            growing += found.variables
    return None
