"""The digest of a function's code that checkpoints of format 1 hold. It must never change."""

import contextlib
import functools
import hashlib
import importlib.util
import random
import re
from collections.abc import Iterator
from pathlib import Path
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType

import numpy as np

from crapsim._base.usercode import is_installed, is_users_class, names_in, operands, own_folder

_RANDOM = "<a source of random numbers>"
_RANDOM_MODULES = ("random", "secrets", "numpy.random")


def fingerprint(functions: list[object]) -> str:
    """Digest functions with the values and helpers that they use, but not their layout."""
    text = "\n".join(_describe(functions, frozenset(), {}))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _source_of(module: str) -> str:
    """Return the text of a user's module that a function imports in its body."""
    with contextlib.suppress(ImportError, ValueError):
        spec = importlib.util.find_spec(module)
        if spec and spec.origin and own_folder(spec.origin):
            return Path(spec.origin).read_text(errors="replace")
    return ""


def _is_random(value: object, names: frozenset[str]) -> bool:
    if isinstance(value, ModuleType):
        return value.__name__ in _RANDOM_MODULES or (value is np and "random" in names)
    owner = value.__self__ if isinstance(value, BuiltinMethodType) else value
    return isinstance(owner, random.Random | np.random.Generator | np.random.RandomState)


def _describe(value: object, names: frozenset[str], above: dict[int, object]) -> Iterator[str]:
    """Yield text that is the same in every process. `names` are those in use nearby."""
    if id(value) in above:
        return
    above = above | {id(value): value}
    parts: list[object] = []
    yield _RANDOM if _is_random(value, names) else type(value).__name__
    if isinstance(value, CodeType):
        yield repr((value.co_code, value.co_names))
        parts = list(value.co_consts)
    elif isinstance(value, FunctionType) and is_installed(value.__code__.co_filename):
        yield f"{value.__module__}.{value.__qualname__}"
        parts = [getattr(value, "__wrapped__", None)]
    elif isinstance(value, FunctionType):
        names = names_in(value.__code__)
        for module in sorted(operands(value.__code__, "IMPORT_NAME")):
            yield _RANDOM if module in _RANDOM_MODULES else _source_of(module)
        loaded = sorted(
            operands(value.__code__, "LOAD_GLOBAL", "LOAD_NAME") & value.__globals__.keys()
        )
        used = {name: value.__globals__[name] for name in loaded}
        cells = [
            cell.cell_contents for cell in value.__closure__ or () if "empty" not in repr(cell)
        ]
        parts = [value.__code__, value.__defaults__, value.__kwdefaults__, vars(value), used, cells]
    elif isinstance(value, ModuleType):
        yield value.__name__
        if own_folder(vars(value).get("__file__")):
            parts = [(name, vars(value)[name]) for name in sorted(names & vars(value).keys())]
    elif isinstance(value, type):
        yield value.__qualname__
        members = [
            pair for base in filter(is_users_class, value.__mro__) for pair in vars(base).items()
        ]
        parts = [pair for pair in members if not pair[0].startswith("__") or pair[0] == "__call__"]
    elif isinstance(value, functools.partial):
        parts = [value.func, value.args, value.keywords]
    elif isinstance(value, MethodType | classmethod):
        parts = [value.__func__, getattr(value, "__self__", None)]
    elif isinstance(value, property):
        parts = [value.fget]
    elif callable(value) and hasattr(value, "__wrapped__"):
        parts = [value.__wrapped__]
    elif isinstance(value, dict):
        parts = list(value.items())
    elif isinstance(value, list | tuple):
        parts = list(value)
    elif isinstance(value, set | frozenset):
        yield from sorted("\n".join(_describe(item, names, above)) for item in value)
    elif isinstance(value, np.ndarray):
        parts = [value.tolist()]
    elif isinstance(value, str | bytes):
        yield repr(value)
    else:
        if type(value).__repr__ is not object.__repr__:
            yield re.sub(r" at 0x\w+", "", repr(value))
        if is_users_class(type(value)):
            slots = [getattr(value, slot, None) for slot in getattr(type(value), "__slots__", ())]
            parts = [type(value), getattr(value, "__dict__", None), slots]
    for part in parts:
        yield from _describe(part, names, above)
