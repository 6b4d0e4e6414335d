"""A slice as a Markov chain: how often play is in each state, and what that is worth.

The unknowns are the visits to each state and, in the tail, the sum of each excess over those
visits. A move adds to them linearly, so one sparse system has them all. Solved with the lower
forms and again with the upper ones, it bounds the money from both sides.
"""

import contextlib
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from crapsim._compiler.ir.interpreter import Array
from crapsim._exact.longrun import (
    TOO_RARE,
    MultipleRecurrentClasses,
    Steps,
    commonest,
    recurrent_part,
    recurrent_states,
)
from crapsim._exact.slices.states import STOPPED, Listed, Listing, Moves
from crapsim._exact.slices.tail import LowHigh, Unbounded, tail_of
from crapsim._table.limits import Limits

MAX_SESSION_WORK = 2 * 10**9  # multiplications, for one slice

_ROUNDING = 1e-13  # of a form, at most
_WORK_PER_STEP = 20_000


class TooLong(Exception):
    """A session has too many rolls or shooters to follow."""


class Flows(NamedTuple):
    """A linear system, with an entry for each move that adds one unknown to another."""

    source: Array
    target: Array
    weight: Array
    move: Array  # its place among the chain's
    state: Array  # that each unknown belongs to

    def matrix(self, kept: Array) -> Any:
        from scipy.sparse import csr_array

        places, size = (self.target[kept], self.source[kept]), len(self.state)
        return csr_array((self.weight[kept], places), shape=(size, size))


def _summed(matrix: Any) -> Callable[[Array], Array]:
    """Return what multiplies by `I + M + M**2 + ...`, if that converges."""
    from scipy.sparse import eye_array, linalg

    if not np.isfinite(matrix.data).all():
        raise Unbounded
    try:  # with pivots on the diagonal nothing cancels, so tiny chances keep their digits
        factors = linalg.splu((eye_array(matrix.shape[0]) - matrix.T).tocsc(), diag_pivot_thresh=0)
    except RuntimeError:
        raise Unbounded from None
    if not (factors.solve(np.ones(matrix.shape[0])) > 0).all():
        raise Unbounded
    return lambda vector: np.asarray(factors.solve(vector, trans="T"))


class SliceChain:
    """Its moves are the listed ones, and then those of the tail."""

    def __init__(self, listing: Listing) -> None:
        self.moves, self.listed, self.tail = listing.moves, listing.listed, tail_of(listing)
        pieces = (self.listed, self.tail) if self.tail else (self.listed,)
        self.source, self.move, self.target = (
            np.concatenate([getattr(each, name) for each in pieces])
            for name in ("source", "move", "target")
        )
        rows = self.tail.rows if self.tail else listing.states.rows
        self.size, self._stopped = len(rows), rows[:, STOPPED] > 0
        self.point_on = (rows[:, listing.states.point] > 0).astype(int)
        self.chance = self.moves.chances[self.point_on[self.source], self.move]
        self.sevens_out = self.moves.sevens_out(self.point_on[self.source], self.move)
        self.in_tail = np.arange(len(self.listed.source), len(self.source))

    def is_listed(self, state: int) -> bool:
        return not (self.tail and state in self.tail.source)

    @cached_property
    def recurrent(self) -> Array:
        try:
            return recurrent_states(self.source, self.target)
        except MultipleRecurrentClasses:
            if self.tail:  # whose states may be too coarse to show the way back
                raise Unbounded from None
            raise

    def _per_cycle(self, flows: Flows, first: int) -> Array:
        """Count what happens from one visit of a state to its next."""
        kept = np.isin(flows.state, self.recurrent)[flows.source] & (flows.target != first)
        return _summed(flows.matrix(kept))((np.arange(len(flows.state)) == first) * 1.0)

    def per_roll(self, flows: Flows) -> Array:
        """Solve the long run."""
        visits = np.full(self.size, np.inf)
        with contextlib.suppress(Unbounded):
            visits = self._per_cycle(flows, self.recurrent[0])
        if not visits[: self.size].max() < TOO_RARE:
            kept = np.isin(self.source, self.recurrent)
            first = commonest(self.source[kept], self.target[kept], self.chance[kept])
            visits = self._per_cycle(flows, first)
        return np.asarray(visits / visits[: self.size].sum())

    def per_session(self, limits: Limits, flows: Flows) -> Array:
        """Solve a session that ends after so many shooters or rolls, and is then rolled out."""
        stops, plays = self.moves.stops[self.move[flows.move]] > 0, ~self._stopped[flows.state]
        playing, out = plays[flows.source], self.sevens_out[flows.move]
        rolls, shooters = limits.rolls, limits.counted_shooters
        layers = shooters or 1
        work = (rolls or 4) * layers * len(flows.source) + (rolls or layers) * _WORK_PER_STEP
        if work > MAX_SESSION_WORK:
            raise TooLong
        out &= bool(shooters)
        same, following = (flows.matrix(playing & ~stops & x) for x in (~out, out))
        last, at_the_end = (flows.matrix(playing & stops & x) for x in (out, ~out))
        now, visits = np.zeros((len(plays), layers if rolls else 1)), np.zeros(len(plays))
        now[0, 0] = 1
        if rolls:  # with a column for each shooter
            stopped = np.zeros(len(plays))
            for _ in range(rolls - 1):
                visits += now.sum(axis=1)
                stopped += last @ now[:, -1]
                now, ended = same @ now, following @ now[:, :-1]
                now[:, 1:] += ended
            visits += now.sum(axis=1)
            stopped += (last + at_the_end) @ now.sum(axis=1)
        else:
            in_a_hand, start = _summed(same), now[:, 0]
            for _ in range(layers):
                visits += (hand := in_a_hand(start))
                start = following @ hand
            stopped = last @ hand
        return np.asarray(visits + _summed(flows.matrix(~playing & stops))(stopped))

    @property
    def _of_states(self) -> Flows:
        moves, states = np.arange(len(self.source)), np.arange(self.size)
        return Flows(self.source, self.target, self.chance, moves, states)

    def solved(
        self, solve: Callable[[Flows], Array], growth: Array, wanted: Array
    ) -> tuple[Array, Array]:
        """Return the visits to each state, and for each move of the tail the unknowns at its start.

        Only those that are `wanted` there, and what adds to them, are worked out.
        """
        from scipy.sparse import coo_array, csgraph

        flows = self._of_states
        states, width = np.unique(self.source[self.in_tail]), growth.shape[1] - 1
        places = np.tile(flows.state[:, None], 1 + width)
        places[states, 1:] = self.size + np.arange(len(states) * width).reshape(len(states), width)
        move, row, column = np.nonzero(growth[:, 1:])
        weight, move = growth[move, row + 1, column], self.in_tail[move]
        source, target = places[self.source[move], column], places[self.target[move], row + 1]
        unknowns, root = places[self.source[self.in_tail]], self.size + len(states) * width
        ends = unknowns[wanted]
        edges = np.append(target, np.full(len(ends), root)), np.append(source, ends)
        back = coo_array((np.ones(len(edges[0])), edges), shape=(root + 1, root + 1)).tocsr()
        kept = np.isin(target, csgraph.breadth_first_order(back, root, return_predecessors=False))
        more = source, target, weight * self.chance[move], move
        joined = (np.append(x, y[kept]) for x, y in zip(flows, more, strict=False))
        with np.errstate(all="ignore"):
            values = solve(Flows(*joined, np.append(flows.state, states.repeat(width))))  # type: ignore[call-arg]
        if not np.isfinite(values).all():
            raise Unbounded
        return values[: self.size], values[unknowns]

    def in_the_tail(self, forms: Array, unknowns: Array) -> Array:
        """Return what each move of the tail adds to a sum."""
        with np.errstate(invalid="ignore"):
            return np.asarray(
                np.where(unknowns, forms * unknowns, 0).sum(axis=1) * self.chance[self.in_tail]
            )

    def money(self, solve: Callable[[Flows], Array]) -> tuple[Array, LowHigh, LowHigh]:
        """Return the visits to each state, and bounds on the net and on what is wagered."""
        listed, tail = self.listed, self.tail
        if tail:
            wanted = np.any([*tail.net, *tail.wagered], axis=0)
            (_, least), (visits, most) = (
                self.solved(solve, growth * (1 + side * _ROUNDING), wanted)
                for growth, side in zip(tail.growth, (-1, 1), strict=True)
            )
        else:
            visits = solve(self._of_states)
        # A session's moves come twice, with a stop and without.
        weight = visits[self.source] * self.chance / self.moves.halves
        totals = []
        for name in ("net", "wagered"):
            low = high = weight[: len(listed.source)] @ getattr(listed, name)
            if tail:
                forms = LowHigh(*(x / self.moves.halves for x in getattr(tail, name)))
                if not np.isfinite(forms).all():
                    raise Unbounded
                low += self.in_the_tail(forms.low, np.where(forms.low > 0, least, most)).sum()
                high += self.in_the_tail(forms.high, np.where(forms.high > 0, most, least)).sum()
            totals.append(LowHigh(low, high))
        return visits, *totals  # type: ignore[return-value]


def as_steps(moves: Moves, listed: Listed, point_on: Array) -> Steps:
    """Put a chain that has no tail in the form that `longrun.py` takes. Money stays in chips."""
    source, move, target, net, wagered = listed
    sevens_out = moves.sevens_out(point_on[source], move)
    rewards = np.column_stack([net, wagered, np.ones_like(net), 1 - point_on[target], sevens_out])
    steps = Steps(source, target, moves.ways[point_on[source], move], rewards, moves.denominator)
    return recurrent_part(steps)
