"""Measures of more than the net, and their differences session by session."""

import functools
import importlib
import math

import numpy as np
import pytest

import crapsim

GOALS = [{"strategy": "pass 100", "goal": goal} for goal in (1400, 1500)]
NIGHT = {"bankroll": 1000, "stop_loss": 400, "seed": 1}


def rebate(net):
    return np.where(net < 0, 0.8 * net, net)


def comps(net, expected_net, share=0.3):
    return net - share * expected_net


def paired(result, measure):
    gaps = np.subtract(*(measure(each.trials) for each in result.strategies))
    return pytest.approx((gaps.mean(), gaps.std(ddof=1) / math.sqrt(len(gaps))))


@pytest.mark.parametrize(
    ("by", "measure"),
    [
        (rebate, lambda trials: rebate(trials.net)),
        (comps, lambda trials: comps(trials.net, trials.expected_net)),
        ("rolls", lambda trials: trials.rolls),
    ],
)
def test_a_difference_in_any_measure_is_paired(by, measure, tmp_path):
    kept = crapsim.compare(GOALS, 5000, **NIGHT, rank_by=by, keep=True)
    gap = kept._gap(0, 1)
    assert (gap.value, gap.stderr) == paired(kept, measure) and "Not all" not in str(kept)
    assert kept.differences[0].mean_of == (gap if callable(by) else None)
    assert ("mean_of" in kept.to_dict()["differences"][0]) == callable(by)
    crapsim.compare(GOALS, 2000, **NIGHT, checkpoint=(path := tmp_path / "run"))
    resumed = crapsim.compare(GOALS, 5000, **NIGHT, rank_by=by, checkpoint=path, workers=2)
    assert resumed == kept and str(resumed) == str(kept)


def test_a_long_run_takes_the_spread_from_its_first_sessions_if_they_show_it(monkeypatch):
    monkeypatch.setattr(importlib.import_module("crapsim._api.compare"), "_PAIRED_SESSIONS", 1000)
    result = crapsim.compare(GOALS, 5000, **NIGHT, rank_by=rebate, keep=True)
    gaps = np.subtract(*(rebate(each.trials.net) for each in result.strategies))
    gap = result.differences[0].mean_of
    assert (gap.value, gap.stderr) == pytest.approx(
        (gaps.mean(), gaps[:1000].std(ddof=1) / 5000**0.5)
    )
    rarely = [{"strategy": "pass 100", "stop_loss": x} for x in (600, 700)]
    result = crapsim.compare(rarely, 5000, rolls=20, rank_by=rebate, seed=1)
    errors = [each.mean_of(rebate).stderr for each in result.strategies]
    assert result.differences[0].mean_of.stderr == sum(errors) and "Not all" in str(result)


def test_a_measure_gets_the_columns_that_it_names():
    options = {"n": 2000, "bankroll": 300, "rolls": 30, "seed": 1}
    night = crapsim.simulate_sessions("pass 50", **options, keep=True, exact=True)
    net, expected = night.trials.net, night.trials.expected_net
    assert night.mean_of(comps).value == pytest.approx(comps(net, expected).mean())
    assert night.mean_of(lambda net, *, stop: stop == "ruin").value == night.ruined.value
    assert night.mean_of(functools.partial(comps, expected_net=0)).exact == night.mean_net.exact
    trips = crapsim.simulate_trips("pass 50", **options, buy_in=100, visits=4, keep=True)
    assert trips.mean_of(lambda net, busted: busted).value == trips.busted.value
    assert trips._column_names == tuple(trips.trials) and night._column_names == tuple(night.trials)
    with pytest.raises(ValueError, match="takes expected_net, so it needs a run with keep=True"):
        crapsim.simulate_sessions("pass 50", **options).mean_of(comps)
    with pytest.raises(ValueError, match="an exact answer has only the net"):
        night.exact.mean_of(comps)
    with pytest.raises(ValueError, match="depends on the others"):
        night.mean_of(lambda net, rolls: net / rolls.mean())


def test_an_error_in_a_measure_shows_before_a_long_run():
    with pytest.raises(ValueError, match="ZeroDivisionError"):
        crapsim.compare(GOALS, 10**8, **NIGHT, rank_by=lambda net, rolls: 1 / 0)
    with pytest.raises(ValueError, match="more than the net needs .* GB"):
        crapsim.compare(GOALS, 10**13, **NIGHT, rank_by=comps)
