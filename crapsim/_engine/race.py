"""Races a space's candidates on the same dice, and stops playing those that are clearly worse.

The race goes in *stages*, each of which doubles the sessions played. Before a stage, the leader so
far is made the *rival*. Each candidate's measure less the rival's, session by session, is its
*gap*. A candidate is *ruled out* once its mean gap, over the last stage or the last several, lies
many standard errors below zero.

The rival is picked before its stage's dice are seen. So the true best candidate has a mean gap of
zero or more, however many candidates there are, and only the number of tests raises its risk of
being ruled out. That risk is held to 1% by the normal approximation. Gaps are often skewed, so the
manual promises only 5%.
"""

import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.intervals import normal_z
from crapsim._base.purity import Impure
from crapsim._compiler.inputs import Family
from crapsim._engine.family import SharedEngine
from crapsim._engine.jobs import expected_nets
from crapsim._engine.play import SessionEngine
from crapsim._engine.tallies import Processor
from crapsim._run import runner
from crapsim._run.job import Check, Job, Played
from crapsim._run.plan import Options
from crapsim._run.tally import Words
from crapsim._strategy import statistics as s
from crapsim._strategy.space import Space

Floats = NDArray[np.float64]

_RISK = 0.01  # of ruling out the true best
_FEWEST_SESSIONS = 200  # in the first stage
_BLOCK = 2**15  # the most sessions of a candidate that a worker plays at once
# A race plays no more sessions than `n` times the larger of these: a count of candidates, and a
# share of them all. To keep to that, those that trail may stop playing without being ruled out.
_LEAST_WORK, _WORK_SHARE = 100, 1 / 8
# A standard error is not trusted if it rests on fewer sessions than this. A gap must then be this
# many of them below zero.
_ENOUGH = 30
_TOO_LUCKY = 2.5  # standard errors between the gaps in the net and in the expected net
_ROUNDING = 1e-6  # of a measure's size; a smaller gap may come from rounded chances
_OWN_ENGINES = 1024  # that a process keeps

# A candidate's sums in a stage: of its measure, of the first four powers of its gap, of the first
# two of its gap in luck (the net less the expected net), and of its luck. For the median, the first
# three are that and the ends of its interval, in all the sessions so far.
_VALUE, _GAP, _LUCK, _OWN_LUCK, _SUMS = 0, 1, 5, 7, 8


class Score(NamedTuple):
    """What a race ranks by. More is better."""

    of: Callable[[Words, Floats], NDArray[Any]]  # from sessions' totals and their expected nets
    function: object = None  # the user's, if the measure is that
    is_median: bool = False  # whether candidates are ranked by its median, and not by its mean


_recent: dict[str, tuple[SharedEngine, Processor]] = {}  # on a worker: the last race's engines


@dataclass(eq=False)
class Field:
    """A space's candidates, with the engines that play them in this process."""

    space: Space
    families: list[Family]  # those that share code
    forced: str
    sessions: int  # the most that each will play

    def __post_init__(self) -> None:
        self._token = secrets.token_hex(16)
        self._start_engines()

    def _start_engines(self) -> None:
        space, forced, families = self.space, self.forced, self.families
        engine_of = lru_cache(_OWN_ENGINES)(lambda index: SessionEngine(space.setup(index), forced))
        self.engine, self._processor = SharedEngine(engine_of, lambda _: families), Processor()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"engine": None, "_processor": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Unpickle on a worker, with the code that the race's earlier stages built there."""
        vars(self).update(state)
        if self._token not in _recent:
            self._start_engines()
            _recent.clear()
            _recent[self._token] = self.engine, self._processor
        self.engine, self._processor = _recent[self._token]

    def play(self, index: int, seed: int, sessions: range, check: Check) -> tuple[Words, Floats]:
        """Return a candidate's totals, which the next call overwrites, and its expected nets."""
        totals, chip = self._processor.room(len(sessions)), self.space.settings["rules"].chip
        large = self.engine.play(index, seed, sessions.start, totals, check, self.sessions)
        return totals, expected_nets(totals, large, round(100 * chip))


class _Illegal(Exception):
    """A candidate has raised an error in play, as by making a bet that the table refuses."""


class _Stage(Job):
    """One stage of a race. A trial is a block of one candidate's sessions, and gives its sums."""

    kind = "tune"
    trial_bytes = 8 * (_SUMS + 1)

    def __init__(
        self, field: Field, score: Score, running: Words, rival: int, sessions: range, z: float
    ) -> None:
        super().__init__({})
        self._field, self._score, self._running, self._rival = field, score, running, rival
        self._blocks = [sessions[at : at + _BLOCK] for at in range(0, len(sessions), _BLOCK)]
        self._blocks = [range(sessions.stop)] if score.is_median else self._blocks
        self.trials, self._z = len(self._blocks) * len(running), z
        self._of_rival: dict[range, tuple[Floats, Floats]] = {}

    def _played(self, index: int, seed: int, block: range, check: Check) -> tuple[Floats, Floats]:
        """Return a candidate's measure and its luck, in each of some sessions."""
        try:
            totals, expected = self._field.play(index, seed, block, check)
        except Impure:
            raise
        except ValueError as error:
            raise _Illegal(str(error)) from None
        return np.asarray(self._score.of(totals, expected), float), totals[s.NET] / 100 - expected

    def _rivals(self, seed: int, block: range, check: Check) -> tuple[Floats, Floats]:
        if (found := self._of_rival.get(block)) is None:
            try:
                found = self._played(self._rival, seed, block, check)
            except _Illegal:  # its own trial says so, and the race starts again
                found = np.zeros(len(block)), np.zeros(len(block))
            self._of_rival = {block: found}
        return found

    def _sums(self, index: int, seed: int, block: range, check: Check) -> list[float]:
        if self._score.is_median:
            pieces = (block[at : at + _BLOCK] for at in range(0, len(block), _BLOCK))
            values, luck = np.hstack([self._played(index, seed, x, check) for x in pieces])
            ends = np.concatenate([[-np.inf], np.sort(values), [np.inf]])
            middle, reach = len(block) / 2, self._z * math.sqrt(len(block)) / 2
            ranks = math.ceil(middle), math.floor(middle - reach), math.ceil(middle + reach) + 1
            return [*ends.take(ranks, mode="clip"), 0, 0, 0, 0, luck.sum()]
        theirs, their_luck = self._rivals(seed, block, check)
        values, luck = self._played(index, seed, block, check)
        gap, luck_gap = values - theirs, luck - their_luck
        with np.errstate(over="ignore", invalid="ignore"):
            terms = values, gap, (squares := gap * gap), squares * gap, squares * squares
            return [each.sum() for each in (*terms, luck_gap, luck_gap * luck_gap, luck)]

    def play(self, seed: int, start: int, stop: int, keep: bool, check: Check) -> Played:
        sums, problems = np.zeros((stop - start, _SUMS)), np.full(stop - start, "", object)
        for row, trial in enumerate(range(start, stop)):
            check()
            block, place = divmod(trial, len(self._running))
            try:
                sums[row] = self._sums(self._running.item(place), seed, self._blocks[block], check)
            except _Illegal as problem:
                problems[row] = str(problem)
        return {}, {"problem": problems, **{str(k): own for k, own in enumerate(sums.T)}}

    def user_code(self) -> list[object]:
        return [*self._field.space.user_code(), *filter(None, [self._score.function])]

    def notices(self) -> list[str]:
        return self._field.engine.notices()


def _spread(sums: Floats, n: Any) -> tuple[Floats, Floats]:
    """Return the mean of some values and its standard error, from sums of their powers."""
    mean = sums[..., 0] / n
    return mean, np.sqrt(np.maximum(sums[..., 1] / n - mean**2, 0) / np.maximum(n - 1, 1))


def _rests_on_few(powers: Floats, n: Any) -> NDArray[np.bool_]:
    """Say whether a few rare sessions make up most of the variance of each candidate's gap."""
    mean, second, third, fourth = (powers[..., k] / n for k in range(4))
    variance = second - mean**2
    kurtosis = fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4
    return np.asarray(~(n * variance**2 >= _ENOUGH * kurtosis))


class Standings(NamedTuple):
    """How a race stands. The arrays have an entry for each candidate of the space."""

    best: int
    sessions: Words  # that it has played; zero for one that is illegal
    value: Floats  # its measure in those
    gap: Floats  # that less the measure of the best, in the same sessions
    gap_error: Floats  # at least the standard error of the gap
    is_rough: NDArray[np.bool_]  # whether that error rests on a few rare sessions
    is_alike: NDArray[np.bool_]  # whether it has played just as the best has
    is_in: NDArray[np.bool_]  # whether it is legal and not ruled out


def stage_ends(n: int, candidates: int) -> list[int]:
    """List the sessions played by the end of each stage. Fewer candidates start with more."""
    least, ends = max(_FEWEST_SESSIONS, min(n / 16, 2 * n / candidates)), [n]
    while ends[0] / 2 >= least:
        ends.insert(0, -(-ends[0] // 2))
    return ends


class Race:
    """A race between the legal candidates of a space.

    `problems` says why each of the others is illegal, and gains those that prove so in play.
    """

    def __init__(self, field: Field, score: Score, problems: dict[int, str]) -> None:
        self._field, self._score, self.problems = field, score, problems
        self._size = math.prod(field.space.shape)
        self._ends = stage_ends(field.sessions, legal := self._size - len(problems))
        self._work = int(field.sessions * max(_LEAST_WORK, legal * _WORK_SHARE))
        stages = len(self._ends)
        tests = stages * legal if score.is_median else stages * (stages + 1) // 2
        self._z = normal_z(1 - 2 * _RISK / tests)
        self.standings: Standings | None = None  # after the last stage that was finished

    def run(self, options: Options, show: Callable[[float], object]) -> None:
        """Race until one candidate is left or the sessions run out. `show` gets the share done."""
        while len(self.problems) < self._size:
            self.standings = None
            if self._from_the_start(options, show):
                return

    def _from_the_start(self, options: Options, show: Callable[[float], object]) -> bool:
        """Play the stages, and return False if a rival proves illegal, which voids their tests."""
        sums = np.zeros((len(self._ends), self._size, _SUMS))
        stages, is_in = np.zeros(self._size, np.int64), np.ones(self._size, bool)
        is_in[list(self.problems)] = False
        running = np.flatnonzero(is_in)
        rivals, work = [running.item(len(running) // 2)], self._work
        for stage, (start, stop) in enumerate(pairwise([0, *self._ends])):
            most = max(2, work // (len(self._ends) - stage) // (stop - start)) if stage else None
            running = np.sort(running[:most])
            work -= len(running) * (stop - start)
            job = _Stage(self._field, self._score, running, rivals[-1], range(start, stop), self._z)

            def report(done: int, stage: int = stage, trials: int = job.trials) -> None:
                show((stage + done / trials) / len(self._ends))

            sums[stage, running] = self._play(job, running, options, report)
            if not self.problems.keys().isdisjoint(rivals):
                return False
            stages[running] += 1
            is_in[running] = ~self._are_worse(sums[: stage + 1, running], running)
            is_in[list(self.problems)], stages[list(self.problems)] = False, 0
            running = self._ranked(sums[: stage + 1], running[is_in[running]])
            rivals.append(running.item(0))
            self.standings = self._standings(sums, stages, is_in.copy(), rivals[-1])
            if len(running) == 1:
                break
        return True

    def _play(
        self, job: _Stage, running: Words, options: Options, report: Callable[[int], None]
    ) -> Floats:
        """Play a stage, note the candidates that prove illegal, and return each one's sums."""
        own = replace(options, n=job.trials, keep=True, progress=False, watch=lambda x: report(x.n))
        columns = runner.run(job, own, lambda _, columns: columns or {})
        for trial in np.flatnonzero(columns["problem"] != "").tolist():
            self.problems.setdefault(running.item(trial % len(running)), columns["problem"][trial])
        sums = np.column_stack([columns[str(k)] for k in range(_SUMS)])
        return np.asarray(sums.reshape(-1, len(running), _SUMS).sum(axis=0))

    def _are_worse(self, sums: Floats, running: Words) -> NDArray[np.bool_]:
        """Say which candidates the stages so far rule out. `sums` is by stage and candidate."""
        if self._score.is_median:
            is_legal = ~np.isin(running, list(self.problems))
            return np.asarray(sums[-1, :, 2] < sums[-1, is_legal, 1].max())
        # Test the last stage, the last two, and so on. Later rivals are the better ones.
        last = np.cumsum(sums[::-1], axis=0)
        n = np.cumsum(np.diff([0, *self._ends[: len(sums)]])[::-1])[:, None]
        with np.errstate(all="ignore"):
            gap, error = _spread(last[..., _GAP:], n)
            z = np.where(_rests_on_few(last[..., _GAP:], n), _ENOUGH, self._z)
            is_worse = (gap + z * error < -_ROUNDING * abs(last[..., _VALUE] / n)) & (n >= _ENOUGH)
            if self._score.function:
                # Luck averages zero. Where it seems not to, a rare jackpot or crash was missed.
                luck, error = _spread(last[..., _LUCK:], n)
                is_worse &= abs(luck) <= _TOO_LUCKY * error + _ROUNDING
        return np.asarray(is_worse.any(axis=0))

    def _so_far(self, sums: Floats) -> Floats:
        """Return the measure and the luck after each stage, from the sums of each stage."""
        own = sums[..., [_VALUE, _OWN_LUCK]]
        if self._score.is_median:
            return own
        return np.asarray(np.cumsum(own, axis=0) / np.array(self._ends[: len(sums)])[:, None, None])

    def _ranked(self, sums: Floats, running: Words) -> Words:
        """Sort candidates from the best down, except that copies of an earlier one go last."""
        found = self._so_far(sums[:, running])[-1]
        is_copy = np.ones(len(running), bool)
        is_copy[np.unique(found, axis=0, return_index=True)[1]] = False
        return running[np.lexsort((-found[:, 0], is_copy))]

    def _standings(
        self, sums: Floats, stages: Words, is_in: NDArray[np.bool_], best: int
    ) -> Standings:
        last, every = np.maximum(stages - 1, 0), np.arange(self._size)
        ends = np.array(self._ends)
        so_far, sessions = self._so_far(sums), np.where(stages > 0, ends[last], 0)
        own, of_best = so_far[last, every], so_far[last, best]
        is_alike = (own == of_best).all(axis=1)
        with np.errstate(all="ignore"):
            if self._score.is_median:
                widths = (sums[..., 2] - sums[..., 1]) / (2 * self._z)
                error, is_rough = widths[last, every] + widths[last, best], np.zeros_like(is_in)
            else:
                # A difference varies no more than the two gaps from the rival do, added together.
                sizes = np.diff([0, *ends])[:, None]
                errors = _spread(sums[..., _GAP:], sizes)[1] * sizes
                variance = np.cumsum((errors + errors[:, [best]]) ** 2, axis=0)[last, every]
                error = np.sqrt(variance) / ends[last]
                is_rough = _rests_on_few(sums[..., _GAP:].sum(axis=0), ends[last])
        gap = own[:, 0] - of_best[:, 0]
        is_rough &= ~is_alike & ~(abs(gap) > _ENOUGH * error)
        error = np.where(is_alike, 0, error)
        return Standings(best, sessions, own[:, 0], gap, error, is_rough, is_alike, is_in)
