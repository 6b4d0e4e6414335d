"""The three games in plain Python, one roll at a time.

These functions state the rules. They narrate the games that results show, and the kernels are
checked against them. Each takes an array of rolls, or an iterator over rolls. The next game can go
on with the same iterator.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from crapsim._table.dice.model import WAYS
from crapsim._table.dice.streams import PAIRS, Faces
from crapsim._table.game_rules import CRAPS, MATCHES, MAX_SIDES, NATURALS, TRIES, check_walk

__all__ = ["play_round", "play_three_dice", "play_walk"]

_TWO_DICE = {*PAIRS, *((total,) for total in WAYS)}
_FACES = set(range(1, MAX_SIDES + 1))


def _next_roll(dice: Iterator[Any]) -> Faces:
    """Take the next roll as a tuple, whether it is given as a tuple, an array or a number."""
    roll = next(dice)
    return roll if isinstance(roll, tuple) else tuple(np.atleast_1d(roll).tolist())


def _next_two_dice(dice: Iterator[Any]) -> Faces:
    if (roll := _next_roll(dice)) not in _TWO_DICE:
        raise ValueError(f"a roll is two faces from 1 to 6 or a total from 2 to 12, not {roll}")
    return roll


def play_round(
    dice: Iterable[Any], naturals: Collection[int] = NATURALS, craps: Collection[int] = CRAPS
) -> Round:
    """Play one round of craps.

    Parameters
    ----------
    dice : iterable
        Rolls, each two faces or a total. If they run out, `StopIteration` is raised.
    naturals, craps : collection of int
        The totals that win and lose on the first roll.

    Returns
    -------
    Round
        It has `rolls`, `point` and `won`, and prints roll by roll.

    Examples
    --------
    >>> play_round([(2, 2), (1, 3)])
    Roll 1 - D1: 2, D2: 2, Total: 4, The point is 4
    Roll 2 - D1: 1, D2: 3, Total: 4, You rolled the point and won!
    """
    if (7 in naturals) == (7 in craps):
        raise ValueError("7 must be in either naturals or craps, since it cannot be a point")
    dice = iter(dice)
    rolls = [_next_two_dice(dice)]
    first = sum(rolls[0])
    if first in naturals or first in craps:
        return Round(tuple(rolls), point=None, won=first in naturals)
    while True:
        rolls.append(_next_two_dice(dice))
        total = sum(rolls[-1])
        if total in (first, 7):
            return Round(tuple(rolls), point=first, won=total == first)


def walk_steps(dice: Iterable[Any], start: int, goal: int, bet: int) -> Iterator[tuple[bool, int]]:
    """Play a bankroll walk, and yield whether each round was won and the balance after it.

    The walk ends at the goal, at zero, or when the dice run out.
    """
    dice, balance = iter(dice), start
    while 0 < balance < goal:
        try:
            won = play_round(dice).won
        except StopIteration:
            return
        balance += bet if won else -bet
        yield won, balance


def play_walk(dice: Iterable[Any], start: int, goal: int, bet: int = 1) -> Walk:
    """Play rounds at a flat bet until the money reaches a goal or is gone, or the dice run out.

    Parameters
    ----------
    dice : iterable
        Rolls, each two faces or a total.
    start, goal, bet : int
        Dollars. The start and the goal are multiples of the bet.

    Returns
    -------
    Walk
        It has `balances`, `games` and `won`, and prints game by game.

    Examples
    --------
    >>> play_walk([2, 7, 7, 11], start=2, goal=4).balances
    (2, 1, 2, 3, 4)
    """
    start, goal, bet = check_walk(start, goal, bet)
    return Walk(goal, (start, *(balance for _, balance in walk_steps(dice, start, goal, bet))))


def play_three_dice(
    one_die: Iterable[Any] | int,
    three_dice: Iterable[Any],
    tries: int = TRIES,
    matches: int = MATCHES,
) -> ThreeDiceGame:
    """Draw a number, and try to show it on enough dice in one roll.

    Parameters
    ----------
    one_die, three_dice : iterable
        The numbers to draw from, or just the number, and the rolls. If either runs out,
        `StopIteration` is raised.
    tries, matches : int
        The most rolls in a game, and how many dice of a roll must show the number.

    Returns
    -------
    ThreeDiceGame
        It has `number`, `rolls` and `won`, and prints roll by roll.

    Examples
    --------
    >>> play_three_dice([4], [(3, 2, 4), (5, 4, 4)])
    N = 4
    Roll #1: Dice1 = 3 Dice2 = 2 Dice3 = 4 (one match)
    Roll #2: Dice1 = 5 Dice2 = 4 Dice3 = 4 (two matches, game won)
    """
    drawn = _next_roll(iter(one_die if isinstance(one_die, Iterable) else [one_die]))
    if len(drawn) != 1 or drawn[0] not in _FACES or tries < 1:
        raise ValueError(f"a game needs one face as its number, and tries; not {drawn} and {tries}")
    number, dice, rolls = drawn[0], iter(three_dice), []
    for _ in range(tries):
        rolls.append(roll := _next_roll(dice))
        if not _FACES.issuperset(roll) or not 0 < matches <= len(roll):
            raise ValueError(
                f"a roll is faces from 1 to {MAX_SIDES}, with enough dice for {matches} matches, "
                f"not {roll}"
            )
        if roll.count(number) >= matches:
            return ThreeDiceGame(number, tuple(rolls), won=True)
    return ThreeDiceGame(number, tuple(rolls), won=False)


class _Narrated:
    """A game whose `repr` is its roll-by-roll story, since that is what a notebook shows."""

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True, repr=False)
class Round(_Narrated):
    """One round of craps. It prints roll by roll."""

    rolls: tuple[Faces, ...]
    point: int | None
    won: bool

    def __str__(self) -> str:
        if self.point is None:
            remarks = ["You win!" if self.won else "You lose!"]
        else:
            ending = "You rolled the point and won!" if self.won else "You rolled a 7 and lost!"
            waiting = ["Keep Rolling"] * (len(self.rolls) - 2)
            remarks = [f"The point is {self.point}", *waiting, ending]
        lines = []
        for number, (roll, remark) in enumerate(zip(self.rolls, remarks, strict=True), 1):
            faces = f"D1: {roll[0]}, D2: {roll[1]}, " if len(roll) == 2 else ""
            lines.append(f"Roll {number} - {faces}Total: {sum(roll)}, {remark}")
        return "\n".join(lines)


def game_lines(number: int, won: bool, balance: int) -> str:
    """Return the lines that narrate one game of a bankroll walk."""
    verdict = "Game Won!" if won else "Game Lost!"
    return f"Start of Game#{number}\n{verdict}\nEnd of Game#{number}\nBalance = ${balance}"


def walk_ending(start: int, goal: int, balance: int) -> str:
    """Return the last line of a walk's narration, which says how it ended."""
    if 0 < balance < goal:
        return "OUT OF DICE"
    return "BROKE" if balance == 0 else "MONEY DOUBLED" if goal == 2 * start else "GOAL REACHED"


@dataclass(frozen=True, repr=False)
class Walk(_Narrated):
    """One bankroll walk. It prints game by game."""

    goal: int
    balances: tuple[int, ...]  # the start, then after each game

    @property
    def won(self) -> bool:
        return self.balances[-1] == self.goal

    @property
    def games(self) -> int:
        return len(self.balances) - 1

    def __str__(self) -> str:
        path = self.balances
        games = [game_lines(i, path[i] > path[i - 1], path[i]) for i in range(1, len(path))]
        return "\n".join([*games, walk_ending(path[0], self.goal, path[-1])])


@dataclass(frozen=True, repr=False)
class ThreeDiceGame(_Narrated):
    """One three-dice game. It prints roll by roll."""

    number: int
    rolls: tuple[Faces, ...]
    won: bool

    def __str__(self) -> str:
        lines, words = [f"N = {self.number}"], ("no", "one", "two", "three")
        for i, roll in enumerate(self.rolls, 1):
            count = roll.count(self.number)
            remark = f"{words[count] if count < len(words) else count} match{'es' * (count > 1)}"
            if i == len(self.rolls):
                remark += ", game won" if self.won else ", game lost"
            faces = " ".join(f"Dice{die} = {face}" for die, face in enumerate(roll, 1))
            lines.append(f"Roll #{i}: {faces} ({remark})")
        return "\n".join(lines)
