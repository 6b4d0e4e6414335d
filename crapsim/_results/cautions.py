"""What a reader must know to take a summary of sessions rightly.

Each sentence is true of the run at hand, and advice names only what is not in force.

Signs that the interval of a mean is too narrow, because rare outcomes decide the mean.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._results.describe import paragraph
from crapsim._results.estimate import Estimate, doubt_of
from crapsim._results.numbers import UNKNOWN, UNRELIABLE, chance
from crapsim._run.tally import Histogram, sizes_of

HEAVY = "a few sessions stake far more than the rest, and larger stakes have yet to be seen"
LONG = "a few sessions last far longer than the rest, and this run has seen too few of them"
DRIFTS = "its cost was still changing from one shooter to the next"
RARE = "it depends on rare outcomes, of which this run has seen too few"
ENOUGH = 30  # sessions that must share in the spread, for the spread to be known
RARE_SHARE = 12  # an outcome is rare if it comes in fewer than one session in this many
_LARGEST_TAIL = 100


class Binned(NamedTuple):
    """How many sessions have a value in each range. The ranges are in order."""

    lows: NDArray[Any]
    highs: NDArray[Any]
    counts: NDArray[np.int64]

    @staticmethod
    def by_size(histogram: Histogram) -> "Binned":
        return Binned(*sizes_of(histogram.bins), histogram.counts)

    @staticmethod
    def by_value(histogram: Histogram, unit: int) -> "Binned":
        lows = histogram.bins * float(unit << histogram.shift)
        return Binned(lows, lows + unit * (2.0**histogram.shift - 1), histogram.counts)

    def distances(self, mean: float) -> NDArray[np.float64]:
        """Return how far from the mean each range is, at least."""
        return np.asarray(np.maximum(np.maximum(self.lows - mean, mean - self.highs), 0))


def has_heavy_tail(sizes: Binned, index: float = 2) -> bool:
    """Say whether Hill's estimate of the tail index is lower. Below 2 there is no variance."""
    positive = sizes.lows > 0
    logs, counts = np.log(sizes.lows[positive])[::-1], sizes.counts[positive][::-1]
    n = int(counts.sum())
    # Two lengths of tail, since stakes that jump by a large factor leave a short one flat.
    for k in {min(size, _LARGEST_TAIL) for size in (math.isqrt(n), n // 10)} - {0, 1}:
        largest = logs[np.searchsorted(np.cumsum(counts), np.arange(1, k + 2))]
        if largest[:-1].mean() - largest[-1] > 1 / index:
            return True
    return False


def far_above_median(sizes: Binned, distance: float) -> int:
    """Count the sessions that are at least so far above the median."""
    reached = np.cumsum(sizes.counts)
    median = sizes.highs[np.searchsorted(reached, reached[-1] / 2)]
    return int(sizes.counts[sizes.lows >= median + distance].sum())


def rests_on_few(values: Binned, total: int, squares: float, n: int) -> bool:
    """Say whether nearly all of a sample's variance comes from a few rare sessions.

    Their effective number is (sum of d^2)^2 / (sum of d^4), for distances d from the mean.
    """
    spread = (n * squares - total**2) / n
    if not spread:
        return False
    shares = values.distances(total / n) ** 2 / spread
    return bool(values.counts @ shares**2 > 1 / min(ENOUGH, n / RARE_SHARE))


Settings = dict[str, Any]


def about_the_means(
    means: list[tuple[Estimate | None, Estimate]], pace: float | None, noun: str = "session"
) -> str:
    """`means` has the expected net and the mean net of each strategy."""
    if not means[0][0]:
        return "The expected net is unknown: the release that stored this run did not record it."
    is_sharper = all(
        expected and expected.reliable and mean.reliable and expected.stderr < mean.stderr
        for expected, mean in means
    )
    return paragraph(
        f"The mean net is the average of what these {noun}s won or lost. The expected net is the "
        "same figure with the luck taken out"
        + ", so it is the better guide to what the bets cost" * is_sharper
        + (f". An hour is {pace:g} rolls." if pace else ".")
    )


def unreliable(shown: Iterable[tuple[Estimate, Settings]], solved: bool) -> list[str]:
    """Say why some estimates cannot be trusted, and what to do about it."""
    doubts = [(doubt, settings) for each, settings in shown if (doubt := doubt_of(each))]
    if not doubts:
        return []
    reason = min((doubt for doubt, _ in doubts), key=(HEAVY, DRIFTS, LONG, RARE).index)
    # A bankroll is no cure, since a press is paid for by its wins.
    uncapped = any(doubt == HEAVY and not x["rules"].get("table_max") for doubt, x in doubts)
    remedy = "Set a table maximum (the rule table_max)" if uncapped else "Play many more sessions"
    if reason == DRIFTS:
        remedy = "Simulate sessions of the length that you would play"
    return [
        paragraph(
            f"{UNRELIABLE} Unreliable, and the truth may lie well outside the interval: {reason}. "
            f"{'The exact values do not depend on the run' if solved else remedy}."
        )
    ]


def about_few_sessions(n: int, noun: str = "session") -> list[str]:
    text = (
        f"With fewer than {ENOUGH} {noun}s, even the intervals of the means are rough. "
        f"A {UNKNOWN} stands for what so few cannot show."
    )
    return [paragraph(text)] if n < ENOUGH else []


def why_no_bet(name: str | None, ruined: bool, left: bool) -> str:
    fact = "No session made a bet" if name is None else f"No session of {name!r} made a bet"
    if ruined:
        return f"{fact}, because the bankroll does not cover the first one."
    if left:
        return f"{fact} before the player left the table."
    return (
        f"{fact}. Either they end too soon, or a function has a test that is never true: "
        'player.point, for instance, is None or a number, and never "off", "on" or 0.'
    )


def about_the_limits(settings: list[Settings]) -> list[str]:
    texts = {
        "With no run-out, the bets that are still up count at face value. That flatters pass and "
        "come bets, which are worth less once they have a number, and is unfair to don't bets, "
        "which are worth more.": not all(each["run_out"] for each in settings),
        "A player stops once the stop-loss is reached or passed, so the loss can be larger, by as "
        "much as was on the table.": any(each["stop_loss"] for each in settings),
    }
    return [paragraph(text) for text, applies in texts.items() if applies]


def about_old_rules(settings: Settings, walk_away_goal: bool, broke: float) -> list[str]:
    """Mark a stored result. `broke` is the share that lost all, if that is more than its ruined."""
    texts = {
        "This result is from a release that counted every bet as cash towards the goal. A "
        "player who reached it with a line, come, put or side bet up may have gone home with "
        "less. A new run counts only what can be taken home.": (
            not walk_away_goal and settings["goal"] and settings["run_out"]
        ),
        "This result is from a release that did not count every player who lost everything as "
        f"ruined. In fact {chance(broke)} ended with nothing.": broke,
    }
    return [paragraph(text) for text, applies in texts.items() if applies]
