"""Simulating trips of several visits."""

from __future__ import annotations

from functools import partial
from typing import Any

from crapsim._api.exact import solution_of
from crapsim._api.running import run
from crapsim._api.warn import doubts_in, surveys_for, warn
from crapsim._base.checks import flag
from crapsim._base.files import PathLike
from crapsim._base.money import Dollars
from crapsim._engine.trips import Trip, TripsJob, make_trip
from crapsim._exact.trips import solve_trip
from crapsim._results.estimate import Estimate
from crapsim._results.solution import TripSolution
from crapsim._results.trips import TripsResult
from crapsim._run.plan import check_options
from crapsim._strategy.compose import StrategyLike
from crapsim._strategy.setup import named
from crapsim._table.dice.bias import BiasLike
from crapsim._table.dice.streams import Seed
from crapsim._table.rules import RulesLike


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
    rolls, hours, shooters, goal, stop_loss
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
    result = run(job, options, partial(TripsResult, exact=solution), doubts)
    warn([result._no_bet(trip.visit.strategy.text)])
    return result
