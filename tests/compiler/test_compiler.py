"""Machine code against the reference, and what happens where there is none."""

import functools
import itertools
import os
import random
import statistics
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import crapsim
from benchmarks.everyday import EVERYDAY
from benchmarks.styles import STYLES
from crapsim import Bet
from crapsim._api.verify import compiled_difference, first_difference
from crapsim._compiler.frontend.modelled import ROWS
from crapsim._compiler.step import compile_session
from crapsim._engine.jobs import SessionsJob
from crapsim._engine.tables import engine as tables
from crapsim._strategy.catalogue import CATALOGUE
from crapsim._strategy.session import play_session
from crapsim._strategy.setup import make_setup
from crapsim._table.dice.streams import Purpose, Stream, stream_key
from tests.engine.test_properties import sessions
from tests.helpers import sized
from tests.random_functions import random_function, random_table


@pytest.mark.parametrize("name", EVERYDAY | STYLES)
def test_everyday_strategies_compile_and_equal_the_reference(name):
    setup = make_setup((EVERYDAY | STYLES)[name], bankroll=1000, shooters=10)
    n = sized(8, 20)
    difference, played = compiled_difference(setup, 1, n, 16)
    if played < 0.75 * n:  # its money does not fit
        assert difference is None and name == "loaded_table"
        difference, played = compiled_difference(setup, 1, n)
    assert difference is None and played >= 0.75 * n


RANDOM_FUNCTIONS = 40  # which between them draw every row of the front end's list


def is_legal(setup, seed, session):
    try:
        return play_session(setup, setup.rolls(Stream(stream_key(seed, Purpose.SESSIONS), session)))
    except ValueError:
        return False


@pytest.mark.parametrize("seed", range(0, RANDOM_FUNCTIONS, sized(8, 1)))
def test_random_functions_are_played_and_equal_the_reference_on_every_statistic(seed):
    pick = random.Random(seed)
    rows = [row.name for row in ROWS[seed::RANDOM_FUNCTIONS]]
    function, source = random_function(pick, rows)
    setup = make_setup(function, **random_table(pick))
    difference, played = compiled_difference(setup, seed, 8, pick.choice([32, 64]))
    assert difference is None and played, source
    assert played == 8 or played == sum(bool(is_legal(setup, seed, i)) for i in range(8)), source


def test_random_functions_are_played_in_16_bits_too():
    """They use no row of the list, and whole dollars, or their numbers would seldom fit."""
    played = []
    for seed in range(sized(4, 30)):
        function, source = random_function(pick := random.Random(seed), [])
        table = random_table(pick)
        table["rules"]["chip"] = 1
        difference, count = compiled_difference(make_setup(function, **table), seed, 8, 16)
        assert difference is None, source
        played.append(count)
    assert sum(played) >= 8 * len(played) / 2, played


@settings(max_examples=sized(4, 30))
@given(sessions(), st.integers(0, 2**32))
def test_random_lists_equal_the_reference_on_every_statistic(session, seed):
    difference, played = compiled_difference(make_setup(**session), seed, 12, roomy=True)
    assert difference is None and played


def test_one_bet_of_a_list_does_not_come_down_for_another():
    def both(p):
        p.keep("$44 inside except-point, any-craps 2 come-out")
        p.keep("place 9 10 point-on")

    assert compiled_difference(make_setup(both, rolls=60), 1, 30) == (None, 30)


@pytest.mark.parametrize("unit", [1, 2.0])
def test_a_long_ladder_is_one_lookup(unit):
    ladder = [unit * (5 + i * i % 11) for i in range(2000)]
    setup = make_setup(lambda p: p.bet("field", ladder[p.net]), rolls=30)
    assert compiled_difference(setup, 1, 20) == (None, 20)
    assert len(compile_session(setup, 16).program.instructions) < 300


def counts_recent_sevens(p, window):
    recent = p.memory.get("recent", [])
    if p.roll:
        recent = [*recent, p.roll][-window:]
    p.memory["recent"] = recent
    p.bet("field", 5 + recent.count(7))


@pytest.mark.parametrize("window", [1, 5, 40])
def test_the_code_for_a_window_of_rolls_grows_only_as_the_window_does(window):
    setup = make_setup(functools.partial(counts_recent_sevens, window=window), rolls=100)
    assert compiled_difference(setup, 1, 10, roomy=True) == (None, 10)
    assert len(compile_session(setup, 48).program.instructions) < 150 + 20 * window


@pytest.mark.parametrize(
    ("text", "most"),
    [
        ("pass {0} odds 2x", 300),
        ("pass 10 odds {0}", 300),
        ("pass {0}, field {0}, place 5 {0}, place 9 {0}", 400),
        ("${1} across except-point", 400),
    ],
)
def test_a_list_is_compiled_once_for_all_values_of_an_amount(text, most):
    def by_roll(p):
        unit = (1, 2, 3, 5, 8, 13, 21)[(p.roll or 0) % 7]
        p.keep(text.format(5 * unit, 32 * unit))

    setup = make_setup(by_roll, rolls=40, bankroll=900)
    assert compiled_difference(setup, 1, 12) == (None, 12)
    assert len(compile_session(setup, 16).program.instructions) < most


@pytest.mark.parametrize("illegal", [0, -5])
def test_an_illegal_amount_among_few_abandons_its_session(illegal):
    setup = make_setup(lambda p: p.keep(f"field {illegal if p.roll == 6 else 5}"), rolls=6)
    difference, played = compiled_difference(setup, 1, 30)
    assert difference is None and played == sum(bool(is_legal(setup, 1, i)) for i in range(30)) < 30


@pytest.mark.filterwarnings("ignore:.* was read as")
@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("place {0} 30", (4, 6, 9)),
        ("place {0} {0}", (4, 6, 9)),
        ("place 6 {0}", (6, 8, 12)),
        ("hard {0} 5, field {0}", (4, 6, 10)),
        ("come 5 limit {0}", (1, 2, 3)),
        ("${0} no 10", (40, 41, 82)),
        ("${0} inside", (22, 44, 110)),
        ("horn {0}", (4, 8, 12)),
        ("pass 10 odds {0}", (0, 10, 25)),
    ],
)
def test_a_number_in_a_list_means_what_each_of_its_values_would(text, values):
    setup = make_setup(lambda p: p.keep(text.format(values[(p.roll or 0) % 3])), rolls=40)
    assert compiled_difference(setup, 1, 12) == (None, 12)


@pytest.mark.parametrize(
    ("strategy", "limits"),
    [("field 10000 martingale", {"rolls": 40}), ("field 5 labouchere", {"rolls": 300})],
)
def test_abandoned_sessions_go_on_to_roomier_engines(strategy, limits, always_compiled):
    assert first_difference(SessionsJob([make_setup(strategy, **limits)]), 1, 0, 40) is None


def test_an_illegal_bet_names_its_line(always_compiled):
    def raises_a_contract(p):
        p.bet("pass", 10 + 5 * (p.hand_rolls > 25))

    line = raises_a_contract.__code__.co_firstlineno + 1
    with pytest.raises(ValueError, match=rf"test_compiler.py, line {line}\).*only while the point"):
        crapsim.simulate_sessions(raises_a_contract, 5000, shooters=3, seed=1)


def test_money_cannot_overflow_unnoticed(always_compiled):
    def grows(p):
        p.bet("field", 10 ** min(p.rolls, 13))

    with pytest.raises(crapsim.MoneyOverflow):
        crapsim.simulate_sessions(grows, 10, rolls=900, seed=1)


rolls = 0


def counts_in_a_global(p):
    global rolls
    rolls = 0 if p.new_shooter else rolls + 1
    p.keep("pass 10")
    if rolls >= 20:
        p.keep("place 6 30, place 8 30")


class CountsInAnAttribute:
    rolls = 0

    def __call__(self, p):
        self.rolls = 0 if p.new_shooter else self.rolls + 1
        p.bet("field", 5 if self.rolls < 20 else 10)


def flips_a_rare_coin(p):
    import numpy

    p.bet("field", 5 if numpy.random.default_rng().random() < 0.999999 else 10)


@pytest.mark.parametrize("strategy", [counts_in_a_global, CountsInAnAttribute(), flips_a_rare_coin])
@pytest.mark.parametrize(
    "play",
    [
        crapsim.exact.edge,
        functools.partial(crapsim.simulate_sessions, n=100, shooters=3, seed=1),
        functools.partial(crapsim.exact.sessions, rolls=30),
    ],
)
def test_an_impure_function_is_refused_everywhere(strategy, play):
    with pytest.raises(ValueError, match="not a pure function"):
        play(strategy)


def test_values_outside_the_function_are_read_afresh_in_each_run(always_compiled, monkeypatch):
    config = SimpleNamespace(stakes=np.array([5, 10]))

    def reads(p):
        p.bet("field", config.stakes[int(p.net < 0)] * int(os.environ["TIMES"]))

    for times in (1, 2):
        monkeypatch.setenv("TIMES", str(times))
        assert first_difference(SessionsJob([make_setup(reads, rolls=9)]), 1, 0, 30) is None


def takes_odds(p):
    if p.point and p.stake("pass"):
        p.odds("pass", "2x")


def doubles_a_buy(p):
    if p.won("buy 4"):
        p.bet("buy 4", 2 * p.stake("buy 4"))
    elif p.new_shooter:
        p.bet("buy 4", 20)


@pytest.mark.parametrize(
    ("strategy", "hint"),
    [
        (Bet("pass", 10) + takes_odds, "asks about pass.*player.keep"),
        ("hammerlock, pass 10", "both bet pass.*make it one bet"),
        (Bet("place 6", 60) + (lambda p: p.bet("place 6", 60)), "both bet place 6.*table_max"),
        (doubles_a_buy, "bets nothing on buy 4.*player.press"),
    ],
)
def test_a_strategy_that_does_not_do_what_it_seems_to_gets_a_warning(strategy, hint):
    with pytest.warns(UserWarning, match=hint):
        crapsim.simulate_sessions(strategy, 10, rolls=20, seed=1)
    with pytest.warns(UserWarning, match=hint):
        crapsim.replay(strategy, rolls=200, seed=1)


def test_a_sweep_past_100_compares_each_with_the_first():
    strategies = [f"field {stake}" for stake in range(1, 103)]
    sweep = crapsim.compare(strategies, 300, rolls=3, seed=1)
    assert [(pair.a, pair.b) for pair in sweep.differences] == [(0, b) for b in range(1, 102)]
    assert sweep.strategies[101] == crapsim.simulate_sessions("field 102", 300, rolls=3, seed=1)
    assert str(sweep).count("field 1 loses less") == 101
    with pytest.raises(ValueError, match="1,000"):
        crapsim.compare(["field 1"] * 1001, 1, rolls=1)


def test_a_table_has_the_whole_budget_beside_others(monkeypatch):
    monkeypatch.setenv("CRAPSIM_ENGINE", "tables")
    jobs = [SessionsJob([make_setup("three-point-molly", rolls=30)]) for _ in range(3)]
    jobs[0].run(1, 0, 100, keep=False)
    monkeypatch.setattr(tables, "TABLE_BYTES", 2 * jobs[0].engines[0].tables._table.bytes)
    fills = [job.run(1, 0, 100, keep=False) and job.engines[0].tables.fills for job in jobs]
    assert len(set(fills)) == 1


def test_the_solver_takes_few_outcomes_that_are_far_apart():
    solution = crapsim.exact.sessions("twelve 1 full-press", rolls=7)
    stakes = sum(
        sum((31 / 36) ** k * (35 / 36 if k < i else 1) for k in range(i + 1)) for i in range(7)
    )
    assert solution.mean_net == pytest.approx(-5 / 36 * stakes)


@pytest.mark.parametrize("name", CATALOGUE)
def test_the_catalogue(name):
    job = SessionsJob([make_setup(name, bankroll=130, rolls=70, goal=400)])
    assert first_difference(job, 1, 0, 15) is None


FIELD = np.isin(np.arange(13), [2, 3, 4, 9, 10, 11, 12])
TABLES = {"F": FIELD, "H": np.arange(13) > 7, "R": np.arange(13) * 0.145, "I": np.arange(13)}
TABLES |= {"S": np.arange(13, dtype=np.int8) * 9, "T": np.float32(0.01) * np.arange(13, dtype="f4")}


def staking(amount):
    source = f"""
def strategy(p):
    r = p.roll or 0
    h = p.memory["h"] = (*p.memory.get("h", ()), r)[-4:]
    p.bet("field", 5 + abs(int({amount})))
"""
    modules = {"np": np, "itertools": itertools, "statistics": statistics, "Counter": Counter}
    exec(source, names := TABLES | modules)
    return names["strategy"]


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize(
    "amount",
    [
        *("3 if ~F[r] else 0", "F[r] + H[r]", "F[r] is True", "~(p.rolls > I[2])", "S[r] + S[r]"),
        *("100 * round(R[r], 2)", "T[r] * 100", "S[r] + p.rolls % 99"),
    ],
)
def test_numpys_numbers_keep_their_own_arithmetic(amount, always_compiled):
    assert first_difference(SessionsJob([make_setup(staking(amount), rolls=15)]), 1, 0, 25) is None


@pytest.mark.parametrize(
    "amount",
    [
        *("I[r] * R[r] + (7 if F[r] and p.net > S[r] else 0)", "np.clip(p.net * 0.1, -3, 9)"),
        *("sum(a == b for a, b in itertools.pairwise(h))", "10 * statistics.mean(h)"),
        *("Counter(h).most_common(1)[0][0] + Counter(h)[7]", "statistics.fmean(h)"),
    ],
)
def test_common_library_calls_compile(amount):
    assert compiled_difference(make_setup(staking(amount), rolls=25), 1, 20) == (None, 20)


def test_a_division_on_a_path_that_is_not_taken_abandons_nothing():
    def divides(p):
        p.keep("pass 5")
        if p.stake("pass") and p.point:
            p.bet("field", 1 + abs(p.net) // (2 * p.point))

    for strategy in (divides, "pass 5 odds max martingale"):
        setup = make_setup(strategy, bankroll=90, rolls=30, rules={"odds": 10})
        assert compiled_difference(setup, 1, 20) == (None, 20)


@pytest.mark.parametrize("bets", ["place {number} 12", "place 6 {stake}"])
def test_a_remembered_flag_is_not_left_as_wide_as_a_count(bets):
    def switches(p):
        side = p.memory["side"] = 1 if p.won() else p.memory.get("side", 0)
        p.keep(bets.format(number=6 + 2 * side, stake=6 + 6 * side))

    compiled = compile_session(make_setup(switches, rolls=9), 16)
    flags = [x for x in compiled.program.variables if "side" in x.name]
    assert flags and all(x.domain.high == 1 for x in flags) and compiled.is_whole
