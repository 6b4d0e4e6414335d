"""The public names, gathered from where they are defined."""

import crapsim.exact as exact
from crapsim._api.dice import fairness, resolve_rounds, roll
from crapsim._api.games import simulate_rounds, simulate_three_dice, simulate_walks
from crapsim._api.load import load
from crapsim._api.logs.read import read_dice
from crapsim._api.sessions import compare, replay, simulate_sessions
from crapsim._api.trips import simulate_trips
from crapsim._api.verify.suite import verify
from crapsim._base.errors import ClusterError, Disagreement, TooLarge
from crapsim._base.money import MoneyOverflow
from crapsim._exact.distribution import Distribution
from crapsim._exact.games import RoundChances, ThreeDiceChances, WalkChances
from crapsim._results.best import Advice, BestPlay
from crapsim._results.comparison import Comparison, Difference
from crapsim._results.edge import Edge, Edges
from crapsim._results.estimate import Estimate
from crapsim._results.fairness import Fairness
from crapsim._results.games import RoundsResult, ThreeDiceResult, WalksResult
from crapsim._results.ledger import Ledger
from crapsim._results.recorded import RecordedRounds
from crapsim._results.sessions import SessionsResult
from crapsim._results.solution import Solution
from crapsim._results.trips import TripsResult
from crapsim._results.verification import Verification
from crapsim._strategy.compose import Bet
from crapsim._strategy.player import Player
from crapsim._table.dice.bias import Bias
from crapsim._table.rules import Rules
from crapsim._table.side_bet import SideBet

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
    "load",
    "read_dice",
    "replay",
    "resolve_rounds",
    "roll",
    "simulate_rounds",
    "simulate_sessions",
    "simulate_three_dice",
    "simulate_trips",
    "simulate_walks",
    "verify",
]
