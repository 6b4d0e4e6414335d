"""Bellman's equation for one bet at a time: the best that can be done from each wealth.

Wealth is in chips. `values` runs from 0 to the goal, and on past it with ones. Every loop
runs over wealth on the inside, where it reads neighbouring values and can use vectors.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.jit import helper, kernel

Floats = NDArray[np.float64]
Words = NDArray[np.int64]


class Menu(NamedTuple):
    """One bet at all of its stakes, in rising order."""

    price: Words  # by stake: the cash that it takes
    until: Words  # by stake: the wealth from which a smaller stake does at least as well
    nets: Words  # by stake and by outcome; for a line bet, the outcomes of the come-out
    chances: Floats  # by outcome
    # The rest is by point, and is empty for other bets.
    wins: Floats  # the chance that this point is set, and that the bet then wins
    losses: Floats
    steps: Words  # what odds are a multiple of
    pays: Words  # by point and odds
    most: Words  # by stake and point: the largest odds


class Choices(NamedTuple):
    """By wealth: the best so far."""

    value: Floats
    menu: Words
    stake: Words  # its place in the menu


@helper
def _gain(values: Floats, menu: Menu, point: int, flat: int, odds: int, wealth: int) -> float:
    won = values[min(wealth + flat + menu.pays[point, odds], len(values) - 1)]
    return menu.wins[point] * won + menu.losses[point] * values[wealth - flat - odds]


@helper
def _with_best_odds(
    values: Floats, goal: int, menu: Menu, stake: int, point: int, best: Floats
) -> None:
    flat, step = menu.price[stake], menu.steps[point]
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
    values: Floats,
    goal: int,
    menu: Menu,
    number: int,
    stakes: Words,
    choices: Choices,
    total: Floats,
    best: Floats,
) -> None:
    """Offer some stakes of a menu at every wealth. `total` and `best` are scratch."""
    for stake in stakes:
        start, end = menu.price[stake], menu.until[stake]
        total[start:end] = 0.0
        for outcome in range(len(menu.chances)):
            net = min(menu.nets[stake, outcome], goal)
            for wealth in range(start, end):
                total[wealth] += menu.chances[outcome] * values[wealth + net]
        for point in range(len(menu.wins)):
            _with_best_odds(values, goal, menu, stake, point, best)
            for wealth in range(start, end):
                total[wealth] += best[wealth]
        for wealth in range(start, end):
            if total[wealth] > choices.value[wealth]:
                choices.value[wealth] = total[wealth]
                choices.menu[wealth], choices.stake[wealth] = number, stake


@kernel
def choose_odds(values: Floats, menu: Menu, wealths: Words, stakes: Words, chosen: Words) -> None:
    """Fill in the best odds, by wealth and point. Of equals, it takes the least."""
    for i in range(len(wealths)):
        wealth, flat = wealths[i], menu.price[stakes[i]]
        for point in range(len(menu.wins)):
            best = -1.0
            most = min(menu.most[stakes[i], point], wealth - flat)
            for odds in range(0, most + 1, menu.steps[point]):
                value = _gain(values, menu, point, flat, odds, wealth)
                if value > best:
                    best, chosen[wealth, point] = value, odds
