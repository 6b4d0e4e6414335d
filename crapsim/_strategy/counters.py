"""The counters that a strategy function can read: rolls, shooters, hits, and this hand's start.

Plain-Python play keeps every counter. A table of cached states keeps only those that the function
has been seen to read, and only up to a *cap*, so that ``hits("place") < 2`` needs three states.
"""

from functools import lru_cache
from typing import Any

from crapsim._base.money import NEVER
from crapsim._base.tracking import AtLeast, Cap
from crapsim._table.bets import Spot
from crapsim._table.endings import WON
from crapsim._table.turn import Turn

Counts = tuple[tuple[str, int], ...]

HAND_START = "hand_start"  # the net, in cents, when this shooter began
# Counters start at 0, but these two at -1: they also advance on a session's first turn, which
# follows no roll.
FIRST = {"rolls": -1, "shooters": -1}
_ALWAYS = (*FIRST, "hand_rolls", HAND_START)


@lru_cache(maxsize=1024)
def hits_of(spot: Spot) -> tuple[str, ...]:
    """Name the two counters that a bet's win adds to, such as "hits place 6" and "hits place"."""
    return f"hits {spot}", f"hits {spot.kind}"


def advanced(turn: Turn, name: str, count: int) -> int:
    """Return one counter's value after the roll just made, given its value before."""
    if name == "rolls":
        return count + 1
    if name == "shooters":
        return count + (1 if turn.recall("new_shooter") else 0)
    if turn.recall("new_shooter"):
        return turn.rack.net() if name == HAND_START else 0
    if name in ("hand_rolls", HAND_START):
        return count + (name == "hand_rolls")
    for decision in turn.recall("decisions"):
        if name in hits_of(decision.spot) and decision.result == WON:
            count += 1
    return count


def advance(turn: Turn, before: Counts) -> Counts:
    """Return a strategy's counters (rolls, shooters, hits) updated for the roll just made.

    While the strategy's states are being cached, each counter stops at its cap, to keep them few.
    """
    counts, caps = FIRST | dict(before), turn.caps
    if caps is not None:
        return tuple([(x, min(advanced(turn, x, counts.get(x, 0)), caps[x])) for x in caps])
    hits = (name for each in turn.recall("decisions") for name in hits_of(each.spot))
    after = [(x, advanced(turn, x, counts.get(x, 0))) for x in {*_ALWAYS, *counts, *hits}]
    return tuple([(name, count) for name, count in after if count or name in FIRST])


def read(turn: Turn, counts: dict[str, int], name: str) -> Any:
    """Return a counter, such as the rolls so far, that a strategy function has asked for.

    While the strategy's states are being cached, a counter that they leave out has them rebuilt,
    and one at the highest value that they tell apart is returned as an `AtLeast`.
    """
    if turn.caps is None:
        return counts.get(name, 0)
    if name not in turn.caps:
        turn.retrace(Cap(name, NEVER if name == HAND_START else 1))
    count = counts.get(name, 0)
    return count if count < turn.caps[name] else AtLeast(Cap(name, count), turn.retrace)
