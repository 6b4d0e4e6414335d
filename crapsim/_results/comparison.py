"""Strategies compared on the same dice."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from typing import TYPE_CHECKING, Any

from crapsim._checks import one_of
from crapsim._jobs.sessions import partners
from crapsim._plots.comparison import MOST_ROWS, Entry, draw_ranges, draw_rates
from crapsim._plots.sessions import draw_survival
from crapsim._plots.style import shortened
from crapsim._reference.session import EVENTS, STATISTICS
from crapsim._results import cautions, estimate
from crapsim._results.base import Simulated, plain_data
from crapsim._results.cautions import Settings
from crapsim._results.describe import conditions, dollars, paragraph, strategy_name
from crapsim._results.estimate import Estimate, doubt_of
from crapsim._results.means import expected_difference, net_difference
from crapsim._results.numbers import (
    UNRELIABLE,
    counted,
    exact_figure,
    figure,
    interval,
    number,
    places_for,
)
from crapsim._results.report import Block, Table
from crapsim._results.sessions import SessionsResult
from crapsim._results.solution import Solution
from crapsim._results.tails import RARE
from crapsim._run.job import Columns, Record
from crapsim._run.tally import Tally
from crapsim._strategy.setup import Setup

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# What strategies can be ranked by: a heading, a unit, and whether more is better.
RANKINGS = {
    "mean_net": ("mean net", "$", True),
    "ahead": ("ahead", "%", True),
    "ruined": ("ruined", "%", False),
    "reached_goal": ("reached goal", "%", True),
    "median": ("median net", "$", True),
}
_MEASURES = {"expected_net": ("expected net", "$", True), **RANKINGS}
# The setting without which an event cannot happen.
NEEDS = {"ruined": "bankroll", "reached_goal": "goal"}
PLOTS = ("ranking", "survival")

_OF_A_PAIR = ("net", "expected", "net_differs", "expected_differs", *EVENTS)
_ALL_PAIRS = 5  # with more strategies, the summary shows only neighbours in the ranking
_LONGEST_LABEL, _LONGEST_IN_A_VERDICT = 40, 60
_CLEAR_LEAD = 4  # standard errors
_MUCH_LEFT = 0.1  # of the bankroll


@dataclass(frozen=True)
class Difference:
    """Strategy `a` minus strategy `b`, by position from 0, session by session.

    Attributes
    ----------
    a, b : int
    mean_net, ahead, ruined, reached_goal : Estimate
    expected_net : Estimate or None
    """

    a: int
    b: int
    mean_net: Estimate
    ahead: Estimate
    ruined: Estimate
    reached_goal: Estimate
    expected_net: Estimate | None = None


def _measure(result: SessionsResult, name: str) -> Estimate:
    measured: Estimate = result.quantile(0.5) if name == "median" else getattr(result, name)
    return measured


class Comparison(Simulated):
    """Strategies that played the same dice.

    Attributes
    ----------
    labels : tuple of str
    strategies : tuple of SessionsResult
        In the order given. Each is what `simulate_sessions` gives with this seed.
    differences : tuple of Difference
        One for each pair. With more than 100 strategies, one for the first and each other.
    ranking : tuple of int
        Positions, from the best by `rank_by` to the worst. Ranking by the mean uses
        `expected_net`, which estimates the same thing more sharply.
    rank_by : str
    """

    _noun = "session"
    _reported = ("rank_by",)
    strategies: tuple[SessionsResult, ...]
    rank_by: str

    def __init__(
        self,
        record: Record,
        columns: Columns | None = None,
        setups: list[Setup] | None = None,
        exact: list[Solution] | None = None,
        rank_by: str = "mean_net",
    ) -> None:
        super().__init__(record, columns)
        tallies: defaultdict[str, Tally] = defaultdict(dict)  # of each strategy and each pair
        for key, value in record.tally.items():
            owner, _, name = key.partition("/")
            tallies[owner][name] = value
        strategies = []
        for index, settings in enumerate(record.settings["strategies"]):
            own = replace(record, kind="sessions", settings=settings, tally=tallies[str(index)])
            own = replace(own, side_pays=record.side_pays[index : index + 1])
            kept = {name: columns[f"{name}_{index}"] for name in STATISTICS} if columns else None
            strategies.append(
                SessionsResult(
                    own, kept, setups[index] if setups else None, exact[index] if exact else None
                )
            )
        self._set(strategies=tuple(strategies), rank_by=rank_by)

    @property
    def _lead(self) -> str:
        """Name the estimate that the ranking and the verdicts go by."""
        by_expected = self.rank_by == "mean_net" and self.strategies[0].expected_net
        return "expected_net" if by_expected else self.rank_by

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._settings["labels"])

    @property
    def ranking(self) -> tuple[int, ...]:
        values = [_measure(result, self._lead).value for result in self.strategies]
        return tuple(
            sorted(range(len(values)), key=values.__getitem__, reverse=RANKINGS[self.rank_by][2])
        )

    @property
    def differences(self) -> tuple[Difference, ...]:
        count = len(self.strategies)
        pairs = ((a, b) for a in range(partners(count)) for b in range(a + 1, count))
        return tuple(self._difference(a, b) for a, b in pairs)

    def _difference(self, a: int, b: int) -> Difference:
        one, other, tally = self.strategies[a], self.strategies[b], self._record.tally
        first, second = one.exact, other.exact
        keys = {name: f"{min(a, b)}-{max(a, b)}/{name}" for name in _OF_A_PAIR}
        pair = {name: tally[key] for name, key in keys.items() if key in tally}

        def truth(name: str) -> float | None:
            return getattr(first, name) - getattr(second, name) if first and second else None

        rates = {
            event: estimate.paired_rates(
                one._count(event) - both, other._count(event) - both, self.n, truth(event)
            )
            for event, both in pair.items()
            if event in EVENTS
        }
        money = one._means, other._means, pair, truth("mean_net")
        expected = expected_difference(*money)
        return Difference(a, b, net_difference(*money), **rates, expected_net=expected)

    def table(self) -> dict[str, list[Any]]:
        """Return the ranked table as columns, which `pandas.DataFrame` takes."""
        ranking = self.ranking
        columns: dict[str, list[Any]] = {
            "label": [self.labels[i] for i in ranking],
            "position": list(ranking),
        }
        for name in (*RANKINGS, *["expected_net"] * bool(self.strategies[0].expected_net)):
            measured = [_measure(self.strategies[i], name) for i in ranking]
            columns[name] = [each.value for each in measured]
            for part in ("low", "high", *["exact"] * bool(self.strategies[0].exact)):
                columns[f"{name}_{part}"] = [getattr(each, part) for each in measured]
            if name.endswith("_net"):
                columns[f"{name}_reliable"] = [each.reliable for each in measured]
        return columns

    def to_dict(self) -> dict[str, Any]:
        """Return the comparison as plain data: what ``--json`` prints."""
        return super().to_dict() | {
            "labels": list(self.labels),
            "ranking": list(self.ranking),
            "strategies": [result.to_dict() for result in self.strategies],
            "differences": [
                {k: plain_data(v) for k, v in vars(pair).items()} for pair in self.differences
            ],
        }

    def plot(self, ax: "Axes | None" = None, *, kind: str = "ranking") -> "Axes":
        """Draw the comparison, and return the Axes.

        Parameters
        ----------
        kind : {"ranking", "survival"}
            The strategies in order of `rank_by`, or the share of each still playing.
        """
        one_of("kind", kind, PLOTS)
        ranked = [(self.labels[i], self.strategies[i]) for i in self.ranking]
        if kind == "survival":
            return draw_survival(
                ax, [(label, *r.distribution("rolls")[:2]) for label, r in ranked], self._heading()
            )
        name, unit, _ = _MEASURES[self._lead]
        entries = []
        title = self._heading() + f"; the best {MOST_ROWS} are drawn" * (len(ranked) > MOST_ROWS)
        for label, result in ranked[:MOST_ROWS]:
            point = _measure(result, self._lead)
            note = f"{name} {figure(point, unit)}" + ", unreliable" * (not point.reliable)
            note += ", made no bet" * bool(result._no_bet())
            note += "".join(
                f"\n{_MEASURES[event][0]} {figure(_measure(result, event), '%', 1)}"
                for event in self._events()
                if unit == "$"
            )
            spread = [result.quantile(q).value for q in (0.05, 0.25, 0.5, 0.75, 0.95)]
            entries.append(Entry(label, point.value, point.low, point.high, spread, note))
        return (draw_ranges if unit == "$" else draw_rates)(ax, entries, name, title)

    def _events(self) -> list[str]:
        """Name the chances that some strategy's limits make possible."""
        settings = self._settings["strategies"]
        return [e for e in EVENTS if e not in NEEDS or any(each[NEEDS[e]] for each in settings)]

    def _heading(self) -> str:
        each = [conditions(settings) for settings in self._settings["strategies"]]
        shared = ", ".join(item for item in each[0] if all(item in other for other in each))
        units = {settings["unit"] for settings in self._settings["strategies"]} - {None}
        if len(units) == 1:
            shared = ", ".join(filter(None, [shared, f"{dollars(units.pop())} unit"]))
        return "\n".join(filter(None, [shared, f"{self._origin()}, on the same dice"]))

    def _blocks(self) -> list[Block]:
        name, unit, _ = _MEASURES[self._lead]
        results, settings = self.strategies, self._settings["strategies"]
        measures = ["expected_net"] * bool(results[0].expected_net)
        measures += ["mean_net", "median", *self._events()]
        others = [other for other in measures if other != self._lead]
        shown: list[tuple[Estimate, Settings]] = []
        rows, in_full = [], []
        for rank, index in enumerate(self.ranking, 1):
            result, label = results[index], self._shown_label(index)
            lead, *rest = (_measure(result, each) for each in (self._lead, *others))
            rest_with_units = [(x, _MEASURES[y][1]) for x, y in zip(rest, others, strict=True)]
            shown += [(each, settings[index]) for each in (lead, *rest)]
            places = places_for(lead, unit)
            cells = [
                f"{UNRELIABLE} " * (not x.reliable) + figure(x, its) for x, its in rest_with_units
            ]
            is_long = len(label) > _LONGEST_LABEL
            first = f"{rank}. {shortened(self.labels[index], _LONGEST_LABEL) if is_long else label}"
            rows.append([first, figure(lead, unit, places), interval(lead, unit), *cells])
            in_full += [f"{rank}. {label}"] * is_long
            if result.exact:
                cut = result.exact.error_bound
                cells = [exact_figure(x, its, 2, cut) for x, its in rest_with_units]
                rows.append(["     exact", exact_figure(lead, unit, places, cut), "", *cells])
        header = ["", name, "95% interval", *(_MEASURES[other][0] for other in others)]
        blocks: list[Block] = [self._heading(), Table(header, rows)]
        blocks += ["\n".join(["In full:", *in_full])] * bool(in_full)
        if len(results) > 1:
            pairs = {(i, j): self._gap(a, b) for (i, a), (j, b) in self._shown_pairs()}
            ranking = self.ranking
            shown += [
                (gap, settings[ranking[i - 1]])
                for (i, _), gap in pairs.items()
                if doubt_of(gap) == RARE
            ]
            heads = ("pair", f"difference in {name}", "95% interval", "")
            blocks.append(Table(heads, self._verdicts(pairs), "<>><"))
        solutions = [result.exact for result in results if result.exact]
        return [
            *blocks,
            *map(paragraph, self._no_bets()),
            cautions.about_the_means([(x.expected_net, x.mean_net) for x in results], None),
            *cautions.unreliable(shown, bool(solutions)),
            *cautions.about_few_sessions(self.n),
            *{text: None for solution in solutions for text in solution._about_the_cut()},
            *self._about_the_first_row(),
            *self._about_ruin(),
            *cautions.about_an_old_goal(settings, self._record.walk_away_goal),
        ]

    def _no_bets(self) -> list[str]:
        named = zip(self.strategies, self.labels, strict=True)
        return [reason for result, label in named if (reason := result._no_bet(label))]

    def _about_the_first_row(self) -> list[str]:
        """Among strategies that are nearly equal, luck decides which comes first."""
        ranking = self.ranking
        first, *rest = (_measure(self.strategies[index], self._lead) for index in ranking)
        close = sum(each.low <= first.high and first.low <= each.high for each in rest)
        if close and min(ranking[:2]) < partners(len(ranking)):
            gap = self._gap(*ranking[:2])
            close *= not abs(gap.value) > _CLEAR_LEAD * gap.stderr
        text = (
            f"The first row is close to {counted(close, 'other')}, and was picked for being the "
            "best on these dice. So its figure may flatter it, and its interval may hold the truth "
            "less often than 95% of the time. To measure it fairly, play it again with a new seed."
        )
        return [paragraph(text)] if close and first.stderr > 0 else []

    def _about_ruin(self) -> list[str]:
        """Name the strategy whose ruined players had most left, if that is much."""
        left = [result._left_when_ruined or 0 for result in self.strategies]
        index = left.index(most := max(left))
        if not most or most < _MUCH_LEFT * self._settings["strategies"][index]["bankroll"]:
            return []
        text = (
            f"A player is ruined when the next bet cannot be paid for. With {self.labels[index]}, "
            f"the ruined had {number(most, '$')} left on average."
        )
        return [paragraph(text)]

    def _shown_label(self, index: int) -> str:
        """Add the dollars to a catalogue name that has a unit of its own, as `across 96` has."""
        label, settings = self._settings["labels"][index], self._settings["strategies"][index]
        own_unit = label == settings["strategy"] and not settings["unit"]
        return " ".join((strategy_name(settings) if own_unit else str(label)).split())

    def _shown_pairs(self) -> Iterable[Sequence[tuple[int, int]]]:
        """Yield pairs of a rank and a position, the better first."""
        ranked = list(enumerate(self.ranking, 1))
        if partners(len(ranked)) < len(ranked) - 1:
            first = next(each for each in ranked if each[1] == 0)
            return (sorted([first, each]) for each in ranked if each is not first)
        return combinations(ranked, 2) if len(ranked) <= _ALL_PAIRS else pairwise(ranked)

    def _gap(self, a: int, b: int) -> Estimate:
        if self.rank_by == "median":  # no paired interval fits in fixed memory, so be cautious
            return estimate.unpaired(*(self.strategies[each].quantile(0.5) for each in (a, b)))
        gap: Estimate = getattr(self._difference(a, b), self._lead)
        return gap

    def _verdicts(self, pairs: dict[tuple[int, int], Estimate]) -> list[tuple[str, ...]]:
        ranking, labels, unit = self.ranking, self.labels, _MEASURES[self._lead][1]
        rows: list[tuple[str, ...]] = []
        for (i, j), gap in pairs.items():
            label = " ".join(labels[ranking[i - 1]].split())
            verdict = f"{label if len(label) <= _LONGEST_IN_A_VERDICT else f'row {i}'} is better"
            if not gap.reliable or any(self.strategies[ranking[k - 1]]._no_bet() for k in (i, j)):
                verdict = "no verdict"
            elif gap.low <= 0 <= gap.high:
                verdict = "cannot be told apart"
            value = number(gap.value, unit, places_for(gap, unit))
            rows.append((f"{i} - {j}", value, interval(gap, unit), verdict))
        return rows
