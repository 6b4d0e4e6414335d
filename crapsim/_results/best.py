"""The result of `exact.best`: the way of betting that reaches a goal most often."""

import math
from itertools import cycle
from typing import TYPE_CHECKING, Any, NamedTuple

from crapsim._base.money import Dollars, money, to_cents, to_dollars
from crapsim._results.describe import dollars, paragraph, table_in_words
from crapsim._results.numbers import chance
from crapsim._results.page import Shareable, call_of
from crapsim._results.plots import style
from crapsim._results.report import Block, Table
from crapsim._strategy.policy import ByWealth, Pick
from crapsim._table.bets import LINE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from crapsim._exact.best import Problem


_CARD_ROWS = 10
_WORKS = {None: "always", True: "point-on", False: "come-out"}


class Advice(NamedTuple):
    """What to do at one wealth, in dollars.

    Attributes
    ----------
    wealth, stake : dollars
    bet : str or None
        None if the goal is reached, or no bet can be afforded.
    odds : dict
        For a line bet, the odds to take or lay on each point.
    chance : float
        Of reaching the goal from here.
    works : {"always", "point-on", "come-out"}
        When the bet should be working. It matters only if the dice change with the point.
    """

    wealth: Dollars
    bet: str | None
    stake: Dollars
    odds: dict[int, Dollars]
    chance: float
    works: str = "always"

    def __str__(self) -> str:
        if self.bet is None:
            return "stop: the goal is reached" if self.chance else "stop: no bet can be made"
        odds = f", then odds of {_odds_in_words(self)}" if any(self.odds.values()) else ""
        return f"bet {dollars(self.stake)} on {_bet_in_words(self)}{odds}"


def _bet_in_words(advice: Advice) -> str:
    when = {"point-on": " (off on the come-out)", "come-out": " (off while a point is on)"}
    return f"{advice.bet}{when.get(advice.works, '')}"


def _odds_in_words(advice: Advice) -> str:
    points: dict[Dollars, list[str]] = {}
    for point, amount in advice.odds.items():
        points.setdefault(amount, []).append(str(point))
    return ", ".join(f"{money(round(100 * x))} on {'/'.join(each)}" for x, each in points.items())


class BestPlay(Shareable):
    """The highest chance of reaching a goal with one bet at a time, and how to get it.

    Attributes
    ----------
    chance : float
    error_bound : float
        No such way of playing has a chance above ``chance + error_bound``.
    bold_chance, flat_chance : float
        The chances with the first of the bets and no odds. Bold play stakes all that the
        goal needs, and flat play the table's minimum.
    strategy : function
        This way of playing, for `simulate_sessions` and the others. Give them the same
        bankroll, goal, rules and bias.
    settings : dict
    """

    chance: float
    error_bound: float
    bold_chance: float
    flat_chance: float
    strategy: ByWealth
    _advice: list[Advice]  # by wealth in chips
    _chip: int
    _start: int

    def __init__(self, problem: "Problem", chip: int, settings: dict[str, Any]) -> None:
        start, cents = divmod(to_cents("bankroll", settings["bankroll"]), chip)
        policy, chances, errors = problem.solve()
        advice, choices = [], zip(*(column.tolist() for column in policy), strict=True)
        for wealth, (which, stake, odds) in enumerate(choices):
            each = Advice(to_dollars(wealth * chip + cents), None, 0, {}, float(chances[wealth]))
            if which >= 0:
                option = problem.options[which]
                each = each._replace(
                    bet=str(option.spot),
                    stake=to_dollars((option.least + stake) * chip),
                    odds={n: to_dollars(odds[place] * chip) for n, place in option.places.items()},
                    works=_WORKS[option.point_on],
                )
            advice.append(each)
        bold, flat = (float(problem.plain_play(bold)[start]) for bold in (True, False))
        self._set(chance=advice[start].chance, error_bound=float(errors[start]))
        self._set(bold_chance=bold, flat_chance=flat, _advice=advice, _start=start)
        self._set(_chip=chip, _settings=settings)
        self._set(strategy=self._as_strategy(problem, policy.option.clip(0).tolist()))

    def _as_strategy(self, problem: "Problem", which: list[int]) -> ByWealth:
        """Make a strategy function that places the optimal bet for the player's current wealth.

        `which` has the index of each wealth's bet. Where no bet can be afforded, it asks for one
        all the same, so that the session ends in ruin.
        """
        options, advice = problem.options, self._advice

        def chips(amount: Dollars) -> int:
            return round(100 * amount) // self._chip

        bets = tuple(Pick(str(x.spot), x.spot.kind in LINE, x.point_on) for x in options)
        too_much = max(options[0].least, len(advice))
        stakes = tuple(chips(each.stake) or too_much for each in advice)
        points = {point: None for option in options for point in option.places}
        odds = {n: tuple(chips(each.odds.get(n, 0)) for each in advice) for n in points}
        return ByWealth(self._settings["goal"], self._chip, bets, tuple(which), stakes, odds)

    def advice(self, wealth: Dollars) -> Advice:
        """Return the bet to make with this many dollars, and its odds for each point."""
        cents = to_cents("wealth", wealth, zero=True)
        if cents >= to_cents("goal", self._settings["goal"]):
            return Advice(to_dollars(cents), None, 0, {}, 1.0)
        found = self._advice[min(cents // self._chip, len(self._advice) - 1)]
        return found._replace(wealth=to_dollars(cents), odds=dict(found.odds))

    def to_dict(self) -> dict[str, Any]:
        """Return the answer as plain data: what ``--json`` prints."""
        names = ("settings", "chance", "error_bound", "bold_chance", "flat_chance")
        policy = [
            each._asdict() | {"odds": {str(point): x for point, x in each.odds.items()}}
            for each in self._advice
            if each.bet
        ]
        return {"kind": "best", **{name: getattr(self, name) for name in names}, "policy": policy}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the chance and the stake against wealth, and return the Axes."""
        advice, now = self._advice, self._advice[self._start]
        ax = style.prepared(ax, self._heading(), "Wealth", "Chance of reaching the goal")
        wealths, chances = [x.wealth for x in advice], [x.chance for x in advice]
        (line,) = ax.plot([*wealths, self._settings["goal"]], [*chances, 1], color="black", lw=1.8)
        (mark,) = ax.plot(now.wealth, now.chance, "o", color="black")
        named = [(line, "chance (left scale)"), (mark, "the start")]
        right = ax.twinx()
        for bet, colour in zip(dict.fromkeys(x.bet for x in advice if x.bet), cycle(style.SERIES)):
            own = [(x.wealth, x.stake) for x in advice if x.bet == bet]
            (dots,) = right.plot(*zip(*own, strict=True), ".", ms=3, color=colour)
            named.append((dots, f"stake on {bet} (right scale)"))
        right.set_ylabel("Stake, without its odds", color=style.GREY)
        right.set_ylim(0, 1.45 * max(x.stake for x in advice) or 1)  # room for the legend
        right.spines["top"].set_visible(False)
        ax.set_ylim(0, 1.02)
        style.dollar_ticks(ax.xaxis)
        style.dollar_ticks(right.yaxis)
        style.percent_ticks(ax.yaxis)
        style.legend(ax, named, loc="upper left", markerscale=1.5)
        return ax

    def _question(self) -> str:
        start, goal = (dollars(self._settings[key]) for key in ("bankroll", "goal"))
        return f"What is the best way to turn {start} into {goal}?"

    def _picture_kinds(self) -> list[str]:
        return ["best"]

    def _call(self) -> str:
        return call_of("exact.best", self._settings)

    def _heading(self) -> str:
        settings = self._settings
        aim = f"The best way from {dollars(settings['bankroll'])} to {dollars(settings['goal'])}"
        return ", ".join([aim, *table_in_words(settings)])

    def _card(self) -> Table:
        """Tabulate the optimal bet at about ten wealths, the starting one among them."""
        places = (len(self._advice) * row // _CARD_ROWS for row in range(_CARD_ROWS))
        rows = []
        for place in sorted({*places, self._start}):
            if (x := self._advice[place]).bet:
                odds = _odds_in_words(x) if any(x.odds.values()) else "none"
                bet = _bet_in_words(x), dollars(x.stake), odds
                rows.append((dollars(x.wealth), chance(x.chance), *bet))
        return Table(("with", "chance", "bet", "stake", "odds, by point"), rows, ">><><")

    def _blocks(self) -> list[Block]:
        bets = self._settings["bets"]
        first = self.strategy.bets[0].name
        now = self._advice[self._start]
        plays = [
            ("Best play", self.chance),
            (f"Bold play: all that the goal needs on {first}, with no odds", self.bold_chance),
            (f"Flat play: the least allowed on {first}, with no odds", self.flat_chance),
        ]
        error = 10.0 ** math.ceil(math.log10(self.error_bound)) if self.error_bound else 0
        return [
            self._heading(),
            f"Now: {now}." if now.bet else "No bet can be made with so little.",
            Table(("", "chance"), [(name, chance(p, 6)) for name, p in plays]),
            self._card(),
            paragraph(
                f"This is the best of all ways to play one bet at a time, chosen from "
                f"{', '.join(bets)}, with no limit on time. Each bet stays up, working, until "
                "it is decided." + f" The chance is right to within {error:.0e}." * bool(error)
            ),
        ]
