"""The result of strategies that were compared on the same dice, and its printed summary."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise, starmap
from typing import Any

from numpy.typing import NDArray

from crapsim._base.checks import one_of, shown
from crapsim._engine.jobs import partners
from crapsim._exact.answers import MeanNet
from crapsim._results import cautions, estimate, numbers
from crapsim._results.base import Simulated, plain_data
from crapsim._results.describe import conditions, dollars, paragraph, strategy_name
from crapsim._results.estimate import Estimate, doubt_of
from crapsim._results.means import (
    Spread,
    expected_difference,
    measure_difference,
    net_difference,
    spread_of,
)
from crapsim._results.measures import (
    MEAN_OF,
    MEASURES,
    NEEDS,
    RANKINGS,
    Measure,
    OfTheNet,
    further_columns,
    mean_of_name,
    measure_named,
)
from crapsim._results.numbers import UNKNOWN, UNRELIABLE, exact_figure, figure, interval, number
from crapsim._results.page import Code, Shareable, arguments_of, written_call
from crapsim._results.plots.comparison import MOST_ROWS, Ranked, draw_bars, draw_ranges
from crapsim._results.plots.sessions import draw_survival
from crapsim._results.plots.style import Axes, shortened
from crapsim._results.report import Block, Table
from crapsim._results.sessions import SessionsResult
from crapsim._results.solution import Solution
from crapsim._run.job import Columns, Record, Settings
from crapsim._run.tally import Tally
from crapsim._strategy.setup import Setup
from crapsim._strategy.statistics import EVENTS

PLOTS = ("ranking", "survival")

_TALLIED = ("mean_net", "expected_net", *EVENTS)  # the measures whose pairs a run adds up
_OF_A_PAIR = ("net", "expected", "net_differs", "expected_differs", *EVENTS)  # a pair's sums
_ALL_PAIRS = 5  # with more strategies, the summary shows only neighbours in the ranking
_LONGEST_LABEL = 40
_CLEAR_LEAD = 4  # standard errors, from which luck cannot have picked the first row
_SHORTER = 0.9  # a visit counts as shorter below this share of the other's
_NO_DIFFERENCE = {"%": 2e-9, "$": 1e-4, "": 1e-4}  # by unit: the error of two exact values
_MUCH_LEFT = 0.1  # of the bankroll
_UNPAIRED = (
    "Not all of these differences are taken session by session, so some intervals are wider than "
    "the shared dice would allow."
)


def _shared(each: list[Settings]) -> Settings:
    """Return the settings, other than the strategy, that are the same in all of these."""
    first, *rest = each
    return {k: v for k, v in first.items() if k != "strategy" and all(x.get(k) == v for x in rest)}


def _pairs_among(count: int) -> list[tuple[int, int]]:
    return [(a, b) for a in range(partners(count)) for b in range(a + 1, count)]


@dataclass(frozen=True)
class Difference:
    """Strategy `a` minus strategy `b`, by position from 0, session by session.

    Attributes
    ----------
    a, b : int
    mean_net, ahead, ruined, reached_goal : Estimate
    expected_net : Estimate or None
    mean_of : Estimate or None
        Of the function that the comparison is ranked by, if it is one.
    """

    a: int
    b: int
    mean_net: Estimate
    ahead: Estimate
    ruined: Estimate
    reached_goal: Estimate
    expected_net: Estimate | None = None
    mean_of: Estimate | None = None


class Comparison(Simulated, Shareable):
    """Strategies that played the same dice. ``comparison["label"]`` is that entry's result.

    Attributes
    ----------
    labels : tuple of str
    strategies : tuple of SessionsResult
        In the order given. Each is what `simulate_sessions` gives with this seed.
    differences : tuple of Difference
        One for each pair. With more than 100 strategies, one for the first and each other.
    ranking : tuple of int
        Positions, from the best by `rank_by` to the worst. Ranking by the mean uses
        `expected_net`, which estimates the same thing more sharply. If every strategy has an
        exact value, those decide.
    rank_by : str
        For a function, ``"mean of"`` and its name.
    """

    _noun = "session"
    _reported = ("rank_by",)
    strategies: tuple[SessionsResult, ...]
    rank_by: str
    _function_means: tuple[Estimate, ...] = ()  # if it is ranked by a function
    _spreads: Mapping[tuple[int, int], Spread | None] = {}  # by pair, of that function or the rolls

    def __init__(
        self,
        record: Record,
        columns: Columns | None = None,
        setups: list[Setup] | None = None,
        exact: list[Solution | MeanNet] | None = None,
        rank_by: str | OfTheNet = "mean_net",
        values: list[NDArray[Any]] | None = None,
    ) -> None:
        """Make the result. `values` has each strategy's `rank_by` in its first sessions."""
        super().__init__(record, columns)
        # Split the run's sums and arrays into a result for each strategy.
        tallies: defaultdict[str, Tally] = defaultdict(dict)  # of each strategy and each pair
        for key, value in record.tally.items():
            owner, _, name = key.partition("/")
            tallies[owner][name] = value
        strategies = []
        for index, settings in enumerate(record.settings["strategies"]):
            own = replace(record, kind="sessions", settings=settings, tally=tallies[str(index)])
            own = replace(own, side_pays=record.side_pays[index : index + 1])
            end = f"_{index}"
            kept = {k.removesuffix(end): x for k, x in (columns or {}).items() if k.endswith(end)}
            setup, solved = setups[index] if setups else None, exact[index] if exact else None
            strategies.append(SessionsResult(own, kept or None, setup, solved))
        if callable(rank_by):  # the function itself is not kept, since it may not pickle
            if values and further_columns(rank_by):
                means = [x._means.of_each(own) for x, own in zip(strategies, values, strict=True)]
            else:
                means = [each.mean_of(rank_by) for each in strategies]
            self._set(_function_means=tuple(means))
            rank_by = mean_of_name(rank_by)
        if values:
            pairs = _pairs_among(len(values))
            self._set(_spreads={(a, b): spread_of(values[a], values[b], self.n) for a, b in pairs})
        self._set(strategies=tuple(strategies), rank_by=rank_by)

    def __getitem__(self, label: object) -> SessionsResult:
        labelled = zip(self.labels, self.strategies, strict=True)
        found = [result for own, result in labelled if own == str(label)]
        if len(found) > 1:
            raise KeyError(f"{len(found)} entries are labelled {label!r}; use .strategies")
        if not found:
            raise KeyError(f"no entry is labelled {label!r}; the labels are {shown(self.labels)}")
        return found[0]

    def __contains__(self, label: object) -> bool:
        return str(label) in self.labels

    __iter__ = None  # or Python would try the labels 0, 1, 2 and so on

    @property
    def _has_exact(self) -> bool:
        return bool(self.strategies[0].exact or self.strategies[0]._mean_alone)

    @property
    def _lead(self) -> str:
        """The name of the statistic, such as the chance of ruin, that ranks the strategies."""
        by_expected = self.rank_by == "mean_net" and self.strategies[0].expected_net
        return "expected_net" if by_expected else self.rank_by

    @property
    def _lead_measure(self) -> Measure:
        return measure_named(self._lead)

    def _measured(self, index: int, name: str) -> Estimate:
        """Return one strategy's estimate of a measure: a built-in one, or the user's function."""
        if name not in MEASURES:
            return self._function_means[index]
        return self.strategies[index]._measured(name)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._settings["labels"])

    def _leads(self) -> list[Estimate]:
        """Return each strategy's estimate of the measure that the ranking goes by."""
        return [self._measured(index, self._lead) for index in range(len(self.strategies))]

    def _exact_leads(self) -> list[float] | None:
        """Return each strategy's exact value of the ranking's measure, if all have one."""
        known = [float(x.exact) for x in self._leads() if x.exact is not None]
        return known if len(known) == len(self.strategies) else None

    @property
    def ranking(self) -> tuple[int, ...]:
        values = self._exact_leads() or [each.value for each in self._leads()]
        reverse = self._lead_measure.more_is_better
        return tuple(sorted(range(len(values)), key=values.__getitem__, reverse=reverse))

    @property
    def differences(self) -> tuple[Difference, ...]:
        return tuple(self._difference(a, b) for a, b in _pairs_among(len(self.strategies)))

    def _difference(self, a: int, b: int) -> Difference:
        """Estimate strategy `a` less strategy `b`, session by session."""
        one, other, tally = self.strategies[a], self.strategies[b], self._record.tally
        keys = {name: f"{min(a, b)}-{max(a, b)}/{name}" for name in _OF_A_PAIR}
        pair = {name: tally[key] for name, key in keys.items() if key in tally}

        def truth(name: str) -> float | None:
            if not self._has_exact:  # spares two estimates for each of thousands of pairs
                return None
            first, second = getattr(one, name).exact, getattr(other, name).exact
            return None if first is None or second is None else first - second

        rates = {
            event: estimate.paired_rates(
                one._count(event) - both, other._count(event) - both, self.n, truth(event)
            )
            for event, both in pair.items()
            if event in EVENTS
        }
        money = one._means, other._means, pair, truth("mean_net")
        expected = expected_difference(*money)
        own = self._gap(a, b) if self._function_means else None
        return Difference(a, b, net_difference(*money), **rates, expected_net=expected, mean_of=own)

    def table(self) -> dict[str, list[Any]]:
        """Return the ranked table as columns, which `pandas.DataFrame` takes."""
        ranking = self.ranking
        columns: dict[str, list[Any]] = {
            "label": [self.labels[i] for i in ranking],
            "position": list(ranking),
        }
        names = [name for name in RANKINGS if name != "rolls"]
        names += ["expected_net"] * bool(self.strategies[0].expected_net)
        for name in dict.fromkeys([*names, self.rank_by]):
            measured = [self._measured(index, name) for index in ranking]
            columns[name] = [each.value for each in measured]
            for part in ("low", "high", *["exact"] * self._has_exact):
                columns[f"{name}_{part}"] = [getattr(each, part) for each in measured]
            if name.endswith("_net") or name not in MEASURES:
                columns[f"{name}_reliable"] = [each.reliable for each in measured]
        ranked = [self.strategies[index] for index in ranking]
        columns["hours"] = [each.mean_rolls.value / each._pace for each in ranked]
        columns["cost_per_hour"] = [getattr(each.cost_per_hour, "value", None) for each in ranked]
        return columns

    def to_dict(self) -> dict[str, Any]:
        """Return the comparison as plain data: what ``--json`` prints."""
        means = [each.to_dict() for each in self._function_means]
        return super().to_dict() | {
            **({"mean_of": means} if means else {}),
            "labels": list(self.labels),
            "ranking": list(self.ranking),
            "strategies": [result.to_dict() for result in self.strategies],
            "differences": [
                {k: plain_data(v) for k, v in vars(pair).items() if means or k != "mean_of"}
                for pair in self.differences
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
            lengths = [(label, *result.distribution("rolls")[:2]) for label, result in ranked]
            return draw_survival(ax, lengths, self._heading())
        name, unit = self._lead_measure.heading, self._lead_measure.unit
        entries = []
        title = self._heading() + f"; the best {MOST_ROWS} are drawn" * (len(ranked) > MOST_ROWS)
        for index, (label, result) in zip(self.ranking, ranked[:MOST_ROWS], strict=False):
            point = self._measured(index, self._lead)
            note = f"{name} {figure(point, unit)}" + ", unreliable" * (not point.reliable)
            note += "" if point.exact is None else f", exactly {exact_figure(point, unit)}"
            note += ", made no bet" * bool(result._no_bet())
            note += "".join(
                f"\n{MEASURES[event].heading} {figure(self._measured(index, event), '%', 1)}"
                for event in self._events()
                if unit == "$"
            )
            entries.append(Ranked(label, point, result._spread_of_net(), note))
        if unit == "$":
            return draw_ranges(ax, entries, name, title)
        return draw_bars(ax, entries, name, title, is_rate=unit == "%")

    def _events(self) -> list[str]:
        """Name the chances to show: ending ahead, and ruin or the goal if any strategy has one."""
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
        return _Summary(self).blocks()

    def _question(self) -> str:
        return "Which way of betting is best?"

    def _picture_kinds(self) -> list[str]:
        return list(PLOTS)

    def _settings_shown(self) -> Settings:
        shared = _shared(self._settings["strategies"])
        listed = ((self.labels[index], self.strategies[index]) for index in self.ranking)
        return shared | {
            f"{place}. {label}:": {k: v for k, v in result._settings.items() if k not in shared}
            for place, (label, result) in enumerate(listed, 1)
        }

    def _call(self) -> str:
        shared = _shared(each := list(map(arguments_of, self._settings["strategies"])))
        strategies = [
            {"label": label} | {k: v for k, v in own.items() if k not in shared}
            for label, own in zip(self.labels, each, strict=True)
        ]
        by = Code(self.rank_by.removeprefix(MEAN_OF)) if self._function_means else self.rank_by
        more = {"rank_by": None if self.rank_by == "mean_net" else by, "seed": self.seed}
        more |= {"exact": self._has_exact}
        arguments = {"strategies": strategies} | shared | arguments_of(more)
        return written_call("compare", arguments, self.n)

    def _no_bets(self) -> list[str]:
        """Return a sentence for each strategy that never made a bet."""
        named = zip(self.strategies, self.labels, strict=True)
        return [reason for result, label in named if (reason := result._no_bet(label))]

    def _is_paired(self, a: int, b: int) -> bool:
        """Say whether a difference in the ranking's measure is taken session by session."""
        return self._lead in _TALLIED or bool(self._spreads.get((min(a, b), max(a, b))))

    def _gap(self, a: int, b: int) -> Estimate:
        """Estimate strategy `a` less strategy `b`, in the measure that the ranking goes by."""
        if self._lead in _TALLIED:
            gap: Estimate = getattr(self._difference(a, b), self._lead)
            return gap
        one, other = (self._measured(each, self._lead) for each in (a, b))
        spread = self._spreads.get((min(a, b), max(a, b)))
        return (
            measure_difference(one, other, spread, self.n)
            if spread
            else estimate.unpaired(one, other)
        )


class _Summary:
    """Writes a comparison's summary: the ranked table, a verdict on each pair, and cautions."""

    def __init__(self, comparison: Comparison) -> None:
        self._of, self._order, self._lead = comparison, comparison.ranking, comparison._lead
        self._results, self._labels = comparison.strategies, comparison.labels
        self._settings: list[Settings] = comparison._settings["strategies"]
        self._name, self._unit = comparison._lead_measure.heading, comparison._lead_measure.unit
        self._exact = comparison._exact_leads()
        measures = ["expected_net"] * bool(self._results[0].expected_net)
        measures += ["mean_net", "median", *comparison._events()]
        self._others = [other for other in measures if other != self._lead]

    def blocks(self) -> list[Block]:
        of, results, settings = self._of, self._results, self._settings
        ranks = [(i, j) for i, j in self._pairs()]
        pairs = [(self._order[i - 1], self._order[j - 1]) for i, j in ranks]
        gaps = dict(zip(ranks, starmap(of._gap, pairs), strict=True))
        estimates = [
            (of._measured(index, name), own)
            for index, own in enumerate(settings)
            for name in (self._lead, *self._others)
        ]
        # A difference can rest on rare sessions though neither of its strategies does.
        estimates += [(x, settings[0]) for x in gaps.values() if doubt_of(x) == cautions.RARE]
        return [
            of._heading(),
            *self._table(),
            *([self._verdicts(gaps)] if gaps else []),
            *[paragraph(_UNPAIRED)] * (not all(starmap(of._is_paired, pairs)) and not self._exact),
            *map(paragraph, of._no_bets()),
            cautions.about_the_means([(x.expected_net, x.mean_net) for x in results], None),
            *cautions.unreliable(estimates, results[0].mean_net.exact is not None),
            *cautions.about_few_sessions(of._record.n),
            *dict.fromkeys(text for result in results for text in result._about_the_cut()),
            *cautions.about_the_limits(settings),
            *self._about_the_first_row(),
            *self._about_ruin(),
            *self._by_bet(),
            *dict.fromkeys(text for result in results for text in result._about_an_old_rule()),
        ]

    def _table(self) -> list[Block]:
        """Tabulate the strategies from best to worst, each with a row of any exact values."""
        unit, rows, in_full = self._unit, [], []
        for rank, index in enumerate(self._order, 1):
            result, label = self._results[index], self._shown_label(index)
            if len(label) > _LONGEST_LABEL:
                in_full.append(f"{rank}. {label}")
                label = shortened(self._labels[index], _LONGEST_LABEL)
            lead = self._of._measured(index, self._lead)
            rest = [
                (self._of._measured(index, other), MEASURES[other].unit) for other in self._others
            ]
            places = numbers.places_for(lead, unit)
            cost, pace, rolls = result.cost_per_hour, result._pace, result.mean_rolls
            rest += [(cost, "$")] if cost else []
            cells = [f"{UNRELIABLE} " * (not x.reliable) + figure(x, its) for x, its in rest]
            cells += [*[UNKNOWN] * (not cost), number(rolls.value / pace)]
            value = figure(lead, unit, places)
            rows.append([f"{rank}. {label}", value, interval(lead, unit), *cells])
            if result.exact or result.mean_net.exact is not None:
                cut = result.exact.error_bound if result.exact else 0
                cells = [exact_figure(x, its, 2, cut) for x, its in rest]
                cells += [*[UNKNOWN] * (not cost), number(rolls.exact and rolls.exact / pace)]
                rows.append(["     exact", exact_figure(lead, unit, places, cut), "", *cells])
        others = (MEASURES[other].heading for other in self._others)
        header = ["", self._name, "95% interval", *others, "cost an hour", "hours"]
        return [Table(header, rows), *["\n".join(["In full:", *in_full])] * bool(in_full)]

    def _by_bet(self) -> Iterable[Block]:
        for rank, index in enumerate(self._order, 1):
            title = f"{rank}. {shortened(self._labels[index], _LONGEST_LABEL)}"
            yield from self._results[index]._by_bet_blocks(title)[:1]

    def _shown_label(self, index: int) -> str:
        """Return a strategy's label, with the dollars bet if it is a built-in like `across 96`."""
        label, settings = self._labels[index], self._settings[index]
        text = settings["strategy"]
        is_typed = label.lower().replace("-", " ") == text.replace("-", " ")
        dollars = strategy_name(settings).removeprefix(text)
        return " ".join(label.split()) + dollars * (is_typed and not settings["unit"])

    def _pairs(self) -> Iterable[Sequence[int]]:
        """List the pairs of strategies that the summary compares, by rank, the better first."""
        ranks = range(1, len(self._order) + 1)
        if partners(len(ranks)) < len(ranks) - 1:
            first = self._order.index(0) + 1
            return (sorted([first, each]) for each in ranks if each != first)
        return combinations(ranks, 2) if len(ranks) <= _ALL_PAIRS else pairwise(ranks)

    def _claim(self, first: int, second: int) -> str:
        """Say how one strategy beats another, and whether it plays less or costs more an hour."""
        one, other = self._results[first], self._results[second]
        claim = self._of._lead_measure.verdict
        is_the_net = self._of.rank_by == "mean_net"
        value = self._exact[first] if self._exact else self._of._measured(first, self._lead).value
        claim = "wins more in a visit" if is_the_net and value > 0 else claim
        cost, its_cost = one.cost_per_hour, other.cost_per_hour
        is_shorter = one.mean_rolls.high / one._pace < _SHORTER * other.mean_rolls.low / other._pace
        against = {
            "plays for less time": is_the_net and value < 0 and is_shorter,
            "costs more an hour": cost and its_cost and cost.low > max(its_cost.high, 0),
        }
        but = " and ".join(text for text, holds in against.items() if holds)
        label = shortened(self._labels[first], _LONGEST_LABEL)
        return f"{label} {claim}" + f", but {but}" * bool(but)

    def _verdicts(self, gaps: dict[tuple[int, int], Estimate]) -> Table:
        """Tabulate the difference between each pair of strategies, and whether one is better."""
        rows, unit = [], self._unit
        for (i, j), gap in gaps.items():
            pair, places = (self._order[i - 1], self._order[j - 1]), numbers.places_for(gap, unit)
            cells, verdict = [number(gap.value, unit, places), interval(gap, unit)], None
            if self._exact:
                exact = self._exact[pair[0]] - self._exact[pair[1]]
                cells.append(number(exact, unit, max(places, 4)))
                verdict = "no difference" if abs(exact) < _NO_DIFFERENCE[unit] else None
            elif not gap.reliable:
                verdict = "no verdict"
            elif gap.low <= 0 <= gap.high:
                verdict = "cannot be told apart"
            if any(self._results[each]._no_bet() for each in pair):
                verdict = "no verdict"
            rows.append((f"{i} - {j}", *cells, verdict or self._claim(*pair)))
        header = ["pair", f"difference in {self._name}", "95% interval"]
        header += ["exact"] * bool(self._exact)
        return Table([*header, ""], rows, "<".ljust(len(header), ">") + "<")

    def _about_the_first_row(self) -> list[str]:
        """Warn that the best strategy's figure may flatter it, if others are nearly as good."""
        leads = {index: self._of._measured(index, self._lead) for index in self._order}
        first = leads[best := self._order[0]]
        close = [
            index
            for index, each in leads.items()
            if each.value != first.value and each.low <= first.high and first.low <= each.high
        ]
        if self._exact or not close or not first.stderr > 0:
            return []
        if min(best, close[0]) < partners(len(leads)):
            gap = self._of._gap(best, close[0])
            if abs(gap.value) > _CLEAR_LEAD * gap.stderr:
                return []
        text = (
            f"The first row is close to {numbers.counted(len(close), 'other')}, and was picked for "
            "being the best on these dice. So its figure may flatter it, and its interval may hold "
            "the truth less often than 95% of the time. To measure it fairly, play it again with a "
            "new seed."
        )
        return [paragraph(text)]

    def _about_ruin(self) -> list[str]:
        """Name the strategy whose ruined players had the most money left, if that is much."""
        left = [result._left_when_ruined or 0 for result in self._results]
        index = left.index(most := max(left))
        if not most or most < _MUCH_LEFT * self._settings[index]["bankroll"]:
            return []
        text = (
            f"A player is ruined when the next bet cannot be paid for. With {self._labels[index]}, "
            f"the ruined had {number(most, '$')} left on average."
        )
        return [paragraph(text)]
