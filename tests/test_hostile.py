import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import crapsim
from crapsim._run import checkpoint
from tests.helpers import ROOT, finish, python, start_python

WINS = "import crapsim; print(crapsim.simulate_three_dice(5000, seed=1).wins)"


def expected_wins():
    return f"{crapsim.simulate_three_dice(5000, seed=1).wins}\n"


def test_concurrent_callers():
    def work(seed):
        sessions = crapsim.simulate_sessions(
            "three-point-molly", 3000, bankroll=90, rolls=20, seed=seed, workers=3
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


def test_an_install_with_no_writable_cache(tmp_path):
    # Permissions do not bind root, so a file stands wherever a cache folder could go.
    shutil.copytree(
        ROOT / "crapsim", tmp_path / "crapsim", ignore=shutil.ignore_patterns("__pycache__")
    )
    blocked = tmp_path / "crapsim" / "_kernels" / "__pycache__"
    blocked.touch()
    env = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    code = f"{WINS}; assert crapsim.__file__.startswith({str(tmp_path)!r})"
    assert python(code, env=env | {"PYTHONPATH": str(tmp_path)}, cwd=tmp_path) == expected_wins()
    assert not list(tmp_path.rglob("*.nbi"))


def test_several_processes_on_a_cold_cache_and_then_a_damaged_one(tmp_path):
    env = {"NUMBA_CACHE_DIR": str(tmp_path)}
    processes = [start_python("-c", WINS, env=env) for _ in range(3)]
    assert [finish(process) for process in processes] == [expected_wins()] * 3
    (data,) = tmp_path.rglob("*.nbc")
    data.write_bytes(data.read_bytes()[:100])
    assert python(WINS, env=env) == expected_wins()


def test_the_kernels_with_bounds_checks(tmp_path):
    env = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    arguments = ["-m", "pytest", "-q", "-n", "0", "-p", "no:cacheprovider", "tests/test_kernels.py"]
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
