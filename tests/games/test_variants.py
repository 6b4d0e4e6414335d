"""Other dice, other naturals and craps, and whole ruin curves."""

from fractions import Fraction
from functools import partial
from itertools import product

import numpy as np
import pytest

import crapsim
from crapsim import exact
from tests.helpers import Z

CRAPLESS = {"naturals": [7], "craps": []}
VARIANTS = {
    "crapless": (crapsim.simulate_rounds, CRAPLESS, "rounds --naturals 7 --craps none"),
    "7 loses": (
        crapsim.simulate_rounds,
        {"naturals": [2, 11], "craps": [7], "by_roll": True},
        "rounds --naturals 11,2 --craps 7 --by-roll",
    ),
    "de Mere": (
        crapsim.simulate_three_dice,
        {"dice": 2, "tries": 24},
        "three-dice --dice-count 2 --tries 24",
    ),
    "20 sides": (
        crapsim.simulate_three_dice,
        {"dice": 30, "sides": 20, "matches": 4},
        "three-dice --dice-count 30 --sides 20 --matches 4",
    ),
}
each_variant = pytest.mark.parametrize(
    ("simulate", "rules", "flags"), VARIANTS.values(), ids=VARIANTS
)


def test_well_known_values():
    assert exact.three_dice(dice=1, tries=4, matches=1).win == Fraction(671, 1296)
    assert round(float(exact.three_dice(dice=2, tries=24, matches=2).win), 6) == 0.491404
    assert round(float(exact.three_dice(dice=12, tries=1, matches=2).win), 6) == 0.618667
    assert exact.rounds(**CRAPLESS).win == Fraction(6557, 13860)
    assert exact.rounds(**CRAPLESS).by_point[2] == Fraction(1, 7)


def test_exact_values_equal_a_count_of_every_game():
    rolls = list(product(range(1, 4), repeat=2))
    games = [
        crapsim.reference.play_three_dice([1], tries, 3, 1) for tries in product(rolls, repeat=3)
    ]
    won, lengths = np.array([(game.won, len(game.rolls)) for game in games]).T
    found = exact.three_dice(dice=2, sides=3, tries=3, matches=1)
    assert (found.win, found.mean_rolls, found.variance_rolls) == pytest.approx(
        (won.mean(), lengths.mean(), lengths.var())
    )


@each_variant
def test_a_variant_is_near_its_exact_values_on_any_threads(simulate, rules, flags, command):
    result = simulate(300_001, **rules, seed=1, workers=1, keep=True)
    assert result.settings == rules and abs(result.win_rate.z) < Z > abs(result.mean_rolls.z)
    for row in getattr(result, "by_roll", None) or ():
        mean = result.n * row["exact_win"]
        assert abs(row["wins"] - mean) <= Z * mean**0.5
    assert command(*flags.split(), "-n", 300_001, "--seed", 1, "--workers", 3, "--json").json == (
        result.to_dict()
    )
    last = result.replay(70_000)
    assert (last.won, len(last.rolls)) == (result.trials.won[70_000], result.trials.rolls[70_000])


@each_variant
def test_a_variants_checkpoint_extends_and_knows_its_rules(simulate, rules, flags, tmp_path):
    run = partial(simulate, seed=1, checkpoint=tmp_path / "run")
    run(1001, **rules)
    assert (
        run(90_000, **rules) == simulate(90_000, **rules, seed=1) == crapsim.load(tmp_path / "run")
    )
    with pytest.raises(ValueError, match="checkpoint"):
        run(99_000)


def test_the_usual_rules_are_no_variant():
    usual = crapsim.simulate_rounds(99, naturals=np.array([11, 7]), craps={12, 3, 2}, seed=1)
    assert usual == crapsim.simulate_rounds(99, seed=1) and usual.settings == {}


def test_given_rolls_follow_the_variant(command):
    played = crapsim.resolve_rounds([2, 11, 2, 12, 7, 7], **CRAPLESS)
    assert played.point.tolist() == [2, 12, 0] and played.won.tolist() == [True, False, True]
    assert played.win_rate.exact == Fraction(6557, 13860) and "The point is 12" in played.narrate()
    printed = command("--dice", "2,11,2,12,7,7", "--naturals", 7, "--craps", "none").out
    assert printed == f"{played.narrate()}{played}\n"
    many = crapsim.resolve_three_dice([[20] * 5], 20, sides=20, matches=5)
    assert many.win_rate.exact == exact.three_dice(dice=5, sides=20, matches=5).win
    assert "(5 matches, game won)" in many.narrate()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"naturals": [11]}, "7 cannot be a point"),
        ({"naturals": [2, 7]}, "2 is in both"),
        ({"craps": [13]}, "a total in craps"),
        ({"craps": "2,12"}, "list of totals"),
        ({"naturals": 7}, "list of totals"),
        ({"craps": [2], "bias": {"srr": 7}}, "fair dice only"),
        ({"matches": 4}, "no roll of 3 dice could win"),
        ({"dice": 101}, "count of dice must"),
        ({"sides": 0}, "sides must"),
        ({"tries": 1001}, "tries must"),
        ({"tries": 4, "bias": {"faces": [1] * 6}}, "fair dice only"),
    ],
)
def test_rules_that_make_no_game(options, message):
    is_craps = options.keys() & {"naturals", "craps"}
    simulate = crapsim.simulate_rounds if is_craps else crapsim.simulate_three_dice
    for call in partial(simulate, 9), exact.rounds if is_craps else exact.three_dice:
        with pytest.raises((ValueError, TypeError), match=message):
            call(**options)


@pytest.mark.parametrize(("dice", "sides"), [(4, 6), (2, 20), (100, 100), (1, 86), (3, 1)])
def test_rolls_of_other_dice_are_even(dice, sides):
    rolls = crapsim.roll(200_000 // dice, dice=dice, sides=sides, seed=1)
    counts, mean = np.bincount(rolls.ravel(), minlength=sides + 1), rolls.size / sides
    assert rolls.shape[1] == dice and len(counts) == sides + 1 and not counts[0]
    assert abs(counts[1:] - mean).max() < Z * mean**0.5
    assert np.array_equal(crapsim.roll(7, dice=dice, sides=sides, seed=1), rolls[:7])
    with pytest.raises(ValueError, match="bias is for"):
        crapsim.roll(1, dice=dice, sides=sides, bias={"faces": [1] * 6})


@pytest.mark.parametrize("goal", [1, 7, 900, 10**5, 10**12])
@pytest.mark.parametrize("p", [None, 0, 1e-9, 0.5, 0.5 + 1e-15, 0.5 - 3e-9, 0.500001, 0.9, 1])
def test_a_ruin_curve_equals_its_points(goal, p):
    starts = sorted({0, 1, goal // 3, goal // 2, goal - 1, goal})
    curve = exact.walks(starts, goal=goal, p=p)
    points = [exact.walks(start, goal=goal, p=p) for start in starts]
    for name in "win", "mean_games":
        right = [float(getattr(point, name)) for point in points]
        assert getattr(curve, name).tolist() == pytest.approx(right, rel=1e-9, abs=1e-300)
    assert (curve.win[[0, -1]].tolist(), curve.mean_games[[0, -1]].tolist()) == ([0, 1], [0, 0])


def test_a_ruin_curve_keeps_its_shape_and_checks_each_start():
    curve = exact.walks(np.array([[0, 5], [10, 200]], np.uint8), bet=5)
    assert curve.win.shape == (2, 2) and curve.win[1, 1] == pytest.approx(exact.walks(40).win)
    assert exact.walks([], goal=5).win.shape == (0,)
    for bad in [5, -5], [5, 7], [5, 5.5], [5, np.nan], [25], ["5"]:
        with pytest.raises((ValueError, TypeError), match=r"start|goal"):
            exact.walks(bad, goal=20, bet=5)
