import pickle
from collections import Counter
from itertools import product

import numpy as np
import pytest

import crapsim
from crapsim import Bias
from crapsim._engine import jobs
from crapsim._exact import trips as exact_trips
from tests.helpers import MOLLY, Z
from tests.run.test_long_runs import interrupt_after

TRIP = {"bankroll": 250, "buy_in": 100, "visits": 4}


def by_hand(nets, bankroll, buy_in):
    """Return a trip's net, its visits and the bankroll that it needs."""
    money, made = bankroll, 0
    for net in nets:
        if money < buy_in:
            break
        money, made = money + net, made + 1
    return money - bankroll, made, buy_in - min(0, *np.cumsum([0, *nets[:-1]]))


@pytest.mark.parametrize(
    ("trip", "limits"),
    [
        (TRIP, {"rolls": 30, "goal": 180}),
        ({"bankroll": 90.1, "buy_in": 60.05, "visits": 7}, {"shooters": 2, "stop_loss": 40}),
        ({"bankroll": 100, "buy_in": 100, "visits": 1}, {"rolls": 9, "run_out": False}),
    ],
)
def test_trips_are_made_of_the_sessions_of_their_seed(trip, limits, monkeypatch):
    bets = "pass 10 odds 2x, place 6 12"
    n, visits, options = 500, trip["visits"], limits | {"seed": 2, "keep": True}
    kept = crapsim.simulate_sessions(bets, n * visits, bankroll=trip["buy_in"], **options).trials
    rows = [by_hand(nets, trip["bankroll"], trip["buy_in"]) for nets in kept.net.reshape(n, -1)]
    nets, made, needs = np.array(rows).T
    result = crapsim.simulate_trips(bets, n, **trip, **options, workers=1)
    assert result.trials.net == pytest.approx(nets)
    assert result.trials.bankroll_needed == pytest.approx(needs)
    assert (result.trials.visits == made).all() and (result.trials.ruined == (made < visits)).all()
    assert result.total_rolls == kept.rolls[(np.arange(visits) < made[:, None]).ravel()].sum()
    assert (result.ruined, result.ahead) == ((made < visits).mean(), (nets > 1e-6).mean())
    assert result.mean_net == pytest.approx(nets.mean())
    for risk in 0, 0.002, 0.07, 0.5:
        least = min(x for x in needs if (needs > x + 1e-6).sum() <= round(risk * n))
        assert result.bankroll_needed(risk).value == pytest.approx(least)
    monkeypatch.setattr(jobs, "BATCH", 64)
    assert crapsim.simulate_trips(bets, n, **trip, **limits, seed=2, workers=3) == result


def test_the_bankroll_needed_is_the_least_that_does():
    def play(bankroll):
        return crapsim.simulate_trips(
            "pass 10 odds 2x, field 5", 2000, **TRIP | {"bankroll": bankroll}, rolls=20, seed=1
        )

    needed = play(100).bankroll_needed(0.1)
    longer = crapsim.simulate_trips("pass 25", 200, **TRIP | {"visits": 20}, rolls=9, seed=1)
    assert needed.reliable and not longer.bankroll_needed(1e-4).reliable
    assert play(needed).ruined <= 0.1 < play(needed - 0.01).ruined


def test_the_exact_values_are_those_of_every_sequence_of_visits(monkeypatch):
    trip, visit = {"bankroll": 35, "buy_in": 20, "visits": 4}, {"rolls": 2, "run_out": False}
    one = crapsim.exact.sessions("field 10", bankroll=20, **visit)
    nets, needs, ruined = Counter(), Counter(), 0
    for visits in product(zip(one.net, one.probability, strict=True), repeat=4):
        each, chances = zip(*visits, strict=True)
        net, made, need = by_hand(each, 35, 20)
        nets[net], needs[need] = nets[net] + np.prod(chances), needs[need] + np.prod(chances)
        ruined += np.prod(chances) * (made < 4)
    for wide in exact_trips._WIDE, 1:  # the second lumps the highest nets together
        monkeypatch.setattr(exact_trips, "_WIDE", wide)
        result = crapsim.simulate_trips("field 10", 9, **trip, **visit, exact=True, seed=1)
        assert result.ruined.exact == pytest.approx(ruined)
        assert result.ahead.exact == pytest.approx(sum(p for x, p in nets.items() if x > 0))
        assert result.mean_net.exact == pytest.approx(sum(x * p for x, p in nets.items()))
        for risk in 0.01, 0.2, 0.5:
            least = min(x for x in needs if sum(p for y, p in needs.items() if y > x) <= risk)
            assert result.bankroll_needed(risk).exact == least
        low = min(x for x in nets if sum(p for y, p in nets.items() if y <= x) >= 0.3)
        assert result.quantile(0.3).exact == low
        squares = pytest.approx(sum(x * x * p for x, p in nets.items()))
        assert result.mean_of(np.square).exact == (squares if wide > 1 else None)


def test_trips_agree_with_the_exact_values():
    options = {"shooters": 2, "goal": 160, "bias": Bias(srr=6.5), "exact": True, "seed": 1}
    result = crapsim.simulate_trips("pass 10 odds 2x", 10**5, **TRIP, **options)
    for name in "mean_net", "expected_net", "cost_per_hour", "ahead", "ruined", "mean_rolls":
        assert abs(getattr(result, name).z) < Z, name
    low, high = (needed := result.bankroll_needed(0.05)).interval(0.99999)
    assert low <= needed.exact <= high
    assert pickle.loads(pickle.dumps(result)) == result


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("bet", "buy_in"), [("pass 10 odds 2x", 60), ("field 5000000000", 10**10)])
def test_the_expected_net_and_the_account_are_of_the_visits_made(bet, buy_in, monkeypatch):
    """The large bet's expected net does not fit a word."""
    options = {"rolls": 6, "by_bet": True, "seed": 1, "keep": True}
    result = crapsim.simulate_trips(bet, 8, bankroll=buy_in, buy_in=buy_in, visits=3, **options)
    monkeypatch.setenv("CRAPSIM_ENGINE", "reference")
    made = (np.arange(3) < result.trials.visits[:, None]).ravel()
    sums = [
        n * crapsim.simulate_sessions(bet, n, bankroll=buy_in, **options).expected_net.value
        for n in range(1, 25)
    ]
    assert 0 < result.ruined < 1
    assert result.expected_net == pytest.approx(np.diff([0, *sums])[made].sum() / 8)
    assert sum(row["wagered"] for row in result.by_bet) == pytest.approx(
        result.trials.wagered.mean()
    )


def test_a_run_of_trips_stops_resumes_and_loads(tmp_path, monkeypatch):
    def play(**options):
        return crapsim.simulate_trips(
            "field 25", **TRIP, rolls=10, precision=0.02, seed=1, **options
        )

    interrupt_after(monkeypatch, 3)
    with pytest.raises(KeyboardInterrupt) as caught:
        play(checkpoint=tmp_path / "run", progress=True)
    assert crapsim.load(tmp_path / "run") == caught.value.result and caught.value.result.partial
    assert play(checkpoint=tmp_path / "run") == (whole := play())
    assert whole.ruined.high - whole.ruined.low <= 0.04


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"buy_in": 300}, r"buy-in of \$300 is more than the bankroll of \$250"),
        ({"visits": 0}, "visits must be a whole number from 1 to 10,000"),
        ({"rolls": None}, "would never end"),
        ({"rolls": None, "shooters": 1, "bias": Bias(faces=[1, 1, 0, 0, 0, 0])}, "never seven out"),
        ({"goal": 100}, r"above the buy-in of \$100"),
        ({"bankroll": None}, "bankroll must be dollars"),
        ({"visits": 10_000, "exact": True}, "too many to solve"),
    ],
)
def test_bad_trips(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        crapsim.simulate_trips("field 7", 10**9, **TRIP | {"rolls": 5} | change)


def test_a_strategy_that_leaves_needs_no_other_end():
    assert crapsim.simulate_trips("bold-play", 9, **TRIP, seed=1).total_rolls
    with pytest.warns(UserWarning, match="buy-in does not cover"):
        crapsim.simulate_trips("pass 500", 9, **TRIP, rolls=5)


def test_the_command(command, tmp_path):
    flags = "--bankroll 250 --buy-in $100 --visits 4 --rolls 9 -n 300 --seed 1".split()  # noqa: SIM905
    result = crapsim.simulate_trips(MOLLY, 300, **TRIP, rolls=9, seed=1)
    assert command("trips", MOLLY, *flags, "--json").json == result.to_dict()
    out = " ".join(command("trips", MOLLY, *flags, "--csv", tmp_path / "t.csv").out.split())
    assert f"bankroll of ${result.bankroll_needed(0.05):.0f}, at most 5% are cut short" in out
    assert (tmp_path / "t.csv").read_text().startswith("trial,net,visits,ruined,bankroll_needed,")


@pytest.mark.parametrize("bankroll", [250, 400])
def test_busted_is_the_share_that_go_home_with_less_than_a_buy_in(bankroll):
    options = TRIP | {"bankroll": bankroll, "rolls": 40, "exact": True, "keep": True, "seed": 1}
    result = crapsim.simulate_trips("pass 50", 5000, **options)
    trials, text = result.trials, " ".join(str(result).split())
    assert (trials.busted == (bankroll + trials.net < 100)).all() and trials.busted[
        trials.ruined
    ].all()
    assert result.busted.value == trials.busted.mean() > result.ruined.value
    assert abs(result.busted.z) < Z and f"On {result.busted.value:.1%} the player is busted" in text
    assert text.count("covers every buy-in") == 1 and "$400 to $400" not in text
    assert "ruin" not in text.lower()
