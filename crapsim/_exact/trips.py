"""Solves a trip, from the exact distribution of one visit's net."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.errors import TooLarge
from crapsim._exact.answers import Solved

Chances = NDArray[np.float64]

_WIDE = 2**18  # steps of winnings that are told apart, unless the trip can lose more than that
_MOST_STEPS = 2**24  # of money, from the lowest net to the highest
_MOST_WORK = 10**9  # steps of money, times visits
_ROUNDING = 1e-13  # the most that one convolution's rounding moves the chances, in all


class SolvedTrip(NamedTuple):
    """The exact distributions of a trip's net and of the bankroll that it needs, in cents."""

    nets: NDArray[np.int64]
    chances: Chances
    exact_below: float  # higher nets are lumped together
    needs: NDArray[np.int64]  # the least bankrolls with which a trip is not cut short
    need_chances: Chances
    ruined: float
    mean_visits: float
    cut: float  # the most chance that is left out, or lost to rounding


def _sum_of(a: Chances, b: Chances) -> Chances:
    """Convolve two distributions. A sum that cannot happen gets no chance from rounding."""
    from scipy.signal import convolve

    possible = convolve(np.sign(a), np.sign(b)) > 0.5
    found: Chances = np.maximum(convolve(a, b), 0) * possible
    return found


def _up_to(chances: Chances, last: int) -> Chances:
    """Shorten a distribution, by adding all the chances beyond index `last` to that one."""
    return chances if len(chances) <= last else np.append(chances[:last], chances[last:].sum())


def solve_trip(session: Solved, visits: int, buy_in: int, spare: int) -> SolvedTrip:
    """Solve a trip of several visits, each of which is played as the solved session is.

    `spare` is the bankroll less one buy-in, in cents. The trip is cut short if a visit is due
    and the player is further behind than that.
    """
    # Count money in the largest step that divides every net of a visit.
    nets = session.nets
    step = int(np.gcd.reduce(nets)) or 1
    worst, best = max(0, -int(nets[0]) // step), max(0, int(nets[-1]) // step)
    # A player who is this far ahead can be neither ruined nor behind at the end.
    top = min(visits * best, max(visits * worst + 1, _WIDE))
    size = top + visits * worst + 1
    if size > _MOST_STEPS or size * visits > _MOST_WORK:
        raise TooLarge(
            f"the trip has {size:,} possible nets over {visits:,} visits, which is too many to "
            "solve; use fewer visits, a smaller buy-in or a larger chip, or leave out exact"
        )
    visit: Any = np.bincount(np.minimum(nets // step, top) + worst, session.chances, worst + 1)
    lowest = -min(spare // step, (visits - 1) * worst)  # the lowest net that can buy in again
    playing, ruined, made = np.zeros(1 - lowest), np.zeros(worst), 0.0
    playing[-1] = 1
    # Add one visit at a time to the trips that go on, and set aside those that cannot.
    for left in reversed(range(visits)):
        made += float(playing.sum())
        after = _up_to(_sum_of(playing, visit), top - lowest + worst)
        playing = after[worst:]
        ruined += after[:worst] if left else 0
    after[:worst] += ruined
    # Lindley's recursion gives the most that the player is behind when a visit is due.
    behind = np.ones(1)
    for _ in range(visits - 1):
        both, no_loss = _sum_of(behind, visit[::-1]), len(visit) - worst
        behind = np.append(both[:no_loss].sum(), both[no_loss:])
    ends, needs = np.flatnonzero(after), np.flatnonzero(behind)
    return SolvedTrip(
        (ends + lowest - worst) * step,
        after[ends],
        np.inf if top == visits * best else (top - (visits - 1) * worst) * step,
        buy_in + needs * step,
        behind[needs],
        float(ruined.sum()),
        made,
        visits * (session.cut + _ROUNDING),
    )
