"""Users' own Python code: loading it from a file, telling it from installed code, finding all
that it can reach, and naming its line in an error.
"""

import builtins
import collections
import contextlib
import dis
import enum
import functools
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from crapsim._base.checks import unknown
from crapsim._base.files import read_text

_INSTALLED = (Path(__file__).parents[1], Path(sysconfig.get_path("stdlib")))
_IMMUTABLE_TYPE = 1 << 8  # a flag of the classes that are written in C
_MOST_NESTED = 5  # cached properties whose values have more of them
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
    if module is builtins:  # also the module of a class that `exec` made in a bare namespace
        return not kind.__flags__ & _IMMUTABLE_TYPE and not hasattr(builtins, kind.__name__)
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
    """Return the names that certain bytecode operations use, in some code and its inner functions.

    Unlike `names_in`, this can tell the global `net` from the attribute in `player.net`.
    """
    own = {step.argval for step in dis.get_instructions(code) if step.opname in operations}
    return own.union(*(operands(c, *operations) for c in code.co_consts if isinstance(c, CodeType)))


class Reached(NamedTuple):
    value: Any
    names: frozenset[str]  # the names in use nearby
    contents: Any  # a function that lists what the value holds now


def _attributes(value: object) -> list[object]:
    slots = (slot for base in type(value).__mro__ for slot in getattr(base, "__slots__", ()))
    own = getattr(value, "__dict__", {})
    cached = "_inverted_" if isinstance(value, enum.Flag) else None  # added by the first `~`
    return [
        *(each for name, each in own.items() if name != cached),
        *(getattr(value, slot, None) for slot in slots),
    ]


def _in_cells(function: FunctionType) -> list[object]:
    values = []
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):
            values.append(cell.cell_contents)
    return values


def _is_as_made(value: object, made: object) -> bool:
    if isinstance(made, collections.defaultdict) and isinstance(value, collections.defaultdict):
        added = (each for key, each in value.items() if key not in made)
        return all(_is_as_made(value.get(key), each) for key, each in made.items()) and all(
            made.default_factory and _is_as_made(each, made.default_factory()) for each in added
        )
    return type(value) is type(made) and repr(value) == repr(made)


def _defaultdict_lister(table: Any) -> Any:
    """Make a function that lists a defaultdict's contents, less the keys that a lookup added.

    Reading a missing key adds it with the default value, which must not count as a change.
    """
    first = set(table)

    def contents() -> list[object]:
        kept = [
            key
            for key, value in table.copy().items()
            if key in first or not _is_as_made(value, table.default_factory())
        ]
        return [table.default_factory, *kept, *(table[key] for key in kept)]

    return contents


def _lister(value: Any, names: frozenset[str]) -> Any:
    """Make a function that lists what a value refers to at the time of each call."""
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
            "_value2member_map_",  # a `Flag` adds each combination to it
        )
        return lambda: [x for base in bases for name, x in vars(base).items() if name not in hidden]
    if isinstance(value, functools.partial):
        return lambda: [value.func, value.args, value.keywords]
    if isinstance(
        value,
        MethodType
        | BuiltinMethodType
        | classmethod
        | staticmethod
        | property
        | functools.cached_property,
    ):
        parts = [getattr(value, name, None) for name in ("__func__", "__self__", "fget", "func")]
        return lambda: parts
    if isinstance(value, collections.defaultdict) and value.default_factory:
        return _defaultdict_lister(value)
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


def fill_cached_properties(function: object) -> None:
    """Evaluate the cached properties that a function may read.

    Its first call would otherwise store them, and seem to change a value outside itself.
    """
    tried: set[tuple[int, str]] = set()
    for _ in range(_MOST_NESTED):
        found = list(reachable(function))
        names = frozenset[str]().union(*(each.names for each in found))
        due = [
            (each.value, name)
            for each in found
            for name in names.intersection(_cached_names(type(each.value)))
            if (id(each.value), name) not in tried
        ]
        if not due:
            return
        for value, name in due:
            tried.add((id(value), name))
            with contextlib.suppress(Exception):  # the function meets it too, if it matters
                getattr(value, name)


def _cached_names(cls: type) -> list[str]:
    members = (pair for base in cls.__mro__ if is_users_class(base) for pair in vars(base).items())
    return [name for name, member in members if isinstance(member, functools.cached_property)]


def blame(error: BaseException, file: str | None) -> str:
    """Describe an error in a user's code, with the last line of theirs that it passed."""
    lines = [
        frame.lineno
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename == file
    ]
    where = f" ({Path(file).name}, line {lines[-1]})" if file and lines else ""
    kind = "" if type(error) is ValueError else f"{type(error).__name__}: "
    return f"{where}: {kind}{error}"


def load_from_file(path: Path, name: str, what: str) -> object:
    """Run a Python file, with its folder importable, and return one of its names."""
    source = read_text(path, f"{what} file", 10)
    module = ModuleType("crapsim_strategy_file")
    module.__file__ = file = str(path.resolve())
    folder = str(path.resolve().parent)
    if folder not in sys.path:  # for good, since a function may import when it is called
        sys.path.append(folder)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise ValueError(f"cannot load {path}{blame(error, file)}") from error
    finally:
        sys.modules.pop(module.__name__, None)
    names = [key for key in vars(module) if not key.startswith("__")]
    if name not in names:
        raise (
            unknown(f"name in {path}:", name, names)
            if names
            else ValueError(f"{path} defines nothing")
        )
    return getattr(module, name)
