"""Which engine plays, and the checks that stand between machine code and a result."""

import collections
import dataclasses
import enum
import functools
import inspect
import math
import re
import time
from concurrent.futures import CancelledError
from threading import Event

import numpy as np
import pytest

import crapsim
from benchmarks import faults
from benchmarks.everyday import EVERYDAY
from benchmarks.strategies import not_compiled
from benchmarks.styles import STYLES
from crapsim._api.verify import compiled_difference, first_difference
from crapsim._compiler.frontend import bytecode
from crapsim._compiler.frontend.values import NotCompilable
from crapsim._compiler.ir.ops import Op
from crapsim._compiler.step import compile_session
from crapsim._engine import play
from crapsim._engine.compiled import engine as compiled, variants
from crapsim._engine.jobs import SessionsJob
from crapsim._engine.tables import engine as tables
from crapsim._results import ledger
from crapsim._strategy.setup import make_setup
from crapsim._strategy.statistics import NET
from tests import pitfalls
from tests.helpers import MOLLY, sized

NIGHT = {"bankroll": 1000, "shooters": 10, "seed": 1}
PITFALLS = dict(inspect.getmembers(pitfalls, inspect.isfunction))
del PITFALLS["NamedTuple"]


@pytest.fixture
def played(monkeypatch):
    """By engine, the sessions that it has finished in batches of a run."""
    record = collections.defaultdict(set)

    def note(cls, method, skipped):
        def noting(engine, *arguments, **account):
            left = method_itself(engine, *arguments, **account)
            _, first, offsets, _, *more = arguments[skipped:]
            if len(more) < 2:  # a trial and a spot check have a limit too
                is_code = hasattr(engine, "step")
                name = (engine.step.bits, engine.step.program.digest) if is_code else "tables"
                record[name].update((first + np.delete(offsets, left)).tolist())
            return left

        method_itself = getattr(cls, method)
        monkeypatch.setattr(cls, method, noting)

    note(tables.TableEngine, "play", 0)
    note(compiled.CompiledEngine, "play", 0)
    note(compiled.CompiledEngine, "add_to", 1)
    return record


@pytest.mark.parametrize("name", PITFALLS)
def test_the_pitfalls(name, always_compiled):
    setup = make_setup(PITFALLS[name], rolls=40, bankroll=5000)
    if name == "list_changed_in_its_loop":
        with pytest.raises(ValueError, match=r"pitfalls.py, line \d+"):
            SessionsJob([setup]).run(1, 0, 1, keep=False)
    else:
        assert compiled_difference(setup, 1, 12) == (None, 12)


def test_every_engine_gives_the_same_result_and_plays_alone(played, monkeypatch):
    results = []
    for name, engines in {"auto": 1, "compiled": 1, "tables": 1, "reference": 0}.items():
        monkeypatch.setenv("CRAPSIM_ENGINE", name)
        played.clear()
        results.append(crapsim.simulate_sessions("iron-cross", 40, **NIGHT))
        assert len(played) == engines and ("tables" in played) == (name in ("auto", "tables"))
    assert all(each.to_dict() == results[0].to_dict() for each in results)


@pytest.mark.parametrize("arguments", [["edge"], ["sessions", "pass 10", "--rolls", 5]])
def test_an_unknown_engine_is_bad_input(arguments, command, monkeypatch):
    monkeypatch.setenv("CRAPSIM_ENGINE", "fast")
    ran = command(*arguments)
    assert ran.status == 2 and "CRAPSIM_ENGINE must be one of auto, compiled" in ran.err
    with pytest.raises(ValueError, match="CRAPSIM_ENGINE"):
        crapsim.simulate_sessions("pass 10", 1, rolls=1)


@pytest.mark.parametrize(
    ("strategy", "n", "engines"),
    [(MOLLY, 300, 1), (EVERYDAY["five_percent"], 20_000, 1), ("field 5 labouchere", 150_000, 2)],
)
def test_a_run_takes_one_path_whatever_the_clock_and_the_threads(
    strategy, n, engines, played, monkeypatch
):
    paths = []
    for workers, speed in (1, 1), (3, 20):
        monkeypatch.setattr("crapsim._run.job.perf_counter", lambda k=speed: k * time.monotonic())
        played.clear()
        crapsim.simulate_sessions(strategy, n, **NIGHT, workers=workers)
        paths.append(dict(played))
    assert paths[0] == paths[1] and len(paths[0]) >= engines
    assert ("tables" in paths[0] and len(paths[0]) == 1) == (strategy == MOLLY)


def test_a_function_whose_states_soon_recur_is_not_translated_for_a_small_run(monkeypatch):
    monkeypatch.setattr(variants, "compile_session", lambda *_: pytest.fail("it was translated"))
    assert crapsim.simulate_sessions(STYLES["fills_the_gaps"], 20_000, **NIGHT).n == 20_000


@pytest.mark.parametrize(("name", "is_on_tables"), [("ladder", True), ("kelly", False)])
def test_long_code_gives_way_only_to_tables_that_have_shortcuts(
    name, is_on_tables, played, monkeypatch
):
    for constant in "SHORT_RUN", "_LONG_CODE", "_CODE_PER_PART":
        monkeypatch.setattr(play, constant, 0)
    crapsim.simulate_sessions(STYLES[name], 5000, **NIGHT)
    assert (len(played["tables"]) == 5000) == is_on_tables


def test_a_slow_function_is_named_with_its_line_and_a_remedy(monkeypatch):
    monkeypatch.setattr(play, "_SLOW_ENTRIES", 2000)
    with pytest.warns(RuntimeWarning, match="strategy not_compiled") as warned:
        result = crapsim.simulate_sessions(not_compiled, 100, rolls=9, seed=1, keep=True)
    assert re.search(r"strategies.py, line \d+\).*remember numbers", str(warned[0].message))
    assert result.trials.net[39] == result.replay(39).net


def test_sessions_that_the_code_leaves_are_blamed_on_their_line(monkeypatch):
    def long_history(p):
        history = p.memory["history"] = [*p.memory.get("history", ()), p.roll]
        p.bet("field", 5 + (history[0] is None))

    monkeypatch.setattr(play, "_SLOW_ENTRIES", 2000)
    with pytest.warns(RuntimeWarning, match="a list in memory can grow long; keep it to 48"):
        crapsim.simulate_sessions(long_history, 40, rolls=55, seed=1)


def test_a_generous_roll_limit_does_not_hide_a_slow_function(monkeypatch):
    monkeypatch.setattr(play, "_SLOW_ENTRIES", 500)
    with pytest.warns(RuntimeWarning, match="runs slowly"):
        crapsim.simulate_sessions(not_compiled, 20, rolls=10**8, bankroll=25, goal=50, seed=1)


def test_the_entries_of_the_trial_do_not_make_a_run_slow(monkeypatch):
    monkeypatch.setattr(play, "_SLOW_ENTRIES", 500)
    assert crapsim.simulate_sessions(EVERYDAY["five_percent"], 5000, **NIGHT).n == 5000


def test_a_function_that_does_not_compile_and_repeats_itself_gets_no_warning():
    def by_hash(p):
        p.bet("field", 5 + hash(p.point or 0))

    assert crapsim.simulate_sessions(by_hash, 10**6, rolls=20, seed=1).n == 10**6


def with_a_wrong_stake(*arguments):
    made = compile_session(*arguments)
    steps = [
        step._replace(value=25) if step.op is Op.CONST and step.value == 23 else step
        for step in made.program.instructions
    ]
    program = dataclasses.replace(made.program, instructions=tuple(steps))
    return dataclasses.replace(made, program=program)


def more_in_a_long_hand(p):
    p.bet("field", 23 if p.hand_rolls > 45 else 5 + p.net % 2)  # in 1 session of 200


def test_code_that_fails_its_check_is_not_used(played, monkeypatch, command):
    monkeypatch.setattr(variants, "compile_session", with_a_wrong_stake)
    monkeypatch.setattr(play, "SHORT_RUN", 0)
    with pytest.warns(RuntimeWarning, match="failed its check.*after the rolls"):
        result = crapsim.simulate_sessions(more_in_a_long_hand, 30, **NIGHT)
    assert set(played) == {"tables"}
    monkeypatch.setenv("CRAPSIM_ENGINE", "reference")
    assert result == crapsim.simulate_sessions(more_in_a_long_hand, 30, **NIGHT)
    monkeypatch.setenv("CRAPSIM_ENGINE", "compiled")
    with pytest.raises(crapsim.Disagreement, match="after the rolls"):
        crapsim.simulate_sessions(more_in_a_long_hand, 30, **NIGHT)


def test_a_fault_in_the_compiler_costs_only_speed(monkeypatch):
    monkeypatch.setattr(variants, "compile_session", lambda *_: 1 / 0)
    monkeypatch.setattr(play, "SHORT_RUN", 0)
    assert first_difference(SessionsJob([make_setup("pass 5 paroli", rolls=9)]), 1, 0, 9) is None


def test_a_python_that_is_newer_than_the_compiler_is_refused(monkeypatch):
    monkeypatch.setattr(bytecode, "NEWEST_PYTHON", (3, 10))
    with pytest.raises(NotCompilable, match="newer than the compiler"):
        compile_session(make_setup(lambda p: p.bet("field", 13), rolls=1), 16)


def test_the_check_catches_99_in_100_planted_faults():
    names = list(faults.STRATEGIES)[:: sized(9, 1)]
    planted = [x for name in names for x in faults.planted(name, sized(5, 20), seed=1)]
    assert {fault.kind for fault in planted} == {"operation", "constant", "operand"}
    missed = [fault for fault in planted if not fault.caught]
    assert len(missed) <= len(planted) / 100, missed


@pytest.mark.parametrize(
    ("engine", "is_faulty"),
    [
        (compiled.CompiledEngine, lambda code, session: session >= 15_000),
        (compiled.CompiledEngine, lambda code, session: code.step.bits == 64),
        (tables.TableEngine, lambda code, session: session >= 0),
    ],
    ids=["late in the run", "in a later variant", "in the tables"],
)
def test_the_spot_check_sees_each_engine_all_through_the_run(engine, is_faulty, monkeypatch):
    right = engine.play

    def wrong(self, key, first, offsets, check, totals, *rest, **account):
        left = right(self, key, first, offsets, check, totals, *rest, **account)
        totals[NET] += 100 * is_faulty(self, first + offsets)
        return left

    monkeypatch.setattr(engine, "play", wrong)
    monkeypatch.setenv("CRAPSIM_ENGINE", "tables" if engine is tables.TableEngine else "compiled")
    with pytest.raises(crapsim.Disagreement, match="in the engine and .* in the reference"):
        crapsim.simulate_sessions("field 1000 martingale", 20_000, rolls=20, seed=1)


def test_compiling_stops_when_the_run_is_cancelled(always_compiled):
    def endless(p):
        while True:
            pass

    cancel, calls = Event(), iter(range(3))
    cancel.is_set = lambda: next(calls, None) is None
    job = SessionsJob([make_setup(endless, rolls=5)])
    with pytest.raises(CancelledError):
        job.run(1, 0, 1, False, cancel)


@pytest.mark.parametrize("other", [math.nan, math.inf, 0, 1e15, np.float64("nan"), np.int64(0)])
def test_money_compares_as_a_number_does(other):
    def compares(p):
        a, b = p.net, +p.net
        assert (a < other, a <= other, a > other, a >= other, a == other, a != other) == (
            (b < other, b <= other, b > other, b >= other, b == other, b != other)
        )
        p.bet("field", 5)

    assert crapsim.replay(compares, dice=[7, 4, 4, 7]).total_rolls == 4


@pytest.mark.parametrize(
    "strategy",
    [
        lambda p: p.bet("field", 5 if type(p.hand_rolls) is int else 9),
        lambda p: (
            p.bet("field", 5 + (True in [key is True for key in p.memory])),
            p.memory.clear(),
            p.memory.update({True if p.roll == 7 else 1: 0}),
        )[0],
    ],
)
def test_the_tables_keep_the_types_that_a_function_can_tell_apart(strategy, monkeypatch):
    monkeypatch.setenv("CRAPSIM_ENGINE", "tables")
    assert first_difference(SessionsJob([make_setup(strategy, rolls=20)]), 1, 0, 20) is None


class Sides(enum.Flag):
    DO, DONT, FIELD = 1, 2, 4


class Ladder:
    @functools.cached_property
    def rungs(self):
        return [5, 10]

    def __call__(self, p):
        p.bet("field", self.rungs[p.net < 0])


def by_flags(p):
    p.bet("field", 5 + (~Sides((p.roll or 0) % 8) | Sides.DO).value)


def by_default(table):
    return lambda p: p.bet("field", 5 + table[p.point][p.roll])


def by_array(table):
    return lambda p: p.bet("field", 5 if np.isnan(table[p.roll or 0]) else 10)


def nested_defaults():
    return collections.defaultdict(lambda: collections.defaultdict(int, {7: 3}))


@pytest.mark.parametrize(
    "make",
    [
        Ladder,
        lambda: by_flags,
        lambda: by_default(nested_defaults()),
        lambda: by_array(np.array([np.nan, 1] * 7)),
    ],
    ids=["cached_property", "Flag", "defaultdict", "NaN"],
)
def test_what_python_caches_does_not_make_a_function_impure(make):
    result = crapsim.simulate_sessions(make(), 300, rolls=20, seed=1, keep=True)
    assert result.trials.net[299] == result.replay(299).net
    assert crapsim.exact.sessions(make(), rolls=3).mean_net < 0


class Grows(Ladder):
    def __call__(self, p):
        self.rungs.append(5)


def counting_in(table):
    def counts(p):
        table[p.point][p.roll] += 1

    return counts


@pytest.mark.parametrize("make", [Grows, lambda: counting_in(nested_defaults())])
def test_changing_what_python_caches_does(make):
    with pytest.raises(ValueError, match="changed a value outside itself"):
        crapsim.simulate_sessions(make(), 10, rolls=20, seed=1)


@pytest.mark.parametrize(
    "options",
    [
        {"rolls": 3_000_000},
        {"shooters": 10**6, "bankroll": 10**9},
        {"dice": np.full(3_000_000, 7), "rolls": 10**7},
    ],
)
def test_a_ledger_that_would_be_too_long_is_refused_early(options, monkeypatch):
    lines, play_session = [], ledger.play_session
    monkeypatch.setattr(
        ledger,
        "play_session",
        lambda setup, dice, write, watch: play_session(
            setup, dice, lambda x: lines.append(write(x))
        ),
    )
    with pytest.raises(ValueError, match="a ledger may have 2,000,000 rolls"):
        crapsim.replay("pass 10", **options, **({} if "dice" in options else {"seed": 1}))
    assert len(lines) <= 5000


def test_a_ledger_with_a_distant_limit_is_played_if_it_ends_in_time():
    played = crapsim.replay("any-seven 5", rolls=3_000_000, bankroll=6000, seed=1)
    assert played.stop == "ruin" and played.total_rolls > 5000
