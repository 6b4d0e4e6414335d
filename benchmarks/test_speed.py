"""The same work under pytest-benchmark, for tracking changes: ``pytest benchmarks``."""

import pytest

from benchmarks import sessions
from benchmarks.baselines import GAMES, engines, random_bytes, trials_for


def measure(benchmark, group, work, *arguments):
    benchmark.group = group
    return benchmark.pedantic(work, arguments, rounds=3, warmup_rounds=1)


@pytest.mark.parametrize("engine", engines())
@pytest.mark.parametrize("game", GAMES)
def test_games(benchmark, game, engine):
    games, size = engines()[engine]
    if not games:
        pytest.skip("there is no gcc to build the C loop")
    n = benchmark.extra_info["trials"] = trials_for(game, size)
    assert measure(benchmark, f"{game} (engines differ in trials)", games[game], n) > 0


def test_random_bytes(benchmark):
    assert measure(benchmark, "ceiling", random_bytes, 10**10) > 0


@pytest.mark.parametrize("case", sessions.CASES)
def test_sessions(benchmark, case):
    assert measure(benchmark, "sessions", sessions.our_rolls, *sessions.CASES[case]) > 0


def test_crapssim(benchmark):
    assert measure(benchmark, "sessions", sessions.crapssim_rolls, 60) == 60 * 200
