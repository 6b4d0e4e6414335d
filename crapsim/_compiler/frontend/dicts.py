"""Compiles the operations of dicts and counters.

Sets and instances' attributes are stored as dicts.

A dict's keys are known while compiling. Its value for a key is `MISSING` under the conditions where
that key is absent. A key that depends on play is tried with each value that it can have.

For example, after ``d = {}`` and ``if won: d["a"] = 1``, the entry for "a" is a choice between 1
and `MISSING`. And ``{4: 9, 10: 9}.get(roll, 7)`` is 9 if the roll is 4 or 10, and 7 otherwise.
"""

import contextlib
import operator
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from decimal import Decimal
from fractions import Fraction
from typing import cast

from crapsim._base.tracking import exact
from crapsim._compiler.frontend import prelude
from crapsim._compiler.frontend.context import Action, Context
from crapsim._compiler.frontend.folding import (
    MAX_SIZE,
    each_constant,
    fold,
    has_few_values,
    real_number,
    survey,
)
from crapsim._compiler.frontend.iteration import collected
from crapsim._compiler.frontend.kinds import Kind, class_of, described, kind_of
from crapsim._compiler.frontend.merge import merge, plain
from crapsim._compiler.frontend.values import (
    MISSING,
    Boxed,
    Case,
    Choice,
    Counted,
    Dict,
    NotCompilable,
    Seq,
    Unmodelled,
    Value,
    View,
    cases_of,
    changeable,
    is_constant,
    own,
)
from crapsim._compiler.ir.node import Node, Operand

_Key = tuple[Value, ...]
_NEVER_A_NUMBER = Kind.NONE | Kind.TEXT | Kind.TUPLE | Kind.SET | Kind.TOKEN | Kind.FUNCTION


def has_key(context: Context, table: Dict, key: Hashable) -> Node:
    """Return the condition under which a dict whose contents depend on the dice has a given key."""
    return ~context.missing(table.entries.get(key, MISSING))


def hashable(context: Context, key: Value) -> Hashable:
    """Return a known value for use as a dict's key, after checking that it is safe as one."""
    if type(key) not in (int, str):
        found = survey(context, key)
        if found.size > MAX_SIZE:
            context.too_costly()
        if found.obstacle:
            raise NotCompilable(f"in a key, {found.obstacle}")
        try:
            hash(key)
        except TypeError:
            context.abandon()
        if type(key) is not tuple and kind_of(key) in Kind.NUMBER and key != key:
            context.abandon()  # a NaN is found by its identity
    return key


def _numbers_among(keys: Iterable[Value], cls: type) -> list[float]:
    """List the numbers of class `cls`, int or float, that equal one of a dict's keys."""
    found = []
    for key in keys:
        if kind_of(key) in Kind.NUMBER or type(key) in (Fraction, Decimal):
            with contextlib.suppress(ValueError, OverflowError):
                if (number := cls(exact(key))) == key:
                    found.append(number)
        elif kind_of(key) not in _NEVER_A_NUMBER:
            raise NotCompilable(f"it looks a number up among keys of type {type(key).__name__}")
    return found


def look_up(context: Context, table: Value, key: Value) -> Value:
    """Return a dict's value for a key that may depend on play, with `MISSING` where it is absent.

    The table may also be a set, whose members have the value True.
    """
    entries = table.entries if isinstance(table, Dict) else cast("Collection[Value]", table)

    def found(real: Value) -> Value:
        real = hashable(context, real)
        if isinstance(entries, dict):
            return dict.get(entries, real, MISSING)
        return real in entries or MISSING

    def split(value: Value, keys: list[Value], action: Action) -> Value:
        """Call `action` with each value that a dict key can take in play, and merge the results.

        For a number with too many values to try, only those in `keys` are tried. Any other gives
        `MISSING`, the marker for an absent key.
        """
        node = value.node if isinstance(value, Boxed) else value
        if isinstance(value, Choice):
            return context.each(value, lambda each: split(each, keys, action))
        if isinstance(node, Node) and not has_few_values(node):
            context.spend(len(keys) // 10)
            numbers = dict.fromkeys(_numbers_among(keys, class_of(node)))
            cases = [Case(node.eq(each), real_number(class_of(value), each)) for each in numbers]
            other = Case(~context.graph.some(case.condition for case in cases), MISSING)
            return context.over([*cases, other], lambda x: MISSING if x is MISSING else action(x))
        return each_constant(context, value, action, any_order=True)

    def in_tuples(items: _Key, keys: list[_Key], start: _Key = ()) -> Value:
        """Look up a tuple as a dict key, matching its items against the dict's keys one at a time.

        `start` holds the items matched so far, and `keys` the dict's keys that begin with them.
        """
        if len(start) == len(items):
            return found(start)
        at = len(start)

        def with_item(item: Value) -> Value:
            matching = [x for x in keys if x[at] == hashable(context, item)]
            return in_tuples(items, matching, (*start, item))

        return split(items[at], [each[at] for each in keys], with_item)

    def one(value: Value) -> Value:
        if is_constant(value):
            return found(value)
        if isinstance(value, Seq) and value.cls is tuple and value.length.is_constant:
            items = value.items[: value.length.value]
            keys = [each for each in entries if type(each) is tuple and len(each) == len(items)]
            if len(keys) == len(entries) and not changeable([value]) and not has_few_values(value):
                return in_tuples(items, keys)
        return split(value, list(entries), found)

    return context.given(context.each(key, one))


def put(context: Context, table: Dict, key: Hashable, value: Value) -> None:
    """Compile ``table[key] = value`` for a constant key. The value `MISSING` deletes the key."""
    condition, there = context.writing(table), has_key(context, table, key)
    resized = condition & (there if value is MISSING else ~there)
    if resized is not context.graph.false:
        table.resized.append(resized)
        if value is MISSING:
            context.spend(len(table.order) // 20)
            table.order = [Case(c & ~condition if k == key else c, k) for c, k in table.order]
        else:
            table.order.append(Case(resized, key))
    table.entries[key], table.real = merge(condition, value, table.entries.get(key, MISSING)), None


def store(context: Context, table: Value, key: Value, value: Value, /) -> None:
    """Compile ``table[key] = value`` for a key that may depend on play."""
    each_constant(
        context, key, lambda real: put(context, own(Dict, table), hashable(context, real), value)
    )


def make_dict(context: Context, cls: type, pairs: Iterable[tuple[Value, Value]] = ()) -> Dict:
    table = Dict(context.guard, cls)
    for key, value in pairs:
        store(context, table, key, value)
    return table


def get_item(context: Context, table: Value, key: Value, /) -> Value:
    return context.required(look_up(context, table, key), KeyError)


def get(context: Context, table: Value, key: Value, default: Value = None, /) -> Value:
    return context.or_else(look_up(context, table, key), lambda: default)


def delete(context: Context, table: Value, key: Value, /) -> None:
    get_item(context, own(Dict, table), key)
    store(context, table, key, MISSING)


def contains(context: Context, table: Value, key: Value, /) -> Operand:
    return plain(~context.missing(look_up(context, table, key)))


def length(context: Context, table: Value, /) -> Value:
    if isinstance(table, View):
        return context.call(len, table.owner)
    if isinstance(table, Counted):
        return context.call(len, context.call(prelude.counted, table.items))
    if not isinstance(table, Dict):
        return len(cast("Collection[Value]", table))
    counts = (has_key(context, table, key).choose(1) for key in table.entries)
    return plain(sum(counts, context.graph.node(0)))


def clear(context: Context, table: Value, /) -> None:
    for key in list(own(Dict, table).entries):
        put(context, own(Dict, table), key, MISSING)


def view(context: Context, method: Callable[[Value], Value], table: Value, /) -> Value:
    return method(table) if is_constant(table) else View(table, method.__name__)


def in_view(context: Context, items: Value, x: Value, /) -> Value:
    if isinstance(items, View) and items.method == "keys":
        return context.call(operator.contains, items.owner, x)
    return context.call(prelude.contains, items, x)


def _pairs(context: Context, source: Value) -> Value:
    """Return the key-value pairs that `dict(source)` would take from a mapping or an iterable."""
    kind = kind_of(source)
    if kind in Kind.OBJECT | Kind.LIBRARY | Kind.DEFAULTDICT | Kind.CLASS:
        source, kind = fold(context, dict, [source]), Kind.DICT
    return context.call(dict.items, source) if kind in Kind.DICT | Kind.COUNTER else source


def update(context: Context, table: Value, source: Value = (), /, **more: Value) -> None:
    target = own(Dict, table)
    context.each(source, lambda x: context.call(prelude.put_all, target, _pairs(context, x)))
    for key, value in more.items():
        put(context, target, key, value)


def to_dict(context: Context, source: Value = (), /, **more: Value) -> Dict:
    update(context, table := Dict(context.guard, dict), source, **more)
    return table


def copy(context: Context, table: Value, /) -> Value:
    return to_dict(context, table)


def union(context: Context, function: object, a: Value, b: Value, /) -> Value:
    """Compile `|` or `|=` on two dicts."""
    update(context, table := a if function is operator.ior else to_dict(context, a), b)
    return table


def unpack_into(context: Context, table: Dict, more: Value, once: bool) -> None:
    """Compile ``**more`` in a dict display or a call. `once` makes a repeated key an error."""

    def one(mapping: Value) -> None:
        if kind_of(mapping) is not Kind.DICT:
            raise NotCompilable(f"it applies ** to a {described(mapping)}")
        for key in table.entries if once else ():
            context.abandon_if(has_key(context, table, key) & contains(context, mapping, key))
        update(context, table, mapping)

    context.each(more, one)


def _use_defaultdict(context: Context, table: Value, use: str) -> None:
    problem = "it looks at the keys of a defaultdict, to which looking up also adds"
    context.require_one_use(table, "keys", use, problem)


def get_default(context: Context, table: defaultdict[Value, Value], key: Value, /) -> Value:
    """Compile a lookup in a `defaultdict` from outside the function, without adding the key."""
    _use_defaultdict(context, table, "adds")

    def default() -> Value:
        if table.default_factory is None:
            context.fail(KeyError)
        if changeable([made := context.call(table.default_factory)]):
            raise NotCompilable("a defaultdict makes a list, dict or set", "use a plain dict's get")
        return made

    return context.or_else(look_up(context, table, key), default)


def read_defaultdict(
    context: Context, function: Value, table: defaultdict[Value, Value], /, *args: Value
) -> Value:
    """Compile `len`, `in`, `get` or the like on a `defaultdict`, by reading a plain copy of it."""
    _use_defaultdict(context, table, "reads")
    context.spend(len(table) // 50)
    return context.call(function, dict(table), *args)


def to_counter(context: Context, items: Value, /) -> Value:
    def require_plain(value: Value) -> None:
        for _, each in cases_of(value, context.graph.true):
            if kind_of(each) is Kind.TUPLE:
                for item in collected(context, each).items:
                    require_plain(item)
            elif kind_of(each) not in Kind.NUMBER | Kind.TEXT | Kind.NONE | Kind.TOKEN:
                raise NotCompilable(f"it counts values of type {class_of(each).__name__}")

    require_plain(seq := collected(context, items))
    return Counted(seq)


def count_of(
    context: Context, function: object, counter: Counted, key: Value, /, *default: Value
) -> Value:
    """Compile ``counter[key]``, ``key in counter`` or ``counter.get(key)``, on a `Counter`."""
    if len(default) > (function is dict.get) or changeable([key]):
        raise Unmodelled
    count = context.node(context.call(prelude.count, counter.items, key))
    if function is dict.get:
        return merge(count.ne(0), plain(count), default[0] if default else None)
    return plain(count.ne(0) if function is operator.contains else count)
