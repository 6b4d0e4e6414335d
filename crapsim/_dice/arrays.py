"""Rolls that a caller holds in an array."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crapsim._checks import shown
from crapsim._dice.streams import Faces


def as_dice(dice: ArrayLike) -> NDArray[np.uint8]:
    """Check a caller's rolls: faces with shape (n, 2), or totals with shape (n,)."""
    allowed = "dice must be faces with shape (n, 2) or totals with shape (n,)"
    try:
        rolls = np.asarray(dice)
    except ValueError:
        raise ValueError(f"{allowed}, not rows of different lengths") from None
    if rolls.dtype.kind not in "iuf":
        raise TypeError(f"{allowed}, not {shown(dice)}")
    if rolls.ndim == 0 or rolls.shape[1:] not in ((), (2,)):
        raise ValueError(f"{allowed}, not shape {rolls.shape}")
    what, low, high = ("faces", 1, 6) if rolls.ndim == 2 else ("totals", 2, 12)
    valid = (rolls >= low) & (rolls <= high)
    if rolls.dtype.kind == "f":
        valid &= rolls == np.floor(rolls)
    if not valid.all():
        row = int(np.argwhere(~valid)[0, 0])
        raise ValueError(
            f"dice[{row}] is {rolls[row].tolist()}; {what} are whole numbers from {low} to {high}"
        )
    return rolls.astype(np.uint8, copy=False)


def each_roll(dice: NDArray[np.uint8]) -> Iterator[Faces]:
    """Yield checked rolls as the reference takes them: two faces, or a lone total."""
    for start in range(0, len(dice), 4096):
        piece = dice[start : start + 4096]
        yield from map(tuple, piece.reshape(len(piece), -1).tolist())
