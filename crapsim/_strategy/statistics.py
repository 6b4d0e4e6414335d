"""The statistics that are recorded of each session, with one row of `STATISTICS` for each.

The session loop, in Python or compiled, gathers whatever the rows describe. The totals over
sessions, the checkpoints and the results read the same rows.
"""

from collections.abc import Callable
from enum import Flag, auto
from typing import NamedTuple

from crapsim._table.settle import Settled
from crapsim._table.turn import Turn


class Kept(Flag):
    """What a run keeps of a statistic over all its sessions. The flags can be combined."""

    NOTHING = 0
    MEAN = auto()  # NAME and NAME_squared: the sums that a mean and its error need
    COUNT = auto()  # NAME and NAME_sessions: the sum, and the sessions that have any
    VALUES = auto()  # NAME_histogram: the sessions at each value
    SIZES = auto()  # NAME_sizes: a coarse histogram, which shows a heavy tail


class Position(NamedTuple):
    """A session's net, peak net and money on the layout, once the next roll's bets are up."""

    net: int
    peak: int  # the highest net so far
    on_layout: int


class Statistic(NamedTuple):
    """The definition of an integer recorded for each session, such as its net or its drawdown.

    It is a sum over rolls (`per_roll`), a sum over the strategy's chances to bet (`per_turn`) or a
    maximum (`highest`). With none of those, the session loop sets it. A `label` puts its mean in
    the summary, and in the result as `mean_NAME`.
    """

    name: str
    kept: Kept
    label: str = ""
    is_money: bool = False
    per_roll: Callable[[Settled], int] | None = None  # added up, for each part of the strategy
    per_turn: Callable[[Turn], int] | None = None  # likewise
    highest: Callable[[Position], int] | None = None  # kernels call it too: use only + - *


_SPREAD = Kept.MEAN | Kept.VALUES
# Results list them in this order, so a new one goes last.
STATISTICS = (
    Statistic("net", _SPREAD, "Net", True, per_roll=lambda roll: roll.net),
    Statistic("rolls", _SPREAD, "Rolls"),
    Statistic("wagered", Kept.MEAN | Kept.SIZES, "Wagered", True, per_roll=lambda x: x.wagered),
    Statistic("drawdown", _SPREAD, "Drawdown", True, highest=lambda now: now.peak - now.net),
    Statistic("outlay", _SPREAD, "Outlay", True, highest=lambda now: now.on_layout - now.net),
    Statistic("stop", Kept.NOTHING),  # a `Stop`, or 0 if recorded dice ended first
    Statistic("skipped", Kept.COUNT, per_turn=lambda turn: turn.skipped),
    Statistic("reduced", Kept.COUNT, per_turn=lambda turn: turn.reduced),
    Statistic("clipped", Kept.COUNT, per_turn=lambda turn: turn.clipped),
)
# The expected net is in chips, times `expected.SCALE`.
ALL_STATISTICS = (*STATISTICS, Statistic("expected", Kept.MEAN | Kept.SIZES))

Totals = dict[str, int]  # one session's statistics, with money in cents

# Engines fill an array with a row for each statistic and a column for each session.
NAMES = tuple(each.name for each in ALL_STATISTICS)
TOTALS = len(NAMES)
NET, ROLLS, WAGERED, DRAWDOWN, OUTLAY, STOP, SKIPPED, EXPECTED = map(
    NAMES.index, ("net", "rolls", "wagered", "drawdown", "outlay", "stop", "skipped", "expected")
)
MAX_EXPECTED = 2**61  # a session whose expected net could pass this is left to the reference

PER_ROLL = tuple((each.name, each.per_roll) for each in STATISTICS if each.per_roll)
PER_TURN = tuple((each.name, each.per_turn) for each in STATISTICS if each.per_turn)
HIGHEST = tuple((each.name, each.highest) for each in STATISTICS if each.highest)
SHORTFALLS = ("skipped", "reduced", "clipped")  # these count bets that were not made as asked
EVENTS = ("ahead", "ruined", "reached_goal")  # the tally counts the sessions that end so


def rows_keeping(what: Kept) -> tuple[int, ...]:
    """Return the indices of the statistics for which a run keeps `what`, such as a histogram."""
    return tuple(row for row, each in enumerate(ALL_STATISTICS) if what in each.kept)


def totals_of(column: list[int]) -> Totals:
    """Turn one session's column of an engine's array into a dict of its statistics by name."""
    return dict(zip(NAMES, column, strict=True))
