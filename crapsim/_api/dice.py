"""Rolls in bulk, and rounds from a caller's rolls."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crapsim._checks import whole
from crapsim._dice.arrays import as_dice
from crapsim._dice.seeds import Seed, resolve_seed
from crapsim._dice.streams import Purpose, Stream, bulk, stream_key
from crapsim._results.base import Trials
from crapsim._run.machine import check_memory


def roll(n: int, *, dice: int = 2, seed: Seed = None) -> NDArray[np.uint8]:
    """Roll fair dice.

    Parameters
    ----------
    n : int
        The number of rolls. With one seed, fewer rolls are a prefix of more.
    dice : {1, 2, 3}
        Dice in each roll.
    seed : None, int, SeedSequence or Generator

    Returns
    -------
    ndarray of uint8
        Faces from 1 to 6, with shape (n, dice).
    """
    n, dice = whole("n", n, 0, 10**15), whole("dice", dice, 1, 3)
    check_memory(n * dice, f"n={n:,}", "roll fewer at a time")
    return bulk(Stream(stream_key(resolve_seed(seed), Purpose.ROLL), 0), n, dice)


def resolve_rounds(dice: ArrayLike) -> Trials:
    """Play craps with the given rolls, in order.

    Parameters
    ----------
    dice : array_like
        Faces with shape (n, 2), or totals with shape (n,).

    Returns
    -------
    dict of arrays
        `won`, `rolls` and `point` (0 if none was set), with one entry for each
        finished round; also readable as attributes. The last
        ``len(dice) - rolls.sum()`` rolls belong to a round that is unfinished.

    Examples
    --------
    >>> resolve_rounds([7, 4, 9, 7, 6]).won
    array([ True, False])
    """
    faces = as_dice(dice)
    totals = faces[:, 0] + faces[:, 1] if faces.ndim == 2 else faces.copy()
    from crapsim._kernels.rounds import resolve_totals

    won, rolls, point = (np.empty(len(totals), kind) for kind in (bool, np.int64, np.uint8))
    finished = resolve_totals(totals, won, rolls, point)
    return Trials(
        won=won[:finished].copy(), rolls=rolls[:finished].copy(), point=point[:finished].copy()
    )
