"""Compiles a step of a session repeatedly, until its variables and their values are all known.

A *step* settles one roll and lets the strategy bet. It reads a session's *variables*, such as
stakes and memory, and gives each its next value. A variable's *domain* is the set of values that it
can take. What the step does depends on the domains, and they depend on what it does. So each *pass*
compiles the step with the domains found so far, until one finds nothing new.

For example, take ``player.bet("field", 10 if player.lost("field") else 5)``. The first pass starts
with no bets, so nothing can have lost, and it finds a field stake of 0 or 5. In the second, that
bet can lose, which adds 10. The third finds nothing new, and its program is kept. Passes are most
of the wait for a new strategy, so `Variables` looks for signs that spare some.
"""

import gc
import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

from crapsim._base.collector import collector_paused
from crapsim._compiler.expected import POINT
from crapsim._compiler.frontend.dicts import make_dict
from crapsim._compiler.frontend.seq import make_list, make_tuple
from crapsim._compiler.frontend.trusted import Object, TrustingInterpreter
from crapsim._compiler.frontend.values import Dict, List, Value, expect
from crapsim._compiler.inputs import Family, in_chips, with_inputs
from crapsim._compiler.ir.domain import ANY, NOT_NEGATIVE, Domain
from crapsim._compiler.ir.graph import Graph
from crapsim._compiler.ir.node import Budget, OverBudget
from crapsim._compiler.ir.program import FACE_SHIFT, ROLL
from crapsim._compiler.memory import LONGEST_RECORD, Shape
from crapsim._compiler.parts import CompiledPart, Findings, place_of, too_large
from crapsim._compiler.replacements import Replacements
from crapsim._compiler.variables import Variables, load_layout, save_layout
from crapsim._strategy.session import Session
from crapsim._strategy.setup import Setup
from crapsim._strategy.statistics import STATISTICS
from crapsim._strategy.steps import Stepped
from crapsim._table.endings import Throw
from crapsim._table.limits import Stop

Product = TypeVar("Product")

ON_LAYOUT = "on_layout"  # the variable for the chips that are on the table

_MAX_PASSES = 60
# The statistics that have a range of their own. The others start at 0 and never fall.
_OWN_DOMAINS = {"net": ANY, "stop": Domain.between(0, max(Stop))}
_COUNTS = ("seven_outs", "rounds", "peak", ON_LAYOUT)


class Pass(NamedTuple):
    """One attempt at compiling a roll and the betting after it, with what earlier attempts found.

    Attempts are repeated until no new bet or value of a variable turns up.
    """

    setup: Setup
    context: TrustingInterpreter
    variables: Variables
    parts: list[Findings]
    family: Family | None

    def throw(self) -> Value:
        """Decode the compiled program's dice input into a `Throw`: the total and the two faces.

        The program runs once before the first roll, with a total of 0. The faces are wrong then,
        but no bet is up to read them.
        """
        graph, faces = self.context.graph, Domain.between(1, 6)
        code = graph.variable(ROLL, "int", Domain(0, 7 << FACE_SHIFT))
        total = graph.assume(code & (1 << FACE_SHIFT) - 1, Domain.of([0, *range(2, 13)]))
        low = graph.assume(code // (1 << FACE_SHIFT), faces)
        return make_tuple(self.context, (total, low, graph.assume(total - low, faces)), Throw)

    def load_session(self, most: int | None, expectation: Value, books: Value) -> Object:
        """Build the compiler's model of a `Session`, whose fields are the program's variables.

        A stake of over `most` chips leaves the session to a slower engine. `expectation` and
        `books` stand in for the session's attributes of those names.
        """
        setup, context, variables, parts, family = self
        house, first = setup.house.in_chips(), in_chips(setup)
        own = with_inputs(context, variables, first, family) if family else first
        replacements = Replacements(context, setup, variables, own.cash, most)
        context.replacements = replacements.table()
        totals = {}
        for name in (each.name for each in STATISTICS):
            is_total = name not in _OWN_DOMAINS
            totals[name] = variables.declare(name, _OWN_DOMAINS.get(name, NOT_NEGATIVE), is_total)
        point = variables.declare(POINT, Domain.of([0, *house.points]))
        counts = {name: variables.declare(name, NOT_NEGATIVE, is_total=True) for name in _COUNTS}
        return Object(
            Session,
            context.graph.true,
            house=house,
            limits=own.limits,
            ends=own.ends,
            parts=make_tuple(
                context, map(partial(CompiledPart, replacements), parts, own.parts, first.parts)
            ),
            expectation=expectation,
            books=books,
            watch=None,
            caps=None,
            totals=make_dict(context, dict, [*totals.items(), ("expected", 0)]),
            layouts=make_list(
                context, tuple(load_layout(variables, house, x.name, x.spots) for x in parts)
            ),
            memories=make_list(context, (None,) * len(parts)),
            last=make_list(context, (None,) * len(parts)),
            point=point,
            **counts,
        )

    def save_session(self, session: Object) -> None:
        """Write a session's totals, point and bets to their variables, for the next step."""
        node, variables = self.context.node, self.variables
        for name in (each.name for each in STATISTICS):
            variables.write(name, node(expect(Dict, session["totals"]).entries[name]))
        for name in (POINT, *_COUNTS):
            variables.write(name, node(session[name]))
        layouts = expect(List, session["layouts"]).contents.items
        for part, layout in zip(self.parts, layouts, strict=True):
            save_layout(variables, part.name, layout)


def _on_a_large_stack(work: Callable[[], Product]) -> Product:
    """Call a function from a frame so large that CPython gives it, and all its calls, one block.

    The usual blocks are small. The compiler's recursion crosses from one to the next thousands of
    times, and each time CPython asks the system for memory, which took a quarter of its time.
    """
    return work()


_on_a_large_stack.__code__ = _on_a_large_stack.__code__.replace(co_stacksize=2**15)


@collector_paused()
def in_passes(
    setup: Setup,
    step: Callable[[Pass], Callable[[], Product]],
    variables: Variables,
    capacity: int,
    check: Callable[[], None] = lambda: None,
    family: Family | None = None,
) -> Product:
    """Compile a strategy repeatedly until no new bet or value turns up, and return the last result.

    `step` compiles it once, and returns a function that builds the result, which is called only for
    the last attempt. `check` is called often, and may raise to cancel the work. If there is a
    `family`, `setup` is its first member.
    """
    budget = Budget(check)
    parts = []
    for index, part in enumerate(setup.strategy.parts):
        longest = math.inf if isinstance(part, Stepped) else LONGEST_RECORD
        parts.append(Findings(part, name := f"part{index}", Shape(variables, name, longest)))

    def one_pass() -> Product | None:
        budget.begin_pass()
        context = TrustingInterpreter(Graph(budget), capacity)
        variables.begin(context.graph)
        gc.collect(0)  # free the last pass's nodes, which refer to each other
        finish = _on_a_large_stack(partial(step, Pass(setup, context, variables, parts, family)))
        return None if variables.learn() else finish()

    try:
        product = next(filter(None, (one_pass() for _ in range(_MAX_PASSES))), None)
        if product and variables.widened and variables.found != variables.domains:
            # A domain that kept growing was widened, perhaps too far. The values that the last pass
            # actually found are safe too, so try once more with those.
            variables.domains |= variables.found
            product = one_pass() or product
    except (OverBudget, RecursionError):
        product = None
    if product is None:
        raise too_large(place_of(setup))
    return product
