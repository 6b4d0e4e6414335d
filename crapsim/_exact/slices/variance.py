"""The long-run variance of the net, from the slices two at a time."""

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


def _without_rare_states(chain: SliceChain, visits: Array) -> _MoveTable:
    listed, tail = chain.listed, chain.tail
    weight = (visits[chain.source] * chain.chance)[: len(listed.source)]
    squares = np.bincount(listed.source, weight * listed.net.astype(float) ** 2, chain.size)
    share = visits + squares / (squares.sum() or 1)
    order = np.argsort(share, kind="stable")
    is_rare = np.isin(range(chain.size), order[np.cumsum(share[order]) < _NEGLIGIBLE])
    is_rare &= np.isin(range(chain.size), chain.recurrent[1:]) & (np.arange(chain.size) > 0)
    if tail:
        beyond = _squares_in_tail(chain, tail.growth.high, np.abs(tail.net).max(axis=0))
        if beyond > _NEGLIGIBLE * squares.sum():
            raise TooLarge
    target, net = np.zeros((2, chain.size, len(chain.moves.faces)), int)
    target[chain.source, chain.move] = np.where(is_rare[chain.target], -1, chain.target)
    net[listed.source, listed.move] = listed.net
    return _MoveTable(target, net, chain.point_on)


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
    moves = chains[0].moves
    tables = sorted(map(_without_rare_states, chains, visits), key=lambda rows: -len(rows.target))
    groups = [(1, a, b) for a, b in combinations(tables, 2)]
    groups += [(2 - len(tables), x, x._replace(net=0 * x.net, target=0 * x.target)) for x in tables]
    listings, count = [], 0
    for times, a, b in groups:  # listing is quick, so find any that is too large before solving
        listings.append((times, pair := _together(moves, a, b)))
        if (count := count + len(pair.point_on)) > _MAX_PAIRED_STATES:
            raise TooLarge
    variances = np.zeros(len(longrun.UNITS))
    for times, pair in listings:
        variances += times * longrun.float_moments(as_steps(moves, *pair))[1]
    return variances


def deviations(chains: list[SliceChain], visits: list[Array]) -> list[float | None]:
    """Return the standard deviation in chips for each of `longrun.UNITS`, or None if unknown."""
    if any(map(_is_infinite, chains)):
        # A round or a hand may yet end with little at stake, as that of a full press does.
        return [math.inf, None, None]
    try:
        return [math.sqrt(max(value, 0)) for value in _variances(chains, visits)]
    except (TooLarge, Unbounded, longrun.MultipleRecurrentClasses):
        return [None] * len(longrun.UNITS)
