"""Compiles one step of the session loop: settle the roll, and then bet or stop."""

import gc
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from crapsim._base.collector import collector_paused
from crapsim._compiler.expected import POINT, ExpectedAmounts, Term
from crapsim._compiler.frontend.dicts import make_dict
from crapsim._compiler.frontend.seq import make_list, make_tuple
from crapsim._compiler.frontend.trusted import Object, TrustingInterpreter
from crapsim._compiler.frontend.values import Dict, List, Value, expect
from crapsim._compiler.ir.budget import Budget, OverBudget
from crapsim._compiler.ir.domain import ANY, NOT_NEGATIVE, Domain
from crapsim._compiler.ir.fit import fit
from crapsim._compiler.ir.graph import Graph
from crapsim._compiler.ir.program import (
    ABANDONED,
    FACE_SHIFT,
    FINISHED,
    PLAYING,
    ROLL,
    STATUS,
    Program,
)
from crapsim._compiler.layout import load_layout, save_layout, stakes_of
from crapsim._compiler.memory import Shape
from crapsim._compiler.parts import CompiledPart, Findings, place_of, too_large
from crapsim._compiler.rack import most_chips
from crapsim._compiler.replacements import Replacements
from crapsim._compiler.variables import Variables
from crapsim._strategy.session import Session
from crapsim._strategy.setup import Setup
from crapsim._strategy.statistics import STATISTICS
from crapsim._table.bets import Spot
from crapsim._table.endings import Throw
from crapsim._table.limits import Stop

# The longest lists and loops that code allows for. Longer ones get code with the second.
CAPACITIES = (16, 48)
MAX_INSTRUCTIONS = 30_000
ON_LAYOUT = "on_layout"  # a variable that only the check reads

_MAX_PASSES = 60
# The other statistics start at 0 and never fall.
_OWN_DOMAINS = {"net": ANY, "stop": Domain.between(0, max(Stop))}


@dataclass(frozen=True)
class Compiled:
    program: Program
    terms: tuple[Term, ...]
    bounded: str | None  # what relies on the capacity, with the user's line
    costly: str | None  # what was too large to work out, likewise
    chip: int
    most: int
    spots: tuple[Spot, ...]  # every spot on which a part can bet, part by part
    stakes: frozenset[str]  # the variables that hold them, and their odds

    @cached_property
    def has_few_states(self) -> bool:
        """Say whether every stake and remembered number takes only a few values."""
        own = (v for v in self.program.variables if v.name.startswith("part") and v.type != "bool")
        return all(v.domain.values or v.name.endswith((" odds", " marks")) for v in own)

    def fitted(self, bits: int) -> Program:
        return fit(self.program, _results(self.terms), bits, self.most, self.stakes)


def _results(terms: tuple[Term, ...]) -> list[str]:
    return [
        STATUS,
        ON_LAYOUT,
        POINT,
        *(each.name for each in STATISTICS),
        *(name for t in terms for name in (t.amount, t.picker) if name),
    ]


def _throw(context: TrustingInterpreter) -> Value:
    """With no roll the faces are wrong, but no bet is up then."""
    graph, faces = context.graph, Domain.between(1, 6)
    code = graph.variable(ROLL, "int", Domain(0, 7 << FACE_SHIFT))
    total = graph.assume(code & (1 << FACE_SHIFT) - 1, Domain.of([0, *range(2, 13)]))
    low = graph.assume(code // (1 << FACE_SHIFT), faces)
    return make_tuple(context, (total, low, graph.assume(total - low, faces)), Throw)


def _step(
    setup: Setup, context: TrustingInterpreter, variables: Variables, parts: list[Findings]
) -> ExpectedAmounts:
    """Load a session from its variables, follow `Session.step`, and save it again."""
    graph, house = context.graph, setup.house.in_chips()
    replacements = Replacements(context, setup, variables)
    context.replacements = replacements.table()
    expected = ExpectedAmounts(context, setup, variables)
    totals = {
        name: variables.declare(
            name, _OWN_DOMAINS.get(name, NOT_NEGATIVE), name not in _OWN_DOMAINS
        )
        for name in (each.name for each in STATISTICS)
    }
    numbers = {
        POINT: variables.declare(POINT, Domain.of([0, *house.points])),
        **{x: variables.declare(x, NOT_NEGATIVE, True) for x in ("seven_outs", "peak", ON_LAYOUT)},
    }
    session = Object(
        Session,
        graph.true,
        house=house,
        limits=setup.limits,
        ends=setup.limits.ends(setup.house.chip),
        parts=make_tuple(
            context, (CompiledPart(context, variables, replacements, x) for x in parts)
        ),
        expectation=expected,
        books=expected if setup.by_bet else None,
        watch=None,
        caps=None,
        totals=make_dict(context, dict, [*totals.items(), ("expected", 0)]),
        layouts=make_list(
            context, tuple(load_layout(variables, house, x.name, x.spots) for x in parts)
        ),
        memories=make_list(context, (None,) * len(parts)),
        last=make_list(context, (None,) * len(parts)),
        **numbers,
    )
    context.follow(Session.step, session, _throw(context))
    for name in totals:
        variables.write(name, context.node(expect(Dict, session["totals"]).entries[name]))
    for name in numbers:
        variables.write(name, context.node(session[name]))
    for part, layout in zip(parts, expect(List, session["layouts"]).contents.items, strict=True):
        save_layout(variables, part.name, layout)
    finished = context.truth(context.attribute(session, "is_over"))
    variables.declare(STATUS, Domain.between(PLAYING, ABANDONED))
    variables.write(STATUS, context.abandoned.choose(ABANDONED, finished.choose(FINISHED, PLAYING)))
    return expected


@collector_paused()
def compile_session(
    setup: Setup, capacity: int, check: Callable[[], None] = lambda: None
) -> Compiled:
    """Compile a strategy, or raise `NotCompilable`. `check` may raise to cancel that."""
    variables, budget = Variables(), Budget(check)
    parts = [Findings(x, f"part{i}", Shape(f"part{i}")) for i, x in enumerate(setup.strategy.parts)]

    def one_pass() -> Compiled | None:
        budget.begin_pass()
        context = TrustingInterpreter(Graph(budget), capacity)
        variables.begin(context.graph)
        gc.collect(0)  # the last pass's nodes, which refer to each other
        expected = _step(setup, context, variables, parts)
        if variables.learn():
            return None
        terms = expected.terms()
        program = Program.of(variables.updates(), _results(terms))
        return Compiled(
            program,
            terms,
            context.bounded,
            context.costly,
            setup.house.chip,
            most_chips(setup),
            tuple(spot for part in parts for spot in part.spots),
            frozenset(name for part in parts for name in stakes_of(part.name, part.spots)),
        )

    try:
        compiled = next(filter(None, (one_pass() for _ in range(_MAX_PASSES))), None)
        if compiled and variables.widened and variables.found != variables.domains:
            # A widened domain may be too wide. The values that the last pass found are safe too.
            variables.domains |= variables.found
            compiled = one_pass() or compiled
    except (OverBudget, RecursionError):
        compiled = None
    if compiled is None or len(compiled.program.instructions) > MAX_INSTRUCTIONS:
        raise too_large(place_of(setup))
    return compiled
