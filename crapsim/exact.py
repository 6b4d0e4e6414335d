"""Exact answers, all derived from the 36 outcomes of two dice and the rules."""

import importlib as _importlib
import typing as _typing

from crapsim._exact.games import rounds, three_dice, walks
from crapsim._exact.lengths import hand_length, points_made, round_length

if _typing.TYPE_CHECKING:
    from crapsim._api.exact import best, edge, edges, sessions
else:
    # The casino's solvers load on first use, since the three games need none of them.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'crapsim.exact' has no attribute {name!r}")
        return getattr(_importlib.import_module("crapsim._api.exact"), name)

    def __dir__():
        return __all__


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
