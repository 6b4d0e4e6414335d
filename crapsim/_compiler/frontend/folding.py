"""Folding: leaving a call to Python itself, once for each value that its arguments can have."""

import collections
import decimal
import math
import re
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from itertools import count, islice
from types import FrameType, MappingProxyType
from typing import Any, cast

import numpy as np

from crapsim._base.tracking import Amount, exact
from crapsim._base.usercode import is_installed
from crapsim._compiler.frontend.context import Action, Context
from crapsim._compiler.frontend.kinds import CACHED, Kind, described, kind_of, member
from crapsim._compiler.frontend.merge import as_seq
from crapsim._compiler.frontend.values import (
    Boxed,
    Case,
    Choice,
    Counted,
    Dict,
    Items,
    List,
    NotCompilable,
    Seq,
    Span,
    Spelled,
    Symbolic,
    T,
    Text,
    Unmodelled,
    Value,
    View,
    changeable,
    expect,
    is_constant,
)
from crapsim._compiler.ir.node import Node

MAX_SIZE = 200_000  # of what Python is given or makes, in items, characters or bits
MAX_ITEMS = 20_000  # in a loop, or in a list of the function's own
_MAX_COMBINATIONS = 1500
_SCALARS = (bool, type(None), float, np.bool_, np.int64, np.float64)
tuple_of: Callable[..., Value] = tuple.__new__
_WITH_CODE = Kind.OBJECT | Kind.CLASS
_NOT_FOLDED = Kind.UNKNOWN | Kind.DEFAULTDICT | Kind.ERROR  # reading a defaultdict changes it

Cost = Callable[..., float]  # takes surveys of a call's arguments; see `costs.py`


@dataclass
class Inventory:
    """What a constant holds, at any depth."""

    value: object
    size: int = 0
    mutables: set[int] = field(default_factory=set)  # by id
    has_code: bool = False  # of the user's, which Python may run
    obstacle: str = ""


def _own_size(value: object) -> int:
    if isinstance(value, int):
        return 1 if -(2**64) < int.__pos__(value) < 2**64 else int.bit_length(value)
    if type(value) is Fraction:
        return _own_size(value.numerator) + _own_size(value.denominator)
    if type(value) is decimal.Decimal and value.is_finite():
        return len(value.as_tuple().digits) + abs(value.adjusted())
    if type(value) is range:
        return max(1, (value.stop - value.start) // value.step)
    if type(value) is np.ndarray:
        return int(value.size)
    return len(value) if type(value) is str or type(value) is bytes else 1


def _held_by(value: object) -> Iterable[object]:
    if isinstance(value, dict):
        return *dict.keys(value), *dict.values(value)
    if type(value) is MappingProxyType:
        return value.values()
    for cls in (tuple, list, set, frozenset, collections.deque):
        if isinstance(value, cls):
            return list(member(cls, "__iter__")(value))
    return cast("Iterable[object]", value) if kind_of(value) is Kind.VIEW else ()


def survey(context: Context, value: object) -> Inventory:
    if found := context.surveys.get(id(value)):
        return expect(Inventory, found)
    found, waiting = Inventory(value), [value]
    while waiting and found.size <= MAX_SIZE:
        each = waiting.pop()
        found.size += _own_size(each)
        if type(each) in _SCALARS and each is not value and each != each:
            # A container finds a NaN by its identity, which the compiler does not keep.
            found.obstacle = "a container holds a NaN"
        elif type(each) not in (int, str, *_SCALARS):
            kind = kind_of(each)
            if kind in _NOT_FOLDED:
                found.obstacle = f"it is given a {described(each)}"
            found.has_code |= kind in _WITH_CODE
            if isinstance(each, list | dict | set):
                found.mutables.add(id(each))
            waiting += _held_by(each)
    context.spend(min(found.size, MAX_SIZE) // 100)
    # Remember large ones, but not sets: the one in `Dict.real` changes.
    if found.size > 50 and type(value) is not set:
        context.surveys[id(value)] = found
    return found


def is_known(value: Value) -> bool:
    """Say whether a value is a constant, or a container of the function's with only those."""
    if isinstance(value, Seq | List):
        seq = value if isinstance(value, Seq) else value.contents
        return seq.length.is_constant and all(map(is_constant, seq.items[: seq.length.value]))
    return value.real is not None if isinstance(value, Dict) else is_constant(value)


def each_length(context: Context, seq: Seq, action: Callable[[tuple[Value, ...]], Value]) -> Value:
    """Act on the items for each length that a sequence can have."""
    lengths = range(len(seq.items) + 1)
    return context.each_number(seq.length, lambda length: action(seq.items[:length]), lengths)


def listed(context: Context, items: Iterable[object], has_code: bool = False) -> list[Case]:
    """List what a constant iterates over."""
    cases, size = list[Case](), 0

    def take() -> None:
        nonlocal size
        for item in islice(items, MAX_ITEMS + 1):
            cases.append(Case(context.graph.true, item))
            if (size := size + (len(item) if type(item) is tuple else 1)) > MAX_SIZE:
                return

    # Python iterates lazily, so it would raise later, or never.
    with context.uncaught():
        in_python(context, take, has_code)
    context.spend(size // 20)
    if len(cases) > MAX_ITEMS or size > MAX_SIZE:
        context.too_costly()
    return cases


def has_few_values(value: Value) -> bool:
    if isinstance(node := value.node if isinstance(value, Boxed) else value, Node):
        return node.type == "bool" or bool(node.domain.values)
    if isinstance(value, Text):
        return all(map(has_few_values, value.pieces))
    if isinstance(value, Choice | Seq):
        return all(map(has_few_values, value.parts()))
    return is_constant(value)


class _Splitter:
    """Makes the ordinary Python objects that symbolic values can be."""

    def __init__(self, context: Context, any_order: bool) -> None:
        self._context, self._any_order = context, any_order
        self.copies: dict[int, object] = {}  # of the function's lists, dicts and sets, by id
        self.iterated: dict[int, list[object]] = {}  # by the id of each iterator that was made

    def _iterator(self, items: list[object]) -> Iterator[object]:
        self.iterated[id(made := self._copy(iter(items)))] = items
        return made

    def _copy(self, made: T) -> T:
        self.copies[id(made)] = made
        return made

    def several(self, values: Sequence[Value], action: Action) -> Value:
        places = [i for i, value in enumerate(values) if not is_constant(value)]

        def fill(*constants: object) -> Value:
            filled = list(values)
            for i, constant in zip(places, constants, strict=True):
                filled[i] = constant
            return action(filled)

        return self._context.each_of([values[i] for i in places], fill, self.one)

    def _present(self, cases: list[Case], action: Action) -> Value:
        """Act on each selection that can be made from some items with conditions."""

        def selected(flags: list[bool]) -> Value:
            return action([case.value for case, flag in zip(cases, flags, strict=True) if flag])

        always = self._context.graph.true
        return self.several([True if c is always else c for c, _ in cases], selected)

    def _table(self, table: Dict, keys: list[Hashable], action: Action) -> Value:
        if table.cls is dict:
            values = [self._context.given(table.entries[key]) for key in keys]
            return self.several(
                values, lambda x: action(self._copy(dict(zip(keys, x, strict=True))))
            )
        if len(keys) > 1 and not self._any_order:
            raise Unmodelled("the order of a set depends on play", "use sorted() of it")
        return action(self._copy(set(keys)) if table.cls is set else frozenset(keys))

    def one(self, value: Value, action: Action) -> Value:
        context, several = self._context, self.several
        match value:
            case _ if is_constant(value):
                return action(value)
            case Choice():
                return context.each(value, lambda each: self.one(each, action))
            case Node():
                return context.each_number(value, action)
            case Boxed(cls, node):
                return context.each_number(node, lambda x: action(real_number(cls, x)))
            case Text(pieces):
                return several(pieces, lambda x: action("".join(map(str, x))))
            case Spelled(node, spec):
                return context.each_number(node, lambda x: action(format(x, spec)))
            case Span(cls, start, stop, step):
                return several((start, stop, step), lambda x: action(cls(*x)))
            case Seq(cls):
                return each_length(
                    context, value, lambda row: several(row, lambda x: action(tuple_of(cls, x)))
                )
            case List():
                return self.one(value.contents, lambda x: action(self._copy(list(x))))
            case Counted(items):
                return self.one(items, lambda x: action(collections.Counter(x)))
            case View(owner, method):
                return self.one(owner, lambda x: action(getattr(x, method)()))
            case Dict() if value.real is not None:
                return action(self._copy(value.real))
            case Dict():
                return self._present(value.order, lambda keys: self._table(value, keys, action))
            case Items():
                return self._present(
                    value.items(), lambda row: several(row, lambda x: action(self._iterator(x)))
                )
        raise Unmodelled(f"it is given a {described(value)} that is made in the function")


def real_number(cls: type, number: float) -> Value:
    return Amount.of(number) if cls is Amount else cls(number)


def each_constant(context: Context, value: Value, action: Action, any_order: bool = False) -> Value:
    """Act on each ordinary Python value that a symbolic one can be."""
    return _Splitter(context, any_order).one(value, action)


def _count_line(context: Context, frame: FrameType, *_: object) -> Any:
    if is_installed(frame.f_code.co_filename):
        return None
    context.spend()
    return sys.gettrace()


def in_python(context: Context, work: Callable[[], T], has_code: bool = False) -> T:
    """Run something for real, and pass on what it raises. The user's code pays by the line."""
    tracing = sys.gettrace()
    try:
        if has_code:
            sys.settrace(partial(_count_line, context))
        with np.errstate(all="raise"):
            return work()
    except (FloatingPointError, Warning, MemoryError, RecursionError, CancelledError):
        failure = None  # these depend on the machine or on settings, so the reference decides
    except Exception as error:
        failure = type(error)
    finally:
        if has_code:
            sys.settrace(tracing)
        context.spend(0)  # in case the user's code caught the budget's exception
    return context.fail(failure) if failure else context.abandon()


def adopted(context: Context, value: Value) -> Value:
    """Take over a list, dict or set that was just made, so that the function may change it."""
    if type(value) is list and len(value) <= MAX_ITEMS:
        return List(context.guard, as_seq(context.graph, value, tuple))
    if (type(value) is dict or type(value) is set) and len(value) <= MAX_ITEMS:
        real = value if isinstance(value, set) else None
        entries = dict(value) if real is None else dict.fromkeys(value, True)
        order = [Case(context.graph.true, key) for key in entries]
        return Dict(context.guard, type(value), entries, order, real=real)
    return value


def fold(
    context: Context,
    function: Callable[..., Value],
    args: Sequence[Value],
    keywords: Mapping[str, Value] | None = None,
    cost: Cost | None = None,
) -> Value:
    """Call a function that changes nothing, and whose result follows from its arguments."""
    keywords = keywords or {}
    values, splitter, tried = (*args, *keywords.values()), _Splitter(context, False), count()
    if keywords.get("key") is not None or isinstance(keywords.get("dtype"), str):
        raise Unmodelled("it is given a key function or a dtype", "write the loop out")
    is_nested = any(changeable(x.parts()) for x in values if isinstance(x, Symbolic))

    def run(constants: list[object]) -> Value:
        if next(tried) == _MAX_COMBINATIONS:
            raise Unmodelled("its arguments take too many values", "write the loop out")
        context.spend()
        surveys = [survey(context, splitter.iterated.get(id(x), x)) for x in constants]
        for each in surveys:
            if each.obstacle:
                raise Unmodelled(each.obstacle)
        size = max(sum(each.size for each in surveys), cost(*surveys) if cost else 0)
        if size > MAX_SIZE:
            context.too_costly()
        context.spend(int(size) // 100)
        named = dict(zip(keywords, constants[len(args) :], strict=True))
        has_code = type(function) is CACHED or any(each.has_code for each in surveys)
        # The user's code may be handed an argument, and its result may be handed back.
        is_open = has_code and (
            function in (sum, math.prod)
            or type(function) is CACHED
            or any(kind_of(each.value) in _WITH_CODE for each in surveys)
        )
        if splitter.copies and (is_open or (has_code and is_nested)):
            raise Unmodelled("a special method is given a list, dict or set")
        made = in_python(context, lambda: function(*constants[: len(args)], **named), has_code)
        if isinstance(made, Iterator):
            cases = listed(context, made, has_code)
            require_no_copy([case.value for case in cases])
            return as_if_lazy(context, cases, values, dense=True)
        require_no_copy(made)
        is_new = not is_open and not any(id(made) in each.mutables for each in surveys)
        return adopted(context, made) if is_new else made

    def require_no_copy(made: object) -> None:
        if splitter.copies and not survey(context, made).mutables.isdisjoint(splitter.copies):
            raise Unmodelled("its result shares a list, dict or set with its arguments")

    result = splitter.several(values, run)
    for value in values:
        if isinstance(value, Items):
            use(value)
    return result


def as_if_lazy(
    context: Context, cases: list[Case], sources: tuple[Value, ...], dense: bool = False
) -> Items:
    """Make an iterator of items that were found at once. That holds while nothing changes."""
    check = context.watch(changeable(sources))

    def items() -> list[Case]:
        check()
        return cases

    return Items(items, sources, dense)


def use(stream: Items) -> Items:
    if stream.used:
        raise NotCompilable("an iterator is used twice", "make it a list first")
    stream.used = True
    return stream


# Costs


def _magnitude(value: object) -> int:
    number = exact(value)
    return abs(int(number)) if isinstance(number, int | np.integer | Fraction) else 0


def _largest_in(texts: list[str]) -> int:
    numbers = re.findall(r"\d+", " ".join(texts).replace("_", ""))
    return max((int(digits[:18]) for digits in numbers), default=0)


def cost_of_counts(*args: Inventory) -> float:
    """Any whole number may be a count, as for a factorial or a width."""
    return 10 * max((_magnitude(each.value) for each in args), default=0)


def cost_of_product(*args: Inventory) -> float:
    return math.prod(each.size for each in args)


def cost_of_arrays(*args: Inventory) -> float:
    """Tables of several dimensions are broadcast against the others."""
    nested = [each.value for each in args if isinstance(each.value, list | tuple) and each.value]
    arrays = [each.value for each in args if isinstance(each.value, np.ndarray)]
    flat = all(np.isscalar(x[0]) for x in nested) and all(x.ndim < 2 for x in arrays)
    return 0 if flat else cost_of_product(*args)


def cost_of_power(*args: Inventory) -> float:
    if len(args) != 2:
        return cost_of_product(*args[1:])  # there is a modulus
    base, exponent = (exact(each.value) for each in args)
    if not isinstance(base, int | Fraction) or base in (-1, 0, 1):
        return cost_of_arrays(*args)
    return _magnitude(exponent) * (base.numerator * base.denominator).bit_length()


def cost_of_shift(*args: Inventory) -> float:
    return cost_of_counts(*args[1:]) + cost_of_arrays(*args)


def cost_of_repeat(*args: Inventory) -> float:
    size = max((each.size for each in args if isinstance(each.value, Sequence)), default=0)
    return size * cost_of_counts(*args) // 10 + cost_of_arrays(*args)


def cost_of_rounding(*args: Inventory) -> float:
    return cost_of_counts(*args[1:]) + cost_of_spec(*args)


def cost_of_exponent(*args: Inventory) -> float:
    """Text such as "1e999999999" stands for a huge number."""
    texts = [each.value for each in args if isinstance(each.value, str)]
    return _largest_in(re.findall("[eE].*", " ".join(texts)))


def cost_of_template(*args: Inventory) -> float:
    """A field has a width, which `*` or an inner field may take from the values."""
    template, *values = (each.value for each in args)
    if not isinstance(template, str | bytes):
        return cost_of_arrays(*args)
    specs = re.findall(r"%(?:\(.*?\))?[^a-zA-Z%]*|:[^}]*", str(template))
    width = _largest_in([*specs, repr(values) if re.search("[*{]", "".join(specs)) else ""])
    return len(re.findall("[%{]", str(template))) * (width + sum(each.size for each in args[1:]))


def cost_of_spec(*args: Inventory) -> float:
    return _largest_in([each.value for each in args[1:] if isinstance(each.value, str)])


def cost_of_shapes(*args: Inventory) -> float:
    """NumPy's `arange` takes fractions, and its `zeros` a tuple of sizes."""
    numbers = [x for each in args for x in np.array(each.value).flat if isinstance(x, np.number)]
    return math.prod(max(abs(x), 1 / abs(x)) for x in map(float, numbers) if x)


def cost_of_subscript(*args: Inventory) -> float:
    """An array that is indexed by a list repeats its rows."""
    table, *keys = args
    many = isinstance(table.value, np.ndarray) and any(each.size > 8 for each in keys)
    return cost_of_arrays(*args) if many else 0
