"""`verify`, which checks an installation, and its result.

There are two kinds of check. The fast engines must give exactly what the *reference* gives, which
is the rules run in plain Python. And the dice, and each game's estimates, must pass statistical
tests against exact values.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._api.sessions import simulate_sessions
from crapsim._base.checks import flag, whole
from crapsim._base.errors import Disagreement
from crapsim._engine.jobs import SessionsJob, columns_of
from crapsim._games.arrays import resolve_rounds, resolve_three_dice, resolve_walks, roll
from crapsim._games.jobs import GameJob, RoundsJob, ThreeDiceJob, WalksJob
from crapsim._games.simulate import simulate_rounds, simulate_three_dice, simulate_walks
from crapsim._results.estimate import Estimate
from crapsim._results.fairness import pearson
from crapsim._results.numbers import counted
from crapsim._results.report import Block, Report, Table
from crapsim._run.job import Chunk, Columns, joined_columns
from crapsim._run.runner import progress_bar
from crapsim._run.workers import check_workers, is_gpu
from crapsim._strategy.catalogue import CATALOGUE
from crapsim._strategy.session import play_session
from crapsim._strategy.setup import Setup, make_setup
from crapsim._strategy.statistics import STOP, TOTALS, totals_of
from crapsim._table.dice.bias import Bias
from crapsim._table.dice.sampler import make_sampler
from crapsim._table.dice.streams import (
    BLOCK,
    FACE_OF_BYTE,
    PAIR_OF_BYTE,
    TRIPLE_OF_BYTE,
    Purpose,
    Seed,
    Stream,
    as_array,
    bulk,
    resolve_seed,
    stream_key,
)
from crapsim._table.game_rules import RoundRules, ThreeDiceRules

_FALSE_ALARM_RATE = 1e-5
_PIECE = 2**21  # rolls that are tested at once

# Small enough that the whole catalogue is solvable, and tight enough that cash runs short.
_SESSION: dict[str, Any] = {"bankroll": 80, "rolls": 12, "goal": 200}
_BIASES = {
    "loaded dice": Bias(faces=[1, 1.5, 1, 0.25, 1, 2]),
    "set dice": Bias(srr=7.3, point_only=True),
}
_CRAPLESS, _MANY_DICE = RoundRules((7,), ()), ThreeDiceRules(dice=7, sides=10, tries=9, matches=3)
_ON_UNFAIR_DICE = "pass 10 odds 2x, come 5 limit 1, hard 6 2"

Checkable = GameJob[Any] | SessionsJob
Case = tuple[str, Checkable, int, int]
Tested = tuple[str, list[float]]  # a name, and the p-values of its tests


class Check(NamedTuple):
    """One line of the report of `verify`: what was checked, whether it passed, and the evidence."""

    name: str
    passed: bool
    detail: str
    p_value: float | None = None  # None where equality is demanded


class Verification(Report):
    """The checks that `verify` made. It is true if all passed.

    Attributes
    ----------
    passed : bool
    checks : tuple
        Each has a `name`, `passed`, `detail` and `p_value`.
    false_alarm_rate : float
        About how often a faultless installation fails.
    n, seed : int
    """

    checks: tuple[Check, ...]
    false_alarm_rate: float
    n: int
    seed: int

    def __init__(self, checks: list[Check], false_alarm_rate: float, n: int, seed: int) -> None:
        self._set(checks=tuple(checks), false_alarm_rate=false_alarm_rate, n=n, seed=seed)

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def __bool__(self) -> bool:
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        """Return the checks as plain data: what ``--json`` prints."""
        about = {name: getattr(self, name) for name in ("n", "seed", "passed", "false_alarm_rate")}
        return {"kind": "verify", **about, "checks": [check._asdict() for check in self.checks]}

    def _blocks(self) -> list[Block]:
        rows = [
            ("ok" if check.passed else "FAILED", check.name, check.detail) for check in self.checks
        ]
        failed = sum(not check.passed for check in self.checks)
        verdict = f"All {counted(len(rows), 'check')} passed"
        if failed:
            verdict = f"{failed} of {len(rows)} checks FAILED"
        alarms = f"The overall false-alarm rate is about 1 in {1 / self.false_alarm_rate:,.0f}."
        return [Table(("", "", ""), rows, "<<<"), f"{verdict} with seed {self.seed}. {alarms}"]


# The dice


def _cells(faces: NDArray[np.uint8]) -> NDArray[Any]:
    """Count how often each combination of faces occurs among the rows of an array."""
    outcome = np.zeros(len(faces), np.int16)
    for column in faces.T:
        outcome = 6 * outcome + column - 1
    return np.bincount(outcome, minlength=6 ** faces.shape[1])


def _neighbouring_lanes(stream: Stream) -> NDArray[np.uint8]:
    """Return rows of four faces: the rolls of two tables that read adjacent random bytes."""
    faces = as_array(PAIR_OF_BYTE).take(stream.take(_PIECE // 4), axis=0).reshape(-1, 4)
    return faces[(faces[:, 0] > 0) & (faces[:, 2] > 0)]


def _dice_tests(seed: int, rolls: int) -> Iterator[Tested]:
    """Test that the seeded dice are even, and independent between rolls, streams and seeds."""
    first = Stream(stream_key(seed, Purpose.ROLL), 0)
    counts: dict[str, Any] = {}
    for _ in range(0, rolls, _PIECE):
        pairs = bulk(first, _PIECE, PAIR_OF_BYTE)
        samples = {
            "faces": pairs.reshape(-1, 1),
            "pairs": pairs,
            "one die": bulk(first, _PIECE // 2, FACE_OF_BYTE),
            "three dice": bulk(first, _PIECE // 2, TRIPLE_OF_BYTE),
            "one roll and the next": pairs.reshape(-1, 4),
            "neighbouring lanes": _neighbouring_lanes(first),
        }
        counts = {name: counts.get(name, 0) + _cells(faces) for name, faces in samples.items()}
    for name, twins in ("streams", ((seed, 1), (seed, 2))), ("seeds", ((seed, 3), (seed + 1, 3))):
        pair = [Stream(stream_key(its_seed, Purpose.ROLL), index) for its_seed, index in twins]
        side_by_side = np.hstack([bulk(stream, _PIECE, PAIR_OF_BYTE) for stream in pair])
        counts[f"neighbouring {name}"] = _cells(side_by_side)
    for name, cells in counts.items():
        yield f"dice: {name}", [pearson(cells, cells.mean(), len(cells) - 1)]


# The fast engines against the plain-Python reference, and the GPU against the CPU


def _rows(columns: Columns) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.tolist() for column in columns.values()), strict=True)


def first_difference(job: Checkable, seed: int, start: int, stop: int) -> str | None:
    """Play trials `start` to `stop` on a job's fast engine and in plain Python, and compare.

    Return a description of the first difference, or None if there is none.
    """
    kept = job.run(seed, start, stop, keep=True)
    columns = joined_columns(kept.columns)
    expected: list[int] = []  # each session's expected net, which may not fit in an array
    if isinstance(job, GameJob):
        right = job.columns_of(islice(job.on_the_reference(seed, start), stop - start))
        sums = job.tally_of(columns)
    else:
        setup = job.setups[0]
        sessions = [play_session(setup, setup.session_rolls(seed, i)) for i in range(start, stop)]
        expected = [totals["expected"] for totals in sessions]
        table = np.array([[*(totals | {"expected": 0}).values()] for totals in sessions])
        right = columns_of(table.T, dict(enumerate(expected)), setup.house.chip)
        sums = {"rolls": columns["rolls"].sum()}
    for index, kernel, reference in zip(count(start), _rows(columns), _rows(right)):
        if kernel != reference:
            return f"trial {index} is {kernel} in the kernel and {reference} in the reference"
    moments = kept.tally.get("expected", 0), kept.tally.get("expected_squared", 0)
    if moments != (sum(expected), sum(each**2 for each in expected)):
        return "the kernel's expected nets are not the reference's"
    counted = job.run(seed, start, stop, keep=False).tally
    if counted != kept.tally or any(counted[name] != total for name, total in sums.items()):
        return "the kernel's counts are not the sums of its trials"
    return None


def _counting_difference(job: GameJob[Any], seed: int) -> str | None:
    """Check that a game's totals are the same with `keep=False` as with `keep=True`.

    Return the difference in words, or None. The fastest loop, which only counts, runs only when all
    its parallel tables are busy, so this plays a million games.
    """
    kept = joined_columns(job.run(seed, 0, job.least, keep=True).columns)
    counted = job.run(seed, 0, job.least, keep=False).tally
    return None if counted == job.tally_of(kept) else "its counts are not the sums of its games"


def _given_rolls_difference(played: Any) -> str | None:
    """Replay in plain Python what `resolve_rounds` or the like played, and name any difference."""
    try:
        played.narrate(played.n)  # which checks each game against the reference
    except Disagreement as fault:
        return str(fault)
    return None if played.n else "the kernel finished no game"


def compiled_difference(
    setup: Setup, seed: int, sessions: int, bits: int = 32, roomy: bool = False
) -> tuple[str | None, int]:
    """Play sessions on a strategy's machine code and in plain Python, and compare their totals.

    Return the first difference or None, and how many sessions the machine code finished without
    handing them to a slower engine. `bits` is its word size, and `roomy` allows longer lists.
    """
    from crapsim._compiler.ir.fit import DoesNotFit
    from crapsim._compiler.step import CAPACITIES, compile_session
    from crapsim._engine.compiled.engine import CompiledEngine

    compiled, key = compile_session(setup, CAPACITIES[roomy]), stream_key(seed, Purpose.SESSIONS)
    try:
        engine = CompiledEngine(compiled, bits, make_sampler(setup.dice, setup.house.points))
    except DoesNotFit:
        return None, 0
    totals = np.zeros((TOTALS, sessions), np.int64)
    engine.play(key, 0, np.arange(sessions), lambda: None, totals)
    played = {i: totals_of(row) for i, row in enumerate(totals.T.tolist()) if row[STOP]}
    for index, found in played.items():
        if found != (right := play_session(setup, setup.rolls(Stream(key, index)))):
            return f"session {index} is {found} in machine code and {right} in the reference", 0
    return None, len(played)


def _four_shooters(strategy: str, bias: Bias | None = None) -> Setup:
    return make_setup(strategy, bankroll=150, shooters=4, bias=bias)


def _strategies() -> list[tuple[str, str, Bias | None]]:
    """List the strategies that `verify` plays: each one's name in the report, its bets and dice."""
    unfair = [(f"sessions, {name}", _ON_UNFAIR_DICE, bias) for name, bias in _BIASES.items()]
    return [*((name, name, None) for name in CATALOGUE), *unfair]


def _cases() -> list[Case]:
    """List the runs on which engines are compared: a name, a job, the first trial, and how many.

    Each run is short enough for plain Python to play quickly.
    """
    cases: list[Case] = [
        ("rounds", RoundsJob(), 0, 20_000),
        ("rounds, far into a run", RoundsJob(), 10**6 * BLOCK + 1001, 2000),
        ("three dice", ThreeDiceJob(), 0, 10_000),
        ("walks", WalksJob(12, 30, 2), 0, 500),
        ("long walks", WalksJob(150, 300, 1), 0, 3),
        ("walks at a given p", WalksJob(12, 30, 2, p="18/38"), 0, 200),
        ("three loaded dice", ThreeDiceJob(_BIASES["loaded dice"]), 0, 3000),
    ]
    for name, bias in _BIASES.items():
        cases += [
            (f"rounds by roll, {name}", RoundsJob(bias, by_roll=True), 0, 3000),
            (f"walks, {name}", WalksJob(12, 30, 2, bias=bias), 0, 100),
            (f"sessions, {name}", SessionsJob([_four_shooters(_ON_UNFAIR_DICE, bias)]), 0, 25),
        ]
    return cases + [(name, SessionsJob([_four_shooters(name)]), 0, 25) for name in CATALOGUE]


def _against_reference(seed: int) -> Iterator[Check]:
    """Check that every fast engine gives exactly the results of the plain-Python rules."""

    def check(name: str, difference: str | None, agreed: str) -> Check:
        return Check(name, not difference, difference or f"{agreed} agree")

    variants: list[Case] = [
        ("crapless rounds", RoundsJob(rules=_CRAPLESS), 0, 3000),
        ("seven ten-sided dice", ThreeDiceJob(rules=_MANY_DICE), 0, 500),
    ]
    for name, job, start, trials in variants + _cases():
        difference = first_difference(job, seed, start, start + trials)
        yield check(f"kernel = reference: {name}", difference, f"{trials:,} trials")
    for name, job in (
        ("rounds", RoundsJob()),
        ("rounds, set dice", RoundsJob(_BIASES["set dice"])),
        ("three dice", ThreeDiceJob()),
        ("three loaded dice", ThreeDiceJob(_BIASES["loaded dice"])),
    ):
        difference = _counting_difference(job, seed)
        yield check(f"counted = kept: {name}", difference, f"{job.least:,} games")
    pairs, numbers = roll(10_000, seed=seed), roll(2000, dice=1, seed=seed + 1).ravel()
    for name, games in (
        ("rounds", resolve_rounds(pairs)),
        ("walks", resolve_walks(pairs, start=6, goal=16, bet=2)),
        ("three dice", resolve_three_dice(roll(10_000, dice=3, seed=seed), numbers)),
    ):
        difference = _given_rolls_difference(games)
        yield check(f"kernel = reference: {name} of given rolls", difference, f"{games.n:,} games")
    for name, strategy, bias in _strategies():
        difference, played = compiled_difference(_four_shooters(strategy, bias), seed, 25)
        detail = difference or f"{played} sessions agree"
        yield Check(f"machine code = reference: {name}", played > 0, detail)


def _against_cpu(seed: int) -> Iterator[Check]:
    """Check that the GPU gives exactly the CPU's results, with trials kept and only counted."""
    from crapsim._engine.gpu.job import on_gpu
    from crapsim._games.gpu import game_on_gpu

    def outcome(chunk: Chunk) -> object:
        columns = joined_columns(chunk.columns)
        return chunk.tally, [column.tolist() for column in columns.values()]

    for name, job, start, trials in _cases():
        stop, same = start + 40 * trials, True
        for keep in (False, True):
            try:
                moved, _ = on_gpu(job) if isinstance(job, SessionsJob) else game_on_gpu(job, keep)
                found = moved.run(seed, start, stop, keep)
                same &= outcome(found) == outcome(job.run(seed, start, stop, keep))
            except Disagreement:
                same = False
        detail = f"{stop - start:,} trials {'agree' if same else 'differ'}"
        yield Check(f"GPU = CPU: {name}", same, detail)


# Estimates against exact values


def _rate_p(estimate: Estimate, n: int) -> float:
    """Return the two-sided p-value of a simulated rate against its exact chance.

    It uses the binomial distribution itself, since counts of rare events are far from normal.
    """
    from scipy.special import betainc, betaincc

    hits, chance = round(estimate.value * n), float(estimate.exact or 0)
    at_least = betainc(hits, n - hits + 1, chance) if hits else 1.0
    at_most = betaincc(hits + 1, n - hits, chance) if hits < n else 1.0
    return min(1.0, 2 * float(min(at_least, at_most)))


def _mean_p(estimate: Estimate) -> float:
    """Return the two-sided p-value of a simulated mean against its exact value, or 0 if unknown."""
    z = estimate.z
    return 0.0 if z is None or math.isnan(z) else math.erfc(abs(z) / math.sqrt(2))


def _against_chance(seed: int, n: int, workers: Any) -> Iterator[Tested]:
    """Test the dice, and test whether simulations of every game come near its exact values."""

    def p_values(games: Any) -> list[float]:
        return [_rate_p(games.win_rate, games.n), _mean_p(games.mean_rolls)]

    yield from _dice_tests(seed, 100 * n)
    run: dict[str, Any] = {"seed": seed, "workers": workers}
    rounds = simulate_rounds(1000 * n, **run)
    parts = rounds.first_roll_win_rate, rounds.first_roll_loss_rate, rounds.point_win_rate
    yield "exact: rounds", p_values(rounds) + [_rate_p(rate, rounds.n) for rate in parts]
    yield "exact: three dice", p_values(simulate_three_dice(1000 * n, **run))

    on_cpu = run | {"workers": None} if is_gpu(workers) else run  # the GPU plays no other rules
    crapless = simulate_rounds(10 * n, **_CRAPLESS._asdict(), **on_cpu)
    yield "exact: crapless rounds", p_values(crapless)
    many_dice = simulate_three_dice(n, **_MANY_DICE._asdict(), **on_cpu)
    yield "exact: seven ten-sided dice", p_values(many_dice)

    walks = simulate_walks(10 * n, start=10, **run)
    yield "exact: walks", [_rate_p(walks.win_rate, walks.n), _mean_p(walks.mean_games)]
    for name, dice in _BIASES.items():
        yield f"exact: rounds, {name}", p_values(simulate_rounds(100 * n, bias=dice, **run))
    for name, strategy, bias in _strategies():
        played = simulate_sessions(strategy, n, **_SESSION, bias=bias, exact=True, **run)
        of_rates = [_rate_p(rate, n) for rate in (played.ahead, played.ruined, played.reached_goal)]
        means = played.mean_net, played.expected_net, played.mean_rolls
        yield f"exact: {name}", of_rates + [_mean_p(mean) for mean in means if mean]


def verify(
    n: int = 100_000, *, seed: Seed = None, workers: Any = None, progress: bool = False
) -> Verification:
    """Check the kernels against the reference, the dice, and every game's exact values.

    Parameters
    ----------
    n : int
        Sessions of each catalogue strategy, from 10,000 up. The dice get 100 times as
        many rolls, and rounds and three-dice games 1,000 times as many trials.
    seed, workers, progress
        As in `simulate_rounds`. With ``workers="gpu"``, every game and catalogue strategy
        is also played on both the GPU and the CPU, which must agree exactly.

    Returns
    -------
    Verification
        A faultless installation fails about once in 100,000 runs.
    """
    n, seed, workers = whole("n", n, 10_000, 10**10), resolve_seed(seed), check_workers(workers)
    checks: list[Check] = []
    tested: list[Tested] = []

    def collect(done: list[Any], stage: Iterable[Any]) -> None:
        for item in stage:
            done.append(item)
            show(len(checks) + len(tested))

    with progress_bar(flag("progress", progress), "checks") as show:
        if is_gpu(workers):
            collect(checks, _against_cpu(seed))
        # After a failed check, a run on the GPU would only stop with an error.
        if all(check.passed for check in checks):
            collect(checks, _against_reference(seed))
        if all(check.passed for check in checks) or not is_gpu(workers):
            collect(tested, _against_chance(seed, n, workers))
    # The statistical tests share the false-alarm rate equally, by Bonferroni's correction.
    threshold = _FALSE_ALARM_RATE / max(1, sum(len(each) for _, each in tested))
    for name, p_values in tested:
        least = min(p_values)
        detail = f"p = {least:.2g}" + f", the least of {len(p_values)}" * (len(p_values) > 1)
        checks.append(Check(name, least >= threshold, detail, least))
    return Verification(checks, _FALSE_ALARM_RATE, n, seed)
