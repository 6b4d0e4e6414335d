"""A function's bytecode, with most differences between versions of Python smoothed over.

Bytecode is read, and not source, because a notebook, the prompt and a worker may have no source.
"""

import dis
import re
import sys
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

from crapsim._compiler.frontend.values import NotCompilable

NEWEST_PYTHON = (3, 15)  # a later one may give an instruction another meaning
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
    name: str
    arg: int
    value: Any  # for a jump, the position of its target
    text: str
    effect: int  # on the depth of the stack
    line: int | None
    method: str  # the name of the method that runs it


class Handler(NamedTuple):
    target: int
    depth: int
    pushes_position: bool


class Bytecode(NamedTuple):
    ops: tuple[Opcode, ...]
    loop_ends: dict[int, int]  # by the start of a loop, the last jump back to it
    handlers: dict[int, Handler]  # by position, if the code has a `try`
    doomed: frozenset[int]  # the positions from which it can only go on to a `raise`
    targets: frozenset[int]  # of jumps


def _doomed(ops: list[Opcode], jumps: set[int]) -> frozenset[int]:
    doomed: set[int] = set()
    for at, op in reversed(list(enumerate(ops))):
        following = {*[at + 1] * (op.name != "JUMP"), *[op.value] * (at in jumps)}
        if op.name == "RAISE_VARARGS" or (following <= doomed and "RETURN" not in op.name):
            doomed.add(at)
    return frozenset(doomed)


@lru_cache(maxsize=1024)
def decode(code: CodeType, file: str) -> Bytecode:
    """`file` keeps equal code from two files apart in the cache."""
    if sys.version_info[:2] > NEWEST_PYTHON:
        raise NotCompilable("this version of Python is newer than the compiler", "upgrade crapsim")
    listing = dis.Bytecode(code)
    instructions = list(listing)
    position = {each.offset: i for i, each in enumerate(instructions)}
    ops, loop_ends = [], {}
    for i, each in enumerate(instructions):
        name = re.sub("_(FORWARD|BACKWARD)_IF", "_IF", _SAME_AS.get(each.opname, each.opname))
        value = code.co_consts[each.arg or 0] if name == "KW_NAMES" else each.argval
        if each.opcode in dis.hasjrel:
            value = position[value]
            if value <= i:
                loop_ends[value] = i
        effect = dis.stack_effect(each.opcode, each.arg, jump=False)
        line = each.positions.lineno if each.positions else None
        ops.append(Opcode(name, each.arg or 0, value, each.argrepr, effect, line, name.lower()))
    handlers: dict[int, Handler] = {}
    if any(op.name == "PUSH_EXC_INFO" for op in ops):
        for entry in listing.exception_entries:  # type: ignore[attr-defined]
            handler = Handler(position[entry.target], entry.depth, entry.lasti)
            handlers |= {i: handler for at, i in position.items() if entry.start <= at < entry.end}
    jumps = {i for i, each in enumerate(instructions) if each.opcode in dis.hasjrel}
    targets = frozenset(ops[i].value for i in jumps)
    return Bytecode(tuple(ops), loop_ends, handlers, _doomed(ops, jumps), targets)
