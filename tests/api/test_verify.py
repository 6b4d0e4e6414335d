import numpy as np
import pytest

import crapsim
from crapsim._api import verify
from crapsim._games import bulk
from crapsim._table.dice import streams
from tests.helpers import sized


@pytest.fixture
def short_catalogue(monkeypatch):
    monkeypatch.setattr(verify, "CATALOGUE", ["pass-odds"])


def failures(result):
    return {check["name"] for check in result["checks"] if not check["passed"]}


def test_verify_passes_and_covers_the_catalogue(command, monkeypatch):
    monkeypatch.setattr(verify, "CATALOGUE", list(verify.CATALOGUE)[:: sized(24, 6)])
    result = command("verify", "-n", 10_000, "--seed", 1, "--json").json
    assert result["passed"] and result["false_alarm_rate"] == 1e-5
    routes = ("exact", "kernel = reference", "machine code = reference")
    names = (*verify.CATALOGUE, "sessions, set dice")
    done = {check["name"] for check in result["checks"]}
    assert {f"{route}: {name}" for route in routes for name in names} <= done


def test_verify_fails_on_a_slightly_biased_die(short_catalogue, monkeypatch):
    fair, nudges = streams.bulk, np.random.default_rng(1)

    def biased(stream, n, dice):  # one die shows a six 16.83% of the time
        rolls = fair(stream, n, dice)
        rolls[nudges.random(n) < 0.002, 0] = 6
        return rolls

    monkeypatch.setattr("crapsim._api.verify.bulk", biased)
    monkeypatch.setattr(verify, "_against_reference", lambda _: iter(()))
    result = crapsim.verify(seed=1)
    assert not result and "dice: faces" in failures(result.to_dict())


def test_verify_fails_on_a_kernel_with_one_wrong_rule(short_catalogue, monkeypatch, command):
    def eleven_loses(tables, *others):
        while play_dealt(tables, *others):
            pass
        totals = tables["totals"][0]
        totals[2] -= (totals[2] - totals[3]) // 4  # a quarter of the naturals are elevens

    def one_try_too_many(dice, numbers, tries, matches):
        return three_dice(dice, numbers, tries + 1, matches)

    monkeypatch.setattr(verify, "_dice_tests", lambda *_: iter(()))
    play_dealt, three_dice = bulk.play_dealt, crapsim.kernels.three_dice
    monkeypatch.setattr(bulk, "play_dealt", eleven_loses)
    monkeypatch.setattr(crapsim.kernels, "three_dice", one_try_too_many)
    ran = command("verify", "-n", 10_000, "--seed", 1)
    failed = {line.split("  ")[1] for line in ran.out.splitlines() if line.startswith("FAILED")}
    assert ran.status == 1 and {"kernel = reference: rounds", "exact: rounds"} <= failed
    assert "kernel = reference: three dice of given rolls" in failed
    assert "counted = kept: rounds" in failed
    assert "kernel = reference: seven ten-sided dice" in failed
    ran = command("rounds", "--show", 100, "--seed", 1)
    assert ran.status == 1 and "disagree" in ran.err
