"""Solves a trip, from the exact distribution of one visit's net."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.errors import TooLarge

Chances = NDArray[np.float64]

_WIDE = 2**18  # steps of money that are followed, where a visit can win more than that
_MOST_STEPS, _MOST_WORK = 2**24, 10**9  # of money, and those times the visits
_ROUNDING = 1e-13  # of the chances in one convolution, all told


class SolvedTrip(NamedTuple):
    """Amounts are cents."""

    nets: NDArray[np.int64]
    chances: Chances
    exact_below: float  # higher nets are lumped together
    needs: NDArray[np.int64]  # bankrolls
    need_chances: Chances
    ruined: float
    mean_visits: float
    cut: float


def _sum_of(a: Chances, b: Chances) -> Chances:
    """Return the distribution of a sum. Rounding may not give a chance to what cannot happen."""
    from scipy.signal import convolve

    possible = convolve(np.sign(a), np.sign(b)) > 0.5
    found: Chances = np.maximum(convolve(a, b), 0) * possible
    return found


def _up_to(chances: Chances, last: int) -> Chances:
    """Lump all that lies beyond a place into it."""
    return chances if len(chances) <= last else np.append(chances[:last], chances[last:].sum())


def solve_trip(
    nets: NDArray[np.int64], chances: Chances, cut: float, visits: int, buy_in: int, spare: int
) -> SolvedTrip:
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
    visit = np.bincount(np.minimum(nets // step, top) + worst, chances, worst + 1).astype(float)
    lowest = -min(spare // step, (visits - 1) * worst)  # with which a visit can start
    playing, ruined, made = np.zeros(1 - lowest), np.zeros(worst), 0.0
    playing[-1] = 1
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
        visits * (cut + _ROUNDING),
    )
