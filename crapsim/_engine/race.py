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
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.intervals import normal_z
from crapsim._engine.stage import (
    GAP,
    LUCK,
    OWN_LUCK,
    SUMS,
    UNSEEN,
    VALUE,
    Field,
    Floats,
    Score,
    Stage,
)
from crapsim._run.plan import Options
from crapsim._run.tally import Words

_RISK = 0.01  # of ruling out the true best
_FEWEST_SESSIONS = 200  # in the first stage
# A race plays no more sessions than `n` times the larger of these: a count of candidates, and a
# share of them all. To keep to that, those that trail may stop playing without being ruled out.
_LEAST_WORK, _WORK_SHARE = 100, 1 / 8
# A standard error is not trusted if it rests on fewer sessions than this. A gap must then be this
# many of them below zero.
_ENOUGH = 30
_TOO_LUCKY = 2.5  # standard errors between the gaps in the net and in the expected net
_ROUNDING = 1e-6  # of a measure's size; a smaller gap may come from rounded chances
_UNSEEN_SESSIONS = 5  # an outcome that is due so often is missed less than 1% of the time
# So many runners-up play so many sessions against the winner, to show how their gaps vary.
_RUNNERS_UP, _PAIRED_SESSIONS = 24, 2**14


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
    gap_error: Floats  # its standard error, or for all but the runners-up a bound on that
    is_rough: NDArray[np.bool_]  # whether that error rests on a few rare sessions
    is_alike: NDArray[np.bool_]  # whether its measure has been just that of the best
    is_in: NDArray[np.bool_]  # whether it is legal and not ruled out

    def order(self) -> NDArray[np.intp]:
        """Return the legal candidates: the best, the contenders, and the rest, each by their gap.

        A gap from few sessions is the more likely to be luck, so those that played more go first.
        """
        is_other = np.arange(len(self.gap)) != self.best
        order = np.lexsort((-self.gap, -self.sessions, ~self.is_in, is_other))
        return order[self.sessions[order] > 0]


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
                assert self.standings
                self.standings = self._with_paired_errors(self.standings, options)
                return

    def _from_the_start(self, options: Options, show: Callable[[float], object]) -> bool:
        """Play the stages, and return False if a rival proves illegal, which voids their tests."""

        def report(stage: int, share: float) -> None:
            show((stage + share) / len(self._ends))

        sums = np.zeros((len(self._ends), self._size, SUMS))
        stages, is_in = np.zeros(self._size, np.int64), np.ones(self._size, bool)
        is_in[list(self.problems)] = False
        running = np.flatnonzero(is_in)
        rivals, work = [running.item(len(running) // 2)], self._work
        for stage, (start, stop) in enumerate(pairwise([0, *self._ends])):
            most = max(2, work // (len(self._ends) - stage) // (stop - start)) if stage else None
            running = np.sort(running[:most])
            work -= len(running) * (stop - start)
            job = Stage(self._field, self._score, running, rivals[-1], range(start, stop), self._z)
            sums[stage, running] = job.sums(options, partial(report, stage), self.problems)
            if not self.problems.keys().isdisjoint(rivals):
                return False
            stages[running] += 1
            is_in[running] = ~self._are_worse(sums[: stage + 1, running], running)
            is_in[rivals[-1]] |= not self._score.is_median  # it has lost to nobody in this stage
            is_in[list(self.problems)], stages[list(self.problems)] = False, 0
            running = self._ranked(sums[: stage + 1], running[is_in[running]])
            rivals.append(running.item(0))
            self.standings = self._standings(sums, stages, is_in.copy(), rivals[-1])
            if len(running) == 1:
                break
        return True

    def _with_paired_errors(self, standings: Standings, options: Options) -> Standings:
        """Replace the bounds on the runners-up's errors by what some sessions show them to be."""
        order = standings.order()
        others = order[~standings.is_alike[order]][:_RUNNERS_UP]
        n = min(_PAIRED_SESSIONS, standings.sessions.item(standings.best))
        if self._score.is_median or not len(others):
            return standings
        job = Stage(self._field, self._score, others, standings.best, range(n), self._z)
        sums, errors = job.sums(options, lambda _: None, {})[:, GAP:], standings.gap_error.copy()
        with np.errstate(all="ignore"):
            found = _spread(sums, n)[1] * np.sqrt(n / standings.sessions[others])
            is_sure = (n == standings.sessions[others]) | (~_rests_on_few(sums, n) & (found > 0))
        errors[others[is_sure]] = found[is_sure]
        return standings._replace(gap_error=errors)

    def _are_worse(self, sums: Floats, running: Words) -> NDArray[np.bool_]:
        """Say which candidates the stages so far rule out. `sums` is by stage and candidate."""
        if self._score.is_median:
            is_legal = ~np.isin(running, list(self.problems))
            return np.asarray(sums[-1, :, 2] < sums[-1, is_legal, 1].max())
        # Test the last stage, the last two, and so on. Later rivals are the better ones.
        last = np.cumsum(sums[::-1], axis=0)
        n = np.cumsum(np.diff([0, *self._ends[: len(sums)]])[::-1])[:, None]
        with np.errstate(all="ignore"):
            gap, error = _spread(last[..., GAP:], n)
            z = np.where(_rests_on_few(last[..., GAP:], n), _ENOUGH, self._z)
            # A user's measure may jump, as at a prize, for a net that no session has reached yet.
            gap += _UNSEEN_SESSIONS * sums[..., UNSEEN].max(axis=0) / n
            is_worse = (gap + z * error < -_ROUNDING * abs(last[..., VALUE] / n)) & (n >= _ENOUGH)
            if self._score.function:
                # Luck averages zero. Where it seems not to, a rare jackpot or crash was missed.
                luck, error = _spread(last[..., LUCK:], n)
                is_worse &= abs(luck) <= _TOO_LUCKY * error + _ROUNDING
        return np.asarray(is_worse.any(axis=0))

    def _so_far(self, sums: Floats) -> Floats:
        """Return the measure and the luck after each stage, from the sums of each stage."""
        own = sums[..., [VALUE, OWN_LUCK]]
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
        gap, is_played = own[:, 0] - of_best[:, 0], np.arange(len(ends))[:, None] < stages
        is_same = (sums[..., :LUCK] == sums[:, [best], :LUCK]).all(axis=-1)
        is_alike = gap == 0 if self._score.is_median else (is_same | ~is_played).all(axis=0)
        with np.errstate(all="ignore"):
            if self._score.is_median:
                widths = (sums[..., 2] - sums[..., 1]) / (2 * self._z)
                error, is_rough = widths[last, every] + widths[last, best], np.zeros_like(is_in)
            else:
                # A difference varies no more than the two gaps from the rival do, added together.
                sizes = np.diff([0, *ends])[:, None]
                errors = _spread(sums[..., GAP:], sizes)[1] * sizes
                variance = np.cumsum((errors + errors[:, [best]]) ** 2, axis=0)[last, every]
                error = np.sqrt(variance) / ends[last]
                is_rough = _rests_on_few(sums[..., GAP:].sum(axis=0), ends[last])
        is_rough &= ~is_alike & ~(abs(gap) > _ENOUGH * error)
        error = np.where(is_alike & (not self._score.is_median), 0, error)
        return Standings(best, sessions, own[:, 0], gap, error, is_rough, is_alike, is_in)
