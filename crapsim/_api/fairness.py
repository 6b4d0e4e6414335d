"""Testing recorded rolls for fairness."""

from __future__ import annotations

import os
from collections.abc import Mapping

from numpy.typing import ArrayLike

from crapsim._base.files import PathLike
from crapsim._results.fairness import Fairness
from crapsim._table.dice.arrays import tallied
from crapsim._table.dice.logs.read import read_log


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
    >>> import crapsim
    >>> result = fairness(crapsim.roll(600, seed=1))
    >>> result.looks_fair, result.srr.low < 6 < result.srr.high
    (True, True)
    """
    if isinstance(dice, str | os.PathLike):
        log = read_log(dice, layout, column, skip_invalid, takes_odd_face=True)
        log.warn()
        return Fairness(log.counts, log.rolls, log.odd_face)
    if layout or column or skip_invalid:
        raise ValueError(
            "layout, column and skip_invalid say how to read a file, and dice is not one"
        )
    return Fairness(*tallied(dice))
