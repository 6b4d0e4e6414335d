"""House edges: of one strategy, and of every bet."""

import math
from fractions import Fraction
from typing import Any

from crapsim._exact.edge import LongRun
from crapsim._exact.fractions import readable
from crapsim._results.describe import rules_in_words, strategy_name
from crapsim._results.estimate import finite
from crapsim._results.numbers import number, short_fraction
from crapsim._results.report import Answer, Block, Report, Table
from crapsim._table.dice.bias import bias_in_words
from crapsim._table.limits import DEFAULT_PACE

_SETTINGS = ("strategy", "unit", "rules", "pace", "bias")


def _table_in_words(settings: dict[str, Any]) -> list[str]:
    return [*rules_in_words(settings["rules"]), *bias_in_words(settings)]


class Edge(Answer):
    """A strategy's long-run cost. Means are fractions for small chains, else floats.

    Attributes
    ----------
    edge : Fraction or float
        The expected loss per dollar staked on bets that come to a decision.
    loss_per_roll, loss_per_round, loss_per_shooter, wagered_per_roll : Fraction or float
        In dollars. A round runs from a come-out roll to the pass line's decision.
    loss_per_hour : Fraction or float
        At the given `pace`, or else at 100 rolls an hour.
    std_per_roll, std_per_round, std_per_shooter : float or None
        The net of N such units has a standard deviation near this times the root of N.
        None if two parts of the strategy have too many states together.
    settings : dict
    """

    edge: Fraction | float
    loss_per_roll: Fraction | float
    loss_per_round: Fraction | float
    loss_per_shooter: Fraction | float
    wagered_per_roll: Fraction | float
    std_per_roll: float | None
    std_per_round: float | None
    std_per_shooter: float | None

    def __init__(self, answer: LongRun, settings: dict[str, Any]) -> None:
        self._set(
            **answer._asdict(),
            _settings={key: settings[key] for key in _SETTINGS if key in settings},
        )

    @property
    def loss_per_hour(self) -> Fraction | float:
        return readable(self.loss_per_roll * Fraction(str(self._pace)))

    @property
    def _pace(self) -> float:
        return self._settings.get("pace") or DEFAULT_PACE

    def to_dict(self) -> dict[str, Any]:
        """Return the edge as plain data: what ``--json`` prints."""
        edge = self.edge
        return {
            "kind": "edge",
            "strategy": self._settings["strategy"],
            "settings": self.settings,
            "edge_fraction": f"{edge.numerator}/{edge.denominator}"
            if isinstance(edge, Fraction)
            else None,
            **{name: finite(getattr(self, name)) for name in (*LongRun._fields, "loss_per_hour")},
        }

    def _blocks(self) -> list[Block]:
        rows = [
            (
                "per dollar decided (the edge)",
                number(self.edge, "%", 4),
                short_fraction(self.edge),
                "",
            )
        ]
        for unit in ("roll", "round", "shooter"):
            loss, spread = getattr(self, f"loss_per_{unit}"), getattr(self, f"std_per_{unit}")
            rows.append(
                (f"per {unit}", number(loss, "$", 4), short_fraction(loss), number(spread, "$", 4))
            )
        hourly = number(self.loss_per_hour, "$", 4), short_fraction(self.loss_per_hour)
        spread = self.std_per_roll and self.std_per_roll * math.sqrt(self._pace)
        rows.append((f"per hour of {self._pace:g} rolls", *hourly, number(spread, "$", 4)))
        notes = f"Dollars decided per roll: {number(self.wagered_per_roll, '$', 4)}"
        if self.edge < 0:
            notes += "\nA loss below zero is a gain: the player has the edge."
        if self.std_per_roll is None:
            notes += "\nThe bets have too many states together to solve the standard deviation."
        return [
            ", ".join([strategy_name(self._settings), *_table_in_words(self._settings)]),
            Table(("", "expected loss", "fraction", "standard deviation"), rows),
            notes,
        ]


class Edges(Report):
    """The edge of every bet at a table.

    Attributes
    ----------
    bets : tuple of Edge
    """

    bets: tuple[Edge, ...]

    def __init__(self, bets: list[Edge]) -> None:
        self._set(bets=tuple(bets))

    def to_dict(self) -> dict[str, Any]:
        """Return the edges as plain data: what ``--json`` prints."""
        return {"kind": "edges", "bets": [bet.to_dict() for bet in self.bets]}

    def _blocks(self) -> list[Block]:
        rows = [
            (
                bet.settings["strategy"],
                number(bet.edge, "%", 3),
                short_fraction(bet.edge),
                number(bet.loss_per_roll, "$", 4),
            )
            for bet in self.bets
        ]
        rules = ", ".join(_table_in_words(self.bets[0].settings)) or "the default house rules"
        return [
            Table(("bet", "edge", "fraction", "loss per roll"), rows),
            f"The edge is the expected loss per dollar decided, under {rules}.",
        ]
