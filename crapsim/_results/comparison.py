"""Strategies compared on the same dice."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from crapsim._base.checks import one_of, shown
from crapsim._engine.jobs import partners
from crapsim._exact.longrun import MeanNet
from crapsim._results import estimate
from crapsim._results.base import Simulated, plain_data
from crapsim._results.describe import conditions, dollars
from crapsim._results.estimate import Estimate
from crapsim._results.functions import OfTheNet, name_of
from crapsim._results.means import expected_difference, net_difference
from crapsim._results.measures import MEASURES, NEEDS, RANKINGS, Measure, measure
from crapsim._results.numbers import exact_figure, figure
from crapsim._results.page import Code, Shareable, arguments_of, written_call
from crapsim._results.plots.comparison import MOST_ROWS, Ranked, draw_bars, draw_ranges
from crapsim._results.plots.sessions import draw_survival
from crapsim._results.ranking import Ranking
from crapsim._results.report import Block
from crapsim._results.sessions import SessionsResult
from crapsim._results.solution import Solution
from crapsim._run.job import Columns, Record, Settings
from crapsim._run.tally import Tally
from crapsim._strategy.setup import Setup
from crapsim._strategy.statistics import EVENTS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLOTS = ("ranking", "survival")

_MEAN_OF = "mean of "
_OF_A_PAIR = ("net", "expected", "net_differs", "expected_differs", *EVENTS)


def _shared(each: list[Settings]) -> Settings:
    first, *rest = each
    return {k: v for k, v in first.items() if k != "strategy" and all(x.get(k) == v for x in rest)}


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

    def __init__(
        self,
        record: Record,
        columns: Columns | None = None,
        setups: list[Setup] | None = None,
        exact: list[Solution | MeanNet] | None = None,
        rank_by: str | OfTheNet = "mean_net",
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
            suffix = f"_{index}"
            kept = {
                k.removesuffix(suffix): x for k, x in (columns or {}).items() if k.endswith(suffix)
            }
            strategies.append(
                SessionsResult(
                    own,
                    kept or None,
                    setups[index] if setups else None,
                    exact[index] if exact else None,
                )
            )
        if callable(rank_by):  # which is not kept, since it may not pickle
            self._set(_function_means=tuple(each.mean_of(rank_by) for each in strategies))
            rank_by = f"{_MEAN_OF}{name_of(rank_by)}"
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
        """Name the estimate that the ranking and the verdicts go by."""
        by_expected = self.rank_by == "mean_net" and self.strategies[0].expected_net
        return "expected_net" if by_expected else self.rank_by

    @property
    def _lead_measure(self) -> Measure:
        return MEASURES.get(self._lead) or Measure(
            self.rank_by, "", f"has the higher {self.rank_by}", is_paired=False
        )

    def _measured(self, index: int, name: str) -> Estimate:
        return (
            measure(self.strategies[index], name)
            if name in MEASURES
            else self._function_means[index]
        )

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._settings["labels"])

    def _leads(self) -> list[Estimate]:
        return [self._measured(index, self._lead) for index in range(len(self.strategies))]

    def _exact_leads(self) -> list[float] | None:
        known = [float(x.exact) for x in self._leads() if x.exact is not None]
        return known if len(known) == len(self.strategies) else None

    @property
    def ranking(self) -> tuple[int, ...]:
        values = self._exact_leads() or [each.value for each in self._leads()]
        reverse = self._lead_measure.more_is_better
        return tuple(sorted(range(len(values)), key=values.__getitem__, reverse=reverse))

    @property
    def differences(self) -> tuple[Difference, ...]:
        count = len(self.strategies)
        pairs = ((a, b) for a in range(partners(count)) for b in range(a + 1, count))
        return tuple(self._difference(a, b) for a, b in pairs)

    def _difference(self, a: int, b: int) -> Difference:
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
        return Difference(a, b, net_difference(*money), **rates, expected_net=expected)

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
        name, unit = self._lead_measure.heading, self._lead_measure.unit
        entries = []
        title = self._heading() + f"; the best {MOST_ROWS} are drawn" * (len(ranked) > MOST_ROWS)
        for index, (label, result) in zip(self.ranking, ranked[:MOST_ROWS], strict=False):
            point = self._measured(index, self._lead)
            note = f"{name} {figure(point, unit)}" + ", unreliable" * (not point.reliable)
            note += "" if point.exact is None else f", exactly {exact_figure(point, unit)}"
            note += ", made no bet" * bool(result._no_bet())
            note += "".join(
                f"\n{MEASURES[event].heading} {figure(measure(result, event), '%', 1)}"
                for event in self._events()
                if unit == "$"
            )
            spread = result._spread_of_net()
            entries.append(Ranked(label, point.value, point.low, point.high, spread, note))
        if unit == "$":
            return draw_ranges(ax, entries, name, title)
        return draw_bars(ax, entries, name, title, is_rate=unit == "%")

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
        return Ranking(self).blocks()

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
        by = Code(self.rank_by.removeprefix(_MEAN_OF)) if self._function_means else self.rank_by
        more = {"rank_by": None if self.rank_by == "mean_net" else by, "seed": self.seed}
        more |= {"exact": self._has_exact}
        return written_call(
            "compare", {"strategies": strategies} | shared | arguments_of(more), self.n
        )

    def _no_bets(self) -> list[str]:
        named = zip(self.strategies, self.labels, strict=True)
        return [reason for result, label in named if (reason := result._no_bet(label))]

    def _gap(self, a: int, b: int) -> Estimate:
        if not self._lead_measure.is_paired:  # so be cautious
            return estimate.unpaired(*(self._measured(each, self._lead) for each in (a, b)))
        gap: Estimate = getattr(self._difference(a, b), self._lead)
        return gap
