"""Every test runs on an emulated device, and again on a real one if CuPy finds it."""

import json
import math
import re
import sys
import threading
import warnings
import weakref

import numpy as np
import pytest

import crapsim
from benchmarks.everyday import EVERYDAY
from benchmarks.styles import STYLES
from crapsim import Bias
from crapsim._api import verify
from crapsim._engine.gpu import device, sessions, trials
from crapsim._games import gpu as games_gpu
from crapsim._games.gpu import game_on_gpu
from crapsim._games.jobs import RoundsJob
from crapsim._table.dice.streams import BLOCK
from tests.engine import emulated_cupy
from tests.helpers import sized
from tests.run.test_long_runs import RUNS, interrupt_after
from tests.side_bets import MY_TALL, long_hand
from tests.strategy.test_ruin import towards_eight

LONG_HAND = crapsim.SideBet("mine", long_hand)
SET = Bias(srr=7.3, point_only=True)
LOADED = Bias(faces=[1, 2, 0, 1, 1, 3])
NIGHT = {"bankroll": 1000, "shooters": 4}


@pytest.fixture(scope="module", params=["emulated", "hardware"])
def gpu(request):
    device.first_device.cache_clear()
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "emulated":
            to_ptx = device.to_ptx

            def noting(assembly):
                emulated_cupy.SOURCES[ptx := to_ptx(assembly)] = assembly
                assert ".entry kernel" in ptx and ".extern" not in ptx
                assert not re.search(r"\b(mul|add|sub)\.f64", ptx)  # only `.rn` is never fused
                return ptx

            patch.setitem(sys.modules, "cupy", emulated_cupy)
            patch.setattr(device, "to_ptx", noting)
        try:
            device.first_device()
        except ValueError as problem:
            pytest.skip(str(problem))
        yield request.param
    device.first_device.cache_clear()


def assert_same(simulate, *arguments, **options):
    before = len(emulated_cupy.LAUNCHES)
    found, right = (simulate(*arguments, **options, seed=3, workers=w) for w in ("gpu", 1))
    assert found == right and found._record.tally == right._record.tally
    assert len(emulated_cupy.LAUNCHES) > before or sys.modules["cupy"] is not emulated_cupy
    for name, column in (right.trials or {}).items():
        assert np.array_equal(found.trials[name], column), name
        assert found.trials[name].dtype == column.dtype


@pytest.mark.parametrize(
    "options",
    [{}, {"keep": True}, {"by_roll": True}, {"bias": SET, "keep": True}, {"bias": LOADED}],
)
def test_rounds(gpu, options):
    for n in (1, 33, 5 * BLOCK + 77):
        assert_same(crapsim.simulate_rounds, n, **options)


@pytest.mark.parametrize("options", [{}, {"keep": True}, {"bias": LOADED, "keep": True}])
def test_three_dice(gpu, options):
    assert_same(crapsim.simulate_three_dice, BLOCK + 5, **options)


@pytest.mark.parametrize("options", [{}, {"p": "18/38"}, {"bias": SET, "goal": 500, "bet": 5}])
def test_walks(gpu, options):
    assert_same(crapsim.simulate_walks, 700, start=60, keep=True, **options)


@pytest.mark.parametrize(
    "name", ["five_percent", *sized([], ["press_a_unit", "due_number", "kelly"])]
)
def test_functions(gpu, name):
    assert_same(crapsim.simulate_sessions, (EVERYDAY | STYLES)[name], 1500, **NIGHT, keep=True)


@pytest.mark.parametrize(
    ("strategy", "options"),
    [
        (
            sized("all 1, pass 10", "fire 1, all 1, pass 10"),
            {"rolls": 30, "run_out": False, "bias": SET},
        ),
        ("my-tall 2, mine 2", {"rolls": 30, "rules": {"side_bets": [MY_TALL, LONG_HAND]}}),
        ("buy 4 25, hop 2-3 1", {"rolls": 300, "bankroll": 80.1, "rules": {"chip": 0.25}}),
        ("field 50000 martingale", {"rolls": 60}),  # past 32 bits, the histograms' windows and 64
        ("field 5 labouchere", {"rolls": 150, "bankroll": 10**5}),  # past the list's capacity
    ],
)
def test_sessions_that_the_device_abandons_or_resumes(gpu, strategy, options, monkeypatch):
    monkeypatch.setattr(trials, "FIRST_STEPS", 3)
    monkeypatch.setattr(sessions, "FEW_ENOUGH_FOR_THE_CPU", 20)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert_same(crapsim.simulate_sessions, strategy, sized(40, 400), **options, keep=True)


def test_a_comparison(gpu):
    assert_same(crapsim.compare, ["pass 10", "iron-cross", "pass 10"], 3000, **NIGHT, goal=1050)


@pytest.mark.parametrize(
    ("bet", "buy_in"), [("iron-cross", 90), ("field 50000 martingale", 10**12)]
)
def test_trips_and_the_account_by_bet(gpu, bet, buy_in, monkeypatch):
    monkeypatch.setattr(sessions, "FEW_ENOUGH_FOR_THE_CPU", 20)
    options = {"bankroll": buy_in, "buy_in": buy_in, "visits": 3, "rolls": 40, "by_bet": True}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert_same(crapsim.simulate_trips, bet, 300, **options, keep=True)


def test_a_job_is_freed_without_the_collector(gpu):
    job = weakref.ref(game_on_gpu(RoundsJob(), False)[0])
    assert job() is None


def test_a_goal(gpu):
    strategy = sized("pass 50 odds 1x, come 50 limit 1", "pass 50 odds 1x, come 50, dont-come 10")
    assert_same(crapsim.simulate_sessions, strategy, 2000, bankroll=300, goal=350, keep=True)


def test_rare_large_values_do_not_bring_whole_rows_to_the_host(gpu):
    emulated_cupy.FETCHED.clear()
    options = {"rolls": 2, "rules": {"chip": 0.01}}
    assert_same(crapsim.simulate_sessions, "twelve 1 full-press", 10**5, **options)
    assert max(emulated_cupy.FETCHED, default=0) < 10**4


def test_a_variant_says_that_it_plays_on_the_cpu(gpu):
    with pytest.warns(RuntimeWarning, match="usual rules.*runs on the CPU"):
        result = crapsim.simulate_three_dice(99, tries=4, seed=1, workers="gpu")
    assert result == crapsim.simulate_three_dice(99, tries=4, seed=1)


def test_a_launch_of_rounds_allows_for_slow_dice(gpu):
    fair, unfair = (game_on_gpu(RoundsJob(x), False)[0] for x in (None, SET))
    assert unfair.piece < fair.piece / 4
    long_rounds = [[1] * 6] * 5 + [[1] * 5 + [10**4]]
    with pytest.warns(RuntimeWarning, match="rolls on average.*runs on the CPU"):
        crapsim.simulate_rounds(5, bias=Bias(pairs=long_rounds, point_only=True), workers="gpu")


def by_text(player):
    player.bet("field", len(str(player.net * 1.5)))


def by_exp(player):
    player.bet("field", 1 + int(math.exp(min(player.net, 100) / 50)))


@pytest.mark.parametrize(("strategy", "why"), [(by_text, "line"), (by_exp, "uses exp")])
def test_what_the_device_cannot_play_runs_on_the_cpu(gpu, strategy, why):
    options = {"rolls": 5, "seed": 1}
    for simulate, played in (
        (crapsim.simulate_sessions, strategy),
        (crapsim.compare, [strategy, "field 5"]),
    ):
        with pytest.warns(RuntimeWarning, match=f"{why}.*runs on the CPU"):
            assert simulate(played, 300, **options, workers="gpu") == simulate(
                played, 300, **options
            )


def test_an_illegal_bet_names_its_line(gpu):
    def late(player):
        player.bet("pass", 5 + player.rolls // 9)

    with pytest.raises(ValueError, match=r"test_gpu.py, line \d+.*only while the point is off"):
        crapsim.simulate_sessions(late, 50, rolls=30, seed=1, workers="gpu")


@pytest.mark.parametrize("kind", list(RUNS)[:: sized(3, 1)])
def test_a_run_moves_between_gpu_and_cpu_through_a_checkpoint(gpu, kind, tmp_path, monkeypatch):
    simulate = RUNS[kind]
    options = {"precision": 0.03, "seed": 1, "checkpoint": tmp_path / "run"}
    interrupt_after(monkeypatch, 3)
    with pytest.raises(KeyboardInterrupt) as caught:
        simulate(**options, workers="gpu", progress=True)
    assert caught.value.result.partial
    assert simulate(**options) == simulate(precision=0.03, seed=1)
    assert simulate(5000, checkpoint=tmp_path / "run", workers="gpu") == simulate(5000, seed=1)


def test_a_device_that_plays_wrongly_is_caught(gpu, monkeypatch, command):
    wrong = games_gpu.automaton("rounds").copy()
    wrong[0, 100] = wrong[0, 60]
    monkeypatch.setattr(games_gpu, "automaton", lambda kind: wrong)
    with pytest.raises(crapsim.Disagreement, match="the GPU and the CPU differ"):
        crapsim.simulate_rounds(10**4, seed=1, workers="gpu")
    ran = command("walks", "--start", 5, "--workers", "gpu", "--seed", 1)
    assert (ran.status, ran.out) == (1, "") and "GPU" in ran.err


def test_verify_holds_the_device_to_the_cpu(gpu, monkeypatch, command):
    monkeypatch.setattr(verify, "CATALOGUE", ["hammerlock"])
    wanted = "rounds", "walks", "three dice", "hammerlock"
    cases = [(*case, min(trials, sized(5, trials))) for *case, trials in verify._cases()]
    cases = sized([case for case in cases if case[0] in wanted], cases)  # other tests bias the dice
    monkeypatch.setattr(verify, "_cases", lambda: cases)
    monkeypatch.setattr(verify, "_against_chance", lambda *_: iter(()))
    monkeypatch.setattr(verify, "_against_reference", lambda *_: iter(()))
    ran = command("verify", "--workers", "gpu", "--seed", 1, "--json")
    names = {check["name"] for check in json.loads(ran.out)["checks"] if check["passed"]}
    assert ran.status == 0
    assert {f"GPU = CPU: {name}" for name in wanted} <= names


def test_without_cupy_the_error_says_what_to_install(monkeypatch, command):
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.setattr("crapsim._games.gpu.first_device", device.Device)
    ran = command("--workers", "gpu")
    assert ran.status == 2 and "pip install cupy-cuda12x" in ran.err


def test_a_broken_cupy_is_not_called_missing(write, tmp_path, monkeypatch):
    write("import a_library_that_is_missing", "cupy.py")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "cupy", raising=False)
    with pytest.raises(ValueError, match="installed, but.*a_library_that_is_missing"):
        device.Device()


def test_a_player_with_nothing_is_ruined(gpu):
    assert_same(crapsim.simulate_sessions, towards_eight, 300, bankroll=1, goal=8, keep=True)
    assert_same(crapsim.simulate_sessions, "pass 10", 300, bankroll=10, rolls=1, keep=True)


def test_the_callers_thread_keeps_its_own_device(gpu, monkeypatch):
    threads = set()

    def noting(method):
        return lambda *arguments: threads.add(threading.current_thread()) or method(*arguments)

    for name in ("use", "load", "zeros", "send"):
        monkeypatch.setattr(device.Device, name, noting(getattr(device.Device, name)))
    crapsim.simulate_rounds(9, workers="gpu")
    crapsim.simulate_sessions("pass 10", 9, rolls=9, workers="gpu")
    assert threads and threading.current_thread() not in threads
