import csv
import pickle
from fractions import Fraction

import pytest

import crapsim
from crapsim import exact
from crapsim._api import exact as api
from crapsim._strategy.catalogue import CATALOGUE
from tests.helpers import DATA, MOLLY, Z, sized

EDGES = list(csv.DictReader((DATA / "edges.csv").read_text().splitlines()))


@pytest.mark.parametrize("row", EDGES, ids=lambda row: f"{row['strategy']} {row['rules']}")
def test_published_edges(command, row):
    rule = ["--rule", row["rules"]] if row["rules"] else []
    answer = command("edge", row["strategy"], *rule, "--json").json
    assert answer["edge_fraction"] == row["edge"] and answer["edge"] == float(Fraction(row["edge"]))


def test_each_denominator():
    line = exact.edge("pass 10 odds max")
    assert line.loss_per_round == Fraction(70, 495)
    assert line.loss_per_roll == line.loss_per_round / exact.round_length().mean
    assert line.loss_per_shooter == Fraction(5, 14)
    assert line.std_per_round == pytest.approx(49.15632, abs=5e-6)
    assert exact.edge("any-seven 1").std_per_roll == pytest.approx((21 / 6 - 1 / 36) ** 0.5)


def test_parts_give_what_their_product_gives():
    bets = "pass 10 odds 2x, place 6 12, field 5, hard 8 2"
    parts = exact.edge(bets).to_dict()
    product = exact.edge(lambda p: p.keep(bets)).to_dict()
    for name in ("edge", "loss_per_shooter", "std_per_roll", "std_per_round", "std_per_shooter"):
        assert parts[name] == pytest.approx(product[name], rel=1e-10)


def test_the_long_run_spread_is_that_of_long_sessions():
    short, long = (
        exact.sessions("place 6 6, come 5 limit 1, field 5", rolls=n) for n in (100, 200)
    )
    edge = exact.edge("place 6 6, come 5 limit 1, field 5")
    assert (long.std_net**2 - short.std_net**2) / 100 == pytest.approx(
        edge.std_per_roll**2, rel=1e-6
    )
    assert (short.mean_net - long.mean_net) / 100 == pytest.approx(edge.loss_per_roll, rel=1e-6)


def test_every_bet_under_the_chosen_rules(command, monkeypatch):
    listed, slow = api.every_bet, ("come", "fire", "small", "tall", "repeater")
    monkeypatch.setattr(
        api, "every_bet", lambda house: [x for x in listed(house) if not x.startswith(slow)]
    )
    bets = command("edge", "--rule", "crapless=true", "--rule", "table_min=15", "--json").json[
        "bets"
    ]
    edges = {bet["strategy"]: bet["edge_fraction"] for bet in bets}
    assert (
        edges["pass 20"] == "373/6930"
        and edges["place 2 16"] == "1/14"
        and edges["lay 4 40"] == "1/41"
    )
    assert edges["all 1"] is None and not any("dont" in bet for bet in edges)


def test_a_progression_does_not_change_the_edge():
    assert exact.edge("pass 10 martingale", rules={"table_max": 500}).edge == Fraction(7, 495)


def picks_a_side(p):
    if p.roll:
        p.keep(p.memory.setdefault("side", "pass 10" if p.roll > 7 else "field 5"))


@pytest.mark.parametrize(
    ("strategy", "hint"),
    [
        (lambda p: p.keep("pass 10") if p.net < 50 else None, "reads its money"),
        (lambda p: None, "bets nothing"),
        (picks_a_side, "no single edge"),
    ],
)
def test_strategies_without_an_edge(strategy, hint):
    with pytest.raises(ValueError, match=hint):
        exact.edge(strategy)


def test_known_sessions():
    assert exact.sessions("pass 10", shooters=10).mean_net == pytest.approx(-25 / 7, abs=1e-6)
    assert exact.sessions("pass 10", rolls=1).mean_net == pytest.approx(-70 / 495, abs=1e-8)
    assert exact.sessions("pass 10", rolls=1, run_out=False).mean_net == pytest.approx(10 / 9)
    assert exact.sessions("field 5", shooters=1).mean_rolls == pytest.approx(1671 / 196, abs=1e-7)
    assert exact.sessions("pass 10", bankroll=5).ruined == 1


def test_a_session_with_no_roll_limit_is_a_walk():
    solution, walk = (
        exact.sessions("pass 5", bankroll=100, goal=250),
        exact.walks(100, goal=250, bet=5),
    )
    assert solution.reached_goal == pytest.approx(walk.win, abs=1e-9)
    assert solution.mean_rolls == pytest.approx(
        walk.mean_games * exact.round_length().mean, rel=1e-8
    )


@pytest.mark.parametrize("tolerance", [1e-3, 1e-9])
def test_the_error_bound_holds(tolerance):
    rough, fine = (
        exact.sessions("pass-odds", bankroll=200, shooters=6, tolerance=t)
        for t in (tolerance, 1e-14)
    )
    assert 0 < rough.error_bound <= tolerance
    assert rough.probability.sum() + rough.error_bound == pytest.approx(1, abs=1e-12)
    for name in ("ahead", "ruined"):
        assert -1e-13 <= getattr(fine, name) - getattr(rough, name) <= rough.error_bound


def test_quantiles_and_pickling():
    solution = pickle.loads(pickle.dumps(exact.sessions("field 9", rolls=1)))
    assert [solution.quantile(q) for q in (0.1, 20 / 36, 0.6, 0.99)] == [-9, -9, 9, 18]
    assert "exact" in str(solution) and solution.to_dict()["ahead"] == pytest.approx(16 / 36)


@pytest.mark.parametrize(
    ("strategy", "limits"),
    [
        ("pass 10 martingale", {"rolls": 200}),
        (MOLLY, {"rolls": 10**6}),
        *sized([], [("pass 10", {"shooters": 10**8})]),
    ],
)
def test_a_problem_too_large_is_refused(strategy, limits):
    with pytest.raises(ValueError, match="table_max.*simulate"):
        exact.sessions(strategy, **limits)


@pytest.mark.parametrize("name", list(CATALOGUE)[:: sized(4, 1)])
def test_the_catalogue_agrees_with_its_exact_values(name):
    result = crapsim.simulate_sessions(
        name, 100_000, bankroll=70, shooters=2, goal=130, exact=True, seed=1
    )
    for estimate in (
        result.mean_net,
        result.ahead,
        result.ruined,
        result.reached_goal,
        result.mean_rolls,
    ):
        assert abs(estimate.z) < Z
