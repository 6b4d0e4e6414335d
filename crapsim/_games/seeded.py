"""Playing the games of a seed in plain Python, on the very dice that the kernels roll.

Results narrate and replay games in this way, and the kernels are checked against it. The usual
games are dealt in turn to *lanes*, which are tables that play side by side. Games with other rules
are played in order, in *batches* that each have their own random stream. Nothing here needs numba.
"""

import math
from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import TypeVar

from crapsim._exact.games import three_dice_chances
from crapsim._table.dice import streams
from crapsim._table.dice.model import FAIR, FAIR_DIE, Chances, Dice, weighted_throws
from crapsim._table.dice.streams import Faces, Key, Purpose, Stream
from crapsim._table.game_rules import USUAL_ROUND, USUAL_THREE_DICE, RoundRules, ThreeDiceRules
from crapsim.reference import Round, ThreeDiceGame, play_round, play_three_dice

Game = TypeVar("Game")

# These sizes are part of the stream format, so a change would change seeded results.
ROUNDS_PER_BATCH, _DICE_PER_BATCH = 2**16, 2**19


def games_per_batch(rules: ThreeDiceRules) -> int:
    """Return the size of a batch of three-dice games with other rules: about 2**19 dice in all."""
    return _DICE_PER_BATCH // math.ceil(rules.dice * three_dice_chances(FAIR_DIE, rules).mean_rolls)


def _dealt(first: int, lane_games: Callable[[int, int], Iterator[Game]]) -> Iterator[Game]:
    """Yield a run's games in order from number `first`, from the parallel tables that take turns.

    `lane_games(block, lane)` yields all the games that one table plays in one block of trials.
    """
    lanes: dict[int, Iterator[Game]] = {}
    for trial in count(first):
        block, offset = divmod(trial, streams.BLOCK)
        earlier, lane = divmod(offset, streams.LANES)  # `earlier` counts the lane's games
        if earlier == 0 or lane not in lanes:
            lanes[lane] = islice(lane_games(block, lane), earlier, None)
        yield next(lanes[lane])


def _batched(first: int, size: int, batch_games: Callable[[int], Iterator[Game]]) -> Iterator[Game]:
    """Yield a run's games from number `first` on, where they come in batches of `size`."""
    for batch in count(first // size):
        yield from islice(batch_games(batch), max(first - batch * size, 0), size)


def _lane_numbers(key: Key, block: int, lane: int, dtype: str) -> Iterator[int]:
    """Yield the random numbers for one of the tables that play games side by side.

    They are bytes ("u1") for fair dice, or 32 bits ("<u4") for unfair. Eight tables share a random
    stream, and take its numbers in turn.
    """
    stream = Stream(key, (block * streams.LANES + lane) // streams.LANES_PER_STREAM)
    while True:
        numbers = stream.take(256).view(dtype)
        yield from numbers[lane % streams.LANES_PER_STREAM :: streams.LANES_PER_STREAM].tolist()


def rounds(
    seed: int, first: int = 0, dice: Dice = FAIR, rules: RoundRules = USUAL_ROUND
) -> Iterator[Round]:
    """Yield the rounds that `simulate_rounds` plays with a seed, from number `first` on."""
    key = streams.stream_key(seed, Purpose.ROUNDS)

    def lane_games(block: int, lane: int) -> Iterator[Round]:
        if dice.fair:
            rolls = streams.throws(_lane_numbers(key, block, lane, "u1"), streams.PAIR_OF_BYTE)
        else:
            rolls = dice.rolls(_lane_numbers(key, block, lane, "<u4"))
        return (play_round(rolls) for _ in count())

    def batch_games(batch: int) -> Iterator[Round]:
        rolls = FAIR.from_stream(Stream(key, batch))
        return (play_round(rolls, *rules) for _ in count())

    if rules == USUAL_ROUND:
        return _dealt(first, lane_games)
    return _batched(first, ROUNDS_PER_BATCH, batch_games)


def three_dice_games(
    seed: int, first: int, die: Chances, rules: ThreeDiceRules
) -> Iterator[ThreeDiceGame]:
    """Yield the games that `simulate_three_dice` plays with a seed, from number `first` on."""
    key = streams.stream_key(seed, Purpose.THREE_DICE)

    def lane_games(block: int, lane: int) -> Iterator[ThreeDiceGame]:
        # The numbers to match and the rolls take turns at one source.
        if die == FAIR_DIE:
            raw = _lane_numbers(key, block, lane, "u1")
            numbers, rolls = (
                streams.throws(raw, streams.FACE_OF_BYTE),
                streams.throws(raw, streams.TRIPLE_OF_BYTE),
            )
        else:
            drawn = _lane_numbers(key, block, lane, "<u4")
            numbers, rolls = weighted_throws(drawn, FAIR_DIE, 1), weighted_throws(drawn, die, 3)
        return (play_three_dice(numbers, rolls) for _ in count())

    def batch_games(batch: int) -> Iterator[ThreeDiceGame]:
        # The numbers and the dice have a stream each, and every die takes a byte.
        table = streams.face_of_byte(rules.sides)
        numbers, faces = (streams.throws(iter(Stream(key, 2 * batch + i)), table) for i in (0, 1))
        rolls = zip(*[(face for (face,) in faces)] * rules.dice, strict=True)
        return (play_three_dice(numbers, rolls, rules.tries, rules.matches) for _ in count())

    if rules == USUAL_THREE_DICE:
        return _dealt(first, lane_games)
    return _batched(first, games_per_batch(rules), batch_games)


def walk_rolls(seed: int, index: int, dice: Dice) -> Iterator[Faces]:
    """Return the rolls of walk number `index` of a seed. Each walk has its own random stream."""
    return dice.from_stream(Stream(streams.stream_key(seed, Purpose.WALKS), index))
