"""Lets Python itself make a call while compiling, once for each value that its arguments can have.

This is called *folding*. It suits any function without side effects, if the arguments have few
values. A real call cannot be interrupted, so its arguments are first *surveyed* for their size, and
a *cost* function bounds the work of calls whose results can be far larger.

For example, ``math.gcd(roll, 6)`` is called for each roll from 2 to 12, and the results become a
table that compiled code looks the roll up in.
"""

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

MAX_SIZE = 200_000  # the most items, characters or bits that Python is given or makes
MAX_ITEMS = 20_000  # the most items in a loop, or in a list that the function makes
_MAX_COMBINATIONS = 1500
_SCALARS = (bool, type(None), float, np.bool_, np.int64, np.float64)
tuple_of: Callable[..., Value] = tuple.__new__  # makes any class of tuple from its items
_WITH_CODE = Kind.OBJECT | Kind.CLASS
_NOT_FOLDED = Kind.UNKNOWN | Kind.DEFAULTDICT | Kind.ERROR  # reading a defaultdict changes it

# A bound on a call's work, given an `Inventory` of each argument.
Cost = Callable[..., float]


@dataclass
class Inventory:
    """A summary of a Python object and all that it holds, to judge whether a call on it is safe.

    `obstacle` says why the object may not be passed to a call made while compiling, if so.
    """

    value: object
    size: int = 0
    mutables: set[int] = field(default_factory=set)  # by id
    has_code: bool = False  # whether it has methods of the user's, which Python may run
    obstacle: str = ""


def _own_size(value: object) -> int:
    """Measure an object in items, characters, digits or bits, not counting the objects it holds."""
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
    """List the objects directly inside a built-in container, ignoring a subclass's methods."""
    if isinstance(value, dict):
        return *dict.keys(value), *dict.values(value)
    if type(value) is MappingProxyType:
        return value.values()
    for cls in (tuple, list, set, frozenset, collections.deque):
        if isinstance(value, cls):
            return list(member(cls, "__iter__")(value))
    return cast("Iterable[object]", value) if kind_of(value) is Kind.VIEW else ()


def survey(context: Context, value: object) -> Inventory:
    """Measure a Python object with all its contents, and note what makes a call on it unsafe."""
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
    # Cache the inventories of large objects, but not of sets: the one in `Dict.real` changes.
    if found.size > 50 and type(value) is not set:
        context.surveys[id(value)] = found
    return found


def is_known(value: Value) -> bool:
    """Say whether a value is fully known while compiling, counting containers of known items."""
    if isinstance(value, Seq | List):
        seq = value if isinstance(value, Seq) else value.contents
        return seq.length.is_constant and all(map(is_constant, seq.items[: seq.length.value]))
    return value.real is not None if isinstance(value, Dict) else is_constant(value)


def each_length(context: Context, seq: Seq, action: Callable[[tuple[Value, ...]], Value]) -> Value:
    """Call `action` with a sequence's items, once for each length that it can have during play.

    The results are merged into one value, which selects the right result by the actual length.
    """
    lengths = range(len(seq.items) + 1)
    return context.each_number(seq.length, lambda length: action(seq.items[:length]), lengths)


def listed(context: Context, items: Iterable[object], has_code: bool = False) -> list[Case]:
    """Exhaust a real iterator while compiling, and pair each item with an always-true condition.

    The compiler represents any iteration as such pairs, whose condition says when the item is
    yielded. `has_code` says that iterating may run the user's code.
    """
    cases, size = list[Case](), 0

    def take() -> None:
        nonlocal size
        for item in islice(items, MAX_ITEMS + 1):
            cases.append(Case(context.graph.true, item))
            if (size := size + (len(item) if type(item) is tuple else 1)) > MAX_SIZE:
                return

    # Python iterates lazily, so in play an error would come later, or never.
    with context.uncaught():
        in_python(context, take, has_code)
    context.spend(size // 20)
    if len(cases) > MAX_ITEMS or size > MAX_SIZE:
        context.too_costly()
    return cases


def has_few_values(value: Value) -> bool:
    """Say whether the values that something can take during play are few enough to try each."""
    if isinstance(node := value.node if isinstance(value, Boxed) else value, Node):
        return node.type == "bool" or bool(node.domain.values)
    if isinstance(value, Text):
        return all(map(has_few_values, value.pieces))
    if isinstance(value, Choice | Seq):
        return all(map(has_few_values, value.parts()))
    return is_constant(value)


class _Splitter:
    """Turns values that depend on play into each of the ordinary Python objects that they can be.

    `any_order` allows making a set whose order of iteration may differ from the order in play.
    """

    def __init__(self, context: Context, any_order: bool) -> None:
        self._context, self._any_order = context, any_order
        self.copies: dict[int, object] = {}  # of the function's lists, dicts and sets, by id
        self.iterated: dict[int, list[object]] = {}  # by the id of each iterator that was made

    def _iterator(self, items: list[object]) -> Iterator[object]:
        self.iterated[id(made := self._copy(iter(items)))] = items
        return made

    def _copy(self, made: T) -> T:
        """Note that a container is a temporary copy of one in the compiled function, and return it.

        A later check makes sure that no call's result holds the copy, as changes to it would be
        lost.
        """
        self.copies[id(made)] = made
        return made

    def several(self, values: Sequence[Value], action: Action) -> Value:
        """Call `action` with each combination of Python objects that `values` can be during play.

        Each combination is passed as a list, and the results are merged into one value.
        """
        places = [i for i, value in enumerate(values) if not is_constant(value)]

        def fill(*constants: object) -> Value:
            filled = list(values)
            for i, constant in zip(places, constants, strict=True):
                filled[i] = constant
            return action(filled)

        return self._context.each_of([values[i] for i in places], fill, self.one)

    def _present(self, cases: list[Case], action: Action) -> Value:
        """Call `action` with each list that some items can form, when any of them may be absent.

        `cases` pairs each item with the condition under which it is present during play.
        """

        def selected(flags: list[bool]) -> Value:
            return action([case.value for case, flag in zip(cases, flags, strict=True) if flag])

        always = self._context.graph.true
        return self.several([True if c is always else c for c, _ in cases], selected)

    def _table(self, table: Dict, keys: list[Hashable], action: Action) -> Value:
        """Call `action` with each real dict or set that `table` can be in play, given its keys."""
        if table.cls is dict:
            values = [self._context.given(table.entries[key]) for key in keys]
            return self.several(
                values, lambda x: action(self._copy(dict(zip(keys, x, strict=True))))
            )
        if len(keys) > 1 and not self._any_order:
            raise Unmodelled("the order of a set depends on play", "use sorted() of it")
        return action(self._copy(set(keys)) if table.cls is set else frozenset(keys))

    def one(self, value: Value, action: Action) -> Value:
        """Call `action` with each Python object that a value can be in play; merge the results."""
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
    """Convert a plain number to class `cls`, which may be `Amount`, the class for sums of money."""
    return Amount.of(number) if cls is Amount else cls(number)


def each_constant(context: Context, value: Value, action: Action, any_order: bool = False) -> Value:
    """Call `action` with each Python object that a dice-dependent value can turn out to be.

    The results are merged into one value, which selects the right result during play.
    """
    return _Splitter(context, any_order).one(value, action)


def _count_line(context: Context, frame: FrameType, *_: object) -> Any:
    """Count one executed line of user code toward the limit on compiling work (a trace hook)."""
    if is_installed(frame.f_code.co_filename):
        return None
    context.spend()
    return sys.gettrace()


def in_python(context: Context, work: Callable[[], T], has_code: bool = False) -> T:
    """Call `work` now, while compiling. If it raises, compile code that raises the same in play.

    With `has_code`, each line of the user's code counts toward the limit on compiling work, so that
    an endless loop is stopped.
    """
    tracing = sys.gettrace()
    try:
        if has_code:
            sys.settrace(partial(_count_line, context))
        with np.errstate(all="raise"):
            return work()
    # These errors depend on the machine or on settings, so the session is abandoned.
    except (FloatingPointError, Warning, MemoryError, RecursionError, CancelledError):
        failure = None
    except Exception as error:
        failure = type(error)
    finally:
        if has_code:
            sys.settrace(tracing)
        context.spend(0)  # in case the user's code caught the budget's exception
    return context.fail(failure) if failure else context.abandon()


def adopted(context: Context, value: Value) -> Value:
    """Convert a new list, dict or set to the compiler's own class for it, so code can mutate it.

    Any other value, and any very large container, is returned unchanged.
    """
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
    """Compile a call by making it now for all possible arguments, and selecting a result in play.

    The function must have no side effects. `cost` estimates its work from the arguments' sizes.
    """
    keywords = keywords or {}
    values, splitter, tried = (*args, *keywords.values()), _Splitter(context, False), count()
    if keywords.get("key") is not None or isinstance(keywords.get("dtype"), str):
        raise Unmodelled("it is given a key function or a dtype", "write the loop out")
    is_nested = any(changeable(x.parts()) for x in values if isinstance(x, Symbolic))

    def run(constants: list[object]) -> Value:
        if next(tried) == _MAX_COMBINATIONS:
            raise Unmodelled("its arguments take too many values", "write the loop out")
        context.spend()
        # Check that the arguments are safe to pass, and that the call is small enough.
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
        # The user's code may be handed an argument itself, and may hand back an object that it
        # keeps. It must not see a temporary copy, and its result may not be changed.
        is_open = has_code and (
            function in (sum, math.prod)
            or type(function) is CACHED
            or any(kind_of(each.value) in _WITH_CODE for each in surveys)
        )
        if splitter.copies and (is_open or (has_code and is_nested)):
            raise Unmodelled("a special method is given a list, dict or set")
        # Make the call. Its result must hold no temporary copy, since changes to that would be
        # lost.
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
    """Make an iterator over items that were worked out in advance.

    Python would work them out on demand, so compiling is refused if a source changes before they
    are read.
    """
    check = context.watch(changeable(sources))

    def items() -> list[Case]:
        check()
        return cases

    return Items(items, sources, dense)


def use(stream: Items) -> Items:
    """Mark an iterator as consumed, and refuse to compile if it already was."""
    if stream.used:
        raise NotCompilable("an iterator is used twice", "make it a list first")
    stream.used = True
    return stream


# The costs of calls whose results can be far larger than their arguments


def _magnitude(value: object) -> int:
    """Return the absolute whole part of an integer or a fraction, and 0 for anything else."""
    number = exact(value)
    return abs(int(number)) if isinstance(number, int | np.integer | Fraction) else 0


def _largest_in(texts: list[str]) -> int:
    """Return the largest whole number that is written in some strings."""
    numbers = re.findall(r"\d+", " ".join(texts).replace("_", ""))
    return max((int(digits[:18]) for digits in numbers), default=0)


def cost_of_counts(*args: Inventory) -> float:
    """Estimate the work of a call such as `factorial`, from its largest integer argument."""
    return 10 * max((_magnitude(each.value) for each in args), default=0)


def cost_of_product(*args: Inventory) -> float:
    """Estimate the work of a call as the product of its arguments' sizes."""
    return math.prod(each.size for each in args)


def cost_of_arrays(*args: Inventory) -> float:
    """Estimate the work of NumPy's broadcasting, which is large only beyond one dimension."""
    nested = [each.value for each in args if isinstance(each.value, list | tuple) and each.value]
    arrays = [each.value for each in args if isinstance(each.value, np.ndarray)]
    flat = all(np.isscalar(x[0]) for x in nested) and all(x.ndim < 2 for x in arrays)
    return 0 if flat else cost_of_product(*args)


def cost_of_power(*args: Inventory) -> float:
    """Estimate the work of `pow`, by the number of bits in its result."""
    if len(args) != 2:
        return cost_of_product(*args[1:])  # there is a modulus
    base, exponent = (exact(each.value) for each in args)
    if not isinstance(base, int | Fraction) or base in (-1, 0, 1):
        return cost_of_arrays(*args)
    return _magnitude(exponent) * (base.numerator * base.denominator).bit_length()


def cost_of_shift(*args: Inventory) -> float:
    return cost_of_counts(*args[1:]) + cost_of_arrays(*args)


def cost_of_repeat(*args: Inventory) -> float:
    """Estimate the work of a multiplication, which may repeat a sequence many times."""
    size = max((each.size for each in args if isinstance(each.value, Sequence)), default=0)
    return size * cost_of_counts(*args) // 10 + cost_of_arrays(*args)


def cost_of_rounding(*args: Inventory) -> float:
    return cost_of_counts(*args[1:]) + cost_of_spec(*args)


def cost_of_exponent(*args: Inventory) -> float:
    """Estimate the work of reading a number from text, in which "1e999999999" would be huge."""
    texts = [each.value for each in args if isinstance(each.value, str)]
    return _largest_in(re.findall("[eE].*", " ".join(texts)))


def cost_of_template(*args: Inventory) -> float:
    """Estimate the length of the text that `%` or `str.format` makes, from its fields' widths."""
    template, *values = (each.value for each in args)
    if not isinstance(template, str | bytes):
        return cost_of_arrays(*args)
    # A `*` or an inner field takes the width from the values.
    specs = re.findall(r"%(?:\(.*?\))?[^a-zA-Z%]*|:[^}]*", str(template))
    width = _largest_in([*specs, repr(values) if re.search("[*{]", "".join(specs)) else ""])
    return len(re.findall("[%{]", str(template))) * (width + sum(each.size for each in args[1:]))


def cost_of_spec(*args: Inventory) -> float:
    """Estimate the length of the text that `format` makes, from the widths that it is given."""
    return _largest_in([each.value for each in args[1:] if isinstance(each.value, str)])


def cost_of_shapes(*args: Inventory) -> float:
    """Estimate the size of the array that `np.arange`, `np.zeros` or `np.ones` makes."""
    # A step may be a small fraction, and a shape may be a tuple of sizes.
    numbers = [x for each in args for x in np.array(each.value).flat if isinstance(x, np.number)]
    return math.prod(max(abs(x), 1 / abs(x)) for x in map(float, numbers) if x)


def cost_of_subscript(*args: Inventory) -> float:
    """Estimate the work of indexing, which is large only if a long list picks an array's rows."""
    table, *keys = args
    many = isinstance(table.value, np.ndarray) and any(each.size > 8 for each in keys)
    return cost_of_arrays(*args) if many else 0
