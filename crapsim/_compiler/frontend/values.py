"""The values of a function that is run before the dice are known.

Whatever does not depend on play is the ordinary Python object, and is called a constant. A
bool, int or float that does is a `Node`. The classes here stand for everything else.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from types import CodeType, FunctionType
from typing import NamedTuple, TypeVar

from crapsim._compiler.ir.node import Node

Value = object  # a constant, a `Node` or a `Symbolic`
T = TypeVar("T")
AGES = count()


class NotCompilable(Exception):
    """Something that the compiler does not cover, and how to write it so that it does."""

    def __init__(self, what: str = "", advice: str = "", where: str = "") -> None:
        self.what, self.advice, self.where = what, advice, where

    def __str__(self) -> str:
        advice = self.advice or "use plain numbers, text, tuples, lists and dicts there"
        return f"{self.where}{self.what}; {advice}"


class ChangesOutside(NotCompilable):
    def __init__(self) -> None:
        super().__init__(
            "it changes an object that is not a list, dict or set of its own",
            "keep what changes in those, in player.memory",
        )


class Unmodelled(NotCompilable):
    """A row of `modelled.py` does not cover these values. The next row may."""


class DeadPath(Exception):
    """The path being followed cannot go on: it has raised, or it cannot happen."""


MISSING = object()  # an unbound variable, or the value of a key that a dict lacks


class Case(NamedTuple):
    condition: Node
    value: Value


class Symbolic:
    """A value that stands for something known only during play."""

    def parts(self) -> Iterable[Value]:
        """List the values that can be reached through this one."""
        return ()


@dataclass(frozen=True, eq=False)
class Choice(Symbolic):
    """One of several values that differ in type, such as None or a number."""

    cases: tuple[Case, ...]

    def parts(self) -> Iterable[Value]:
        return (case.value for case in self.cases)


@dataclass(frozen=True, eq=False)
class Boxed(Symbolic):
    """A number whose class is not Python's own: the player's money, or one of NumPy's."""

    cls: type
    node: Node


@dataclass(frozen=True, eq=False)
class Seq(Symbolic):
    """A tuple, or a list's contents. Only the first `length` items exist."""

    cls: type
    items: tuple[Value, ...]
    length: Node

    def parts(self) -> Iterable[Value]:
        return self.items


@dataclass(frozen=True, eq=False)
class Spelled(Symbolic):
    """A piece of text: a number in some format."""

    node: Node
    spec: str


@dataclass(frozen=True, eq=False)
class Text(Symbolic):
    """Text with numbers in it, such as ``f"pass {stake}"``."""

    cls = str
    pieces: tuple[str | Node | Spelled, ...]


@dataclass(frozen=True, eq=False)
class Span(Symbolic):
    """A range or a slice."""

    cls: type
    start: Value
    stop: Value
    step: Value


@dataclass(eq=False)
class Mutable(Symbolic):
    """An object that the function made, or its memory. It exists only where `born` holds."""

    born: Node
    age: int = field(default_factory=AGES.__next__, init=False)  # lower is older


@dataclass(eq=False)
class Cell(Mutable):
    value: Value = MISSING

    def parts(self) -> Iterable[Value]:
        return (self.value,)


@dataclass(eq=False)
class List(Mutable):
    cls = list
    contents: Seq

    def parts(self) -> Iterable[Value]:
        return self.contents.items


@dataclass(eq=False)
class Dict(Mutable):
    """A dict, a set, or an instance's attributes. Its keys are constants.

    `order` says where each key was inserted. A key may be there twice, under two conditions.
    `resized` lists the conditions under which a key came or went. A set's order follows from
    its whole history, so it is known only while a `real` set can be given the same history.
    """

    cls: type
    entries: dict[Hashable, Value] = field(default_factory=dict)
    order: list[Case] = field(default_factory=list)
    resized: list[Node] = field(default_factory=list)
    real: set[Hashable] | None = None

    def parts(self) -> Iterable[Value]:
        return self.entries.values()


@dataclass(frozen=True, eq=False)
class Counted(Symbolic):
    """A `Counter` that is only read. It keeps the items, since a history has few of them."""

    cls = Counter
    items: Seq


@dataclass(frozen=True, eq=False)
class View(Symbolic):
    owner: Value
    method: str  # "keys", "values" or "items"

    def parts(self) -> Iterable[Value]:
        return (self.owner,)


@dataclass(frozen=True, eq=False)
class Instance(Symbolic):
    cls: type
    attributes: Dict

    def parts(self) -> Iterable[Value]:
        return (self.attributes,)


@dataclass(frozen=True)
class Raised(Symbolic):
    """An exception of which only the class is known."""

    cls: type


@dataclass(eq=False)
class Items(Symbolic):
    """An iterator. `items` lists all that it yields, each with a condition, as things are now.

    If it is `dense`, an item's place in that list is its position.
    """

    items: Callable[[], list[Case]]
    sources: tuple[Value, ...] = ()
    dense: bool = False
    used: bool = False

    def parts(self) -> Iterable[Value]:
        return self.sources


@dataclass(frozen=True, eq=False)
class Closure(Symbolic):
    cls = FunctionType
    code: CodeType
    namespace: dict[str, object]
    builtins: dict[str, object]
    cells: tuple[Value, ...] = ()
    defaults: Value = ()
    keyword_defaults: Value = None

    def parts(self) -> Iterable[Value]:
        return *self.cells, self.defaults, self.keyword_defaults


@dataclass(frozen=True, eq=False)
class Partial(Symbolic):
    """A function with its first arguments, such as a bound method."""

    function: Value
    args: tuple[Value, ...]
    keywords: dict[str, Value] = field(default_factory=dict)

    def parts(self) -> Iterable[Value]:
        return self.function, *self.args, *self.keywords.values()


@dataclass(frozen=True, eq=False)
class Native(Symbolic):
    """One of the compiler's own functions. It takes symbolic values as they are."""

    function: Callable[..., Value]


class Model(Symbolic):
    """An object that the compiler implements itself."""

    cls: type = object

    def attribute(self, name: str) -> Value:
        raise NotImplementedError

    def set_attribute(self, name: str, value: Value) -> None:
        raise ChangesOutside


class Service(Model):
    """A model whose methods are the compiler's own functions."""

    def attribute(self, name: str) -> Value:
        return Native(getattr(self, name))


NOT_CONSTANT = (Node, Symbolic)


def is_constant(value: Value) -> bool:
    return not issubclass(type(value), NOT_CONSTANT)


def expect(cls: type[T], value: Value) -> T:
    """Return a value whose class follows from how it was made. Any other is our own fault."""
    assert isinstance(value, cls), value
    return value


def own(cls: type[T], value: Value) -> T:
    if not isinstance(value, cls):
        raise ChangesOutside
    return value


def one_of(cases: Sequence[Case]) -> Value:
    return Choice(tuple(cases)) if len(cases) > 1 else cases[0].value


def cases_of(value: Value, always: Node) -> tuple[Case, ...]:
    return value.cases if isinstance(value, Choice) else (Case(always, value),)


def present(value: Value) -> Value:
    """Return a value that is known not to be missing."""
    if not isinstance(value, Choice):
        return value
    return one_of([case for case in value.cases if case.value is not MISSING])


def changeable(values: Iterable[Value]) -> set[Symbolic]:
    """Find all that can be reached from some values, and can change."""
    seen, waiting = set[Symbolic](), list(values)
    while waiting:
        if isinstance(value := waiting.pop(), Symbolic) and value not in seen:
            seen.add(value)
            waiting += value.parts()
    return {value for value in seen if isinstance(value, Mutable | Model)}
