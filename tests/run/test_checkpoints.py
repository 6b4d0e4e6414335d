"""What a checkpoint keeps across releases, edits of a strategy, and other processes."""

import dataclasses
import errno
import pickle
import signal
import sys
from functools import partial

import pytest

import crapsim
from crapsim._engine.jobs import SessionsJob
from crapsim._run import checkpoint, resume
from crapsim._strategy.statistics import STATISTICS
from tests.helpers import DATA, finish, start_python
from tests.run.test_long_runs import EAGER, RUNS, STORED_RUNS, saved_trials, wait_until

NEW_IN_FORMAT_2 = ("expected_net", "cost_per_hour")
# New statistics go last, and no stored run has those after the nine of release 1.2.0.
ADDED_SINCE = [key for each in STATISTICS[9:] for key in (each.name, f"mean_{each.name}")]


def as_released(data):
    if isinstance(data, list):
        return list(map(as_released, data))
    if not isinstance(data, dict):
        return data
    return {key: as_released(value) for key, value in data.items() if key not in ADDED_SINCE}


def assert_same_as_released(result, right):
    assert as_released(result.to_dict()) == as_released(right.to_dict())


def as_format_1(data):
    """Blank what format 1 did not record, and the ranking and verdicts that go by it."""
    if isinstance(data, list):
        return list(map(as_format_1, data))
    if not isinstance(data, dict):
        return data
    kept = {k: v for k, v in data.items() if k not in ("ranking", "reliable")}
    return {k: None if k in NEW_IN_FORMAT_2 else as_format_1(v) for k, v in kept.items()}


def assert_released_figures(result, right):
    found, wanted = (as_format_1(as_released(each.to_dict())) for each in (result, right))
    assert found == wanted
    for each in getattr(result, "strategies", [result]):
        assert all(getattr(each, name, None) is None for name in NEW_IN_FORMAT_2)
    assert ("unknown" in str(result)) == (result.to_dict()["kind"] in ("sessions", "compare"))


@pytest.mark.parametrize("kind", RUNS)
def test_checkpoints_of_format_1_open_and_extend(kind, write):
    simulate, stored = STORED_RUNS[kind], DATA / f"checkpoint-1-{kind}.json"
    assert_released_figures(crapsim.load(stored), simulate(20, seed=1))
    path = write(stored.read_bytes())
    assert simulate(50, checkpoint=path) == simulate(50, seed=1)
    assert simulate(70, checkpoint=path) == simulate(70, seed=1)


TRIPS = {"bankroll": 300, "buy_in": 90, "visits": 3, "rolls": 15, "by_bet": True}
RUNS_OF_FORMAT_3 = STORED_RUNS | {
    "trips": partial(crapsim.simulate_trips, "pass 10 odds 2x", **TRIPS),
    "by-roll": partial(crapsim.simulate_rounds, by_roll=True, bias={"srr": 7, "point_only": True}),
}


@pytest.mark.parametrize("kind", RUNS_OF_FORMAT_3)
def test_checkpoints_of_format_3_open_and_extend(kind, write):
    simulate, path = (
        RUNS_OF_FORMAT_3[kind],
        write((DATA / f"checkpoint-3-{kind}.json").read_bytes()),
    )
    assert_same_as_released(crapsim.load(path), simulate(20, seed=1))
    assert simulate(50, checkpoint=path) == simulate(50, seed=1)


def test_a_statistic_that_a_checkpoint_lacks_is_reported_as_not_recorded(tmp_path):
    path, whole = tmp_path / "run", RUNS["sessions"](50, seed=1)
    record = RUNS["sessions"](20, seed=1)._record
    older = {key: x for key, x in record.tally.items() if not key.startswith("drawdown")}
    checkpoint.write(path, dataclasses.replace(record, tally=older), True)
    for result in crapsim.load(path), (extended := RUNS["sessions"](50, checkpoint=path)):
        assert result.mean_drawdown is None and result.to_dict()["mean_drawdown"] is None
        assert "Drawdown was not recorded" in str(result)
        with pytest.raises(ValueError, match="not recorded"):
            result.quantile(0.5, "drawdown")
    assert (extended.mean_net, extended.mean_outlay) == (whole.mean_net, whole.mean_outlay)


STORED = """
STAKES = {{"low": 6, "high": {high}}}
def mine(p):
    "{about}"
    p.bet("place 6", STAKES["high" if p.net > 0 else "low"])
"""


def stored_function(write, high=12, about="More when ahead."):
    return f"{write(STORED.format(high=high, about=about), 'stored.py')}:mine"


@pytest.mark.parametrize("number", [1, 2])
def test_stored_checkpoints_of_a_function_open_and_extend(number, write):
    stored = (DATA / f"checkpoint-{number}-function.json").read_bytes()
    path, options = write(stored), {"rolls": 20, "bankroll": 100}
    with pytest.raises(ValueError, match="plays differently"):
        crapsim.simulate_sessions(stored_function(write, 18), 90, **options, checkpoint=path)
    assert path.read_bytes() == stored
    strategy = stored_function(write, about="Reworded.")
    extended = crapsim.simulate_sessions(strategy, 90, **options, checkpoint=path)
    assert extended == crapsim.simulate_sessions(strategy, 90, **options, seed=1)


def test_a_comparison_of_format_2_opens_and_extends(write):
    path = write((DATA / "checkpoint-2-compare.json").read_bytes())
    options = {"hours": 0.5, "pace": 30, "rolls": None, "bias": {"srr": 6.5}}
    compare = partial(STORED_RUNS["compare"], **options)
    assert_same_as_released(crapsim.load(path), compare(20, seed=1))
    assert compare(50, checkpoint=path) == compare(50, seed=1)


@pytest.mark.parametrize(
    "source",
    [
        "import pandas\nT = pandas.Series([5] * 50 + [{}] + [5] * 50)\nstake = lambda: int(T[50])",
        "class T:\n    def __getitem__(self, key): return {}\nt = T()\nstake = lambda: t[0]",
        "import types\nT = types.SimpleNamespace(stake={})\nstake = lambda: T.stake",
        "get = {{1: {}}}.get\nstake = lambda: get(1)",
        "import os\nos.environ['TEST_STAKE'] = '{}'\nstake = lambda: int(os.environ['TEST_STAKE'])",
    ],
)
def test_a_changed_stake_is_refused_wherever_it_hides(source, write, tmp_path, monkeypatch):
    def run(stake, n):
        text = source.format(stake) + "\ndef mine(p):\n    p.bet('field', stake())"
        strategy = f"{write(text, 's.py')}:mine"
        return crapsim.simulate_sessions(strategy, n, rolls=9, seed=1, checkpoint=tmp_path / "run")

    monkeypatch.setenv("TEST_STAKE", "")
    run(10, 50)
    with pytest.raises(ValueError, match="plays differently"):
        run(15, 50)
    assert run(10, 80).n == 80


@pytest.fixture
def played(monkeypatch):
    """List the ranges of sessions that are played."""
    ranges, run = [], SessionsJob.run

    def noting(self, seed, start, stop, *rest):
        ranges.append(range(start, stop))
        return run(self, seed, start, stop, *rest)

    monkeypatch.setattr(SessionsJob, "run", noting)
    return ranges


def test_saved_sessions_are_played_again_unless_a_digest_shows_no_change(
    write, tmp_path, played, monkeypatch
):
    def sessions_played(strategy, n):
        played.clear()
        crapsim.simulate_sessions(strategy, n, rolls=20, seed=1, checkpoint=tmp_path / "run")
        return sum(map(len, played))

    assert sessions_played(stored_function(write), 3000) == 3000
    assert sessions_played(stored_function(write, about="New."), 3001) == 1
    rare = STORED.format(high=12, about="") + "    if p.net == 700: p.leave()"
    assert sessions_played(f"{write(rare, 'rare.py')}:mine", 3002) == 3002
    monkeypatch.setattr(resume, "_COMPILER", "another Python")
    assert sessions_played(f"{write(rare, 'rare.py')}:mine", 3003) == 3003


LEAVES_A_GAP = """
def mine(p):
    p.memory["seen"] = seen = [*p.memory.get("seen", []), p.roll]
    p.bet("field", {} if len(seen) > 60 else 5)
"""


def test_a_change_in_what_the_program_leaves_out_is_found(write, tmp_path):
    def run(stake):
        strategy = f"{write(LEAVES_A_GAP.format(stake), 's.py')}:mine"
        crapsim.simulate_sessions(strategy, 5, rolls=70, seed=1, checkpoint=tmp_path / "run")

    run(10)
    with pytest.raises(ValueError, match="plays differently"):
        run(15)


def test_a_change_shows_long_before_the_end_of_a_replay(write, tmp_path, played):
    options = {"rolls": 20, "seed": 1, "workers": 1, "checkpoint": tmp_path / "run"}
    crapsim.simulate_sessions(stored_function(write), 10**6, **options)
    played.clear()
    with pytest.raises(ValueError, match="plays differently"):
        crapsim.simulate_sessions(stored_function(write, 18), 10**6, **options)
    assert sum(map(len, played)) < 10**6 / 2


def test_a_replay_shows_progress_and_an_interrupt_leaves_the_file(write, monkeypatch):
    stored, shown = (DATA / "checkpoint-3-sessions.json").read_bytes(), []

    def interrupt(desc, total, **style):
        shown.append((desc, total))
        raise KeyboardInterrupt

    monkeypatch.setattr("tqdm.tqdm", interrupt)
    monkeypatch.setattr("crapsim._run.runner._BAR_DELAY", 0)
    with pytest.raises(KeyboardInterrupt):
        STORED_RUNS["sessions"](50, checkpoint=(path := write(stored)), progress=True)
    assert shown == [("checking the checkpoint", 20)] and path.read_bytes() == stored


def test_a_checkpoint_that_missed_some_of_the_ruined_loads_and_is_not_extended(tmp_path):
    path, options = tmp_path / "run", {"bankroll": 10, "rolls": 1, "seed": 1}
    record = crapsim.simulate_sessions("pass 10", 50, **options)._record
    old = record.tally | {"ruined": 5, "stop_ruin": 5, "stop_rolls": 45}
    checkpoint.write(path, dataclasses.replace(record, tally=old, rules_version=0))
    stored = path.read_bytes()
    with pytest.raises(ValueError, match="did not count every player who lost everything"):
        crapsim.simulate_sessions("pass 10", 90, **options, checkpoint=path)
    assert path.read_bytes() == stored and crapsim.load(path).ruined.value == 0.1


def test_two_runs_cannot_share_a_checkpoint(tmp_path):
    path = tmp_path / "run.json"
    with start_python("-c", EAGER, "-n", "1e14", "--seed", 1, "--checkpoint", path) as process:
        try:
            wait_until(lambda: saved_trials(path) > 0, process)
            process.send_signal(signal.SIGSTOP)
            with pytest.raises(ValueError, match="in use by another run"):
                crapsim.simulate_rounds(10**13, checkpoint=path)
        finally:
            process.kill()
    assert not crapsim.simulate_rounds(saved_trials(path) + 1, checkpoint=path).partial
    assert not list(tmp_path.glob("*.lock"))


def test_nor_can_two_runs_of_one_process(tmp_path):
    with (
        checkpoint.locked(path := tmp_path / "run.json"),
        pytest.raises(ValueError, match="in use"),
    ):
        crapsim.simulate_rounds(5, checkpoint=path)


@pytest.mark.parametrize("error", [errno.ENOSYS, errno.ENOLCK])
def test_a_file_system_with_no_locks(error, tmp_path, monkeypatch):
    def refuses(*_):
        raise OSError(error, "no locks here")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuses)
    path = tmp_path / "run.json"
    (tmp_path / ".run.json.lock").write_text("12345\nanother-host\n")  # left by a crash
    assert crapsim.simulate_rounds(5, checkpoint=path) == crapsim.load(path)
    with checkpoint.locked(path), pytest.raises(ValueError, match="in use"):
        crapsim.simulate_rounds(5, checkpoint=path)


def test_a_checkpoint_makes_no_folder(tmp_path):
    with pytest.raises(ValueError, match="No such file"):
        crapsim.simulate_rounds(5, checkpoint=tmp_path / "missing" / "run.json")


STRATEGY = """
import crapsim
LADDER = {{"low": (5, {stake})}}
def stake(p):{comment}
    return LADDER["low"][bool(p.roll in {{4, 9, "x", "y"}})]
def mine(p):
    p.bet("field", stake(p))
"""


def test_a_checkpoint_knows_its_strategys_code_but_loads_without_it(tmp_path, write, command):
    path, file = tmp_path / "run.json", write(STRATEGY.format(stake=10, comment=""), "s.py")
    arguments = ["sessions", f"{file}:mine", "--rolls", 9, "--checkpoint", path, "--json"]
    finish(start_python("-m", "crapsim", *arguments, "-n", 50))
    write(STRATEGY.format(stake=10, comment="\n    # a remark\n") + "roll = 'unused'", "s.py")
    extended, stored = command(*arguments, "-n", 80).json, path.read_bytes()
    write(STRATEGY.format(stake=15, comment=""), "s.py")
    ran = command(*arguments, "-n", 90)
    assert ran.status == 2 and "code" in ran.err and path.read_bytes() == stored
    file.unlink()
    assert crapsim.load(path).to_dict() == extended
    with pytest.raises(ValueError, match="without its strategy's code"):
        crapsim.load(path).replay(0)


def test_a_checkpoint_knows_a_helper_imported_inside_the_function(tmp_path, write, command):
    write("STAKE = 5", "imported_late.py")
    file = write(
        "def mine(p):\n    import imported_late\n    p.bet('field', imported_late.STAKE)", "s.py"
    )
    arguments = ["sessions", f"{file}:mine", "--rolls", 9, "--checkpoint", tmp_path / "run.json"]
    assert command(*arguments, "-n", 50).status == 0
    write("STAKE = 500", "imported_late.py")
    del sys.modules["imported_late"]
    assert "code" in command(*arguments, "-n", 80).err


def test_results_that_release_1_0_0_pickled_open_and_replay():
    night, hand = pickle.loads((DATA / "results-1.0.0.pickle").read_bytes())
    right = crapsim.compare(["pass 10 martingale", "hammerlock"], 50, rolls=5, seed=1)
    assert_released_figures(night, right)
    assert [each.replay(1) for each in night.strategies] == [x.replay(1) for x in right.strategies]
    assert hand.at_least(9) == crapsim.exact.hand_length().at_least(9)
