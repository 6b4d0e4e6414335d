import errno
import json
import os
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

import crapsim
from crapsim._run import checkpoint, machine
from tests.helpers import ROOT, finish, python, sized, start_python


def test_concurrent_callers():
    def work(seed):
        sessions = crapsim.simulate_sessions(
            "pass 10 odds 2x, place 6 6 press", 3000, bankroll=90, rolls=20, seed=seed, workers=3
        )
        return (
            sessions,
            crapsim.simulate_rounds(10**7, seed=seed),
            crapsim.exact.sessions("inside", rolls=seed + 1),
        )

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(6))) == list(map(work, range(6)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_after_use():
    code = """
import os, crapsim
def work():
    rounds = crapsim.simulate_rounds(10**7, seed=1, workers=2)
    return rounds, crapsim.simulate_sessions("inside", 999, rolls=9, seed=1)
before = work()
if not os.fork():
    os._exit(0 if work() == before else 1)
print(os.wait()[1], work() == before)
"""
    assert python(code) == "0 True\n"


def test_without_numbas_jit_the_solvers_take_the_slow_road():
    code = "import crapsim; print(crapsim.exact.sessions('pass 5', rolls=3).mean_net)"
    found = float(python(code, env={"NUMBA_DISABLE_JIT": "1"}))
    assert found == pytest.approx(crapsim.exact.sessions("pass 5", rolls=3).mean_net, abs=1e-12)


def test_without_numbas_jit_the_games_take_the_slow_road():
    results = """(
        crapsim.simulate_rounds(99, by_roll=True, seed=1),
        crapsim.simulate_walks(9, start=3, seed=1),
        crapsim.simulate_three_dice(99, seed=1),
        crapsim.roll(99, bias={"srr": 7, "point_only": True}, seed=1).tolist(),
        crapsim.resolve_walks(crapsim.roll(999, seed=1), start=3),
        crapsim.resolve_three_dice(crapsim.roll(99, dice=3, seed=1), 4),
    )"""
    printed = python(f"import crapsim; print({results})", env={"NUMBA_DISABLE_JIT": "1"})
    assert printed == f"{eval(results)}\n"


def test_ctrl_c_during_the_first_imports():
    code = """
import os, signal, sys
class Interrupts:
    def find_spec(self, name, *_):
        if name == "numpy":
            signal.raise_signal(signal.SIGINT)
sys.meta_path.insert(0, Interrupts())
from crapsim.__main__ import main
main()
"""
    process = start_python("-c", code)
    assert process.communicate(timeout=100) == ("", "crapsim: interrupted\n")
    assert process.returncode == 130


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/a/b", {"a/cpu.max": "50000 100000", "a/b/cpu.max": "max 1", "a/memory.max": "99000"}),
        (
            "4:cpu,cpuacct:/job\n3:memory:/job",
            {
                "cpu,cpuacct/job/cpu.cfs_quota_us": "100000",
                "cpu,cpuacct/job/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "99000",
            },
        ),
    ],
)
def test_the_limits_of_nested_and_old_control_groups(own, files, write, tmp_path, monkeypatch):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write(text, name)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_CGROUPS", write(own))
    assert (machine.usable_cores(), machine.usable_memory()) == (1, 99000)


def test_files_that_would_take_gigabytes_are_refused_before_they_are_parsed(write, monkeypatch):
    monkeypatch.setattr(json, "loads", pytest.fail)
    monkeypatch.setattr(tomllib, "loads", pytest.fail)
    with pytest.raises(ValueError, match="dots"):
        crapsim.exact.edge("pass 5", rules=write("a." * 20_000 + "a = 1"))
    with pytest.raises(ValueError, match="damaged"):
        crapsim.load(write('{"crapsim_checkpoint": [' + "[]," * 3_000_000))


def test_numbas_kernels_with_bounds_checks(tmp_path):
    # Unoptimised code keeps every check, and compiles sooner.
    env = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0", "NUMBA_CACHE_DIR": str(tmp_path)}
    # The other tests of the games reach the same places in the same kernels.
    games = sized("job2 or (test_walks and not other)", "test_kernels and games")
    chosen = f"best_play or the_solver or ({games}) and not pauses"
    files = "tests/engine/test_kernels.py", "tests/games/test_kernels.py"
    arguments = "-m", "pytest", "-q", "-n0", "-pno:cacheprovider", *files, "-k", chosen
    assert " passed" in finish(start_python(*arguments, env=env, cwd=ROOT))


@pytest.mark.parametrize("flag", ["--csv", "--plot", "--checkpoint"])
def test_a_missing_folder_is_found_before_the_run(command, tmp_path, flag):
    ran = command("walks", "--start", "1e11", "-n", 1, flag, tmp_path / "missing" / "file.png")
    assert (ran.status, ran.out) == (2, "") and "No such file" in ran.err


def full_disk(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize("flag", ["--csv", "--plot"])
def test_a_full_disk_costs_neither_the_result_nor_the_old_file(command, write, monkeypatch, flag):
    path = write("old", "file.png")
    monkeypatch.setattr(os, "fsync", full_disk)
    ran = command("-n", 50, "--seed", 1, flag, path)
    assert ran.status == 2 and "Total wins" in ran.out and "No space left" in ran.err
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_a_disk_that_fills_during_a_run_costs_only_the_checkpoint(tmp_path, monkeypatch):
    def works_once(descriptor):
        monkeypatch.setattr(os, "fsync", full_disk)

    monkeypatch.setattr(os, "fsync", works_once)
    monkeypatch.setattr(checkpoint, "SAVE_SECONDS", 0)
    monkeypatch.setattr(checkpoint, "REST", 0)
    with pytest.warns(RuntimeWarning, match="No space left") as warned:
        result = crapsim.simulate_rounds(10**7, seed=1, checkpoint=tmp_path / "run")
    assert len(warned) == 1 and result == crapsim.simulate_rounds(10**7, seed=1)
    assert checkpoint.read(tmp_path / "run").seed == 1
