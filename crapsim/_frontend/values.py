"""The values of a function that is run before the dice are known.

Whatever does not depend on play is the ordinary Python object. A number that does is a `Node`,
whose type is Python's. The classes here stand for everything else.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import count
from types import CodeType
from typing import Any, NamedTuple

from crapsim._ir.node import Node

Value = Any
AGES = count()


class NotCompilable(Exception):
    """Something that the compiler does not cover, and how to write it so that it does."""

    def __init__(self, what: str, advice: str = "") -> None:
        self.what, self.advice = what, advice
        self.where = ""

    def __str__(self) -> str:
        advice = self.advice or "use plain numbers, text, tuples, lists and dicts there"
        return f"{self.where}{self.what}; {advice}"


class DeadPath(Exception):
    """The path being followed cannot go on: it has raised, or it cannot happen."""


class _Missing:
    """An unbound variable, or the value of a key that a dict lacks."""


MISSING = _Missing()


class Symbolic:
    """A value that stands for something known only during play."""


class Case(NamedTuple):
    condition: Node
    value: Value


@dataclass(frozen=True, eq=False)
class Choice(Symbolic):
    """One of several values that differ in kind, such as None or a number."""

    cases: tuple[Case, ...]


@dataclass(frozen=True, eq=False)
class Seq(Symbolic):
    """A tuple, or a list's contents. Only the first `length` items exist."""

    kind: type
    items: tuple[Value, ...]
    length: Node


@dataclass(frozen=True, eq=False)
class Text(Symbolic):
    """Text with numbers in it, such as ``f"pass {stake}"``."""

    parts: tuple[str | Node, ...]


@dataclass(frozen=True, eq=False)
class Slice(Symbolic):
    bounds: tuple[Value, ...]


@dataclass(eq=False)
class Mutable(Symbolic):
    """An object that the function made, or its memory. It exists only where `born` holds."""

    born: Node
    age: int = field(default_factory=AGES.__next__, init=False)  # lower is older


@dataclass(eq=False)
class Cell(Mutable):
    value: Value = MISSING


@dataclass(eq=False)
class List(Mutable):
    contents: Seq


@dataclass(eq=False)
class Dict(Mutable):
    """A dict, a set, or an instance's attributes. Its keys are constants.

    `order` says where each key was inserted. A key may be there twice, under two conditions.
    """

    kind: type
    entries: dict[Hashable, Value] = field(default_factory=dict)
    order: list[Case] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Instance(Symbolic):
    kind: type
    attributes: Dict


@dataclass(eq=False)
class Stream(Symbolic):
    """Something to iterate over. `items` lists what it holds now, each with a condition."""

    items: Callable[[], list[Case]]
    single_use: bool = True
    used: bool = False


@dataclass(frozen=True, eq=False)
class Closure(Symbolic):
    code: CodeType
    namespace: dict[str, Any]
    cells: tuple[Any, ...] = ()
    defaults: Value = ()
    keyword_defaults: Value = None


@dataclass(frozen=True, eq=False)
class Method(Symbolic):
    """A method of a symbolic value, or a function bound to one."""

    owner: Value
    function: Value  # a name, or something to call with the owner first


class Model(Symbolic):
    """An object that the compiler implements itself. Its methods are called as they are."""

    stands_for: type = object

    def attribute(self, name: str) -> Value:
        raise NotImplementedError

    def set_attribute(self, name: str, value: Value) -> None:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Native(Symbolic):
    """A function that takes symbolic values."""

    function: Callable[..., Value]


def is_constant(value: Value) -> bool:
    return not isinstance(value, Node | Symbolic)


def cases_of(value: Value, always: Node) -> tuple[Case, ...]:
    return value.cases if isinstance(value, Choice) else (Case(always, value),)
