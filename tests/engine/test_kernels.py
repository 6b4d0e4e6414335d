"""The casino's kernels against the reference. An index out of range stops the process."""

import numpy as np
import pytest

import crapsim
from crapsim._api.verify import compiled_difference, first_difference
from crapsim._compiler.codegen import cpu
from crapsim._engine.jobs import SessionsJob
from crapsim._engine.sums import WINDOW
from crapsim._engine.tables import engine as tables, packed
from crapsim._strategy.setup import make_setup
from tests.helpers import MOLLY, sized

SET, LOADED = {"srr": 7.3, "point_only": True}, {"faces": [1, 2, 0, 1, 1, 3]}


@pytest.fixture(autouse=True)
def with_bounds_checks(request, monkeypatch):
    """`processor` is asked for first, so that the checks are added to what it chose."""
    if "processor" in request.fixturenames:
        request.getfixturevalue("processor")
    checked = cpu.host()._replace(checks_bounds=True)
    monkeypatch.setattr(cpu, "_target", lambda *_: checked)


def sessions_differ(strategy, n, **options):
    return first_difference(SessionsJob([make_setup(strategy, **options)]), 1, 0, n)


@pytest.mark.parametrize("bias", [None, SET, *sized([], [LOADED])])
def test_sessions_in_tables_and_in_machine_code(bias, processor):
    options = {"rolls": 150, "bankroll": 400, "bias": bias}
    assert sessions_differ("pass 10 odds 2x, hard 6 1", 10, **options) is None
    assert compiled_difference(make_setup("pass 5, hard 6 1", **options), 1, 40, 16) == (None, 40)


def test_machine_code_tallies_sessions_as_the_tables_do(processor, monkeypatch):
    """Some sessions leave 16 bits, and some fall outside the histograms' windows."""
    results = []
    for engine in "tables", "compiled":
        monkeypatch.setenv("CRAPSIM_ENGINE", engine)
        results.append(crapsim.simulate_sessions("field 5 martingale", 20_001, rolls=24, seed=1))
    assert results[0] == results[1] and results[0].quantile(0) < -WINDOW / 2


def test_trips_and_the_account_by_bet(monkeypatch):
    trip = {"bankroll": 70, "buy_in": 40, "visits": 3, "rolls": 12, "by_bet": True, "seed": 1}
    results = []
    for engine in "tables", "compiled":
        monkeypatch.setenv("CRAPSIM_ENGINE", engine)
        results.append(crapsim.simulate_trips("pass 5, field 5, place 6 6", 333, **trip))
    assert results[0] == results[1]


def test_best_play():
    assert 0.48 < crapsim.exact.best(20, 40, bets=["pass", "lay 4"]).chance < 0.5


def test_many_parts_over_many_draws_of_dice():
    bets = f"all 1, {MOLLY}, field 5, fire 1, hard 6 1, hop 1-2 1, place 8 6 full-press, lay 4 40"
    assert sessions_differ(bets, sized(1, 4), rolls=700) is None


@pytest.mark.parametrize("stake", [4 * 10**6, 10**11, *sized([], [10**10])])
def test_sums_beyond_32_bits_and_beyond_what_an_entry_holds(stake):
    bets = f"pass {stake}, dont-come {stake}, place 6 {stake}"
    assert sessions_differ(bets, 10, rolls=80) is None
    assert sessions_differ(f"dont-come {stake} odds 1x", 10, rolls=80, bankroll=20 * stake) is None


def test_a_table_that_outgrows_its_memory_is_replaced_in_mid_session(monkeypatch):
    monkeypatch.setattr(tables, "TABLE_BYTES", 1)
    monkeypatch.setattr(packed, "_WHOLE_ROWS", 5)
    monkeypatch.setenv("CRAPSIM_ENGINE", "tables")
    job = SessionsJob([make_setup("pass 5 labouchere, field 5 fibonacci", bankroll=900, rolls=400)])
    assert first_difference(job, 1, 0, 8) is None
    assert job.engines[0].tables.fills > 2 * tables._FILLS_PER_WEIGHING


@pytest.mark.parametrize("others", ["", "come 5, hard 6 1"])
@pytest.mark.parametrize("sessions", [1, 11])
def test_a_session_starts_again_when_a_table_must_track_more(others, sessions, monkeypatch):
    def reads_the_dice_late(p):
        p.keep("pass 5")
        if p.point == 10 and p.shooters > 2 and p.dice == (4, 6):
            p.bet("field", 5)

    monkeypatch.setenv("CRAPSIM_ENGINE", "tables")
    strategy = [reads_the_dice_late, *filter(None, others.split(", "))]
    job = SessionsJob([make_setup(strategy, rolls=300)])
    assert first_difference(job, 1, 0, sessions) is None
    assert "dice" in job.engines[0].tables._table.tracked_fields[0]


def test_threads_move_to_a_new_table_together(monkeypatch):
    options = {"bankroll": 500, "rolls": 100, "seed": 1}
    expected = crapsim.simulate_sessions("pass 5 labouchere", 120, **options, workers=1)
    monkeypatch.setattr(tables, "TABLE_BYTES", 1)
    monkeypatch.setenv("CRAPSIM_ENGINE", "tables")
    assert crapsim.simulate_sessions("pass 5 labouchere", 120, **options, workers=6) == expected


def test_the_solver_keeps_all_the_probability():
    solution = crapsim.exact.sessions(
        "pass 10 odds 2x, place 6 6", bankroll=60, rolls=12, shooters=2
    )
    assert np.isclose(solution.probability.sum() + solution.error_bound, 1, rtol=0, atol=1e-12)
