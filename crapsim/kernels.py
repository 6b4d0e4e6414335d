"""numba kernels that play given rolls in order. Your own ``@njit`` code can call them.

Each takes NumPy arrays of any integer type, and no lists. It returns a tuple of arrays with an
entry for each finished game, and raises `ValueError` for a value that is out of range.

A processor is slow at an `if` whose outcome it cannot guess, and it cannot guess dice. So these
kernels look rules up in tables, and count with True as 1 and False as 0.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._base.jit import public_kernel
from crapsim._table.game_rules import CRAPS, MAX_SIDES, NATURALS

__all__ = ["rounds", "three_dice", "walks"]

Flags = NDArray[np.bool_]
Numbers = NDArray[np.int64]
_NOT_TOTALS = "totals must have shape (n,); add up each roll's faces first"


@public_kernel
def rounds(
    totals: NDArray[Any], naturals: Any = NATURALS, craps: Any = CRAPS
) -> tuple[Flags, Numbers, Numbers]:
    """Play rounds of craps.

    Parameters
    ----------
    totals : ndarray
        The total of each roll, from 2 to 12.
    naturals, craps : tuple or ndarray
        The totals that win and lose on a round's first roll.

    Returns
    -------
    won, rolls, point : ndarray
        The point is 0 if none was set.

    Examples
    --------
    >>> rounds(np.array([7, 4, 9, 7, 6]))
    (array([ True, False]), array([1, 3]), array([0, 4]))
    """
    if totals.ndim != 1:
        raise ValueError(_NOT_TOTALS)
    next_point, wins = _rules_of_a_round(naturals, craps)
    n = len(totals)
    won, rolls, points = np.empty(n, np.bool_), np.empty(n, np.int64), np.empty(n, np.int64)
    finished = length = point = 0
    for given in totals:
        if not 2 <= given <= 12 or given % 1:
            raise ValueError("totals must be whole numbers from 2 to 12")
        total, length = int(given), length + 1
        # Every roll overwrites the entry of the round in play, so its last roll's values stay.
        won[finished], rolls[finished], points[finished] = wins[total, point], length, point
        point = next_point[total, point]
        finished += point == 0
        length *= point != 0
    return won[:finished], rolls[:finished], points[:finished]


@public_kernel
def _rules_of_a_round(naturals: Any, craps: Any) -> tuple[NDArray[np.uint8], Flags]:
    """Return two tables of a round's rules: the next point, and whether the roll wins.

    Both are indexed by the total rolled and the point before it, which is 0 on a come-out.
    """
    next_point, wins = np.empty((13, 13), np.uint8), np.empty((13, 13), np.bool_)
    decided_at_once = 0
    for total in range(2, 13):
        wins[total, 0] = total in naturals
        next_point[total, 0] = 0 if total in naturals or total in craps else total
        decided_at_once += next_point[total, 0] == 0
        for point in range(2, 13):
            wins[total, point] = total == point
            next_point[total, point] = 0 if total in (point, 7) else point
    if decided_at_once != len(naturals) + len(craps):
        raise ValueError("naturals and craps must be totals from 2 to 12, with none given twice")
    if next_point[7, 0]:
        raise ValueError("7 cannot be a point; put it in naturals or craps")
    return next_point, wins


@public_kernel
def walks(totals: NDArray[Any], start: int, goal: int) -> tuple[Flags, Numbers]:
    """Play walks, each from the roll after the last one ended.

    Parameters
    ----------
    totals : ndarray
        The total of each roll, from 2 to 12.
    start, goal : int
        Money, counted in bets. A walk ends at the goal or at 0.

    Returns
    -------
    won, games : ndarray

    Examples
    --------
    >>> walks(np.array([7, 11, 2, 7, 3, 12, 7]), 2, 4)
    (array([ True, False]), array([2, 4]))
    """
    if totals.ndim != 1:
        raise ValueError(_NOT_TOTALS)
    if not 0 < start < goal or start % 1 or goal % 1:
        raise ValueError("start and goal must be whole numbers of bets, with 0 < start < goal")
    rounds_won = rounds(totals)[0]
    won, games = np.empty(len(rounds_won), np.bool_), np.empty(len(rounds_won), np.int64)
    finished, length, balance = 0, 0, np.int64(start)
    for round_won in rounds_won:
        balance += 1 if round_won else -1
        length += 1
        if balance == 0 or balance == goal:
            won[finished], games[finished] = balance == goal, length
            finished, length, balance = finished + 1, 0, np.int64(start)
    return won[:finished], games[:finished]


@public_kernel
def three_dice(dice: NDArray[Any], numbers: Any, tries: int, matches: int) -> tuple[Flags, Numbers]:
    """Play three-dice games, until the rolls or the numbers run out.

    Parameters
    ----------
    dice : ndarray
        Faces from 1 to 100, with a row for each roll and a column for each die.
    numbers : int or ndarray
        The number to match: one for all games, or one for each.
    tries, matches : int
        The most rolls in a game, and how many dice of a roll must show the number.

    Returns
    -------
    won, rolls : ndarray

    Examples
    --------
    >>> three_dice(np.array([[3, 2, 4], [5, 4, 4], [1, 1, 2]]), np.array([4, 2]), 5, 2)
    (array([ True]), array([2]))
    """
    if dice.ndim != 2:
        raise ValueError("dice must have a row for each roll and a column for each die")
    if tries < 1 or not 1 <= matches <= dice.shape[1] or tries % 1 or matches % 1:
        raise ValueError("tries must be 1 or more, and matches from 1 to the number of dice")
    wanted = _one_for_each_game(np.asarray(numbers), len(dice))
    if not (_are_faces(dice.ravel()) and _are_faces(np.asarray(numbers).ravel())):
        raise ValueError("faces and numbers must be whole numbers from 1 to 100")
    won, rolls = np.empty(len(dice), np.bool_), np.empty(len(dice), np.int64)
    finished = length = 0
    for roll in range(len(dice)):
        if finished == len(wanted):
            break
        number, shown = wanted[finished], 0
        for die in range(dice.shape[1]):
            shown += dice[roll, die] == number
        length += 1
        won[finished], rolls[finished] = shown >= matches, length
        ended = (shown >= matches) | (length == tries)
        finished += ended
        length *= not ended
    return won[:finished], rolls[:finished]


@public_kernel
def _one_for_each_game(numbers: NDArray[Any], most_games: int) -> NDArray[Any]:
    """Return the number to match in each three-dice game, repeating a single one for all."""
    if numbers.ndim == 0:
        return np.full(most_games, numbers.item())
    if numbers.size != len(numbers):
        raise ValueError("numbers must be one number, or one for each game")
    return numbers.ravel()


@public_kernel
def _are_faces(values: NDArray[Any]) -> bool:
    """Say whether every value is a whole number from 1 to 100, and so can be a die's face."""
    valid = True
    for i in range(len(values)):
        valid &= (values[i] >= 1) & (values[i] <= MAX_SIDES) & (values[i] % 1 == 0)
    return valid
