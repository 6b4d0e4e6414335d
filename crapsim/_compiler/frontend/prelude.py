"""Built-in functions and methods, rewritten in the simple Python that the compiler can interpret.

Python never runs this code. When a strategy calls a built-in such as `sorted`, `modelled.py` picks
the function here, and the compiler interprets it as it would a user's helper. A function that
stands for several built-ins is told which in its first parameter.

For example, ``[4, net].count(roll)`` is compiled by unrolling the loop in `count`. The result adds
1 if ``roll == 4``, and 1 if ``roll == net``.

A function that is not named in `IN_ORDER` may do its steps in another order than Python does. So
the user's `except` sees only what a `raise` here raises. Any other exception abandons the session,
which leaves it to a slower engine.
"""

from __future__ import annotations  # or inner functions' annotations would be compiled

import bisect
import itertools
import operator
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn, TypeVar

K = TypeVar("K")
T = TypeVar("T")
# `float` stands for whatever can be added or ordered.
Key = Callable[[float], float]

NO_DEFAULT: Any = object()
IN_ORDER = ("plain_sum", "compensated_sum", "prod", "extreme", "reduce", "put_all")
_COMPENSATES_INTS = sys.version_info >= (3, 14)


def same(a: object, b: object, /) -> bool:
    """Test ``a is b or a == b``, as containers do. This is a stub that the compiler implements."""
    raise NotImplementedError


def in_any_order(items: Iterable[T], /) -> Iterable[T]:
    """Iterate, taking a set's members in any order. This is a stub that the compiler implements."""
    raise NotImplementedError


def require_total_order(key: object, /) -> None:
    """Refuse a sort key that cannot be ordered reliably.

    This is a stub that the compiler implements.
    """
    raise NotImplementedError


def abandon() -> NoReturn:
    """Leave the current session to a slower engine. This is a stub that the compiler implements."""
    raise NotImplementedError


def plain_sum(items: Iterable[float], total: float) -> float:
    for item in items:
        total = total + item
    return total


def compensated_sum(items: Iterable[float], total: float) -> float:
    """Add numbers as `sum` does from Python 3.12, carrying the rounding error of floats separately.

    This is Neumaier's method. Python uses it only until it meets something other than a plain
    number.
    """
    error, plain = 0.0, type(total) is int or type(total) is float
    for item in items:
        if not (plain and type(total) is float):
            total = total + item
            plain = plain and (type(total) is float or type(item) is int or type(item) is bool)
        elif type(item) is float or (_COMPENSATES_INTS and isinstance(item, int)):
            before, item = total, float(item)
            total = before + item
            error += before - total + item if abs(before) >= abs(item) else item - total + before
        elif isinstance(item, int):
            total = total + item
        else:
            total, plain = _corrected(total, error) + item, False
    return _corrected(total, error) if plain and type(total) is float else total


def _corrected(total: float, error: float) -> float:
    """Add the accumulated rounding error to a sum, unless that error is infinite or NaN."""
    return total + error if error and error - error == 0 else total


def prod(items: Iterable[float], /, *, start: float = 1) -> float:
    for item in items:
        start = start * item
    return start


def any_or_all(which: object, items: Iterable[object], /) -> bool:
    found = False
    for item in in_any_order(items):
        if type(item) is bool:  # a bool needs no branch
            found |= item is (which is any)
        elif not found:
            found = bool(item) is (which is any)
    return found is (which is any)


def extreme(
    largest: bool, items: Iterable[float], key: Key | None = None, default: float = NO_DEFAULT
) -> float:
    """Return the largest or the smallest item, as `max` and `min` do."""
    best: float = NO_DEFAULT
    best_rank = best
    for item in items:
        rank = item if key is None else key(item)
        if best is NO_DEFAULT or (rank > best_rank if largest else rank < best_rank):
            best, best_rank = item, rank
    if best is not NO_DEFAULT:
        return best
    if default is NO_DEFAULT:
        raise ValueError
    return default


def sorted_(
    items: Iterable[float], /, *, key: Key | None = None, reverse: int = False
) -> list[float]:
    """Stand in for `sorted`, with an insertion sort, which is stable as Python's sort is."""
    listed, backwards = list(in_any_order(items) if key is None else items), operator.index(reverse)
    pairs = [(item if key is None else key(item), item) for item in listed]
    for end, (rank, _) in enumerate(tuple(pairs)):
        require_total_order(rank)
        for i in range(end, 0, -1):
            a, b = pairs[i - 1], pairs[i]
            if a[0] < b[0] if backwards else b[0] < a[0]:
                pairs[i - 1], pairs[i] = b, a
    return [item for _, item in pairs]


def next_(items: Iterable[T], default: T = NO_DEFAULT, /) -> T:
    for item in items:
        return item
    if default is NO_DEFAULT:
        raise StopIteration
    return default


def map_(
    function: Callable[..., T], first: Iterable[object], /, *more: Iterable[object]
) -> Iterator[T]:
    return (function(*row) for row in zip(first, *more, strict=False))


def starmap(function: Callable[..., T], rows: Iterable[Iterable[object]], /) -> Iterator[T]:
    return (function(*row) for row in rows)


def filter_(test: Callable[[T], object] | None, items: Iterable[T], /) -> Iterator[T]:
    return (item for item in items if (item if test is None else test(item)))


def bisect_(
    which: object,
    a: Sequence[float],
    x: float,
    lo: int = 0,
    hi: int | None = None,
    *,
    key: Key | None = None,
) -> int:
    def goes_before(item: float) -> bool:
        rank = item if key is None else key(item)
        return rank < x if which is bisect.bisect_left else not x < rank

    low, high = operator.index(lo), len(a) if hi is None else operator.index(hi)
    if low < 0 or high < 0:
        abandon()
    # Try each value of the upper end, so that the search runs between constants.
    for size in range(len(a) + 1):
        if high == size:
            return _search(a, goes_before, low, size)
    return abandon()


def _search(items: Sequence[T], goes_before: Callable[[T], bool], low: int, high: int) -> int:
    if low >= high:
        return low
    middle = (low + high) // 2
    if goes_before(items[middle]):
        return _search(items, goes_before, middle + 1, high)
    return _search(items, goes_before, low, middle)


def insort(items: list[float], x: float, /) -> None:
    items.insert(bisect.bisect(items, x), x)


def reduce(function: Callable[[T, T], T], items: Iterable[T], result: T = NO_DEFAULT, /) -> T:
    for item in items:
        result = item if result is NO_DEFAULT else function(result, item)
    if result is NO_DEFAULT:
        raise TypeError
    return result


def contains(items: Iterable[T], x: T, /) -> bool:
    found = False
    for item in items:
        found |= same(item, x)
    return found


def in_range(numbers: range, x: float, /) -> bool:
    if not numbers:
        return False
    low, high = min(numbers[0], numbers[-1]), max(numbers[0], numbers[-1])
    return (low <= x) & (x <= high) & ((x - low) % numbers.step == 0)


def count(items: Iterable[T], x: T, /) -> int:
    total = 0
    for item in items:
        total += same(item, x)
    return total


def count_in(_: object, items: Iterable[T], x: T, /) -> int:
    return count(items, x)


def _first(items: Iterable[T], x: T) -> int:
    for i, item in enumerate(items):
        if same(item, x):
            return i
    return -1


def index(_: object, items: Iterable[T], x: T, /) -> int:
    if (i := _first(items, x)) < 0:
        raise ValueError
    return i


def sequences_compared(
    test: Callable[..., T], a: Sequence[object], b: Sequence[object], /
) -> T | bool:
    if test is operator.eq or test is operator.ne:
        equal = len(a) == len(b)
        for x, y in zip(a, b, strict=False):
            equal &= same(x, y)
        return equal is (test is operator.eq)
    for x, y in zip(a, b, strict=False):
        if not same(x, y):
            return test(x, y)
    return test(len(a), len(b))


def dicts_compared(test: object, a: dict[K, T], b: dict[K, T], /) -> bool:
    equal = len(a) == len(b)
    for key in a:
        equal &= key in b and same(a[key], b[key])
    return equal is (test is operator.eq)


def list_remove(items: list[T], x: T, /) -> None:
    if (i := _first(items, x)) < 0:
        raise ValueError
    del items[i]


def list_pop(items: list[T], i: int = -1, /) -> T:
    if not -len(items) <= operator.index(i) < len(items):
        raise IndexError
    item = items[i]
    del items[i]
    return item


def list_insert(items: list[T], i: int, x: T, /) -> None:
    i = operator.index(i)
    items[i:i] = (x,)


def list_sort(items: list[float], /, *, key: Key | None = None, reverse: bool = False) -> None:
    listed, items[:] = items[:], ()  # as in Python, the key function finds the list empty
    listed = sorted(listed, key=key, reverse=reverse)
    if items:
        abandon()
    items[:] = listed


def list_reverse(items: list[T], /) -> None:
    items[:] = items[::-1]


def list_clear(items: list[T], /) -> None:
    items[:] = ()


def dict_setdefault(table: dict[K, T | None], key: K, default: T | None = None, /) -> T | None:
    if key not in table:
        table[key] = default
    return table[key]


def dict_pop(table: dict[K, T], key: K, default: T = NO_DEFAULT, /) -> T:
    if key not in table:
        if default is NO_DEFAULT:
            raise KeyError
        return default
    value = table[key]
    del table[key]
    return value


def put_all(table: dict[K, T], pairs: Iterable[tuple[K, T]]) -> None:
    for key, value in pairs:
        table[key] = value


def fromkeys(keys: Iterable[K], value: T | None = None, /) -> dict[K, T | None]:
    return {key: value for key in keys}  # noqa: C420


def join(separator: str, pieces: Iterable[object], /) -> str:
    text, first = "", True
    for piece in pieces:
        if type(piece) is not str:
            piece = "".join((piece,)) if isinstance(piece, str) else abandon()
        text, first = piece if first else text + separator + piece, False
    return text


def chain(*columns: Iterable[T]) -> Iterator[T]:
    return chain_from(columns)


def chain_from(columns: Iterable[Iterable[T]], /) -> Iterator[T]:
    return (item for column in columns for item in column)


def accumulate(
    iterable: Iterable[T], func: Callable[[T, T], T] | None = None, *, initial: T | None = None
) -> Iterator[T]:
    def totals(items: Iterator[T], total: T) -> Iterator[T]:
        if total is not NO_DEFAULT:
            yield total
        for item in items:
            total = item if total is NO_DEFAULT else (func or operator.add)(total, item)
            yield total

    return totals(iter(iterable), NO_DEFAULT if initial is None else initial)


def pairwise(iterable: Iterable[T], /) -> Iterator[tuple[T, T]]:
    def pairs(items: Iterator[T]) -> Iterator[tuple[T, T]]:
        listed = tuple(items)
        for pair in zip(listed, listed[1:], strict=False):  # noqa: RUF007, UP028
            yield pair

    return pairs(iter(iterable))


def take_or_drop(
    which: object, test: Callable[[T], object], iterable: Iterable[T], /
) -> Iterator[T]:
    def kept(items: Iterator[T]) -> Iterator[T]:
        leading = True
        for item in items:
            leading = leading and bool(test(item))
            if leading is (which is itertools.takewhile):
                yield item

    return kept(iter(iterable))


def on_objects(name: str, x: float, *bounds: float) -> float:
    """Stand in for NumPy's `absolute`, `minimum`, `maximum` or `clip` on crapsim's money type.

    NumPy treats that type as a general object, and so applies Python's own operators to it.
    """
    if name == "absolute":
        return abs(x)
    if name != "minimum":
        x = x if x >= bounds[0] else bounds[0]
    return x if name == "maximum" or x <= bounds[-1] else bounds[-1]


def mean(items: Sequence[int], whole_if_possible: bool) -> float:
    total, count = sum(items), len(items)
    if not count:
        abandon()
    return total // count if whole_if_possible and not total % count else total / count


def counted(items: Sequence[T]) -> list[tuple[T, int]]:
    """List each distinct item with its count, in order of first appearance, as a `Counter` does."""
    return [(x, items.count(x)) for i, x in enumerate(items) if x not in items[:i]]


def most_common(counter: dict[T, int], /, n: int | None = None) -> list[tuple[T, int]]:
    pairs = list(counter.items())
    if n is not None and operator.index(n) == 1 and pairs:
        return [max(pairs, key=lambda pair: pair[1])]
    return sorted(pairs, key=lambda pair: -pair[1])[: None if n is None else max(n, 0)]


def counter_total(counter: dict[T, int], /) -> int:
    return sum(counter.values())


def record_make(cls: type[NamedTuple], iterable: Iterable[object]) -> NamedTuple:
    return tuple.__new__(cls, iterable)


def record_replace(record: NamedTuple, /, **changes: object) -> NamedTuple:
    values = [changes.pop(name, x) for name, x in zip(record._fields, record, strict=True)]
    return abandon() if changes else record._make(values)


def record_as_dict(record: NamedTuple, /) -> dict[str, object]:
    return dict(zip(record._fields, record, strict=True))


def match_keys(subject: dict[K, T], keys: Sequence[K]) -> tuple[T, ...] | None:
    """Return the values of a mapping pattern's keys in a `match` statement, or None if it fails."""
    values = []
    for i, key in enumerate(keys):
        if key in keys[:i]:
            abandon()
        values.append(subject.get(key, NO_DEFAULT))
        if values[-1] is NO_DEFAULT:
            return None
    return tuple(values)


def match_class(
    subject: object, cls: type, count: int, keywords: tuple[str, ...]
) -> tuple[object, ...] | None:
    """Return the attributes named by a `match` statement's class pattern, or None if it fails."""
    if not isinstance(subject, cls):
        return None
    values, names = [], getattr(cls, "__match_args__", ())[:count] + keywords
    if count == 1 and cls in (bool, int, float, str, tuple, list, dict, set, frozenset):
        values.append(subject)
    elif len(set(names)) < count + len(keywords):
        abandon()
    for name in names:
        values.append(getattr(subject, name, NO_DEFAULT))
        if values[-1] is NO_DEFAULT:
            return None
    return tuple(values)
