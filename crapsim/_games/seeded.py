"""The games of a seed, played by the reference on NumPy's generator. Nothing here needs numba."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import TypeVar

from crapsim._exact.games import three_dice_chances
from crapsim._table.dice.model import FAIR, FAIR_DIE, Chances, Dice, draws, weighted_throws
from crapsim._table.dice.streams import (
    FACE_OF_BYTE,
    LANES_PER_STREAM,
    PAIR_OF_BYTE,
    TRIPLE_OF_BYTE,
    Faces,
    Key,
    Purpose,
    Stream,
    face_of_byte,
    lane_bytes,
    lane_stream,
    locate,
    stream_key,
    throws,
)
from crapsim._table.game_rules import USUAL_ROUND, USUAL_THREE_DICE, RoundRules, ThreeDiceRules
from crapsim.reference import Round, ThreeDiceGame, play_round, play_three_dice

Game = TypeVar("Game")

# A variant's games are played in batches, each in order on a stream of its own. These sizes are
# part of the stream format.
ROUNDS_PER_BATCH, _DICE_PER_BATCH = 2**16, 2**19


def games_per_batch(rules: ThreeDiceRules) -> int:
    return _DICE_PER_BATCH // math.ceil(rules.dice * three_dice_chances(FAIR_DIE, rules).mean_rolls)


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


def _batched(
    first: int, size: int, open_batch: Callable[[int], Callable[[], Game]]
) -> Iterator[Game]:
    """Yield games from number `first` on. A batch must be played from its beginning."""
    for batch in count(first // size):
        play = open_batch(batch)
        for trial in range(batch * size, (batch + 1) * size):
            game = play()
            if trial >= first:
                yield game


def _lane_draws(key: Key, block: int, lane: int) -> Iterator[int]:
    return draws(lane_stream(key, block, lane), lane % LANES_PER_STREAM, LANES_PER_STREAM)


def rounds(
    seed: int, first: int = 0, dice: Dice = FAIR, rules: RoundRules = USUAL_ROUND
) -> Iterator[Round]:
    key = stream_key(seed, Purpose.ROUNDS)

    def open_lane(block: int, lane: int) -> Callable[[], Round]:
        if dice.fair:
            return partial(play_round, throws(lane_bytes(key, block, lane), PAIR_OF_BYTE))
        return partial(play_round, dice.rolls(_lane_draws(key, block, lane)))

    def open_batch(batch: int) -> Callable[[], Round]:
        return partial(play_round, FAIR.from_stream(Stream(key, batch)), *rules)

    if rules == USUAL_ROUND:
        return _dealt(first, open_lane)
    return _batched(first, ROUNDS_PER_BATCH, open_batch)


def three_dice_games(
    seed: int, first: int = 0, die: Chances = FAIR_DIE, rules: ThreeDiceRules = USUAL_THREE_DICE
) -> Iterator[ThreeDiceGame]:
    key = stream_key(seed, Purpose.THREE_DICE)

    def open_lane(block: int, lane: int) -> Callable[[], ThreeDiceGame]:
        if die == FAIR_DIE:
            raw = lane_bytes(key, block, lane)
            return partial(play_three_dice, throws(raw, FACE_OF_BYTE), throws(raw, TRIPLE_OF_BYTE))
        words = _lane_draws(key, block, lane)
        number, rolls = weighted_throws(words, FAIR_DIE, 1), weighted_throws(words, die, 3)
        return partial(play_three_dice, number, rolls)

    def open_batch(batch: int) -> Callable[[], ThreeDiceGame]:
        table = face_of_byte(rules.sides)
        numbers, faces = (throws(iter(Stream(key, 2 * batch + i)), table) for i in (0, 1))
        rolls = zip(*[(face for (face,) in faces)] * rules.dice, strict=True)
        return partial(play_three_dice, numbers, rolls, rules.tries, rules.matches)

    if rules == USUAL_THREE_DICE:
        return _dealt(first, open_lane)
    return _batched(first, games_per_batch(rules), open_batch)


def walk_rolls(seed: int, index: int, dice: Dice = FAIR) -> Iterator[Faces]:
    return dice.from_stream(Stream(stream_key(seed, Purpose.WALKS), index))
