import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import crapsim
from crapsim._results.measures import RANKINGS
from crapsim._run import tally
from crapsim._table import limits
from tests.helpers import Z, sized

TABLE = {"bankroll": 150, "shooters": 3}


def test_the_summary_is_that_of_the_kept_sessions():
    result = crapsim.simulate_sessions(
        "pass 10 odds 9x, field 5", 4001, **TABLE, goal=300, seed=1, keep=True
    )
    kept = pd.DataFrame(result.trials)
    assert result.mean_net.value == pytest.approx(kept.net.mean())
    assert result.mean_net.stderr == pytest.approx(kept.net.sem())
    assert result.mean_wagered.value == pytest.approx(kept.wagered.mean())
    assert (result.ahead.value, result.ruined.value) == (
        (kept.net > 0).mean(),
        (kept.stop == "ruin").mean(),
    )
    assert {
        k: v.value for k, v in result.stop_reasons.items() if v.value
    } == kept.stop.value_counts(normalize=True).to_dict()
    assert [result.skipped, result.reduced, result.clipped] == kept[
        ["skipped", "reduced", "clipped"]
    ].sum().tolist()
    for of in ("net", "rolls", "drawdown", "outlay"):
        values, counts, width = result.distribution(of)
        assert np.array_equal(np.repeat(values, counts), np.sort(kept[of])) and width is None
        assert result.quantile(0.95, of).value == np.quantile(kept[of], 0.95, method="inverted_cdf")
    assert result.replay(77).net == kept.net[77]


def test_the_outlay_is_the_bankroll_that_a_session_needs():
    free = crapsim.simulate_sessions("iron-cross", 2000, shooters=3, seed=1, keep=True)
    cover = free.quantile(0.95, "outlay").value
    held = crapsim.simulate_sessions(
        "iron-cross", 2000, shooters=3, bankroll=cover, seed=1, keep=True
    )
    covered = free.trials.outlay <= cover
    assert covered.mean() >= 0.95 and not held.trials.skipped[covered].any()
    assert np.array_equal(held.trials.net[covered], free.trials.net[covered])


def test_a_session_has_the_same_dice_under_every_strategy():
    ledgers = [
        crapsim.replay(s, seed=1, session=9, rolls=50).to_dict()["rolls"][:50]
        for s in ("field 5", "hard 6 1")
    ]
    assert [roll["dice"] for roll in ledgers[0]] == [roll["dice"] for roll in ledgers[1]]


def test_many_distinct_values_are_binned_alike_on_any_threads():
    options = {"rolls": 300, "rules": {"chip": 0.01}, "seed": 1}
    result = crapsim.simulate_sessions(
        "place 6 10.01, place 5 7.13, field 3.07", 90_000, **options, workers=1, keep=True
    )
    values, counts, width = result.distribution()
    assert (
        len(values) <= tally.MAX_BINS
        and counts.sum() == 90_000
        and f"bins of ${width}" in str(result)
    )
    assert (
        0
        <= np.quantile(result.trials.net, 0.5, method="inverted_cdf") - result.quantile(0.5).value
        < width
    )
    assert (
        crapsim.simulate_sessions(result.settings["strategy"], 90_000, **options, workers=3)
        == result
    )


@given(st.lists(st.tuples(*[st.integers(-(2**62), 2**62)] * 2), min_size=1, max_size=30))
def test_sums_never_overflow(pairs):
    left, right = np.array(pairs).T
    assert tally.exact_dot(left, right) == sum(a * b for a, b in pairs)
    assert tally.exact_sum(left) == sum(a for a, _ in pairs)


@pytest.mark.parametrize("strategy", ["any-seven 1000000 martingale", "field 80000000000000"])
def test_money_cannot_overflow_unnoticed(strategy):
    with pytest.raises(ValueError, match="passed the limit"):
        crapsim.simulate_sessions(strategy, 100, rolls=2000, seed=1)
    with pytest.raises(ValueError, match="passed the limit"):
        crapsim.replay(strategy, rolls=20_000, seed=1)


def test_a_session_that_would_never_end_is_cut_off_and_reported():
    result = crapsim.simulate_sessions(lambda player: None, 3, bankroll=100, seed=1)
    assert (
        result.total_rolls == 3 * limits.OPEN_ENDED_ROLLS
        and result.stop_reasons["too_long"].value == 1
    )
    assert "cut off at 1,000,000 rolls" in str(result)


def test_a_result_with_a_lambda_pickles_and_replays():
    result = crapsim.simulate_sessions(lambda player: player.keep("field 5"), 5, rolls=9, seed=1)
    assert pickle.loads(pickle.dumps(result)).replay(3) == result.replay(3)


def test_a_comparison_holds_each_strategys_own_result():
    names = ["iron-cross", "pass 10", "dont-pass-odds"]
    both = crapsim.compare(names, 3000, **TABLE, seed=1, keep=True)
    assert list(both.strategies) == [
        crapsim.simulate_sessions(name, 3000, **TABLE, seed=1) for name in names
    ]
    assert [(pair.a, pair.b) for pair in both.differences] == [(0, 1), (0, 2), (1, 2)]
    kept, pair = pd.DataFrame(both.trials), both.differences[1]
    assert pair.mean_net.value == pytest.approx((kept.net_0 - kept.net_2).mean())
    assert pair.mean_net.stderr == pytest.approx((kept.net_0 - kept.net_2).sem())
    assert pair.ahead.stderr == pytest.approx(((kept.net_0 > 0) * 1 - (kept.net_2 > 0)).sem(ddof=0))
    assert pickle.loads(pickle.dumps(both)) == both


@pytest.mark.parametrize("rank_by", ["mean_net", "ahead", "ruined", "reached_goal", "median"])
def test_ranking_and_verdicts(rank_by):
    strategies = {"same": "pass 20", "again": "pass 20", "poor": "any-seven 5"}
    result = crapsim.compare(
        strategies, 20_000, bankroll=100, goal=200, rolls=60, rank_by=rank_by, seed=1
    )
    table = pd.DataFrame(result.table())
    assert table[rank_by].tolist() == sorted(table[rank_by], reverse=rank_by != "ruined")
    assert "cannot be told apart" in str(result)
    assert f"same {RANKINGS[rank_by].verdict}" in str(result) and "is better" not in str(result)


def test_a_sweep_is_one_call():
    sweep = {
        15: {"strategy": "iron-cross", "unit": 15},
        "rich": {"strategy": "iron-cross", "bankroll": 900, "rules": {"field_12": 3}},
    }
    result = crapsim.compare(sweep, 200, **TABLE, rules={"field_2": 3}, seed=1)
    assert result.labels == ("15", "rich")
    alone = crapsim.simulate_sessions(
        "iron-cross", 200, bankroll=900, shooters=3, rules={"field_2": 3, "field_12": 3}, seed=1
    )
    assert result.strategies[1] == alone and result.strategies[0].settings["unit"] == 15
    with pytest.raises(ValueError, match="did you mean 'bankroll'"):
        crapsim.compare([{"strategy": "pass 5", "bankrol": 5}], 1, rolls=1)
    with pytest.raises(TypeError, match="must be a list"):
        crapsim.compare("iron-cross", 1, rolls=1)


def test_labels_stay_text_in_html():
    page = crapsim.compare(
        {"<script>x</script>": "pass 5", "b": "field 5"}, 10, rolls=2, seed=1
    )._repr_html_()
    assert "<script>" not in page and "&lt;script&gt;" in page


def test_95_percent_intervals_cover_about_95_percent_of_the_time():
    strategies, options = ["pass 10 odds 1x", "field 10"], {"bankroll": 40, "rolls": 8}
    runs = sized(80, 400)
    first, second = (crapsim.exact.sessions(strategy, **options) for strategy in strategies)
    truths = [
        first.mean_net,
        first.ahead,
        second.ruined,
        first.mean_net - second.mean_net,
        first.ahead - second.ahead,
    ]
    covered = np.zeros(len(truths))
    for seed in range(runs):
        result = crapsim.compare(strategies, 1500, **options, seed=seed, workers=1)
        (a, b), (pair,) = result.strategies, result.differences
        estimates = [a.mean_net, a.ahead, b.ruined, pair.mean_net, pair.ahead]
        covered += [e.low <= truth <= e.high for e, truth in zip(estimates, truths, strict=True)]
    assert np.all(abs(covered / runs - 0.95) < Z * math.sqrt(0.95 * 0.05 / runs))


def test_no_events_still_give_a_useful_upper_bound():
    never = crapsim.simulate_sessions("pass 1", 1000, bankroll=1000, rolls=5, seed=1).ruined
    assert never.value == never.low == 0
    assert 1 - 0.05 ** (1 / 1000) < never.high < 0.005
