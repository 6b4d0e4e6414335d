"""The summary of a comparison."""

from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise
from typing import Any, Protocol

from crapsim._engine.jobs import partners
from crapsim._results import cautions
from crapsim._results.cautions import Settings
from crapsim._results.describe import paragraph, strategy_name
from crapsim._results.estimate import Estimate, doubt_of
from crapsim._results.measures import MEASURES, Measure, measure
from crapsim._results.numbers import (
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
from crapsim._results.tails import RARE
from crapsim._run.job import Record

_ALL_PAIRS = 5  # with more strategies, the summary shows only neighbours in the ranking
_LONGEST_LABEL, _LONGEST_IN_A_VERDICT = 40, 60
_CLEAR_LEAD = 4  # standard errors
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
            *[paragraph(_UNPAIRED)] * (bool(gaps) and not self._unit),
            *map(paragraph, of._no_bets()),
            cautions.about_the_means([(x.expected_net, x.mean_net) for x in results], None),
            *cautions.unreliable(shown, results[0].mean_net.exact is not None),
            *cautions.about_few_sessions(of._record.n),
            *dict.fromkeys(text for result in results for text in result._about_the_cut()),
            *self._about_the_first_row(),
            *self._about_ruin(),
            *self._by_bet(),
            *cautions.about_an_old_goal(settings, of._record.walk_away_goal),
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
            cells = [f"{UNRELIABLE} " * (not x.reliable) + figure(x, its) for x, its in rest]
            rows.append(
                [f"{rank}. {label}", figure(lead, unit, places), interval(lead, unit), *cells]
            )
            if result.mean_net.exact is not None:
                cut = result.exact.error_bound if result.exact else 0
                cells = [exact_figure(x, its, 2, cut) for x, its in rest]
                rows.append(["     exact", exact_figure(lead, unit, places, cut), "", *cells])
        header = [
            "",
            self._name,
            "95% interval",
            *(MEASURES[other].heading for other in self._others),
        ]
        return [Table(header, rows), *["\n".join(["In full:", *in_full])] * bool(in_full)]

    def _by_bet(self) -> Iterable[Block]:
        for rank, index in enumerate(self._order, 1):
            title = f"{rank}. {shortened(self._labels[index], _LONGEST_LABEL)}"
            yield from self._results[index]._by_bet_blocks(title)[:1]

    def _shown_label(self, index: int) -> str:
        """Add the dollars to a catalogue name that has a unit of its own, as `across 96` has."""
        label, settings = self._labels[index], self._settings[index]
        own_unit = label == settings["strategy"] and not settings["unit"]
        return " ".join((strategy_name(settings) if own_unit else label).split())

    def _pairs(self) -> Iterable[Sequence[int]]:
        """Yield pairs of ranks, the better first."""
        ranks = range(1, len(self._order) + 1)
        if partners(len(ranks)) < len(ranks) - 1:
            first = self._order.index(0) + 1
            return (sorted([first, each]) for each in ranks if each != first)
        return combinations(ranks, 2) if len(ranks) <= _ALL_PAIRS else pairwise(ranks)

    def _verdicts(self, gaps: dict[tuple[int, int], Estimate]) -> Table:
        rows, unit = [], self._unit
        for (i, j), gap in gaps.items():
            better, worse = self._order[i - 1], self._order[j - 1]
            label = " ".join(self._labels[better].split())
            verdict = f"{label if len(label) <= _LONGEST_IN_A_VERDICT else f'row {i}'} is better"
            if not gap.reliable or any(self._results[each]._no_bet() for each in (better, worse)):
                verdict = "no verdict"
            elif gap.low <= 0 <= gap.high:
                verdict = "cannot be told apart"
            value = number(gap.value, unit, places_for(gap, unit))
            rows.append((f"{i} - {j}", value, interval(gap, unit), verdict))
        return Table(("pair", f"difference in {self._name}", "95% interval", ""), rows, "<>><")

    def _about_the_first_row(self) -> list[str]:
        """Among strategies that are nearly equal, luck decides which comes first."""
        leads = {index: self._of._measured(index, self._lead) for index in self._order}
        first = leads[best := self._order[0]]
        close = [
            index
            for index, each in leads.items()
            if each.value != first.value and each.low <= first.high and first.low <= each.high
        ]
        if not close or not first.stderr > 0:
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
