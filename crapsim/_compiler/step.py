"""Compiles one step of the session loop: settle the roll, and then bet or stop.

Compiles a step for the exact solver: cash is ample, and each bet's money is a result.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from crapsim._compiler.expected import POINT, ExpectedAmounts, Term
from crapsim._compiler.frontend.values import Native, Value, expect
from crapsim._compiler.ir.domain import Domain
from crapsim._compiler.ir.fit import fit
from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.program import ABANDONED, FINISHED, PLAYING, STATUS, Program, Update
from crapsim._compiler.parts import place_of, too_large
from crapsim._compiler.passes import ON_LAYOUT, Pass, in_passes
from crapsim._compiler.rack import most_chips
from crapsim._compiler.variables import Variables, stakes_of
from crapsim._strategy.account import row_of
from crapsim._strategy.session import Session
from crapsim._strategy.setup import Setup
from crapsim._strategy.statistics import STATISTICS
from crapsim._table.bets import Spot
from crapsim._table.endings import Throw

# The longest lists and loops that code allows for. Longer ones get code with the second.
CAPACITIES = (16, 48)
_MAX_INSTRUCTIONS = 30_000
STOPS = "stops"  # an input: 1 if the player has stopped, or stops after this roll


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
    of_terms = (name for term in terms for name in (term.amount, term.picker) if name)
    return [STATUS, ON_LAYOUT, POINT, *(each.name for each in STATISTICS), *of_terms]


def _session_step(one: Pass) -> Callable[[], Compiled]:
    """Load a session from its variables, follow `Session.step`, and save it again."""
    setup, context, variables = one.setup, one.context, one.variables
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
    compiled = in_passes(setup, _session_step, Variables(), capacity, check)
    if len(compiled.program.instructions) > _MAX_INSTRUCTIONS:
        raise too_large(place_of(setup))
    return compiled


class BetMoney(NamedTuple):
    """What a roll does to one bet of one part, in chips. Come bets count as one."""

    slots: tuple[str, ...]  # the variables of its stakes; their names start those of the rest
    net: Node
    wagered: Node


class BetStep(NamedTuple):
    updates: list[Update]
    bets: list[BetMoney]
    leaves: Node
    abandons: dict[Node, bool]  # as in `Context`
    obstacle: str | None  # the likely reason, should one of those hold


def _play(session: Session, throw: Throw, stops: bool, post: Callable[..., None]) -> bool:
    """`Session.step`, with the stop rules left to the caller. Return whether the player leaves."""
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


def _bet_step(may_stop: bool, one: Pass) -> Callable[[], BetStep]:
    context, graph = one.context, one.context.graph
    nets, wagers = (defaultdict[tuple[int, str], Node](lambda: graph.node(0)) for _ in range(2))

    def post(part: Value, spot: Value, net: Value, wagered: Value) -> None:
        bet = expect(int, part), row_of(expect(Spot, spot))
        nets[bet] += context.guard.choose(context.node(net))
        wagers[bet] += context.guard.choose(context.node(wagered))

    session = one.load_session(None, ExpectedAmounts(context, one.setup, one.variables), None)
    stops = graph.variable(STOPS, "int", Domain.between(0, may_stop)).ne(0)
    leaves = context.truth(context.follow(_play, session, one.throw(), stops, Native(post)))
    one.save_session(session)

    def money(part: int, name: str) -> BetMoney:
        own = one.parts[part]
        slots = tuple(f"{own.name} {spot}" for spot in own.spots if row_of(spot) == name)
        return BetMoney(slots, nets[part, name], wagers[part, name])

    return lambda: BetStep(
        one.variables.updates(),
        [money(*bet) for bet in nets],
        leaves,
        context.abandons,
        context.bounded or context.costly,
    )


def compile_bet_step(setup: Setup, may_stop: bool) -> BetStep:
    """Compile a strategy that has no bankroll, or raise `NotCompilable`."""
    variables = Variables(clears_unused=True)
    return in_passes(setup, partial(_bet_step, may_stop), variables, CAPACITIES[0])
