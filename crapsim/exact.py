"""Exact answers, all derived from the 36 outcomes of two dice and the rules."""

from crapsim._api.best import best
from crapsim._api.exact import edge, edges, sessions
from crapsim._exact.games import rounds, three_dice, walks
from crapsim._exact.lengths import hand_length, points_made, round_length

__all__ = [
    "best",
    "edge",
    "edges",
    "hand_length",
    "points_made",
    "round_length",
    "rounds",
    "sessions",
    "three_dice",
    "walks",
]
