"""Compiles a step for the exact solver: cash is ample, and each bet's money is a result."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from crapsim._compiler.expected import ExpectedAmounts
from crapsim._compiler.frontend.values import Native, Value, expect
from crapsim._compiler.ir.domain import Domain
from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.program import Update
from crapsim._compiler.passes import Pass, in_passes
from crapsim._compiler.step import CAPACITIES
from crapsim._compiler.variables import Variables
from crapsim._strategy.account import row_of
from crapsim._strategy.session import Session
from crapsim._strategy.setup import Setup
from crapsim._table.bets import Spot
from crapsim._table.endings import Throw

STOPS = "stops"  # an input: 1 if the player has stopped, or stops after this roll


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


def _step(may_stop: bool, one: Pass) -> Callable[[], BetStep]:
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
    return in_passes(setup, partial(_step, may_stop), variables, CAPACITIES[0])
