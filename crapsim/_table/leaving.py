"""What becomes of the bets when a session stops."""

from crapsim._table.bets import DONT, PLAYED_OUT, Layout
from crapsim._table.limits import Limits

# After a roll, any of these that is still up has begun, and cannot come down.
CONTRACTS = tuple(kind for kind in PLAYED_OUT if kind not in DONT)


def in_contracts(limits: Limits, layout: Layout) -> int:
    """Return the cents that are up after a roll, and do not count towards the goal."""
    if not limits.walk_away_goal:
        return 0
    return sum([wager.stake for wager in layout if wager.spot.kind in CONTRACTS])


def left_up(limits: Limits, layout: Layout, at_goal: bool) -> Layout:
    """Return the bets that are rolled out. At the goal, no money is risked that need not be."""
    if at_goal and limits.walk_away_goal:
        return tuple(wager._replace(odds=0) for wager in layout if wager.spot.kind in CONTRACTS)
    return tuple(wager for wager in layout if limits.run_out and wager.spot.kind in PLAYED_OUT)
