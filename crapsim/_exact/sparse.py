"""Solves a session whose nets are few but far apart, which rows on a grid cannot hold."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.money import MAX_CENTS, MoneyOverflow
from crapsim._strategy.states.joint import JointChain
from crapsim._table.limits import Limits, Stop

MAX_STEPS = 100_000  # about a second


class Solved(NamedTuple):
    nets: NDArray[np.int64]  # in cents
    chances: NDArray[np.float64]
    stops: dict[Stop, float]
    mean_rolls: float
    cut: float
    # The sum of net times chance over the ruined sessions. Old pickles lack it.
    ruined_net: float | None = None
    bets: bool = True  # whether any bet can be made
    largest_step: float = 0  # the most cents that one roll can win or lose
    has_no_top: bool = False  # whether stakes may grow with nothing to stop them


class _Position(NamedTuple):
    settled: int
    seven_outs: int
    net: int
    stop: Stop | None = None  # in the run-out


def solve_sparsely(joint: JointChain, limits: Limits, tolerance: float) -> Solved | None:
    """Follow every position separately. Return None if there are too many."""
    live = {_Position(joint.start, 0, 0): 1.0}
    ends: defaultdict[int, float] = defaultdict(float)
    stops = dict.fromkeys(Stop, 0.0)
    rolls, steps, mean_rolls, ruined_net = 0, 0, 0.0, 0.0
    while sum(live.values()) > tolerance / 10 or (live and limits.rolls and rolls <= limits.rolls):
        steps += len(live)
        if steps > MAX_STEPS:
            return None
        following: defaultdict[_Position, float] = defaultdict(float)
        for (settled, seven_outs, net, stopped), chance in live.items():
            _, _, ready, stop = joint.stretch(settled, net, seven_outs, rolls)
            if (stop := stop or stopped) and joint.is_over(ready):
                stops[stop] += chance
                ends[net] += chance
                ruined_net += chance * net * (stop == Stop.RUIN)
                continue
            mean_rolls += chance
            for outcome, ways in joint.outcomes(ready).items():
                if abs(net + outcome.net) > MAX_CENTS:
                    raise MoneyOverflow
                count = seven_outs + outcome.seven_out if limits.shooters else 0
                position = _Position(outcome.settled, count, net + outcome.net, stop)
                following[position] += chance * (ways / joint.denominator)
        live, rolls = following, rolls + 1
    nets = sorted(ends)
    chances = np.array([ends[net] for net in nets])
    return Solved(
        np.array(nets, np.int64), chances, stops, mean_rolls, sum(live.values()), ruined_net
    )
