"""`compare`, which plays several strategies on the same dice."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from functools import partial
from typing import Any

from numpy.typing import ArrayLike, NDArray

from crapsim._api.exact import solution_or_mean
from crapsim._api.sessions import run_sessions
from crapsim._api.warn import doubts_in, surveys_for, warn, with_doubts
from crapsim._base.checks import flag, shown, unknown, whole
from crapsim._base.errors import ClusterError
from crapsim._base.files import PathLike
from crapsim._base.money import Dollars
from crapsim._engine.jobs import MAX_STRATEGIES, CompareJob, MeasureJob, SessionsJob
from crapsim._results.comparison import Comparison
from crapsim._results.measures import (
    OfTheNet,
    check_needs,
    check_ranking,
    further_columns,
    of_columns,
)
from crapsim._results.solution import Solution
from crapsim._run.job import Record
from crapsim._run.machine import check_memory
from crapsim._run.plan import Options, Plan, check_options
from crapsim._strategy.compose import StrategyLike
from crapsim._strategy.setup import (
    SETTINGS,
    Setup,
    check_unit_is_used,
    lone_setup,
    make_setup,
    named,
)
from crapsim._table.dice.bias import BiasLike, as_bias
from crapsim._table.dice.streams import Seed
from crapsim._table.rules import RulesLike, as_rules, with_changes

Contender = StrategyLike | Mapping[str, Any]

_NAMING = ("strategy", "label")
_PAIRED_SESSIONS, _PAIRED_VALUES = 2**17, 2**23  # the most that show a difference's spread


def _contender(contender: Contender, shared: dict[str, Any]) -> Setup:
    """Combine one compared strategy's own settings with the shared ones, into a `Setup` to play."""
    if not isinstance(contender, Mapping):
        return make_setup(contender, **shared)
    for key in contender.keys() - {*_NAMING, *SETTINGS}:
        raise unknown("setting", key, (*_NAMING, *SETTINGS))
    if "strategy" not in contender:
        raise ValueError(f"a dict in strategies needs the key 'strategy': {shown(contender)}")
    length = {"rolls": None, "hours": None} if contender.keys() & {"rolls", "hours"} else {}
    own = shared | length | {key: value for key, value in contender.items() if key != "label"}
    if isinstance(contender.get("rules"), Mapping):
        own["rules"] = with_changes(shared["rules"], contender["rules"])
    return make_setup(**own) if contender.get("unit") is None else lone_setup(**own)


def _label(contender: Contender, setup: Setup) -> str:
    """Name an entry of a comparison as it was typed, with the settings in which it differs.

    A function is known by its own name.
    """
    given = contender if isinstance(contender, Mapping) else {}
    changes = (f"{key}={value}" for key, value in given.items() if key not in _NAMING)
    typed = given.get("strategy", contender)
    name = setup.strategy.text
    if isinstance(typed, str) and ".py:" not in typed.lower():
        name = " ".join(typed.split())
    return str(given.get("label", ", ".join([name, *changes])))


def _try_out(function: OfTheNet, keep: bool, record: Record) -> None:
    """Apply a `rank_by` function to the sessions so far, so that an error in it shows early."""
    for result in Comparison(record).strategies:
        if not (keep and result.distribution().bin_width):
            result.mean_of(function)


def _rolls_of(net: object, rolls: ArrayLike) -> ArrayLike:
    return rolls


def _with_values(
    job: CompareJob, options: Options, played: Comparison, rank_by: str | OfTheNet
) -> list[NDArray[Any]]:
    """Return each strategy's `rank_by`, a function or the rolls, session by session.

    A run keeps only totals, so its sessions are played again. The first ones are enough to show how
    much a difference varies, but a function of more than the net needs them all for its mean.
    """
    function, count = rank_by if callable(rank_by) else _rolls_of, len(job.setups)
    measure, needs_all = partial(of_columns, function), _takes_more(rank_by)
    n = played.n if needs_all else min(played.n, _PAIRED_SESSIONS, _PAIRED_VALUES // count)
    if options.keep:
        return [measure({k: x[:n] for k, x in each.trials.items()}) for each in played.strategies]
    again = replace(
        options, n=n, seed=played.seed, keep=True, precision=None, checkpoint=None, watch=None
    )
    job = MeasureJob(job, measure, function)
    columns = run_sessions(job, again, lambda _, columns: columns or {}, ())
    return [columns[str(index)] for index in range(count)]


def _takes_more(rank_by: str | OfTheNet) -> bool:
    return callable(rank_by) and bool(further_columns(rank_by))


def _check_measure(
    job: CompareJob, options: Options, function: OfTheNet, solutions: Sequence[object]
) -> Options:
    """See that an error in a `rank_by` function shows before the run, or early in it."""
    if not _takes_more(function):
        for solution in (x for x in solutions if isinstance(x, Solution)):
            solution.mean_of(function)
        return replace(options, watch=partial(_try_out, function, options.keep))
    size = 8 * len(job.setups) * Plan(job, options.n, options.precision).most
    check_memory(size, "a measure of more than the net", "lower n")
    first = SessionsJob(job.setups[:1])
    of_columns(function, first.play(options.seed or 0, 0, 2, True, lambda: None)[1])
    return options


def compare(
    strategies: Iterable[Contender] | Mapping[Any, Contender],
    n: int | None = None,
    *,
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
    rank_by: str | OfTheNet = "mean_net",
    exact: bool = False,
    by_bet: bool = False,
    seed: Seed = None,
    workers: Any = None,
    progress: bool = False,
    keep: bool = False,
    precision: float | None = None,
    checkpoint: PathLike | None = None,
) -> Comparison:
    """Play up to 1,000 strategies on the same dice.

    Up to 100 strategies, every pair is compared. Past that, each is compared with the first.

    Parameters
    ----------
    strategies : list, or dict by label
        Each is a strategy, or a dict with the key ``"strategy"`` and the settings in
        which it differs, such as ``"unit"``, ``"bankroll"`` or ``"rules"``. A dict of
        rules there adds to the shared rules. In a list, its ``"label"`` names it.
    rank_by : {"mean_net", "ahead", "ruined", "reached_goal", "median", "rolls"} or function
        Ranking by the mean uses `expected_net`, which has the luck taken out. With ``"rolls"``,
        the longest sessions are best. A function is one that `SessionsResult.mean_of` takes,
        and its highest mean is best.
    n, bankroll, rolls, hours, pace, rounds, shooters, goal, stop_loss, run_out, unit, rules, bias
        As in `simulate_sessions`.
    exact, by_bet
        As in `simulate_sessions`.
    seed, workers, progress, keep, precision, checkpoint
        As in `simulate_rounds`. `precision` is about every chance of ending ahead.

    Returns
    -------
    Comparison
        `trials` has the arrays of `simulate_sessions` by position: `net_0`, `net_1`, ...
    """
    if isinstance(strategies, str | bytes) or not isinstance(strategies, Iterable):
        raise TypeError(f"strategies must be a list, or a dict by label, not {shown(strategies)}")
    check_ranking(rank_by)
    contenders = list(strategies.values() if isinstance(strategies, Mapping) else strategies)
    whole("the number of strategies", len(contenders), 1, MAX_STRATEGIES)
    shared = named(locals()) | {"rules": as_rules(rules), "bias": as_bias(bias), "by_bet": by_bet}
    setups = [_contender(contender, shared) for contender in contenders]
    check_unit_is_used(setups)
    check_needs(rank_by, lambda limit: any(getattr(each.limits, limit) for each in setups))
    is_labelled = isinstance(strategies, Mapping)
    labels = map(str, strategies) if is_labelled else map(_label, contenders, setups)
    job = CompareJob(list(labels), setups)
    options = check_options(job, n, seed, workers, progress, keep, precision, checkpoint)
    doubts = warn(doubts_in(surveys_for(job)))
    solutions = list(map(solution_or_mean, setups)) if flag("exact", exact) else None
    if callable(rank_by):
        options = _check_measure(job, options, rank_by, solutions or [])
    wrap = partial(Comparison, setups=setups, exact=solutions)
    # If the run is interrupted, a function of more than the net has no values to go by.
    so_far = partial(wrap, rank_by="mean_net" if _takes_more(rank_by) else rank_by)
    result = run_sessions(job, options, so_far, doubts)
    if callable(rank_by) or rank_by == "rolls":
        try:
            values = _with_values(job, options, result, rank_by)
        except (KeyboardInterrupt, ClusterError, BrokenExecutor) as stop:
            setattr(stop, "result", result)  # noqa: B010
            raise
        result = wrap(result._record, result._columns, rank_by=rank_by, values=values)
        result = with_doubts(result, doubts)
    warn(result._no_bets())
    return result
