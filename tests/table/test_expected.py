"""The expected net, the intervals that cannot be trusted, and hours."""

from fractions import Fraction

import numpy as np
import pytest

import crapsim
from crapsim import Bias, exact
from crapsim._strategy.catalogue import CATALOGUE
from tests.helpers import Z, sized


def takes_down_a_dont(p):
    p.keep("dont-pass 10 odds 7, dont-come 5 limit 1")
    if p.point in (6, 8):
        p.take_down("dont-pass")
    p.take_down("dont-come 5")


@pytest.mark.parametrize(
    ("strategy", "options"),
    [
        ("pass 10 paroli", {"bankroll": 60, "goal": 100}),
        ("pass 5 odds 1x, place 6 5, horn 3", {"bankroll": 40, "rolls": 30}),
        ("buy 4 25, lay 9 31", {"rolls": 20}),
        ("buy 4 30", {"rolls": 20, "rules": {"commission": "on-win", "chip": 0.25}}),
        (takes_down_a_dont, {"shooters": 2}),
        ("pass 10 odds 2x, come 10 limit 1, put 6 5", {"rolls": 5, "run_out": False}),
        ("small 5, repeater 2 1", {"rolls": 6, "run_out": False}),
        ("pass 10 odds max, come 5 limit 1", {"rolls": 9, "bias": Bias(srr=8, point_only=True)}),
        ("dont-pass 10, hard 8 5", {"shooters": 1, "bias": Bias(faces=[1, 1, 1, 2, 1, 1])}),
    ],
)
def test_the_expected_net_is_near_the_exact_mean(strategy, options):
    result = crapsim.simulate_sessions(strategy, 200_000, **options, exact=True, seed=1)
    assert abs(result.expected_net.z) < Z and abs(result.cost_per_hour.z) < Z
    assert result.expected_net.stderr < result.mean_net.stderr


def test_it_is_twenty_times_sharper_for_molly():
    result = crapsim.simulate_sessions(
        "three-point-molly", 10**5, bankroll=300, shooters=10, seed=1
    )
    assert 20 * result.expected_net.stderr <= result.mean_net.stderr
    assert set(result.to_dict()["expected_net"]) == {"value", "stderr", "low", "high", "reliable"}


def test_a_constant_expected_net_is_the_edge_times_the_stakes():
    result = crapsim.simulate_sessions("field 9", 50, hours=0.5, pace=60, seed=1)
    assert result.expected_net.value == -15 and result.expected_net.reliable
    assert result.cost_per_hour.value == 30


@pytest.mark.parametrize(
    ("strategy", "options", "truth"),
    [
        ("field 5 martingale", {"rolls": 30}, None),
        ("place 6 12 full-press", {"bankroll": 300, "rolls": 100}, -22.60),
        ("hard 6 5 full-press", {"rolls": 100}, None),
        ("fire 1", {"shooters": 1}, -0.2076),
        ("twelve 1 full-press", {"rolls": 3}, -0.7478),
    ],
)
def test_heavy_tails_and_jackpots_are_covered_or_marked(strategy, options, truth):
    if strategy.startswith("field"):  # a stake doubles with chance 5/9, and else is $5 again
        truth = -sum(5 * (5 * (10 / 9) ** k - 4) for k in range(30)) / 18
    elif truth is None:
        truth = -np.inf  # too large to solve, so every run must be marked
    runs = [
        crapsim.simulate_sessions(strategy, 1000, **options, seed=seed)
        for seed in range(sized(10, 20))
    ]
    for name in ("mean_net", "expected_net"):
        found = [getattr(run, name) for run in runs]
        are_right = [not x.reliable or x.low - 1e-4 <= truth <= x.high + 1e-4 for x in found]
        assert np.mean(are_right) >= 0.9
    assert "Unreliable" in str(runs[0]) and "better guide" not in " ".join(str(runs[0]).split())


def test_no_catalogue_entry_is_marked():
    names = list(CATALOGUE)[:: sized(4, 1)]
    night = crapsim.compare(names, 100_000, bankroll=300, shooters=10, seed=1)
    assert all(each.mean_net.reliable and each.expected_net.reliable for each in night.strategies)
    assert "(!)" not in str(night)


def test_a_table_maximum_makes_a_martingale_reliable():
    options = {"rolls": 100, "rules": {"table_max": 500}, "seed": 1}
    result = crapsim.compare(["pass 10 martingale", "pass 10"], 50_000, **options)
    assert result.differences[0].expected_net.high < 0 and "pass 10 loses less" in str(result)


def test_no_seed_calls_a_martingale_better():
    for seed in range(8):
        result = crapsim.compare(["pass 10 martingale", "pass 10"], 3000, rolls=100, seed=seed)
        assert result.ranking == (1, 0) and "no verdict" in str(result)
        assert not result.to_dict()["differences"][0]["expected_net"]["reliable"]


def test_a_flat_bet_that_is_seldom_ruined_keeps_its_verdict():
    options = {"bankroll": 120, "rolls": 40, "exact": True}
    runs = [
        crapsim.compare(["field 5", "pass 5"], 5000, **options, seed=seed) for seed in range(10)
    ]
    assert all("pass 5 loses less" in str(run) for run in runs)
    assert all(abs(run.strategies[0].expected_net.z) < Z for run in runs)


def test_a_difference_between_tables_with_different_chips():
    sweep = ["place 6 5", {"strategy": "place 6 5", "rules": {"chip": 0.01}}]
    (pair,) = crapsim.compare(sweep, 20_000, rolls=20, exact=True, seed=1).differences
    assert abs(pair.expected_net.z) < Z and pair.expected_net.high < 0


def test_hours_are_rolls(command):
    by_hours = crapsim.simulate_sessions("inside", 500, hours=4, pace=110, seed=1)
    by_rolls = crapsim.simulate_sessions("inside", 500, rolls=440, seed=1)
    assert by_hours.mean_net == by_rolls.mean_net and not {"hours", "pace"} & set(by_rolls.settings)
    assert by_hours.cost_per_hour.value == pytest.approx(-by_hours.expected_net / 4)
    assert crapsim.simulate_sessions(n=500, seed=1, **by_hours.settings) == by_hours
    arguments = ["inside", "--hours", 4, "--pace", 110, "--json"]
    assert command("sessions", *arguments, "-n", 500, "--seed", 1).json == by_hours.to_dict()
    assert crapsim.replay("field 5", hours=0.25, seed=1).total_rolls == 25
    assert exact.sessions("field 9", hours=0.1).mean_net == pytest.approx(-5)
    assert exact.edge("field 9", pace=110).loss_per_hour == 55
    assert command("edge", "field 9", "--json").json["loss_per_hour"] == 50
    sweep = crapsim.compare(["field 5", {"strategy": "field 5", "hours": 0.1}], 5, rolls=3)
    assert [each.mean_rolls.value for each in sweep.strategies] == [3, 10]


@pytest.mark.parametrize(
    "options", [{"hours": 0}, {"hours": 1, "pace": -1}, {"hours": 1, "rolls": 5}, {"hours": 0.001}]
)
def test_bad_hours(options):
    with pytest.raises(ValueError, match="hours|pace"):
        crapsim.simulate_sessions("field 5", 1, **options)


def test_intervals_stay_within_what_is_possible():
    assert crapsim.simulate_rounds(3, seed=5).mean_rolls.low == 1
    assert crapsim.simulate_three_dice(5, seed=2).mean_rolls.high == 5
    assert crapsim.simulate_walks(2, start=9, seed=1).mean_games.low == 9
    night = crapsim.simulate_sessions("three-point-molly", 2, bankroll=300, rolls=50, seed=1)
    assert (night.mean_net.low, night.mean_outlay.high) == (-300, 300)
    text = str(crapsim.simulate_sessions("pass-odds", 5000, bankroll=300, shooters=10, seed=1))
    assert "from -$300" in text and "-$400" not in text


def test_long_fractions_print_as_decimals():
    assert len(str(exact.walks(100))) < 120 and "0.05580" in str(exact.walks(100))
    tiny = exact.hand_length().at_least(3000)
    assert isinstance(tiny, Fraction) and float(str(tiny)) == pytest.approx(float(tiny), rel=1e-12)
    assert "e-" in repr(exact.hand_length().exactly(9000))


def test_picked_seeds_fit_in_a_spreadsheet():
    assert all(crapsim.simulate_rounds(1).seed < 10**15 for _ in range(30))


def test_an_estimate_acts_as_its_value():
    rate = crapsim.simulate_rounds(1000, seed=1).win_rate
    assert (rate * 100, 1 - rate, rate / rate) == (rate.value * 100, 1 - rate.value, 1)
    assert 0.4 < rate < 0.6 and not rate >= 0.6 and round(rate, 1) == 0.5
