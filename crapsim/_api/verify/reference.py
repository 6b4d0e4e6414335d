"""Kernels against the reference, trial by trial. Each check returns the first difference."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

import numpy as np

from crapsim._base.errors import Disagreement
from crapsim._engine.jobs import SessionsJob, columns_of
from crapsim._games.jobs import GameJob
from crapsim._run.job import Job, joined_columns
from crapsim._strategy.session import play_session
from crapsim._strategy.setup import Setup
from crapsim._strategy.statistics import STOP, TOTALS, totals_of
from crapsim._table.dice.sampler import make_sampler
from crapsim._table.dice.streams import Purpose, Stream, stream_key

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
