"""A strategy's long-run cost, with ample cash."""

import math
from fractions import Fraction
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from crapsim._base.collector import collector_paused
from crapsim._base.errors import TooLarge
from crapsim._base.money import MAX_CENTS, MoneyOverflow, plain
from crapsim._exact import longrun
from crapsim._exact.fractions import readable
from crapsim._exact.longrun import NET, ROUNDS, SHOOTERS, WAGERED, Steps
from crapsim._strategy.setup import Setup
from crapsim._strategy.standing import Standing
from crapsim._strategy.states.joint import MAX_PART_STEPS, JointChain, SolvedPart, with_parts
from crapsim._table.bets import KINDS, NUMBERS, TAKES_ODDS, Spot
from crapsim._table.house import House
from crapsim._table.limits import Limits
from crapsim._table.pays import odds_pay
from crapsim._table.side_rule import TOO_MANY_MEMORIES

Number = Fraction | float


class LongRun(NamedTuple):
    """In dollars. The standard deviations are None if the parts are too large to pair."""

    edge: Number
    loss_per_roll: Number
    loss_per_round: Number
    loss_per_shooter: Number
    wagered_per_roll: Number
    std_per_roll: float | None
    std_per_round: float | None
    std_per_shooter: float | None


def _steps(parts: list[SolvedPart]) -> Steps:
    chain = JointChain(parts, Limits())
    ready_after: dict[int, int] = {}

    def move(settled: int) -> int:
        if settled not in ready_after:
            low, high, ready, stop = chain.stretch(settled, 0)
            if stop or low > -MAX_CENTS or high < MAX_CENTS:
                raise ValueError(
                    "a strategy that leaves or reads its money has no long-run edge; "
                    "solve or simulate its sessions instead"
                )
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
    table = np.array(rows, np.int64)
    steps = Steps(
        table[:, 0], table[:, 1], np.array(chances, object), table[:, 2:], chain.denominator
    )
    return longrun.recurrent_part(steps)


@collector_paused()
def _solve(parts: list[SolvedPart]) -> LongRun:
    """Means add up over parts, and variances over pairs of them, so no larger product is built."""
    chains = [_steps([part]) for part in parts]
    floats = [longrun.float_moments(steps) for steps in chains]
    means: list[Any] = [
        longrun.fraction_means(steps) or rough.tolist()
        for steps, (rough, _) in zip(chains, floats, strict=True)
    ]
    loss, wagered = (sum(mean[reward] for mean in means) / 100 for reward in (NET, WAGERED))
    loss = 0 - loss
    if not wagered:
        raise ValueError("in the long run this strategy bets nothing, so it has no edge")
    variance = (2 - len(parts)) * sum(variances for _, variances in floats)
    spreads: list[Any]
    try:
        for pair in combinations(parts, 2):
            variance += longrun.float_moments(_steps(list(pair)))[1]
        spreads = [math.sqrt(max(value, 0)) / 100 for value in np.asarray(variance)]
    except (TooLarge, longrun.MultipleRecurrentClasses):
        spreads = [None] * len(longrun.UNITS)
    per_round, per_shooter = (loss / means[0][unit] for unit in (ROUNDS, SHOOTERS))
    costs = map(readable, (loss / wagered, loss, per_round, per_shooter, wagered))
    return LongRun._make([*costs, *spreads])


def _refusal(setup: Setup) -> str:
    tables = setup.house.own_tables.values()
    if large := [table for table in tables if table.array.size > MAX_PART_STEPS // 10]:
        return (
            "the edge of this strategy cannot be solved: {}. Simulate its sessions instead. Side "
            f"bet {large[0].name} has {large[0].size:,} memories, which may be the cause"
        )
    return (
        "the edge of this strategy cannot be solved: {}. Simulate its sessions instead"
        + ". A table_max rule bounds most progressions" * (not setup.house.maximum)
        + ". A function's memory must take few values" * bool(setup.user_code())
    )


def long_run(setup: Setup) -> LongRun:
    if not setup.house.can_seven_out:
        raise ValueError(
            "these dice never seven out, so there is no cost per shooter; "
            "solve or simulate a session with a number of rolls instead"
        )
    listed = (part.spot.kind for part in setup.strategy.parts if isinstance(part, Standing))
    for name in set(listed).intersection(setup.house.cut_side_bets):
        raise TooLarge(f"the edge of side bet {name} cannot be solved: {TOO_MANY_MEMORIES}")
    try:
        return with_parts(setup, _solve, _refusal(setup))
    except longrun.MultipleRecurrentClasses:
        raise ValueError(
            "this strategy has no single edge, because early dice decide how it bets for ever "
            "after; solve or simulate its sessions instead"
        ) from None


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
