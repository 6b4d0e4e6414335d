"""Kernels that find the best single bet at each wealth, by Bellman's equation.

Wealth is in chips. `values` has the chance of reaching the goal from each wealth, and goes on past
the goal with ones. The inner loops run over wealth, so that they read neighbouring values and can
use vector instructions.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.jit import helper, kernel

Floats = NDArray[np.float64]
Words = NDArray[np.int64]


class Menu(NamedTuple):
    """What one bet costs, wins and loses at each of its stakes, in rising order of stake."""

    price: Words  # by stake: the cash that it takes
    until: Words  # by stake: the wealth from which a smaller stake does at least as well
    nets: Words  # by stake and by outcome; for a line bet, the outcomes of the come-out
    chances: Floats  # by outcome
    # The rest is by point, and is empty for other bets.
    wins: Floats  # the chance that this point is set, and that the bet then wins
    losses: Floats  # the chance that this point is set, and that the bet then loses
    steps: Words  # what odds are a multiple of
    pays: Words  # by point and odds
    most: Words  # by stake and point: the largest odds


class Choices(NamedTuple):
    """The best bet that has been found so far for each wealth."""

    value: Floats  # the chance of reaching the goal
    menu: Words  # the number of the bet
    stake: Words  # its place in the menu


@helper
def _with_best_odds(values: Floats, menu: Menu, stake: int, point: int, best: Floats) -> None:
    """Work out one point's share of a line bet's chance to reach the goal, with the best odds bet.

    The result for each wealth is written to `best`.
    """
    flat, step, goal = menu.price[stake], menu.steps[point], len(best)
    win, loss, end = menu.wins[point], menu.losses[point], menu.until[stake]
    best[flat:end] = 0.0
    for odds in range(0, menu.most[stake, point] + 1, step):
        start, gain = flat + odds, min(flat + menu.pays[point, odds], goal)
        if start >= end:
            break
        out, up, down = best[start:end], values[start + gain : end + gain], values[: end - start]
        for i in range(len(out)):
            value = win * up[i] + loss * down[i]
            out[i] = value if value > out[i] else out[i]
        end = min(end, goal - gain)  # from there, these odds already reach the goal


@kernel
def improve(
    values: Floats, menu: Menu, number: int, stakes: Words, choices: Choices, scratch: Floats
) -> None:
    """Try some stakes of one bet at every wealth, and record those that raise the goal's chance.

    They go in `choices`, under the bet's `number`. `scratch` has two rows, with an entry for each
    wealth.
    """
    total, best, goal = scratch[0], scratch[1], len(choices.value)
    for stake in stakes:
        start, end = menu.price[stake], menu.until[stake]
        total[start:end] = 0.0
        for outcome in range(len(menu.chances)):
            net = min(menu.nets[stake, outcome], goal)
            for wealth in range(start, end):
                total[wealth] += menu.chances[outcome] * values[wealth + net]
        for point in range(len(menu.wins)):
            _with_best_odds(values, menu, stake, point, best)
            for wealth in range(start, end):
                total[wealth] += best[wealth]
        for wealth in range(start, end):
            if total[wealth] > choices.value[wealth]:
                choices.value[wealth] = total[wealth]
                choices.menu[wealth], choices.stake[wealth] = number, stake


@kernel
def choose_odds(values: Floats, menu: Menu, wealths: Words, stakes: Words, chosen: Words) -> None:
    """Set `chosen` to the best odds behind each wealth's line bet. Ties take the least."""
    for i in range(len(wealths)):
        wealth, flat = wealths[i], menu.price[stakes[i]]
        for point in range(len(menu.wins)):
            best = -1.0
            most = min(menu.most[stakes[i], point], wealth - flat)
            for odds in range(0, most + 1, menu.steps[point]):
                won = values[min(wealth + flat + menu.pays[point, odds], len(values) - 1)]
                value = menu.wins[point] * won + menu.losses[point] * values[wealth - flat - odds]
                if value > best:
                    best, chosen[wealth, point] = value, odds
