# The public names. `__init__.py` reads this file to find them, and so do type checkers.

from . import exact, kernels, reference
from ._api.fairness import fairness
from ._api.load import load
from ._api.sessions import compare, replay, simulate_sessions
from ._api.trips import simulate_trips
from ._api.verify import Verification, verify
from ._base.errors import ClusterError, Disagreement, TooLarge
from ._base.money import MoneyOverflow
from ._exact.distribution import Distribution
from ._exact.games import RoundChances, ThreeDiceChances, WalkChances
from ._games.arrays import (
    RecordedRounds,
    RecordedThreeDice,
    RecordedWalks,
    resolve_rounds,
    resolve_three_dice,
    resolve_walks,
    roll,
)
from ._games.results import RoundsResult, ThreeDiceResult, WalksResult
from ._games.simulate import simulate_rounds, simulate_three_dice, simulate_walks
from ._results.best import Advice, BestPlay
from ._results.comparison import Comparison, Difference
from ._results.edge import Edge, Edges
from ._results.estimate import Estimate
from ._results.fairness import Fairness
from ._results.ledger import Ledger
from ._results.sessions import SessionsResult
from ._results.solution import Solution
from ._results.trips import TripsResult
from ._strategy.compose import Bet
from ._strategy.player import Player
from ._table.dice.bias import Bias
from ._table.dice.logs.read import read_dice
from ._table.rules import Rules
from ._table.side_bet import SideBet

__version__: str
__all__ = [
    "Advice",
    "BestPlay",
    "Bet",
    "Bias",
    "ClusterError",
    "Comparison",
    "Difference",
    "Disagreement",
    "Distribution",
    "Edge",
    "Edges",
    "Estimate",
    "Fairness",
    "Ledger",
    "MoneyOverflow",
    "Player",
    "RecordedRounds",
    "RecordedThreeDice",
    "RecordedWalks",
    "RoundChances",
    "RoundsResult",
    "Rules",
    "SessionsResult",
    "SideBet",
    "Solution",
    "ThreeDiceChances",
    "ThreeDiceResult",
    "TooLarge",
    "TripsResult",
    "Verification",
    "WalkChances",
    "WalksResult",
    "compare",
    "exact",
    "fairness",
    "kernels",
    "load",
    "read_dice",
    "reference",
    "replay",
    "resolve_rounds",
    "resolve_three_dice",
    "resolve_walks",
    "roll",
    "simulate_rounds",
    "simulate_sessions",
    "simulate_three_dice",
    "simulate_trips",
    "simulate_walks",
    "verify",
]
