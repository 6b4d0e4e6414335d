"""Strategies compared on the same dice."""

from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from typing import TYPE_CHECKING, Any

from crapsim._checks import one_of
from crapsim._jobs.sessions import partners
from crapsim._plots.comparison import Entry, draw_ranges, draw_rates
from crapsim._plots.sessions import draw_survival
from crapsim._reference.session import EVENTS, STATISTICS
from crapsim._results import estimate
from crapsim._results.base import Simulated, plain_data
from crapsim._results.describe import conditions, dollars
from crapsim._results.estimate import Estimate
from crapsim._results.report import Block, Table, interval, number, places_for
from crapsim._results.sessions import SessionsResult
from crapsim._results.solution import Solution
from crapsim._run.job import Columns, Record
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
# The setting without which an event cannot happen.
NEEDS = {"ruined": "bankroll", "reached_goal": "goal"}
PLOTS = ("ranking", "survival")

_ALL_PAIRS = 5  # with more strategies, the summary shows only neighbours in the ranking


@dataclass(frozen=True)
class Difference:
    """Strategy `a` minus strategy `b`, by position from 0, session by session."""

    a: int
    b: int
    mean_net: Estimate
    ahead: Estimate
    ruined: Estimate
    reached_goal: Estimate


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
        For each pair, with `a`, `b`, `mean_net`, `ahead`, `ruined` and `reached_goal`.
    ranking : tuple of int
        Positions, from the best by `rank_by` to the worst.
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
        strategies = []
        for index, settings in enumerate(record.settings["strategies"]):
            prefix = f"{index}/"
            tally = {
                k.removeprefix(prefix): v for k, v in record.tally.items() if k.startswith(prefix)
            }
            own = replace(record, kind="sessions", settings=settings, tally=tally)
            kept = {name: columns[f"{name}_{index}"] for name in STATISTICS} if columns else None
            strategies.append(
                SessionsResult(
                    own, kept, setups[index] if setups else None, exact[index] if exact else None
                )
            )
        self._set(strategies=tuple(strategies), rank_by=rank_by)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._settings["labels"])

    @property
    def ranking(self) -> tuple[int, ...]:
        values = [_measure(result, self.rank_by).value for result in self.strategies]
        return tuple(
            sorted(range(len(values)), key=values.__getitem__, reverse=RANKINGS[self.rank_by][2])
        )

    @property
    def differences(self) -> tuple[Difference, ...]:
        count = len(self.strategies)
        pairs = ((a, b) for a in range(partners(count)) for b in range(a + 1, count))
        return tuple(self._difference(a, b) for a, b in pairs)

    def _difference(self, a: int, b: int) -> Difference:
        count, pair = self._count, f"{min(a, b)}-{max(a, b)}"
        first, second = self.strategies[a].exact, self.strategies[b].exact

        def truth(name: str) -> float | None:
            return getattr(first, name) - getattr(second, name) if first and second else None

        squares = count(f"{a}/net_squared") + count(f"{b}/net_squared") - 2 * count(f"{pair}/net")
        net = estimate.mean(
            count(f"{a}/net") - count(f"{b}/net"), squares, self.n, truth("mean_net"), 100
        )
        rates = [
            estimate.paired_rates(
                count(f"{a}/{event}") - both, count(f"{b}/{event}") - both, self.n, truth(event)
            )
            for event in EVENTS
            for both in [count(f"{pair}/{event}")]
        ]
        return Difference(a, b, net, *rates)

    def table(self) -> dict[str, list[Any]]:
        """Return the ranked table as columns, which `pandas.DataFrame` takes."""
        ranking = self.ranking
        columns: dict[str, list[Any]] = {
            "label": [self.labels[i] for i in ranking],
            "position": list(ranking),
        }
        for name in RANKINGS:
            measured = [_measure(self.strategies[i], name) for i in ranking]
            columns[name] = [each.value for each in measured]
            for part in ("low", "high", *["exact"] * bool(self.strategies[0].exact)):
                columns[f"{name}_{part}"] = [getattr(each, part) for each in measured]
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
        name, unit, _ = RANKINGS[self.rank_by]
        entries = []
        for label, result in ranked:
            point = _measure(result, self.rank_by)
            note = f"{name} {number(point.value, unit)}"
            note += "".join(
                f"\n{event} {_measure(result, event).value:.1%}"
                for event in self._events()
                if unit == "$"
            )
            spread = [result.quantile(q).value for q in (0.05, 0.25, 0.5, 0.75, 0.95)]
            entries.append(Entry(label, point.value, point.low, point.high, spread, note))
        return (draw_ranges if unit == "$" else draw_rates)(ax, entries, name, self._heading())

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
        name, unit, _ = RANKINGS[self.rank_by]
        others = [
            other for other in ("mean_net", "median", *self._events()) if other != self.rank_by
        ]
        rows = []
        for rank, index in enumerate(self.ranking, 1):
            lead, *rest = (
                _measure(self.strategies[index], each) for each in (self.rank_by, *others)
            )
            units = [RANKINGS[other][1] for other in others]
            cells = [number(each.value, its) for each, its in zip(rest, units, strict=True)]
            places = places_for(lead, unit)
            rows.append(
                [
                    f"{rank}. {self.labels[index]}",
                    number(lead.value, unit, places),
                    interval(lead, unit),
                    *cells,
                ]
            )
            if lead.exact is not None:
                cells = [number(each.exact, its) for each, its in zip(rest, units, strict=True)]
                rows.append(["     exact", number(lead.exact, unit, places), "", *cells])
        header = ["", name, "95% interval", *(RANKINGS[other][0] for other in others)]
        blocks: list[Block] = [self._heading(), Table(header, rows)]
        if len(self.strategies) > 1:
            blocks.append(
                Table(
                    ("pair", f"difference in {name}", "95% interval", ""), self._verdicts(), "<>><"
                )
            )
        return blocks

    def _verdicts(self) -> list[tuple[str, ...]]:
        ranked, unit = list(enumerate(self.ranking, 1)), RANKINGS[self.rank_by][1]
        rows: list[tuple[str, ...]] = []
        for (i, a), (j, b) in (
            combinations(ranked, 2) if len(ranked) <= _ALL_PAIRS else pairwise(ranked)
        ):
            if self.rank_by == "median":  # no paired interval fits in fixed memory, so be cautious
                first, second = (self.strategies[each].quantile(0.5) for each in (a, b))
                gap, low, high = (
                    first.value - second.value,
                    first.low - second.high,
                    first.high - second.low,
                )
                places = 2
            else:
                paired = getattr(self._difference(a, b), self.rank_by)
                gap, low, high, places = (
                    paired.value,
                    paired.low,
                    paired.high,
                    places_for(paired, unit),
                )
            verdict = "cannot be told apart" if low <= 0 <= high else f"{self.labels[a]} is better"
            bounds = f"{number(low, unit, places)} to {number(high, unit, places)}"
            rows.append((f"{i} - {j}", number(gap, unit, places), bounds, verdict))
        return rows
