"""The three small games, as their rules read.

Each takes an iterator of rolls, and lets `StopIteration` through if it runs dry.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from crapsim._table.dice.streams import Faces

NATURALS = (7, 11)
CRAPS = (2, 3, 12)
TRIES = 5
LAST_ROLL_COUNTED = 21  # longer rounds are counted with those of this length


class _Narrated:
    def __repr__(self) -> str:
        return str(self)  # which is what a notebook shows


@dataclass(frozen=True, repr=False)
class Round(_Narrated):
    """One round of craps. It prints roll by roll."""

    rolls: tuple[Faces, ...]
    point: int | None
    won: bool

    def __str__(self) -> str:
        if self.point is None:
            return roll_line(1, self.rolls[0], "You win!" if self.won else "You lose!")
        ending = "You rolled the point and won!" if self.won else "You rolled a 7 and lost!"
        return "\n".join(
            [*point_lines(self.rolls[:-1]), roll_line(len(self.rolls), self.rolls[-1], ending)]
        )


def roll_line(number: int, roll: Faces, remark: str) -> str:
    faces = f"D1: {roll[0]}, D2: {roll[1]}, " if len(roll) == 2 else ""
    return f"Roll {number} - {faces}Total: {sum(roll)}, {remark}"


def point_lines(rolls: tuple[Faces, ...]) -> list[str]:
    """Narrate rolls that set a point and do not decide it."""
    return [
        roll_line(number, roll, "Keep Rolling" if number > 1 else f"The point is {sum(roll)}")
        for number, roll in enumerate(rolls, 1)
    ]


def play_round(dice: Iterator[Faces]) -> Round:
    rolls = [next(dice)]
    first = sum(rolls[0])
    if first in NATURALS or first in CRAPS:
        return Round(tuple(rolls), point=None, won=first in NATURALS)
    while True:
        rolls.append(next(dice))
        total = sum(rolls[-1])
        if total in (first, 7):
            return Round(tuple(rolls), point=first, won=total == first)


def walk_steps(
    dice: Iterator[Faces], start: int, goal: int, bet: int
) -> Iterator[tuple[bool, int]]:
    """Yield each game's result and the balance after it, until the goal, zero or the dice's end."""
    balance = start
    while 0 < balance < goal:
        try:
            won = play_round(dice).won
        except StopIteration:
            return
        balance += bet if won else -bet
        yield won, balance


def game_lines(number: int, won: bool, balance: int) -> str:
    verdict = "Game Won!" if won else "Game Lost!"
    return f"Start of Game#{number}\n{verdict}\nEnd of Game#{number}\nBalance = ${balance}"


def walk_ending(start: int, goal: int, balance: int) -> str:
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


def play_walk(dice: Iterator[Faces], start: int, goal: int, bet: int) -> Walk:
    return Walk(goal, (start, *(balance for _, balance in walk_steps(dice, start, goal, bet))))


@dataclass(frozen=True, repr=False)
class ThreeDiceGame(_Narrated):
    """One three-dice game. It prints roll by roll."""

    number: int
    rolls: tuple[Faces, ...]
    won: bool

    def __str__(self) -> str:
        lines = [f"N = {self.number}"]
        for i, roll in enumerate(self.rolls, 1):
            remark = ("no match", "one match", "two matches", "three matches")[
                roll.count(self.number)
            ]
            if i == len(self.rolls):
                remark += ", game won" if self.won else ", game lost"
            faces = " ".join(f"Dice{die} = {face}" for die, face in enumerate(roll, 1))
            lines.append(f"Roll #{i}: {faces} ({remark})")
        return "\n".join(lines)


def play_three_dice(one_die: Iterator[Faces], three_dice: Iterator[Faces]) -> ThreeDiceGame:
    (number,) = next(one_die)
    rolls = []
    for _ in range(TRIES):
        rolls.append(next(three_dice))
        if rolls[-1].count(number) >= 2:
            return ThreeDiceGame(number, tuple(rolls), won=True)
    return ThreeDiceGame(number, tuple(rolls), won=False)
