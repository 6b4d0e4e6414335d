"""Decodes a function's bytecode, and hides most differences between versions of Python.

The compiler reads bytecode because a notebook, the prompt or a worker may have no source text. A
*position* is an index into the list of instructions, and jumps are given as positions.

For example, on Python 3.11 ``lambda x: x + 1`` is decoded as NOP, LOAD_FAST, LOAD_CONST, BINARY_OP
and RETURN_VALUE. The NOP was RESUME, which means nothing to the compiler.
"""

import dis
import sys
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

from crapsim._compiler.frontend.values import NotCompilable

NEWEST_PYTHON = (3, 15)  # a later one may give an instruction another meaning
# Instructions that the compiler treats as another one.
_SAME_AS = {
    **dict.fromkeys(("LOAD_FAST_CHECK", "LOAD_FAST_BORROW", "LOAD_CLOSURE"), "LOAD_FAST"),
    "LOAD_FAST_BORROW_LOAD_FAST_BORROW": "LOAD_FAST_LOAD_FAST",
    "LOAD_SMALL_INT": "LOAD_CONST",
    "LOAD_METHOD": "LOAD_ATTR",
    **dict.fromkeys(("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT"), "JUMP"),
    **dict.fromkeys(("POP_TOP", "END_FOR", "POP_ITER", "POP_EXCEPT"), "POP"),
    **dict.fromkeys(
        ("RESUME", "PRECALL", "EXTENDED_ARG", "COPY_FREE_VARS", "NOT_TAKEN", "CACHE"), "NOP"
    ),
}


class Opcode(NamedTuple):
    """One bytecode instruction, under a name that is the same in every version of Python."""

    name: str
    arg: int
    value: Any  # for a jump, the position of its target
    text: str
    effect: int  # the change in the depth of the stack
    line: int | None
    method: str  # the name of the method of `Frame` that runs it


class Handler(NamedTuple):
    """Where an exception inside a `try` jumps to, and how deep the stack is when it arrives."""

    target: int
    depth: int
    pushes_position: bool  # whether Python pushes the failing position under the exception


class Bytecode(NamedTuple):
    """A function's decoded instructions, with its loops, exception handlers and jump targets."""

    ops: tuple[Opcode, ...]
    loop_ends: dict[int, int]  # by the start of a loop, the last jump back to it
    handlers: dict[int, Handler]  # by position, if the code has a `try`
    doomed: frozenset[int]  # the positions from which every way onward ends in a `raise`
    targets: frozenset[int]  # the positions that jumps lead to


def _doomed(ops: list[Opcode], jumps: set[int]) -> frozenset[int]:
    """Find the instructions from which every way onward ends in a `raise`."""
    doomed: set[int] = set()
    for at, op in reversed(list(enumerate(ops))):
        following = set() if op.name == "JUMP" else {at + 1}
        if at in jumps:
            following.add(op.value)
        if op.name == "RAISE_VARARGS" or (following <= doomed and "RETURN" not in op.name):
            doomed.add(at)
    return frozenset(doomed)


@lru_cache(maxsize=1024)
def decode(code: CodeType, file: str) -> Bytecode:
    """Decode a code object's instructions, and find its loops and exception handlers.

    `file` is only part of the cache's key, since equal code from two files compares as equal.
    """
    if sys.version_info[:2] > NEWEST_PYTHON:
        raise NotCompilable("this version of Python is newer than the compiler", "upgrade crapsim")
    listing = dis.Bytecode(code)
    instructions = list(listing)
    position = {each.offset: i for i, each in enumerate(instructions)}
    ops, jumps, loop_ends = [], set(), {}
    for i, each in enumerate(instructions):
        name = _SAME_AS.get(each.opname, each.opname)
        name = name.replace("_FORWARD_IF", "_IF").replace("_BACKWARD_IF", "_IF")
        value = code.co_consts[each.arg or 0] if name == "KW_NAMES" else each.argval
        if each.opcode in dis.hasjrel:
            jumps.add(i)
            value = position[value]
            if value <= i:
                loop_ends[value] = i
        effect = dis.stack_effect(each.opcode, each.arg, jump=False)
        line = each.positions.lineno if each.positions else None
        ops.append(Opcode(name, each.arg or 0, value, each.argrepr, effect, line, name.lower()))
    # Generators have entries in the exception table too, which matter only if there is a `try`.
    handlers: dict[int, Handler] = {}
    if any(op.name == "PUSH_EXC_INFO" for op in ops):
        for entry in listing.exception_entries:  # type: ignore[attr-defined]
            handler = Handler(position[entry.target], entry.depth, entry.lasti)
            handlers |= {i: handler for at, i in position.items() if entry.start <= at < entry.end}
    targets = frozenset(ops[i].value for i in jumps)
    return Bytecode(tuple(ops), loop_ends, handlers, _doomed(ops, jumps), targets)
