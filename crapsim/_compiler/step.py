"""Compiles one step of the session loop: settle the roll, and then bet or stop."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from crapsim._compiler.expected import POINT, ExpectedAmounts, Term
from crapsim._compiler.ir.domain import Domain
from crapsim._compiler.ir.fit import fit
from crapsim._compiler.ir.program import (
    ABANDONED,
    FINISHED,
    PLAYING,
    STATUS,
    Program,
)
from crapsim._compiler.layout import stakes_of
from crapsim._compiler.parts import place_of, too_large
from crapsim._compiler.passes import ON_LAYOUT, Pass, in_passes
from crapsim._compiler.rack import most_chips
from crapsim._compiler.variables import Variables
from crapsim._strategy.session import Session
from crapsim._strategy.setup import Setup
from crapsim._strategy.statistics import STATISTICS
from crapsim._table.bets import Spot

# The longest lists and loops that code allows for. Longer ones get code with the second.
CAPACITIES = (16, 48)
MAX_INSTRUCTIONS = 30_000


@dataclass(frozen=True)
class Compiled:
    program: Program
    terms: tuple[Term, ...]
    bounded: str | None  # what relies on the capacity, with the user's line
    costly: str | None  # what was too large to work out, likewise
    is_whole: bool  # whether the program holds all that the strategy does, short of an error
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


def _step(setup: Setup, one: Pass) -> Callable[[], Compiled]:
    """Load a session from its variables, follow `Session.step`, and save it again."""
    context, variables = one.context, one.variables
    expected = ExpectedAmounts(context, setup, variables)
    session = one.load_session(most_chips(setup), expected, expected if setup.by_bet else None)
    context.follow(Session.step, session, one.throw())
    one.save_session(session)
    finished = context.truth(context.attribute(session, "is_over"))
    variables.declare(STATUS, Domain.between(PLAYING, ABANDONED))
    variables.write(STATUS, context.abandoned.choose(ABANDONED, finished.choose(FINISHED, PLAYING)))

    def finish() -> Compiled:
        terms = expected.terms()
        return Compiled(
            Program.of(variables.updates(), _results(terms)),
            terms,
            context.bounded,
            context.costly,
            not (context.bounded or context.has_gaps),
            setup.house.chip,
            most_chips(setup),
            tuple(spot for part in one.parts for spot in part.spots),
            frozenset(name for part in one.parts for name in stakes_of(part.name, part.spots)),
        )

    return finish


def compile_session(
    setup: Setup, capacity: int, check: Callable[[], None] = lambda: None
) -> Compiled:
    """Compile a strategy, or raise `NotCompilable`. `check` may raise to cancel that."""
    compiled = in_passes(setup, partial(_step, setup), Variables(), capacity, check)
    if len(compiled.program.instructions) > MAX_INSTRUCTIONS:
        raise too_large(place_of(setup))
    return compiled
