"""numba's cache on disk. Every kernel uses it in the same way, so a tiny one stands for them."""

import importlib
import sys

import numba
import numpy as np
import pytest

from tests.helpers import finish, start_python

KERNEL = """
from crapsim._base.jit import kernel
from tiny_rules import TIMES

@kernel
def last(numbers):
    return TIMES * numbers[-1]
"""
NUMBERS = np.array([1, 2, 7])


@pytest.fixture
def load(write, tmp_path, monkeypatch):
    """Import the kernel as a new process would, with nothing compiled in memory."""
    write(KERNEL, "tiny.py")
    write("TIMES = 3", "tiny_rules.py")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def load_kernel():
        for name in "tiny", "tiny_rules":
            sys.modules.pop(name, None)
        return importlib.import_module("tiny").last

    return load_kernel


def test_several_processes_fill_a_cold_cache(load, tmp_path):
    code = "import numpy, tiny; print(tiny.last(numpy.arange(8)))"
    env = {"NUMBA_CACHE_DIR": ""}
    processes = [start_python("-c", code, env=env, cwd=tmp_path) for _ in range(2)]
    assert [finish(process) for process in processes] == ["21\n"] * 2
    assert (last := load())(NUMBERS) == 21 and last.stats.cache_hits


@pytest.mark.parametrize("pattern", ["*.nbc", "*.nbi"])
def test_a_damaged_file_is_replaced(load, tmp_path, pattern):
    load()(NUMBERS)
    (file,) = tmp_path.rglob(pattern)
    file.write_bytes(file.read_bytes()[:20])
    assert load()(NUMBERS) == 21 and file.stat().st_size > 20


def test_code_for_other_argument_types_is_not_run(load, tmp_path):
    def play():
        return [load()(NUMBERS.astype(kind)) for kind in ("uint8", "int64")]

    play()
    one, other = tmp_path.rglob("*.nbc")
    one.write_bytes(other.read_bytes())  # as when two processes save at once
    assert play() == [21, 21]


def test_a_change_to_an_imported_constant_is_noticed(load, write):
    assert load()(NUMBERS) == 21
    write("TIMES = 10", "tiny_rules.py")
    assert load()(NUMBERS) == 70


def test_with_no_writable_folder_a_kernel_is_compiled_each_time(load, tmp_path, monkeypatch):
    # Permissions do not bind root, so a file stands wherever a cache folder could go.
    (blocked := tmp_path / "__pycache__").touch()
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(blocked))
    for last in load(), load():
        assert last(NUMBERS) == 21 and not last.stats.cache_hits
