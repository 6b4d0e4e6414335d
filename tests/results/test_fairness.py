import numpy as np
import pytest
from scipy import stats

import crapsim
from crapsim import Bias
from tests.helpers import DATA, Z, sized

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


@pytest.mark.parametrize(
    ("rolls", "logs", "in_order"),
    [(50, 500, 0), (200, 500, 0), (200, 500, 195), (600, 300, 200), (50_000, 60, 50_000)],
)
def test_false_alarms_are_as_common_as_stated(rolls, logs, in_order):
    logs //= sized(3, 1)
    dice = crapsim.roll(rolls * logs, seed=1).reshape(logs, rolls, 2)
    dice[:, :in_order].sort()
    alarms = sum(not crapsim.fairness(log).looks_fair for log in dice)
    assert abs(alarms - 0.05 * logs) <= Z * np.sqrt(logs * 0.05 * 0.95)


def test_one_loaded_die_does_not_hide_behind_a_fair_one():
    dice = crapsim.read_dice(DATA / "logs" / "one-loaded-die.csv")
    for log, name in (dice, "first die"), (dice[:, ::-1], "second die"):
        result = crapsim.fairness(log)
        assert not result.looks_fair and round(dict(result.tests)[name], 5) == 0.00017
    assert crapsim.fairness(np.sort(dice)[:, ::-1]).looks_fair


def test_an_odd_number_of_single_faces_is_tested_whole(write):
    path = DATA / "logs" / "odd-single-die.txt"
    faces = np.loadtxt(path, int)
    for file in path, write(" ".join(map(str, faces))):
        found = dict(crapsim.fairness(file, layout="faces").tests)["faces"]
        assert found == pytest.approx(stats.chisquare(np.bincount(faces)[1:]).pvalue)
    with pytest.raises(ValueError, match="no partner"):
        crapsim.read_dice(path, layout="faces")


@pytest.mark.parametrize("skips", [False, True])
@pytest.mark.parametrize(
    ("log", "hint"),
    [
        ("third-die.csv", "columns are die1, die2, die3.*--column"),
        ("red,blue,green\n1.0,2.0,3.0", "columns are red, blue, green"),
        ('[{"die1": 1, "die2": 2, "die3": 6}]', "more than two dice"),
        ("die0,die1,die2\n6,2,3", "more than two dice"),
        ("die1,die2,extra die\n1,2,6", "more than two dice"),
        ("roll1,roll2,roll3\n1,2,6\n3,4,6", "do not pair up"),
        ("unknown-header.csv", "columns are owner, die, result, throw.*--column"),
        ("name wurf\nPat 5\nPat 9", "columns are name, wurf"),
        ("narrated-game.txt", "tells of a roll"),
        ("tiles: 5 2 6 3 8 10\nPat got 7\nSam got 9\nKim got 8", "line 2"),
    ],
)
def test_a_log_that_would_be_misread_is_refused(log, hint, skips, write):
    path = DATA / "logs" / log if log.endswith((".csv", ".txt")) else write(log)
    with pytest.raises(ValueError, match=hint) as refusal:
        crapsim.fairness(path, skip_invalid=skips)
    assert "--skip-invalid" not in str(refusal.value)


@pytest.mark.parametrize("log", ["13\n11\n12\n14\n7", "who,dice\nA,13\nB,11\nC,12\nD,7"])
def test_a_total_of_13_is_not_two_faces(log, write):
    with pytest.warns(UserWarning, match="left out"):
        assert crapsim.read_dice(write(log), skip_invalid=True).tolist() == [11, 12, 7]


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
