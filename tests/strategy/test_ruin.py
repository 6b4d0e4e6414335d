"""A player who has lost everything is ruined, whatever the strategy would do."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import crapsim
from tests.engine.test_properties import sessions
from tests.helpers import Z, sized

pytestmark = pytest.mark.filterwarnings("ignore:No session of|.* was read as|.*runs slowly")
ENGINES = ("reference", "tables", "compiled")


def towards_eight(player):
    if player.point is None:
        player.bet("pass", min(player.cash, 8 - player.cash))


def when_it_can_pay(player):
    if player.cash >= 5:
        player.keep("pass 5, come 5")


def leaves_with_nothing(player):
    if player.bankroll < 1:
        player.leave()
    player.keep("field 5")


def divides_by_its_money(player):
    player.bet("field", 5 if 100 / int(player.bankroll) else 0)


def assert_those_with_nothing_are_ruined(session, engines):
    chip, runs = session.get("rules", {}).get("chip", 1), []
    for engine in engines:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("CRAPSIM_ENGINE", engine)
            runs.append(crapsim.simulate_sessions(n=60, **session, seed=1, keep=True))
    trials = runs[0].trials
    broke = np.round(session["bankroll"] + trials.net, 2) < chip
    assert all(run == runs[0] for run in runs) and set(trials.stop[broke]) <= {"ruin"}
    for index in np.flatnonzero(broke)[:3]:  # no roll comes after the one that took the last chip
        before = [0, *runs[0].replay(index).table()["net"]][:-1]
        assert all(round(session["bankroll"] + net, 2) >= chip for net in before)
    return runs[0], broke.sum()


def assert_the_solver_agrees(session, run):
    solution, chip = crapsim.exact.sessions(**session), session.get("rules", {}).get("chip", 1)
    broke = solution.probability[np.round(session["bankroll"] + solution.net, 2) < chip].sum()
    assert solution.ruined >= broke - 1e-9
    assert sum(solution.stop_reasons.values()) == pytest.approx(1, abs=1e-8)
    for stop, chance in solution.stop_reasons.items():
        spread = (chance * (1 - chance) / run.n) ** 0.5
        assert abs(run.stop_reasons[stop].value - chance) <= Z * spread + 2 / run.n


@settings(max_examples=sized(5, 30))
@given(sessions(), st.integers(1, 2), st.integers(1, 4), st.booleans())
def test_random_lists_and_rules(session, bets, rolls, compiles):
    entries = session["strategy"].split(", ")[:bets]
    stakes = crapsim.replay(", ".join(entries), seed=1, rolls=1, rules=session["rules"])
    bankroll = max(stakes.table()["up"][0], 5) + 0.2
    short = {"strategy": ", ".join(entries), "bankroll": bankroll, "rolls": rolls, "goal": None}
    run, _ = assert_those_with_nothing_are_ruined(session | short, ENGINES[: 2 + compiles])
    assert_the_solver_agrees(session | short, run)


@pytest.mark.parametrize(
    ("strategy", "limits"),
    [
        (towards_eight, {"bankroll": 1, "goal": 8}),
        (when_it_can_pay, {"bankroll": 10.5, "rolls": 3}),
        (when_it_can_pay, {"bankroll": 15, "stop_loss": 5, "shooters": 2}),
        (leaves_with_nothing, {"bankroll": 10, "rolls": 9}),
        (divides_by_its_money, {"bankroll": 10.25, "rolls": 9, "rules": {"chip": 0.5}}),
        ("pass 10", {"bankroll": 10, "rolls": 1}),  # which can lose it only in the run-out
        ("come 10", {"bankroll": 10, "shooters": 1}),
    ],
)
def test_functions_and_the_run_out(strategy, limits):
    session = {"strategy": strategy, **limits}
    run, broke = assert_those_with_nothing_are_ruined(session, ENGINES)
    assert broke > 10
    assert_the_solver_agrees(session, run)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_the_solvers_give_the_known_chances(is_sparse, monkeypatch):
    if is_sparse:
        monkeypatch.setattr("crapsim._exact.sessions.MAX_KEYS", 0)
    win = 244 / 495
    bold = crapsim.exact.sessions(towards_eight, bankroll=1, goal=8)
    assert bold.ruined == pytest.approx(1 - win**3)
    assert bold.mean_rolls == pytest.approx(557 / 165 * (1 + win + win**2))
    one_bet = crapsim.exact.sessions("pass 10", bankroll=10, rolls=1).stop_reasons
    assert (one_bet["ruin"], one_bet["rolls"]) == pytest.approx((1 - win, win))


def test_a_stored_result_that_missed_some_of_the_ruined_says_so():
    run = crapsim.simulate_sessions(towards_eight, 100, bankroll=1, goal=8, seed=1)
    assert "release" not in str(run)
    run._record.tally["ruined"] = 0
    assert f"In fact {1 - run.reached_goal:.2%} ended with nothing" in " ".join(str(run).split())
