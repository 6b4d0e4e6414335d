"""Arrays in, arrays out."""

import pickle

import numba
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import crapsim
from crapsim import kernels, reference
from tests.helpers import Z, faces

PAIRS, TRIPLES = crapsim.roll(3000, seed=1), crapsim.roll(3000, dice=3, seed=1)
RESOLVE = {
    "rounds": (crapsim.resolve_rounds, PAIRS),
    "walks": (lambda dice: crapsim.resolve_walks(dice, start=6, goal=16, bet=2), PAIRS),
    "three dice": (lambda dice: crapsim.resolve_three_dice(dice, 4), TRIPLES),
}
each_game = pytest.mark.parametrize(("resolve", "dice"), RESOLVE.values(), ids=RESOLVE)


def test_whole_numbers_come_back_as_int64(write):
    assert abs(np.mean(crapsim.roll(1000, seed=1).sum(axis=1) - 7)) < Z * (35 / 6 / 1000) ** 0.5
    table = {"bankroll": 50, "rolls": 5, "keep": True}
    results = [
        crapsim.simulate_rounds(5, keep=True),
        crapsim.simulate_walks(5, start=2, keep=True),
        crapsim.simulate_three_dice(5, keep=True),
        crapsim.simulate_three_dice(5, tries=2, keep=True),
        crapsim.simulate_sessions("pass 10", 5, **table),
        crapsim.simulate_trips("pass 10", 5, buy_in=20, visits=2, **table),
        *(resolve(dice.astype(np.uint8)) for resolve, dice in RESOLVE.values()),
    ]
    arrays = [column for result in results for column in result.trials.values()]
    arrays += [crapsim.read_dice(write("3,4\n")), crapsim.roll(1, bias={"srr": 7})]
    assert {x.dtype for x in arrays if x.dtype.kind in "iu"} == {np.dtype(np.int64)}


def test_three_games_worked_by_hand():
    dice = faces("3-2-4 5-4-4  3-2-4 5-3-3 1-4-1 3-4-5 5-2-3  5-3-5 5-4-5 3-3-3")
    played = crapsim.resolve_three_dice(dice, [4, 2, 3])
    assert played.won.tolist() == [True, False, True] and played.rolls.tolist() == [2, 5, 3]
    assert played.number.tolist() == [4, 2, 3] and str(played.replay(2)).startswith("N = 3\n")
    assert "ran out, with 3 rolls left over" in str(crapsim.resolve_three_dice(dice, [4, 2]))
    assert "unfinished after 2 rolls" in str(crapsim.resolve_three_dice(dice[:-1], [4, 2, 3]))


def test_a_walk_begins_on_the_roll_after_the_last_one_ended():
    played = crapsim.resolve_walks([7, 4, 4, 2, 6, 5, 7, 11, 8], start=10, bet=5)
    assert played.won.tolist() == [True, False] and played.games.tolist() == [2, 2]
    assert played.replay(1).balances == (10, 5, 0) and "unfinished after 2 rolls" in str(played)


@each_game
def test_any_type_and_layout_gives_the_same_games(resolve, dice):
    right, wide = resolve(dice), np.repeat(np.repeat(dice, 2, axis=0), 2, axis=1)
    forms = [dice.astype(kind) for kind in ("i1", "u2", ">i4", "u8", "f4")]
    forms += [np.asfortranarray(dice), wide[::2, ::2], dice.tolist(), pd.DataFrame(dice)]
    for form in forms:
        assert resolve(form).summary == right.summary


@each_game
def test_a_result_holds_its_own_dice_and_tells_their_story(resolve, dice):
    played = resolve(own := dice.astype(np.uint8))
    own[:] = 1
    played = pickle.loads(pickle.dumps(played))
    assert played.summary == resolve(dice).summary and "exact" in str(played)
    assert len(pd.DataFrame(played)) == len(played.trials.won) == played.n > 20
    games = [played.replay(index) for index in range(played.n)]
    assert [game.won for game in games] == played.won.tolist()
    assert str(games[-1]) in played.narrate(10**6) and played.narrate(0) == ""
    line = played.plot(Figure().add_subplot()).lines[1]
    assert line.get_ydata()[-1] == played.won.mean()


def test_pictures_of_given_walks():
    played = RESOLVE["walks"][0](PAIRS)
    paths = played.plot(Figure().add_subplot(), kind="paths").lines[:40:2]
    assert [tuple(x.get_ydata()) for x in paths] == [played.replay(i).balances for i in range(20)]
    assert played.plot(Figure().add_subplot(), kind="lengths").patches


@each_game
def test_no_dice_give_an_empty_result(resolve, dice):
    for empty in [], dice[:0]:
        played = resolve(empty)
        assert played.n == len(played.won) == 0 and played.narrate() == ""
        assert "nan" not in str(played) and played.to_dict()["win_rate"]["value"] is None
    with pytest.raises(ValueError, match="nothing to draw"):
        played.plot(Figure().add_subplot())


@each_game
def test_bad_dice_are_named(resolve, dice):
    for value in 0, 7, -250, 258, 2.5, np.nan, np.inf:
        bad = np.tile(dice, (9, 1)).astype(type(value))
        bad[20_000, 1] = value
        with pytest.raises(ValueError, match=r"dice\[20000\] is .*whole numbers from 1 to 6"):
            resolve(bad)
    for shape in (), (2, 2, 2), (4, 101), (4, 0):
        with pytest.raises(ValueError, match="not shape"):
            resolve(np.ones(shape, int))
    with pytest.raises(ValueError, match="masked"):
        resolve(np.ma.masked_equal(dice, 6))
    with pytest.raises(TypeError, match="dice must"):
        resolve("3,4")


@pytest.mark.parametrize("numbers", [0, 7, 2.5, [1, 7], [[1, 2]], "4", True])
def test_bad_numbers_are_named(numbers):
    with pytest.raises((ValueError, TypeError), match="numbers"):
        crapsim.resolve_three_dice(TRIPLES, numbers)


def test_a_round_may_be_longer_than_the_piece_that_a_kernel_gets():
    played = crapsim.resolve_rounds([7, 4, *[5] * 200_000, 4, 2, 6])
    assert played.rolls.tolist() == [1, 200_002, 1] and played.settings["unfinished_rolls"] == 1


def test_a_users_own_numba_code_calls_the_kernels():
    @numba.njit
    def wins(totals, triples):
        by_rounds, by_walks = kernels.rounds(totals), kernels.walks(totals, 3, 8)
        return by_rounds[0], by_walks[0], kernels.three_dice(triples, 4, 5, 2)[0]

    found = wins(PAIRS.sum(axis=1), TRIPLES)
    for won, (resolve, dice) in zip(found, RESOLVE.values(), strict=True):
        assert np.array_equal(won, resolve(dice).won)


def test_the_kernels_refuse_what_is_out_of_range():
    for totals in [7, 1], [13], [-1], [2**62], [[3, 4]], [7.5], [np.nan]:
        with pytest.raises(ValueError, match="totals must"):
            kernels.rounds(np.array(totals))
    with pytest.raises(ValueError, match="7 cannot be a point"):
        kernels.rounds(np.array([7], np.uint8), np.array([11]), np.array([2]))
    for naturals, craps in ([7, 99], [2]), ([7, 2], [2]):
        with pytest.raises(ValueError, match="naturals and craps must"):
            kernels.rounds(np.array([7], np.uint8), np.array(naturals), np.array(craps))
    for dice, *others in (
        (TRIPLES, PAIRS, 5, 2),
        (TRIPLES, 0, 5, 2),
        (TRIPLES, 4, 0, 2),
        (TRIPLES, 4, 5, 4),
        (TRIPLES - 1, 4, 5, 2),
        (TRIPLES[0], 4, 5, 2),
    ):
        with pytest.raises(ValueError, match="must"):
            kernels.three_dice(dice, *others)


def test_the_reference_takes_arrays_and_refuses_bad_rolls():
    rolls = iter(PAIRS)
    games = [reference.play_round(rolls) for _ in range(5)]
    assert games == list(map(crapsim.resolve_rounds(PAIRS).replay, range(5)))
    assert reference.play_three_dice([4], TRIPLES) == crapsim.resolve_three_dice(TRIPLES, 4).replay(
        0
    )
    assert str(reference.play_walk([7], 2, 4)).endswith("OUT OF DICE")
    with pytest.raises(ValueError, match="two faces from 1 to 6"):
        reference.play_round([(0, 7)])
    with pytest.raises(ValueError, match="cannot be a point"):
        reference.play_round([7, 7], naturals=[11])
    for arguments in (0, TRIPLES), (4, [(0, 1, 2)]), (4, TRIPLES, 0), (4, TRIPLES, 5, 4):
        with pytest.raises(ValueError, match="face"):
            reference.play_three_dice(*arguments)


def test_numbers_may_be_a_roll_of_one_die():
    numbers = crapsim.roll(50, dice=1, seed=2)
    played = crapsim.resolve_three_dice(TRIPLES, numbers)
    assert played.number.tolist() == numbers.ravel().tolist()
    assert np.array_equal(kernels.three_dice(TRIPLES, numbers, 5, 2)[0], played.won)


def test_a_story_is_checked_game_by_game():
    played = crapsim.resolve_rounds([7, 4, 4, 5, 5])
    played.point[1:] = 5, 4
    with pytest.raises(crapsim.Disagreement, match="round 2 of"):
        played.narrate()


@pytest.mark.parametrize(
    ("simulate", "flags"),
    [
        (crapsim.simulate_rounds, "rounds"),
        (crapsim.simulate_three_dice, "three-dice"),
        (lambda n, seed: crapsim.simulate_walks(n, start=2, seed=seed), "walks --start 2"),
    ],
)
def test_narrate_gives_what_show_prints(simulate, flags, command):
    result = simulate(50, seed=1)
    printed = command(*flags.split(), "-n", 50, "--seed", 1, "--show", 3).out
    assert printed == f"{result.narrate(3)}{result}\n" and str(result.replay(2)) in printed
    assert result.narrate() == result.narrate(10) != result.narrate(99) == result.narrate(50)


def test_walks_too_long_to_show_still_give_their_result(command, tmp_path):
    rows = tmp_path / "walks.csv"
    ran = command("walks", "--start", 100, "-n", 3000, "--show", 3000, "--seed", 1, "--csv", rows)
    assert ran.status == 2 and "too long to replay" in ran.err
    assert ran.out == f"{crapsim.simulate_walks(3000, start=100, seed=1)}\n"
    assert len(pd.read_csv(rows)) == 3000
