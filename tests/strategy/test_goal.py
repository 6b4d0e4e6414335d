"""A goal is money that can be taken home."""

import pickle
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st

import crapsim
from crapsim._api.verify import compiled_difference, first_difference
from crapsim._engine.jobs import SessionsJob
from crapsim._run import checkpoint
from crapsim._strategy.setup import make_setup
from tests.engine.test_properties import sessions
from tests.helpers import DATA, Z, ledger, sized
from tests.run.test_checkpoints import assert_same_as_released

COME = {"strategy": "pass 50, come 50", "bankroll": 300, "goal": 350}
CHANCE = 0.713756
ALIKE = ["pass 10 odds 2x", "place 6 12, field 5", "bold-play"]


def test_the_solver_has_the_known_chance():
    solution = crapsim.exact.sessions(**COME)
    assert solution.reached_goal == pytest.approx(CHANCE, abs=5e-7)
    assert solution.probability[solution.net >= 50].sum() == pytest.approx(solution.reached_goal)


@pytest.mark.parametrize(
    ("engine", "n"), [("reference", 400), ("tables", 200_000), ("compiled", 200_000)]
)
def test_each_engine_has_the_known_chance(engine, n, monkeypatch):
    monkeypatch.setenv("CRAPSIM_ENGINE", engine)
    result = crapsim.simulate_sessions(n=n, **COME, seed=1, keep=True)
    assert abs(result.reached_goal - CHANCE) < Z * result.reached_goal.stderr
    assert result.trials.net[result.trials.stop == "goal"].min() >= 50


@pytest.mark.parametrize(
    ("strategy", "dice", "stop", "rolls", "net"),
    [
        # The field wins $50, but $10 of the wealth is a contract.
        ("pass 10, field 50", "2-2", None, 1, 50),
        # The odds come down, and the flat bet is played out.
        ("pass 10 odds 2x, field 30", "2-2 4-5 3-4", "goal", 3, 50),
        ("pass 10 odds 2x, field 30", "2-2 4-5 2-2", "goal", 3, 70),
        # Don't bets, their odds and commission come down and count.
        ("dont-pass 10 odds 2x, field 25", "2-2 4-5 3-4", "goal", 2, 50),
        ("buy 10 20, field 50", "2-2 3-4", "goal", 1, 50),
        ("tall 5, field 50", "2-2", None, 1, 50),
        ("tall 5, field 55", "2-2 3-4", "goal", 2, 50),
    ],
)
def test_what_counts_and_what_comes_down(strategy, dice, stop, rolls, net):
    played = ledger(strategy, dice, bankroll=100, goal=150)
    assert (played["stop"], played["total_rolls"], played["net"]) == (stop, rolls, net)


def test_with_no_run_out_all_bets_count_as_cash():
    assert (
        ledger("pass 10, field 50", "2-2", bankroll=100, goal=150, run_out=False)["stop"] == "goal"
    )


def as_function(text):
    def keeps(player):
        player.keep(text)
        if player.roll == 5:
            player.take_down("dont-come")

    return keeps


@st.composite
def near_goals(draw):
    """Sessions that often reach their goal, as lists or as functions."""
    session = draw(sessions())
    bankroll = draw(st.integers(40, 300))
    session |= {"bankroll": bankroll, "goal": bankroll + draw(st.integers(1, 60)), "run_out": True}
    parts = make_setup(**session).strategy.parts
    if draw(st.booleans()):
        kept = (replace(part, progression=None) if part.needs_memory else part for part in parts)
        session["strategy"] = as_function(", ".join(map(str, kept)))
    return session


@settings(max_examples=sized(5, 50))
@given(near_goals(), st.integers(0, 2**32))
def test_no_session_stops_for_the_goal_and_ends_with_less(session, seed):
    job = SessionsJob([make_setup(**session)])
    (kept,) = job.run(seed, 0, 40, keep=True).columns
    assert all(kept["net"][kept["stop"] == "goal"] >= session["goal"] - session["bankroll"])
    assert first_difference(job, seed, 0, 10) is None


@settings(max_examples=sized(4, 12))
@given(near_goals(), st.integers(0, 2**32))
def test_machine_code_takes_down_what_the_reference_does(session, seed):
    difference, played = compiled_difference(make_setup(**session), seed, 30)
    assert difference is None and played


@pytest.mark.parametrize("seed", range(12))
def test_no_chance_of_a_goal_is_above_that_of_a_fair_game(seed):
    pick = random.Random(seed)
    bets = ["pass 10 odds 2x", "come 10 limit 1", "dont-pass 10 odds 1x", "dont-come 10 limit 1"]
    text = ", ".join(pick.sample([*bets, "put 6 10", "field 10", "buy 4 20", "repeater 2 1"], 2))
    bankroll = 10 * pick.randint(3, 8)
    goal = bankroll + 10 * pick.randint(1, 2)
    rules = {"field_12": pick.choice([2, 3]), "commission": pick.choice(["up-front", "on-win"])}
    strategy = as_function(text) if seed % 2 else text
    solution = crapsim.exact.sessions(strategy, bankroll=bankroll, goal=goal, rolls=40, rules=rules)
    taken_home = solution.probability[solution.net >= goal - bankroll].sum()
    assert solution.reached_goal <= taken_home + 1e-9 and taken_home <= bankroll / goal


def test_the_expected_net_allows_for_bets_that_come_down():
    options = {"bankroll": 60, "goal": 70, "rolls": 30, "exact": True, "seed": 1}
    result = crapsim.simulate_sessions("dont-pass 10 odds 1x, field 10", 100_000, **options)
    assert abs(result.expected_net.z) < Z and abs(result.reached_goal.z) < Z


def test_an_old_checkpoint_that_could_differ_loads_whole_and_is_not_extended(write):
    stored = (DATA / "checkpoint-2-goal.json").read_bytes()
    path = write(stored)
    with pytest.raises(ValueError, match="counted every bet as cash"):
        crapsim.simulate_sessions(n=80, **COME, checkpoint=path)
    assert path.read_bytes() == stored
    pickled, solution = pickle.loads((DATA / "results-1.1.0-goal.pickle").read_bytes())
    assert round(solution.reached_goal, 4) == 0.8853 and "as cash towards the goal" in str(solution)
    for old in (crapsim.load(path), pickled):
        assert old.reached_goal.value == 37 / 40 and "as cash towards the goal" in str(old)
        assert sum(old.replay(i).net for i in range(40)) == pytest.approx(40 * old.mean_net)


def test_an_old_checkpoint_that_cannot_differ_is_extended(write):
    path, options = write((DATA / "checkpoint-2-goal-alike.json").read_bytes()), COME.copy()
    del options["strategy"]
    extended = crapsim.compare(ALIKE, 90, **options, checkpoint=path)
    assert extended == crapsim.compare(ALIKE, 90, **options, seed=1)
    assert "release" not in str(extended) + str(crapsim.load(path))


def test_a_checkpoint_of_format_3_opens_and_extends(write):
    path = write((DATA / "checkpoint-3-goal.json").read_bytes())
    options = COME | {"strategy": "pass 50, come 50, fire 1", "seed": 1}
    assert_same_as_released(crapsim.load(path), crapsim.simulate_sessions(n=40, **options))
    assert "from a release that" not in str(crapsim.load(path))
    extended = crapsim.simulate_sessions(n=70, **options, checkpoint=path)
    assert extended == crapsim.simulate_sessions(n=70, **options)


def lone_pass(player):
    player.keep("pass 10 odds 2x")


def pass_or_field(player):
    player.keep("field 10" if player.net < 0 and not player.stake("pass") else "pass 10")


@pytest.mark.parametrize(
    ("strategy", "resumes"),
    [
        ("dont-pass 10 odds 1x", True),
        ("come 10 limit 1", True),
        ("come 10 limit 2", False),
        ("dont-pass 10, place 6 12", False),
        (lone_pass, True),
        (pass_or_field, True),
        (as_function("pass 10, come 10"), False),
    ],
)
def test_which_old_checkpoints_resume(strategy, resumes, tmp_path):
    path, options = tmp_path / "run", {"bankroll": 50, "goal": 70, "seed": 1}
    crapsim.simulate_sessions(strategy, 1, **options, checkpoint=path)
    setup = make_setup(strategy, bankroll=50, goal=70)
    job = SessionsJob([replace(setup, limits=replace(setup.limits, walk_away_goal=False))])
    old = {"n": 60, "tally": job.run(1, 0, 60, False).tally, "marks": (), "walk_away_goal": False}
    checkpoint.write(path, replace(checkpoint.read(path), **old, rules_version=0))
    if resumes:
        extended = crapsim.simulate_sessions(strategy, 90, **options, checkpoint=path)
        assert extended == crapsim.simulate_sessions(strategy, 90, **options)
    else:
        with pytest.raises(ValueError, match="counted every bet as cash"):
            crapsim.simulate_sessions(strategy, 90, **options, checkpoint=path)
