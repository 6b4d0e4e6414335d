"""A real Dask scheduler and worker processes, on loopback."""

import json
import logging
import os
import signal
import socket
import sys
from types import SimpleNamespace

import pytest
from distributed import Client, LocalCluster

import crapsim
from crapsim._games.jobs import RoundsJob
from crapsim._run import runner, workers
from crapsim._table.dice import streams
from tests.helpers import start_python
from tests.run.test_long_runs import EAGER, saved_trials, wait_until


@pytest.fixture(scope="module")
def client():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "silence_logs": logging.CRITICAL,
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_a_cluster_gives_the_local_answer(client, tmp_path, command):
    options = {"bankroll": 100, "rolls": 20, "seed": 1}
    local = crapsim.compare(["iron-cross", "pass 10"], 30_000, **options)
    remote = crapsim.compare(
        ["iron-cross", "pass 10"],
        30_000,
        **options,
        workers=client,
        checkpoint=tmp_path / "run",
        progress=True,
    )
    assert remote == local == crapsim.load(tmp_path / "run")
    ran = command(
        "--precision", 0.01, "--seed", 1, "--scheduler", client.scheduler.address, "--json"
    )
    assert ran.json == crapsim.simulate_rounds(precision=0.01, seed=1).to_dict()


def test_trips_with_their_account_run_on_a_cluster(client):
    trip = {"bankroll": 90, "buy_in": 50, "visits": 3, "rolls": 9, "by_bet": True, "seed": 1}
    remote, local = (
        crapsim.simulate_trips("field 9", 9000, **trip, workers=x) for x in (client, 1)
    )
    assert remote == local


def test_a_cluster_tunes_as_threads_do(client):
    options = {"bankroll": 100, "rolls": 9, "rank_by": lambda net: net > 5, "seed": 1}
    remote, local = (
        crapsim.tune("field {a}", {"a": range(5, 45)}, 400, **options, workers=x)
        for x in (client, 1)
    )
    assert remote == local


def test_a_file_and_its_helpers_reach_the_workers_which_tabulate_once(client, write, tmp_path):
    write("def stake():\n    return 5\n", "helper_beside.py")
    log = tmp_path / "log"
    code = f"""
import os, helper_beside
def mine(p):
    with open({str(log)!r}, "a") as file:
        print(os.getpid(), file=file)
    p.bet("field", helper_beside.stake())
"""
    strategy = f"{write(code, 'mine.py')}:mine"
    local = crapsim.simulate_sessions(strategy, 400_000, rolls=20, seed=1, workers=1)
    calls = len(log.read_text().split())
    log.unlink()
    assert crapsim.simulate_sessions(strategy, 400_000, rolls=20, seed=1, workers=client) == local
    callers = log.read_text().split()
    assert set(callers) - {str(os.getpid())} and len(callers) < 2.2 * calls


def test_a_side_bets_rule_reaches_the_workers(client, write, command):
    write("PAY = 4\n", "pays_beside.py")
    code = "import pays_beside\nred = lambda roll: pays_beside.PAY if roll.total == 7 else -1"
    run = "sessions", "red 1", "--side-bet", f"{write(code, 'bets.py')}:red", "--rolls", 9
    run += "-n", 30_000, "--seed", 1, "--json"
    assert command(*run, "--scheduler", client.scheduler.address).json == command(*run).json


def test_a_strategys_error_comes_back_from_a_worker(client):
    with pytest.raises(ValueError, match="only while a point is on"):
        crapsim.simulate_sessions(lambda p: p.bet("come", 5), 10, rolls=5, workers=client)


def test_a_worker_with_another_stream_format_or_python_is_an_error(client, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(streams, "STREAM_FORMAT", 99)
        with pytest.raises(ValueError, match="stream format 99"):
            crapsim.simulate_rounds(10, workers=client)
    other = SimpleNamespace(version_info=SimpleNamespace(major=3, minor=0), modules=sys.modules)
    monkeypatch.setattr(workers, "sys", other)
    with pytest.raises(ValueError, match="Python 3.0; install the same"):
        crapsim.simulate_sessions(lambda p: p.bet("field", 5), 10, rolls=5, workers=client)
    assert crapsim.simulate_rounds(10, workers=client).n == 10  # it sends no function


def test_a_clients_executor_is_sized_as_its_cluster(client, monkeypatch):
    monkeypatch.setattr(workers, "usable_cores", lambda: 99)
    assert workers.WorkerPool(client.get_executor(), RoundsJob()).size == 2
    remote = crapsim.simulate_rounds(999, seed=1, workers=client.get_executor())
    assert remote == crapsim.simulate_rounds(999, seed=1)


def test_a_cluster_that_closes_gives_one_message_and_the_finished_trials(tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": False}
    path = tmp_path / "run"
    with LocalCluster(n_workers=1, protocol="tcp", **options) as cluster:
        arguments = ["-n", "1e14", "--seed", 1, "--json", "--checkpoint", path]
        process = start_python("-c", EAGER, *arguments, "--scheduler", cluster.scheduler_address)
        wait_until(lambda: saved_trials(path) > 0, process)
    out, err = process.communicate(timeout=100)
    assert process.returncode == 1 and json.loads(out) == crapsim.load(path).to_dict()
    assert err.count("\n") == 1 and "closed before the run had finished" in err


def test_losing_a_worker_changes_nothing(client, monkeypatch):
    local = crapsim.simulate_rounds(10**9, seed=1)
    victims, absorb = list(client.run(os.getpid).values())[:1], runner._Run._absorb

    def killing(self, chunk, stop):
        if victims and self.record.n:
            os.kill(victims.pop(), signal.SIGKILL)
        absorb(self, chunk, stop)

    monkeypatch.setattr(runner._Run, "_absorb", killing)
    assert crapsim.simulate_rounds(10**9, seed=1, workers=client) == local and not victims


def test_no_scheduler_or_no_dask_is_one_message(command, monkeypatch):
    monkeypatch.setattr("crapsim._api.cli.simulate._CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:  # bound, and not listening
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        ran = command("--scheduler", address)
        assert ran.status == 2 and "cannot reach" in ran.err
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "[cluster]" in command("--scheduler", address).err
