"""A strategy's edge for the command: solved if it can be, and otherwise estimated."""

from dataclasses import replace
from functools import partial
from typing import Any

from crapsim._api.running import run
from crapsim._api.survey import surveyed, surveys_for
from crapsim._api.warn import doubts_in, warn
from crapsim._base.checks import whole
from crapsim._base.errors import NeedsBankroll
from crapsim._base.money import is_overflow
from crapsim._engine.jobs import SessionsJob
from crapsim._exact.edge import Unsolved, long_run, rolls_in
from crapsim._results.edge import Edge
from crapsim._results.estimated_edge import EstimatedEdge
from crapsim._results.sessions import SessionsResult
from crapsim._run.options import check_options
from crapsim._strategy.setup import Setup
from crapsim._table.dice.seeds import resolve_seed

SESSIONS, SESSIONS_IN_PYTHON = 100_000, 1000

_SKIPPED, _SHOOTERS = 5, 10
_BANKROLL = 100_000  # cents


def _estimated(
    setup: Setup, why: Unsolved, n: int | None, seed: int, progress: bool
) -> EstimatedEdge:
    def job_for(shooters: int, bankroll: int | None = None) -> SessionsJob:
        limits = replace(setup.limits, shooters=shooters, bankroll=bankroll)
        return SessionsJob([replace(setup, limits=limits)])

    if n is None:
        compiles = job_for(_SHOOTERS, _BANKROLL).engines[0].possible_bets() is not None
        n = SESSIONS if compiles else SESSIONS_IN_PYTHON

    def played(job: SessionsJob) -> SessionsResult:
        surveys_for(job)
        options = check_options(job, n, seed, None, progress, True, None, None)
        try:
            return run(job, options, partial(SessionsResult, setup=job.setups[0]))
        except KeyboardInterrupt:  # whose sessions so far are no edge
            raise KeyboardInterrupt from None

    estimate = partial(EstimatedEdge, setup.settings(), why, rolls_in(setup))
    if not why.reads_money:
        try:  # the first shooters are taken off, since a strategy may take time to get going
            return estimate(
                *(played(job_for(_SKIPPED + x)) for x in (_SHOOTERS, 0, _SHOOTERS // 2))
            )
        except ValueError as error:
            if not (is_overflow(error) or isinstance(error.__cause__, NeedsBankroll)):
                raise
    return estimate(played(job_for(_SHOOTERS, _BANKROLL)))


def edge_or_estimate(
    setup: Setup, n: int | None, seed: Any, progress: bool
) -> Edge | EstimatedEdge:
    n, seed = None if n is None else whole("n", n, 1, SessionsJob.max_trials), resolve_seed(seed)
    warn(doubts_in([surveyed(setup)]))
    if isinstance(answer := long_run(setup), Unsolved):
        return _estimated(setup, answer, n, seed, progress)
    return Edge(answer, setup.settings())
