"""The trials of a seeded run, played by the reference on NumPy's generator."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import TypeVar

from crapsim._dice.streams import (
    Faces,
    Key,
    Purpose,
    Stream,
    lane_bytes,
    locate,
    stream_key,
    throws,
)
from crapsim._reference.games import Round, ThreeDiceGame, play_round, play_three_dice

Game = TypeVar("Game")


def _dealt(key: Key, first: int, play: Callable[[Iterator[int]], Game]) -> Iterator[Game]:
    """Yield games from number `first` on. A lane must first play those dealt to it earlier."""
    lanes: dict[int, Iterator[int]] = {}
    for trial in count(first):
        block, lane, earlier = locate(trial)
        if earlier == 0 or lane not in lanes:
            lanes[lane] = lane_bytes(key, block, lane)
            for _ in range(earlier):
                play(lanes[lane])
        yield play(lanes[lane])


def rounds(seed: int, first: int = 0) -> Iterator[Round]:
    return _dealt(stream_key(seed, Purpose.ROUNDS), first, lambda lane: play_round(throws(lane, 2)))


def three_dice_games(seed: int, first: int = 0) -> Iterator[ThreeDiceGame]:
    key = stream_key(seed, Purpose.THREE_DICE)
    return _dealt(key, first, lambda lane: play_three_dice(throws(lane, 1), throws(lane, 3)))


def own_dice(seed: int, purpose: Purpose, index: int) -> Iterator[Faces]:
    """Return the rolls of a walk or a session, each of which has a stream to itself."""
    return throws(iter(Stream(stream_key(seed, purpose), index)), 2)
