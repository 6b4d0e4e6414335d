"""Puts a program's instructions in an order that keeps few values waiting in registers.

The rules settle every bet, then make every bet, and only then add up the totals. In that order a
large strategy has hundreds of values waiting at once, and much of its time goes on moving them to
and from memory. So an instruction is moved up once it is the last to need one of its operands.
LLVM does not look far enough ahead to do that.
"""

from crapsim._compiler.ir.ops import Op
from crapsim._compiler.ir.program import Program

_FREE = (Op.CONST, Op.VARIABLE)  # these are in memory already, and are read where they are used


def in_order(program: Program) -> list[int]:
    """Return the positions of a program's instructions, in the order in which to carry them out."""
    steps = program.instructions
    users: list[set[int]] = [set() for _ in steps]  # that have yet to be carried out
    for at, step in enumerate(steps):
        for arg in step.args:
            users[arg].add(at)
    is_last = [not own for own in users]
    order: list[int] = []
    is_done = [step.op in _FREE for step in steps]

    def frees_a_register(at: int) -> bool:
        args = steps[at].args
        if is_done[at] or not all(is_done[x] for x in args):
            return False
        return is_last[at] or any(len(users[x]) == 1 and steps[x].op not in _FREE for x in args)

    for first in range(len(steps)):
        waiting = [first]
        while waiting:
            if is_done[at := waiting.pop()]:
                continue
            order.append(at)
            is_done[at] = True
            near = set(users[at])
            for arg in steps[at].args:
                users[arg].discard(at)
                near |= users[arg] if len(users[arg]) == 1 else set()
            waiting += filter(frees_a_register, sorted(near, reverse=True))
    return order
