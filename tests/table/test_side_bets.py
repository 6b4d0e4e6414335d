import pickle
import random
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import crapsim
from benchmarks.side_bets import REPLAY_PAYS
from crapsim import Bet, Rules, SideBet
from crapsim._api import exact as api
from crapsim._api.verify import compiled_difference, first_difference
from crapsim._engine import play
from crapsim._engine.jobs import SessionsJob
from crapsim._strategy.setup import make_setup
from crapsim._table import side_rule, side_table
from tests.helpers import Z, layouts, ledger, sized
from tests.side_bets import MY_TALL, long_hand, odd_length, sevens_in_a_row, side_bets


def table(rule, opens="any", **rules):
    return Rules(side_bets=[SideBet("mine", rule, opens=opens)], **rules)


def replay_bet(roll):
    made = roll.memory
    if roll.total == roll.point:
        made[roll.point] = made.get(roll.point, 0) + 1
    elif roll.point and roll.total == 7:
        pays = (REPLAY_PAYS[min(n, 14 - n)][k >= 4] for n, k in made.items() if k >= 3)
        return max(pays, default=-1)
    return None


@pytest.mark.skipif(sized(True, False), reason="its table takes ten seconds to list")
def test_replay_has_its_published_edge_and_its_simulation_agrees():
    rules, edge = table(replay_bet, "new-shooter"), 0.24806441599095  # from wizardofodds.com
    assert crapsim.exact.edge("mine 1", rules=rules).edge == pytest.approx(edge, abs=2e-14)
    result = crapsim.simulate_sessions("mine 1", 400_000, shooters=10, rules=rules, seed=1)
    for estimate in (result.mean_net, result.expected_net):
        assert abs(estimate.value + 10 * edge) < Z * estimate.stderr


@pytest.mark.parametrize("engine", ["tables", "compiled"])
@pytest.mark.parametrize("run_out", [True, False])
def test_a_users_tall_equals_the_built_in_one_session_by_session(engine, run_out, monkeypatch):
    monkeypatch.setenv("CRAPSIM_ENGINE", engine)
    night = {"bankroll": 90, "rolls": 70, "run_out": run_out, "seed": 1, "keep": True}
    mine, built_in = (
        crapsim.simulate_sessions(
            f"{name} 2 paroli, pass 5", 3000, rules={"side_bets": [MY_TALL]}, **night
        )
        for name in ("my tall", "tall")
    )
    assert mine.expected_net == built_in.expected_net and mine.trials["net"].max() > 60
    for name, column in built_in.trials.items():
        assert np.array_equal(mine.trials[name], column), name


def net_by_hand(bet, rolls):
    """Play $600 on a bet whenever it may go up, by calling its rule with plain values."""
    rule = bet.rule if callable(bet.rule) else lambda roll: bet.rule.get(roll.total, -1)
    net, point, memory, may_go_up = 0, None, None, {"new-shooter", "after-seven"}
    for dice in rolls:
        if memory is None and bet.opens in {"any", *may_go_up, *["come-out"] * (not point)}:
            memory = {}
        roll = SimpleNamespace(
            total=sum(dice), dice=tuple(sorted(dice)), point=point, memory=memory
        )
        if memory is not None and (pay := rule(roll)) is not None:
            net, memory = net + 600 * Fraction(pay), None
        may_go_up = {"after-seven", *["new-shooter"] * bool(point)} if roll.total == 7 else set()
        if point:
            point = None if roll.total in (7, point) else point
        elif roll.total in (4, 5, 6, 8, 9, 10):
            point = roll.total
    return net


@settings(max_examples=sized(25, 60))
@given(side_bets, st.integers(0, 2**32))
def test_a_bet_pays_what_its_rule_says(bet, seed):
    rolls = crapsim.roll(300, seed=seed).tolist()
    played = crapsim.replay("mine 600", dice=rolls, rules={"side_bets": [bet]})
    assert played.net == net_by_hand(bet, rolls)


@pytest.mark.parametrize("twist", ["none", "pays by the last", "forgets", "pays by the count"])
def test_a_bet_that_collects_totals_needs_no_lookup_unless_it_has_a_twist(twist):
    def rule(roll):
        seen = roll.memory.setdefault("seen", set())
        seen |= {roll.total} & {5, 6, 8}
        if twist == "forgets" and roll.total == 9:
            seen.discard(5)
        if len(seen) == 3:
            return roll.total if twist == "pays by the last" else 4
        if roll.total == 7:
            return len(seen) - 1 if twist == "pays by the count" else -1
        return 0 if roll.total == 12 else None

    rolls, bet = crapsim.roll(1500, seed=1).tolist(), SideBet("mine", rule)
    played = crapsim.replay("mine 600", dice=rolls, rules={"side_bets": [bet]})
    assert played.net == net_by_hand(bet, rolls)
    setup = make_setup("mine 1", rolls=50, rules={"side_bets": [bet]})
    assert bool(setup.house.own_tables["mine"]._collection) == (twist == "none")
    assert compiled_difference(setup, 1, 20) == (None, 20)


def keeps_a_history(roll):
    made = roll.memory.setdefault("made", [])
    made += [roll.total] * (roll.total == roll.point)
    return (len(made) - 1 if len(made) < 9 else 50) if roll.point and roll.total == 7 else None


def compares_two_counts(roll):
    counts = roll.memory
    if roll.total in (6, 8):
        counts[roll.total] = counts.get(roll.total, 0) + 1
    return (2 if counts.get(6, 0) > counts.get(8, 0) else -1) if roll.total == 7 else None


@pytest.mark.parametrize("rule", [keeps_a_history, compares_two_counts])
def test_a_memory_with_no_bound_is_given_up_on_soon(rule, monkeypatch):
    monkeypatch.setattr(side_table, "MAX_MEMORIES", 2000)
    monkeypatch.setattr(side_table, "_MEMORIES_IF_CUT", 50)
    ask, asked = side_rule.SideRule.ask, []
    monkeypatch.setattr(side_rule.SideRule, "ask", lambda *x: asked.append(1) or ask(*x))
    rolls, bet = crapsim.roll(1500, seed=1).tolist(), SideBet("mine", rule)
    played = crapsim.replay("mine 600", dice=rolls, rules={"side_bets": [bet]})
    assert played.net == net_by_hand(bet, rolls) and len(asked) < 100_000
    monkeypatch.setattr(play, "_SLOW_ENTRIES", 0)
    monkeypatch.setattr(play, "SHORT_RUN", 0)
    with pytest.warns(RuntimeWarning, match="side bet mine: its roll.memory"):
        crapsim.simulate_sessions("mine 1", 50, rolls=200, rules={"side_bets": [bet]}, seed=1)


def test_a_rule_that_tests_faces_in_the_wrong_order_gets_a_warning():
    rules = table(lambda roll: 15 if roll.dice == (5, 3) or roll.total == 2 else -1)
    with pytest.warns(UserWarning, match=r"side bet mine: roll.dice .* write \(3, 5\)"):
        crapsim.exact.edge("mine 1", rules=rules)


@pytest.mark.parametrize("wins", [lambda r: r.dice == [3, 5], lambda r: r == 7])
def test_a_rule_that_can_only_lose_gets_a_warning(wins):
    with pytest.warns(UserWarning, match="mine can only lose"):
        crapsim.exact.edge("mine 1", rules=table(lambda roll: 15 if wins(roll) else -1))


def test_a_hardway_pay_may_be_a_fraction_and_is_set_by_the_lower_twin():
    assert Rules(hard_4="15 to 2") == Rules(hard_4=7.5)
    assert crapsim.exact.edge("hard 10 3", rules={"hard_4": "22/3"}).edge == Fraction(2, 27)
    with pytest.raises(ValueError, match="hard_4 sets the pay of both"):
        Rules(hard_10=7)


def swallows(roll):
    count = roll.memory["count"] = roll.memory.get("count", 0) + (roll.total < 7)
    try:
        return (2 if count > 3 else -1) if roll.total == 7 else None
    except:  # noqa: E722
        return 100


def asks_the_type(roll):
    count = roll.memory["count"] = min(roll.memory.get("count", 0) + 1, 5)
    return (1 if type(count) is int else -1) if roll.total == 7 else None


def races(roll):
    key = "low" if roll.total < 7 else "high"
    roll.memory[key] = roll.memory.get(key, 0) + 1
    lead = roll.memory.get("low", 0) - roll.memory.get("high", 0)
    return 1 if lead > 1 else -1 if lead < -1 or roll.total == 7 else None


def moves_a_count(roll):
    memory = roll.memory
    memory["old"], memory["new"] = memory.get("new", 0), memory.get("new", 0) + 1
    return (3 if memory["old"] == 4 else -1) if roll.total == 7 else None


def pays_its_count(roll):
    count = roll.memory["count"] = roll.memory.get("count", 0) + 1
    return count if count < 6 and roll.total == 7 else -1 if count > 8 else None


@pytest.mark.parametrize("rule", [swallows, asks_the_type, races, moves_a_count, pays_its_count])
def test_a_capped_count_never_changes_an_answer(rule):
    rolls, bet = crapsim.roll(1500, seed=1).tolist(), SideBet("mine", rule)
    played = crapsim.replay("mine 600", dice=rolls, rules={"side_bets": [bet]})
    assert played.net == net_by_hand(bet, rolls)


@pytest.mark.parametrize(
    ("rule", "edge"),
    [
        ({2: 5, 3: 1, 4: 0}, Fraction(30 - 5 - 2, 36)),
        (sevens_in_a_row, Fraction(30 - 2 * 5 - 15, 36)),
    ],
)
def test_edges(rule, edge):
    assert crapsim.exact.edge("mine 1", rules=table(rule)).edge == edge


def test_a_bet_is_listed_with_the_others(monkeypatch):
    listed = api.every_bet  # the table's own bets take long to solve
    monkeypatch.setattr(api, "every_bet", lambda house: list(listed(house))[-2:])
    last = crapsim.exact.edges(rules=table({7: 4})).to_dict()["bets"][-1]
    assert last["settings"]["strategy"] == "mine 1" and last["edge"] == pytest.approx(1 / 6)


@pytest.mark.parametrize("engine", ["tables", "compiled"])
def test_a_memory_beyond_its_table_is_played_by_the_rule(engine, monkeypatch):
    monkeypatch.setattr(side_table, "MAX_MEMORIES", 6)
    monkeypatch.setenv("CRAPSIM_ENGINE", engine)
    night = {"rolls": 12, "rules": table(odd_length)}
    assert first_difference(SessionsJob([make_setup("mine 5", **night)]), 1, 0, 60) is None
    result = crapsim.simulate_sessions("mine 5", 3000, **night, seed=1)
    # A bet goes up on the first roll and after each 7, and ends on an odd roll 6 times in 11.
    truth = (1 + 11 / 6) * 5 / 11
    for estimate in (result.mean_net, result.expected_net):
        assert abs(estimate.value - truth) < Z * estimate.stderr
    with pytest.raises(crapsim.TooLarge, match="side bet mine.*Stop each count"):
        crapsim.exact.edge("mine 5", rules=night["rules"])


def test_the_solver_and_a_function_know_the_name():
    def after_a_loss(player):
        if player.can_bet("mine") and not player.stake("mine"):
            player.bet("mine", 4 if player.lost("mine") else 2)

    rules = table(long_hand, "come-out")
    strategy = Bet("field", 1) + after_a_loss
    result = crapsim.simulate_sessions(strategy, 20_000, rolls=9, rules=rules, exact=True, seed=1)
    for estimate in (result.mean_net, result.expected_net):
        assert abs(estimate.value - result.exact.mean_net) < Z * estimate.stderr


@pytest.mark.parametrize(
    ("opens", "up"),
    [
        ("any", "111111"),
        ("come-out", "110001"),
        ("after-seven", "110001"),
        ("new-shooter", "100001"),
    ],
)
def test_when_a_bet_goes_up(opens, up):
    played = layouts("mine 1", "3-4 2-2 1-1 2-3 3-4 2-2", rules=table({2: 30}, opens))
    assert "".join(str(len(bets)) for bets in played) == up


def test_a_bet_that_has_seen_a_roll_stays_up():
    def takes_it_down(player):
        player.take_down("mine") if player.rolls else player.bet("mine", 5)

    with pytest.raises(ValueError, match="mine is a contract bet"):
        ledger(takes_it_down, "3-4 2-2", rules=table(sevens_in_a_row))


calls = []


def counts_outside(roll):
    calls.append(1)
    return -1


def fails(roll):
    return 6 // (roll.total - 2)


def holds_itself(roll):
    roll.memory["me"] = [roll.memory]


@pytest.mark.parametrize(
    ("make", "hint"),
    [
        (lambda: SideBet("field", {2: 1}), "taken"),
        (lambda: SideBet("Snake Eyes", {2: 1}), "taken"),
        (lambda: Rules(side_bets=[SideBet("iron-cross", {2: 1})]), "taken"),
        (lambda: Rules(side_bets=[SideBet("inside", {2: 1})]), "taken"),
        (lambda: Rules(side_bets=[MY_TALL, SideBet("My_Tall", {2: 1})]), "taken by another"),
        (lambda: SideBet("a, b", {2: 1}), "name must be"),
        (lambda: SideBet("mine", {2: -2}), "from -1"),
        (lambda: SideBet("mine", {13: 1}), "from 2 to 12"),
        (lambda: SideBet("mine", {}), "no total"),
        (lambda: SideBet("mine", 5), "rule must be"),
        (lambda: SideBet("mine", {2: 1}, opens="later"), "opens"),
        (lambda: table(lambda roll: -1.5), "from -1"),
        (lambda: table(lambda roll: roll.total == 7), "must be a pay"),
        (lambda: table(lambda roll: None), "never be decided"),
        (
            lambda: table(lambda roll: 1 if roll.memory.setdefault(0, roll.total) == 7 else None),
            "never",
        ),
        (lambda: table(fails), rf"line {fails.__code__.co_firstlineno + 1}\): ZeroDivisionError"),
        (lambda: table(counts_outside), "not a pure function.*roll.memory"),
        (lambda: table(lambda roll: random.choice([-1, 1])), "not a pure function"),
        (lambda: table(holds_itself), "nested more than"),
        (lambda: table({2: 30}, "come-out"), "leave out 'point-on'"),
    ],
)
def test_a_bad_bet_is_refused(make, hint):
    with pytest.raises((TypeError, ValueError), match=hint):
        crapsim.simulate_sessions("mine 1 point-on", 10, rolls=5, rules=make())


def test_a_rule_reads_outside_values_afresh_in_each_run():
    pays = {7: 4}
    rules = table(lambda roll: pays.get(roll.total, -1))
    assert ledger("mine 1", "3-4", rules=rules)["net"] == 4
    pays[7] = 5
    assert ledger("mine 1", "3-4", rules=rules)["net"] == 5


def test_a_checkpoint_knows_a_rule_by_what_it_pays(tmp_path):
    def run(n, rule, **options):
        return crapsim.simulate_sessions("mine 1", n, rolls=9, rules=table(rule), seed=1, **options)

    def rarely_different(roll):
        return 5 if roll.memory.get("rolls", 0) == 200 else long_hand(roll)

    path = tmp_path / "run"
    run(50, long_hand, checkpoint=path)
    with pytest.raises(ValueError, match="from another run: side_bets mine"):
        run(90, rarely_different, checkpoint=path)
    assert run(90, lambda roll: long_hand(roll), checkpoint=path) == run(90, long_hand)
    assert "side bet mine" in str(crapsim.load(path))


def test_a_stored_result_replays(tmp_path):
    for rule in ({2: "7/6", 7: 1.5}, lambda roll: long_hand(roll)):
        result = crapsim.simulate_sessions("mine 6", 9, rolls=20, rules=table(rule), seed=1)
        assert pickle.loads(pickle.dumps(result)).replay(3) == result.replay(3)
    one_roll = {"rolls": 20, "rules": table({2: "7/6"}, "come-out"), "seed": 1}
    result = crapsim.simulate_sessions("mine 6", 9, **one_roll, checkpoint=tmp_path / "run")
    assert crapsim.load(tmp_path / "run").replay(3) == result.replay(3)


def test_a_contenders_side_bets_add_to_the_shared_ones():
    own = {"strategy": "mine 1, my-tall 1", "rules": {"side_bets": [MY_TALL]}}
    result = crapsim.compare(["mine 1", own], 9, rolls=5, rules=table({7: 4}), seed=1)
    assert list(result.strategies[1].settings["rules"]["side_bets"]) == ["mine", "my-tall"]


def test_the_command_takes_a_rules_file_and_python_files(command, write):
    rules = write('[side_bets.low]\n2 = 5\n3 = "7\xa0to 2"\nopens = "come-out"\n', "rules.toml")
    code = "import crapsim\ndef big(roll):\n    return 1 if roll.total > 7 else -1\n"
    file = write(code + "red = crapsim.SideBet('Big Red', {7: 4})", "bets.py")
    flags = "--rules", rules, "--side-bet", f"{file}:big", "--json"
    assert "taken" in command("edge", "low 2", *flags).err
    file = write(code.replace("big", "over") + "red = crapsim.SideBet('Red', {7: 4})", "bets.py")
    flags = "--rules", rules, "--side-bet", f"{file}:over", "--side-bet", f"{file}:red", "--json"
    for bet, edge in ("low 2", 21 / 36), ("over 1", 1 / 6), ("red 1", 1 / 6):
        assert command("edge", bet, *flags).json["edge"] == pytest.approx(edge)
    assert "FILE.py:NAME" in command("edge", "--side-bet", file).err
