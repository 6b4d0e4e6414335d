import json
from collections import Counter
from itertools import islice

import numpy as np
import pytest

import crapsim
from crapsim._table.dice import streams
from tests.helpers import DATA
from tests.known_answers import known_answers

PINNED = json.loads((DATA / "streams-1.json").read_text())


def test_seeds_give_the_pinned_answers():
    assert streams.STREAM_FORMAT == 1
    assert known_answers() == PINNED


@pytest.mark.parametrize(("dice", "copies"), [(1, 32), (2, 7), (3, 1)])
def test_every_outcome_has_equally_many_bytes(dice, copies):
    counts = Counter(filter(None, streams.FACES_OF_BYTE[dice]))
    assert len(counts) == 6**dice
    assert set(counts.values()) == {copies}


@pytest.mark.parametrize("dice", [1, 2, 3])
def test_bulk_rolls_are_the_stream_in_order(dice):
    rolls = crapsim.roll(70_000, dice=dice, seed=5)
    assert rolls.dtype == np.int64 and rolls.shape == (70_000, dice)
    stream = streams.Stream(streams.stream_key(5, streams.Purpose.ROLL), 0)
    assert list(map(tuple, rolls.tolist())) == list(
        islice(streams.throws(iter(stream), streams.FACES_OF_BYTE[dice]), 70_000)
    )
    assert np.array_equal(crapsim.roll(33, dice=dice, seed=5), rolls[:33])


@pytest.mark.parametrize(
    "seed", [None, np.random.SeedSequence(3), np.random.default_rng(3), np.int32(3)]
)
def test_any_seed_resolves_to_an_int_that_repeats_the_run(seed):
    result = crapsim.simulate_rounds(1000, seed=seed)
    assert type(result.seed) is int and 0 <= result.seed < 2**53
    assert crapsim.simulate_rounds(1000, seed=result.seed) == result


def test_a_seed_sequence_repeats_and_a_generator_moves_on():
    sequence, generator = np.random.SeedSequence(1), np.random.default_rng(1)
    seeds = [
        crapsim.simulate_rounds(1, seed=s).seed for s in (sequence, sequence, generator, generator)
    ]
    assert seeds[0] == seeds[1] and seeds[2] != seeds[3]


def test_resolve_rounds_takes_faces_or_totals():
    totals = [7, 2, 6, 9, 6, 11, 4, 11, 7, 10, 3]
    for dice in (
        totals,
        [(total // 2, total - total // 2) for total in totals],
        np.array(totals, float),
    ):
        played = crapsim.resolve_rounds(dice)
        assert played.won.tolist() == [True, False, True, True, False]
        assert played["rolls"].tolist() == [1, 1, 3, 1, 3]
        assert played.point.tolist() == [0, 0, 6, 0, 4]
    assert len(crapsim.resolve_rounds(crapsim.roll(0)).won) == 0


@pytest.mark.parametrize(
    "dice",
    [
        [[1, 7]],
        [[0, 1]],
        [1],
        [13],
        [7.5],
        [np.nan],
        [[1, 2, 3]],
        [[1, 2], [3]],
        7,
        "77",
        [263],
        [True],
    ],
)
def test_resolve_rounds_refuses_what_is_not_dice(dice):
    with pytest.raises((ValueError, TypeError), match="dice"):
        crapsim.resolve_rounds(dice)
