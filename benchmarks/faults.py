"""Plants single faults in the benchmark strategies' programs, and counts those that are caught."""

import random
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.everyday import EVERYDAY
from benchmarks.measure import show
from benchmarks.styles import STYLES
from crapsim import Disagreement
from crapsim._compiler.ir.domain import ANY
from crapsim._compiler.ir.fit import DoesNotFit
from crapsim._compiler.ir.ops import ROUNDINGS, Op
from crapsim._compiler.ir.program import Instruction, Program
from crapsim._compiler.step import CAPACITIES, Compiled, compile_session
from crapsim._engine.compiled.check import check_code
from crapsim._engine.compiled.engine import CompiledEngine
from crapsim._strategy.setup import Setup, make_setup
from crapsim._strategy.statistics import STOP, TOTALS
from crapsim._table.dice.sampler import make_sampler
from crapsim._table.dice.streams import Purpose, stream_key

STRATEGIES = EVERYDAY | STYLES
KINDS = ("operation", "constant", "operand")
SESSIONS, FIRST_SESSIONS = 10_000, 500  # in which a fault's effect is measured
_ALIKE = [  # operations that can stand in for each other, by the type of their result
    ("int", [Op.ADD, Op.SUB, Op.MUL, Op.MIN, Op.MAX, Op.BIT_AND, Op.BIT_OR, Op.BIT_XOR]),
    ("float", [Op.ADD, Op.SUB, Op.MUL, Op.DIV]),
    ("float", [*ROUNDINGS, Op.FABS, Op.SQRT]),
    ("bool", [Op.LESS, Op.EQUAL]),
    ("bool", [Op.FLOAT_LESS, Op.FLOAT_AT_MOST, Op.FLOAT_EQUAL]),
]


class Fault(NamedTuple):
    kind: str
    what: str
    share: float  # of the sessions that it changes
    caught: bool


def _inserted(program: Program, at: int, new: Instruction) -> Program:
    def moved(i: int) -> int:
        return i + (i >= at)

    steps = [step._replace(args=tuple(map(moved, step.args))) for step in program.instructions]
    variables = tuple(v._replace(next=moved(v.next)) for v in program.variables)
    return Program((*steps[:at], new, *steps[at:]), variables)


def _with_fault(program: Program, kind: str, at: int, pick: random.Random) -> Program | None:
    """Change one instruction, if it can have a fault of this kind."""
    steps = program.instructions
    step, slot = steps[at], pick.randrange(len(steps[at].args))
    operand, new = steps[step.args[slot]], step.args[slot]
    if kind == "operation" and step.op is Op.AND:  # it becomes an `or`
        step = step._replace(op=Op.SELECT, args=(step.args[0], *step.args))
    elif kind == "operation":
        alike = [ops for result, ops in _ALIKE if result == step.type and step.op in ops]
        if not alike:
            return None
        step = step._replace(op=pick.choice([op for op in alike[0] if op is not step.op]))
    elif kind == "constant" and step.op is Op.LOOKUP:
        table = list(step.value)
        table[pick.randrange(len(table))] += pick.choice([-1, 1])
        step = step._replace(value=tuple(table))
    else:
        if kind == "constant" and operand.op is Op.CONST:
            value = operand.value + (1 if step.op is Op.QUOTIENT else pick.choice([-1, 1]))
            program = _inserted(program, at, Instruction(Op.CONST, operand.type, (), value, ANY))
            new, at = at, at + 1
        elif kind == "operand" and (step.op, slot) != (Op.QUOTIENT, 1):
            others = [i for i in range(at) if steps[i].type == operand.type and i != new]
            new = pick.choice(others or [new])
        else:
            return None
        step = step._replace(args=(*step.args[:slot], new, *step.args[slot + 1 :]))
    steps = program.instructions
    return replace(program, instructions=(*steps[:at], step, *steps[at + 1 :]))


def _code(setup: Setup, compiled: Compiled, bits: int) -> CompiledEngine:
    return CompiledEngine(compiled, bits, make_sampler(setup.dice))


def _sessions(code: CompiledEngine, n: int) -> np.ndarray:
    """A session that has not ended long after it should have has totals of -1."""
    totals = np.full((TOTALS, n), -1)
    code.play(stream_key(1, Purpose.SESSIONS), 0, np.arange(n), lambda: None, totals, 300 * n)
    return totals


def _changed(code: CompiledEngine, right: np.ndarray) -> float:
    found = _sessions(code, right.shape[1])
    return ((found != right).any(axis=0) & (found[STOP] != 0) & (right[STOP] != 0)).mean()


def _is_caught(setup: Setup, code: CompiledEngine) -> bool:
    try:
        check_code(setup, code, lambda: None)
    except Disagreement:
        return True
    return False


def planted(name: str, faults: int, seed: int, bits: int = 32) -> Iterator[Fault]:
    """Yield faults that change at least one session in 1,000. An abandoned one is not changed."""
    setup = make_setup(STRATEGIES[name], bankroll=1000, shooters=10)
    compiled, pick = compile_session(setup, CAPACITIES[0]), random.Random(f"{name} {seed}")
    steps, right = compiled.program.instructions, _sessions(_code(setup, compiled, 32), SESSIONS)
    places = [i for i, step in enumerate(steps) if step.args and step.op is not Op.ASSUME]
    while faults:
        kind, program = KINDS[faults % 3], None
        while program is None:
            program = _with_fault(compiled.program, kind, at := pick.choice(places), pick)
        try:
            code = _code(setup, replace(compiled, program=program), bits)
        except DoesNotFit:
            continue
        share = _changed(code, right[:, :FIRST_SESSIONS])
        share = share if share > 0.1 else _changed(code, right)
        if share >= 1 / 1000:
            faults -= 1
            yield Fault(
                kind,
                f"{name}: {kind} of {steps[at].op.value} at {at}",
                share,
                _is_caught(setup, code),
            )


def caught() -> None:
    by_width = {
        bits: [fault for name in STRATEGIES for fault in planted(name, 45, seed, bits)]
        for bits, seed in ((16, 3), (32, 2))
    }
    faults = by_width[16] + by_width[32]
    groups = {f"a wrong {kind}": [x for x in faults if x.kind == kind] for kind in KINDS}
    groups |= {f"any in {bits}-bit words": own for bits, own in by_width.items()}
    groups["any that changes under 1 session in 100"] = [x for x in faults if x.share < 0.01]
    rows = [
        [name, f"{len(each):,}", f"{np.mean([x.caught for x in each]):.1%}"]
        for name, each in (groups | {"all": faults}).items()
    ]
    show("Faults that change at least 1 session in 1,000", ["Fault", "Planted", "Caught"], rows)
