"""The long-run variance of a strategy's net, from its bets taken two at a time.

A *slice* is the code that one bet's money depends on, and its *tail* is the states whose stakes are
too large to list. The variance of a sum of n terms is the sum of the variances of its pairs, less n
- 2 times those of the single terms. So three slices are never followed together.

For example, each bet of "place 6 12, place 8 12" has seven states, one for each point or none. Both
bets see the same point, so only 7 of the 49 pairs of states can happen. The chain of those has a
standard deviation of $10.26 a roll.
"""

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
_MAX_VALUES = 3 * 10**7  # in one array
_NEGLIGIBLE = 1e-12  # as a share of the rolls, and of the squared net
_SAME = 1e-8  # the relative change in a variance that counts as none


class _MoveTable(NamedTuple):
    """One bet's next states and nets, with a row for each state and a column for each roll.

    A target of -1 marks a roll that is skipped, because it leads to a state that is left out.
    """

    target: Array
    net: Array
    point_on: Array


def _squares_in_tail(chain: SliceChain, growth: Array, size_of_net: Array) -> float:
    """Return what the states with stakes too large to list add to a roll's mean squared net.

    Each such stake is a known minimum plus an unknown excess. `size_of_net` is linear in the
    excesses, so its square is linear in their products, which are solved for in their place.
    """
    moves, size = size_of_net.shape
    if moves * size**4 > _MAX_VALUES:
        raise TooLarge
    with np.errstate(invalid="ignore"):
        products = np.nan_to_num(np.einsum("mab,mcd->macbd", growth, growth), posinf=np.inf)
    squares = np.einsum("ma,mb->mab", size_of_net, size_of_net).reshape(moves, -1)
    _, unknowns = chain.solved(chain.per_roll, products.reshape(moves, size**2, -1), squares > 0)
    return float(chain.in_the_tail(squares, unknowns).sum())


def _is_infinite(chain: SliceChain) -> bool:
    """Say whether a bet's stakes are proved to grow so fast that a roll's variance is infinite."""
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
    """Return what each state of a bet's Markov chain adds to the mean squared net of a roll.

    It raises `TooLarge` unless the states with stakes too large to list add next to nothing.
    """
    listed, tail = chain.listed, chain.tail
    weight = (visits[chain.source] * chain.chance)[: len(listed.source)]
    squares = np.bincount(listed.source, weight * listed.net.astype(float) ** 2, chain.size)
    if tail:
        beyond = _squares_in_tail(chain, tail.growth.high, np.abs(tail.net).max(axis=0))
        if beyond > _NEGLIGIBLE * squares.sum():
            raise TooLarge
    return squares


def can_neglect_tail(chain: SliceChain, visits: Array) -> bool:
    """Say whether enough of a bet's states are listed to know its variance, even if infinite."""
    try:
        _squares(chain, visits)
    except (TooLarge, Unbounded):
        return _is_infinite(chain)
    return True


def _table_of(chain: SliceChain) -> _MoveTable:
    """Tabulate a bet's next state and net, by state and roll.

    The net is left at 0 in the states whose stakes are too large to list, where it is not known.
    """
    target, net = np.zeros((2, chain.size, len(chain.moves.faces)), int)
    target[chain.source, chain.move] = chain.target
    net[chain.listed.source, chain.listed.move] = chain.listed.net
    return _MoveTable(target, net, chain.point_on)


def _alone(chain: SliceChain, table: _MoveTable) -> Array:
    """Return the variances of one bet's net, per roll, round and shooter."""
    source, move = chain.source, chain.move
    target, net = table.target[source, move], table.net[source, move]
    is_skipped = target < 0
    listed = Listed(source, move, np.where(is_skipped, source, target), net * ~is_skipped, 0 * net)
    return longrun.float_moments(as_steps(chain.moves, listed, table.point_on))[1]


def _without_rare_states(chain: SliceChain, shares: Array, variances: Array) -> _MoveTable:
    """Return a bet's transition table without its rarest states, to speed up finding covariances.

    All states are kept if play starts in a rare one, or if leaving them out would change the bet's
    own `variances`.
    """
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


def _together(moves: Moves, a: _MoveTable, b: _MoveTable) -> tuple[Listed, Array]:
    """Combine two bets' Markov chains into one, of the pairs of states that the same rolls reach.

    It returns the transitions, with the net of both bets, and whether each pair has a point on.
    """
    # The pair of state i of `a` and state j of `b` has the code i * width + j.
    width, possible = len(b.target), moves.chances > 0
    if len(a.target) * width > _MAX_VALUES:
        raise TooLarge
    # Search breadth first, from the pair of first states. `waiting` has the newest pairs.
    is_seen, waiting, pieces, count = np.zeros(len(a.target) * width, bool), np.zeros(1, int), [], 0
    while len(waiting):
        if (count := count + len(waiting)) > MAX_JOINT_STATES:
            raise TooLarge
        is_seen[waiting] = True
        # Take each pair with each roll that can come. Both slices have the same point.
        state, move = np.nonzero(possible[a.point_on[waiting // width]])
        source = waiting[state]
        # Make the roll in both slices. If either has left its next state out, stay put with no net.
        first, second = a.target[source // width, move], b.target[source % width, move]
        is_skipped = (first < 0) | (second < 0)
        target = np.where(is_skipped, source, first * width + second)
        net = (a.net[source // width, move] + b.net[source % width, move]) * ~is_skipped
        # Record the moves, and go on from the pairs that are new.
        pieces.append((source, move, target, net))
        waiting = np.unique(target[~is_seen[target]])
    source, move, target, net = map(np.concatenate, zip(*pieces, strict=True))
    # Number the pairs that were reached 0, 1, 2 and so on, in place of their codes.
    pairs = np.flatnonzero(is_seen)
    source, target = np.searchsorted(pairs, [source, target])
    return Listed(source, move, target, net, 0 * net), a.point_on[pairs // width]


def _variances(chains: list[SliceChain], visits: list[Array]) -> Array:
    """Return the variances of the total net of all the bets, per roll, round and shooter."""
    moves, squares = chains[0].moves, list(map(_squares, chains, visits))
    own = [_alone(chain, _table_of(chain)) for chain in chains]
    # Rate each state by its share of the rolls plus its share of the squared net.
    shares = (each + x / (x.sum() or 1) for each, x in zip(visits, squares, strict=True))
    tables = map(_without_rare_states, chains, shares, own) if chains[1:] else ()
    pairs, count = [], 0
    # Listing is quick, so find any pair that is too large before solving one.
    for a, b in combinations(sorted(tables, key=lambda table: -len(table.target)), 2):
        listed, point_on = _together(moves, a, b)
        pairs.append((listed, point_on))
        if (count := count + len(point_on)) > _MAX_PAIRED_STATES:
            raise TooLarge
    of_pairs = sum(longrun.float_moments(as_steps(moves, *pair))[1] for pair in pairs)
    return np.asarray((2 - len(own)) * sum(own) + of_pairs)


def deviations(chains: list[SliceChain], visits: list[Array]) -> list[float | None]:
    """Return the net's standard deviation in chips per roll, round and shooter; None if unknown."""
    if any(map(_is_infinite, chains)):
        # Only a roll's is sure to be infinite: a hand of a full press ends with a small net.
        return [math.inf, None, None]
    try:
        return [math.sqrt(max(value, 0)) for value in _variances(chains, visits)]
    except (TooLarge, Unbounded, longrun.MultipleRecurrentClasses):
        return [None] * len(longrun.UNITS)
