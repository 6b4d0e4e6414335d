"""What the casino's solvers return, or raise where they cannot solve.

Results hold these, and so do their pickles. This module loads no solver.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.errors import ReadsMoney, TooLarge
from crapsim._table.limits import Stop


class Solved(NamedTuple):
    """The exact distribution of a session's net, less the rarest outcomes."""

    nets: NDArray[np.int64]  # in cents, in rising order
    chances: NDArray[np.float64]  # of each net
    stops: dict[Stop, float]  # the chance of each reason for stopping
    mean_rolls: float
    cut: float  # the total chance of the outcomes that were left out
    # The sum of net times chance over the ruined sessions. Old pickles lack it.
    ruined_net: float | None = None
    bets: bool = True  # whether any bet can be made
    largest_step: float = 0  # the most cents that one roll can win or lose
    has_no_top: bool = False  # whether stakes may grow with nothing to stop them


class MeanNet(NamedTuple):
    """A session's exact mean net in dollars, and the most by which it can be off."""

    value: float
    error_bound: float


class LongRun(NamedTuple):
    """A strategy's long-run cost in dollars. The public class `Edge` explains each figure."""

    edge: Fraction | float
    loss_per_roll: Fraction | float
    loss_per_round: Fraction | float
    loss_per_shooter: Fraction | float
    wagered_per_roll: Fraction | float
    std_per_roll: float | None
    std_per_round: float | None
    std_per_shooter: float | None
    error_bound: float


@dataclass(eq=False)
class Unsolved(Exception):
    """Raised when a strategy's edge or mean net cannot be solved. It carries the reason."""

    cause: str  # a clause for a message, such as "it makes no bet"
    reads_money: bool = False  # the strategy reads its money or leaves, so it has no single edge
    is_final: bool = False  # no other solver need be tried: it leaves, or has too many states
    cure: str = ""  # a change that has been tried, and makes the strategy solvable

    def error(self) -> TooLarge:
        """Return the public error that tells a user why there is no exact edge."""
        if self.reads_money:
            return ReadsMoney(
                "a strategy that reads its money or leaves has no single edge, and "
                f"{self.cause}. Simulate its sessions instead"
            )
        advice = f"It can be with {self.cure}. Or simulate" if self.cure else "Simulate"
        return TooLarge(
            f"the edge of this strategy cannot be solved: {self.cause}. "
            f"{advice} its sessions instead"
        )
