"""The outcome of `verify`.

Tests of the dice. Each gives a p-value.

Kernels against the reference, trial by trial. Each check returns the first difference.

All the checks together.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import count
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
from crapsim._run.job import Chunk, Job, joined_columns
from crapsim._run.progress import Progress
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


class Check(NamedTuple):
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
        verdict = (
            f"{failed} of {len(rows)} checks FAILED"
            if failed
            else f"All {counted(len(rows), 'check')} passed"
        )
        alarms = f"The overall false-alarm rate is about 1 in {1 / self.false_alarm_rate:,.0f}."
        return [Table(("", "", ""), rows, "<<<"), f"{verdict} with seed {self.seed}. {alarms}"]


_PIECE = 2**21


def _evenness(counts: NDArray[Any]) -> float:
    return pearson(counts, counts.mean(), len(counts) - 1)


def _cells(faces: NDArray[np.uint8]) -> NDArray[Any]:
    """Count rows of faces by outcome."""
    outcome = np.zeros(len(faces), np.int16)
    for column in faces.T:
        outcome = 6 * outcome + column - 1
    return np.bincount(outcome, minlength=6 ** faces.shape[1])


def _lanes(stream: Stream) -> NDArray[np.uint8]:
    """Pair the rolls that two neighbouring lanes get from one word."""
    faces = as_array(PAIR_OF_BYTE).take(stream.take(_PIECE // 4), axis=0).reshape(-1, 4)
    return faces[(faces[:, 0] > 0) & (faces[:, 2] > 0)]


def dice_p_values(seed: int, rolls: int) -> dict[str, float]:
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
            "neighbouring lanes": _lanes(first),
        }
        counts = {name: counts.get(name, 0) + _cells(faces) for name, faces in samples.items()}
    for name, twins in ("streams", ((seed, 1), (seed, 2))), ("seeds", ((seed, 3), (seed + 1, 3))):
        streams = [Stream(stream_key(its_seed, Purpose.ROLL), index) for its_seed, index in twins]
        counts[f"neighbouring {name}"] = _cells(
            np.hstack([bulk(stream, _PIECE, PAIR_OF_BYTE) for stream in streams])
        )
    return {name: _evenness(cells) for name, cells in counts.items()}


Row = tuple[Any, ...]


def _reference_rows(job: Job, seed: int, start: int, expected: list[int]) -> Iterator[Row]:
    """Yield what the kernel should keep of each trial from `start` on.

    Sessions' expected nets go into `expected` too, with all their digits.
    """
    if isinstance(job, GameJob):
        yield from map(job.row, job.on_the_reference(seed, start))
    elif isinstance(job, SessionsJob):
        for index in count(start):
            totals = play_session(job.setups[0], job.setups[0].session_rolls(seed, index))
            expected.append(totals["expected"])
            kept = columns_of(
                np.array([[*(totals | {"expected": 0}).values()]]).T,
                {0: expected[-1]},
                job.setups[0].house.chip,
            )
            yield tuple(column.item() for column in kept.values())


def first_difference(job: Job, seed: int, start: int, stop: int) -> str | None:
    kept = job.run(seed, start, stop, keep=True)
    columns = joined_columns(kept.columns)
    kernel_rows: Iterable[Row] = zip(*(x.tolist() for x in columns.values()), strict=True)
    reference_rows = _reference_rows(job, seed, start, expected := list[int]())
    for index, kernel, reference in zip(count(start), kernel_rows, reference_rows):
        if kernel != reference:
            return f"trial {index} is {kernel} in the kernel and {reference} in the reference"
    moments = kept.tally.get("expected", 0), kept.tally.get("expected_squared", 0)
    if moments != (sum(expected), sum(each**2 for each in expected)):
        return "the kernel's expected nets are not the reference's"
    counted = job.run(seed, start, stop, keep=False).tally
    sums = job.tally_of(columns) if isinstance(job, GameJob) else {"rolls": columns["rolls"].sum()}
    if counted != kept.tally or any(counted[name] != total for name, total in sums.items()):
        return "the kernel's counts are not the sums of its trials"
    return None


def counting_difference(job: GameJob[Any], seed: int) -> str | None:
    """Check the quickest loop, which only counts, and only runs when all its columns are busy."""
    kept = joined_columns(job.run(seed, 0, job.least, keep=True).columns)
    counted = job.run(seed, 0, job.least, keep=False).tally
    return None if counted == job.tally_of(kept) else "its counts are not the sums of its games"


def given_rolls_difference(played: Any) -> str | None:
    """Check the result of `resolve_rounds`, `resolve_walks` or `resolve_three_dice`."""
    try:
        played.narrate(played.n)  # which checks each game against the reference
    except Disagreement as fault:
        return str(fault)
    return None if played.n else "the kernel finished no game"


def compiled_difference(
    setup: Setup, seed: int, sessions: int, bits: int = 32, roomy: bool = False
) -> tuple[str | None, int]:
    """Check a strategy's machine code. Also count the sessions that it did not abandon."""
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


FALSE_ALARM_RATE = 1e-5

# Small enough that the whole catalogue is solvable, and tight enough that cash runs short.
SESSION: dict[str, Any] = {"bankroll": 80, "rolls": 12, "goal": 200}

BIASES = {
    "loaded dice": Bias(faces=[1, 1.5, 1, 0.25, 1, 2]),
    "set dice": Bias(srr=7.3, point_only=True),
}
_CRAPLESS, _MANY_DICE = RoundRules((7,), ()), ThreeDiceRules(dice=7, sides=10, tries=9, matches=3)
_ON_UNFAIR_DICE = "pass 10 odds 2x, come 5 limit 1, hard 6 2"

Case = tuple[str, GameJob[Any] | SessionsJob, int, int]
Tested = tuple[str, list[float]]  # a name, and the p-values of its tests


def _rate_p(estimate: Estimate, n: int) -> float:
    """Test a count against the binomial itself, since rare events are far from normal."""
    from scipy.special import betainc, betaincc

    hits, chance = round(estimate.value * n), float(estimate.exact or 0)
    at_least = betainc(hits, n - hits + 1, chance) if hits else 1.0
    at_most = betaincc(hits + 1, n - hits, chance) if hits < n else 1.0
    return min(1.0, 2 * float(min(at_least, at_most)))


def _mean_p(estimate: Estimate) -> float:
    z = estimate.z
    return 0.0 if z is None or math.isnan(z) else math.erfc(abs(z) / math.sqrt(2))


def _cases() -> list[Case]:
    """List a name, a job, its first trial, and as many trials as the reference plays quickly."""
    cases: list[Case] = [
        ("rounds", RoundsJob(), 0, 20_000),
        ("rounds, far into a run", RoundsJob(), 10**6 * BLOCK + 1001, 2000),
        ("three dice", ThreeDiceJob(), 0, 10_000),
        ("walks", WalksJob(12, 30, 2), 0, 500),
        ("long walks", WalksJob(150, 300, 1), 0, 3),
        ("walks at a given p", WalksJob(12, 30, 2, p="18/38"), 0, 200),
        ("three loaded dice", ThreeDiceJob(BIASES["loaded dice"]), 0, 3000),
    ]
    for name, bias in BIASES.items():
        setup = make_setup(_ON_UNFAIR_DICE, bankroll=150, shooters=4, bias=bias)
        cases += [
            (f"rounds by roll, {name}", RoundsJob(bias, by_roll=True), 0, 3000),
            (f"walks, {name}", WalksJob(12, 30, 2, bias=bias), 0, 100),
            (f"sessions, {name}", SessionsJob([setup]), 0, 25),
        ]
    cases += [
        (name, SessionsJob([make_setup(name, bankroll=150, shooters=4)]), 0, 25)
        for name in CATALOGUE
    ]
    return cases


def _against_cpu(seed: int) -> Iterator[Check]:
    from crapsim._engine.gpu.job import on_gpu
    from crapsim._games.gpu import game_on_gpu

    for name, job, start, trials in _cases():
        stop, same = start + 40 * trials, True
        for keep in (False, True):
            try:
                moved, _ = on_gpu(job) if isinstance(job, SessionsJob) else game_on_gpu(job, keep)
                found = moved.run(seed, start, stop, keep)
                same &= _outcome(found) == _outcome(job.run(seed, start, stop, keep))
            except Disagreement:
                same = False
        yield Check(
            f"GPU = CPU: {name}", same, f"{stop - start:,} trials {'agree' if same else 'differ'}"
        )


def _outcome(chunk: Chunk) -> object:
    names = chunk.columns[0] if chunk.columns else ()
    return chunk.tally, [
        np.concatenate([x[name] for x in chunk.columns]).tolist() for name in names
    ]


def _against_reference(seed: int) -> Iterator[Check]:
    variants: list[Case] = [
        ("crapless rounds", RoundsJob(rules=_CRAPLESS), 0, 3000),
        ("seven ten-sided dice", ThreeDiceJob(rules=_MANY_DICE), 0, 500),
    ]
    for name, job, start, trials in variants + _cases():
        difference = first_difference(job, seed, start, start + trials)
        yield Check(
            f"kernel = reference: {name}", not difference, difference or f"{trials:,} trials agree"
        )
    for name, job in (
        ("rounds", RoundsJob()),
        ("rounds, set dice", RoundsJob(BIASES["set dice"])),
        ("three dice", ThreeDiceJob()),
        ("three loaded dice", ThreeDiceJob(BIASES["loaded dice"])),
    ):
        difference = counting_difference(job, seed)
        detail = difference or f"{job.least:,} games agree"
        yield Check(f"counted = kept: {name}", not difference, detail)
    pairs, numbers = roll(10_000, seed=seed), roll(2000, dice=1, seed=seed + 1).ravel()
    for name, games in (
        ("rounds", resolve_rounds(pairs)),
        ("walks", resolve_walks(pairs, start=6, goal=16, bet=2)),
        ("three dice", resolve_three_dice(roll(10_000, dice=3, seed=seed), numbers)),
    ):
        difference = given_rolls_difference(games)
        detail = difference or f"{games.n:,} games agree"
        yield Check(f"kernel = reference: {name} of given rolls", not difference, detail)
    unfair = {f"sessions, {name}": (_ON_UNFAIR_DICE, bias) for name, bias in BIASES.items()}
    for name, (strategy, bias) in ({name: (name, None) for name in CATALOGUE} | unfair).items():
        setup = make_setup(strategy, bankroll=150, shooters=4, bias=bias)
        difference, played = compiled_difference(setup, seed, 25)
        detail = difference or f"{played} sessions agree"
        yield Check(f"machine code = reference: {name}", played > 0, detail)


def _against_chance(seed: int, n: int, workers: Any) -> Iterator[Tested]:
    for name, p_value in dice_p_values(seed, 100 * n).items():
        yield f"dice: {name}", [p_value]
    rounds = simulate_rounds(1000 * n, seed=seed, workers=workers)
    rates = [
        rounds.win_rate,
        rounds.first_roll_win_rate,
        rounds.first_roll_loss_rate,
        rounds.point_win_rate,
    ]
    yield (
        "exact: rounds",
        [*(_rate_p(rate, rounds.n) for rate in rates), _mean_p(rounds.mean_rolls)],
    )
    games = simulate_three_dice(1000 * n, seed=seed, workers=workers)
    yield "exact: three dice", [_rate_p(games.win_rate, games.n), _mean_p(games.mean_rolls)]
    threads = None if is_gpu(workers) else workers  # variants play on the CPU
    for name, variant in (
        (
            "crapless rounds",
            simulate_rounds(10 * n, **_CRAPLESS._asdict(), seed=seed, workers=threads),
        ),
        (
            "seven ten-sided dice",
            simulate_three_dice(n, **_MANY_DICE._asdict(), seed=seed, workers=threads),
        ),
    ):
        yield f"exact: {name}", [_rate_p(variant.win_rate, variant.n), _mean_p(variant.mean_rolls)]
    walks = simulate_walks(10 * n, start=10, seed=seed, workers=workers)
    yield "exact: walks", [_rate_p(walks.win_rate, walks.n), _mean_p(walks.mean_games)]
    sessions: dict[str, tuple[str, Bias | None]] = {name: (name, None) for name in CATALOGUE}
    for name, bias in BIASES.items():
        rounds = simulate_rounds(100 * n, bias=bias, seed=seed, workers=workers)
        p_values = [_rate_p(rounds.win_rate, rounds.n), _mean_p(rounds.mean_rolls)]
        yield f"exact: rounds, {name}", p_values
        sessions[f"sessions, {name}"] = _ON_UNFAIR_DICE, bias
    for name, (strategy, dice) in sessions.items():
        options: dict[str, Any] = SESSION | {
            "bias": dice,
            "exact": True,
            "seed": seed,
            "workers": workers,
        }
        played = simulate_sessions(strategy, n, **options)
        p_values = [_rate_p(rate, n) for rate in (played.ahead, played.ruined, played.reached_goal)]
        means = played.mean_net, played.expected_net, played.mean_rolls
        yield f"exact: {name}", [*p_values, *(_mean_p(mean) for mean in means if mean)]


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
    bar = Progress(None, "checks", None, flag("progress", progress))
    checks: list[Check] = []
    tested: list[Tested] = []
    stages: list[tuple[list[Any], Iterator[Any]]] = [
        (checks, _against_reference(seed)),
        (tested, _against_chance(seed, n, workers)),
    ]
    if is_gpu(workers):
        stages.insert(0, (checks, _against_cpu(seed)))
    try:
        for done, stage in stages:
            for item in stage:
                done.append(item)
                bar.show(len(checks) + len(tested))
            if is_gpu(workers) and not all(check.passed for check in checks):
                break  # a run on this device would only stop with an error
    finally:
        bar.close()
    threshold = FALSE_ALARM_RATE / max(1, sum(len(each) for _, each in tested))  # Bonferroni
    for name, p_values in tested:
        least = min(p_values)
        detail = f"p = {least:.2g}" + f", the least of {len(p_values)}" * (len(p_values) > 1)
        checks.append(Check(name, least >= threshold, detail, least))
    return Verification(checks, FALSE_ALARM_RATE, n, seed)
