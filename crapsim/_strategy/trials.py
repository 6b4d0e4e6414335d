"""The trials of a seeded run, played by the reference on NumPy's generator."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import TypeVar

from crapsim._strategy.setup import Setup
from crapsim._table.dice.model import FAIR, FAIR_DIE, Chances, Dice, draws, weighted_throws
from crapsim._table.dice.streams import (
    LANES_PER_STREAM,
    Faces,
    Key,
    Purpose,
    Stream,
    lane_bytes,
    lane_stream,
    locate,
    stream_key,
    throws,
)
from crapsim._table.games import Round, ThreeDiceGame, play_round, play_three_dice

Game = TypeVar("Game")


def _dealt(first: int, open_lane: Callable[[int, int], Callable[[], Game]]) -> Iterator[Game]:
    """Yield games from number `first` on. A lane must first play those dealt to it earlier."""
    lanes: dict[int, Callable[[], Game]] = {}
    for trial in count(first):
        block, lane, earlier = locate(trial)
        if earlier == 0 or lane not in lanes:
            lanes[lane] = open_lane(block, lane)
            for _ in range(earlier):
                lanes[lane]()
        yield lanes[lane]()


def _lane_draws(key: Key, block: int, lane: int) -> Iterator[int]:
    return draws(lane_stream(key, block, lane), lane % LANES_PER_STREAM, LANES_PER_STREAM)


def rounds(seed: int, first: int = 0, dice: Dice = FAIR) -> Iterator[Round]:
    key = stream_key(seed, Purpose.ROUNDS)

    def open_lane(block: int, lane: int) -> Callable[[], Round]:
        if dice.fair:
            return partial(play_round, throws(lane_bytes(key, block, lane), 2))
        return partial(play_round, dice.rolls(_lane_draws(key, block, lane)))

    return _dealt(first, open_lane)


def three_dice_games(seed: int, first: int = 0, die: Chances = FAIR_DIE) -> Iterator[ThreeDiceGame]:
    key = stream_key(seed, Purpose.THREE_DICE)

    def open_lane(block: int, lane: int) -> Callable[[], ThreeDiceGame]:
        if die == FAIR_DIE:
            source = lane_bytes(key, block, lane)
            return partial(play_three_dice, throws(source, 1), throws(source, 3))
        words = _lane_draws(key, block, lane)
        number, rolls = weighted_throws(words, FAIR_DIE, 1), weighted_throws(words, die, 3)
        return partial(play_three_dice, number, rolls)

    return _dealt(first, open_lane)


def walk_rolls(seed: int, index: int, dice: Dice = FAIR) -> Iterator[Faces]:
    return dice.from_stream(Stream(stream_key(seed, Purpose.WALKS), index))


def session_rolls(seed: int, index: int, setup: Setup) -> Iterator[Faces]:
    return setup.rolls(Stream(stream_key(seed, Purpose.SESSIONS), index))
