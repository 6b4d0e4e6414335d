import numpy as np
import pytest
from scipy import stats

import crapsim
from crapsim import Bias
from tests.helpers import DATA, Z

TALLY = dict(zip(range(2, 13), (9, 22, 27, 44, 52, 48, 55, 41, 31, 20, 11), strict=True))


def failed(result):
    return {test.name for test in result.tests if test.p_value < 1e-6}


def test_a_tally_sheet(command):
    data = command("fairness", DATA / "logs" / "tally.csv", "--json").json
    assert data == crapsim.fairness(TALLY).to_dict() and (data["n"], data["sevens"]) == (360, 48)
    expected = [10 * (6 - abs(total - 7)) for total in TALLY]
    binomial = stats.binomtest(48, 360, 1 / 6)
    assert {test["name"]: test["p_value"] for test in data["tests"]} == pytest.approx(
        {
            "sevens": binomial.pvalue,
            "totals": stats.chisquare(list(TALLY.values()), expected).pvalue,
        }
    )
    low, high = binomial.proportion_ci()
    assert data["srr"] == pytest.approx({"value": 7.5, "low": 1 / high, "high": 1 / low})


@pytest.mark.parametrize(("rolls", "logs"), [(50, 500), (200, 500), (2000, 300), (50_000, 60)])
def test_false_alarms_are_no_more_common_than_stated(rolls, logs):
    dice = crapsim.roll(rolls * logs, seed=1).reshape(logs, rolls, 2)
    alarms = sum(not crapsim.fairness(log).looks_fair for log in dice)
    assert alarms <= 0.05 * logs + Z * np.sqrt(logs * 0.05 * 0.95)


def test_each_test_finds_its_own_fault():
    assert "sevens" in failed(crapsim.fairness(crapsim.roll(9000, bias=Bias(srr=8), seed=1)))
    loaded = crapsim.roll(9000, bias=Bias(faces=[1, 1, 1, 1, 1, 1.5]), seed=1)
    assert {"faces", "totals"} <= failed(crapsim.fairness(loaded))
    totals = crapsim.roll(900, seed=1).sum(axis=1)
    assert failed(crapsim.fairness(np.sort(totals))) == {"independence"}
    assert failed(crapsim.fairness(np.sort(totals[:90]))) == {"independence"}
    assert "do not look fair" in str(crapsim.fairness(loaded))


def test_the_rolls_needed_give_the_stated_power():
    result = crapsim.fairness(TALLY)
    n = result.rolls_needed
    most = stats.binom.ppf(0.05 / len(result.tests) / 2, n, 1 / 6)
    assert stats.binom.cdf(most, n, 48 / 360) == pytest.approx(0.8, abs=0.03) and f"{n:,}" in str(
        result
    )


@pytest.mark.parametrize("dice", [[7], [4] * 300, [[3, 4]] * 30, [7, 2, 3, 4, 5, 6]])
def test_extreme_logs_still_give_an_answer(dice, command, write):
    text = "\n".join(str(roll).strip("[]") for roll in dice)
    assert command("fairness", write(text), "--json").json == crapsim.fairness(dice).to_dict()
    assert "nan" not in str(crapsim.fairness(dice))
