"""Rounds that were played with a caller's rolls."""

from typing import Any

import numpy as np

from crapsim._engine.games.jobs import round_tally
from crapsim._results.base import Trials
from crapsim._results.games import RoundsResult
from crapsim._run.job import Columns, Record
from crapsim._table.games import LAST_ROLL_COUNTED


class RecordedRounds(Trials):
    """The rounds in recorded rolls: a dict of arrays, which prints as their summary.

    Attributes
    ----------
    won, rolls, point : ndarray
        One entry for each finished round. The point is 0 if none was set.
    summary : RoundsResult
        The counts and rates beside their exact values. Its attributes, such as `wins`
        and `win_rate`, can be read here too.
    """

    def __init__(self, columns: Columns, settings: dict[str, Any] | None = None) -> None:
        super().__init__(columns)
        self._settings = settings or {}

    @property
    def summary(self) -> RoundsResult:
        won, at_once, rolls = self["won"], self["point"] == 0, self["rolls"]
        naturals, craps, made = (
            int(x.sum()) for x in (won & at_once, ~won & at_once, won > at_once)
        )
        endings = 2 * np.minimum(rolls, LAST_ROLL_COUNTED) - 2 + won
        by_roll = np.bincount(endings, minlength=2 * LAST_ROLL_COUNTED).tolist()
        tally = round_tally(naturals, craps, made, int(rolls.sum()), by_roll)
        return RoundsResult(Record("rounds", None, self._settings, len(won), tally), dict(self))

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and name not in self and hasattr(RoundsResult, name):
            return getattr(self.summary, name)
        return super().__getattr__(name)

    def __repr__(self) -> str:
        return repr(self.summary)

    def _repr_html_(self) -> str:
        return self.summary._repr_html_()
