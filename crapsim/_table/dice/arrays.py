"""Checking and counting the rolls that a user passes in an array, as faces or as totals."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crapsim._base.checks import shown, whole
from crapsim._table.dice.model import WAYS
from crapsim._table.dice.streams import Faces

_PIECE = 2**14  # rolls that are checked and copied while they are in the cache


def as_numbers(values: ArrayLike, allowed: str, has_shape: Callable[[Any], bool]) -> NDArray[Any]:
    """Convert a user's argument to a numeric array, and check its shape with `has_shape`.

    `allowed` says what the argument should be, and begins each error message.
    """
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{allowed}, not rows of different lengths") from None
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{allowed}, not {shown(values)}")
    if not has_shape(array.shape):
        raise ValueError(f"{allowed}, not shape {array.shape}")
    if np.ma.is_masked(values):
        raise ValueError(f"{allowed}, with none of them masked")
    return array


def as_bytes(name: str, array: NDArray[Any], what: str, low: int, high: int) -> NDArray[np.uint8]:
    """Copy an array to bytes, checking that it holds whole numbers from `low` to `high`.

    An error names the first bad row of the argument `name`, and calls the numbers `what`.
    """
    found = np.empty(array.shape, np.uint8)
    for start in range(0, len(array), _PIECE):
        piece = array[start : start + _PIECE]
        if piece.dtype.kind == "f" or not low <= piece.min() <= piece.max() <= high:
            valid = (piece >= low) & (piece <= high) & (piece == np.floor(piece))
            for row in np.argwhere(~valid)[:1, 0]:
                raise ValueError(
                    f"{name}[{start + row}] is {shown(piece[row].tolist())}; {what} are whole "
                    f"numbers from {low} to {high}"
                )
        found[start : start + _PIECE] = piece
    return found


def as_dice(dice: ArrayLike) -> NDArray[np.uint8]:
    """Check and copy a caller's rolls: faces with shape (n, 2), or totals with shape (n,)."""
    allowed = "dice must be faces with shape (n, 2) or totals with shape (n,)"
    rolls = as_numbers(dice, allowed, lambda shape: len(shape) == 1 or shape[1:] == (2,))
    return as_bytes("dice", rolls, *(("faces", 1, 6) if rolls.ndim == 2 else ("totals", 2, 12)))


def totals_of(dice: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return the total of each roll, given either pairs of faces or totals."""
    if dice.ndim == 1:
        return dice
    # Each pair is read as one number, since NumPy is slow to add two columns of bytes.
    pairs = np.ascontiguousarray(dice).view(np.uint16).ravel()
    return (pairs + (pairs >> 8)).astype(np.uint8)


def each_roll(dice: NDArray[np.uint8]) -> Iterator[Faces]:
    """Yield each row of an array of rolls as a tuple: `(3, 4)` for faces, `(7,)` for a total."""
    for start in range(0, len(dice), 4096):
        piece = dice[start : start + 4096]
        yield from map(tuple, piece.reshape(len(piece), -1).tolist())


def count_outcomes(dice: NDArray[np.uint8]) -> NDArray[np.int64]:
    """Count rolls: pairs of faces in a 6 by 6 table, or totals in an array indexed by total."""
    if dice.ndim == 1:
        return np.bincount(dice, minlength=13)
    return np.bincount(6 * dice[:, 0] + dice[:, 1] - 7, minlength=36).reshape(6, 6)


def weights_of(counts: NDArray[np.int64]) -> list[list[int]]:
    """Turn counts of rolls into a 6 by 6 table of weights, for dice that roll like them.

    The count of a total is shared equally among the pairs of faces that make it.
    """
    if counts.ndim == 2:
        return [list(map(int, row)) for row in counts]
    common, faces = math.lcm(*WAYS.values()), range(1, 7)
    return [[int(counts[a + b]) * common // WAYS[a + b] for b in faces] for a in faces]


def by_total(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return counts of rolls indexed by total, adding up a 6 by 6 table of faces if need be."""
    if counts.ndim == 1:
        return counts
    return np.array([0, 0, *(np.fliplr(counts).trace(7 - total) for total in range(2, 13))])


def tallied(
    dice: ArrayLike | Mapping[int, int],
) -> tuple[NDArray[np.int64], NDArray[np.uint8] | None]:
    """Return the counts of a user's rolls, and the checked rolls.

    A dict of the count of each total is taken too. It has no rolls in order, so those are None.
    """
    rolls, counts = None, np.zeros(13, np.int64)
    if isinstance(dice, Mapping):
        for total, count in dice.items():
            counts[whole("a total", total, 2, 12)] = whole("a count", count, 0, 10**15)
    else:
        counts = count_outcomes(rolls := as_dice(dice))
    if not counts.any():
        raise ValueError("there must be at least one roll")
    return counts, rolls
