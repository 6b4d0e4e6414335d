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
    """The error raised when the compiler's version of a built-in cannot handle its arguments.

    The caller then tries the next version listed in `modelled.py`. If none is left, the user's
    function is not compiled.
    """


class DeadPath(Exception):
    """The exception that stops the compiling of a branch that always raises or is never reached."""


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
    """The base class of the compiler's stand-ins for objects that compiled code may change.

    They are objects that the function made itself, or that it keeps between rolls. `born` is the
    condition under which the object was made, and so exists.
    """

    born: Node
    age: int = field(default_factory=AGES.__next__, init=False)  # lower is older
    # Whether it stands for an argument from outside, which compiled code may read and not change.
    is_outside: bool = field(default=False, kw_only=True)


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
    """A helper function of the compiler's, wrapped so that the code being compiled can call it.

    The helper runs at once, on the compiler's stand-ins for the arguments. Its own bytecode is not
    compiled.
    """

    function: Callable[..., Value]


class Model(Symbolic):
    """The base class of objects that the compiler simulates, such as a strategy's `player`."""

    cls: type = object

    def attribute(self, name: str) -> Value:
        raise NotImplementedError

    def set_attribute(self, name: str, value: Value) -> None:
        raise ChangesOutside


class Service(Model):
    """A helper object whose methods, when the code being compiled calls them, run in the compiler.

    They run at once as ordinary Python, and are not themselves compiled.
    """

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
    """Check that the function being compiled may mutate a value, and return the value.

    It may if the value is a `cls`, such as `List`, the compiler's stand-in for the function's own
    lists. Anything else, such as a global list, raises `ChangesOutside`.
    """
    if not isinstance(value, cls):
        raise ChangesOutside
    return value


def one_of(cases: Sequence[Case]) -> Value:
    """Combine (condition, value) pairs into a value that is whichever one applies during play.

    That is a `Choice`, unless there is only one pair, whose value is then returned as it is.
    """
    return Choice(tuple(cases)) if len(cases) > 1 else cases[0].value


def cases_of(value: Value, always: Node) -> tuple[Case, ...]:
    """List what a value can be during play, as (condition, value) pairs.

    Only a `Choice` has several. Any other value gives one pair, with the condition `always`.
    """
    return value.cases if isinstance(value, Choice) else (Case(always, value),)


def present(value: Value) -> Value:
    """Drop "not found" (`MISSING`) from a lookup's possible results, once it has been ruled out."""
    if not isinstance(value, Choice):
        return value
    return one_of([case for case in value.cases if case.value is not MISSING])


def changeable(values: Iterable[Value]) -> set[Symbolic]:
    """Find the objects that compiled code can mutate, among some values or nested inside them."""
    seen, waiting = set[Symbolic](), list(values)
    while waiting:
        if isinstance(value := waiting.pop(), Symbolic) and value not in seen:
            seen.add(value)
            waiting += value.parts()
    return {value for value in seen if isinstance(value, Mutable | Model)}
