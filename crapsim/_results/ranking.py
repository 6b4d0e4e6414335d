"""The summary of a comparison."""

from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise
from typing import Any, Protocol

from crapsim._engine.jobs import partners
from crapsim._results import cautions
from crapsim._results.cautions import RARE, Settings
from crapsim._results.describe import paragraph, strategy_name
from crapsim._results.estimate import Estimate, doubt_of
from crapsim._results.measures import LOSES_LESS, MEASURES, Measure, measure
from crapsim._results.numbers import (
    UNKNOWN,
    UNRELIABLE,
    counted,
    exact_figure,
    figure,
    interval,
    number,
    places_for,
)
from crapsim._results.plots.style import shortened
from crapsim._results.report import Block, Table
from crapsim._results.sessions import SessionsResult
from crapsim._run.job import Record

_ALL_PAIRS = 5  # with more strategies, the summary shows only neighbours in the ranking
_LONGEST_LABEL = 40
_CLEAR_LEAD = 4  # standard errors
_SHORTER = 0.9  # a visit counts as shorter below this share of the other's
_NO_DIFFERENCE = {"%": 2e-9, "$": 1e-4, "": 1e-4}  # by unit: the error of two exact values
_MUCH_LEFT = 0.1  # of the bankroll
_UNPAIRED = (
    "These differences are not taken session by session, so their intervals are wider than the "
    "shared dice would allow."
)


class Compared(Protocol):
    """What the summary reads of a `Comparison`."""

    strategies: tuple[SessionsResult, ...]
    _record: Record
    _settings: dict[str, Any]

    @property
    def labels(self) -> tuple[str, ...]: ...
    @property
    def ranking(self) -> tuple[int, ...]: ...
    @property
    def _lead(self) -> str: ...
    @property
    def _lead_measure(self) -> Measure: ...
    def _measured(self, index: int, name: str) -> Estimate: ...
    def _exact_leads(self) -> list[float] | None: ...
    def _events(self) -> list[str]: ...
    def _gap(self, a: int, b: int) -> Estimate: ...
    def _heading(self) -> str: ...
    def _no_bets(self) -> list[str]: ...


class Ranking:
    def __init__(self, comparison: Compared) -> None:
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
        gaps = {(i, j): of._gap(self._order[i - 1], self._order[j - 1]) for i, j in self._pairs()}
        shown = [
            (of._measured(index, name), own)
            for index, own in enumerate(settings)
            for name in (self._lead, *self._others)
        ]
        # A difference can rest on rare sessions though neither of its strategies does.
        shown += [(gap, settings[0]) for gap in gaps.values() if doubt_of(gap) == RARE]
        return [
            of._heading(),
            *self._table(),
            *([self._verdicts(gaps)] if gaps else []),
            *[paragraph(_UNPAIRED)] * (bool(gaps) and not self._unit and not self._exact),
            *map(paragraph, of._no_bets()),
            cautions.about_the_means([(x.expected_net, x.mean_net) for x in results], None),
            *cautions.unreliable(shown, results[0].mean_net.exact is not None),
            *cautions.about_few_sessions(of._record.n),
            *dict.fromkeys(text for result in results for text in result._about_the_cut()),
            *cautions.about_the_limits(settings),
            *self._about_the_first_row(),
            *self._about_ruin(),
            *self._by_bet(),
            *dict.fromkeys(text for result in results for text in result._about_an_old_rule()),
        ]

    def _table(self) -> list[Block]:
        unit, rows, in_full = self._unit, [], []
        for rank, index in enumerate(self._order, 1):
            result, label = self._results[index], self._shown_label(index)
            if len(label) > _LONGEST_LABEL:
                in_full.append(f"{rank}. {label}")
                label = shortened(self._labels[index], _LONGEST_LABEL)
            lead = self._of._measured(index, self._lead)
            rest = [(measure(result, other), MEASURES[other].unit) for other in self._others]
            places = places_for(lead, unit)
            cost, pace, rolls = result.cost_per_hour, result._pace, result.mean_rolls
            rest += [(cost, "$")] if cost else []
            cells = [f"{UNRELIABLE} " * (not x.reliable) + figure(x, its) for x, its in rest]
            cells += [*[UNKNOWN] * (not cost), number(rolls.value / pace)]
            rows.append(
                [f"{rank}. {label}", figure(lead, unit, places), interval(lead, unit), *cells]
            )
            if result.exact or result.mean_net.exact is not None:
                cut = result.exact.error_bound if result.exact else 0
                cells = [exact_figure(x, its, 2, cut) for x, its in rest]
                cells += [*[UNKNOWN] * (not cost), number(rolls.exact and rolls.exact / pace)]
                rows.append(["     exact", exact_figure(lead, unit, places, cut), "", *cells])
        header = [
            "",
            self._name,
            "95% interval",
            *(MEASURES[other].heading for other in self._others),
            "cost an hour",
            "hours",
        ]
        return [Table(header, rows), *["\n".join(["In full:", *in_full])] * bool(in_full)]

    def _by_bet(self) -> Iterable[Block]:
        for rank, index in enumerate(self._order, 1):
            title = f"{rank}. {shortened(self._labels[index], _LONGEST_LABEL)}"
            yield from self._results[index]._by_bet_blocks(title)[:1]

    def _shown_label(self, index: int) -> str:
        """Add the dollars to a catalogue name that has a unit of its own, as `across 96` has."""
        label, settings = self._labels[index], self._settings[index]
        text = settings["strategy"]
        is_typed = label.lower().replace("-", " ") == text.replace("-", " ")
        dollars = strategy_name(settings).removeprefix(text)
        return " ".join(label.split()) + dollars * (is_typed and not settings["unit"])

    def _pairs(self) -> Iterable[Sequence[int]]:
        """Yield pairs of ranks, the better first."""
        ranks = range(1, len(self._order) + 1)
        if partners(len(ranks)) < len(ranks) - 1:
            first = self._order.index(0) + 1
            return (sorted([first, each]) for each in ranks if each != first)
        return combinations(ranks, 2) if len(ranks) <= _ALL_PAIRS else pairwise(ranks)

    def _claim(self, first: int, second: int) -> str:
        """Say in what the first strategy leads, and where time at the table tells against it."""
        one, other = self._results[first], self._results[second]
        claim = self._of._lead_measure.verdict
        is_the_net = claim == LOSES_LESS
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
        rows, unit = [], self._unit
        for (i, j), gap in gaps.items():
            pair, places = (self._order[i - 1], self._order[j - 1]), places_for(gap, unit)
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
        """Among strategies that are nearly equal, luck decides which comes first."""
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
            f"The first row is close to {counted(len(close), 'other')}, and was picked for being "
            "the best on these dice. So its figure may flatter it, and its interval may hold the "
            "truth less often than 95% of the time. To measure it fairly, play it again with a new "
            "seed."
        )
        return [paragraph(text)]

    def _about_ruin(self) -> list[str]:
        """Name the strategy whose ruined players had most left, if that is much."""
        left = [result._left_when_ruined or 0 for result in self._results]
        index = left.index(most := max(left))
        if not most or most < _MUCH_LEFT * self._settings[index]["bankroll"]:
            return []
        text = (
            f"A player is ruined when the next bet cannot be paid for. With {self._labels[index]}, "
            f"the ruined had {number(most, '$')} left on average."
        )
        return [paragraph(text)]
