import concurrent.futures
import json
import random
import signal
import sys
import time
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import crapsim
from crapsim._games.jobs import RoundsJob
from crapsim._run import checkpoint, runner
from crapsim._run.workers import WorkerPool
from tests.helpers import DATA, python, sized, start_python

RUNS = {
    "rounds": crapsim.simulate_rounds,
    "three-dice": crapsim.simulate_three_dice,
    "walks": partial(crapsim.simulate_walks, start=6, goal=20),
    "sessions": partial(crapsim.simulate_sessions, "pass 10, field 5", bankroll=90, rolls=15),
    "compare": partial(crapsim.compare, ["pass 10", "field 5"], bankroll=90, rolls=15),
}
# What the stored checkpoints hold. These strategies take longer to start.
STORED_RUNS = RUNS | {
    "sessions": partial(crapsim.simulate_sessions, "three-point-molly", bankroll=90, rolls=15),
    "compare": partial(crapsim.compare, ["pass 10", "iron-cross"], bankroll=90, rolls=15),
}
each_run = pytest.mark.parametrize("simulate", RUNS.values(), ids=RUNS)


def headlines(result):
    each = getattr(result, "strategies", [result])
    return [getattr(one, "win_rate", None) or one.ahead for one in each]


def interrupt_after(monkeypatch, chunks):
    absorb, seen = runner._Run._absorb, []

    def interrupting(self, chunk, stop):
        if len(seen) == chunks:
            monkeypatch.setattr(runner._Run, "_absorb", absorb)
            signal.raise_signal(signal.SIGINT)
        seen.append(absorb(self, chunk, stop))

    monkeypatch.setattr(runner._Run, "_absorb", interrupting)


@each_run
def test_precision_stops_soon_after_it_is_reached_on_any_threads(simulate):
    result = simulate(precision=0.004, seed=1, workers=1)
    assert result == simulate(precision=0.004, seed=1, workers=4) == simulate(result.n, seed=1)
    assert all(rate.high - rate.low <= 0.008 for rate in headlines(result))
    needed = max(1.96**2 * rate.value * (1 - rate.value) / 0.004**2 for rate in headlines(result))
    assert result.n <= 1.2 * needed


def test_n_caps_a_run_for_precision_and_says_so(command):
    with pytest.warns(RuntimeWarning, match="before precision"):
        assert crapsim.simulate_rounds(500, precision=0.001, seed=1).n == 500
    assert command("--precision", 0.001, "--json").json["n"] > 900_000


@each_run
def test_an_interrupt_carries_the_finished_prefix(simulate, monkeypatch):
    interrupt_after(monkeypatch, 2)
    with pytest.raises(KeyboardInterrupt) as caught:
        simulate(10**7, seed=1, keep=True, workers=2)
    prefix = caught.value.result
    again = simulate(prefix.n, seed=1, keep=True)
    assert prefix.partial and "partial" in str(prefix) and not again.partial
    assert all(np.array_equal(prefix.trials[name], column) for name, column in again.trials.items())
    assert headlines(prefix) == headlines(again)


@each_run
def test_resuming_and_extending_equal_an_undisturbed_run(simulate, tmp_path, monkeypatch):
    path, options = tmp_path / "run.json", {"precision": 0.01}
    interrupt_after(monkeypatch, 3)
    with pytest.raises(KeyboardInterrupt) as caught:
        simulate(**options, checkpoint=path)
    seed = caught.value.result.seed
    assert crapsim.load(path) == caught.value.result
    assert simulate(**options, checkpoint=path) == simulate(**options, seed=seed)
    assert simulate(precision=0.005, checkpoint=path) == simulate(precision=0.005, seed=seed)
    assert simulate(50_001, checkpoint=path) == simulate(50_001, seed=seed) == crapsim.load(path)
    assert simulate(50_001, checkpoint=path) == crapsim.load(path)
    assert [file.name for file in tmp_path.iterdir()] == ["run.json"]


def wait_until(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline and process.poll() is None, process.communicate()
        time.sleep(0.005)


def saved_trials(path):
    return checkpoint.read(path).n if path.exists() else -1


# Saves all the time, so that a kill is likely to land in the middle of a write.
EAGER = "import crapsim._run.checkpoint as c, crapsim._api.cli.main as m\n"
EAGER += "c.SAVE_SECONDS = c.REST = 0; m.console()"


def test_a_run_killed_at_random_moments_loses_nothing(tmp_path):
    path, moments = tmp_path / "run.json", random.Random(1)
    arguments = ["sessions", "iron-cross", "--rolls", 30, "-n", 10**12, "--checkpoint", path]
    for _ in range(sized(2, 4)):
        before = max(saved_trials(path), 0)
        with start_python("-c", EAGER, *arguments) as process:
            try:
                wait_until(lambda before=before: saved_trials(path) > before, process)
                time.sleep(moments.random() / 10)
            finally:
                process.kill()
    saved = crapsim.load(path)
    simulate = partial(crapsim.simulate_sessions, "iron-cross", saved.n + 1000, rolls=30)
    assert saved.partial and simulate(checkpoint=path) == simulate(seed=saved.seed)


@pytest.mark.parametrize(
    ("arguments", "trials"),
    [(["rounds", "-n", "1e14"], 1), (["walks", "--start", "1e11", "-n", "1"], 0)],
)
def test_ctrl_c_prints_the_prefix_and_exits_with_130(tmp_path, arguments, trials):
    path = tmp_path / "run.json"
    with start_python(
        "-c", EAGER, *arguments, "--seed", 1, "--json", "--checkpoint", path
    ) as process:
        try:
            wait_until(lambda: saved_trials(path) >= trials, process)
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, err) == (130, "crapsim: interrupted\n")
    if trials:
        assert json.loads(out) == crapsim.load(path).to_dict() and json.loads(out)["partial"]


def test_a_short_run_extends_to_a_precision(tmp_path):
    crapsim.simulate_rounds(1000, seed=1, checkpoint=tmp_path / "run")
    extended = crapsim.simulate_rounds(precision=0.001, checkpoint=tmp_path / "run")
    assert extended == crapsim.simulate_rounds(precision=0.001, seed=1)


@pytest.mark.parametrize(
    ("change", "hint"),
    [
        ({"seed": 2}, "seed is 1 there and 2 here"),
        ({"rolls": 16}, "rolls is 15 there and 16 here"),
        ({"rules": {"odds": 2}}, "odds"),
        ({"unit": 5}, "unit"),
        ({"n": 10}, "more than n=10"),
        ({"precision": 0.1}, "precision"),
        ({"keep": True}, "keep"),
    ],
)
def test_a_checkpoint_of_other_settings_is_refused_and_untouched(write, change, hint):
    stored = (DATA / "checkpoint-1-sessions.json").read_bytes()
    path = write(stored)
    with pytest.raises(ValueError, match=hint):
        STORED_RUNS["sessions"](**{"n": 50, "checkpoint": path} | change)
    assert path.read_bytes() == stored


@pytest.mark.parametrize(
    ("damage", "hint"),
    [
        (lambda text: "", "damaged"),
        (lambda text: text[:-20], "damaged"),
        (lambda text: text.replace('"n": 20', '"n": 21'), "damaged"),
        (lambda text: text.replace('checkpoint": 1', 'checkpoint": 99'), "upgrade"),
    ],
)
def test_a_damaged_checkpoint_is_refused_and_untouched(write, damage, hint):
    text = damage((DATA / "checkpoint-1-rounds.json").read_text())
    path = write(text)
    with pytest.raises(ValueError, match=hint):
        crapsim.simulate_rounds(50, checkpoint=path)
    assert path.read_text() == text


def test_chunks_in_flight_are_bounded_and_the_executor_stays_open():
    class Counting(ThreadPoolExecutor):
        def submit(self, *arguments):
            self.futures.append(super().submit(*arguments))
            self.most = max(self.most, sum(not future.done() for future in self.futures))
            return self.futures[-1]

    with Counting(2) as pool:
        pool.futures, pool.most = [], 0
        assert crapsim.simulate_rounds(
            precision=1e-4, seed=1, workers=pool
        ) == crapsim.simulate_rounds(precision=1e-4, seed=1)
        assert len(pool.futures) > 50 and pool.most <= 2 * runner.CHUNKS_PER_WORKER
        assert pool.submit(int).result() == 0


def test_tasks_lengthen_on_a_large_cluster():
    executor = Executor()
    executor._max_workers = 1000
    assert WorkerPool(executor, RoundsJob()).chunk_seconds == 10


def test_a_process_pool_gets_functions_from_the_main_module():
    code = """
import concurrent.futures, multiprocessing, crapsim
stake = 5
def mine(p):
    p.bet("field", stake)
with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
    results = [crapsim.simulate_sessions(mine, 900, rolls=9, seed=1, workers=w) for w in (pool, 1)]
print(results[0] == results[1])
"""
    assert python(code) == "True\n"


FORKS_WHILE_COMPILING = """
import concurrent.futures, multiprocessing, threading
import crapsim, llvmlite.binding as llvm
from numba.core.compiler_lock import global_compiler_lock

holds, forks = threading.Event(), threading.Event()
def compiles():
    with global_compiler_lock, llvm.ffi.lib._lock:
        holds.set()
        forks.wait()
right = crapsim.simulate_rounds(99, seed=1)
threading.Thread(target=compiles).start()
holds.wait()
with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
    threading.Timer(1, forks.set).start()
    assert crapsim.simulate_three_dice(99, workers=pool).n == 99
    assert crapsim.simulate_sessions("pass 10", 99, rolls=9, workers=pool).n == 99
"""


@pytest.mark.skipif(sys.platform != "linux", reason="pools fork on Linux alone")
def test_a_pool_may_fork_while_another_thread_compiles():
    assert not python(FORKS_WHILE_COMPILING)


def test_a_closed_process_pool_is_one_clear_error():
    (pool := concurrent.futures.ProcessPoolExecutor(1)).shutdown()
    with pytest.raises(crapsim.ClusterError, match="closed"):
        crapsim.simulate_rounds(99, workers=pool)


def test_a_pool_of_interpreters_is_refused(monkeypatch):
    kind = type("Pool", (concurrent.futures.ThreadPoolExecutor,), {})
    monkeypatch.setattr(concurrent.futures, "InterpreterPoolExecutor", kind, raising=False)
    with kind(1) as pool, pytest.raises(TypeError, match="InterpreterPoolExecutor"):
        crapsim.simulate_rounds(99, workers=pool)
