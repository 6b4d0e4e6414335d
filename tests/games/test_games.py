import json
import pickle
from fractions import Fraction
from functools import partial

import numpy as np
import pandas as pd
import pytest

import crapsim
from crapsim import exact
from crapsim._table.dice.streams import BLOCK
from tests.helpers import Z

GAMES = {
    "rounds": (crapsim.simulate_rounds, 9 * BLOCK + 11),
    "three-dice": (crapsim.simulate_three_dice, 9 * BLOCK + 11),
    "walks": (partial(crapsim.simulate_walks, start=8), 9001),
    "sessions": (
        partial(crapsim.simulate_sessions, "pass 10 odds 2x, field 5", bankroll=99, rolls=30),
        9001,
    ),
}
each_game = pytest.mark.parametrize(("simulate", "n"), GAMES.values(), ids=GAMES)


@each_game
def test_threads_change_nothing_and_a_short_run_is_a_prefix(simulate, n):
    whole = simulate(n, seed=1, workers=1, keep=True)
    assert simulate(n, seed=1, workers=5) == whole
    assert simulate(n, seed=2) != whole
    for shorter in (1, 31, 33, n // 2):
        prefix = simulate(shorter, seed=1, workers=3, keep=True)
        for name, column in prefix.trials.items():
            assert np.array_equal(column, whole.trials[name][:shorter])


@pytest.mark.parametrize("n", [1, 2, 31, 32, 33, 255 * 32 + 1, BLOCK - 1, BLOCK, BLOCK + 1])
def test_exactly_n_rounds_are_counted(n):
    result = crapsim.simulate_rounds(n, seed=3)
    kept = crapsim.simulate_rounds(n, seed=3, keep=True).trials
    assert len(kept.won) == n and kept.rolls.min() >= 1
    assert (result.wins, result.losses, result.total_rolls) == (
        kept.won.sum(),
        (~kept.won).sum(),
        kept.rolls.sum(),
    )
    assert result.point_losses == (~kept.won & (kept.point > 0)).sum()


@each_game
def test_results_are_immutable_picklable_and_printable(simulate, n, capsys):
    result = simulate(50, seed=1, keep=True)
    copy = pickle.loads(pickle.dumps(result))
    assert copy == result and str(copy.replay(49)) == str(result.replay(49))
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
    assert "seed 1" in str(result) and "<table>" in result._repr_html_()
    assert len(pd.DataFrame(result.trials)) == 50
    with pytest.raises(AttributeError):
        result.n = 5
    with pytest.raises(ValueError, match="read-only"):
        next(iter(copy.trials.values()))[0] = 1
    with pytest.raises(ValueError, match="index"):
        result.replay(50)
    assert capsys.readouterr() == ("", "")


@each_game
def test_one_trial_still_makes_a_result(simulate, n):
    result = simulate(1, seed=1)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["n"] == 1
    assert "nan" not in str(result)


def test_estimates_are_near_their_exact_values():
    results = [
        crapsim.simulate_rounds(10**9, seed=1),
        crapsim.simulate_three_dice(10**8, seed=1),
        crapsim.simulate_walks(10**5, start=50, goal=120, bet=2, seed=1),
    ]
    distances = [
        value["z"]
        for r in results
        for value in r.to_dict().values()
        if isinstance(value, dict) and "z" in value
    ]
    assert len(distances) == 10 and max(map(abs, distances)) < Z


def test_exact_values():
    chances = exact.rounds()
    assert (chances.win, chances.first_roll_win, chances.first_roll_loss) == (
        Fraction(244, 495),
        Fraction(2, 9),
        Fraction(1, 9),
    )
    assert chances.by_point[4] == Fraction(1, 3) and chances.by_point[8] == Fraction(5, 11)
    assert exact.three_dice().win == Fraction(4583282, 14348907)
    assert exact.three_dice().mean_rolls == Fraction(2291641, 531441)
    ratio = Fraction(251, 244)
    assert exact.walks(30, goal=100, bet=5).win == (ratio**6 - 1) / (ratio**20 - 1)
    assert exact.walks(1).mean_games == 1


def test_long_walks_use_stable_floats():
    ratio = Fraction(251, 244)
    assert exact.walks(900).win == pytest.approx(
        float((ratio**900 - 1) / (ratio**1800 - 1)), rel=1e-12
    )
    assert exact.walks(10**12, goal=10**12 + 1).win == pytest.approx(244 / 251)
    assert exact.walks(10**12).mean_games == pytest.approx(10**12 * 495 / 7)


def test_exact_lengths():
    rolls, hand, points = (
        exact.round_length(),
        exact.hand_length(),
        exact.points_made(different=True),
    )
    assert (rolls.mean, rolls.variance) == (Fraction(557, 165), Fraction(245672, 27225))
    assert (hand.mean, hand.median) == (Fraction(1671, 196), 6)
    assert round(1 / hand.at_least(154)) == 5_590_264_072
    assert float(points.exactly(0)) == pytest.approx(0.593939393939, abs=1e-12)
    assert float(points.exactly(4)) == pytest.approx(0.008798178440, abs=1e-12)
    assert 0 < hand.exactly(10_000) < Fraction(1, 10**600)


@pytest.mark.parametrize(
    "spread",
    [
        exact.round_length(),
        exact.hand_length(),
        exact.points_made(),
        exact.points_made(different=True),
    ],
)
def test_moments_agree_with_the_distribution(spread):
    chances = spread.pmf(np.arange(260))
    mean = np.average(range(260), weights=chances)
    assert sum(chances) == pytest.approx(1, abs=1e-12) and mean == pytest.approx(spread.mean)
    assert np.average((np.arange(260) - mean) ** 2, weights=chances) == pytest.approx(
        spread.variance
    )


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"n": 0}, "n"),
        ({"n": 1e30}, "n"),
        ({"n": 10**5000}, "n"),
        ({"n": 2.5}, "n"),
        ({"n": float("nan")}, "n"),
        ({"n": "10"}, "n"),
        ({"n": True}, "n"),
        ({"n": None}, "n"),
        ({"seed": -1}, "seed"),
        ({"seed": 1.5}, "seed"),
        ({"workers": 0}, "workers"),
        ({"workers": "all"}, "workers"),
        ({"keep": "no"}, "keep"),
        ({"n": 10**14, "keep": True}, "keep"),
        ({"precision": 0}, "precision"),
        ({"start": 0}, "start"),
        ({"goal": 10}, "goal"),
        ({"bet": 3}, "start"),
        ({"bet": 5, "goal": 21}, "goal"),
        ({"start": 10**12, "n": 10**9}, "n"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arguments_are_named(options, named):
    with pytest.raises((ValueError, TypeError), match=rf"\b{named}\b"):
        crapsim.simulate_walks(**{"n": 10, "start": 10} | options)


def test_trials_that_were_not_kept_are_none():
    assert crapsim.simulate_rounds(5, seed=1).trials is None


def test_a_replay_narrates_in_a_notebook():
    assert repr(crapsim.simulate_rounds(5, seed=1).replay(0)).startswith("Roll 1 - D1: 4")


def test_rolls_of_another_type():
    dice = crapsim.roll(10**5, seed=1, dtype="int8")
    assert np.array_equal(dice, crapsim.roll(10**5, seed=1)) and dice.dtype == np.int8
    assert abs(dice[:, 0] - dice[:, 1]).mean() == pytest.approx(35 / 18, abs=Z * 1.44 / 316)
