"""Built-in functions and methods, written in the Python that the compiler covers.

None of this runs as it stands. The compiler follows it as it follows a user's helper.
"""

from typing import Any

NO_DEFAULT: Any = object()


def exactly_added(total: Any, item: Any) -> None:
    """The compiler replaces this with its check of a sum of floats."""


def sum_(items: Any, start: Any = 0) -> Any:
    for item in items:
        exactly_added(start, item)
        start = start + item
    return start


def prod(items: Any, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


def any_(items: Any) -> bool:
    found = False
    for item in items:
        found = found | bool(item)
    return found


def all_(items: Any) -> bool:
    return not any_([not item for item in items])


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


def sorted_(items: Any, *, key: Any = None, reverse: bool = False) -> list[Any]:
    """Sort by insertion, which is stable."""
    pairs = [(item if key is None else key(item), item) for item in items]
    for end, _ in enumerate(tuple(pairs)):
        for i in range(end, 0, -1):
            a, b = pairs[i - 1], pairs[i]
            if a[0] < b[0] if reverse else b[0] < a[0]:
                pairs[i - 1], pairs[i] = b, a
    return [item for _, item in pairs]


def next_(items: Any, default: Any = NO_DEFAULT) -> Any:
    for item in items:
        return item
    if default is NO_DEFAULT:
        raise StopIteration
    return default


def map_(function: Any, *columns: Any) -> Any:
    return (function(*row) for row in zip(*columns, strict=False))


def filter_(test: Any, items: Any) -> Any:
    return (item for item in items if (item if test is None else test(item)))


def divmod_(a: Any, b: Any) -> Any:
    return a // b, a % b


def log(x: Any, base: Any) -> Any:
    import math

    return math.log(x) / math.log(base)


def bisect_left(items: Any, x: Any) -> int:
    return _bisect(items, lambda item: item < x, 0, len(items))


def bisect_right(items: Any, x: Any) -> int:
    return _bisect(items, lambda item: not x < item, 0, len(items))


def _bisect(items: Any, goes_before: Any, low: int, high: int) -> int:
    if low >= high:
        return low
    middle = (low + high) // 2
    if goes_before(items[middle]):
        return _bisect(items, goes_before, middle + 1, high)
    return _bisect(items, goes_before, low, middle)


def reduce(function: Any, items: Any, result: Any = NO_DEFAULT) -> Any:
    for item in items:
        result = item if result is NO_DEFAULT else function(result, item)
    if result is NO_DEFAULT:
        raise TypeError
    return result


def contains(items: Any, x: Any) -> bool:
    return any_([item == x for item in items])


def count(items: Any, x: Any) -> int:
    total = 0
    for item in items:
        total += item == x
    return total


def index(items: Any, x: Any) -> int:
    for i, item in enumerate(items):
        if item == x:
            return i
    raise ValueError


def sequences_equal(a: Any, b: Any) -> bool:
    return len(a) == len(b) and all_([x == y for x, y in zip(a, b, strict=False)])


def sequence_less(a: Any, b: Any) -> Any:
    for x, y in zip(a, b, strict=False):
        if x != y:
            return x < y
    return len(a) < len(b)


def dicts_equal(a: Any, b: Any) -> bool:
    return len(a) == len(b) and all_([key in b and b[key] == a[key] for key in a])


def list_remove(items: Any, x: Any) -> None:
    del items[items.index(x)]


def list_pop(items: Any, i: int = -1) -> Any:
    item = items[i]
    del items[i]
    return item


def list_insert(items: Any, i: int, x: Any) -> None:
    items[i:i] = (x,)


def list_sort(items: Any, *, key: Any = None, reverse: bool = False) -> None:
    items[:] = sorted_(items, key=key, reverse=reverse)


def list_reverse(items: Any) -> None:
    items[:] = items[::-1]


def list_clear(items: Any) -> None:
    items[:] = ()


def dict_setdefault(table: Any, key: Any, default: Any = None) -> Any:
    if key not in table:
        table[key] = default
    return table[key]


def dict_pop(table: Any, key: Any, default: Any = NO_DEFAULT) -> Any:
    value = table[key] if default is NO_DEFAULT else table.get(key, default)
    if key in table:
        del table[key]
    return value


def dict_update(table: Any, other: Any = (), /, **more: Any) -> None:
    for key, value in other.items() if isinstance(other, dict) else other:
        table[key] = value
    for key in more:
        table[key] = more[key]


def dict_(other: Any = (), /, **more: Any) -> dict[Any, Any]:
    table: dict[Any, Any] = {}
    dict_update(table, other, **more)
    return table


def dict_union(a: Any, b: Any) -> dict[Any, Any]:
    table = dict_(a)
    dict_update(table, b)
    return table


def fromkeys(keys: Any, value: Any = None) -> dict[Any, Any]:
    return dict_([(key, value) for key in keys])


def set_update(members: Any, *others: Any) -> None:
    for other in others:
        for item in unordered(other):
            members.add(item)


def set_remove(members: Any, item: Any) -> None:
    if item not in members:
        raise KeyError
    members.discard(item)


def unordered(items: Any) -> Any:
    """The compiler replaces this with iteration over a set in any order."""


def union(a: Any, b: Any) -> Any:
    return type(a)([*unordered(a), *unordered(b)])


def intersection(a: Any, b: Any) -> Any:
    return type(a)(item for item in unordered(a) if item in b)


def difference(a: Any, b: Any) -> Any:
    return type(a)(item for item in unordered(a) if item not in b)


def symmetric_difference(a: Any, b: Any) -> Any:
    return union(difference(a, b), difference(b, a))


def issubset(a: Any, b: Any) -> bool:
    return all_([item in b for item in unordered(a)])


def issuperset(a: Any, b: Any) -> bool:
    return issubset(b, a)


def isdisjoint(a: Any, b: Any) -> bool:
    return not intersection(a, b)


def join(separator: str, pieces: Any) -> Any:
    text, first = "", True
    for piece in pieces:
        text, first = piece if first else text + separator + piece, False
    return text


def pairwise(items: Any) -> Any:
    listed = list(items)
    return zip(listed, listed[1:], strict=False)  # noqa: RUF007


def mean(items: Any, whole_if_possible: bool) -> Any:
    total, count = sum(items), len(items)
    if not count:
        raise ValueError
    return total // count if whole_if_possible and not total % count else total / count


def clip(x: Any, low: Any, high: Any) -> Any:
    return min(max(x, low), high)


class Counted:
    """A `Counter` that is only read. It keeps the items, since a history has few of them."""

    def __init__(self, items: Any) -> None:
        self.listed = None if isinstance(items, dict) else list(items)
        self.counts = dict(items) if self.listed is None else {}

    def __len__(self) -> int:
        return len(self.items())

    def __getitem__(self, key: Any) -> Any:
        return self.counts.get(key, 0) if self.listed is None else self.listed.count(key)

    def items(self) -> Any:
        if (listed := self.listed) is None:
            return list(self.counts.items())
        return [(x, listed.count(x)) for i, x in enumerate(listed) if x not in listed[:i]]

    def values(self) -> Any:
        return [count for _, count in self.items()]

    def most_common(self, n: int | None = None) -> Any:
        if n == 1 and (pairs := self.items()):
            return [max(pairs, key=lambda pair: pair[1])]
        return sorted(self.items(), key=lambda pair: -pair[1])[:n]
