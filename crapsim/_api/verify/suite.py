"""All the checks together."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from crapsim._api.sessions import simulate_sessions
from crapsim._api.verify.dice import dice_p_values
from crapsim._api.verify.reference import (
    compiled_difference,
    counting_difference,
    first_difference,
    given_rolls_difference,
)
from crapsim._base.checks import flag, whole
from crapsim._base.errors import Disagreement
from crapsim._engine.jobs import SessionsJob
from crapsim._games.arrays import resolve_rounds, resolve_three_dice, resolve_walks, roll
from crapsim._games.jobs import GameJob, RoundsJob, ThreeDiceJob, WalksJob
from crapsim._games.simulate import simulate_rounds, simulate_three_dice, simulate_walks
from crapsim._results.estimate import Estimate
from crapsim._results.verification import Check, Verification
from crapsim._run.job import Chunk
from crapsim._run.progress import Progress
from crapsim._run.workers import check_workers, is_gpu
from crapsim._strategy.catalogue import CATALOGUE
from crapsim._strategy.setup import make_setup
from crapsim._table.dice.bias import Bias
from crapsim._table.dice.seeds import Seed, resolve_seed
from crapsim._table.dice.streams import BLOCK
from crapsim._table.game_rules import RoundRules, ThreeDiceRules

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
    from crapsim._games.gpu.job import game_on_gpu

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
