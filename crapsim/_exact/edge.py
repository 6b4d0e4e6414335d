"""A strategy's long-run cost, with ample cash.

A strategy's long run, from the states of its parts as the reference plays them.
"""

import contextlib
import math
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from crapsim._base.collector import collector_paused
from crapsim._base.errors import LEAVES_THE_TABLE, NeedsBankroll, ReadsMoney, TooLarge
from crapsim._base.money import MAX_CENTS, MoneyOverflow, plain
from crapsim._exact import longrun
from crapsim._exact.distribution import readable
from crapsim._exact.longrun import (
    MAX_FRACTION_STATES,
    NET,
    ROUNDS,
    SHOOTERS,
    WAGERED,
    Averages,
    MultipleRecurrentClasses,
    Steps,
)
from crapsim._strategy.setup import Setup, house_for
from crapsim._strategy.standing import Standing
from crapsim._strategy.states.joint import JointChain, SolvedPart, with_parts
from crapsim._table.bets import KINDS, NUMBERS, TAKES_ODDS, Spot
from crapsim._table.house import House
from crapsim._table.limits import Limits
from crapsim._table.pays import odds_pay
from crapsim._table.rules import with_changes
from crapsim._table.side_rule import TOO_MANY_MEMORIES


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


Number = Fraction | float

# Steps of the reference: as many as compiling would take, and enough for any chain of fractions.
_QUICK_STEPS, _FRACTION_STEPS = 6000, 65 * MAX_FRACTION_STATES


class LongRun(NamedTuple):
    """In dollars. A standard deviation is None where it cannot be found."""

    edge: Number
    loss_per_roll: Number
    loss_per_round: Number
    loss_per_shooter: Number
    wagered_per_roll: Number
    std_per_roll: float | None
    std_per_round: float | None
    std_per_shooter: float | None
    error_bound: float


class Unsolved(NamedTuple):
    """Why a strategy's edge cannot be solved."""

    cause: str
    reads_money: bool = False
    cure: str = ""

    def error(self) -> TooLarge:
        if self.reads_money:
            return ReadsMoney(
                f"a strategy that reads its money or leaves has no single edge, and {self.cause}. "
                "Simulate its sessions instead"
            )
        return TooLarge(
            f"the edge of this strategy cannot be solved: {self.cause}. "
            f"{f'It can be with {self.cure}. Or simulate' if self.cure else 'Simulate'} its "
            "sessions instead"
        )


def _maximum_that_helps(setup: Setup) -> str:
    """Try a table maximum, so as to advise one only if it works."""
    from crapsim._exact.slices.means import can_solve

    stakes = [part.stake for part in setup.strategy.parts if isinstance(part, Standing)]
    most = 500 * math.ceil(10 * max([setup.house.minimum, *stakes, 1]) / 50_000)
    with contextlib.suppress(ValueError):
        house = house_for(with_changes(setup.house.rules, {"table_max": most}), setup.dice)
        if can_solve(replace(setup, house=house)):
            return f"a table maximum, such as the rule table_max={most}"
    return ""


def _with_fractions(setup: Setup, sliced: Averages) -> Averages:
    """A function may have fewer states than its code shows, and then its parts give fractions."""
    has_floats = any(isinstance(mean[NET], float) for mean in sliced.means)
    is_list = all(isinstance(part, Standing) for part in setup.strategy.parts)
    if has_floats and not (is_list or sliced.stakes_grow):
        with contextlib.suppress(TooLarge):
            whole = by_parts(setup, _FRACTION_STEPS)
            return whole if whole.has_deviations else whole._replace(deviations=sliced.deviations)
    return sliced


def _averages(setup: Setup) -> Averages | Unsolved:
    """Small strategies need no compiling. Slices solve the large ones, if they compile."""
    quick = None
    with contextlib.suppress(TooLarge):
        if (quick := by_parts(setup, _QUICK_STEPS)).has_deviations:
            return quick
    from crapsim._exact.slices.means import NoSlices, per_roll

    try:
        sliced = per_roll(setup)
    except NoSlices as problem:
        obstacle = problem
    else:
        return (
            quick._replace(deviations=sliced.deviations)
            if quick
            else _with_fractions(setup, sliced)
        )
    reads_money = obstacle.reads_money
    try:
        if quick or not obstacle.is_final:
            return by_parts(setup)
    except ReadsMoney as problem:
        return Unsolved(str(obstacle if reads_money else problem), reads_money=True)
    except TooLarge:
        pass
    may_help = obstacle.has_no_bound and not setup.house.maximum
    return Unsolved(str(obstacle), reads_money, _maximum_that_helps(setup) if may_help else "")


def _in_dollars(averages: Averages) -> LongRun:
    means, deviations, error_bound = averages.means, averages.deviations, averages.error_bound
    net, wagered = (sum(mean[reward] for mean in means) / 100 for reward in (NET, WAGERED))
    if not wagered:
        raise ValueError("in the long run this strategy bets nothing, so it has no edge")
    loss, (units, *_) = 0 - net, means
    per_round, per_shooter = (loss / units[unit] for unit in (ROUNDS, SHOOTERS))
    costs = map(readable, (loss / wagered, loss, per_round, per_shooter, wagered))
    spreads = (spread and spread / 100 for spread in deviations)
    return LongRun._make([*costs, *spreads, error_bound / 100 / units[SHOOTERS]])


def long_run(setup: Setup) -> LongRun | Unsolved:
    if not setup.house.can_seven_out:
        raise ValueError(
            "these dice never seven out, so there is no cost per shooter; "
            "solve or simulate a session with a number of rolls instead"
        )
    listed = (part.spot.kind for part in setup.strategy.parts if isinstance(part, Standing))
    for name in set(listed).intersection(setup.house.cut_side_bets):
        return Unsolved(f"for side bet {name}, {TOO_MANY_MEMORIES}")
    try:
        averages = _averages(setup)
    except MultipleRecurrentClasses:
        return Unsolved("early dice decide how it bets for ever after, so it has no single edge")
    except ValueError as error:
        if not isinstance(error.__cause__, NeedsBankroll):
            raise
        return Unsolved(f"it reads {str(error.__cause__).split()[0]}", reads_money=True)
    return averages if isinstance(averages, Unsolved) else _in_dollars(averages)


def rolls_in(setup: Setup) -> tuple[float, float]:
    """Return the mean rolls of a round and of a shooter, at this table and with these dice."""
    off, on = setup.dice.totals(0), setup.dice.totals(1)
    waits = sum(off[x] / (on[x] + on[7]) for x in setup.house.points if off[x])
    return float(1 + waits), float((1 + waits) / (waits * on[7]))


def every_bet(house: House) -> list[str]:
    """List each bet that the table offers, at a stake that it pays in full."""
    bets = []
    for kind in (*KINDS, *house.own_names):
        numbers = (12, 11) if kind == "hop" else NUMBERS.get(kind, (0,))
        for spot in filter(house.offers, (Spot(kind, number) for number in numbers)):
            step = house.clean_stake(spot)
            if kind in ("buy", "lay"):  # so that the commission is 5% exactly
                taxed = odds_pay(kind, spot.number) if kind == "lay" else Fraction(1)
                step = math.lcm(step, house.chip * (taxed / 20).denominator)
            elif kind in TAKES_ODDS:
                step = 10 * house.chip
            stake = math.ceil(max(house.least(spot), 100) / step) * step
            entry = f"{spot} {plain(min(stake, house.maximum or stake))}"
            bets += [entry, f"{entry} odds max"] if kind in TAKES_ODDS else [entry]
    return bets
