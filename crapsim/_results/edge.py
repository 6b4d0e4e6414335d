"""What a strategy costs in the long run, solved or estimated, and the list of every bet's edge."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._exact.answers import LongRun, Unsolved
from crapsim._exact.distribution import readable
from crapsim._results import cautions, estimate, numbers
from crapsim._results.describe import dollars, paragraph, strategy_name, table_in_words
from crapsim._results.estimate import Estimate, finite
from crapsim._results.numbers import number
from crapsim._results.report import Answer, Block, Report, Table, estimates
from crapsim._results.sessions import SessionsResult

VISIT_HOURS = 4

_CLEAR = 4  # standard errors, by which early and late costs must differ to count as drifting
_SETTINGS = ("strategy", "unit", "rules", "pace", "bias")


class FirstHours(NamedTuple):
    """What a strategy costs for each hour of a four-hour visit, as opposed to the long run."""

    cost: float
    estimate: Estimate | None = None  # if it was simulated, and not solved


class CostOfAStrategy(Answer):
    """The base of a solved edge and an estimated one: their settings, labels and headings."""

    _first: FirstHours | None = None  # if they cost much more or less than the long run

    def __init__(self, settings: dict[str, Any]) -> None:
        self._set(_settings={key: settings[key] for key in _SETTINGS if key in settings})

    @property
    def visit_loss_per_hour(self) -> float | None:
        return self._first.cost if self._first else None

    def _about(self, exact: bool) -> dict[str, Any]:
        """Return the JSON keys that a solved edge and an estimated one both start with."""
        return {
            "kind": "edge",
            "strategy": self._settings["strategy"],
            "settings": self.settings,
            "exact": exact,
            "visit_loss_per_hour": self.visit_loss_per_hour,
        }

    def _about_a_visit(self) -> list[str]:
        """Return a paragraph on the first four hours' cost, if it is unlike the long run's."""
        if not self._first:
            return []
        amount = number(self._first.cost, "$") + " an hour"
        if self._first.estimate:
            amount = f"about {amount} ({numbers.interval(self._first.estimate, '$', 2)})"
        return [
            paragraph(
                f"A visit of {VISIT_HOURS} hours costs {amount}, with ample cash. The figures "
                "below are for a far longer run, and do not tell what a visit costs or how much "
                "it varies. For that, simulate sessions."
            )
        ]

    def _heading(self) -> str:
        return ", ".join([strategy_name(self._settings), *table_in_words(self._settings)])

    def _labels(self) -> dict[str, str]:
        return {
            "edge": "per dollar decided (the edge)",
            **{f"loss_per_{unit}": f"per {unit}" for unit in ("roll", "round", "shooter")},
            "loss_per_hour": f"per hour of {self._pace:g} rolls",
        }


class Edge(CostOfAStrategy):
    """A strategy's long-run cost. Means are fractions if each bet has few states, else floats.

    Attributes
    ----------
    edge : Fraction or float
        The expected loss per dollar staked on bets that come to a decision.
    loss_per_roll, loss_per_round, loss_per_shooter, wagered_per_roll : Fraction or float
        In dollars. A round runs from a come-out roll to the pass line's decision.
    loss_per_hour : Fraction or float
        At the given `pace`, or else at 100 rolls an hour.
    visit_loss_per_hour : float or None
        What the first four hours cost per hour, if that differs from the long run by more than a
        tenth, as it does where stakes take long to build up.
    std_per_roll, std_per_round, std_per_shooter : float or None
        Over a long run of N such units, the net has a standard deviation near this times the
        root of N. That is no guide to a visit if `visit_loss_per_hour` is given.
        None if it is too large to find. If stakes grow so fast that a roll's variance is
        infinite, the first is infinity and the others are None.
    error_bound : float
        The most dollars by which the loss per shooter, round or roll may be off, for the
        stakes that were too large and rare to list. It is 0 if every state was listed.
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
    error_bound = 0.0  # in pickles of releases up to 1.1.0

    def __init__(self, answer: LongRun, settings: dict[str, Any]) -> None:
        super().__init__(settings)
        self._set(**answer._asdict())

    @property
    def loss_per_hour(self) -> Fraction | float:
        return readable(self.loss_per_roll * Fraction(str(self._pace)))

    def to_dict(self) -> dict[str, Any]:
        """Return the edge as plain data: what ``--json`` prints."""
        edge = self.edge
        fraction = f"{edge.numerator}/{edge.denominator}" if isinstance(edge, Fraction) else None
        return {
            **self._about(exact=True),
            "edge_fraction": fraction,
            **{name: finite(getattr(self, name)) for name in (*LongRun._fields, "loss_per_hour")},
        }

    def _notes(self) -> list[str]:
        notes = [
            "These figures are for the long run, with cash that never runs short.",
            f"Dollars decided per roll: {number(self.wagered_per_roll, '$', 4)}",
        ]
        if self.edge < 0:
            notes.append("A loss below zero is a gain: the player has the edge.")
        if self.error_bound:
            notes.append(
                f"The rarest stakes were cut off, which moves the loss per shooter by at most "
                f"{numbers.bound_in_dollars(self.error_bound)}."
            )
        if self.std_per_roll is None and self._first is None:
            notes.append("The variance is too large to find, so there is no standard deviation.")
        if self.std_per_roll == math.inf:
            notes.append("The stakes can grow so fast that the variance of a roll is infinite.")
        return notes

    def _blocks(self) -> list[Block]:
        hourly, rows = self.std_per_roll and self.std_per_roll * math.sqrt(self._pace), []
        spreads = self.std_per_roll, self.std_per_round, self.std_per_shooter, hourly
        cells = ["", *("infinite" if x == math.inf else number(x, "$", 4) for x in spreads)]
        for (name, label), spread in zip(self._labels().items(), cells, strict=True):
            loss, unit = getattr(self, name), "%" if name == "edge" else "$"
            rows.append((label, number(loss, unit, 4), numbers.short_fraction(loss), spread))
        header = ["", "expected loss", "fraction", *["standard deviation"] * (self._first is None)]
        return [
            self._heading(),
            *self._about_a_visit(),
            Table(header, [row[: len(header)] for row in rows]),
            "\n".join(self._notes()),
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
        rows = []
        for bet in self.bets:
            edge = number(bet.edge, "%", 3), numbers.short_fraction(bet.edge)
            rows.append((bet.settings["strategy"], *edge, number(bet.loss_per_roll, "$", 4)))
        rules = ", ".join(table_in_words(self.bets[0].settings)) or "the default house rules"
        return [
            Table(("bet", "edge", "fraction", "loss per roll"), rows),
            f"The edge is the expected loss per dollar decided, under {rules}.",
        ]


def _totals(played: SessionsResult, start: SessionsResult | None) -> list[NDArray[Any]]:
    """Return each session's expected loss, money wagered and rolls, leaving out its warm-up.

    `start`, if given, is that warm-up: a run of the same sessions that stopped after fewer
    shooters.
    """
    whole, first = played._columns or {}, start and start._columns
    names = "expected_net", "wagered", "rolls"
    net, wagered, rolls = (whole[name] - (first[name] if first else 0) for name in names)
    return [-net, wagered, rolls]


def _ratio(above: NDArray[Any], below: NDArray[Any], least_error: float, doubt: str) -> Estimate:
    """Estimate a ratio of two means over sessions, with its error by the delta method.

    `least_error` is an extra error of the numerator's mean, which the sample's variance misses.
    """
    ratio, n = float(above.sum() / below.sum()), len(above)
    spread = float(np.std(above - ratio * below, ddof=1)) if n > 1 else math.nan
    stderr = math.hypot(spread / math.sqrt(n), least_error) / float(below.mean())
    return estimate.judged(estimate.normal(ratio, stderr, n), doubt)


def _drifts(early: list[NDArray[Any]], late: list[NDArray[Any]], least_error: float) -> bool:
    """Say whether the loss per roll clearly differs between early and late shooters."""
    before, after = (_ratio(loss, rolls, least_error, "") for loss, _, rolls in (early, late))
    return abs(after.value - before.value) > _CLEAR * math.hypot(before.stderr, after.stderr)


def _in_words(played: SessionsResult) -> str:
    """Describe a run by its number of sessions, their shooters and their cash."""
    bankroll, shooters = played.settings["bankroll"], played.settings["shooters"]
    cash = dollars(bankroll) if bankroll else "ample cash"
    hands = "ten" if shooters == 10 else shooters
    return f"{numbers.counted(played.n, 'session')} of {hands} shooters with {cash}"


class EstimatedEdge(CostOfAStrategy):
    """A strategy's long-run cost, estimated from simulated sessions because it cannot be solved.

    If each session's first shooters are dropped as a warm-up, `start` is a run of just those, and
    `half` a run of half as many. The estimate is unreliable if the cost was still changing after
    `half`.
    """

    _estimates: dict[str, Estimate]
    _why: Unsolved
    _played: SessionsResult
    _skipped: int

    def __init__(
        self,
        settings: dict[str, Any],
        why: Unsolved,
        mean_rolls: tuple[float, float],  # of a round, and of a shooter
        played: SessionsResult,
        start: SessionsResult | None = None,
        half: SessionsResult | None = None,
    ) -> None:
        super().__init__(settings)
        loss, wagered, rolls = late = _totals(played, start)
        if wagered.sum() <= 0:
            raise ValueError(
                f"{why.error()}, with other limits: no bet was decided in {_in_words(played)}"
                + "; --bankroll changes that sum" * bool(played.settings["bankroll"])
            )
        least, doubt = played._means.padding + played._means.least_error, played._means.doubt
        doubt_of_wagered = estimate.doubt_of(played.mean_wagered)
        if start and _drifts(_totals(start, half), late, least):
            doubt, doubt_of_wagered = doubt or cautions.DRIFTS, doubt_of_wagered or cautions.DRIFTS
        per_round, per_shooter = mean_rolls
        found = {
            "edge": _ratio(loss, wagered, least, doubt),
            "loss_per_roll": _ratio(loss, rolls, least, doubt),
            "loss_per_round": _ratio(loss, rolls / per_round, least, doubt),
            "loss_per_shooter": _ratio(loss, rolls / per_shooter, least, doubt),
            "loss_per_hour": _ratio(loss, rolls / self._pace, least, doubt),
            "wagered_per_roll": _ratio(wagered, rolls, 0, doubt_of_wagered),
        }
        self._set(_estimates=found, _why=why, _played=played)
        self._set(_skipped=start.settings["shooters"] if start else 0)

    @property
    def loss_per_hour(self) -> float:
        return self._estimates["loss_per_hour"].value

    def to_dict(self) -> dict[str, Any]:
        """Return the keys of a solved `Edge`, with the intervals and how they were found."""
        played = self._played
        limits = {name: played.settings[name] for name in ("shooters", "bankroll")}
        return {
            **self._about(exact=False),
            **dict.fromkeys(("edge_fraction", *LongRun._fields)),
            **{name: finite(each.value) for name, each in self._estimates.items()},
            "estimates": {name: each.to_dict() for name, each in self._estimates.items()},
            "cause": self._why.cause,
            "sessions": {"n": played.n, "seed": played.seed, "skipped": self._skipped, **limits},
        }

    def _blocks(self) -> list[Block]:
        why, played = self._why, self._played
        reason = f"Its edge cannot be solved: {why.cause}."
        if why.reads_money:
            reason = f"It has no single long-run edge, since {why.cause}."
        cure = f" It can be with {why.cure}." * bool(why.cure)
        skipped = " --bankroll changes that sum." * bool(played.settings["bankroll"])
        if first := self._skipped:
            skipped = f" They are for the long run, so the first {first} shooters are not counted."
        labels = self._labels() | {"wagered_per_roll": "dollars decided per roll"}
        rows = [
            (label, self._estimates[name], "%" if name == "edge" else "$")
            for name, label in labels.items()
        ]
        table = estimates(rows, are_chances=False)
        return [
            self._heading(),
            *self._about_a_visit(),
            paragraph(
                f"{reason}{cure} These figures are estimates, from {_in_words(played)}, with "
                f"seed {played.seed}.{skipped}"
            ),
            table._replace(header=["expected loss", *table.header[1:]]),
            *cautions.unreliable(((each, played.settings) for _, each, _ in rows), solved=False),
            *cautions.about_few_sessions(played.n),
        ]
