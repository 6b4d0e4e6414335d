"""Results that behave like NumPy's and SciPy's."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import crapsim
from crapsim import exact

NO_POINTS = {"pairs": np.diag([1, 0, 0, 0, 0, 1]).tolist()}
DISTRIBUTIONS = {
    "round": exact.round_length(),
    "won": exact.round_length(given="won"),
    "lost": exact.round_length(given="lost", bias={"faces": [0, 1, 1, 1, 1, 0]}),
    "hand": exact.hand_length(),
    "points": exact.points_made(),
    "different": exact.points_made(different=True),
    "one roll": exact.round_length(bias=NO_POINTS),
}


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_a_distribution_equals_scipys(name):
    ours = pickle.loads(pickle.dumps(DISTRIBUTIONS[name]))
    values = np.flatnonzero(ours.pmf(range(300)))
    theirs = stats.rv_discrete(values=(values, ours.pmf(values)))
    assert ours.pmf(range(9)).tolist() == [float(ours.exactly(k)) for k in range(9)]
    assert (theirs.mean(), theirs.var()) == pytest.approx((ours.mean, ours.variance))
    counts = [[-np.inf, -1, -0.5, 0, 0.5, 1], [2, 2.5, 6, 7, 40, np.inf], [np.nan] * 6]
    for method in "pmf", "cdf", "sf":
        expected = getattr(theirs, method)(counts)
        np.testing.assert_allclose(getattr(ours, method)(counts), expected, atol=1e-14)
        assert isinstance(getattr(ours, method)(2), float)
    shares = [-0.1, 0, 1e-300, 0.3, 0.5, 0.999, 1.1, np.nan]
    np.testing.assert_array_equal(ours.ppf(shares), theirs.ppf(shares))
    assert ours.ppf(1) == (values[-1] if len(values) < 9 else np.inf)
    assert ours.ppf(ours.cdf(values[:5])).tolist() == values[:5].tolist()
    assert ours.cdf([]).shape == ours.ppf([]).shape == (0,)


def test_far_tails_and_bad_input():
    hand = exact.hand_length()
    assert hand.sf(153) == float(hand.at_least(154)) and hand.cdf(1e30) == 1
    with pytest.raises(TypeError, match="k must be a number"):
        hand.pmf("3")
    with pytest.raises(ValueError, match="given"):
        exact.round_length(given="pushed")
    with pytest.raises(ValueError, match="never won"):
        exact.round_length(given="won", bias=NO_POINTS)


def test_the_length_of_won_and_lost_rounds():
    won, lost = (exact.round_length(given=result) for result in ("won", "lost"))
    assert round(float(won.mean), 3) == 2.938 and won.exactly(1) == Fraction(110, 244)
    assert (244 * won.mean + 251 * lost.mean) / 495 == exact.round_length().mean


def test_quantiles_take_arrays():
    shares, table = np.array([[0.1, 0.5], [0.7, 0.9]]), {"bankroll": 50, "rolls": 6}
    night = crapsim.simulate_sessions("field 5", 500, **table, seed=1, exact=True)
    trips = crapsim.simulate_trips("field 5", 500, **table, buy_in=20, visits=2, seed=1)
    for result in night, night.exact, trips:
        each = [[result.quantile(q) for q in row] for row in shares]
        np.testing.assert_array_equal(result.quantile(shares), each)
    rolls = night.quantile([0.1, 0.5], "rolls")
    assert list(rolls) == [night.quantile(0.1, "rolls"), night.quantile(0.5, "rolls")]
    assert (2 * rolls).tolist() == [12, 12] and rolls.high.shape == (2,) and "+/-" in repr(rolls)
    with pytest.raises(ValueError, match="q must be"):
        night.quantile([0.5, 2])


def test_numpy_takes_an_estimate_as_its_value():
    rate = crapsim.simulate_rounds(100, seed=1).win_rate
    assert np.sqrt(rate) == rate.value**0.5 and np.round(rate, 1) == round(rate.value, 1)
    assert np.array([rate, rate]).dtype == float and np.mean([rate, rate]) == rate.value
    assert np.isclose(0.5, rate, atol=0.3) and (np.ones(2) * rate).dtype == float
    assert np.array([rate], object)[0] is rate


def test_a_comparison_by_label():
    both = crapsim.compare({"line": "pass 10", 5: "field 5"}, 10, rolls=3, seed=1)
    assert both["line"] is both.strategies[0] and both[5] is both["5"] and "line" in both
    with pytest.raises(KeyError, match="the labels are .*line"):
        both["pass 10"]
    with pytest.raises(KeyError, match="2 entries"):
        crapsim.compare(["pass 10"] * 2, 10, rolls=3, seed=1)["pass 10"]


def test_trials_have_their_expected_net():
    table = {"bankroll": 90, "rolls": 9, "seed": 1, "keep": True, "rules": {"chip": 0.5}}
    night = crapsim.simulate_sessions("pass 10, field 5", 200, **table)
    trips = crapsim.simulate_trips("field 5", 200, **table, buy_in=30, visits=3)
    huge = crapsim.simulate_sessions("field 10000000000", 9, rolls=9, seed=1, keep=True)
    for result in night, trips, huge:
        assert result.trials.expected_net.mean() == pytest.approx(result.expected_net.value)
    both = crapsim.compare(["field 5", "pass 10, field 5"], 200, **table)
    assert both.trials["expected_net_1"].tolist() == night.trials.expected_net.tolist()
