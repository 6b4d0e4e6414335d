"""`tune`, which finds the best version of a strategy, and then measures it on new dice."""

import math
import warnings
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._api.sessions import simulate_sessions
from crapsim._base.checks import flag, whole
from crapsim._base.errors import ClusterError, TooLarge
from crapsim._base.money import Dollars
from crapsim._base.purity import Impure
from crapsim._compiler.inputs import Family, families_of
from crapsim._engine.family import MANY_PROGRAMS, is_worth_sharing
from crapsim._engine.jobs import SessionsJob, columns_of, forced_engine
from crapsim._engine.race import Race
from crapsim._engine.stage import Field, Floats, Score
from crapsim._results.describe import in_words
from crapsim._results.estimate import Estimate
from crapsim._results.measures import (
    OfTheNet,
    called,
    check_needs,
    check_ranking,
    further_columns,
    mean_of_name,
    values_of,
)
from crapsim._results.sessions import SessionsResult
from crapsim._results.tuning import Tuning
from crapsim._run.job import Columns
from crapsim._run.machine import check_memory, usable_cores
from crapsim._run.plan import Options
from crapsim._run.runner import progress_bar
from crapsim._run.tally import Words
from crapsim._run.workers import check_workers, is_gpu
from crapsim._strategy import statistics as s
from crapsim._strategy.compose import StrategyLike
from crapsim._strategy.setup import Setup, named
from crapsim._strategy.space import Space, candidate_at, make_space
from crapsim._table.dice.bias import BiasLike, as_bias
from crapsim._table.dice.streams import Seed, resolve_seed
from crapsim._table.limits import Stop
from crapsim._table.rules import RulesLike, as_rules

MAX_SESSIONS = 10**9

_TRIED = 32  # nets beyond those seen, on each side, at which a user's measure is tried
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"
# The built-in measures of sessions, from their totals and expected nets. More is better.
_SCORES = {
    "mean_net": lambda totals, expected: expected,
    "ahead": lambda totals, _: totals[s.NET] > 0,
    "ruined": lambda totals, _: -1.0 * (totals[s.STOP] == Stop.RUIN),
    "reached_goal": lambda totals, _: totals[s.STOP] == Stop.GOAL,
    "median": lambda totals, _: totals[s.NET] / 100,
    "rolls": lambda totals, _: totals[s.ROLLS],
}


class _OfFunction:
    """Applies a user's measure to sessions' totals and expected nets."""

    def __init__(self, function: OfTheNet) -> None:
        self._function, self._names = function, further_columns(function)
        self._is_checked = False

    def _further(self, totals: Words, expected: Floats) -> Columns:
        columns = columns_of(totals, {}, 0) | {"expected_net": expected} if self._names else {}
        return {name: columns[name] for name in self._names}

    def __call__(self, totals: Words, expected: Floats) -> NDArray[Any]:
        nets, more = totals[s.NET] / 100, self._further(totals, expected)
        if self._is_checked:
            return called(self._function, nets, more)
        values, self._is_checked = values_of(self._function, nets, more), True
        return values

    def extremes(self, totals: Words, expected: Floats) -> tuple[float, float]:
        """Try the measure on nets up to twice as far from the mean as any of these sessions'."""
        nets, ends = totals[s.NET] / 100, [totals[s.NET].argmin(), totals[s.NET].argmax()]
        is_open = ~np.isin(totals[s.STOP, ends], (Stop.RUIN, Stop.STOP_LOSS, Stop.GOAL))
        low, high = nets[ends] + (nets[ends] - nets.mean()) * is_open
        tried = np.linspace(low, high, 2 * _TRIED)
        picks = np.repeat(ends, _TRIED)
        try:
            with np.errstate(all="ignore"):
                found = self._function(
                    tried.round(), **self._further(totals[:, picks], expected[picks])
                )
            values = (values := np.asarray(found, float))[np.isfinite(values)]
            return float(values.min()), float(values.max())
        except Exception:  # it need have no value for a net that cannot happen
            return 0, 0


def _families(space: Space, problems: dict[int, str], progress: bool) -> list[Family]:
    """Sort the legal candidates into families, and note in `problems` why each other is illegal."""
    count = math.prod(space.shape)

    def legal() -> Iterator[tuple[int, Setup]]:
        with progress_bar(progress, "candidates", desc="reading", total=count) as show:
            for index in range(count):
                show(index)
                try:
                    yield index, space.setup(index)
                except ValueError as error:
                    problems[index] = str(error)

    return families_of(legal())


def _require_a_legal_one(space: Space, problems: dict[int, str]) -> None:
    if len(problems) == math.prod(space.shape):
        example = in_words(candidate_at(space.values, 0))
        raise ValueError(f"no candidate is legal; with {example}: {problems[0]}")


def _warn_of_many_programs(space: Space, families: list[Family]) -> None:
    """Say which names are to blame, if the candidates cannot all share a few programs."""
    if len(families) <= MANY_PROGRAMS:
        return
    numbers = np.full(space.shape, np.nan)
    for number, family in enumerate(families):
        numbers.flat[family.members] = number
    changes = (abs(np.diff(numbers, axis=axis)) > 0 for axis in range(numbers.ndim))
    names = [name for name, own in zip(space.values, changes, strict=True) if own.any()]
    to_blame = ", ".join(names) or "the values"
    warnings.warn(
        f"the run is slow, since these candidates need {len(families):,} programs. One program can "
        "vary only in its stakes, counts and limits, and in the numbers in a function's arguments. "
        f"More than that changes with {to_blame}. The results are right either way",
        RuntimeWarning,
        stacklevel=3,
    )


def _fresh_seed(seed: int) -> int:
    """Derive the seed of the sessions that measure the winner, whose dice the race never saw."""
    return resolve_seed(np.random.SeedSequence(seed, spawn_key=(0,))) % 10**15


def _measured(result: SessionsResult, rank_by: str | OfTheNet) -> Estimate:
    if callable(rank_by):
        return result.mean_of(rank_by)
    return result._measured("expected_net" if rank_by == "mean_net" else rank_by)


def _play_afresh(
    space: Space, best: int, rank_by: str | OfTheNet, options: Options, **more: Any
) -> SessionsResult:
    """Play the winner as any other strategy is played, and keep the sessions if a measure must."""
    terms, settings = space.arguments(best)
    strategy: Any = terms
    more |= {"seed": _fresh_seed(options.seed or 0), "workers": options.workers}
    play = partial(
        simulate_sessions, strategy, options.n, progress=options.progress, **settings, **more
    )
    keep = callable(rank_by) and bool(further_columns(rank_by))
    try:
        result = play(keep=keep)
    except TooLarge as problem:  # which is no reason to lose the search
        warnings.warn(f"the winner has no exact values: {problem}", RuntimeWarning, stacklevel=3)
        result = (play := partial(play, exact=False))(keep=keep)
    is_binned = callable(rank_by) and result.trials is None and result.distribution().bin_width
    return play(keep=True) if is_binned else result


def tune(
    strategy: StrategyLike,
    space: Mapping[str, Iterable[Any]],
    n: int = 100_000,
    *,
    rank_by: str | OfTheNet,
    bankroll: Dollars | None = None,
    rolls: int | None = None,
    hours: float | None = None,
    pace: float | None = None,
    rounds: int | None = None,
    shooters: int | None = None,
    goal: Dollars | None = None,
    stop_loss: Dollars | None = None,
    run_out: bool = True,
    unit: Dollars | None = None,
    rules: RulesLike = None,
    bias: BiasLike = None,
    exact: bool = False,
    by_bet: bool = False,
    seed: Seed = None,
    workers: Any = None,
    progress: bool = False,
) -> Tuning:
    """Find the best version of a strategy, and measure it on fresh sessions.

    The candidates race on the same dice, and those that are clearly worse stop playing.

    Parameters
    ----------
    strategy : str, function or Bet
        As in `simulate_sessions`. A text may have a ``{name}`` in place of a number or a word.
    space : dict
        The values to try for each name. Every combination is a candidate, up to 100,000. A name is
        a keyword of the function, or a ``{name}`` in the text. Failing that, it is `bankroll`,
        `goal`, `stop_loss`, `unit`, `hours`, `rolls`, `rounds` or `shooters`.
    n : int
        The most sessions that a candidate plays in the search, and the number of fresh ones.
    rank_by : str or function
        As in `compare`.
    bankroll, rolls, hours, pace, rounds, shooters, goal, stop_loss, run_out, unit, rules, bias
        As in `simulate_sessions`.
    exact, by_bet
        As in `simulate_sessions`. They apply to the fresh sessions.
    seed, workers, progress
        As in `simulate_rounds`. A GPU plays only the fresh sessions.

    Returns
    -------
    Tuning

    Examples
    --------
    >>> space = {"stake": [10, 50, 100], "goal": [400, 600]}
    >>> found = tune("pass {stake}", space, bankroll=300, hours=1, rank_by="ahead", seed=1)
    >>> print(found.best, found.estimate)
    {'stake': 100, 'goal': 400} 0.7407 +/- 0.0014
    """
    settings = named(locals()) | {"rules": as_rules(rules), "bias": as_bias(bias)}
    check_ranking(rank_by)
    candidates = make_space(strategy, space, settings)
    check_needs(rank_by, lambda limit: limit in candidates.limits or settings[limit] is not None)
    n, seed = whole("n", n, 1, MAX_SESSIONS), resolve_seed(seed)
    more = {"exact": flag("exact", exact), "by_bet": flag("by_bet", by_bet)}
    options = Options(
        n, seed, check_workers(workers), flag("progress", progress), False, None, None
    )
    if rank_by == "median" or (callable(rank_by) and further_columns(rank_by)):
        check_memory(n * SessionsJob.trial_bytes, "this measure", "lower n")
    threads = options
    if is_gpu(workers):
        from crapsim._engine.gpu.device import first_device

        first_device()  # if there is none, say so before the race
        threads = replace(options, workers=usable_cores())

    problems: dict[int, str] = {}
    families, forced = _families(candidates, problems, progress), forced_engine()
    _require_a_legal_one(candidates, problems)
    _warn_of_many_programs(candidates, families)
    shared = [
        x for x in families if is_worth_sharing(x, candidates.setup(x.members.item(0)), forced, n)
    ]
    if callable(rank_by):
        own = _OfFunction(rank_by)
        score, name = Score(own, rank_by, extremes=own.extremes), mean_of_name(rank_by)
    else:
        score, name = Score(_SCORES[rank_by], None, rank_by == "median"), rank_by
    race = Race(Field(candidates, shared, forced, n), score, problems)

    tuning = partial(Tuning, candidates, problems, name, options, more)
    try:
        while True:
            with progress_bar(progress, "", desc="racing", total=1, bar_format=_BAR) as show:
                race.run(threads, show)
            _require_a_legal_one(candidates, problems)
            assert race.standings
            try:
                result = _play_afresh(candidates, race.standings.best, rank_by, options, **more)
            except Impure:
                raise
            except ValueError as error:  # an illegal bet that was too rare to come up in the race
                problems[race.standings.best] = str(error)
            else:
                return tuning(race.standings, result, _measured(result, rank_by))
    except (KeyboardInterrupt, ClusterError, BrokenExecutor) as stop:
        setattr(stop, "result", race.standings and tuning(race.standings))  # noqa: B010
        raise
