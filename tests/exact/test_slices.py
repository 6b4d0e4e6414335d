"""Strategies that press, solved bet by bet."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import crapsim
from benchmarks.everyday import EVERYDAY
from crapsim import TooLarge, exact
from crapsim._api import edge as command_edge
from crapsim._exact import edge
from crapsim._exact.edge import by_parts
from crapsim._exact.sessions import solve
from crapsim._exact.slices import means, states
from crapsim._strategy.setup import make_setup
from crapsim._strategy.states import joint
from tests.helpers import Z, sized
from tests.pressing_functions import pressing_function, pressing_table

SEEDS = st.integers(0, 2**32)


@pytest.fixture(autouse=True)
def short_listings(monkeypatch):
    monkeypatch.setattr(means, "STATES", (300, 3000))
    monkeypatch.setattr(edge, "_QUICK_STEPS", 500)
    monkeypatch.setattr(joint, "MAX_PART_STEPS", 10_000)
    monkeypatch.setattr(command_edge, "SESSIONS", 3000)


def cost_of_a_pressed_six(first, pressed):
    """Each stake costs 1/66 of itself, and is reached by 5 in 11 of the hands before it."""
    stake, total = first, 0
    for hits in range(3000):
        total += stake * 5**hits * 10**20 // 11**hits
        stake = pressed(stake)
    return total / 10**20 / 66


def test_across_with_a_unit_pressed(monkeypatch):
    monkeypatch.undo()  # as users have it
    found = exact.edge("$96 across press")
    assert round(found.loss_per_shooter, 6) == 7.222222
    assert abs(found.loss_per_shooter - 65 / 9) <= found.error_bound < 1e-8
    assert found.loss_per_hour == pytest.approx(100 * 65 / 9 / exact.hand_length().mean)
    played = crapsim.simulate_sessions("$96 across press", 100_000, shooters=1, seed=1)
    assert abs(played.expected_net + 65 / 9) < Z * played.expected_net.stderr
    nets, counts, _ = played.distribution()  # the hands are independent
    squares = (nets - played.mean_net) ** 2
    error = math.sqrt(np.cov(squares, fweights=counts) / played.n)
    assert abs(played.std_net**2 - found.std_per_shooter**2) < Z * error
    assert "at most $0.000" in str(found) and found.to_dict()["exact"] is True


def test_a_full_press_has_a_mean_and_no_variance():
    truth = cost_of_a_pressed_six(12, lambda stake: (stake + stake * 7 // 6) // 6 * 6)
    found = exact.edge("place 6 12 full-press")
    assert abs(found.loss_per_shooter - truth) <= found.error_bound < 1e-6
    assert (found.std_per_roll, found.std_per_shooter) == (math.inf, None)
    assert "is infinite" in str(found) and found.to_dict()["std_per_roll"] is None
    run = crapsim.simulate_sessions("place 6 12 full-press", 100, shooters=10, exact=True, seed=1)
    assert round(run.mean_net.exact, 3) == round(run.expected_net.exact, 3) == -98.572
    with pytest.raises(TooLarge, match=r"mean net alone can be solved, and is -\$98.57"):
        exact.sessions("place 6 12 full-press", shooters=10)
    assert run.exact is None and run.ahead.exact is None
    assert "mean alone is exact, to within $0.0000" in " ".join(str(run).split())


def pressing(step):
    def strategy(p):
        if p.won("place 6"):
            p.bet("place 6", step(p.stake("place 6")))
        elif not p.stake("place 6"):
            p.bet("place 6", 6)

    return strategy


@pytest.mark.parametrize(
    "step",
    [
        lambda stake: stake + 6,
        lambda stake: 2 * stake,
        lambda stake: stake + stake // 12 * 6 + 6,
        lambda stake: stake + 6 if stake < 120 else stake + 6 * 10**9,  # beyond what is listed
        lambda stake: stake + 6 if stake < 120 else 2 * stake,
        lambda stake: stake + 6 if stake < 120 else 6,
    ],
)
def test_the_truth_is_inside_the_bound_of_a_short_listing(step, monkeypatch):
    monkeypatch.setattr(means, "STATES", (40,))
    monkeypatch.setattr(means, "_LOOSE", math.inf)
    truth = cost_of_a_pressed_six(6, step)
    found = edge._in_dollars(means.per_roll(make_setup(pressing(step))))
    assert 0 < found.error_bound < math.inf
    assert abs(found.loss_per_shooter - truth) <= found.error_bound
    value, bound = means.per_session(make_setup(pressing(step), shooters=3))
    assert abs(value + 3 * truth) <= bound


def test_growth_that_starts_beyond_the_listing_is_not_missed():
    with pytest.raises(TooLarge, match="the stake on place 6 has no bound"):
        exact.edge(pressing(lambda stake: stake + 6 if stake < 10**5 else 3 * stake))


@settings(max_examples=sized(2, 8))
@given(SEEDS)
def test_slices_give_what_the_whole_chain_gives(seed):
    dice = random.Random(seed)
    (function, source), table = pressing_function(dice, top=9), pressing_table(dice)
    setup = make_setup(function, **table)
    sliced, whole = map(edge._in_dollars, (means.per_roll(setup), by_parts(setup, 10**5)))
    for ours, theirs in zip(sliced, whole, strict=True):
        assert ours == (theirs if isinstance(theirs, Fraction) else pytest.approx(theirs)), source
    limits = {"rolls": dice.randint(1, 6), "shooters": dice.choice([None, 1, 2])}
    setup = make_setup(function, **table, **limits, run_out=dice.random() < 0.7)
    solved = solve(setup, 1e-13)
    mean = solved.nets @ solved.chances / 100
    assert means.per_session(setup) == pytest.approx((mean, 0), abs=1e-8), source


@settings(max_examples=sized(3, 8))
@given(SEEDS, st.sampled_from([{"shooters": 2}, {"rolls": 25}]))
def test_a_short_listing_bounds_what_a_longer_one_finds(seed, limits):
    dice = random.Random(seed)
    name = dice.choice(["place 5 10", "buy 4 20", "pass 5 odds 2x", "hard 6 2", "field 5"])
    bet = f"{name} {dice.choice(['press', 'half-press', 'press-and-pull', 'paroli'])}"
    setup = make_setup(bet, **limits, rules=pressing_table(dice)["rules"])
    fine = means.per_session(setup)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(means, "STATES", (30,))
        patch.setattr(means, "_LOOSE", math.inf)
        rough = means.per_session(setup)
    assert abs(rough.value - fine.value) <= rough.error_bound + fine.error_bound + 1e-12, bet


def after_two_hits(p):
    for number, unit in (5, 5), (6, 6), (8, 6):
        name = f"place {number}"
        if p.won(name) > 0 and p.hits("place") > 2:
            p.press(name, unit)
        elif p.point and not p.stake(name):
            p.bet(name, 2 * unit)


def every_other_hit(p):
    p.memory["hits"] = 0 if p.new_shooter else p.memory["hits"] + bool(p.won("place"))
    for name in "place 6", "place 8":
        if p.won(name) and p.memory["hits"] % 2:
            p.press(name, 6)
        elif not p.stake(name):
            p.bet(name, 12)


@pytest.mark.parametrize(
    ("strategy", "table"),
    [
        (after_two_hits, {"rules": {"chip": 0.25}}),
        (every_other_hit, {"bias": {"srr": 7, "point_only": True}, "rules": {"crapless": True}}),
        (EVERYDAY["mid_press"], {"rules": {"table_max": 300}}),
    ],
)
def test_functions_agree_with_their_expected_net(strategy, table):
    mean = means.per_session(make_setup(strategy, shooters=2, **table))
    played = crapsim.simulate_sessions(strategy, 50_000, shooters=2, seed=1, **table).expected_net
    assert abs(played - mean.value) < Z * played.stderr and mean.error_bound < 1e-6


def test_few_states_keep_their_fractions():
    def guarded(p):  # the code alone does not show that large counts are all alike
        p.bet("place 6", 6 + 6 * p.hits("place 6") if p.hits("place 6") < 3 else 6)
        p.keep("pass 5")

    assert isinstance(exact.edge(guarded).loss_per_shooter, Fraction)
    found = exact.edge("place 6 12 press", rules={"table_max": 180})
    assert (found.edge, found.error_bound) == (Fraction(1, 66), 0)


def after_a_streak(p):
    """Only very rare states lead from one common way of betting to the other."""
    sevens = p.memory["sevens"] = (p.memory.get("sevens", 0) + 1) % 18 if p.roll == 7 else 0
    high = p.memory["high"] = p.memory.get("high", False) != (sevens == 17)
    p.bet("field", 100 if high else 5)


@pytest.mark.parametrize(
    "strategy",
    [
        "hard 8 5 dalembert",
        "place 5 5 dalembert, field 5",
        [after_a_streak, "big 6 5"],
        "fire 5 paroli",
    ],
)
def test_rare_states_that_the_variance_needs_are_kept(strategy):
    setup = make_setup(strategy, rules={"table_max": 200})
    whole = by_parts(setup, 10**5).deviations
    assert means.per_roll(setup).deviations == pytest.approx(whole) and whole[0] > 100


def test_a_chain_whose_first_states_are_next_to_never_seen():
    found = exact.edge("any-seven 1 dalembert", rules={"table_max": 300})
    # The stake falls a dollar below the maximum five times less often than it rises.
    assert found.wagered_per_roll == pytest.approx(300 - 1 / 4, rel=1e-12)
    assert found.std_per_roll == pytest.approx(299.75 * (21 / 6 - 1 / 36) ** 0.5, rel=1e-3)


def test_slices_that_differ_from_the_reference_are_not_used(monkeypatch):
    monkeypatch.setattr(states.Numbering, "what_matters", lambda _, rows: rows.clip(max=18))
    with pytest.raises(TooLarge, match="failed its check"):
        exact.edge("place 6 12 press")


def history(p):
    p.memory["log"] = p.memory.get("log", "") + str(p.roll)
    p.bet("field", 5)


@pytest.mark.parametrize(
    ("strategy", "cause", "advises_a_maximum"),
    [
        (EVERYDAY["collect_then_press"], r'memory\["rack"\] ties its bets together', False),
        (EVERYDAY["due_number"], r'memory\["slept"\] has no bound', False),
        (EVERYDAY["trailing_stop"], r"no single edge.*player\.net", False),
        (EVERYDAY["five_percent"], r"no single edge.*player\.bankroll", False),
        ("pass 10 martingale", '"pass 10 martingale" has no bound', True),
        (lambda p: p.bet("field", 5 + p.rolls), r"player\.rolls has no bound", True),
        (lambda p: p.bet("field", 5) and p.rolls > 3 and p.leave(), r"player\.leave", False),
        (lambda p: p.bet("field", 5 + p.rolls) and p.shooters > 9 and p.leave(), "leave", False),
        (lambda p: p.bet("place 6", 6 * 2 ** p.hits("place 6")), "line .* a power", False),
        (history, r"text in player\.memory\['log'\]", False),
    ],
)
def test_a_refusal_names_its_cause(strategy, cause, advises_a_maximum, monkeypatch):
    monkeypatch.setattr(means, "STATES", (4000,))
    monkeypatch.setattr(means, "_MAX_WORK", 50_000)
    with pytest.raises(TooLarge, match=cause) as refusal:
        exact.edge(strategy)
    assert ("table_max=500" in str(refusal.value)) == advises_a_maximum


def test_the_command_estimates_what_it_cannot_solve(command, write):
    source = (
        "def mine(p):\n"
        "    p.memory['seen'] = p.memory.get('seen', 0) + (p.roll or 0)\n"
        "    p.bet('field' if p.memory['seen'] / 3 % 1 else 'any-seven', 5)\n"
        "def capped(p):\n"
        "    p.memory['seen'] = (p.memory.get('seen', 0) + (p.roll or 0)) % 3\n"
        "    p.bet('field' if p.memory['seen'] else 'any-seven', 5)\n"
    )
    path = write(source, "bets.py")
    found, truth = (command("edge", f"{path}:{x}", "--json").json for x in ("mine", "capped"))
    assert (found["exact"], truth["exact"]) == (False, True) and found.keys() >= truth.keys()
    for name, estimate in found["estimates"].items():
        assert estimate["low"] <= estimate["value"] == found[name] <= estimate["high"]
        assert abs(found[name] - truth[name]) <= Z * estimate["stderr"]


@pytest.mark.parametrize(
    ("strategy", "words"),
    [
        ("bold-play", "estimates, from 3,000 sessions of ten shooters with $1,000"),
        ("pass 10 martingale", "(!) Unreliable"),
        ("pass 10 dalembert", "its cost was still changing"),
    ],
)
def test_an_estimate_says_what_it_is(strategy, words, command, monkeypatch):
    monkeypatch.setattr(means, "STATES", (400,))
    ran = command("edge", strategy)
    assert ran.status == 0 and "95% interval" in ran.out and words in " ".join(ran.out.split())


def test_an_estimate_leaves_out_a_slow_start(command, monkeypatch):
    monkeypatch.setattr(means, "STATES", (400,))
    found = command("edge", "come 10 press", "--json").json["estimates"]["loss_per_shooter"]
    truth = exact.edge("come 10", rules={"table_max": 10}).edge  # every dollar has this edge
    long = crapsim.simulate_sessions(
        "come 10 press", sized(100, 1000), shooters=5000, seed=2
    ).mean_wagered
    spread = math.hypot(found["stderr"], truth * long.stderr / 5000)
    assert found["reliable"] and abs(found["value"] - truth * long.value / 5000) < Z * spread


def test_an_estimate_has_a_bankroll_that_suits_the_stakes(command, write):
    source = "def mine(p):\n    p.keep('place 6 2400' if p.net < 10**7 else 'field 5')"
    strategy = f"{write(source, 'bets.py')}:mine"
    found = command("edge", strategy, "-n", 3000, "--json").json
    estimate, truth = found["estimates"]["loss_per_roll"], exact.edge("place 6 2400").loss_per_roll
    assert found["sessions"]["bankroll"] == 100_000
    assert abs(estimate["value"] - truth) < Z * estimate["stderr"]
    given = command("edge", strategy, "-n", 30, "--bankroll", 5000, "--json").json
    assert given["sessions"]["bankroll"] == 5000
    usual = command("edge", "bold-play", "--unit", 15, "--rule", "table_min=15", "-n", 30, "--json")
    assert usual.json["sessions"]["bankroll"] == 1000


def test_a_comparison_shows_means_that_are_solved_alone():
    both = crapsim.compare(
        ["place 6 12 full-press", "pass 10"], 50, shooters=10, exact=True, seed=1
    )
    assert both.table()["expected_net_exact"] == pytest.approx([-25 / 7, -98.572], abs=1e-3)
    assert both.differences[0].mean_net.exact == pytest.approx(25 / 7 - 98.572, abs=1e-3)
    assert both.differences[0].ahead.exact is None and "-$98.57" in str(both)


def test_a_solution_counts_rare_jackpots_in_its_mean():
    solution = exact.sessions("twelve 1 parlay", rolls=5, tolerance=1e-4)
    wagered = sum((31 / 36) ** k * (1 + (4 - k) * 35 / 36) for k in range(5))
    assert solution.mean_net == pytest.approx(-5 / 36 * wagered, rel=1e-9)
