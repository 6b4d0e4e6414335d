"""The values that the compiler's interpreter handles, when it runs a function before play.

A *constant* is an ordinary Python object, which does not depend on the dice. A bool, int or float
that does depend on them is a `Node`. The subclasses of `Symbolic` stand for everything else.

For example, if `won` depends on the dice, then ``10 if won else 5`` is a node, ``10 if won else
None`` is a `Choice` of two cases, and ``[won]`` is a `List` that holds a node.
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
AGES = count()  # numbers the mutable objects in the order of their making


class NotCompilable(Exception):
    """The error for a function that the compiler cannot handle.

    `what` names the obstacle, `advice` says how to avoid it, and `where` gives the user's line.
    """

    def __init__(self, what: str = "", advice: str = "", where: str = "") -> None:
        self.what, self.advice, self.where = what, advice, where

    def __str__(self) -> str:
        advice = self.advice or "use plain numbers, text, tuples, lists and dicts there"
        return f"{self.where}{self.what}; {advice}"


class ChangesOutside(NotCompilable):
    """The error for a function that changes an object it did not make, such as a global list."""

    def __init__(self) -> None:
        super().__init__(
            "it changes an object that is not a list, dict or set of its own",
            "keep what changes in those, in player.memory",
        )


class Unmodelled(NotCompilable):
    """The error by which a stand-in for a built-in function declines its arguments.

    The caller then tries the next row of `modelled.py`, and refuses the function if none is left.
    """


class DeadPath(Exception):
    """The signal to stop following a branch, because it always raises or can never be reached."""


MISSING = object()  # an unbound variable, or the value of a key that a dict lacks


class Case(NamedTuple):
    """A value, and the condition during play under which it applies."""

    condition: Node
    value: Value


class Symbolic:
    """The base class of stand-ins for objects that depend on play, other than plain numbers."""

    def parts(self) -> Iterable[Value]:
        """List the values that this value holds directly, such as a list's items."""
        return ()


@dataclass(frozen=True, eq=False)
class Choice(Symbolic):
    """A value that is one of several alternatives, such as None or a number, depending on play.

    Exactly one case's condition holds. Plain numbers of one type need no `Choice`, since a single
    node can select between them.
    """

    cases: tuple[Case, ...]

    def parts(self) -> Iterable[Value]:
        return (case.value for case in self.cases)


@dataclass(frozen=True, eq=False)
class Boxed(Symbolic):
    """A number that depends on play, and whose class is the player's money or one of NumPy's.

    `node` holds its value, and `cls` is the class that Python would report.
    """

    cls: type
    node: Node


@dataclass(frozen=True, eq=False)
class Seq(Symbolic):
    """A tuple, or a list's contents, whose items or length depend on play.

    `items` has room for the greatest length, and only the first `length` of them exist.
    """

    cls: type
    items: tuple[Value, ...]
    length: Node

    def parts(self) -> Iterable[Value]:
        return self.items


@dataclass(frozen=True, eq=False)
class Spelled(Symbolic):
    """A number inside an f-string, with its format specification, as in ``f"{stake:.2f}"``."""

    node: Node
    spec: str


@dataclass(frozen=True, eq=False)
class Text(Symbolic):
    """A string that contains numbers known only during play, such as ``f"pass {stake}"``."""

    cls = str
    pieces: tuple[str | Node | Spelled, ...]


@dataclass(frozen=True, eq=False)
class Span(Symbolic):
    """A `range` or a `slice` whose bounds depend on play."""

    cls: type
    start: Value
    stop: Value
    step: Value


@dataclass(eq=False)
class Mutable(Symbolic):
    """The base class of objects that a compiled function may change: its own, and its memory.

    `born` is the condition under which the object was made, and so exists.
    """

    born: Node
    age: int = field(default_factory=AGES.__next__, init=False)  # lower is older


@dataclass(eq=False)
class Cell(Mutable):
    """A box for one value that can change: an attribute, or a variable that closures share."""

    value: Value = MISSING

    def parts(self) -> Iterable[Value]:
        return (self.value,)


@dataclass(eq=False)
class List(Mutable):
    """A list that the compiled function may change."""

    cls = list
    contents: Seq

    def parts(self) -> Iterable[Value]:
        return self.contents.items


@dataclass(eq=False)
class Dict(Mutable):
    """A dict, a set or an instance's attributes, which the compiled function may change.

    Its keys are known while compiling, but their presence and values may depend on play.

    - `entries` gives each key's value, which is `MISSING` under the conditions where it is absent.
    - `order` lists the keys as they were inserted, each with the condition that it is there. A key
      may be listed twice, under different conditions.
    - `resized` lists the conditions under which a key was added or removed.
    - `real` is an actual set that has been through the same changes, for as long as none depends on
      play. Only that can tell the order in which Python would iterate over a set.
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
    """A read-only `collections.Counter`, kept as the sequence of items that it counts.

    A history of rolls is short, so counting on demand is cheaper than keeping a count for each key.
    """

    cls = Counter
    items: Seq


@dataclass(frozen=True, eq=False)
class View(Symbolic):
    """The result of `keys()`, `values()` or `items()` on a dict that depends on play."""

    owner: Value
    method: str  # "keys", "values" or "items"

    def parts(self) -> Iterable[Value]:
        return (self.owner,)


@dataclass(frozen=True, eq=False)
class Instance(Symbolic):
    """An instance of a user's class that was made inside the compiled function."""

    cls: type
    attributes: Dict

    def parts(self) -> Iterable[Value]:
        return (self.attributes,)


@dataclass(frozen=True)
class Raised(Symbolic):
    """An exception whose class is known, but whose message and attributes are not."""

    cls: type


@dataclass(eq=False)
class Items(Symbolic):
    """An iterator, such as a generator or a `zip`, in a function that is being compiled.

    Calling `items` lists everything that it would yield now, each with the condition under which it
    does. `sources` are the values that it reads. It is `dense` if items can be absent only at the
    end, so that an item's place in the list is its position in the iteration.
    """

    items: Callable[[], list[Case]]
    sources: tuple[Value, ...] = ()
    dense: bool = False
    used: bool = False

    def parts(self) -> Iterable[Value]:
        return self.sources


@dataclass(frozen=True, eq=False)
class Closure(Symbolic):
    """A Python function, taken apart so that its defaults and closure cells can depend on play."""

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
    """A function with some arguments filled in: a bound method, or a `functools.partial`."""

    function: Value
    args: tuple[Value, ...]
    keywords: dict[str, Value] = field(default_factory=dict)

    def parts(self) -> Iterable[Value]:
        return self.function, *self.args, *self.keywords.values()


@dataclass(frozen=True, eq=False)
class Native(Symbolic):
    """A function of the compiler's own, offered to the code being compiled.

    It is called directly with nodes and symbolic values, and its bytecode is not interpreted.
    """

    function: Callable[..., Value]


class Model(Symbolic):
    """The base class of objects that the compiler implements itself, such as `player`."""

    cls: type = object

    def attribute(self, name: str) -> Value:
        raise NotImplementedError

    def set_attribute(self, name: str, value: Value) -> None:
        raise ChangesOutside


class Service(Model):
    """An object of the compiler's, whose methods are run directly when compiled code calls them."""

    def attribute(self, name: str) -> Value:
        return Native(getattr(self, name))


NOT_CONSTANT = (Node, Symbolic)


def is_constant(value: Value) -> bool:
    return not issubclass(type(value), NOT_CONSTANT)


def expect(cls: type[T], value: Value) -> T:
    """Return a value after asserting its class.

    A failure is a bug in the compiler, not the user's.
    """
    assert isinstance(value, cls), value
    return value


def own(cls: type[T], value: Value) -> T:
    """Return a value that is about to be changed, or refuse if it is not the function's own.

    `cls` is the symbolic class that such a value has, such as `List`.
    """
    if not isinstance(value, cls):
        raise ChangesOutside
    return value


def one_of(cases: Sequence[Case]) -> Value:
    """Return a `Choice` between several cases, or the value itself if there is only one case."""
    return Choice(tuple(cases)) if len(cases) > 1 else cases[0].value


def cases_of(value: Value, always: Node) -> tuple[Case, ...]:
    """List a value's alternatives. Anything but a `Choice` has one, whose condition is `always`."""
    return value.cases if isinstance(value, Choice) else (Case(always, value),)


def present(value: Value) -> Value:
    """Drop the `MISSING` alternative from a value, where the caller knows that it cannot apply."""
    if not isinstance(value, Choice):
        return value
    return one_of([case for case in value.cases if case.value is not MISSING])


def changeable(values: Iterable[Value]) -> set[Symbolic]:
    """Find every mutable symbolic object among some values, or held by them at any depth."""
    seen, waiting = set[Symbolic](), list(values)
    while waiting:
        if isinstance(value := waiting.pop(), Symbolic) and value not in seen:
            seen.add(value)
            waiting += value.parts()
    return {value for value in seen if isinstance(value, Mutable | Model)}
