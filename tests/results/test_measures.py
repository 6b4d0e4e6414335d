import pickle

import numpy as np
import pytest

import crapsim
from crapsim._run import tally
from tests.helpers import Z


def rebate(net):
    return np.where(net < 0, 0.8 * net, net)


@pytest.fixture(scope="module")
def night():
    options = {"bankroll": 200, "rolls": 30, "exact": True, "keep": True, "seed": 1}
    return crapsim.simulate_sessions("pass 10 odds 2x", 20_000, **options)


def test_a_mean_is_that_of_the_kept_sessions(night):
    found, each = night.mean_of(rebate), rebate(night.trials.net)
    assert (found.value, found.stderr) == pytest.approx(
        (each.mean(), each.std(ddof=1) / 20_000**0.5)
    )
    assert found.exact == pytest.approx(rebate(night.exact.net) @ night.exact.probability)
    assert abs(found.z) < Z and found.reliable
    assert night.mean_of(lambda net: net).to_dict() == pytest.approx(night.mean_net.to_dict())
    assert night.mean_of(lambda net: net > 0).to_dict() == pytest.approx(night.ahead.to_dict())


def test_a_mean_is_judged_as_the_mean_net_is(night):
    assert not night.mean_of(lambda net: np.exp(net / 5)).reliable
    assert not night.mean_of(lambda net: np.where(net > 5000, 1e9, 0)).reliable  # never seen
    for bet, rules in ("pass 10 martingale", {}), ("place 8 18 half-press", {"table_max": 200}):
        result = crapsim.simulate_sessions(bet, 20_000, rolls=100, rules=rules, seed=1)
        assert result.mean_of(rebate).reliable == result.mean_net.reliable == bool(rules)


def test_nets_in_bins_need_the_kept_sessions(monkeypatch):
    monkeypatch.setattr(tally, "MAX_BINS", 8)
    options = {"rolls": 30, "seed": 1}
    with pytest.raises(ValueError, match="keep=True"):
        crapsim.simulate_sessions("field 5", 500, **options).mean_of(rebate)
    kept = crapsim.compare(["field 5"], 500, **options, keep=True, rank_by=rebate).strategies[0]
    assert kept.mean_of(rebate) == pytest.approx(rebate(kept.trials.net).mean())


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (np.mean, r"a number for each net.*shape \(\)"),
        (lambda net: net[1:], "a number for each net"),
        (lambda net: net.astype(str), "a number for each net"),
        (np.sqrt, r"gave nan for a net of -\$"),
        (lambda net: np.log(net + 200), r"gave -inf for a net of -\$200"),
        (lambda net: max(net, 0), "raised ValueError.*NumPy array"),
        (lambda net: net - net.mean(), "each net by itself"),
        (np.cumsum, "each net by itself"),
    ],
)
def test_a_bad_measure_gets_one_message_at_once(night, function, message):
    for result in night, night.exact:
        with pytest.raises(ValueError, match=message):
            result.mean_of(function)
    with pytest.raises(ValueError, match=message):
        crapsim.compare(["field 50"], 10**13, bankroll=200, rolls=9, rank_by=function)


def test_ranking_by_a_measure_or_by_rolls(command, write):
    bets, options = ["field 5", "pass 100"], {"bankroll": 200, "rolls": 9, "seed": 1}
    result = crapsim.compare(bets, 5000, **options, rank_by=lambda net: rebate(net))
    means = [each.mean_of(rebate) for each in result.strategies]
    assert crapsim.compare(bets, 5000, **options).ranking == (0, 1) and result.ranking == (1, 0)
    assert result.table()["mean of measure"] == [means[1].value, means[0].value]
    assert "pass 100 has the higher mean of measure" in str(pickle.loads(pickle.dumps(result)))
    file = write("def back(net):\n    return net * (1 - 0.2 * (net < 0))", "mine.py")
    flags = "--bankroll", 200, "--rolls", 9, "--seed", 1, "-n", 5000, "--json", "--rank-by"
    found = command("compare", *bets, *flags, f"{file}:back").json
    assert [x["value"] for x in found["mean_of"]] == pytest.approx([x.value for x in means])
    by_rolls = command("compare", *bets, *flags, "rolls").json
    rolls = [each["mean_rolls"]["value"] for each in by_rolls["strategies"]]
    assert by_rolls["ranking"] == list(np.argsort(rolls)[::-1])
    assert "must be one of mean-net" in command("compare", *bets, *flags, "luck").err
