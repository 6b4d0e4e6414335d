"""Built-in functions and methods, written in the Python that the compiler covers.

None of this runs as it stands. The compiler follows it as it follows a user's helper. Unless it is
`IN_ORDER`, a function may do its steps in another order than Python does. Then only what a `raise`
here raises can be caught, and any other exception abandons the session. A function that stands for
several of Python's is told which, in its first parameter.
"""

import bisect
import itertools
import operator
import sys
from typing import Any

NO_DEFAULT: Any = object()
IN_ORDER = ("plain_sum", "compensated_sum", "prod", "extreme", "reduce", "put_all")
_COMPENSATES_INTS = sys.version_info >= (3, 14)


def same(a: Any, b: Any, /) -> Any:
    """The compiler replaces this with `a is b or a == b`."""


def in_any_order(items: Any, /) -> Any:
    """The compiler replaces this with iteration that takes a set in any order."""


def require_total_order(key: Any, /) -> None:
    """The compiler replaces this with a refusal of keys that cannot be sorted reliably."""


def abandon() -> Any:
    """The compiler replaces this with leaving the session to the reference."""


def plain_sum(items: Any, total: Any) -> Any:
    for item in items:
        total = total + item
    return total


def compensated_sum(items: Any, total: Any) -> Any:
    """From Python 3.12, `sum` uses Neumaier's method for as long as it meets plain numbers."""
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
    return total + error if error and error - error == 0 else total


def prod(items: Any, /, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


def any_or_all(which: Any, items: Any, /) -> bool:
    found = False
    for item in in_any_order(items):
        if type(item) is bool:  # with no branch
            found |= item is (which is any)
        elif not found:
            found = bool(item) is (which is any)
    return found is (which is any)


def extreme(largest: bool, items: Any, key: Any = None, default: Any = NO_DEFAULT) -> Any:
    best = best_rank = NO_DEFAULT
    for item in items:
        rank = item if key is None else key(item)
        if best is NO_DEFAULT or (rank > best_rank if largest else rank < best_rank):
            best, best_rank = item, rank
    if best is not NO_DEFAULT:
        return best
    if default is NO_DEFAULT:
        raise ValueError
    return default


def sorted_(items: Any, /, *, key: Any = None, reverse: Any = False) -> list[Any]:
    """Sort by insertion, which is stable."""
    listed, backwards = list(in_any_order(items) if key is None else items), operator.index(reverse)
    pairs = [(item if key is None else key(item), item) for item in listed]
    for end, (rank, _) in enumerate(tuple(pairs)):
        require_total_order(rank)
        for i in range(end, 0, -1):
            a, b = pairs[i - 1], pairs[i]
            if a[0] < b[0] if backwards else b[0] < a[0]:
                pairs[i - 1], pairs[i] = b, a
    return [item for _, item in pairs]


def next_(items: Any, default: Any = NO_DEFAULT, /) -> Any:
    for item in items:
        return item
    if default is NO_DEFAULT:
        raise StopIteration
    return default


def map_(function: Any, first: Any, /, *more: Any) -> Any:
    return (function(*row) for row in zip(first, *more, strict=False))


def starmap(function: Any, rows: Any, /) -> Any:
    return (function(*row) for row in rows)


def filter_(test: Any, items: Any, /) -> Any:
    return (item for item in items if (item if test is None else test(item)))


def bisect_(which: Any, a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> int:
    def goes_before(item: Any) -> Any:
        rank = item if key is None else key(item)
        return rank < x if which is bisect.bisect_left else not x < rank

    low, high = operator.index(lo), len(a) if hi is None else operator.index(hi)
    if low < 0 or high < 0:
        abandon()
    for size in range(len(a) + 1):  # so that the search is between constants
        if high == size:
            return _search(a, goes_before, low, size)
    return abandon()  # type: ignore[no-any-return]


def _search(items: Any, goes_before: Any, low: int, high: int) -> int:
    if low >= high:
        return low
    middle = (low + high) // 2
    if goes_before(items[middle]):
        return _search(items, goes_before, middle + 1, high)
    return _search(items, goes_before, low, middle)


def insort(items: Any, x: Any, /) -> None:
    items.insert(bisect.bisect(items, x), x)


def reduce(function: Any, items: Any, result: Any = NO_DEFAULT, /) -> Any:
    for item in items:
        result = item if result is NO_DEFAULT else function(result, item)
    if result is NO_DEFAULT:
        raise TypeError
    return result


def contains(items: Any, x: Any, /) -> bool:
    found = False
    for item in items:
        found |= same(item, x)
    return found


def in_range(numbers: Any, x: Any, /) -> Any:
    if not numbers:
        return False
    low, high = min(numbers[0], numbers[-1]), max(numbers[0], numbers[-1])
    return (low <= x) & (x <= high) & ((x - low) % numbers.step == 0)


def count(items: Any, x: Any, /) -> int:
    total = 0
    for item in items:
        total += same(item, x)
    return total


def count_in(_: Any, items: Any, x: Any, /) -> int:
    return count(items, x)


def _first(items: Any, x: Any) -> int:
    for i, item in enumerate(items):
        if same(item, x):
            return i
    return -1


def index(_: Any, items: Any, x: Any, /) -> int:
    if (i := _first(items, x)) < 0:
        raise ValueError
    return i


def sequences_compared(test: Any, a: Any, b: Any, /) -> Any:
    if test is operator.eq or test is operator.ne:
        equal = len(a) == len(b)
        for x, y in zip(a, b, strict=False):
            equal &= same(x, y)
        return equal is (test is operator.eq)
    for x, y in zip(a, b, strict=False):
        if not same(x, y):
            return test(x, y)
    return test(len(a), len(b))


def dicts_compared(test: Any, a: Any, b: Any, /) -> bool:
    equal = len(a) == len(b)
    for key in a:
        equal &= key in b and same(a[key], b[key])
    return equal is (test is operator.eq)


def list_remove(items: Any, x: Any, /) -> None:
    if (i := _first(items, x)) < 0:
        raise ValueError
    del items[i]


def list_pop(items: Any, i: Any = -1, /) -> Any:
    if not -len(items) <= operator.index(i) < len(items):
        raise IndexError
    item = items[i]
    del items[i]
    return item


def list_insert(items: Any, i: Any, x: Any, /) -> None:
    i = operator.index(i)
    items[i:i] = (x,)


def list_sort(items: Any, /, *, key: Any = None, reverse: Any = False) -> None:
    listed, items[:] = items[:], ()  # the key function finds it empty
    listed = sorted(listed, key=key, reverse=reverse)
    if items:
        abandon()
    items[:] = listed


def list_reverse(items: Any, /) -> None:
    items[:] = items[::-1]


def list_clear(items: Any, /) -> None:
    items[:] = ()


def dict_setdefault(table: Any, key: Any, default: Any = None, /) -> Any:
    if key not in table:
        table[key] = default
    return table[key]


def dict_pop(table: Any, key: Any, default: Any = NO_DEFAULT, /) -> Any:
    if key not in table:
        if default is NO_DEFAULT:
            raise KeyError
        return default
    value = table[key]
    del table[key]
    return value


def put_all(table: Any, pairs: Any) -> None:
    for key, value in pairs:
        table[key] = value


def fromkeys(keys: Any, value: Any = None, /) -> dict[Any, Any]:
    return {key: value for key in keys}  # noqa: C420


def join(separator: str, pieces: Any, /) -> Any:
    text, first = "", True
    for piece in pieces:
        if type(piece) is not str:
            piece = "".join((piece,)) if isinstance(piece, str) else abandon()
        text, first = piece if first else text + separator + piece, False
    return text


def chain(*columns: Any) -> Any:
    return chain_from(columns)


def chain_from(columns: Any, /) -> Any:
    return (item for column in columns for item in column)


def accumulate(iterable: Any, func: Any = None, *, initial: Any = None) -> Any:
    def totals(items: Any, total: Any) -> Any:
        if total is not NO_DEFAULT:
            yield total
        for item in items:
            total = item if total is NO_DEFAULT else (func or operator.add)(total, item)
            yield total

    return totals(iter(iterable), NO_DEFAULT if initial is None else initial)


def pairwise(iterable: Any, /) -> Any:
    def pairs(items: Any) -> Any:
        listed = tuple(items)
        for pair in zip(listed, listed[1:], strict=False):  # noqa: RUF007, UP028
            yield pair

    return pairs(iter(iterable))


def take_or_drop(which: Any, test: Any, iterable: Any, /) -> Any:
    def kept(items: Any) -> Any:
        leading = True
        for item in items:
            leading = leading and bool(test(item))
            if leading is (which is itertools.takewhile):
                yield item

    return kept(iter(iterable))


def on_objects(name: str, x: Any, *bounds: Any) -> Any:
    """NumPy takes money for any object, and applies Python's operators to it."""
    if name == "absolute":
        return abs(x)
    if name != "minimum":
        x = x if x >= bounds[0] else bounds[0]
    return x if name == "maximum" or x <= bounds[-1] else bounds[-1]


def mean(items: Any, whole_if_possible: bool) -> Any:
    total, count = sum(items), len(items)
    if not count:
        abandon()
    return total // count if whole_if_possible and not total % count else total / count


def counted(items: Any) -> Any:
    return [(x, items.count(x)) for i, x in enumerate(items) if x not in items[:i]]


def most_common(counter: Any, /, n: Any = None) -> Any:
    pairs = list(counter.items())
    if n is not None and operator.index(n) == 1 and pairs:
        return [max(pairs, key=lambda pair: pair[1])]
    return sorted(pairs, key=lambda pair: -pair[1])[: None if n is None else max(n, 0)]


def counter_total(counter: Any, /) -> Any:
    return sum(counter.values())


def record_make(cls: Any, iterable: Any) -> Any:
    return tuple.__new__(cls, iterable)


def record_replace(record: Any, /, **changes: Any) -> Any:
    values = [changes.pop(name, x) for name, x in zip(record._fields, record, strict=True)]
    return abandon() if changes else record._make(values)


def record_as_dict(record: Any, /) -> Any:
    return dict(zip(record._fields, record, strict=True))


def match_keys(subject: Any, keys: Any) -> Any:
    values = []
    for i, key in enumerate(keys):
        if key in keys[:i]:
            abandon()
        values.append(subject.get(key, NO_DEFAULT))
        if values[-1] is NO_DEFAULT:
            return None
    return tuple(values)


def match_class(subject: Any, cls: Any, count: int, keywords: Any) -> Any:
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
