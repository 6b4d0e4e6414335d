"""Each sentence that is printed is true of its run, and advice is not in force already."""

import collections
import itertools
import re
import warnings
from fractions import Fraction

import pytest

import crapsim
from crapsim import Bet, exact, simulate_sessions
from crapsim._results.numbers import chance
from tests.helpers import Z, sized

FULL_PRESS = "place 6 12 full-press"
LONG_LABEL = "a label that goes on and on, " * 3 + "until its very end"


def said(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize("bankroll", [None, 1000])
def test_no_figure_is_the_better_guide_where_one_is_unreliable(bankroll):
    text = said(simulate_sessions(FULL_PRESS, 2000, shooters=10, bankroll=bankroll, seed=1))
    advice = text.partition("Unreliable")[2].partition("Quantile")[0]
    assert "better guide" not in text and "table_max" in advice
    assert "bankroll" not in advice and "solve" not in advice
    assert "better guide" not in said(
        crapsim.compare([FULL_PRESS, "pass 10"], 2000, shooters=10, seed=1)
    )
    assert "better guide" in said(simulate_sessions("pass 10", 2000, shooters=10, seed=1))


@pytest.mark.parametrize(
    ("strategy", "options", "reason"),
    [
        (FULL_PRESS, {"shooters": 10, "rules": {"table_max": 10**9}}, "stake far more"),
        ("any-seven 10", {"bankroll": 50}, "last far longer"),
    ],
)
def test_a_table_maximum_is_advised_only_where_it_would_help(strategy, options, reason):
    note = said(simulate_sessions(strategy, 1000, **options, seed=1)).partition("Unreliable")[2]
    assert reason in note and "more sessions" in note and "table_max" not in note


def test_the_solver_advises_only_what_is_not_in_force():
    with pytest.raises(crapsim.TooLarge, match="with a table_max rule or fewer rolls, or simulate"):
        exact.sessions("twelve 1 full-press", rolls=12)


@pytest.mark.parametrize(
    ("strategy", "limits"),
    [
        ("fire 1000", {"shooters": 1}),
        ("fire 1000", {"shooters": 1, "bankroll": 1000}),
        ("twelve 1 parlay", {"rolls": 8, "bankroll": 10}),
        ("pass 10", {"bankroll": 500, "goal": 1000}),
    ],
)
def test_the_solver_prints_only_digits_that_are_right(strategy, limits):
    truth, *others = (exact.sessions(strategy, **limits, tolerance=x) for x in (1e-14, 1e-3, 1e-6))
    figures = ("Mean net", "mean_net"), ("deviation of net", "std_net")
    for rough, (label, name) in itertools.product(others, figures):
        value, (low, high) = getattr(truth, name), getattr(rough, f"{name}_range")
        cell = re.search(rf"{label} +(.*)", str(rough))[1].replace("$", "").replace(",", "")
        first, _, last = cell.replace("or more", "to inf").partition(" to ")
        slack = 0 if last else 10.0 ** -len(first.partition(".")[2])
        assert low - 1e-6 <= value <= high + 1e-6
        assert float(first) - slack <= value <= float(last or first) + slack


def test_sessions_that_the_solver_cuts_off_at_the_last_roll_widen_its_range(monkeypatch):
    truth = exact.sessions("pass 10", bankroll=200, goal=400)
    monkeypatch.setattr("crapsim._table.limits.OPEN_ENDED_ROLLS", 9000)
    cut = exact.sessions("pass 10", bankroll=200, goal=400)
    assert f"{cut.std_net:.4f}" != f"{truth.std_net:.4f}" and f"{cut.std_net:.4f}" not in str(cut)
    assert cut.std_net_range[0] < truth.std_net < cut.std_net_range[1]


@pytest.mark.parametrize(
    ("strategy", "limits"),
    [("pass 10", {"bankroll": 10**6, "hours": 1}), ("pass 100000", {"bankroll": 4e5, "goal": 8e5})],
)
def test_large_sums_keep_their_exact_mean(strategy, limits):
    result = simulate_sessions(strategy, 9, **limits, exact=True, seed=1)
    assert result.mean_net.exact == result.exact.mean_net and "A range" not in str(result.exact)


def test_a_verdict_names_its_measure_and_what_tells_against_it():
    bets = ["dont-pass 25 odds max", "dont-pass 15"]
    result = crapsim.compare(bets, 3000, bankroll=200, hours=8, seed=1)
    assert "max loses less in a visit, but plays for less time and costs more an hour" in said(
        result
    )
    for hours, cost in zip(*map(result.table().get, ("hours", "cost_per_hour")), strict=True):
        assert f"${cost:.2f} {hours:.2f}" in said(result)


def test_exact_values_decide_a_ranking():
    options = {"bankroll": 400, "goal": 800, "rank_by": "reached_goal", "seed": 2}
    result = crapsim.compare(["pass 100", "dont-pass 100"], 10**5, **options, exact=True)
    assert result["pass 100"].reached_goal > result["dont-pass 100"].reached_goal
    assert result.ranking == (1, 0) and "dont-pass 100 reaches the goal more often" in said(result)
    assert "no difference" in said(crapsim.compare(["field 5"] * 2, 9, rolls=2, exact=True))


def test_a_comparison_keeps_the_users_words_and_numbers_them_one_way(tmp_path):
    typed = ["$66 inside press", "$10 on the line"]
    result = crapsim.compare(typed, 99, rolls=9, seed=1)
    result.report(tmp_path / "r.html")
    numbered = re.findall(r"(\d)\. (\$66|\$10)", (tmp_path / "r.html").read_text())
    assert list(result.labels) == typed and set(numbered) == {("1", "$10"), ("2", "$66")}


@pytest.mark.parametrize(
    ("limit", "words"), [({"run_out": False}, "at face value"), ({"stop_loss": 5}, "can be larger")]
)
def test_a_summary_explains_a_limit_that_may_surprise(limit, words):
    options = {"rolls": 3, **limit}
    assert words in said(simulate_sessions("pass 10", 9, **options))
    assert words in said(crapsim.compare(["pass 10", "dont-pass 10"], 9, **options))
    assert words in said(exact.sessions("pass 10", **options))
    assert words not in said(exact.sessions("pass 10", rolls=3))


def test_an_edge_leads_with_the_cost_of_a_visit_if_that_differs():
    table = {"rules": {"table_max": 300}}
    edge = exact.edge("pass 10 dalembert", **table)
    visit = simulate_sessions("pass 10 dalembert", 20_000, hours=4, **table, seed=1).expected_net
    assert abs(4 * edge.visit_loss_per_hour + visit.value) < Z * visit.stderr
    assert f"costs ${edge.visit_loss_per_hour:.2f} an hour" in str(edge).split("\n\n")[1]
    assert edge.loss_per_hour > 2 * edge.visit_loss_per_hour and "deviation" not in str(edge)
    settled = exact.edge("pass 10 paroli")
    assert settled.visit_loss_per_hour is None and "for the long run" in str(settled)


@pytest.mark.parametrize("amount", ["1e6", "1E+6", "$1,000,000", "1_000_000", "0.1e7"])
def test_dollars_may_be_written_as_counts_are(amount, command):
    ran = command("solve", "field 5", "--rolls", 1, "--bankroll", amount, "--json")
    assert ran.json["settings"]["bankroll"] == 10**6


def test_advice_about_a_call_can_be_followed(always_compiled):
    def remembers(player):
        recent = collections.deque(player.memory.get("recent", []), 3)
        recent.append(player.roll)
        player.memory["recent"] = list(recent)

    with pytest.raises(ValueError, match="deque.*write it with numbers, lists"):
        simulate_sessions(remembers, 9, rolls=9)


RUNS = sized(10, 30)


def marked_and_covered(strategy, n, truth, **options):
    runs = [simulate_sessions(strategy, n, **options, seed=seed) for seed in range(RUNS)]
    for name in ("mean_net", "expected_net"):
        found = [getattr(run, name) for run in runs]
        yield [not x.reliable for x in found], [x.low <= truth <= x.high for x in found]


def test_a_capped_press_is_seldom_marked():
    rules = {"table_max": 5000}
    truth = -10 * float(exact.edge("place 8 18 half-press", rules=rules).loss_per_shooter)
    for marked, covered in marked_and_covered(
        "place 8 18 half-press", 50_000, truth, shooters=10, rules=rules
    ):
        assert sum(marked) <= RUNS / 10
        assert sum(covered) >= RUNS * 0.95 - Z * (RUNS * 0.95 * 0.05) ** 0.5


@pytest.mark.parametrize(
    ("strategy", "options", "truth"),
    [
        (FULL_PRESS, {"shooters": 10}, -98.572),
        (FULL_PRESS, {"shooters": 10, "rules": {"table_max": 10**6}}, -22.7033),
        ("field 5 martingale", {"rolls": 30}, -249.0395),
    ],
)
def test_stakes_whose_top_is_unseen_are_covered_or_marked(strategy, options, truth):
    for marked, covered in marked_and_covered(strategy, 1000, truth, **options):
        assert sum(map(max, marked, covered)) >= 0.9 * RUNS


def fire_by_function(player):
    player.keep("fire 2")


@pytest.mark.parametrize(
    "strategy",
    ["fire 2", fire_by_function, "small 2", "tall 2", "all 2"]
    + [f"repeater {number} 2" for number in sized((2, 6), (2, 3, 4, 5, 6, 8, 9, 10, 11, 12))],
)
def test_the_interval_of_a_side_bet_allows_for_rounded_chances(strategy):
    # With this limit every session makes the same bets, so only rounding is left.
    limit = {"rolls": 1} if "fire" not in str(strategy) else {"shooters": 5}
    edge = exact.edge(strategy).edge
    found = simulate_sessions(strategy, 50, **limit, seed=1)
    assert found.expected_net.low <= -edge * found.mean_wagered.value <= found.expected_net.high
    assert found.expected_net.stderr < 1e-5


def waits_for_off(player):
    if player.point == "off":
        player.bet("pass", 10)


@pytest.mark.parametrize(
    ("strategy", "options", "cause"),
    [
        (waits_for_off, {}, 'never "off"'),
        ("pass 10", {"bankroll": 5}, "bankroll does not cover"),
        (lambda player: player.leave(), {}, "left the table"),
    ],
)
def test_a_strategy_that_never_bets_is_told_so_and_gets_no_verdict(strategy, options, cause):
    options = options | {"rolls": 5}
    for ask in (
        lambda: simulate_sessions(strategy, 50, **options, seed=1),
        lambda: exact.sessions(strategy, **options),
        lambda: crapsim.compare([strategy, "field 5"], 50, **options, seed=1),
    ):
        with pytest.warns(UserWarning, match=f"No session of .* made a bet.*{cause}"):
            text = said(ask())
        assert cause in text and "covers 95%" not in text
    assert "no verdict" in text and "loses less" not in text


HOPS = {(6, 2), (2, 6)}


def compares_a_copy(player):
    faces = player.dice
    player.bet("field", 10 if faces == (4, 1) else 5)


def warnings_of(strategy):
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        simulate_sessions(strategy, 5, rolls=9, seed=1)
    return " ".join(str(each.message) for each in told)


@pytest.mark.parametrize(
    ("strategy", "hint"),
    [
        (lambda p: p.bet("field", 10 if p.won("pass") else 5), "whether pass won.*never makes"),
        (lambda p: p.bet("place 6", 6 + 6 * p.hits("place 8")), "whether place 8 won"),
        (lambda p: p.bet("field", 10 if p.dice == (5, 3) else 5), r"write \(3, 5\)"),
        (lambda p: p.bet("field", 10 if p.dice in {(2, 2), (6, 1)} else 5), r"write \(1, 6\)"),
        (lambda p: p.bet("field", 10 if (5, 3) == p.dice else 5), r"write \(3, 5\)"),  # noqa: SIM300
        (compares_a_copy, r"write \(1, 4\)"),
        ("place 6 8", r"\$8 on place 6.*'place 6 and 8 \$12'"),
        ("pass 10, hard 4 10", r"\$10 on hard 4.*'hard 4 and 10"),
    ],
)
def test_a_likely_slip_gets_a_warning_whose_spellings_work(strategy, hint):
    told = warnings_of(strategy)
    assert re.search(hint, told)
    for spelling in re.findall(r"(?:write|one,) '(.*?)'", told):
        assert not warnings_of(spelling)


def bets_on_a_long_hand(player):
    player.bet("field", 5 + player.won("hard 6"))
    if player.hand_rolls == 60:
        player.bet("hard 6", 5)


@pytest.mark.parametrize(
    "strategy",
    [
        bets_on_a_long_hand,
        lambda p: p.bet("place 6", 6 + sum(p.won(f"place {n}") for n in (4, 5, 6, 8))),
        lambda p: p.bet("field", 10 if p.dice in HOPS or p.point in (6, 5) else 5),
        lambda p: p.bet("field", 10 if p.dice == (3, 3) or (p.point, p.roll) == (6, 5) else 5),
        "place 6 12, come 2",
        "place 4 10, place 5 10",
        "place 4 10, place 10 10",
        "place-6-8",
        Bet("place 6", 8),
    ],
)
def test_what_is_no_slip_gets_no_warning(strategy):
    assert not warnings_of(strategy)


def test_best_play_gets_no_warning():
    play = exact.best(10, 20, bets="pass,field,place 6")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert simulate_sessions(play.strategy, 5, bankroll=10, goal=20, seed=1).n == 5


def test_the_first_of_near_equals_is_said_to_be_picked():
    def sweep(strategies):
        return said(crapsim.compare(strategies, 300, shooters=3, seed=1))

    assert "picked for being the best" in sweep(["place 6 12 press", "place 8 12 press"])
    assert "picked for being the best" not in sweep(["place 6 12", "field 12"])
    assert "picked for being the best" not in sweep(["pass 10", "pass 10 odds 2x"])


@pytest.mark.parametrize(
    ("value", "cut", "text"),
    [
        (0.25, 0, "25.00%"),
        (0, 0, "0%"),
        (1, 0, "100%"),
        (1 / 31_400, 0, "1 in 31,000"),
        (Fraction(1, 2 * 10**400), 0, "1 in 2.0e400"),
        (0.999999, 0, "> 99.99%"),
        (0.0, 1 / 1_290_000, "< 1 in 1,200,000"),
    ],
)
def test_no_chance_is_rounded_to_never_or_always(value, cut, text):
    assert chance(value, 2, cut) == text


def test_small_chances_do_not_vanish():
    walks = crapsim.simulate_walks(100, start=1000, p="18/38", seed=1)
    assert "< 3.70% never seen 0% to 3.70% 1 in 5.7e45" in said(walks)
    assert walks.win_rate.stderr == walks.to_dict()["win_rate"]["stderr"] == 0
    assert "< 1 in 1.0e301" in said(crapsim.simulate_walks(2, start=10**4, p="18/38", seed=1))
    solution = exact.sessions("pass 10", bankroll=3000, rolls=500, goal=3900)
    assert "Reached the goal < 1 in" in said(solution)


def test_a_heading_gives_the_most_that_is_put_up():
    assert "puts up as much as $255" in said(exact.edge("three-point-molly 15"))
    assert "puts up $44)" in said(exact.edge("iron-cross"))
    assert "starts with $64)" in said(crapsim.replay("double-tap", dice=[4]))


def test_the_ruined_are_said_to_have_money_left():
    options = {"bankroll": 391, "rolls": 40}
    for result in (
        simulate_sessions("pass 100", 200, **options, seed=1),
        crapsim.compare(["field 5", "pass 100"], 200, **options, seed=1),
        exact.sessions("pass 100", **options),
    ):
        assert "had $91.00 left on average" in said(result)
    assert "with $91 left" in said(crapsim.replay("pass 100", dice=[2, 2, 2], **options))
    night = simulate_sessions(
        "iron-cross", 500, bankroll=50, rolls=90, seed=1, keep=True, exact=True
    )
    left = 50 + night.trials.net[night.trials.stop == "ruin"]
    assert f"had ${left.mean():.2f} left" in said(night)
    assert abs(night.exact._left_when_ruined - left.mean()) < Z * left.std() / len(left) ** 0.5


def test_a_long_label_is_shortened_in_the_table_and_given_in_full_below():
    text = str(crapsim.compare({LONG_LABEL: "pass 10", "b\nc": "field 5"}, 99, rolls=9, seed=1))
    assert f"1. {LONG_LABEL}\n" in text and "very end loses less" in text and "2. b c" in text
    assert max(len(line) for line in text.splitlines() if LONG_LABEL not in line) <= 130


def test_a_handful_of_sessions_promises_no_bankroll():
    text = said(simulate_sessions("pass 10", 3, rolls=20, seed=1))
    assert "fewer than 30 sessions" in text and "covers" not in text
