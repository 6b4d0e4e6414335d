"""Long-run averages and variances of a finite Markov chain with rewards.

A step of the chain is one roll. Its rewards are the net, the money wagered, and the counts of
rolls, rounds and shooters that it completes.
"""

import contextlib
from collections import defaultdict
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._exact.answers import MeanNet  # noqa: F401 (pickles of release 1.2.0 name it here)

# The columns of a transition's rewards. The last three count the rolls, rounds and shooters that it
# ends.
NET, WAGERED, ROLLS, ROUNDS, SHOOTERS = range(5)
UNITS = (ROLLS, ROUNDS, SHOOTERS)

MAX_FRACTION_STATES = 1000
_MAX_FRACTION_STEPS = 60_000
# Sums run from one visit of a base state to its next. They lose digits if some other state is
# visited this many times in between, and the commonest state is then made the base.
TOO_RARE = 1e5
_DISCOUNT = 1 - 1e-12  # keeps the expected number of visits finite


class Steps(NamedTuple):
    """A Markov chain as a table of transitions, with a row for each."""

    source: NDArray[np.int64]
    target: NDArray[np.int64]
    ways: NDArray[np.object_]  # chances, over the denominator
    rewards: NDArray[np.int64]  # with the columns NET to SHOOTERS
    denominator: int


class Averages(NamedTuple):
    """A strategy's long-run means and standard deviations, with money in cents."""

    means: list[list[Any]]  # for each of its chains, each reward's mean per roll
    deviations: list[float | None]  # of the net, for each of `UNITS`; None if unknown
    error_bound: float = 0.0  # on the net per roll, and on what is wagered
    stakes_grow: bool = False  # whether stakes go on rising beyond the listed states


class MultipleRecurrentClasses(ValueError):
    """Raised when a Markov chain has no single long run: early dice decide where it ends up."""


def recurrent_states(source: NDArray[np.int64], target: NDArray[np.int64]) -> NDArray[np.int64]:
    """List the states that a chain comes back to for ever, given its transitions.

    The state that most transitions lead to is first.
    """
    from scipy.sparse import coo_array, csgraph

    size = int(source.max()) + 1
    graph = coo_array((np.ones(len(source)), (source, target)), shape=(size, size)).tocsr()
    _, group = csgraph.connected_components(graph, connection="strong")
    closed = np.setdiff1d(group, group[source[group[source] != group[target]]])
    if len(closed) > 1:
        raise MultipleRecurrentClasses
    states = np.flatnonzero(group == closed[0])
    hub = np.bincount(target[group[source] == closed[0]]).argmax()
    return np.append(hub, states[states != hub])


def commonest(source: NDArray[np.int64], target: NDArray[np.int64], chance: NDArray[Any]) -> int:
    """Return the state that play is in most often. The chain must have one closed class."""
    from scipy.sparse import coo_array, eye_array, linalg

    size = int(source.max()) + 1
    matrix = coo_array((chance * _DISCOUNT, (source, target)), shape=(size, size))
    solver = linalg.splu((eye_array(size) - matrix).tocsc())
    return int(solver.solve(np.ones(size), trans="T").argmax())


def recurrent_part(steps: Steps) -> Steps:
    """Drop the states that a chain leaves for good, and renumber the rest from 0."""
    states = recurrent_states(steps.source, steps.target)
    number = np.full(steps.source.max() + 1, -1)
    number[states] = np.arange(len(states))
    kept = number[steps.source] >= 0
    source, target = number[steps.source[kept]], number[steps.target[kept]]
    return Steps(source, target, steps.ways[kept], steps.rewards[kept], steps.denominator)


def fraction_means(steps: Steps) -> list[Fraction] | None:
    """Return each reward's mean per step, or None if fractions would take too long.

    States are removed one by one, and their transitions and rewards pass to the states
    that lead to them, until one cycle from state 0 back to itself is left.
    """
    size = int(steps.source.max()) + 1
    if size > MAX_FRACTION_STATES:
        return None
    # Give each state a row: the chance of each next state, and the mean of each reward.
    rows = [defaultdict[int, Fraction](Fraction) for _ in range(size)]  # reward r has key ~r
    leading_to = [set[int]() for _ in range(size)]
    columns = (steps.source, steps.target, steps.ways, steps.rewards)
    for source, target, ways, rewards in zip(*(each.tolist() for each in columns), strict=True):
        rows[source][target] += Fraction(ways, steps.denominator)
        leading_to[target].add(source)
        for index, reward in enumerate(rewards):
            rows[source][~index] += Fraction(ways * reward, steps.denominator)
    # Remove first the state whose removal takes the fewest multiplications.
    left, work = set(range(1, size)), 0
    while left:
        state = min(left, key=lambda s: len(rows[s]) * len(leading_to[s]))
        left.remove(state)
        row = rows[state]
        leaving = 1 - row.pop(state, Fraction())
        sources = leading_to[state] - {state}
        work += len(sources) * len(row)
        if work > _MAX_FRACTION_STEPS:
            return None
        for source in sources:
            share = rows[source].pop(state) / leaving
            for key, value in row.items():
                rows[source][key] += share * value
        for key in row:
            if key >= 0:
                leading_to[key] = leading_to[key] - {state} | sources
    return [rows[0][~index] / rows[0][~ROLLS] for index in range(steps.rewards.shape[1])]


def float_moments(
    steps: Steps, may_renumber: bool = True
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return each reward's mean per step, and the net's variance per roll, round and shooter.

    The variance is the long-run one: that of the net over N such units, divided by N.
    """
    from scipy.sparse import coo_array, eye_array, linalg

    source, target, rewards = steps.source, steps.target, steps.rewards
    chance = (steps.ways / steps.denominator).astype(float)
    size = int(source.max()) + 1
    matrix = coo_array((chance, (source, target)), shape=(size, size)).tocsr()
    # Count the visits to each state from one visit of state 0 to its next.
    visits = np.full(size, np.inf)
    with contextlib.suppress(RuntimeError):  # singular, as far as floats can tell
        solver = linalg.splu((eye_array(size - 1) - matrix[1:, 1:]).tocsc())
        visits = np.append(1, solver.solve(matrix[[0], 1:].toarray().ravel(), trans="T"))
    # If state 0 is too rare, swap its number with the commonest state's and start again.
    if not np.abs(visits).max() < TOO_RARE:
        if not may_renumber:
            raise MultipleRecurrentClasses  # or so nearly that floats cannot tell
        number, first = np.arange(size), commonest(source, target, chance)
        number[[0, first]] = first, 0
        return float_moments(steps._replace(source=number[source], target=number[target]), False)
    # Weigh each transition by its share of all steps.
    weight = visits[source] / visits.sum() * chance
    means = weight @ rewards
    variances = []
    for unit in UNITS:
        # Poisson's equation, (I - P) h = r, gives the relative values h. The increments
        # r + h(target) - h(source) are then martingale differences, whose variances add up.
        centred_reward = rewards[:, NET] - means[NET] / means[unit] * rewards[:, unit]
        per_state = np.bincount(source, chance * centred_reward)
        relative_value = np.append(0, solver.solve(per_state[1:]))
        increments = centred_reward + relative_value[target] - relative_value[source]
        variances.append(weight @ increments**2 / means[unit])
    return means, np.array(variances)
