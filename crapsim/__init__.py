"""Monte Carlo for craps, with the exact answer beside the estimate."""

from crapsim import exact
from crapsim._api.dice import resolve_rounds, roll
from crapsim._api.games import simulate_rounds, simulate_three_dice, simulate_walks
from crapsim._api.load import load
from crapsim._api.sessions import compare, replay, simulate_sessions
from crapsim._dice.recorded import read_dice
from crapsim._strategy.compose import Bet
from crapsim._strategy.player import Player
from crapsim._table.rules import Rules
from crapsim._verify.suite import verify

__version__ = "1.0.0"

__all__ = [
    "Bet",
    "Player",
    "Rules",
    "compare",
    "exact",
    "load",
    "read_dice",
    "replay",
    "resolve_rounds",
    "roll",
    "simulate_rounds",
    "simulate_sessions",
    "simulate_three_dice",
    "simulate_walks",
    "verify",
]
