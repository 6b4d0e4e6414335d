"""Telling users' code from installed code, and finding all that a user's function can reach."""

import collections
import contextlib
import dis
import functools
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

_INSTALLED = (Path(__file__).parent, Path(sysconfig.get_path("stdlib")))
_LEAVES = (int, float, str, bytes, bool, type(None))
_GLOBAL_USES = ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL", "DELETE_GLOBAL")


@functools.cache
def own_folder(file: str | None) -> Path | None:
    """Return a source file's folder, unless the file is Python's, ours or an installed one."""
    if not file or is_installed(file) or not Path(file).is_file():
        return None
    return Path(file).resolve().parent


@functools.cache
def is_installed(file: str) -> bool:
    path = Path(file)
    packaged = {"site-packages", "dist-packages"} & set(path.parts)
    return bool(packaged) or file.startswith("<frozen") or any(map(path.is_relative_to, _INSTALLED))


def is_users_class(kind: type) -> bool:
    module = sys.modules.get(kind.__module__)
    if module is None or kind.__module__ == "__main__":
        return True
    return own_folder(getattr(module, "__file__", None)) is not None


def code_of(function: object) -> CodeType | None:
    while isinstance(function, functools.partial):
        function = function.func
    return getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)


def source_file(function: object) -> str | None:
    return code.co_filename if (code := code_of(function)) else None


def names_in(code: CodeType) -> frozenset[str]:
    inner = (names_in(const) for const in code.co_consts if isinstance(const, CodeType))
    return frozenset(code.co_names).union(*inner)


def operands(code: CodeType, *operations: str) -> set[str]:
    """Unlike `names_in`, this leaves out attributes: `player.net` is no use of a global `net`."""
    own = {step.argval for step in dis.get_instructions(code) if step.opname in operations}
    return own.union(*(operands(c, *operations) for c in code.co_consts if isinstance(c, CodeType)))


class Reached(NamedTuple):
    value: Any
    names: frozenset[str]  # the names in use nearby
    contents: Any  # a function that lists what the value holds now


def _attributes(value: object) -> list[object]:
    slots = (slot for base in type(value).__mro__ for slot in getattr(base, "__slots__", ()))
    return [
        *getattr(value, "__dict__", {}).values(),
        *(getattr(value, slot, None) for slot in slots),
    ]


def _in_cells(function: FunctionType) -> list[object]:
    values = []
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):
            values.append(cell.cell_contents)
    return values


def _lister(value: Any, names: frozenset[str]) -> Any:
    if isinstance(value, FunctionType) and not is_installed(value.__code__.co_filename):
        used = sorted(operands(value.__code__, *_GLOBAL_USES))
        imported = sorted(operands(value.__code__, "IMPORT_NAME"))
        modules = [sys.modules.get(name) for name in imported]
        fixed = value.__defaults__, value.__kwdefaults__, *modules
        return lambda: [
            *map(value.__globals__.get, used),
            *_in_cells(value),
            *vars(value).values(),
            *fixed,
        ]
    if isinstance(value, ModuleType):
        own = sorted(names) if own_folder(vars(value).get("__file__")) else []
        return lambda: list(map(vars(value).get, own))
    if isinstance(value, type):
        bases = list(filter(is_users_class, value.__mro__))
        hidden = (
            "__doc__",
            "__firstlineno__",
            "__module__",
            "__static_attributes__",
            "__slotnames__",
            "__annotations__",
            "__annotations_cache__",
        )
        return lambda: [x for base in bases for name, x in vars(base).items() if name not in hidden]
    if isinstance(value, functools.partial):
        return lambda: [value.func, value.args, value.keywords]
    if isinstance(value, MethodType | BuiltinMethodType | classmethod | staticmethod | property):
        parts = [getattr(value, name, None) for name in ("__func__", "__self__", "fget")]
        return lambda: parts
    if isinstance(value, dict):
        return lambda: [*value, *value.values()]
    if isinstance(value, list | tuple | set | frozenset | collections.deque | bytearray):
        return lambda: list(value)
    if isinstance(value, SimpleNamespace) or is_users_class(type(value)):
        return lambda: [type(value), *_attributes(value)]
    wrapped = [getattr(value, "__wrapped__", None)] if callable(value) else []
    return lambda: wrapped


def reachable(function: object) -> Iterator[Reached]:
    """Yield a function, and every helper, container and object of the user's that it refers to."""
    seen: dict[object, object] = {}
    waiting = [(function, frozenset[str]())]
    while waiting:
        value, names = waiting.pop()
        if type(value) in _LEAVES or id(value) in seen:
            continue
        if isinstance(value, FunctionType):
            names = names_in(value.__code__)
        if not isinstance(value, ModuleType):  # each user of a module may read other names of it
            seen[id(value)] = value
        elif (id(value), names) in seen:
            continue
        else:
            seen[id(value), names] = value
        contents = _lister(value, names)
        yield Reached(value, names, contents)
        waiting += [(part, names) for part in contents()]
