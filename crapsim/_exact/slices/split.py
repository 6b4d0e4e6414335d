"""Splits a compiled strategy into slices: for each bet, the code that its money depends on."""

from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

from crapsim._compiler.bet_step import STOPS, BetMoney, BetStep
from crapsim._compiler.expected import POINT
from crapsim._compiler.ir.domain import ANY
from crapsim._compiler.ir.needs import Needs, covers, needs_of
from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.ops import Op
from crapsim._compiler.ir.program import PLAYING, ROLL, STATUS, Program, Update

# A slice's results. The last three are conditions: see `BetStep`.
NET, WAGERED, LEAVES, ABANDONS, NUMERIC = (
    f"result {name}" for name in ("net", "wagered", "leaves", "abandons", "numeric")
)
RESULTS = (NET, WAGERED, LEAVES, ABANDONS, NUMERIC, STATUS)


class Slice(NamedTuple):
    program: Program
    needs: Needs
    bets: tuple[BetMoney, ...]

    @property
    def reads_faces(self) -> bool:
        steps = self.program.instructions
        return any(x.op is Op.QUOTIENT and steps[x.args[0]].value == ROLL for x in steps)


@dataclass
class _Group:
    needs: Needs
    bets: list[BetMoney] = field(default_factory=list)
    conditions: list[tuple[str, Node]] = field(default_factory=list)


def split(step: BetStep) -> list[Slice]:
    """Bets share a slice where that adds no state. So does each condition that ends the code."""
    updates = {update.name: update.next for update in step.updates}
    graph, groups = step.leaves.graph, list[_Group]()

    def needs_for(*results: Node) -> Needs:
        needs = needs_of([updates[POINT], *results], updates)
        return {name: need for name, need in needs.items() if name not in (ROLL, STOPS)}

    def group_for(needs: Needs) -> _Group:
        if not (found := next((x for x in groups if covers(x.needs, needs)), None)):
            groups.append(found := _Group(needs))
        return found

    bets = [(needs_for(bet.net, bet.wagered), bet) for bet in step.bets]
    for needs, bet in sorted(bets, key=lambda pair: -len(pair[0])):
        group_for(needs).bets.append(bet)
    abandons = ((NUMERIC if numeric else ABANDONS, x) for x, numeric in step.abandons.items())
    for name, condition in (LEAVES, step.leaves), *abandons:
        if condition is not graph.false:
            group_for(needs_for(condition)).conditions.append((name, condition))

    def sliced(group: _Group) -> Slice:
        results = {
            NET: sum((bet.net for bet in group.bets), graph.node(0)),
            WAGERED: sum((bet.wagered for bet in group.bets), graph.node(0)),
            STATUS: graph.node(PLAYING),
        }
        for name in (LEAVES, ABANDONS, NUMERIC):
            conditions = (condition for kind, condition in group.conditions if kind == name)
            results[name] = reduce(graph.either, conditions, graph.false)
        outputs = [Update(name, 0, ANY, node) for name, node in results.items()]
        program = Program.of([*step.updates, *outputs], [POINT, *RESULTS])
        return Slice(program, group.needs, tuple(group.bets))

    return list(map(sliced, groups))
