"""The best way to a goal."""

import itertools
import pickle
from fractions import Fraction

import numpy as np
import pytest

import crapsim
from crapsim import Bias, exact
from tests.helpers import Z, sized

WAYS = {4: 3, 5: 4, 6: 5, 8: 5, 9: 4, 10: 3}


@pytest.mark.parametrize(
    ("bankroll", "rules", "bets", "chance"),
    [
        (300, {"table_min": 15}, ["pass", "dont-pass"], 0.4973140683),
        (300, {"table_min": 15}, ["pass"], 0.4971935240),
        (100, {"table_min": 5, "odds": 0}, ["pass", "dont-pass"], 949 / 1925),
        (100, {"table_min": 5, "odds": 0}, ["pass"], 244 / 495),
    ],
)
def test_known_chances(bankroll, rules, bets, chance):
    play = exact.best(bankroll, 2 * bankroll, rules=rules, bets=bets)
    assert abs(play.chance - chance) < 1e-9 and 0 < play.error_bound < 1e-10


def every_action(wealth, bets, odds):
    """List each way to bet as its outcomes, written out from the pay tables."""
    for stake in range(1, wealth + 1):
        if "field" in bets:
            yield [(14 / 36, stake), (2 / 36, 2 * stake), (20 / 36, -stake)]
        if "place 5" in bets:
            yield [(0.4, stake * 7 // 5), (0.6, -stake)]
        if "buy 4" in bets and stake < wealth:
            yield [(1 / 3, 2 * stake - 1), (2 / 3, -stake - 1)]
        most = min(odds * stake, wealth - stake)
        for taken in itertools.product(range(most + 1), repeat=3) if "pass" in bets else ():
            outcomes = [(8 / 36, stake), (4 / 36, -stake)]
            for ways, behind in zip((3, 4, 5), taken, strict=True):
                made = ways / (ways + 6)
                outcomes += [(ways / 18 * made, stake + behind * 6 // ways)]
                outcomes += [(ways / 18 * (1 - made), -stake - behind)]
            yield outcomes


@pytest.mark.parametrize(
    ("goal", "bets", "odds"),
    [
        (4, ["pass"], 2),
        (5, ["pass", "field"], 1),
        (6, ["field", "place 5"], 0),
        (5, ["buy 4", "field"], 0),
    ],
)
def test_it_equals_a_search_of_every_policy(goal, bets, odds):
    rows = []
    for wealth in range(1, goal):
        rows.append([])
        for outcomes in every_action(wealth, bets, odds):
            rows[-1].append(row := np.zeros(goal + 1))
            for chance, net in outcomes:
                row[min(wealth + net, goal)] += chance
    policies = np.array(list(itertools.product(*rows)))
    chances = np.linalg.solve(np.eye(goal - 1) - policies[:, :, 1:goal], policies[:, :, goal:])
    play = exact.best(1, goal, bets=bets, rules={"odds": odds})
    found = [play.advice(wealth).chance for wealth in range(1, goal)]
    assert found == pytest.approx(chances.max(axis=0).ravel(), abs=1e-12)


@pytest.mark.parametrize(
    ("bankroll", "goal", "options", "n"),
    [
        (300, 600, {"rules": {"table_min": 15}}, sized(10**5, 10**6)),
        (20.5, 61, {"bets": ["place", "lay 4", "two"], "rules": {"table_max": 12}}, 10**5),
        (
            9,
            20,
            {"bets": ["pass", "place 6", "field"], "bias": Bias(srr=6.3, point_only=True)},
            10**5,
        ),
        (3, 7, {"rules": {"chip": 0.25, "proper_odds": True, "crapless": True}}, 10**5),
    ],
)
def test_its_strategy_reaches_the_goal_that_often(bankroll, goal, options, n):
    play = exact.best(bankroll, goal, **options)
    table = {key: value for key, value in options.items() if key != "bets"}
    strategy = pickle.loads(pickle.dumps(play)).strategy
    result = crapsim.simulate_sessions(strategy, n, bankroll=bankroll, goal=goal, **table, seed=1)
    assert abs(result.reached_goal - play.chance) < Z * result.reached_goal.stderr
    assert result.ruined + result.reached_goal == pytest.approx(1) and not result.reduced


def test_the_solver_takes_its_strategy():
    play = exact.best(12, 30, rules={"table_min": 2})
    solved = exact.sessions(play.strategy, bankroll=12, goal=30, rules={"table_min": 2})
    assert solved.reached_goal == pytest.approx(play.chance, abs=1e-8)


def test_the_command_and_plain_play(command):
    arguments = [
        "best",
        "--bankroll",
        40,
        "--goal",
        80,
        "--bets",
        "pass,field",
        "--rule",
        "table_min=5",
    ]
    data, text = command(*arguments, "--json").json, command(*arguments).out
    assert data["flat_chance"] == pytest.approx(exact.walks(40, bet=5).win)
    assert data["chance"] > data["bold_chance"] == pytest.approx(Fraction(244, 495))
    assert [row["wealth"] for row in data["policy"]] == list(range(5, 80))
    now = data["policy"][35]
    assert f"Now: bet ${now['stake']} on {now['bet']}" in text and set(now["odds"]) == set(
        map(str, WAYS)
    )


def test_with_the_edge_the_least_stake_is_best():
    play = exact.best(5, 10, bets=["pass"], rules={"odds": 0}, bias=Bias(srr=8))
    assert play.chance == pytest.approx(exact.walks(5, bias=Bias(srr=8)).win, abs=1e-12)


@pytest.mark.parametrize(
    ("arguments", "options", "hint"),
    [
        ((10_000, 20_000), {}, "coarser chip, with the rule chip=25"),
        ((300, 200), {}, "above the bankroll"),
        ((30, 60), {"bets": ["hard 6"]}, "cannot use hard 6"),
        ((30, 60), {"bets": []}, "at least one"),
        ((30, 60), {"rules": {"table_min": 100}}, "table minimum"),
    ],
)
def test_bad_problems_are_refused(arguments, options, hint):
    with pytest.raises(ValueError, match=hint):
        exact.best(*arguments, **options)
