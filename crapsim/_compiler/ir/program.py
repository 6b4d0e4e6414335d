"""A finished program: plain data that can be printed, hashed, run or turned into machine code.

A program is a list of *instructions*, each an operation on earlier ones, and a list of *variables*,
each of which names the instruction that gives its next value. `Program.of` makes one from a graph's
nodes, and drops whatever the results do not depend on. If `rolls` goes up by 1 and `wagered` by 5,
and only `rolls` is a result, the program prints as:

    %0 = add rolls, 1
    rolls <- %0
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from crapsim._compiler.ir.domain import Domain
from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.ops import Op, Type

# Values of the variable STATUS. A session that is ABANDONED met something that its program
# does not cover, such as an illegal bet, and is played again by a slower engine.
STATUS = "status"
PLAYING, FINISHED, ABANDONED = range(3)
# The step's input: the total in the low four bits and the lower face above them. It is zero
# on a session's first step, which has a turn and no roll.
ROLL = "roll"
FACE_SHIFT = 4
INPUT = "input "  # starts the name of a variable that is given for each session, and never changes


def roll_code(faces: tuple[int, ...]) -> int:
    """Pack two dice into the number that a program reads as its roll. With none, it is 0."""
    return sum(faces) | min(faces, default=0) << FACE_SHIFT


class Instruction(NamedTuple):
    """One operation of a program, with its operands and what is known of its result."""

    op: Op
    type: Type
    args: tuple[int, ...]  # positions of earlier instructions
    value: Any  # a constant's number, a variable's name, a table or a domain: see `Op`
    domain: Domain


class Update(NamedTuple):
    """A session's variable and the expression for its value after a roll, to make a `Program`."""

    name: str
    initial: float
    domain: Domain
    next: Node
    is_total: bool = False  # it is only added to, so it may come close to the word's limit


class Variable(NamedTuple):
    """A number or boolean that a session keeps from one roll to the next."""

    name: str
    type: Type
    initial: float
    domain: Domain
    next: int  # the instruction whose value it takes after each step
    is_total: bool


@dataclass(frozen=True)
class Program:
    """The instructions for one roll: they read the dice, and give each variable a new value."""

    instructions: tuple[Instruction, ...]
    variables: tuple[Variable, ...]
    # Totals that the program never reads. It gives only what each gains, and its caller adds that.
    sums: frozenset[str] = frozenset()

    @staticmethod
    def of(updates: Iterable[Update], results: Iterable[str]) -> "Program":
        """Make the program that updates the variables in `results`, and all that they depend on."""
        by_name = {update.name: update for update in updates}
        live = dict.fromkeys(results)
        needed: set[Node] = set()
        waiting = [by_name[name].next for name in live]
        while waiting:
            node = waiting.pop()
            if node not in needed:
                needed.add(node)
                waiting += node.args
                if node.op is Op.VARIABLE and node.value in by_name:
                    live[node.value] = None
                    waiting.append(by_name[node.value].next)
        position = {node: i for i, node in enumerate(sorted(needed, key=lambda x: x.id))}
        return Program(
            tuple(
                Instruction(n.op, n.type, tuple(position[a] for a in n.args), n.value, n.domain)
                for n in position
            ),
            tuple(
                Variable(u.name, u.next.type, u.initial, u.domain, position[u.next], u.is_total)
                for u in by_name.values()
                if u.name in live
            ),
        )

    @cached_property
    def digest(self) -> str:
        """A hash of the program's arithmetic, which does not depend on its variables' names."""
        numbers = {variable.name: i for i, variable in enumerate(self.variables)}
        steps = []
        for op, _, args, value, _ in self.instructions:
            if op is Op.VARIABLE:
                value = numbers.get(value, value)
            steps.append((op.value, args, None if op is Op.ASSUME else value))
        ends = [(variable.initial, variable.next) for variable in self.variables]
        return hashlib.sha256(repr((steps, ends)).encode()).hexdigest()

    def __str__(self) -> str:
        names: list[str] = []
        lines: list[str] = []
        for op, _, args, value, _ in self.instructions:
            if op in (Op.CONST, Op.VARIABLE, Op.ASSUME):
                names.append(names[args[0]] if args else str(value))
                continue
            names.append(f"%{len(lines)}")
            words = [*(names[arg] for arg in args), *[str(value)] * (op is Op.LOOKUP)]
            lines.append(f"{names[-1]} = {op.value} {', '.join(words)}")
        return "\n".join(lines + [f"{v.name} <- {names[v.next]}" for v in self.variables])
