"""Dice that are not fair, walks at any p, and rounds by roll."""

import json
from fractions import Fraction

import numpy as np
import pytest

import crapsim
from crapsim import Bias, exact
from crapsim._results.fairness import pearson
from crapsim._table.dice.bias import two_dice
from crapsim._table.dice.model import runs_of
from crapsim._table.dice.streams import PAIRS
from tests.helpers import DATA, MOLLY, Z
from tests.known_answers import unfair_answers

FORMS = {
    "srr": Bias(srr=6.5),
    "faces": Bias(faces=[1, 1, 1, 1, 1, 2]),
    "pairs": Bias(pairs=np.arange(36).reshape(6, 6) % 4 / 4),
    "rolls": Bias(rolls=[7, 7, 4, 9, 11, 2, 6, 6, 8]),
    "point_only": Bias(srr=7, point_only=True),
}
each_form = pytest.mark.parametrize("bias", FORMS.values(), ids=FORMS)
BOXCARS = Bias(faces=[0, 0, 0, 0, 0, 1])


@pytest.mark.parametrize(
    ("srr", "gain"), [(6.5, "2399/1807455"), (7, "11/630"), (8, "9647/192270"), (6, "-7/495")]
)
def test_the_gain_of_a_pass_bet(srr, gain):
    assert 2 * exact.rounds(bias=Bias(srr=srr)).win - 1 == Fraction(gain)
    assert exact.edge("pass 10", bias=Bias(srr=srr)).edge == -Fraction(gain)


def test_other_exact_values():
    assert exact.edge("place 6 12", bias=Bias(srr=7)).edge == Fraction(-1, 12)
    assert float(exact.walks(20, goal=40, p="18/38").win) == pytest.approx(
        0.10839798964516674, 1e-15
    )
    assert Bias(faces=[0.1, 0.1, 0.1, 0.1, 0.1, 0.2]) == FORMS["faces"]
    assert Bias(rolls=[4, 4]) == Bias(rolls=[[1, 3], [2, 2], [3, 1]])
    assert exact.three_dice(bias=BOXCARS).win == Fraction(1, 6)


@pytest.mark.parametrize(
    ("p", "win", "games"),
    [(0.5, 0.25, 3e6), (0, 0, 1000), (1, 1, 3000), (0.6, 1, 15_000), (0.5 + 1e-15, 0.25, 3e6)],
)
def test_long_walks_at_any_p(p, win, games):
    found = exact.walks(1000, goal=4000, p=p)
    assert (found.win, found.mean_games) == pytest.approx((win, games))


@each_form
def test_each_chance_is_drawn_to_within_one_in_two_to_the_32(bias):
    chances = two_dice(bias).point_on
    runs, drawn = runs_of(chances, 2), dict.fromkeys(PAIRS, 0)
    for outcome, size in zip(runs.outcomes, np.diff(runs.ends, prepend=0).tolist(), strict=True):
        drawn[outcome] += size
    pairs = zip(drawn.values(), chances, strict=True)
    assert (
        all(abs(k - p * 2**32) <= 1 and (p or not k) for k, p in pairs) and runs.ends[-1] == 2**32
    )


@each_form
def test_simulations_agree_with_the_exact_routes(bias):
    rounds = crapsim.simulate_rounds(2 * 10**7, bias=bias, by_roll=True, seed=1)
    walks = crapsim.simulate_walks(10**5, start=5, bias=bias, seed=1)
    options = {"bankroll": 90, "shooters": 1, "rolls": 20, "bias": bias, "exact": True, "seed": 1}
    played = crapsim.simulate_sessions("pass 10 odds 2x, hard 6 2, field 5", 10**5, **options)
    found = [rounds.win_rate, rounds.mean_rolls, walks.win_rate, walks.mean_games]
    assert all(abs(x.z) < Z for x in (*found, played.mean_net, played.expected_net, played.ahead))
    cells = [
        (row[k], row[e])
        for row in rounds.by_roll
        for k, e in (("wins", "exact_win"), ("losses", "exact_loss"))
    ]
    counts, chances = np.array(cells, float).T
    assert pearson(counts, rounds.n * chances, 41) > 1e-5


@each_form
def test_lengths_agree_with_sessions(bias):
    hand = exact.hand_length(bias=bias)
    solved = exact.sessions("pass 10", shooters=1, bias=bias)
    assert solved.mean_rolls == pytest.approx(hand.mean, abs=1e-6)
    assert sum(map(hand.at_least, range(1, 60))) == pytest.approx(hand.mean, abs=0.02)
    chances = exact.rounds(bias=bias)
    assert exact.points_made(bias=bias).mean == chances.point_win / chances.point_loss
    assert (
        exact.round_length(bias=bias).exactly(1) == chances.first_roll_win + chances.first_roll_loss
    )


def test_three_loaded_dice():
    games = crapsim.simulate_three_dice(10**7, bias=FORMS["faces"], seed=1)
    assert abs(games.win_rate.z) < Z and abs(games.mean_rolls.z) < Z
    with pytest.raises(ValueError, match="faces"):
        crapsim.simulate_three_dice(1, bias=FORMS["srr"])


def test_unfair_streams_are_pinned():
    assert unfair_answers() == json.loads((DATA / "streams-1-unfair.json").read_text())


@pytest.mark.parametrize("dice", [1, 2, 3])
def test_rolls_of_loaded_dice(dice):
    rolls = crapsim.roll(200_001, dice=dice, bias=FORMS["faces"], seed=1, dtype=int)
    expected = rolls.size * np.array([1, 1, 1, 1, 1, 2]) / 7
    assert pearson(np.bincount(rolls.ravel())[1:], expected, 5) > 1e-5 and rolls.dtype == int
    assert np.array_equal(crapsim.roll(7, dice=dice, bias=FORMS["faces"], seed=1), rolls[:7])


def test_rolls_that_follow_the_point():
    rounds = crapsim.resolve_rounds(crapsim.roll(10**5, bias=Bias(srr=1, point_only=True), seed=1))
    assert (
        rounds.point_wins == 0 and rounds.rolls.max() == 2 and abs(rounds.first_roll_win_rate.z) < Z
    )


def test_a_session_has_the_same_dice_under_every_strategy():
    def dice(strategy):
        ledger = crapsim.replay(
            strategy, seed=1, session=3, rolls=40, run_out=False, bias=FORMS["point_only"]
        )
        return [roll["dice"] for roll in ledger.to_dict()["rolls"]]

    assert dice(MOLLY) == dice("field 5")


def test_a_bias_is_a_setting_only_when_it_is_used(command, tmp_path):
    assert "bias" not in crapsim.simulate_sessions("field 5", 1, rolls=1).settings
    options = {"rolls": 9, "seed": 1, "checkpoint": tmp_path / "run"}
    result = crapsim.simulate_sessions("field 5", 20, bias=FORMS["point_only"], **options)
    assert result.settings["bias"] == {"srr": 7, "point_only": True} and "one seven in 7" in str(
        result
    )
    assert crapsim.load(tmp_path / "run").replay(3) == result.replay(3)
    with pytest.raises(ValueError, match="bias"):
        crapsim.simulate_sessions("field 5", 30, **options)
    flags = ["--rolls", 9, "-n", 20, "--seed", 1, "--bias", "srr=7", "--point-only", "--json"]
    assert command("sessions", "field 5", *flags).json == result.to_dict()


def test_the_command_takes_faces_a_log_and_p(command, write):
    def edge(bias):
        return command("edge", "field 5", "--bias", bias, "--json").json["edge_fraction"]

    assert (
        edge("faces=1,1,1,1,1,2") == "-6/49" and edge(write("7\n4\n6\n12\n", "a=b.csv")) == "-1/4"
    )
    walks = command("walks", "--start", 9, "--p", "18/38", "--seed", 1, "--json").json
    assert abs(walks["win_rate"]["z"]) < Z and walks["settings"]["p"] == "9/19"
    assert command("rounds", "--bias", "srr=9", "-n", 99).out.count("Round ") == 10


@pytest.mark.parametrize(
    ("make", "hint"),
    [
        (lambda: Bias(faces=[1, 1, 1, 1, 1, -1]), "0 or more"),
        (lambda: Bias(faces=[0] * 6), "all zero"),
        (lambda: Bias(faces=[1] * 5 + [np.inf]), "finite"),
        (lambda: Bias(pairs=np.full((6, 6), np.nan)), "finite"),
        (lambda: Bias(faces=[1] * 5), "six weights"),
        (lambda: Bias(srr=0.5), "1 or more"),
        (lambda: Bias(), "exactly one"),
        (lambda: Bias(rolls=[]), "at least one"),
        (lambda: Bias(rolls=[6, 8], point_only=True), "never end"),
        (lambda: crapsim.simulate_sessions("field 5", 1, shooters=1, bias=BOXCARS), "never end"),
        (lambda: exact.sessions("field 5", shooters=1, bias=Bias(srr=1)), "never end"),
        (lambda: crapsim.replay("put 6 5", rolls=3, bias=BOXCARS), "never be decided"),
        (
            lambda: crapsim.simulate_sessions(lambda p: p.keep("all 1"), 9, rolls=3, bias=BOXCARS),
            "never be",
        ),
        (lambda: exact.hand_length(bias=BOXCARS), "never ends"),
        (lambda: exact.walks(5, p=0.4, bias=BOXCARS), "not both"),
        (lambda: exact.walks(5, p=1.5), "from 0 to 1"),
        (lambda: crapsim.replay("field 5", dice=[7], bias=BOXCARS), "cannot go with"),
    ],
)
def test_impossible_dice_get_one_message(make, hint):
    with pytest.raises(ValueError, match=hint):
        make()


def test_dice_with_no_sevens_can_play_for_a_number_of_rolls():
    result = crapsim.simulate_sessions("field 5, pass 5", 9, rolls=10, bias=BOXCARS, exact=True)
    assert result.mean_net.value == result.expected_net.value == result.exact.mean_net == 50


def test_rounds_by_roll(command):
    plain = crapsim.simulate_rounds(600_001, seed=1, keep=True)
    result = crapsim.simulate_rounds(600_001, seed=1, by_roll=True)
    rolls, won = np.minimum(plain.trials.rolls, 21), plain.trials.won
    assert [row["wins"] for row in result.by_roll] == np.bincount(rolls[won])[1:].tolist()
    assert [row["losses"] for row in result.by_roll] == np.bincount(rolls[~won])[1:].tolist()
    assert sum(row["exact_win"] for row in result.by_roll) == Fraction(244, 495)
    assert result.by_roll[1]["exact_loss"] == Fraction(1, 9) and plain.by_roll is None
    data = command("-n", 600_001, "--seed", 1, "--by-roll", "--json").json
    assert data == result.to_dict() and len(data.pop("by_roll")) == 21
    assert data | {"settings": {}} == plain.to_dict()
