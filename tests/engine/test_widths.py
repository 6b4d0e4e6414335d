"""Machine code in each width of word and of vector, and at the edges of 16 bits."""

import llvmlite.binding as llvm
import numpy as np
import pytest
from hypothesis import assume, given, settings, strategies as st

import crapsim
from crapsim._api.verify import compiled_difference
from crapsim._compiler.codegen import cpu
from crapsim._compiler.ir import fit
from crapsim._compiler.step import compile_session
from crapsim._engine import play
from crapsim._engine.compiled.check import check_code
from crapsim._engine.compiled.engine import CompiledEngine
from crapsim._engine.jobs import SessionsJob
from crapsim._strategy.setup import make_setup
from crapsim._table.dice.sampler import make_sampler
from tests.engine.test_properties import sessions
from tests.helpers import MOLLY, PROCESSORS, sized, use_processor
from tests.known_answers import known_answers
from tests.table.test_dice import PINNED

pytestmark = pytest.mark.filterwarnings("ignore:No session of|.* was read as")
EDGES = st.builds(lambda bits, more: 2**bits + more, st.integers(8, 16), st.integers(-3, 2))


def code_for(setup, bits):
    return CompiledEngine(compile_session(setup, 16), bits, make_sampler(setup.dice))


def difference_on(processor, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        use_processor(processor, patch)
        return compiled_difference(*arguments)


def test_a_processor_is_known_by_its_name_or_by_its_features(monkeypatch):
    if not llvm.get_process_triple().startswith("x86_64"):
        pytest.skip("these processors are x86")
    kinds = {
        ("generic", ""): (256, False, False),
        ("haswell", ""): (256, True, False),
        ("skylake-avx512", ""): (512, True, False),
        ("icelake-server", ""): (512, True, True),
        ("icelake-server", "-avx512f"): (256, True, False),
    }
    for (name, features), right in kinds.items():
        monkeypatch.setenv("NUMBA_CPU_NAME", name)
        monkeypatch.setenv("NUMBA_CPU_FEATURES", features)
        target = cpu.host()
        assert (target.vector_bits, target.has_avx2, target.permutes_bytes) == right, name


@pytest.mark.parametrize("name", ["skylake-avx512", "native"])
def test_a_name_alone_brings_in_nothing_that_the_machine_lacks(name, monkeypatch):
    monkeypatch.delenv("NUMBA_CPU_FEATURES", raising=False)
    monkeypatch.setenv("NUMBA_CPU_NAME", name)
    own = llvm.get_host_cpu_features()
    assert cpu.host().has_avx512 <= own.get("avx512f", False) and cpu.host().name != "native"


def test_the_generic_code_compiles_for_arm(monkeypatch):
    use_processor("generic", monkeypatch)
    modules, load = [], cpu.load
    monkeypatch.setattr(cpu, "load", lambda text, *rest: modules.append(text) or load(text, *rest))
    code_for(make_setup("pass 17 odds 2x, fire 1", rolls=9), 16)
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    arm = llvm.Target.from_triple("aarch64-unknown-linux-gnu").create_target_machine()
    step, *_ = [arm.emit_assembly(llvm.parse_assembly(text)) for text in modules]
    assert ".8h" in step


def test_seeds_give_the_pinned_answers_in_machine_code(processor, always_compiled):
    assert known_answers() == PINNED


@settings(max_examples=sized(3, 25))
@given(sessions(), st.integers(0, 2**32), st.sampled_from(list(PROCESSORS)))
def test_random_lists_in_16_bits_equal_the_reference(session, seed, processor):
    session["rules"]["chip"] = 1  # or few would fit
    difference, played = difference_on(processor, make_setup(**session), seed, 12, 16)
    assert difference is None
    assume(played)  # Hypothesis fails the test if too few examples are played


@settings(max_examples=sized(10, 40))
@given(
    st.sampled_from(["field {}", "pass {} odds 1x", "lay 4 {}", "any-seven {} martingale"]),
    EDGES.map(lambda edge: edge // 8) | EDGES,
    st.none() | EDGES,
    st.sampled_from(list(PROCESSORS)),
)
def test_amounts_at_the_edges_of_16_bits_are_right_or_abandoned(bet, stake, bankroll, processor):
    setup = make_setup(bet.format(stake), rolls=60, bankroll=bankroll and bankroll + stake)
    difference, played = difference_on(processor, setup, 1, 12, 16)
    assert difference is None and (stake < 2**15 or not played)


@pytest.mark.parametrize("step", [127, -128, 1365, -4096])
def test_a_remembered_number_never_wraps(step):
    def counts(p):
        p.memory["count"] = count = p.memory.get("count", 0) + step
        p.bet("field", 5 + count % 7 + (count * 3 > 0))

    rolls = 2**13 // abs(step)  # by which it has just passed what a variable may hold
    assert compiled_difference(make_setup(counts, rolls=rolls // 2 or 1), 1, 4, 16)[0] is None
    assert compiled_difference(make_setup(counts, rolls=rolls + 1), 1, 4, 16) == (None, 0)


def test_a_large_constant_matters_only_where_it_is_used():
    def doubles(p):
        misses = p.memory["misses"] = min(16, p.memory.get("misses", 0) + 1) * (p.roll != 7)
        if misses >= 3:
            p.bet("field", 5 * 2 ** (misses - 3))

    difference, played = compiled_difference(make_setup(doubles, rolls=20), 1, 40, 16)
    assert difference is None and 10 < played < 40


def test_sums_go_past_16_bits_in_a_long_session(processor):
    setup = make_setup("pass 50, dont-pass 50", rolls=1500)
    assert {"wagered", "expected 0"} <= code_for(setup, 16).step.program.sums
    assert compiled_difference(setup, 1, 2, 16) == (None, 2)
    assert crapsim.replay("pass 50, dont-pass 50", rolls=1500, seed=1).to_dict()["wagered"] > 2**15


@pytest.mark.parametrize("stake", [4095, 4550, 4555, 8195])
def test_a_sum_whose_gains_have_one_sign_uses_all_16_bits(stake, processor):
    def one_hand(p):  # the expected net gains the stake, and its pay of 9 to 5, on every roll
        p.bet("place 4", stake * (not p.shooters and not p.hits("place")))

    difference, played = compiled_difference(make_setup(one_hand, rolls=40), 1, 12, 16)
    assert difference is None and (played == 12) == (stake * 9 // 5 < 2**13)


def test_a_total_that_is_read_is_not_kept_apart():
    sums = code_for(make_setup(MOLLY, rolls=50, shooters=2), 16).step.program.sums
    assert "wagered" in sums and sums.isdisjoint({"rolls", "seven_outs", "drawdown", "peak"})


@pytest.mark.parametrize("bits", [16, 32, 64])
def test_the_check_sees_a_missing_test_for_overflow(bits, monkeypatch):
    setup = make_setup("field 19", rolls=200)
    check_code(setup, code_for(setup, bits), lambda: None)
    monkeypatch.setattr(fit._Fitter, "failure", lambda fitter, _: fitter.graph.false)
    with pytest.raises(crapsim.Disagreement, match="net set to .* lets its net overflow"):
        check_code(setup, code_for(setup, bits), lambda: None)


@pytest.mark.parametrize(
    ("bet", "rolls", "n", "widths"),
    [
        ("field 5", 100, 5000, {16}),
        ("field 300", 100, 5000, {16, 32}),
        ("field 1500", 100, 5000, {32}),
        ("pass 1", 2 * 10**6, 3, {32}),  # which is too long for the trial
    ],
)
def test_a_strategy_that_often_overflows_skips_16_bits(bet, rolls, n, widths, monkeypatch):
    used, add_to = set(), CompiledEngine.add_to

    def noting(code, *arguments):
        used.add(code.step.bits)
        return add_to(code, *arguments)

    monkeypatch.setattr(CompiledEngine, "add_to", noting)
    monkeypatch.setattr(play, "SHORT_RUN", 0)
    job = SessionsJob([make_setup(bet, rolls=rolls)])
    assert np.sum(job.run(1, 0, n, keep=False).tally["net_histogram"].counts) == n
    assert used == widths
