"""The bulk kernels, the kernels for given rolls and the reference, held to each other.

`test_hostile.py` runs this file again with bounds checks.
"""

from itertools import chain, islice

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import crapsim
from crapsim import kernels, reference
from crapsim._api.verify import first_difference
from crapsim._games import seeded
from crapsim._games.jobs import RoundsJob, ThreeDiceJob, WalksJob
from crapsim._table.dice.streams import BLOCK, LANES, Purpose, Stream, stream_key
from crapsim._table.game_rules import RoundRules, ThreeDiceRules
from tests.helpers import sized

SET, LOADED = {"srr": 7.3, "point_only": True}, {"faces": [1, 2, 0, 1, 1, 3]}
SEEDS = st.integers(0, 2**64)
WEIGHTS = st.lists(st.integers(1, 999), min_size=6, max_size=6)
BIASES = st.none() | st.fixed_dictionaries({"faces": WEIGHTS, "point_only": st.booleans()})


@pytest.mark.parametrize(
    "job", [RoundsJob(), ThreeDiceJob(), RoundsJob(SET, by_roll=True), ThreeDiceJob(LOADED)]
)
@pytest.mark.parametrize(
    ("start", "stop"), [(0, 1), (0, 9000), (33, 97), (9 * BLOCK + 5, 9 * BLOCK + 700)]
)
def test_dealt_games(job, start, stop):
    assert first_difference(job, 1, start, stop) is None


def test_rounds_at_the_end_of_a_block_and_beyond():
    result = crapsim.simulate_rounds(4 * BLOCK + LANES, seed=2, keep=True)
    counted = crapsim.simulate_rounds(4 * BLOCK + LANES, seed=2)
    assert (counted.wins, counted.total_rolls) == (
        result.trials.won.sum(),
        result.trials.rolls.sum(),
    )
    for index in (BLOCK - LANES, BLOCK - 1, BLOCK, 4 * BLOCK - 1, 4 * BLOCK + LANES - 1):
        game, kept = result.replay(index), [column[index] for column in result.trials.values()]
        assert kept == [game.won, len(game.rolls), game.point or 0]


@pytest.mark.parametrize(
    ("start", "goal", "bet", "n"),
    [(1, 2, 1, 200), (30, 50, 5, 200), (140, 400, 1, 3), (3, 300, 1, 70)],
)
def test_walks(start, goal, bet, n):
    assert first_difference(WalksJob(start, goal, bet), 1, 5, 5 + n) is None


@pytest.mark.parametrize("dice", [{"bias": SET}, {"bias": LOADED}, {"p": 0.48}, {"p": 1}])
def test_walks_on_other_dice(dice):
    assert first_difference(WalksJob(9, 200, 1, **dice), 1, 5, 75) is None


@pytest.mark.parametrize(
    ("job", "n"), [(RoundsJob(), 80 * BLOCK), (WalksJob(9, 20, 1), 80_000)], ids=["rounds", "walks"]
)
def test_a_kernel_that_pauses_goes_on_where_it_was(job, n):
    pauses = []
    whole, _ = job.play(1, 0, n, False, lambda: pauses.append(None))
    parts = [job.play(1, at, at + n // 10, False, pytest.fail) for at in range(0, n, n // 10)]
    assert pauses and sum(tally["wins"] for tally, _ in parts) == whole["wins"]


@st.composite
def round_rules(draw):
    kinds = {total: draw(st.sampled_from("ncp" if total != 7 else "nc")) for total in range(2, 13)}
    return RoundRules(*(tuple(t for t, kind in kinds.items() if kind == its) for its in "nc"))


@st.composite
def three_dice_rules(draw):
    dice = draw(st.integers(1, 12))
    sides, tries = draw(st.sampled_from([1, 2, 6, 7, 86, 100])), draw(st.integers(1, 30))
    return ThreeDiceRules(dice, sides, tries, draw(st.integers(1, dice)))


def as_lists(columns):
    return [column.tolist() for column in columns]


def played_both_ways(job, seed, start, n):
    """Return a run's columns, and the reference's games of the same seed."""
    assert first_difference(job, seed, start, start + n) is None
    kept = job.run(seed, start, start + n, keep=True).columns[0]
    return as_lists(kept.values()), list(islice(job.on_the_reference(seed, start), n))


@settings(max_examples=sized(15, 40))
@given(
    st.builds(RoundsJob, BIASES, st.just(True)) | st.builds(RoundsJob, rules=round_rules()),
    SEEDS,
    st.integers(0, 200),
    st.integers(1, 100),
)
def test_all_three_routes_agree_on_rounds(job, seed, start, n):
    kept, games = played_both_ways(job, seed, start, n)
    totals = np.array([sum(roll) for game in games for roll in game.rolls], np.uint8)
    assert as_lists(job.resolve(totals)) == kept


@settings(max_examples=sized(10, 25))
@given(st.integers(1, 9), st.integers(1, 9), BIASES, SEEDS, st.integers(0, 10**12))
def test_all_three_routes_agree_on_walks(start, gain, bias, seed, first):
    job = WalksJob(start, start + gain, 1, bias=bias)
    kept, _ = played_both_ways(job, seed, first, 6)
    totals = []
    for index in range(first, first + 6):
        rolls = (totals.append(sum(x)) or x for x in seeded.walk_rolls(seed, index, job.dice))
        reference.play_walk(rolls, job.start, job.goal)
    assert as_lists(kernels.walks(np.array(totals, np.uint8), job.start, job.goal)) == kept


@settings(max_examples=sized(15, 40))
@given(
    st.builds(ThreeDiceJob, st.none() | st.fixed_dictionaries({"faces": WEIGHTS}))
    | st.builds(ThreeDiceJob, rules=three_dice_rules()),
    SEEDS,
    st.integers(0, 100),
    st.integers(1, 50),
)
def test_all_three_routes_agree_on_three_dice(job, seed, start, n):
    (*kept, numbers), games = played_both_ways(job, seed, start, n)
    dice = np.array(list(chain.from_iterable(game.rolls for game in games)), np.uint8)
    found = kernels.three_dice(dice, np.array(numbers, np.uint8), *job.rules[2:])
    assert as_lists(found) == kept


@settings(max_examples=60)
@given(st.lists(st.integers(0, 14), max_size=30), st.integers(-1, 4), st.integers(-1, 6))
def test_any_totals_are_played_as_the_reference_does_or_refused(totals, start, goal):
    given_totals = np.array(totals, np.uint8)
    if not (0 < start < goal and all(2 <= total <= 12 for total in totals)):
        with pytest.raises(ValueError, match="whole numbers"):
            kernels.walks(given_totals, start, goal)
        return
    rolls, walks = iter(totals), []
    while (walk := reference.play_walk(rolls, start, goal)).balances[-1] in (0, goal):
        walks.append((walk.won, walk.games))
    assert list(zip(*kernels.walks(given_totals, start, goal), strict=True)) == walks


@pytest.mark.parametrize(("rolls", "numbers"), [(0, 0), (0, 3), (3, 0), (9, 2), (2, 9)])
def test_three_dice_end_with_the_rolls_or_the_numbers(rolls, numbers):
    won, _ = kernels.three_dice(np.ones((rolls, 3), np.uint8), np.ones(numbers, np.uint8), 5, 2)
    assert len(won) == min(rolls, numbers)


def test_unfair_rolls_in_bulk_are_those_of_the_reference():
    dice = RoundsJob(SET).dice
    stream = Stream(stream_key(1, Purpose.ROLL), 0)
    right = list(islice(dice.from_stream(stream), 70_000))
    assert list(map(tuple, crapsim.roll(70_000, bias=SET, seed=1).tolist())) == right
