"""A whole session as one step: settle the roll, let each part act, apply the stop rules."""

import numbers
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from crapsim._base.collector import collector_paused
from crapsim._base.usercode import code_of
from crapsim._compiler.frontend.calls import Interpreter
from crapsim._compiler.frontend.dicts import has_key
from crapsim._compiler.frontend.kinds import Kind, kind_of
from crapsim._compiler.frontend.values import Dict, NotCompilable, Value
from crapsim._compiler.ir.budget import Budget, OverBudget
from crapsim._compiler.ir.domain import ANY, NOT_NEGATIVE, Domain
from crapsim._compiler.ir.fit import fit
from crapsim._compiler.ir.graph import Graph
from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.ops import Op
from crapsim._compiler.ir.program import ABANDONED, FINISHED, PLAYING, STATUS, Program
from crapsim._compiler.memory import Shape
from crapsim._compiler.player import CompiledPlayer
from crapsim._compiler.settle import MARKS, settle
from crapsim._compiler.standing import odds_wanted, play_standing
from crapsim._compiler.table import ON_LAYOUT as ON_LAYOUT
from crapsim._compiler.table import POINT as POINT
from crapsim._compiler.table import Bet, Table, most_chips
from crapsim._compiler.turn import Turn
from crapsim._compiler.variables import Variables
from crapsim._strategy.function import Function
from crapsim._strategy.setup import Setup
from crapsim._strategy.standing import Standing
from crapsim._strategy.statistics import SHORTFALLS, STATISTICS
from crapsim._table.bets import COME, PLAYED_OUT, SIDE, Spot
from crapsim._table.leaving import CONTRACTS
from crapsim._table.limits import NEVER, Stop
from crapsim._table.settle import net_of

CAPACITIES = (16, 48)  # see `Context`; the second is for sessions that pass the first
MAX_INSTRUCTIONS = 30_000
MARKS_PER_POINT = 13  # in the index of a side bet that is left unplayed
_MAX_PASSES = 60


class Term(NamedTuple):
    """A share of the expected net: one variable, times a weight that `picker` may choose."""

    amount: str
    weights: dict[int, int]
    picker: str | None = None

    def table(self) -> list[int]:
        """List the weights by index. A finished session has none that is past the end."""
        size = (max(self.weights) // MARKS_PER_POINT + 1) * MARKS_PER_POINT if self.picker else 1
        return [self.weights.get(key, 0) for key in range(size)]


@dataclass(frozen=True)
class Compiled:
    program: Program
    terms: tuple[Term, ...]
    bounded: str | None  # what relies on the capacity, with the user's line
    costly: str | None  # what was too large to work out, likewise
    chip: int
    most: int
    spots: tuple[Spot, ...]  # that each part can bet on

    @cached_property
    def has_few_states(self) -> bool:
        """Say whether every stake and remembered number takes only a few values."""
        own = (v for v in self.program.variables if v.name.startswith("part") and v.type != "bool")
        return all(v.domain.values or v.name.endswith((" odds", " marks")) for v in own)

    def fitted(self, bits: int) -> Program:
        return fit(self.program, _results(self.terms), bits, self.most)


def _results(terms: tuple[Term, ...]) -> list[str]:
    return [
        STATUS,
        ON_LAYOUT,
        POINT,
        *(each.name for each in STATISTICS),
        *(name for t in terms for name in (t.amount, t.picker) if name),
    ]


@dataclass
class _Part:
    """What the passes have found out about one part of the strategy."""

    name: str
    shape: Shape
    spots: dict[Spot, int] = field(default_factory=dict)


def _load_bets(variables: Variables, part: _Part) -> dict[Spot, Bet]:
    bets = {}
    for spot, mode in sorted(part.spots.items()):
        name, zero = f"{part.name} {spot}", variables.graph.node(0)
        for suffix, first in ("", 0), (" odds", 0), (" mode", mode):
            variables.write(name + suffix, first, initial=True)
        stake, odds, how = (variables.read(name + suffix) for suffix in ("", " odds", " mode"))
        marks = variables.declare(f"{name} marks", MARKS) if spot.kind in SIDE else zero
        bets[spot] = Bet(stake, odds, how, marks)
    return bets


def _save_bet(variables: Variables, name: str, bet: Bet, has_marks: bool) -> None:
    graph = variables.graph
    variables.write(name, graph.not_negative(bet.stake))
    variables.write(f"{name} odds", graph.not_negative(bet.odds))
    variables.write(f"{name} mode", bet.mode, widest=Domain.between(0, 3))
    if has_marks:
        variables.write(f"{name} marks", bet.marks)


def _play_function(turn: Turn, function: Function, shape: Shape) -> None:
    context, variables = turn.context, turn.table.variables
    shape.save(context, variables, turn.name, {}, initial=True)
    player = CompiledPlayer(turn, shape.load(context, variables, turn.name))

    def check_return(value: Value) -> None:
        if kind_of(value) not in Kind.NONE | Kind.BOOL:
            context.abandon()

    def check_keys(memory: Value) -> None:
        if not isinstance(memory, Dict) or memory.cls is not dict:
            raise NotCompilable("it replaces player.memory", "change its keys instead")
        for key in memory.entries:
            if not isinstance(key, str | numbers.Real | np.bool_):
                context.abandon_if(has_key(context, memory, key))

    true = context.graph.true
    context.when(true, lambda: context.each(context.call(function.function, player), check_return))
    context.each(player.memory, check_keys)
    shape.save(context, variables, turn.name, player.memory)


def _place(part: Function, line: str = "") -> str:
    """Name a function, with the line at fault or else its first."""
    code = code_of(part.function)
    line = line or (f"{Path(code.co_filename).name}, line {code.co_firstlineno}" if code else "")
    return f"strategy {part.name}{f' ({line})' * bool(line)}: "


def place_of(setup: Setup) -> str:
    """Name a strategy for a message, with its function's first line."""
    own = [part for part in setup.strategy.parts if isinstance(part, Function) and part.from_user]
    return _place(own[0]) if len(own) == 1 else f"strategy {setup.strategy.text}: "


def _too_large(where: str) -> NotCompilable:
    problem = NotCompilable(
        "it has too many steps or cases",
        "work out large tables outside the function, and use fewer calculated names and keys",
    )
    problem.where = where
    return problem


def _at_goal(table: Table, layouts: list[dict[Spot, Bet]]) -> Node:
    limits, net = table.setup.limits, table.net
    if not limits.goal:
        return table.graph.false
    if limits.walk_away_goal:
        net -= sum(bet.stake for bets in layouts for x, bet in bets.items() if x.kind in CONTRACTS)
    return net >= -(-limits.winning_net // table.setup.house.chip)


def _left_up(spot: Spot, bet: Bet, walks_away: Node) -> Bet:
    """Return what is rolled out of a bet, once the session has stopped."""
    if spot.kind not in PLAYED_OUT:
        return bet._replace(stake=bet.stake.graph.node(0))
    stake = bet.stake if spot.kind in CONTRACTS else walks_away.choose(0, bet.stake)
    return bet._replace(stake=stake, odds=walks_away.choose(0, bet.odds))


def _stop_reason(table: Table, broke: Node) -> Node:
    limits, chip, net = table.setup.limits, table.setup.house.chip, table.net
    last_roll, last_stop = limits.last_roll
    reasons = [
        (Stop.RUIN, broke),
        (Stop.STOP_LOSS, net <= limits.losing_net // chip if limits.stop_loss else False),
        (Stop.LEFT, table.leaving),
        (Stop.SHOOTERS, table.seven_outs.eq(limits.shooters) if limits.shooters else False),
        (last_stop, table.rolls.eq(last_roll) if last_roll != NEVER else False),
    ]
    reason = table.graph.node(0)
    for stop, holds in reversed(reasons):
        reason = table.graph.node(holds).choose(stop, reason)
    return reason


def _worth(table: Table, spot: Spot, point: int) -> int:
    """Return what a chip on a line, come or put bet is expected to make."""
    return sum(w * e.result for e, w in table.setup.expectation.to_the_end(spot, point, 0).items())


def _expect_change(table: Table, spot: Spot, old: Node, new: Node, where: Node) -> None:
    """Count a bet that is played to its end, as it goes up or comes down."""
    house = table.house
    if spot.kind in SIDE:  # they change only before a come-out, with nothing marked
        for ending, weight in table.setup.expectation.to_the_end(spot, 0, 0).items():
            change = net_of(house, spot, new, ending) - net_of(house, spot, old, ending)  # type: ignore[arg-type]
            table.expected[weight] += where.choose(change)
        return
    points = {"pass": (0,), "come": house.points, "put": house.points}.get(
        spot.kind, (0, *house.points)
    )
    weights = {point: _worth(table, spot, point) for point in points}
    table.expect(table.point, weights, where.choose(new - old))


def _unplayed(table: Table, name: str, spot: Spot, bet: Bet) -> list[Term]:
    """Take off what a bet that is not rolled out was still expected to make."""
    house, expectation, points = table.house, table.setup.expectation, (0, *table.house.points)

    def output(suffix: str, value: Node) -> str:
        table.variables.declare(name + suffix, ANY)
        table.variables.write(name + suffix, value)
        return name + suffix

    if spot.kind not in SIDE:
        return [
            Term(output(" left", bet.stake), {p: -_worth(table, spot, p) for p in points}, "point")
        ]
    index = output(" index", bet.marks * MARKS_PER_POINT + table.point)
    weights = expectation.of_unplayed(spot)
    return [
        Term(
            output(f" left {i}", table.graph.node(net_of(house, spot, bet.stake, ending))),  # type: ignore[arg-type]
            {
                marks * MARKS_PER_POINT + point: -weight
                for (marks, point), weight in by_state.items()
            },
            index,
        )
        for i, (ending, by_state) in enumerate(weights.items())
    ]


def _step(
    setup: Setup, context: Interpreter, variables: Variables, parts: list[_Part]
) -> list[Term]:
    table, graph, limits = Table(setup, context, variables), context.graph, setup.limits
    settled = [settle(table, _load_bets(variables, part)) for part in parts]
    net, outlay = table.net, table.outlay
    variables.write("net", net)
    table.count("wagered", table.wagered)
    _keep_highest(table, "drawdown", _keep_highest(table, "peak", net) - net)

    turns = []
    for part, entry, (bets, decisions) in zip(parts, setup.strategy.parts, settled, strict=True):
        turns.append(turn := Turn(table, part.name, bets, decisions, part.spots))
        if isinstance(entry, Standing):
            stake = graph.node(entry.stake // setup.house.chip)
            shape = part.shape if entry.progression else None
            play_standing(turn, entry, stake, odds_wanted(turn, entry), shape)
            continue
        try:
            _play_function(turn, entry, part.shape)
        except NotCompilable as problem:
            problem.where = _place(entry, problem.where.removesuffix(": "))
            raise
        except (OverBudget, RecursionError):
            raise _too_large(_place(entry, context.where.removesuffix(": "))) from None

    stopped = variables.declare("stop", Domain.between(0, max(Stop)))
    at_goal = _at_goal(table, [bets for bets, _ in settled])
    broke = (outlay + net).eq(0) & table.outlay.eq(outlay) & table.skipped.ne(0)
    stop = stopped.ne(0).choose(stopped, at_goal.choose(Stop.GOAL, _stop_reason(table, broke)))
    playing = stop.eq(0)
    variables.write("stop", stop)
    variables.write(ON_LAYOUT, playing.choose(table.outlay + net))
    _keep_highest(table, "outlay", playing.choose(table.outlay))
    for name in SHORTFALLS:
        table.count(name, playing.choose(getattr(table, name)))

    terms, to_roll_out = [], graph.node(0)
    walks_away = stop.eq(Stop.GOAL) if limits.walk_away_goal else graph.false
    for turn, (before, _) in zip(turns, settled, strict=True):
        for spot, old in before.items():
            name, new = f"{turn.name} {spot}", turn.bets[spot]
            rest = _left_up(spot, old, walks_away)
            _save_bet(variables, name, Bet(*map(playing.choose, new, rest)), spot.kind in SIDE)
            if spot.kind in PLAYED_OUT:
                _expect_change(table, spot, old.stake, new.stake, playing)
                if rest.stake is not old.stake:
                    _expect_change(table, spot, old.stake, rest.stake, walks_away)
                if limits.run_out:
                    to_roll_out = to_roll_out | rest.stake
                elif spot.number or spot.kind not in COME:
                    terms += _unplayed(table, name, spot, old)
    for i, (weight, amount) in enumerate(table.expected.items()):
        if amount is not graph.node(0):
            table.count(f"expected {i}", amount, ANY)
            terms.append(Term(f"expected {i}", {0: weight}))

    variables.declare(STATUS, Domain.between(PLAYING, ABANDONED))
    abandoned = stopped.eq(0) & ~at_goal & context.abandoned
    finished = ~playing & to_roll_out.eq(0)
    variables.write(STATUS, abandoned.choose(ABANDONED, finished.choose(FINISHED, PLAYING)))
    return terms


def _keep_highest(table: Table, name: str, value: Node) -> Node:
    highest = table.graph.apply(
        Op.MAX, table.variables.declare(name, NOT_NEGATIVE, is_total=True), value
    )
    table.variables.write(name, highest)
    return highest


def compile_session(
    setup: Setup, capacity: int, check: Callable[[], None] = lambda: None
) -> Compiled:
    """Compile a strategy, or raise `NotCompilable`. `check` may raise to cancel that."""
    variables, budget = Variables(), Budget(check)
    parts = [_Part(f"part{i}", Shape(f"part{i}")) for i in range(len(setup.strategy.parts))]

    @collector_paused()
    def one_pass() -> Compiled | None:
        budget.begin_pass()
        context = Interpreter(Graph(budget), capacity)
        variables.begin(context.graph)
        terms = tuple(_step(setup, context, variables, parts))
        if variables.learn():
            return None
        program = Program.of(variables.updates(), _results(terms))
        return Compiled(
            program,
            terms,
            context.bounded,
            context.costly,
            setup.house.chip,
            most_chips(setup),
            tuple(spot for part in parts for spot in part.spots),
        )

    try:
        compiled = next(filter(None, (one_pass() for _ in range(_MAX_PASSES))), None)
        if compiled and variables.widened and variables.found != variables.domains:
            # Widening overshoots. What the last pass found is often narrower, and as sound.
            variables.domains |= variables.found
            compiled = one_pass() or compiled
    except (OverBudget, RecursionError):
        compiled = None
    if compiled is None or len(compiled.program.instructions) > MAX_INSTRUCTIONS:
        raise _too_large(place_of(setup))
    return compiled
