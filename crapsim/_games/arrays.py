"""Arrays in, arrays out: rolling dice in bulk, and playing the three games with given rolls."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from crapsim._base.checks import shown, whole
from crapsim._games.jobs import RoundsJob, ThreeDiceJob, WalksJob, rolls_in_rounds
from crapsim._games.results import RoundsResult, ThreeDiceResult, WalksResult
from crapsim._results.base import Trials
from crapsim._results.estimate import Estimate
from crapsim._run.job import Columns, Record, Settings
from crapsim._run.machine import check_memory
from crapsim._table.dice import streams
from crapsim._table.dice.arrays import as_bytes, as_dice, as_numbers, totals_of
from crapsim._table.dice.bias import BiasLike, one_die, two_dice
from crapsim._table.dice.model import FAIR_DIE
from crapsim._table.dice.sampler import make_sampler, throw_sampler
from crapsim._table.dice.streams import Purpose, Seed, Stream
from crapsim._table.game_rules import (
    CRAPS,
    DICE,
    MATCHES,
    MAX_DICE,
    MAX_SIDES,
    NATURALS,
    SIDES,
    TRIES,
    check_round,
    check_three_dice,
)

_PIECE = 2**16  # unfair rolls that are made at once
Summary = TypeVar("Summary", RoundsResult, WalksResult, ThreeDiceResult)


def roll(
    n: int,
    *,
    dice: int = 2,
    sides: int = SIDES,
    seed: Seed = None,
    bias: BiasLike = None,
    dtype: DTypeLike = "int64",
) -> NDArray[Any]:
    """Roll dice many times, and return the faces in an array.

    Parameters
    ----------
    n : int
        The number of rolls. With one seed, fewer rolls are a prefix of more.
    dice, sides : int
        The dice in each roll, and the sides of each, up to 100.
    seed : None, int, SeedSequence or Generator
        These dice are not those that a simulation with the same seed plays.
    bias : Bias, optional
        Up to three dice with six sides that are not fair. One die or three take only its
        `faces` form.
    dtype : numeric type
        ``"uint8"`` takes an eighth of the memory, but cannot go below zero: ``3 - 5`` is 254.

    Returns
    -------
    ndarray
        Faces from 1 to `sides`, with shape (n, dice).

    Examples
    --------
    >>> dice = roll(3, seed=1)
    >>> (dice[:, 0] - dice[:, 1]).tolist()
    [0, 4, -2]
    """
    n = whole("n", n, 0, 10**15)
    dice, sides = whole("dice", dice, 1, MAX_DICE), whole("sides", sides, 1, MAX_SIDES)
    try:
        kind = np.dtype(dtype)
    except (TypeError, ValueError):
        kind = np.dtype(object)
    if kind.kind not in "iuf":
        raise TypeError(f"dtype must be a type of integer or float, not {shown(dtype)}")
    check_memory(n * dice * kind.itemsize, f"n={n:,}", "roll fewer at a time")
    stream = Stream(streams.stream_key(streams.resolve_seed(seed), Purpose.ROLL), 0)
    if sides != SIDES or dice not in streams.FACES_OF_BYTE:
        if bias is not None:
            raise ValueError("bias is for one, two or three dice with six sides; leave it out")
        return streams.bulk(stream, n * dice, streams.face_of_byte(sides), kind).reshape(n, dice)
    if two_dice(bias).fair if dice == 2 else one_die(bias) == FAIR_DIE:
        return streams.bulk(stream, n, streams.FACES_OF_BYTE[dice], kind)

    from crapsim._games.bulk import roll_unfairly

    # Each unfair roll takes half a word of the stream, and a kernel finds the byte for its faces.
    sampler = make_sampler(two_dice(bias)) if dice == 2 else throw_sampler(one_die(bias), dice)
    faces = streams.as_array(streams.FACES_OF_BYTE[dice], kind)
    rolls, codes, point = np.empty((n, dice), kind), np.empty(_PIECE, np.uint8), 0
    for start in range(0, n, _PIECE):
        size = min(_PIECE, n - start)
        point = roll_unfairly(stream.take(-(-size // 2)).view("<u4")[:size], sampler, point, codes)
        rolls[start : start + size] = faces.take(codes[:size], axis=0)
    return rolls


class _Recorded(Trials, Generic[Summary]):
    """The games played with a user's rolls, as a dict of arrays with an entry for each game.

    It also prints as their summary, and has all of that summary's attributes.
    """

    _result: type[Summary]
    _dice: NDArray[np.uint8] | None = None
    # `__getattr__` supplies these, and the rest of the summary.
    won: NDArray[np.bool_]
    win_rate: Estimate
    trials: Trials

    def __init__(
        self,
        columns: Columns,
        settings: Settings | None = None,
        dice: NDArray[np.uint8] | None = None,
    ) -> None:
        super().__init__(columns)
        self._settings, self._dice = settings or {}, dice

    @property
    def summary(self) -> Summary:
        job = self._result._job_type.from_settings(self._settings)
        record = Record(job.kind, None, self._settings, len(self["won"]), job.tally_of(self))
        return self._result(record, dict(self), self._dice)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and name not in self and hasattr(self._result, name):
            return getattr(self.summary, name)
        return super().__getattr__(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(x for x in dir(self._result) if not x.startswith("_"))]

    def __repr__(self) -> str:
        return repr(self.summary)

    def _repr_html_(self) -> str:
        return self.summary._repr_html_()


class RecordedRounds(_Recorded[RoundsResult]):
    """The rounds in given rolls: a dict of arrays, which prints as their summary.

    Attributes
    ----------
    won, rolls, point : ndarray
        One entry for each finished round. The point is 0 if none was set.
    summary : RoundsResult
        The counts and rates beside their exact values. All that it has, such as `win_rate`,
        `replay`, `narrate` and `plot`, can be read here too.
    """

    _result = RoundsResult
    rolls: NDArray[np.int64]
    point: NDArray[np.int64]


class RecordedWalks(_Recorded[WalksResult]):
    """The bankroll walks in given rolls: a dict of arrays, which prints as their summary.

    The arrays are `won` and `games`. Otherwise it is like `RecordedRounds`.
    """

    _result = WalksResult
    games: NDArray[np.int64]


class RecordedThreeDice(_Recorded[ThreeDiceResult]):
    """The three-dice games in given rolls: a dict of arrays, which prints as their summary.

    The arrays are `won`, `rolls` and `number`. Otherwise it is like `RecordedRounds`.
    """

    _result = ThreeDiceResult
    rolls: NDArray[np.int64]
    number: NDArray[np.int64]


def resolve_rounds(
    dice: ArrayLike,
    *,
    naturals: Iterable[int] = NATURALS,
    craps: Iterable[int] = CRAPS,
    by_roll: bool = False,
) -> RecordedRounds:
    """Play craps with the given rolls, in order.

    Parameters
    ----------
    dice : array_like
        Faces with shape (n, 2), or totals with shape (n,).
    naturals, craps, by_roll
        As in `simulate_rounds`.

    Returns
    -------
    RecordedRounds
        The arrays `won`, `rolls` and `point`. A last round that is unfinished is not counted.

    Examples
    --------
    >>> resolve_rounds([7, 4, 9, 7, 6]).won
    array([ True, False])
    """
    job, rolls = RoundsJob(None, by_roll, check_round(naturals, craps)), as_dice(dice)
    columns = job.named(job.resolve(rolls))
    left = {"unfinished_rolls": len(rolls) - int(columns["rolls"].sum())}
    return RecordedRounds(columns, left | job.settings, rolls)


def resolve_walks(
    dice: ArrayLike, *, start: int, goal: int | None = None, bet: int = 1
) -> RecordedWalks:
    """Play walks with the given rolls. Each begins on the roll after the last one ended.

    Parameters
    ----------
    dice : array_like
        Faces with shape (n, 2), or totals with shape (n,).
    start, goal, bet
        As in `simulate_walks`.

    Returns
    -------
    RecordedWalks
        The arrays `won` and `games`. A last walk that is unfinished is not counted.

    Examples
    --------
    >>> resolve_walks([7, 11, 2, 7, 3, 12, 7], start=2).games
    array([2, 4])
    """
    job, rolls = WalksJob(start, goal, bet), as_dice(dice)

    from crapsim import kernels

    columns = job.named(kernels.walks(totals_of(rolls), **job.in_bets))
    left = {"unfinished_rolls": len(rolls) - rolls_in_rounds(rolls, columns["games"].sum())}
    return RecordedWalks(columns, job.settings | left, rolls)


def resolve_three_dice(
    dice: ArrayLike,
    numbers: ArrayLike,
    *,
    sides: int = SIDES,
    tries: int = TRIES,
    matches: int = MATCHES,
) -> RecordedThreeDice:
    """Play three-dice games with the given rolls, until the rolls or the numbers run out.

    Parameters
    ----------
    dice : array_like
        Faces, with a row for each roll and a column for each die.
    numbers : int or array_like
        The number to match: one for all games, or one for each.
    sides, tries, matches
        As in `simulate_three_dice`.

    Returns
    -------
    RecordedThreeDice
        The arrays `won`, `rolls` and `number`. A last game that is unfinished is not counted.

    Examples
    --------
    >>> resolve_three_dice([[3, 2, 4], [5, 4, 4], [4, 4, 4]], 4).rolls
    array([2, 1])
    """
    allowed = f"dice must have a row for each roll, and a column for each of 1 to {MAX_DICE} dice"
    faces = as_numbers(dice, allowed, lambda x: x == (0,) or (len(x) == 2 and 0 < x[1] <= MAX_DICE))
    if faces.ndim == 1:  # an empty list does not say how many dice it has
        faces = faces.reshape(0, max(DICE, whole("matches", matches, 1, MAX_DICE)))
    job = ThreeDiceJob(None, rules := check_three_dice(faces.shape[1], sides, tries, matches))
    rolls = as_bytes("dice", faces, "faces", 1, rules.sides)
    allowed = "numbers must be one number, or one for each game"
    given = as_numbers(numbers, allowed, lambda shape: shape[1:] in ((), (1,)))
    if given.ndim:
        wanted = as_bytes("numbers", given.ravel(), "the numbers", 1, rules.sides)
    else:
        wanted = np.full(len(rolls), whole("numbers", given.item(), 1, rules.sides), np.uint8)

    from crapsim import kernels

    won, lengths = kernels.three_dice(rolls, wanted, rules.tries, rules.matches)
    columns = job.named((won, lengths, wanted[: len(won)].astype(np.int64)))
    left = len(rolls) - int(lengths.sum())
    why = "unused_rolls" if left and len(won) == len(wanted) else "unfinished_rolls"
    return RecordedThreeDice(columns, job.settings | {why: left}, rolls)
