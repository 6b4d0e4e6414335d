"""The simplifier, domains, overflow checks and machine code, against the interpreter."""

import math
import operator
import random

import numpy as np
import pytest

from crapsim._compiler.codegen import cpu
from crapsim._compiler.ir.domain import ANY, Domain
from crapsim._compiler.ir.fit import DoesNotFit, fit
from crapsim._compiler.ir.graph import Graph
from crapsim._compiler.ir.interpreter import advance, evaluate
from crapsim._compiler.ir.node import MAX_IN_ALL, MAX_PER_PASS, Budget, OverBudget
from crapsim._compiler.ir.ops import FUNCTIONS, LIBM, ROUNDINGS, Op
from crapsim._compiler.ir.program import ABANDONED, STATUS, Instruction, Program, Update, Variable
from crapsim._engine.compiled.step_kernel import MachineStep
from tests.helpers import python, sized

SESSIONS = 256
INPUTS = {
    "point": Domain.of([0, 4, 5, 6, 8, 9, 10]),
    "two": Domain.of([0, 5]),
    "small": Domain.between(-6, 9),
    "wide": Domain.between(-300, 4000),
    "count": Domain(0),
    "net": ANY,
}
FLOATS = [0.0, -0.0, 0.5, -1.5, 2.5, 0.1, 3.0, 1e9, -7.25, math.inf, math.nan]


def operand_types(op, kind):
    if op in FUNCTIONS:
        return ["float"] * {Op.FMA: 3, Op.POW: 2}.get(op, 1)
    return {
        Op.NOT: ["bool"],
        Op.SELECT: ["bool", kind, kind],
        Op.TO_FLOAT: ["int"],
        **dict.fromkeys((Op.LESS, Op.EQUAL), ("int", "int")),
        **dict.fromkeys((Op.FLOAT_LESS, Op.FLOAT_AT_MOST, Op.FLOAT_EQUAL), ("float", "float")),
    }.get(op, [kind, kind])


GIVING = {
    "bool": [
        *[Op.NOT, Op.AND, Op.AND, Op.LESS, Op.EQUAL] * 3,
        *(Op.SELECT, Op.FLOAT_LESS, Op.FLOAT_AT_MOST, Op.FLOAT_EQUAL),
    ],
    "int": [
        *[Op.SELECT, Op.ADD, Op.SUB, Op.MUL, Op.QUOTIENT] * 2,
        *(Op.MIN, Op.MAX, Op.BIT_AND, Op.BIT_OR, Op.BIT_XOR, Op.LOOKUP, Op.TO_INT, Op.ASSUME),
    ],
    "float": [*[Op.TO_FLOAT, Op.ADD, Op.SUB, Op.MUL, Op.DIV, Op.SELECT] * 2, *FUNCTIONS],
}


class Writer:
    """Writes a random program as it comes, with nothing simplified."""

    def __init__(self, seed):
        self.random, self.steps = random.Random(seed), []
        for name, domain in INPUTS.items():
            self.add(Op.VARIABLE, "int", value=name, domain=domain)
        self.add(Op.VARIABLE, "bool", value="flag")
        self.add(Op.VARIABLE, "float", value="share")
        for _ in range(50):
            self.operation(self.random.choice(["bool", "bool", "int", "int", "int", "float"]))

    def add(self, op, kind, *args, value=None, domain=ANY):
        self.steps.append(Instruction(op, kind, args, value, domain))
        return len(self.steps) - 1

    def constant(self, value):
        return self.add(Op.CONST, type(value).__name__, value=value)

    def operand(self, kind):
        if kind != "bool" and self.random.random() < 0.3:
            wholes = [0, 0, 1, -1, 2, 4, 5, 6, 10, -7, 36, 1000]
            return self.constant(self.random.choice(wholes if kind == "int" else FLOATS))
        alike = [i for i, x in enumerate(self.steps) if x.type == kind and x.op is not Op.CONST]
        return self.random.choice(alike[-4:] if self.random.random() < 0.5 else alike)

    def clamped(self, low, high):
        raised = self.add(Op.MAX, "int", self.operand("int"), self.constant(low))
        return self.add(Op.MIN, "int", raised, self.constant(high))

    def operation(self, kind):
        op, pick = self.random.choice(GIVING[kind]), self.random.choice
        if op is Op.QUOTIENT:
            self.add(op, kind, self.operand("int"), self.constant(pick([1, 2, 3, 4, 6, 100])))
        elif op is Op.LOOKUP:
            size, entries = pick([2, 7, 13, 20, 90]), pick([[0, 1], [3, 8], range(-9, 9), None])
            table = tuple(pick(entries) if entries else 3 * i - 4 for i in range(size))
            self.add(op, kind, self.clamped(0, size - 1), value=table)
        elif op is Op.ASSUME:  # an assumption has to hold only where its value is used
            x, low = self.operand("int"), pick([-2, 0, 4])
            holds = self.add(Op.LESS, "bool", self.constant(low - 1), x)
            self.add(op, "assumed", x, value=Domain(low))
            self.add(Op.SELECT, kind, holds, len(self.steps) - 1, self.operand("int"))
        elif op is Op.TO_INT:
            x = self.operand("float")
            size = self.add(Op.FABS, "float", x)
            small = self.add(Op.FLOAT_LESS, "bool", size, self.constant(1e12))
            safe = self.add(Op.SELECT, "float", small, x, self.constant(0.0))
            self.add(op, kind, self.add(pick(ROUNDINGS), "float", safe), value=ANY)
        elif op is Op.TO_FLOAT:
            self.add(op, kind, self.clamped(-(most := pick([10**4, 10**6])), most))
        elif op in (*LIBM, Op.FMA):  # only a finite result is defined
            result = self.add(op, "unsafe", *map(self.operand, operand_types(op, kind)))
            size = self.add(Op.FABS, "unsafe", result)
            finite = self.add(Op.FLOAT_LESS, "bool", size, self.constant(math.inf))
            self.add(Op.SELECT, kind, finite, result, self.constant(1.0))
        else:
            self.add(op, kind, *map(self.operand, operand_types(op, kind)))

    def program(self):
        """Every value that is defined for all inputs becomes a variable."""
        hidden = {"assumed": "int", "unsafe": "float"}
        steps = tuple(step._replace(type=hidden.get(step.type, step.type)) for step in self.steps)
        shown = [(i, step) for i, step in enumerate(self.steps) if step.type not in hidden]
        return Program(steps, tuple(Variable(f"v{i}", s.type, 0, ANY, i, True) for i, s in shown))

    def inputs(self, most):
        def one(domain, i):
            if domain.values:
                return self.random.choice(sorted(domain.values))
            size = [3, 40, most >> self.random.randrange(most.bit_length()), most][i % 4]
            low, high = int(max(domain.low, -size)), int(min(domain.high, size))
            return self.random.choice([low, high, *[self.random.randint(low, high)] * 4])

        columns = {name: [one(each, i) for i in range(SESSIONS)] for name, each in INPUTS.items()}
        columns["flag"] = self.random.choices([False, True], k=SESSIONS)
        columns["share"] = self.random.choices(FLOATS, k=SESSIONS)
        return {name: np.array(column) for name, column in columns.items()}


def simplified(program, kept=None):
    graph, nodes, updates = Graph(), [], []
    for step in program.instructions:
        if step.op is Op.VARIABLE:
            nodes.append(graph.variable(step.value, step.type, step.domain))
            updates.append(Update(step.value, 0, step.domain, nodes[-1], is_total=True))
        else:
            nodes.append(graph.build(step.op, [nodes[i] for i in step.args], step.value))
    variables = program.variables if kept is None else program.variables[-kept:]
    updates += [Update(v.name, 0, ANY, nodes[v.next], is_total=True) for v in variables]
    updates.append(Update(STATUS, 0, Domain.between(0, ABANDONED), graph.node(0)))
    return Program.of(updates, [update.name for update in updates])


def assert_same(found, right, names, where=slice(None)):
    for name in names:  # by repr, which tells 0.0 from -0.0 and takes a NaN for itself
        assert repr(found[name][where].tolist()) == repr(right[name][where].tolist()), name


def fitted_programs(seeds, bits):
    for seed in seeds:
        writer = Writer(seed)
        program = simplified(writer.program(), kept=25)
        try:
            fitted = fit(program, [v.name for v in program.variables], bits, 2**62)
        except DoesNotFit:
            continue
        yield program, fitted, writer.inputs(most=2 ** (bits - 2) - 1)


def test_the_random_programs_have_every_operation():
    assert {step.op for seed in range(30) for step in Writer(seed).steps} == set(Op)


@pytest.mark.parametrize(
    ("op", "args", "right"),
    [
        *((Op.QUOTIENT, (-7, 2), -4), (Op.MUL, (2**70, -3), -3 * 2**70), (Op.SUB, (2, 5), -3)),
        *((Op.ADD, (0.1, 0.2), 0.30000000000000004), (Op.DIV, (-1.0, 0.0), -math.inf)),
        *((Op.BIT_AND, (-2, 7), 6), (Op.BIT_OR, (4, 1), 5), (Op.BIT_XOR, (5, -1), -6)),
        *((Op.MIN, (2, -5), -5), (Op.MAX, (2, -5), 2), (Op.SELECT, (False, 1, 2), 2)),
        *((Op.LESS, (2, 2), False), (Op.EQUAL, (2, 2), True), (Op.AND, (True, False), False)),
        *((Op.FLOAT_AT_MOST, (math.nan, 1.0), False), (Op.FLOAT_AT_MOST, (1.0, 1.0), True)),
        *((Op.FLOAT_LESS, (1.0, 1.0), False), (Op.FLOAT_EQUAL, (0.0, -0.0), True)),
        *((Op.RINT, (2.5,), 2.0), (Op.TRUNC, (-1.5,), -1.0), (Op.FLOOR, (-1.5,), -2.0)),
        *((Op.CEIL, (1.5,), 2.0), (Op.TO_INT, (-3.0,), -3), (Op.TO_FLOAT, (3,), 3.0)),
        *((Op.FMA, (0.1, 10.0, -1.0), 2.0**-54), (Op.POW, (2.0, -2.0), 0.25)),
    ],
)
def test_what_the_interpreter_makes_of_an_operation(op, args, right):
    steps = [Instruction(Op.CONST, type(x).__name__, (), x, ANY) for x in args]
    steps.append(Instruction(op, type(right).__name__, tuple(range(len(args))), None, ANY))
    assert repr(evaluate(Program(tuple(steps), ()), {}, object)[-1].tolist()) == repr([right])


def test_simplifying_keeps_every_value_and_the_domains_hold_them():
    for seed in range(sized(50, 200)):
        writer = Writer(seed)
        written, inputs = writer.program(), writer.inputs(most=10**9)
        program, names = simplified(written), [v.name for v in written.variables]
        found = advance(program, inputs, object)
        assert_same(found, advance(written, inputs, object), names)
        for variable in program.variables:
            if variable.type == "int":
                domain = program.instructions[variable.next].domain
                assert all(map(domain.allows, set(found[variable.name]))), (seed, variable.name)


@pytest.mark.parametrize("action", [operator.floordiv, operator.mod])
@pytest.mark.parametrize("divisor", [-7, -1, 4, 6, "small", "count"])
def test_division_rounds_as_pythons_does(action, divisor):
    graph, inputs = Graph(), Writer(1).inputs(most=2**51)
    nodes = {name: graph.variable(name, "int", domain) for name, domain in INPUTS.items()}
    for name, node in nodes.items():
        result = action(node, nodes.get(divisor, divisor))
        found = advance(Program.of([Update("x", 0, ANY, result)], ["x"]), inputs, object)["x"]
        by = np.broadcast_to(inputs.get(divisor, divisor), SESSIONS)
        assert found[by != 0].tolist() == action(inputs[name][by != 0], by[by != 0]).tolist()
        assert all(map(result.domain.allows, found[by != 0]))


@pytest.mark.parametrize("base", [10.0, -0.3, 1e7, math.inf])
def test_a_float_that_is_picked_from_constants_is_worked_out_before_play(base):
    graph, inputs = Graph(), Writer(1).inputs(most=9)
    small, power = graph.variable("small", "int", INPUTS["small"]), 1.0
    for k in range(1, 7):
        power = small.eq(k).choose(1.5**k, power)
    stake = graph.to_int(graph.call(Op.TRUNC, (power * base < 1e9).choose(power * base, 0.0)))
    program = Program.of([Update("x", 0, ANY, stake)], ["x"])
    right = [base * 1.5 ** (k if 0 < k < 7 else 0) for k in inputs["small"].tolist()]
    assert advance(program, inputs)["x"].tolist() == [int(x) if x < 1e9 else 0 for x in right]
    assert any(step.type == "float" for step in program.instructions) == (base == 1e7)


def test_domains_join_and_meet_as_sets_do():
    domains = [*INPUTS.values(), Domain.of([5]), Domain(high=4), Domain.between(3, 200)]
    for a in domains:
        for b in domains:
            for x in range(-20, 250):
                assert a.join(b).allows(x) >= (a.allows(x) or b.allows(x))
                assert a.meet(b).allows(x) >= (a.allows(x) and b.allows(x))
                assert a.without(4).allows(x) >= (a.allows(x) and x != 4)
                assert not (a.covers(b) and b.allows(x)) or a.allows(x)


def advanced(fitted, inputs, bits):
    found = advance(fitted, inputs, f"i{bits // 8}")
    return found | {name: found[name] + inputs[name] for name in fitted.sums}


@pytest.mark.parametrize("bits", [16, 32, 64])
def test_a_fitted_program_is_exact_in_its_words_or_abandons(bits):
    played, would_wrap, programs = 0, 0, sized(60, 150)
    for program, fitted, inputs in fitted_programs(range(programs), bits):
        right, found = advance(program, inputs, object), advanced(fitted, inputs, bits)
        kept = found[STATUS] != ABANDONED
        assert_same(found, right, right, kept)
        wholes = [x for x in right.values() if x.dtype == object]
        would_wrap += np.any([abs(x) >= 2 ** (bits - 1) for x in wholes], axis=0).sum()
        played += kept.sum()
    assert would_wrap > 100 and played > programs * SESSIONS / 2  # so both outcomes were tried


@pytest.mark.parametrize("bits", [16, 32, 64])
def test_machine_code_equals_the_interpreter(bits, processor, monkeypatch):
    monkeypatch.setattr(MachineStep, "_write_finish", lambda *_: None)  # these are not sessions
    seen = set()
    for count, (_, fitted, inputs) in enumerate(fitted_programs(range(50), bits)):
        operations = {instruction.op for instruction in fitted.instructions}
        if count >= sized(2, 20) and operations <= seen:
            continue
        start = {v.name: inputs.get(v.name, np.zeros(SESSIONS, int)) for v in fitted.variables}
        step = MachineStep(fitted, None, bits, 2**62, 1, cpu.host())
        found = {name: x[1] for name, x in step.trace(start, np.ones((1, SESSIONS))).items()}
        right = advanced(fitted, inputs, bits)
        assert_same(found, right, [STATUS])
        assert_same(found, right, right, right[STATUS] != ABANDONED)
        seen |= operations
    assert seen == set(Op)


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
def test_a_kernel_looks_up_tables_of_any_size(bits, processor):
    kernel, pick, kind = cpu.CpuKernel(cpu.host()), np.random.default_rng(1), f"u{bits // 8}"
    sizes = [x for x in (2, 8, 9, 16, 17, 32, 33, 64, 65, 129, 256, 576, 1100) if x <= 2**bits]
    tables = [pick.integers(most, size=x, dtype=kind) for x in sizes for most in (200, 2**bits)]
    words, lanes = kernel.array("words", bits), kernel.target.vector_bits // bits
    places = np.array([pick.integers(len(table), size=4 * lanes) for table in tables], kind)
    places[:, 0], places[:, 1] = [len(table) - 1 for table in tables], 2**bits - 1
    for row, table in enumerate(tables):
        with kernel.count(row * 4 * lanes, (row + 1) * 4 * lanes, lanes) as at:
            words[at] = kernel.lookup(words.vector(at, lanes), table.tolist())
    cpu.CompiledKernel(kernel)(words=(found := places.copy()))
    for table, own, right in zip(tables, found, places, strict=True):
        inside = right < len(table)
        assert own[inside].tolist() == table[right[inside]].tolist() and set(own) <= set(table)


def test_a_budget_bounds_each_pass_and_their_sum_and_can_be_cancelled():
    def spend_all(budget):
        while True:
            budget.begin_pass()
            budget.spend(MAX_PER_PASS // 2)

    with pytest.raises(OverBudget):
        Budget().spend(MAX_PER_PASS + 1)
    with pytest.raises(OverBudget):
        spend_all(budget := Budget())
    assert MAX_IN_ALL < budget.spent <= MAX_IN_ALL + MAX_PER_PASS
    with pytest.raises(ZeroDivisionError):
        Graph(Budget(lambda: 1 / 0))


def test_code_that_the_garbage_collector_frees_does_not_crash():
    code = """
import gc
from crapsim._compiler.codegen.cpu import host, load
gc.disable()  # so that a context and its engine are found in one collection
for i in range(20):
    cycle = [load(f"define i64 @f() {{ ret i64 {i} }}", "f", host())]
    cycle.append(cycle)
gc.collect()
print("alive")
"""
    assert python(code) == "alive\n"
