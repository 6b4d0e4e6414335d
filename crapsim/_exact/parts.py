"""A strategy's long run, from the states of its parts as the reference plays them."""

import math
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from crapsim._base.collector import collector_paused
from crapsim._base.errors import LEAVES_THE_TABLE, ReadsMoney, TooLarge
from crapsim._base.money import MAX_CENTS, MoneyOverflow
from crapsim._exact import longrun
from crapsim._exact.longrun import Averages, Steps
from crapsim._strategy.setup import Setup
from crapsim._strategy.states.joint import JointChain, SolvedPart, with_parts
from crapsim._table.limits import Limits


def _steps(parts: list[SolvedPart], most: float) -> Steps:
    chain = JointChain(parts, Limits())
    ready_after: dict[int, int] = {}

    def move(settled: int) -> int:
        if settled not in ready_after:
            low, high, ready, stop = chain.stretch(settled, 0)
            if stop or low > -MAX_CENTS or high < MAX_CENTS:
                raise ReadsMoney(LEAVES_THE_TABLE if stop else "it reads its net")
            ready_after[settled] = ready
        return ready_after[settled]

    move(chain.start)
    rows, chances = [], []
    for ready, _ in enumerate(chain.ready):  # the list grows as states are found
        for (settled, net, wagered, seven_out), ways in chain.outcomes(ready).items():
            if max(abs(net), wagered) > MAX_CENTS:
                raise MoneyOverflow
            chances.append(ways)
            rows.append(
                (ready, move(settled), net, wagered, 1, not chain.point(settled), seven_out)
            )
        if len(rows) > most:
            raise TooLarge
    table = np.array(rows, np.int64)
    steps = Steps(
        table[:, 0], table[:, 1], np.array(chances, object), table[:, 2:], chain.denominator
    )
    return longrun.recurrent_part(steps)


@collector_paused()
def _solve(most: float, parts: list[SolvedPart]) -> Averages:
    """Means add up over parts, and variances over pairs of them, so no larger product is built."""
    chains = [_steps([part], most) for part in parts]
    floats = [longrun.float_moments(steps) for steps in chains]
    means: list[Any] = [
        longrun.fraction_means(steps) or rough.tolist()
        for steps, (rough, _) in zip(chains, floats, strict=True)
    ]
    variance = (2 - len(parts)) * sum(variances for _, variances in floats)
    try:
        for pair in combinations(parts, 2):
            steps = _steps(list(pair), most)
            most -= len(steps.source)
            variance += longrun.float_moments(steps)[1]
    except (TooLarge, longrun.MultipleRecurrentClasses):
        return Averages(means, [None] * len(longrun.UNITS))
    return Averages(means, [math.sqrt(max(value, 0)) for value in np.asarray(variance)])


def by_parts(setup: Setup, most_steps: int | None = None) -> Averages:
    return with_parts(setup, partial(_solve, most_steps or math.inf), most_steps=most_steps)
