from collections import Counter

import pytest

import crapsim
from benchmarks.everyday import EVERYDAY
from crapsim import Bias, exact
from crapsim._base.errors import Disagreement
from crapsim._compiler import expected
from crapsim._engine.tables import engine as tables
from crapsim._strategy import account
from tests.helpers import MOLLY, Z, sized

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def hard_after_a_while(player):
    """The tables must start again when it first looks at the faces."""
    player.keep("dont-pass 10 odds 1x")
    if player.net > 15:
        player.keep("hard 6 2")


def assert_adds_up(result):
    for key, total in ("wagered", result.mean_wagered), ("expected_net", result.expected_net):
        assert sum(row[key] for row in result.by_bet) == pytest.approx(total.value, 1e-12)


@pytest.mark.parametrize(
    ("strategy", "options"),
    [
        (f"{MOLLY}, buy 4 25, fire 1", {"bankroll": 150, "goal": 260, "rolls": 40}),
        ("dont-come 5 odds 2x, tall 1", {"rolls": 20, "run_out": False, "bias": Bias(srr=7)}),
        (hard_after_a_while, {"rolls": 30, "rules": {"chip": 0.5}}),
        ("field 50000 martingale", {"rolls": 60}),  # past each size of word
    ],
)
def test_every_engine_keeps_the_same_account(strategy, options, monkeypatch):
    def run(engine, **more):
        monkeypatch.setenv("CRAPSIM_ENGINE", engine)
        return crapsim.simulate_sessions(strategy, sized(40, 200), **options, **more, seed=1)

    right = run("reference", by_bet=True)
    assert_adds_up(right)
    for engine in "tables", "compiled":
        assert (
            run(engine, by_bet=True, keep=engine == "tables")._record.tally == right._record.tally
        )
    plain = run("tables")
    assert plain.by_bet is None and "by_bet" not in plain.to_dict() | plain.settings
    assert plain._record.tally.items() < right._record.tally.items()


def test_the_account_survives_tables_that_are_replaced(monkeypatch):
    monkeypatch.setenv("CRAPSIM_ENGINE", "tables")
    options = {"rolls": 40, "by_bet": True, "seed": 1}
    right = crapsim.simulate_sessions(EVERYDAY["press_a_unit"], 24, **options, workers=1)
    monkeypatch.setattr(tables, "TABLE_BYTES", 10**6)
    assert crapsim.simulate_sessions(EVERYDAY["press_a_unit"], 24, **options, workers=3) == right


def test_the_rows_are_those_of_the_ledgers():
    result = crapsim.simulate_sessions(f"{MOLLY}, place 6 12", 30, rolls=30, by_bet=True, seed=1)
    up, decided = Counter(), Counter()
    for roll in (roll for i in range(30) for roll in result.replay(i).to_dict()["rolls"]):
        for bet in roll["bets"]:
            row = "come" if bet["bet"].startswith("come") else bet["bet"]
            up.update({row: bet["stake"], f"{row} odds": bet["odds"]})
        decided.update("come" if "come" in x["bet"] else x["bet"] for x in roll["decisions"])
    rows = {row["bet"]: row for row in result.by_bet}
    assert rows.keys() == {"pass", "pass odds", "come", "come odds", "place 6"}
    for bet, row in rows.items():
        assert list(row) == ["bet", "wagered", "expected_net", "decided", "average_up"]
        assert row["average_up"] == pytest.approx(up[bet] / result.total_rolls)
        stake = 20 if "odds" in bet else 12 if "place" in bet else 10
        assert row["wagered"] == pytest.approx(stake * row["decided"])
        assert "odds" in bet or row["decided"] == pytest.approx(decided[bet] / 30)


def test_each_row_of_a_flat_list_has_its_bets_edge():
    bets = ["pass 10", "dont-come 10", "place 5 10", "lay 4 40", "field 5", "hard 8 1", "horn 4"]
    options = {"shooters": 3, "by_bet": True, "seed": 1}
    result = crapsim.simulate_sessions(bets, 50_000, **options)
    rows = {row["bet"]: row for row in result.by_bet}
    for bet in bets:
        # With ample cash a bet plays alike alone, where its figures have errors of their own.
        row, edge = rows[bet.rpartition(" ")[0]], float(exact.edge(bet).edge)
        alone = crapsim.simulate_sessions(bet, 50_000, **options)
        error = alone.expected_net.stderr + edge * alone.mean_wagered.stderr
        assert abs(row["expected_net"] + edge * row["wagered"]) < Z * error
    assert f"loss is ${result.cost_per_hour:.2f} an hour" in " ".join(str(result).split())


def test_checkpoints_comparisons_and_the_command(command, tmp_path):
    options = {"rolls": 20, "by_bet": True, "seed": 1}
    whole = crapsim.simulate_sessions(MOLLY, 900, **options)
    for n in 2, 900:
        crapsim.simulate_sessions(MOLLY, n, **options, checkpoint=tmp_path / "run")
    assert crapsim.load(tmp_path / "run") == whole
    with pytest.raises(ValueError, match="by_bet is True there"):
        crapsim.simulate_sessions(MOLLY, 999, rolls=20, checkpoint=tmp_path / "run")
    assert crapsim.compare(["field 5", MOLLY], 900, **options).strategies[1] == whole
    ran = command("sessions", MOLLY, "-n", 900, "--rolls", 20, "--by-bet", "--seed", 1, "--json")
    assert ran.json["by_bet"] == whole.by_bet
    assert "--by-bet" in command("sessions", MOLLY, "--rolls", 1, "--plot-kind", "by-bet").err


def test_code_that_posts_wrongly_fails_its_check(always_compiled, monkeypatch):
    def never_up(add, house, layout, decisions):
        account.post_roll(add, house, (), decisions)

    monkeypatch.setattr(expected, "post_roll", never_up)
    with pytest.raises(Disagreement, match="column='up'"):
        crapsim.simulate_sessions("field 7", 50, rolls=5, by_bet=True)
