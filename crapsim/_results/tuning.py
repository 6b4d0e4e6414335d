"""The result of a search for the best version of a strategy, and its summary."""

from typing import Any

import numpy as np

from crapsim._base.intervals import normal_z
from crapsim._engine.race import Standings
from crapsim._results import cautions
from crapsim._results.base import plain_data
from crapsim._results.describe import conditions, in_words, paragraph
from crapsim._results.estimate import Estimate, MaybeNone, decimals, finite
from crapsim._results.measures import MEAN_OF, MEASURES, Measure, measure_named
from crapsim._results.numbers import UNRELIABLE, counted, number
from crapsim._results.page import Code, Shareable, arguments_of, written_call
from crapsim._results.plots.style import Axes, shortened
from crapsim._results.plots.tuning import Axis, Grid, draw_curve, draw_map, is_numeric
from crapsim._results.report import Block, Table, estimates
from crapsim._results.sessions import SessionsResult
from crapsim._run.plan import Options
from crapsim._strategy.function import Function
from crapsim._strategy.setup import as_data
from crapsim._strategy.space import Candidate, Space, candidate_at
from crapsim._table.dice.streams import STREAM_FORMAT

_CLOSEST = 5  # rivals of the best that the summary lists
_LONGEST_VALUE, _LONGEST_REASON = 24, 200


def _code_of(part: Function, space: Space) -> Code:
    """Name a function, with the keywords that were bound to it and do not vary."""
    bound = getattr(part.function, "keywords", {})
    return Code(part.name).given({k: as_data(x) for k, x in bound.items() if k not in space.values})


class Tuning(Shareable):
    """The best of a family of strategies, and how good it is.

    Attributes
    ----------
    best : dict
        The values of the candidate that won the search.
    estimate : Estimate
        Its measure on `n` fresh sessions. For the mean net, that is their `expected_net`. If it is
        not `reliable`, the search has named no winner, and every candidate is a contender.
    result : SessionsResult
        Those sessions. They have a seed of their own.
    contenders : list of dict
        The candidates that could not be ruled out, `best` first. The true best is among them in
        95 runs of 100, or more.
    left_out : list of dict
        The illegal candidates, each as its `values` and the `reason`.
    rank_by : str
        For a function, ``"mean of"`` and its name.
    n, seed : int
    settings : dict
    partial : bool
        Whether the run was interrupted. `estimate` and `result` are then None.
    """

    rank_by: str
    n: int
    seed: int
    result: SessionsResult | MaybeNone
    estimate: Estimate | MaybeNone
    _values: dict[str, tuple[Any, ...]]
    _limits: tuple[str, ...]
    _problems: dict[int, str]
    _standings: Standings
    _terms: list[str]

    def __init__(
        self,
        space: Space,
        problems: dict[int, str],
        rank_by: str,
        options: Options,
        flags: dict[str, bool],
        standings: Standings,
        result: SessionsResult | None = None,
        estimate: Estimate | None = None,
    ) -> None:
        if estimate and not estimate.reliable:  # then neither were the tests against it
            standings = standings._replace(is_in=standings.sessions > 0)
        terms = [x if isinstance(x, str) else _code_of(x, space) for x in space.terms]
        params = {k: x for term in terms for k, x in (getattr(term, "params", None) or {}).items()}
        settings = space.setup(standings.best).settings()
        settings.pop("params", None)
        settings |= dict.fromkeys([*space.limits, *["rolls"] * ("hours" in space.limits)])
        settings |= {"strategy": ", ".join(" ".join(term.split()) for term in terms)}
        settings |= {"params": params} if params else {}
        settings |= {"space": {name: as_data(own) for name, own in space.values.items()}}
        self._set(_settings=settings | {name: True for name, is_on in flags.items() if is_on})
        self._set(rank_by=rank_by, n=options.n, seed=options.seed, result=result, estimate=estimate)
        self._set(_values=space.values, _limits=space.limits, _terms=terms, _standings=standings)
        self._set(
            _problems=dict(sorted(problems.items())), _warnings=getattr(result, "_warnings", ())
        )

    @property
    def partial(self) -> bool:
        return self.result is None

    @property
    def best(self) -> Candidate:
        return candidate_at(self._values, self._standings.best)

    @property
    def contenders(self) -> list[Candidate]:
        return [candidate_at(self._values, index) for index in self._contenders()]

    @property
    def left_out(self) -> list[dict[str, Any]]:
        problems = self._problems.items()
        return [{"values": candidate_at(self._values, i), "reason": why} for i, why in problems]

    @property
    def _measure(self) -> Measure:
        return measure_named("expected_net" if self.rank_by == "mean_net" else self.rank_by)

    @property
    def _sign(self) -> int:
        """What turns the race's score, of which more is better, into the measure."""
        return 1 if self._measure.more_is_better else -1

    def _contenders(self) -> list[int]:
        return list(self._standings.order()[: self._standings.is_in.sum()].tolist())

    def table(self) -> dict[str, list[Any]]:
        """Return the search as columns, which `pandas.DataFrame` takes, with the best first.

        A row has a legal candidate's values, whether it `is_contender`, and its `search_sessions`.
        `search_value` is its measure in those, as `simulate_sessions` gives with this seed.
        `search_gap` is that less the best's in the same sessions, with its 95% interval. Past
        the first 25 rows, and for the median, that interval may be wider than it need be.
        """
        s, order = self._standings, self._standings.order()
        gap, reach = self._sign * s.gap[order] + 0.0, normal_z(0.95) * s.gap_error[order]
        places = np.unravel_index(order, [len(own) for own in self._values.values()])
        named = zip(self._values.items(), places, strict=True)
        columns = {
            "is_contender": s.is_in[order],
            "search_sessions": s.sessions[order],
            "search_value": self._sign * s.value[order] + 0.0,
            "search_gap": gap,
            "search_gap_low": gap - reach,
            "search_gap_high": gap + reach,
            "search_gap_reliable": ~s.is_rough[order] & self._is_reliable,
        }
        # A parameter that is named like one of those gains an underscore.
        values = {x + "_" * (x in columns): [own[place] for place in at] for (x, own), at in named}
        return values | {name: own.tolist() for name, own in columns.items()}

    @property
    def _is_reliable(self) -> bool:
        return self.partial or self.estimate.reliable

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data: what ``--json`` prints."""

        def plain(candidate: Candidate) -> Candidate:
            return {name: as_data(value) for name, value in candidate.items()}

        table = {
            name: [finite(x) if type(x) is float else as_data(x) for x in column]
            for name, column in self.table().items()
        }
        return {
            **{"kind": "tune", "n": self.n, "seed": self.seed, "stream_format": STREAM_FORMAT},
            **{"partial": self.partial, "settings": self.settings, "rank_by": self.rank_by},
            "best": plain(self.best),
            "estimate": plain_data(self.estimate),
            "contenders": list(map(plain, self.contenders)),
            "left_out": [each | {"values": plain(each["values"])} for each in self.left_out],
            "table": table,
            "result": self.result and self.result.to_dict(),
        }

    def _grid(self) -> Grid:
        """Keep the one or two parameters that matter most, each value with its best candidate."""
        s, names = self._standings, list(self._values)
        shape = [len(own) for own in self._values.values()]
        gaps = np.where(s.sessions > 0, s.gap, -np.inf).reshape(shape)

        def effect(axis: int) -> tuple[bool, float]:
            best = np.moveaxis(gaps, axis, 0).reshape(shape[axis], -1).max(axis=1)
            return shape[axis] > 1, float(np.ptp(best[np.isfinite(best)]))

        count = 2 if sum(size > 1 for size in shape) > 1 else 1
        kept = sorted(sorted(range(len(shape)), key=effect, reverse=True)[:count])
        numbers = np.moveaxis(np.arange(gaps.size).reshape(shape), kept, range(count))
        axes = []
        for at, axis in enumerate(kept):
            values = self._values[names[axis]]
            order = np.argsort(values) if is_numeric(values) else np.arange(len(values))
            numbers = numbers.take(order, at)
            axes.append(Axis(names[axis], [values[i] for i in order]))
        numbers = numbers.reshape(*numbers.shape[:count], -1)
        # The first in the table is taken, since the highest of many noisy gaps would flatter.
        rank, ranked = np.full(gaps.size, gaps.size), self._standings.order()
        rank[ranked] = np.arange(len(ranked))
        chosen = np.take_along_axis(numbers, rank[numbers].argmin(axis=-1)[..., None], -1)[..., 0]
        value = np.where(s.sessions > 0, self._sign * (s.value[s.best] + s.gap), np.nan)[chosen]
        reach, best = normal_z(0.95) * s.gap_error[chosen], np.argwhere(chosen == s.best)[0]
        return Grid(axes, value, reach, s.is_in[chosen], tuple(best.tolist()))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the search, and return the Axes.

        One parameter gives a curve. More give a heat map of the two that matter most, with the
        others at their best for each cell.
        """
        grid, measure = self._grid(), self._measure
        drawn = [axis.name for axis in grid.axes]
        others = [name for name, own in self._values.items() if own[1:] and name not in drawn]
        title = self._heading() + f", at the best {' and '.join(others)}" * bool(others)
        title += "; the figures are unreliable" * (not self._is_reliable)
        word = "best" if self._is_reliable and not self.partial else "leader"
        draw = draw_map if grid.axes[1:] else draw_curve
        return draw(ax, grid, measure.heading, measure.unit, word, title)

    def _heading(self) -> str:
        settings = self._settings
        words = conditions(settings)["bankroll" in self._limits :]
        words += [f"${settings['unit']:,} unit"] if settings["unit"] else []
        words = [in_words(settings["params"]), *words] if "params" in settings else words
        count = counted(int(np.count_nonzero(self._standings.sessions)), "candidate")
        origin = f"{count} on the same dice, with seed {self.seed}"
        origin += " (partial: interrupted)" * self.partial
        return "\n".join(filter(None, [settings["strategy"], ", ".join(words), origin]))

    def _blocks(self) -> list[Block]:
        return _TuningSummary(self).blocks()

    def _question(self) -> str:
        return "Which version of this strategy is best?"

    def _picture_kinds(self) -> list[str]:
        return ["tuning"]

    def _settings_shown(self) -> dict[str, Any]:
        space = {
            name: shortened(str(own)[1:-1], 80) for name, own in self._settings["space"].items()
        }
        return self._settings | {"space": space, "rank_by": self.rank_by}

    def _call(self) -> str:
        own = arguments_of({k: v for k, v in self._settings.items() if k != "strategy"})
        by = self.rank_by if self.rank_by in MEASURES else Code(self.rank_by.removeprefix(MEAN_OF))
        strategy = self._terms if self._terms[1:] else self._terms[0]
        more = {"n": self.n, "rank_by": by, "seed": self.seed}
        return written_call(
            "tune", {"strategy": strategy, "space": own.pop("space")} | more | own, None
        )


class _TuningSummary:
    """Writes a tuning's summary: the winner, its fresh figures, the runners-up, and cautions."""

    def __init__(self, tuning: Tuning) -> None:
        self._of, self._standings, self._measure = tuning, tuning._standings, tuning._measure
        self._values, self._contenders = tuning._values, tuning._contenders()

    def blocks(self) -> list[Block]:
        notes = [*self._about_the_edges(), *self._about_the_illegal(), *self._about_the_mean()]
        return [
            self._of._heading(),
            *self._winner(),
            *self._rivals(),
            *([paragraph(" ".join(notes))] if notes else []),
            *(self._of.result._by_bet_blocks()[:1] if self._of.result else []),
        ]

    def _winner(self) -> list[Block]:
        of, best, name = self._of, in_words(self._of.best), self._measure.heading
        if of.partial:
            text = f"Leading so far: {best}. It has not been measured on fresh sessions."
            return [paragraph(text)]
        result, own = of.result, of.result._settings
        rows = [(name[0].upper() + name[1:], of.estimate, self._measure.unit)]
        rows += [x for x in result._money_rows() if x[0] in ("Expected net", "Ahead")]
        rows += [("Ruined", result.ruined, "%")] * bool(own["bankroll"])
        rows = list({row[0]: row for row in rows}.values())
        fresh = f"{counted(result.n, 'fresh session')} with seed {result.seed}"
        if of.estimate.reliable:
            verdict = f"Best by {name}: {best}\nMeasured again, on {fresh}:"
        else:
            verdict = f"No winner can be named, since the {name} is unreliable.\n"
            verdict += f"The search was led by {best}. On {fresh}:"
        return [
            verdict,
            estimates(rows, result.exact.error_bound if result.exact else 0),
            *([paragraph(no_bet)] if (no_bet := result._no_bet()) else []),
            *cautions.unreliable(((x, own) for _, x, _ in rows), result._exact_mean is not None),
        ]

    def _rivals(self) -> list[Block]:
        s, others, unit = self._standings, self._contenders[1:], self._measure.unit
        if not self._of._is_reliable or np.count_nonzero(s.sessions) == 1:
            return []
        if not others:
            return ["Every other candidate was ruled out."]
        text = f"{counted(len(others), 'other candidate')} could not be ruled out"
        alike = int(s.is_alike[others].sum())
        text += f"; {alike:,} scored exactly the same" * bool(alike) + "."
        if not (shown := [index for index in others if not s.is_alike[index]][:_CLOSEST]):
            return [paragraph(text)]
        text += " The closest, in the search:"
        reach = normal_z(0.95) * s.gap_error[shown]
        places = min(
            4, decimals(float(np.nan_to_num(reach, posinf=0).max()) * (50 if unit == "%" else 0.5))
        )
        rows = []
        for index, each in zip(shown, reach, strict=True):
            values = (str(as_data(x)) for x in candidate_at(self._values, index).values())
            mark = f"{UNRELIABLE} " * bool(s.is_rough[index])
            cells = number(-s.gap[index], unit, places), mark + number(each, unit, places)
            rows.append(
                [*(shortened(x, _LONGEST_VALUE) for x in values), *cells, f"{s.sessions[index]:,}"]
            )
        header = [*self._values, "behind by", "give or take", "sessions"]
        rare = f"{UNRELIABLE} Unreliable: {cautions.RARE}."
        return [paragraph(text), Table(header, rows, ">"), *[rare] * bool(s.is_rough[shown].any())]

    def _about_the_edges(self) -> list[str]:
        """Name the parameters whose best value is their lowest or highest, if it matters."""
        best, edges = self._of.best, []
        alike = [
            candidate_at(self._values, i) for i in self._contenders if self._standings.is_alike[i]
        ]
        for name, values in self._values.items():
            if not is_numeric(values) or any(each[name] != best[name] for each in alike):
                continue
            ends = {min(values): "lowest", max(values): "highest"}
            if len(ends) > 1 and best[name] in ends:
                edges.append(f"the {ends[best[name]]} {name}")
        if not edges or not self._of._is_reliable:
            return []
        listed = " and ".join(filter(None, [", ".join(edges[:-1]), edges[-1]]))
        text = f"The best lies on the edge of the range, at {listed} that you gave."
        return [f"{text} A value beyond that may be better still."]

    def _about_the_illegal(self) -> list[str]:
        if not (problems := self._of._problems):
            return []
        index, reason = next(iter(problems.items()))
        which = ", such as" if len(problems) > 1 else ":"
        were = "candidates were" if len(problems) > 1 else "candidate was"
        return [
            f"{len(problems):,} illegal {were} left out{which} "
            f"{in_words(candidate_at(self._values, index))} ({shortened(reason, _LONGEST_REASON)})."
        ]

    def _about_the_mean(self) -> list[str]:
        text = (
            "Where the house has an edge, the least betting will win by the mean net. "
            "To learn more, rank by another measure, such as the chance of ending ahead."
        )
        return [text] * (self._of.rank_by == "mean_net")
