"""Compiles one step of a session into a program. This is the compiler's entry point.

A *step* settles one roll, and then lets the strategy bet or stops the session. The program reads
the roll and a session's variables, and gives each variable its next value. `compile_session` makes
the step that the simulation engines play. `compile_bet_step` makes one for the exact solver, in
which cash is ample and each bet's money is a result.

For example, a standing field bet has a variable for its stake, which is 0 or 5:

>>> from crapsim._strategy.setup import make_setup
>>> compiled = compile_session(make_setup("field 5", rolls=10), capacity=16)
>>> [(x.name, sorted(x.domain.values)) for x in compiled.program.variables if "field" in x.name]
[('part0 field', [0, 5])]
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from crapsim._compiler.expected import POINT, ExpectedAmounts, Term
from crapsim._compiler.frontend.values import Native, NotCompilable, Value, expect
from crapsim._compiler.inputs import Family
from crapsim._compiler.ir.domain import Domain
from crapsim._compiler.ir.fit import fit
from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.program import ABANDONED, FINISHED, PLAYING, STATUS, Program, Update
from crapsim._compiler.parts import place_of, too_large
from crapsim._compiler.passes import ON_LAYOUT, Pass, in_passes
from crapsim._compiler.rack import most_chips
from crapsim._compiler.variables import Variables, WrongGuess, stakes_of
from crapsim._strategy.account import row_of
from crapsim._strategy.session import Session
from crapsim._strategy.setup import Setup
from crapsim._strategy.statistics import STATISTICS
from crapsim._table.bets import Spot
from crapsim._table.endings import Throw

# The longest lists and loops that a program allows for. Sessions that outgrow the first capacity
# are played again by a program with the second.
CAPACITIES = (16, 48)
_MAX_INSTRUCTIONS = 30_000
STOPS = "stops"  # an input: 1 if the player has stopped, or stops after this roll


@dataclass(frozen=True)
class Compiled:
    """A strategy compiled to a program for one roll, with what the engines need to run it."""

    program: Program
    terms: tuple[Term, ...]  # the products that make up the expected net
    bounded: str | None  # the first list or loop that may outgrow the capacity, with its line
    costly: str | None  # the first calculation that was too large to compile, with its line
    is_whole: bool  # whether the program holds all that the strategy does, short of an error
    chip: int  # in cents
    most: int  # the largest amount that the program handles, in chips
    spots: tuple[Spot, ...]  # every spot on which a part can bet, part by part
    stakes: frozenset[str]  # the variables that hold those bets' stakes and odds

    def fitted(self, bits: int) -> Program:
        """Return the program with the overflow checks that it needs in words of `bits` bits."""
        return fit(self.program, _results(self.terms), bits, self.most)


def _results(terms: tuple[Term, ...]) -> list[str]:
    """Name the variables that the engines read, which must stay in the program."""
    of_terms = (name for term in terms for name in (term.amount, term.picker) if name)
    return [STATUS, ON_LAYOUT, POINT, *(each.name for each in STATISTICS), *of_terms]


def _session_step(current: Pass) -> Callable[[], Compiled]:
    """Compile once the settling of a roll and the betting after it (`Session.step`).

    Return a function that builds the finished program.
    """
    setup, context, variables = current.setup, current.context, current.variables
    expected = ExpectedAmounts(context, setup, variables)
    session = current.load_session(most_chips(setup), expected, expected if setup.by_bet else None)
    context.follow(Session.step, session, current.throw())
    current.save_session(session)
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
            tuple(spot for part in current.parts for spot in part.spots),
            frozenset(name for part in current.parts for name in stakes_of(part.name, part.spots)),
        )

    return finish


def compile_session(
    setup: Setup,
    capacity: int,
    check: Callable[[], None] = lambda: None,
    family: Family | None = None,
) -> Compiled:
    """Compile a strategy to a program that settles a roll and bets, or raise `NotCompilable`.

    `capacity` is the longest list or loop to allow for. `check` is called often, and may raise to
    cancel the work. With a `family`, whose first member is `setup`, the program plays any member.
    """

    def compiled_with(variables: Variables) -> Compiled:
        compiled = in_passes(setup, _session_step, variables, capacity, check, family)
        if len(compiled.program.instructions) > _MAX_INSTRUCTIONS:
            raise too_large(place_of(setup))
        return compiled

    try:
        return compiled_with(first := Variables(guesses=True))
    except (WrongGuess, NotCompilable):
        if not first.widened:
            raise
    return compiled_with(Variables())


class BetMoney(NamedTuple):
    """The net and the money wagered, in chips, that one roll brings to one bet.

    Come bets on all numbers are added together as one bet.
    """

    # The variables of its stakes, whose names begin those of its odds and mode.
    slots: tuple[str, ...]
    net: Node
    wagered: Node


class BetStep(NamedTuple):
    """One roll of a strategy, compiled for the exact solver.

    It has each variable's next value, and each bet's net and money wagered on the roll.
    """

    updates: list[Update]
    bets: list[BetMoney]
    leaves: Node  # the condition under which the strategy leaves the table
    abandons: dict[Node, bool]  # the conditions that abandon a session, as in `Context`
    obstacle: str | None  # the likely reason for a message, should one of those conditions hold


def _play(session: Session, throw: Throw, stops: bool, post: Callable[..., None]) -> bool:
    """Settle a roll and let the strategy bet, or end the session if `stops` is true.

    Each decided bet is reported to `post`. Return whether the strategy leaves the table. This
    function is compiled for the exact solver, and Python never runs it.
    """
    for part, settled in enumerate(session.settle(throw)):
        for decision in settled.decisions:
            post(part, decision.spot, decision.net, decision.wagered)
    turns, leaving = session.ask(True, 0, session.totals["net"]), False
    for turn in turns:
        leaving = leaving or turn.leaving
    if stops:
        session.close(False)
    else:
        session.keep(turns)
    return leaving


def _bet_step(may_stop: bool, current: Pass) -> Callable[[], BetStep]:
    """Compile once a roll and the betting after it, for the exact solver.

    Return a function that builds the resulting `BetStep`.
    """
    context, graph = current.context, current.context.graph
    nets, wagers = (defaultdict[tuple[int, str], Node](lambda: graph.node(0)) for _ in range(2))

    def post(part: Value, spot: Value, net: Value, wagered: Value) -> None:
        bet = expect(int, part), row_of(expect(Spot, spot))
        nets[bet] += context.guard.choose(context.node(net))
        wagers[bet] += context.guard.choose(context.node(wagered))

    session = current.load_session(
        None, ExpectedAmounts(context, current.setup, current.variables), None
    )
    stops = graph.variable(STOPS, "int", Domain.between(0, may_stop)).ne(0)
    leaves = context.truth(context.follow(_play, session, current.throw(), stops, Native(post)))
    current.save_session(session)

    def money(part: int, name: str) -> BetMoney:
        own = current.parts[part]
        slots = tuple(f"{own.name} {spot}" for spot in own.spots if row_of(spot) == name)
        return BetMoney(slots, nets[part, name], wagers[part, name])

    return lambda: BetStep(
        current.variables.updates(),
        [money(*bet) for bet in nets],
        leaves,
        context.abandons,
        context.bounded or context.costly,
    )


def compile_bet_step(setup: Setup, may_stop: bool) -> BetStep:
    """Compile a strategy with unlimited cash for the exact solver, or raise `NotCompilable`.

    With `may_stop`, the program has an input by which the solver can end the session.
    """
    variables = Variables(clears_unused=True)
    return in_passes(setup, partial(_bet_step, may_stop), variables, CAPACITIES[0])
