"""Kernels against the reference, trial by trial. Each check returns the first difference."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

import numpy as np

from crapsim._engine.dice.sampler import make_sampler
from crapsim._engine.games.jobs import RoundsJob, ThreeDiceJob, WalksJob
from crapsim._engine.jobs import SessionsJob, columns_of
from crapsim._run.job import Job
from crapsim._strategy import trials
from crapsim._strategy.session import play_session
from crapsim._strategy.setup import Setup
from crapsim._strategy.statistics import STOP, TOTALS, totals_of
from crapsim._table.dice.streams import Purpose, Stream, stream_key
from crapsim._table.games import Round

Row = tuple[Any, ...]


def round_row(game: Round) -> Row:
    return game.won, len(game.rolls), game.point or 0


def _reference_rows(job: Job, seed: int, start: int, expected: list[int]) -> Iterator[Row]:
    """Yield what the kernel should keep of each trial from `start` on.

    Sessions' expected nets go into `expected` too, with all their digits.
    """
    if isinstance(job, RoundsJob):
        yield from map(round_row, trials.rounds(seed, start, job.dice))
    elif isinstance(job, ThreeDiceJob):
        yield from (
            (game.won, len(game.rolls), game.number)
            for game in trials.three_dice_games(seed, start, job.die)
        )
    elif isinstance(job, WalksJob):
        for index in count(start):
            walk = job.replay(seed, index)
            yield walk.won, walk.games
    elif isinstance(job, SessionsJob):
        for index in count(start):
            totals = play_session(job.setups[0], trials.session_rolls(seed, index, job.setups[0]))
            expected.append(totals["expected"])
            kept = columns_of(
                np.array([[*(totals | {"expected": 0}).values()]]).T,
                {0: expected[-1]},
                job.setups[0].house.chip,
            )
            yield tuple(column.item() for column in kept.values())


def first_difference(job: Job, seed: int, start: int, stop: int) -> str | None:
    kept = job.run(seed, start, stop, keep=True)
    columns = [
        np.concatenate([piece[name] for piece in kept.columns]).tolist() for name in kept.columns[0]
    ]
    kernel_rows: Iterable[Row] = zip(*columns, strict=True)
    reference_rows = _reference_rows(job, seed, start, expected := list[int]())
    for index, kernel, reference in zip(count(start), kernel_rows, reference_rows):
        if kernel != reference:
            return f"trial {index} is {kernel} in the kernel and {reference} in the reference"
    moments = kept.tally.get("expected", 0), kept.tally.get("expected_squared", 0)
    if moments != (sum(expected), sum(each**2 for each in expected)):
        return "the kernel's expected nets are not the reference's"
    counted = job.run(seed, start, stop, keep=False).tally
    summed = dict(zip(kept.columns[0], columns, strict=True))
    sums = {"wins": "won", "rolls": "rolls", "games": "games"}
    if counted != kept.tally or any(
        counted[k] != sum(summed[v]) for k, v in sums.items() if k in counted
    ):
        return "the kernel's counts are not the sums of its trials"
    return None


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
