"""A part's layout in compiled code: a slot for each bet that it can ever make.

A slot's stake is zero while no bet is up. The rules allow for that, so few of them need ask.
"""

from collections.abc import Iterable
from typing import NamedTuple, cast

from crapsim._compiler.frontend.merge import as_seq, plain
from crapsim._compiler.frontend.values import Seq, Value, expect
from crapsim._compiler.ir.domain import Domain
from crapsim._compiler.ir.graph import Graph
from crapsim._compiler.ir.node import Node, Operand
from crapsim._compiler.variables import Variables
from crapsim._table.bets import Mode, Spot, Wager
from crapsim._table.house import House


class Slot(NamedTuple):
    """The fields of a `Wager`."""

    spot: Spot
    stake: Node
    odds: Node
    mode: Node
    marks: Node

    @staticmethod
    def of(graph: Graph, wager: Value) -> "Slot":
        spot, *numbers = as_seq(graph, wager).items
        return Slot(expect(Spot, spot), *map(graph.node, cast("list[Operand]", numbers)))

    def as_wager(self, graph: Graph) -> Seq:
        spot, *numbers = self
        return as_seq(graph, (spot, *map(plain, numbers)), Wager)


def slots_of(graph: Graph, layout: Value) -> list[Slot]:
    return [Slot.of(graph, wager) for wager in expect(Seq, layout).items]


def as_layout(graph: Graph, wagers: Iterable[Value]) -> Seq:
    """It is never a constant, which Python would be given and would drop the empty slots of."""
    return as_seq(graph, tuple(wagers))


def stakes_of(part: str, spots: Iterable[Spot]) -> list[str]:
    """Name the variables that hold money."""
    return [f"{part} {spot}{suffix}" for spot in spots for suffix in ("", " odds")]


def begin_slot(variables: Variables, name: str, mode: int) -> None:
    for suffix, first in ("", 0), (" odds", 0), (" mode", mode):
        variables.write(name + suffix, first, initial=True)


def load_layout(variables: Variables, house: House, part: str, modes: dict[Spot, int]) -> Seq:
    graph, wagers = variables.graph, []
    for spot, mode in sorted(modes.items()):
        name, marks = f"{part} {spot}", graph.node(0)
        begin_slot(variables, name, mode)
        stake, odds, how = (variables.read(name + suffix) for suffix in ("", " odds", " mode"))
        if spot.is_side:
            marks = variables.declare(f"{name} marks", Domain(0, house.side_table(spot).size - 1))
        wagers.append(Slot(spot, stake, odds, how, marks).as_wager(graph))
    return as_layout(graph, wagers)


def save_layout(variables: Variables, part: str, layout: Value) -> None:
    graph = variables.graph
    for slot in slots_of(graph, layout):
        name = f"{part} {slot.spot}"
        variables.write(name, graph.not_negative(slot.stake))
        variables.write(f"{name} odds", graph.not_negative(slot.odds))
        mode = slot.mode
        if variables.clears_unused:
            mode = slot.stake.ne(0).choose(mode, variables.first(f"{name} mode"))
        variables.write(f"{name} mode", mode, widest=Domain.between(0, max(Mode)))
        if slot.marks is not graph.node(0):
            variables.write(f"{name} marks", slot.marks)
