"""When a session stops, and what then becomes of the bets."""

from typing import Any

from crapsim._table.bets import DONT, Layout, Spot, layout_of
from crapsim._table.limits import Ends, Limits, Stop


def is_contract(spot: Spot) -> bool:
    """After a roll, such a bet that is still up has begun, and cannot come down."""
    return spot.is_played_out and spot.kind not in DONT


def in_contracts(limits: Limits, layout: Layout) -> int:
    """Return the cents that are up after a roll, and do not count towards the goal."""
    cents = 0
    for wager in layout if limits.walk_away_goal else ():
        cents += wager.stake if is_contract(wager.spot) else 0
    return cents


def stop_rules(
    ends: Ends, net: Any, broke: Any, leaving: Any, seven_outs: Any, rolls: Any
) -> tuple[tuple[Any, int], ...]:
    """List the rules that are tried once the strategy has been asked, in order.

    A player is `broke` who has nothing up, and can pay for none of the bets that are wanted.
    A kernel's values can be given too.
    """
    return (
        (broke, Stop.RUIN),
        (net <= ends.losing_net, Stop.STOP_LOSS),
        (leaving, Stop.LEFT),
        (seven_outs >= ends.shooters, Stop.SHOOTERS),
        (rolls >= ends.last_roll, ends.last_stop),
    )


def why_stop(ends: Ends, net: int, broke: bool, leaving: bool, seven_outs: int, rolls: int) -> int:
    """Return the first of the `stop_rules` that holds, or 0."""
    for holds, stop in stop_rules(ends, net, broke, leaving, seven_outs, rolls):
        if holds:
            return stop
    return 0


def left_up(limits: Limits, layout: Layout, at_goal: bool) -> Layout:
    """Return the bets that are rolled out. At the goal, no money is risked that need not be."""
    bets = {}
    for wager in layout:
        if not (limits.run_out and wager.spot.is_played_out):
            wager = wager._replace(stake=0, odds=0)
        elif limits.walk_away_goal and at_goal:
            wager = wager._replace(stake=wager.stake if is_contract(wager.spot) else 0, odds=0)
        bets[wager.spot] = wager
    return layout_of(bets)
