"""Arrays of rolls: making them, playing them and testing them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from crapsim._api.logs.read import read_log
from crapsim._base.checks import flag, shown, whole
from crapsim._base.files import PathLike
from crapsim._engine.dice.sampler import make_sampler, throw_sampler
from crapsim._engine.games.recorded_kernel import resolve_totals, table_bytes
from crapsim._results.fairness import Fairness
from crapsim._results.recorded import RecordedRounds
from crapsim._run.machine import check_memory
from crapsim._table.dice.arrays import as_dice, tallied
from crapsim._table.dice.bias import BiasLike, one_die, two_dice
from crapsim._table.dice.model import FAIR_DIE
from crapsim._table.dice.seeds import Seed, resolve_seed
from crapsim._table.dice.streams import FACES_OF_BYTE, Purpose, Stream, bulk, stream_key

_PIECE = 2**16


def roll(
    n: int, *, dice: int = 2, seed: Seed = None, bias: BiasLike = None, dtype: DTypeLike = "uint8"
) -> NDArray[Any]:
    """Roll dice.

    Parameters
    ----------
    n : int
        The number of rolls. With one seed, fewer rolls are a prefix of more.
    dice : {1, 2, 3}
        Dice in each roll.
    seed : None, int, SeedSequence or Generator
        These dice are not those that a simulation with the same seed plays.
    bias : Bias, optional
        Dice that are not fair. One die or three take only its `faces` form.
    dtype : numeric type
        The default takes least memory, but cannot go below zero, so ``3 - 5`` is 254.
        Pass ``int`` if you will subtract or multiply faces.

    Returns
    -------
    ndarray
        Faces from 1 to 6, with shape (n, dice).

    Examples
    --------
    >>> dice = roll(3, seed=1, dtype=int)
    >>> (dice[:, 0] - dice[:, 1]).tolist()
    [0, 4, -2]
    """
    n, dice = whole("n", n, 0, 10**15), whole("dice", dice, 1, 3)
    try:
        kind = np.dtype(dtype)
    except (TypeError, ValueError):
        kind = np.dtype(object)
    if kind.kind not in "iuf":
        raise TypeError(f"dtype must be a type of integer or float, not {shown(dtype)}")
    check_memory(n * dice * kind.itemsize, f"n={n:,}", "roll fewer at a time")
    stream = Stream(stream_key(resolve_seed(seed), Purpose.ROLL), 0)
    if two_dice(bias).fair if dice == 2 else one_die(bias) == FAIR_DIE:
        return bulk(stream, n, dice).astype(kind, copy=False)
    sampler = make_sampler(two_dice(bias)) if dice == 2 else throw_sampler(one_die(bias), dice)
    faces = np.array([each or (0,) * dice for each in FACES_OF_BYTE[dice]], kind)
    rolls, codes, point = np.empty((n, dice), kind), np.empty(_PIECE, np.uint8), 0
    for start in range(0, n, _PIECE):
        size = min(_PIECE, n - start)
        draws = stream.take(-(-size // 2)).view("<u4")[:size]
        point = table_bytes()(draws=draws, out=codes, point=point, **sampler.arguments)
        rolls[start : start + size] = faces[codes[:size]]
    return rolls


def resolve_rounds(dice: ArrayLike, *, by_roll: bool = False) -> RecordedRounds:
    """Play craps with the given rolls, in order.

    Parameters
    ----------
    dice : array_like
        Faces with shape (n, 2), or totals with shape (n,).
    by_roll : bool
        As in `simulate_rounds`.

    Returns
    -------
    RecordedRounds
        A dict of the arrays `won`, `rolls` and `point`, with one entry for each finished
        round. It prints as a summary. The last ``len(dice) - rolls.sum()`` rolls belong
        to a round that is unfinished.

    Examples
    --------
    >>> resolve_rounds([7, 4, 9, 7, 6]).won
    array([ True, False])
    """
    faces = as_dice(dice)
    totals = faces[:, 0] + faces[:, 1] if faces.ndim == 2 else faces.copy()
    won, rolls, point = (np.empty(len(totals), kind) for kind in (bool, np.int64, np.uint8))
    columns = {"won": won, "rolls": rolls, "point": point}
    finished = resolve_totals()(totals=totals, **columns)
    settings = {"unfinished_rolls": len(totals) - int(rolls[:finished].sum())}
    settings |= {"by_roll": True} if flag("by_roll", by_roll) else {}
    return RecordedRounds({name: x[:finished].copy() for name, x in columns.items()}, settings)


def fairness(
    dice: ArrayLike | Mapping[int, int] | PathLike,
    *,
    layout: str | None = None,
    column: str | None = None,
    skip_invalid: bool = False,
) -> Fairness:
    """Test whether recorded rolls look like those of fair dice.

    Parameters
    ----------
    dice : array_like, dict or path
        Faces with shape (n, 2), totals with shape (n,), a dict of the count of each total,
        or a file that holds a log or a tally sheet.
    layout, column, skip_invalid
        For a file, as in `read_dice`. In a tally sheet, `column` names the counts.

    Returns
    -------
    Fairness

    Examples
    --------
    >>> result = fairness(roll(600, seed=1))
    >>> result.looks_fair, result.srr.low < 6 < result.srr.high
    (True, True)
    """
    if isinstance(dice, str | os.PathLike):
        log = read_log(dice, layout, column, skip_invalid)
        log.warn()
        return Fairness(log.counts, log.rolls)
    if layout or column or skip_invalid:
        raise ValueError(
            "layout, column and skip_invalid say how to read a file, and dice is not one"
        )
    return Fairness(*tallied(dice))
