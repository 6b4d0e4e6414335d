"""A finished program: plain data that can be printed, digested and turned into machine code."""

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


def roll_code(faces: tuple[int, ...]) -> int:
    return sum(faces) | min(faces, default=0) << FACE_SHIFT


class Instruction(NamedTuple):
    op: Op
    type: Type
    args: tuple[int, ...]  # positions of earlier instructions
    value: Any
    domain: Domain


class Update(NamedTuple):
    """A variable while its program is being built."""

    name: str
    initial: float
    domain: Domain
    next: Node
    is_total: bool = False  # it is only added to, so it may come close to the word's limit


class Variable(NamedTuple):
    name: str
    type: Type
    initial: float
    domain: Domain
    next: int  # the instruction whose value it takes after each step
    is_total: bool


@dataclass(frozen=True)
class Program:
    """One step: it reads the variables and the next roll, and gives each variable a new value."""

    instructions: tuple[Instruction, ...]
    variables: tuple[Variable, ...]
    # These variables are not read. A step gives what they gain, and its caller adds that up.
    sums: frozenset[str] = frozenset()

    @staticmethod
    def of(updates: Iterable[Update], results: Iterable[str]) -> "Program":
        """Keep what the variables named in `results` depend on."""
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
        """A digest of the arithmetic, in which the names of variables play no part."""
        numbers = {variable.name: i for i, variable in enumerate(self.variables)}
        steps = [
            (
                op.value,
                args,
                numbers.get(value, value)
                if op is Op.VARIABLE
                else None
                if op is Op.ASSUME
                else value,
            )
            for op, _, args, value, _ in self.instructions
        ]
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
