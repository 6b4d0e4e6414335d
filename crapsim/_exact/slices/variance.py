"""The long-run variance of the net, from the slices two at a time."""

import contextlib
import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from crapsim._base.errors import TooLarge
from crapsim._compiler.ir.interpreter import Array
from crapsim._exact import longrun
from crapsim._exact.slices.chain import SliceChain, as_steps
from crapsim._exact.slices.states import Listed, Moves
from crapsim._exact.slices.tail import Unbounded
from crapsim._strategy.states.joint import MAX_JOINT_STATES

_MAX_PAIRED_STATES = 600_000  # over all pairs
_MAX_VALUES = 3 * 10**7
_NEGLIGIBLE = 1e-12  # of the rolls, and of the squared net
_SAME = 1e-8


class _MoveTable(NamedTuple):
    """A chain with a row for each state, and a column for each roll. -1 is no target."""

    target: Array
    net: Array
    point_on: Array


class _Pair(NamedTuple):
    listed: Listed
    point_on: Array


def _squares_in_tail(chain: SliceChain, growth: Array, size_of_net: Array) -> float:
    """Sum the squared net there. The unknowns are the products of two excesses."""
    moves, size = size_of_net.shape
    if moves * size**4 > _MAX_VALUES:
        raise TooLarge
    with np.errstate(invalid="ignore"):
        products = np.nan_to_num(np.einsum("mab,mcd->macbd", growth, growth), posinf=np.inf)
    squares = np.einsum("ma,mb->mab", size_of_net, size_of_net).reshape(moves, -1)
    _, unknowns = chain.solved(chain.per_roll, products.reshape(moves, size**2, -1), squares > 0)
    return float(chain.in_the_tail(squares, unknowns).sum())


def _is_infinite(chain: SliceChain) -> bool:
    if not (tail := chain.tail):
        return False
    least = sum(x * (x >= 0).all(axis=1, keepdims=True) for x in (tail.net.low, -tail.net.high))
    try:
        _squares_in_tail(chain, tail.growth.low, np.asarray(least))
    except Unbounded:
        return True
    except TooLarge:
        pass
    return False


def _squares(chain: SliceChain, visits: Array) -> Array:
    """Return each listed state's part of the squared net, if the tail's is negligible."""
    listed, tail = chain.listed, chain.tail
    weight = (visits[chain.source] * chain.chance)[: len(listed.source)]
    squares = np.bincount(listed.source, weight * listed.net.astype(float) ** 2, chain.size)
    if tail:
        beyond = _squares_in_tail(chain, tail.growth.high, np.abs(tail.net).max(axis=0))
        if beyond > _NEGLIGIBLE * squares.sum():
            raise TooLarge
    return squares


def can_neglect_tail(chain: SliceChain, visits: Array) -> bool:
    """Say whether listing more states would add nothing to what is known of the variance."""
    try:
        _squares(chain, visits)
    except (TooLarge, Unbounded):
        return _is_infinite(chain)
    return True


def _table_of(chain: SliceChain) -> _MoveTable:
    target, net = np.zeros((2, chain.size, len(chain.moves.faces)), int)
    target[chain.source, chain.move] = chain.target
    net[chain.listed.source, chain.listed.move] = chain.listed.net
    return _MoveTable(target, net, chain.point_on)


def _variances_of(moves: Moves, pair: _Pair) -> Array:
    return longrun.float_moments(as_steps(moves, *pair))[1]


def _alone(chain: SliceChain, table: _MoveTable) -> Array:
    source, move = chain.source, chain.move
    target, net = table.target[source, move], table.net[source, move]
    listed = Listed(
        source, move, np.where(target < 0, source, target), net * (target >= 0), 0 * net
    )
    return _variances_of(chain.moves, _Pair(listed, table.point_on))


def _without_rare_states(chain: SliceChain, shares: Array, variances: Array) -> _MoveTable:
    """Keep them where play starts among them, or where the variance needs them."""
    table, order = _table_of(chain), np.argsort(shares, kind="stable")
    rare = np.intersect1d(order[np.cumsum(shares[order]) < _NEGLIGIBLE], chain.recurrent)
    if not len(rare) or 0 in rare:
        return table
    cut = table._replace(target=np.where(np.isin(table.target, rare), -1, table.target))
    cut.target[rare] = 0  # nothing leads to them now, and they must not form a class of their own
    with contextlib.suppress(longrun.MultipleRecurrentClasses), np.errstate(all="ignore"):
        if np.allclose(_alone(chain, cut), variances, rtol=_SAME, atol=0):
            return cut
    return table


def _together(moves: Moves, a: _MoveTable, b: _MoveTable) -> _Pair:
    """List the pairs of states that the same rolls lead to. A roll to a rare state is skipped."""
    width, possible = len(b.target), moves.chances > 0
    if len(a.target) * width > _MAX_VALUES:
        raise TooLarge
    is_seen, waiting, pieces, count = np.zeros(len(a.target) * width, bool), np.zeros(1, int), [], 0
    while len(waiting):
        if (count := count + len(waiting)) > MAX_JOINT_STATES:
            raise TooLarge
        is_seen[waiting] = True
        state, move = np.nonzero(possible[a.point_on[waiting // width]])
        source = waiting[state]
        first, second = a.target[source // width, move], b.target[source % width, move]
        is_skipped = (first < 0) | (second < 0)
        target = np.where(is_skipped, source, first * width + second)
        net = (a.net[source // width, move] + b.net[source % width, move]) * ~is_skipped
        pieces.append((source, move, target, net))
        waiting = np.unique(target[~is_seen[target]])
    source, move, target, net = map(np.concatenate, zip(*pieces, strict=True))
    pairs = np.flatnonzero(is_seen)
    source, target = np.searchsorted(pairs, [source, target])
    return _Pair(Listed(source, move, target, net, 0 * net), a.point_on[pairs // width])


def _variances(chains: list[SliceChain], visits: list[Array]) -> Array:
    moves, squares = chains[0].moves, list(map(_squares, chains, visits))
    own = [_alone(chain, _table_of(chain)) for chain in chains]
    shares = (each + x / (x.sum() or 1) for each, x in zip(visits, squares, strict=True))
    tables = map(_without_rare_states, chains, shares, own) if chains[1:] else ()
    pairs, count = list[_Pair](), 0
    # Listing is quick, so find any pair that is too large before solving one.
    for a, b in combinations(sorted(tables, key=lambda table: -len(table.target)), 2):
        pairs.append(_together(moves, a, b))
        if (count := count + len(pairs[-1].point_on)) > _MAX_PAIRED_STATES:
            raise TooLarge
    return np.asarray((2 - len(own)) * sum(own) + sum(_variances_of(moves, x) for x in pairs))


def deviations(chains: list[SliceChain], visits: list[Array]) -> list[float | None]:
    """Return the standard deviation in chips for each of `longrun.UNITS`, or None if unknown."""
    if any(map(_is_infinite, chains)):
        # A round or a hand may yet end with little at stake, as that of a full press does.
        return [math.inf, None, None]
    try:
        return [math.sqrt(max(value, 0)) for value in _variances(chains, visits)]
    except (TooLarge, Unbounded, longrun.MultipleRecurrentClasses):
        return [None] * len(longrun.UNITS)
