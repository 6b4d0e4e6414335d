"""A strategy's house edge, solved or else estimated, and the cost of its first four hours."""

import contextlib
import math
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any

from crapsim._api.warn import doubts_in, surveyed, surveys_for, warn
from crapsim._base.checks import whole
from crapsim._base.errors import NeedsBankroll
from crapsim._base.money import is_overflow, to_cents
from crapsim._engine.jobs import SessionsJob
from crapsim._exact.answers import Unsolved
from crapsim._exact.edge import long_run
from crapsim._exact.lengths import rolls_per_round_and_shooter
from crapsim._results.edge import VISIT_HOURS, Edge, EstimatedEdge, FirstHours
from crapsim._results.sessions import SessionsResult
from crapsim._run.job import Record
from crapsim._run.plan import check_options
from crapsim._run.runner import run
from crapsim._strategy.session import Line, play_session
from crapsim._strategy.setup import Setup
from crapsim._strategy.standing import Standing
from crapsim._table.dice.streams import resolve_seed
from crapsim._table.limits import DEFAULT_PACE

# The sessions of ten shooters in an estimate, and those if the strategy does not compile.
SESSIONS, SESSIONS_IN_PYTHON = 100_000, 1000

_SHOOTERS = 10  # of a session with a bankroll
_SKIPPED, _COUNTED = 50, 100  # shooters of a session with ample cash
_LEAST_BANKROLL, _TRIAL_BANKROLL = 10**5, 10**10  # cents
_STAKES_IN_A_BANKROLL = 20
_VISIT_ROLLS = 400_000  # that are simulated, to see whether a visit differs from the long run
_MUCH = 0.1  # the share by which a visit's cost must differ, to be reported


def _limited(setup: Setup, **limits: Any) -> Setup:
    return replace(setup, limits=replace(setup.limits, **limits))


def _first_hours(setup: Setup, usual: float) -> FirstHours | None:
    """Find the cost per hour of a four-hour visit, if it differs much from the `usual` cost."""
    rolls = math.ceil(VISIT_HOURS * (setup.limits.pace or DEFAULT_PACE))
    is_flat = all(isinstance(x, Standing) and not x.progression for x in setup.strategy.parts)
    if is_flat or rolls > _VISIT_ROLLS:
        return None
    job, found = SessionsJob([visit := _limited(setup, rolls=rolls)]), None

    def differs(cost: float) -> bool:
        return abs(cost - usual) > _MUCH * min(abs(cost), abs(usual)) + 0.005

    # A short simulation is quicker than the solver, and mostly shows that there is no difference.
    with contextlib.suppress(ValueError):  # stakes past the limit on money
        job.planned = n = min(_VISIT_ROLLS // rolls, 1000)
        played = Record(job.kind, 1, job.settings, n, job.run(1, 0, n, keep=False).tally)
        found = SessionsResult(played).cost_per_hour
    if found and found.reliable and not (differs(found.low) or differs(found.high)):
        return None
    from crapsim._exact.slices.means import per_session

    try:
        cost = -per_session(visit).value / VISIT_HOURS
    except Unsolved:
        is_clear = found and differs(found.low) and differs(found.high) and differs(found.value)
        return FirstHours(found.value, found) if found and is_clear else None
    return FirstHours(cost) if differs(cost) else None


def solved_edge(setup: Setup) -> Edge:
    """Solve a strategy's edge, or raise `Unsolved`."""
    edge = Edge(long_run(setup), setup.settings())
    edge._set(_first=_first_hours(setup, float(edge.loss_per_hour)))
    return edge


def _bankroll_for(setup: Setup) -> int:
    """Choose an estimate's bankroll in cents: a power of ten that covers 20 times the bets."""
    trial, most_up = _limited(setup, bankroll=_TRIAL_BANKROLL, shooters=_SHOOTERS, rolls=300), []
    with contextlib.suppress(ValueError):  # the run itself reports an error
        for session in range(9):
            lines: list[Line] = []
            play_session(trial, trial.session_rolls(1, session), lines.append)
            up = [setup.house.value(line.bets) for line in lines if line.bets]
            most_up += [max(up[:30])] if up else []  # before any progression has gone far
    wanted = _STAKES_IN_A_BANKROLL * median(most_up or [0])
    # Stakes that are a share of the bankroll are no guide to it.
    follows = wanted >= _TRIAL_BANKROLL / 100
    least = max(_LEAST_BANKROLL, _STAKES_IN_A_BANKROLL * setup.house.minimum if follows else wanted)
    return int(10 ** math.ceil(math.log10(least)))


def _estimated(
    setup: Setup, why: Unsolved, n: int | None, seed: int, bankroll: int | None, progress: bool
) -> EstimatedEdge:
    """Estimate an edge that cannot be solved, from simulated sessions.

    They have ample cash if the strategy allows that and no `bankroll` is given.
    """
    trial = SessionsJob([_limited(setup, shooters=_SHOOTERS, bankroll=_LEAST_BANKROLL)])
    most = SESSIONS if trial.engines[0].possible_bets() is not None else SESSIONS_IN_PYTHON

    def played(sessions: int, shooters: int, cents: int | None = None) -> SessionsResult:
        surveys_for(job := SessionsJob([_limited(setup, shooters=shooters, bankroll=cents)]))
        options = check_options(job, n or sessions, seed, None, progress, True, None, None)
        try:
            return run(job, options, partial(SessionsResult, setup=job.setups[0]))
        except KeyboardInterrupt:  # drop the partial result that it carries, which is no edge
            raise KeyboardInterrupt from None

    mean_rolls = rolls_per_round_and_shooter(setup.dice, setup.house.points)
    estimate = partial(EstimatedEdge, setup.settings(), why, mean_rolls)
    if not (why.reads_money or bankroll):
        # The first shooters are taken off, since a strategy may take time to get going.
        lengths = _SKIPPED + _COUNTED, _SKIPPED, _SKIPPED // 2
        try:
            edge = estimate(*(played(most * _SHOOTERS // _COUNTED, x) for x in lengths))
        except ValueError as error:
            if not (is_overflow(error) or isinstance(error.__cause__, NeedsBankroll)):
                raise
        else:
            edge._set(_first=_first_hours(setup, edge.loss_per_hour))
            return edge
    return estimate(played(most, _SHOOTERS, bankroll or _bankroll_for(setup)))


def edge_or_estimate(
    setup: Setup, n: int | None, seed: Any, bankroll: object, progress: bool
) -> Edge | EstimatedEdge:
    """Solve a strategy's edge for the `edge` command, or estimate it if it cannot be solved."""
    n, seed = None if n is None else whole("n", n, 1, SessionsJob.max_trials), resolve_seed(seed)
    cents = None if bankroll is None else to_cents("bankroll", bankroll)
    warn(doubts_in([surveyed(setup)]))
    try:
        return solved_edge(setup)
    except Unsolved as why:
        return _estimated(setup, why, n, seed, cents, progress)
