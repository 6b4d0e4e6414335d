"""The public functions that simulate and replay casino sessions, and simulate trips."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from crapsim._api.exact import solution_of, solution_or_mean
from crapsim._api.warn import Survey, doubts_in, surveys_for, warn, with_doubts
from crapsim._base.checks import flag, whole
from crapsim._base.files import PathLike
from crapsim._base.money import Dollars
from crapsim._engine.jobs import SessionsJob
from crapsim._engine.trips import Trip, TripsJob, make_trip
from crapsim._exact.trips import solve_trip
from crapsim._results.estimate import Estimate
from crapsim._results.ledger import Ledger
from crapsim._results.sessions import SessionsResult
from crapsim._results.solution import TripSolution
from crapsim._results.trips import TripsResult
from crapsim._run import runner
from crapsim._run.job import Columns, Job, Record
from crapsim._run.plan import Options, check_options
from crapsim._run.runner import Result
from crapsim._run.workers import is_gpu
from crapsim._strategy.compose import StrategyLike
from crapsim._strategy.setup import (
    lone_setup,
    named,
)
from crapsim._table.dice.arrays import as_dice, each_roll
from crapsim._table.dice.bias import BiasLike
from crapsim._table.dice.streams import Seed, resolve_seed
from crapsim._table.rules import RulesLike


def run_sessions(
    job: SessionsJob,
    options: Options,
    wrap: Callable[[Record, Columns | None], Result],
    doubts: tuple[str, ...],
) -> Result:
    """Run a job of sessions on the CPU or the GPU, and return the result that `wrap` makes of it.

    `doubts` are warnings that were already issued about the strategy, for the result's report.
    """
    moved: Job = job
    if is_gpu(options.workers):
        from crapsim._engine.gpu.job import on_gpu

        moved, threads = on_gpu(job)
        options = replace(options, workers=threads)
    return runner.run(moved, options, lambda *found: with_doubts(wrap(*found), doubts))


def simulate_sessions(
    strategy: StrategyLike,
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
    exact: bool = False,
    by_bet: bool = False,
    seed: Seed = None,
    workers: Any = None,
    progress: bool = False,
    keep: bool = False,
    precision: float | None = None,
    checkpoint: PathLike | None = None,
) -> SessionsResult:
    """Play `n` casino sessions.

    Parameters
    ----------
    strategy : str, function or Bet
        A list of standing bets, a catalogue name, ``"file.py:name"``, a function that
        takes a `Player`, or several of these in a list or joined with `Bet` by ``+``.
    bankroll : dollars, optional
        Unlimited if omitted.
    rolls, rounds, shooters : int, optional
        Stop after this many. A round is a decision of the pass line, whether or not it is bet.
        With none of these, a session is cut off at a million rolls.
    hours : float, optional
        In place of `rolls`: stop after ``hours * pace`` rolls, to the nearest roll.
    pace : float, optional
        Rolls an hour, for `hours` and for the cost per hour; 100 if omitted.
    goal : dollars, optional
        Stop once this much can be taken home: the rack, and the bets that may come down.
    stop_loss : dollars, optional
        Stop once this much is lost.
    run_out : bool
        At the stop, roll out the bets in progress; if False, count them at face value.
    unit : dollars, optional
        What a catalogue name is scaled by; $10 if omitted.
    rules : Rules, dict or path, optional
        The house rules, or a TOML file of them.
    bias : Bias, optional
        Dice that are not fair.
    exact : bool
        Solve the session as well, and put the exact values beside the estimates. If it is too
        large, but has no bankroll or stop-loss, its mean alone may still be solved.
    by_bet : bool
        Keep an account of each bet, as the result's `by_bet`.
    n, seed, workers, progress, keep, precision, checkpoint
        As in `simulate_rounds`. `precision` is about the chance of ending ahead.

    Returns
    -------
    SessionsResult
        `trials` has `net`, `rolls`, `wagered`, `drawdown`, `outlay`, `stop`,
        `skipped`, `reduced`, `clipped` and `expected_net`.

    Examples
    --------
    >>> result = simulate_sessions("pass 50, come 50", 10_000, bankroll=300, goal=350, seed=1)
    >>> print(result.reached_goal)
    0.7164 +/- 0.0045
    """
    settings = named(locals())
    setup = lone_setup(strategy, by_bet=by_bet, **settings)
    job = SessionsJob([setup])
    options = check_options(job, n, seed, workers, progress, keep, precision, checkpoint)
    doubts = warn(doubts_in(surveys_for(job)))
    solution = solution_or_mean(setup) if flag("exact", exact) else None
    result = run_sessions(
        job, options, partial(SessionsResult, setup=setup, exact=solution), doubts
    )
    warn([result._no_bet(setup.strategy.text)])
    return result


def replay(
    strategy: StrategyLike,
    *,
    dice: ArrayLike | None = None,
    seed: Seed = None,
    session: int = 0,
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
    memory: bool = False,
) -> Ledger:
    """Play one session on the scalar reference, roll by roll.

    Parameters
    ----------
    dice : array_like, optional
        Recorded faces with shape (n, 2), or totals with shape (n,). If they end
        before the session does, live bets count at face value.
    seed, session
        Without `dice`: play session number `session`, from 0, of a run with this seed.
    memory : bool
        Show what the strategy's function changes in `player.memory` after each roll.
    strategy, bankroll, rolls, hours, pace, rounds, shooters, goal, stop_loss
        As in `simulate_sessions`.
    run_out, unit, rules, bias
        As in `simulate_sessions`.

    Returns
    -------
    Ledger

    Examples
    --------
    >>> replay("pass 10 odds 1x", dice=[4, 9, 4]).net
    30
    """
    settings = named(locals())
    setup = lone_setup(strategy, **settings)
    # Warnings come from the ledger's own rolls, so that a function that prints is not called again.
    survey = Survey(setup)
    shows: dict[str, Any] = {"watch": survey.take, "memory": memory}
    if dice is None:
        setup.require_an_end()
        session, seed = whole("session", session, 0, SessionsJob.max_trials), resolve_seed(seed)
        drawn = setup.session_rolls(seed, session)
        ledger = Ledger(setup, drawn, seed=seed, session=session, **shows)
    elif seed is not None or session:
        raise ValueError("give either dice, or seed and session; not both")
    elif bias is not None:
        raise ValueError("dice gives the rolls, so it cannot go with bias")
    else:
        recorded = as_dice(dice)
        ledger = Ledger(setup, each_roll(recorded), recorded=len(recorded), **shows)
    warn(doubts_in([survey]))
    return ledger


def _solution(trip: Trip) -> TripSolution:
    visit = solution_of(trip.visit)
    return TripSolution(solve_trip(visit._solved, trip.visits, trip.buy_in, trip.spare), visit)


def simulate_trips(
    strategy: StrategyLike,
    n: int | None = None,
    *,
    bankroll: Dollars | Estimate,
    buy_in: Dollars,
    visits: int,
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
    keep: bool = False,
    precision: float | None = None,
    checkpoint: PathLike | None = None,
) -> TripsResult:
    """Play `n` trips, each of several visits to the table.

    Visit j of trip i is session ``i * visits + j`` of `simulate_sessions`, with the same seed
    and `buy_in` as its bankroll.

    Parameters
    ----------
    bankroll : dollars
        What the player brings on the trip.
    buy_in : dollars
        What the player sits down with each time. The trip is cut short if a visit cannot
        start, because less than this is left.
    visits : int
        Up to 10,000.
    rolls, hours, rounds, shooters, goal, stop_loss
        These end each visit, as they do a session. One is needed, unless the strategy leaves.
    strategy, pace, run_out, unit, rules, bias, exact, by_bet
        As in `simulate_sessions`.
    n, seed, workers, progress, keep, precision, checkpoint
        As in `simulate_rounds`. `precision` is about the chances of ending ahead and of being
        cut short.

    Returns
    -------
    TripsResult
        `trials` has `net`, `visits`, `ruined`, `bankroll_needed`, `rolls`, `wagered`,
        `expected_net` and `busted`.

    Examples
    --------
    >>> trips = simulate_trips(
    ...     "pass 25", 10**5, bankroll=600, buy_in=200, visits=5, hours=1, seed=1
    ... )
    >>> print(trips.ruined, trips.bankroll_needed(0.01).value)
    0.09055 +/- 0.00091 825.0
    """
    bankroll = bankroll.value if isinstance(bankroll, Estimate) else bankroll
    settings = named(locals())
    trip = make_trip(strategy, buy_in=buy_in, visits=visits, by_bet=by_bet, **settings)
    job = TripsJob(trip)
    options = check_options(job, n, seed, workers, progress, keep, precision, checkpoint)
    doubts = warn(doubts_in(surveys_for(job)))
    solution = _solution(trip) if flag("exact", exact) else None
    result = run_sessions(job, options, partial(TripsResult, exact=solution), doubts)
    warn([result._no_bet(trip.visit.strategy.text)])
    return result
