"""The list of every operator, built-in function and method that the compiler supports.

Each *row* names some functions, the kinds of argument that it takes (`kinds.py`), and how the call
is compiled. Either a *model* stands in for the function, or the call is *folded*: Python makes it
while compiling, once for each value of the arguments. Rows are tried in order, and a call that none
covers is refused. An operator is a call of its function in `operator`. The statements that compile
are those of `instructions.py` and `frame.py`.

For example, ``net + 5`` matches the row "+ - *", whose model makes one addition. ``math.gcd(roll,
6)`` matches the folded row "more math", and becomes a lookup in a table of the results for rolls of
2 to 12.

Every row needs an example in `tests/compiler/examples.py`.
"""

import bisect
import collections
import copy
import decimal
import enum
import fractions
import functools
import itertools
import math
import operator as o
import os
import statistics
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from types import FunctionType, MappingProxyType
from typing import Any

import numpy as np

from crapsim._base.money import to_cents
from crapsim._compiler.frontend import (
    dicts,
    folding,
    iteration,
    numbers,
    objects,
    operators,
    prelude,
    sequences,
    sets,
    text,
)
from crapsim._compiler.frontend.context import Context
from crapsim._compiler.frontend.kinds import CACHED, ERRORS, Kind as K, member
from crapsim._compiler.frontend.objects import AnyRecord


@dataclass(frozen=True, eq=False)
class Row:
    """One entry in the table of built-in calls that compile: some functions, and how to do it.

    `model` is the compiler's own version of the functions, and `takes` gives the types that it
    accepts as first arguments. If it is in `prelude.py` it is interpreted. Otherwise it is called,
    with the compiler's context first. If the entry has several functions, it is also told which was
    called. The call must fit its signature.

    If `model` is None, the real function is called while compiling, for each value of the
    arguments, and `cost` estimates the work. Such an entry is tried first if all arguments are
    constants, unless `last` is set.
    """

    name: str
    functions: tuple[object, ...]
    takes: tuple[K, ...] = ()
    model: Callable[..., object] | None = None
    cost: folding.Cost | None = None
    last: bool = False
    # The most arguments allowed, since NumPy would write its result to a further one.
    most: int | None = None


def _row(
    name: str,
    functions: Callable[..., object] | Iterable[object],
    model: Callable[..., object],
    *takes: K,
) -> Row:
    """Declare that calls of some built-ins are compiled by `model`, the compiler's version of them.

    Return the entry for the table of supported calls. `takes` limits the first arguments' types.
    """
    return Row(name, (functions,) if callable(functions) else tuple(functions), takes, model)


def _folded(
    name: str, functions: Iterable[object], cost: folding.Cost | None = None, **more: Any
) -> Row:
    """Declare that some built-ins are compiled by calling them now with every possible argument.

    Return the entry for the table of supported calls.
    """
    return Row(name, tuple(functions), cost=cost, **more)


def _of(owner: object, names: str) -> list[Callable[..., object]]:
    """Get a module's or class's functions by name, skipping any that this Python lacks."""
    return [getattr(owner, name) for name in names.split() if hasattr(owner, name)]


_EQUALITY, _ORDER = _of(o, "eq ne"), _of(o, "lt le gt ge")
_COMPARISONS = _EQUALITY + _ORDER
_ARITHMETIC = _of(o, "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor")
_OVERLOADED = _COMPARISONS + _of(o, "add sub mul")
_BUILT_IN = K.NONE | K.PLAIN_NUMBER | K.MONEY | K.TEXT | K.SEQUENCE | K.DICT | K.SET | K.TOKEN
_REAL = K.PLAIN_NUMBER | K.MONEY
_SCALAR, _SETS = K.NONE | _REAL, K.SET | K.VIEW
_CONSTANT = K.ARRAY | K.CLASS | K.LIBRARY | K.OBJECT
_ITERABLE = K.COLLECTION | K.TEXT | K.ITERATOR

ROWS = (
    # Numbers
    _row("+ - *", (o.add, o.sub, o.mul), numbers.add_or_multiply, K.NUMBER, K.NUMBER),
    _row("/ // %", (o.truediv, o.floordiv, o.mod), numbers.divide, K.NUMBER, K.NUMBER),
    _row("divmod", divmod, numbers.divide_twice, _REAL, _REAL),
    _row("**", (o.pow, pow), numbers.power, K.NUMBER, K.NUMBER),
    _row("& | ^", numbers.BITWISE, numbers.bitwise, K.NUMBER, K.NUMBER),
    _row("<< >>", (o.lshift, o.rshift), numbers.shift, K.NUMBER, K.NUMBER),
    _row("signs", (o.neg, o.pos, o.invert, abs, o.abs), numbers.unary, K.NUMBER),
    _row("numbers compared", _COMPARISONS, numbers.compare, K.NUMBER, K.NUMBER),
    _row("bool(number)", bool, numbers.truth, K.NUMBER),
    _row("float", float, numbers.to_float, K.NUMBER),
    _row("to whole", numbers.ROUNDING, numbers.to_whole, K.NUMBER),
    _row("round", round, numbers.round_, K.NUMBER),
    _row("operator.index", o.index, operators.index, K.NUMBER),
    _row(
        "math",
        _of(math, "sqrt fabs exp log log2 log10 sin cos tanh pow"),
        numbers.of_floats,
        K.NUMBER,
        K.NUMBER,
    ),
    _row("math.isnan", _of(math, "isnan isinf isfinite"), numbers.classify, K.NUMBER),
    _row("is_integer", float.is_integer, numbers.is_integer, K.FLOAT),
    _row("bit_count", int.bit_count, numbers.bit_count, K.INT),
    _row("NumPy", _of(np, "sqrt abs minimum maximum clip"), numbers.of_numpy, *[K.NUMBER] * 3),
    # Text
    _row("text + text", o.add, text.joined, K.TEXT, K.TEXT),
    _row("str(number)", (str, repr, format), text.of_number, K.NUMBER),
    _row("str(text)", (str, format), text.of_text, K.TEXT),
    _row("str.format", str.format, text.by_format, K.TEXT),
    _row("text % values", o.mod, text.by_percent, K.TEXT, K.NUMBER | K.TEXT | K.TUPLE),
    _row("str.join", str.join, prelude.join, K.TEXT, _ITERABLE),
    # Tuples, lists, ranges and arrays
    _row("list", list, sequences.to_list),
    _row("list.copy", list.copy, sequences.to_list, K.LIST),
    _row("tuple", tuple, sequences.to_tuple),
    _row("range", range, iteration.make_range, *[K.NUMBER] * 3),
    _row("slice", slice, sequences.make_slice),
    _row("len(sequence)", len, sequences.length, K.SEQUENCE | K.ARRAY),
    _row("len(range)", len, operators.length_of_range, K.RANGE),
    _row("sequence + sequence", o.add, sequences.joined, K.SEQUENCE, K.SEQUENCE),
    _row("sequence * count", o.mul, sequences.repeated, K.SEQUENCE, _REAL),
    _row("count * sequence", o.mul, sequences.repeated, _REAL, K.SEQUENCE),
    _row("sequence[index]", o.getitem, sequences.at_index, K.SEQUENCE, K.NUMBER),
    _row("sequence[slice]", o.getitem, sequences.at_slice, K.SEQUENCE, K.SLICE),
    _row("array[index]", o.getitem, sequences.in_array, K.ARRAY, K.NUMBER),
    _row("array[i, j]", o.getitem, sequences.in_grid, K.ARRAY, K.TUPLE),
    _row("list[index] =", o.setitem, sequences.set_index, K.LIST, K.NUMBER),
    _row("list[slice] =", o.setitem, sequences.set_slice, K.LIST, K.SLICE),
    _row("del list[index]", o.delitem, sequences.delete_index, K.LIST, K.NUMBER),
    _row("del list[slice]", o.delitem, sequences.delete_slice, K.LIST, K.SLICE),
    _row("list.append", list.append, sequences.append, K.LIST),
    _row("list.extend", list.extend, sequences.extend, K.LIST, K.ANY),
    _row("list += items", o.iadd, sequences.add_in_place, K.LIST, _ITERABLE | _SCALAR),
    _row("list *= count", o.imul, sequences.repeat_in_place, K.LIST, K.PLAIN_NUMBER),
    *(
        _row(f"list.{name}", getattr(list, name), getattr(prelude, f"list_{name}"), K.LIST)
        for name in ("pop", "remove", "insert", "sort", "reverse", "clear")
    ),
    _row("count", (tuple.count, list.count), prelude.count_in, K.SEQUENCE),
    _row("index", (tuple.index, list.index), prelude.index, K.SEQUENCE),
    _row("tuples compared", _COMPARISONS, prelude.sequences_compared, K.TUPLE, K.TUPLE),
    _row("lists compared", _COMPARISONS, prelude.sequences_compared, K.LIST, K.LIST),
    _row("in range", o.contains, operators.in_range, K.RANGE, K.INT | K.BOOL),
    _row("in array", o.contains, operators.in_row, K.ARRAY, _SCALAR),
    _row("in sequence", o.contains, prelude.contains, K.SEQUENCE | K.RANGE | K.ITERATOR),
    _row("named tuple", tuple.__new__, sequences.to_record, K.CLASS),
    _row("_make", member(AnyRecord, "_make").__func__, prelude.record_make, K.CLASS),
    _row("_replace", AnyRecord._replace, prelude.record_replace, K.TUPLE | K.OBJECT),
    _row("_asdict", AnyRecord._asdict, prelude.record_as_dict, K.TUPLE | K.OBJECT),
    # Dicts
    _row("dict", dict, dicts.to_dict),
    _row("dict.copy", dict.copy, dicts.copy, K.DICT),
    _row("dict.fromkeys", dict.fromkeys, prelude.fromkeys),
    _row("len(dict)", len, dicts.length, K.DICT | K.SET | K.VIEW | K.COUNTER),
    _row("dict[key]", o.getitem, dicts.get_item, K.DICT),
    _row("dict.get", dict.get, dicts.get, K.DICT),
    _row("in dict", o.contains, dicts.contains, K.DICT | K.SET),
    _row("dict[key] =", o.setitem, dicts.store, K.DICT),
    _row("del dict[key]", o.delitem, dicts.delete, K.DICT),
    _row("dict.pop", dict.pop, prelude.dict_pop, K.DICT),
    _row("dict.setdefault", dict.setdefault, prelude.dict_setdefault, K.DICT),
    _row("dict.update", dict.update, dicts.update, K.DICT),
    _row("dict.clear", dict.clear, dicts.clear, K.DICT),
    _row("dict | dict", (o.or_, o.ior), dicts.union, K.DICT, K.DICT),
    _row("dicts compared", _EQUALITY, prelude.dicts_compared, K.DICT, K.DICT),
    _row("views", (dict.keys, dict.values, dict.items), dicts.view, K.DICT | K.COUNTER),
    _row("in view", o.contains, dicts.in_view, K.VIEW),
    _row("defaultdict[key]", o.getitem, dicts.get_default, K.DEFAULTDICT),
    _row(
        "defaultdict read",
        (len, bool, iter, o.contains, dict.get, dict.keys, dict.values, dict.items),
        dicts.read_defaultdict,
        K.DEFAULTDICT,
    ),
    _row("Counter", collections.Counter, dicts.to_counter, _ITERABLE & ~(K.DICT | K.COUNTER)),
    _row("counter[key]", (o.getitem, o.contains, dict.get), dicts.count_of, K.COUNTER),
    _row("most_common", collections.Counter.most_common, prelude.most_common, K.COUNTER),
    _row("Counter.total", collections.Counter.total, prelude.counter_total, K.COUNTER),
    # Sets
    _row("set", (set, frozenset), sets.to_set, K.ANY),
    _row("set.copy", (set.copy, frozenset.copy), sets.copy, K.SET),
    _row("set | set", sets.OPERATORS, sets.by_operator, _SETS, _SETS),
    _row("set.union", sets.METHODS, sets.by_method, K.SET),
    _row("set |= set", sets.IN_PLACE, sets.change, K.SET, K.SET),
    _row("set.add", (*_of(set, "add discard remove clear"), *sets.UPDATES), sets.change, K.SET),
    _row("sets compared", _COMPARISONS, sets.compare, _SETS, _SETS),
    _row("set.issubset", sets.TESTS, sets.compare, K.SET),
    # Objects and functions
    _row("getattr", getattr, objects.get_attribute, K.ANY, K.TEXT),
    _row("hasattr", hasattr, objects.has_attribute, K.ANY, K.TEXT),
    _row("setattr", setattr, objects.set_attribute, K.ANY, K.TEXT),
    _row("object.__setattr__", object.__setattr__, objects.store_attribute, K.OBJECT, K.TEXT),
    _row("instance", member(type, "__call__"), objects.construct, K.CLASS),
    _row("__init__", [each.__init__ for each in (object, *ERRORS)], objects.initialise, K.ANY),
    _row("super", super, objects.Super, K.CLASS, K.ANY),
    _row(
        "special methods",
        (bool, len, iter, o.getitem, o.setitem, o.delitem, o.contains),
        objects.special,
        K.OBJECT,
    ),
    _row("instance + x", _OVERLOADED, objects.by_operator, K.OBJECT, K.ANY),
    _row("x + instance", _OVERLOADED, objects.by_operator, K.NONE | K.PLAIN_NUMBER, K.OBJECT),
    _row("is", (o.is_, o.is_not), objects.identical),
    _row("isinstance", isinstance, objects.is_instance, K.ANY, K.ANY),
    _row("type", type, operators.type_of, K.ANY),
    _row("callable", callable, operators.is_callable, K.ANY),
    _row("partial", functools.partial, operators.make_partial, K.ANY),
    _row("partial()", functools.partial.__call__, operators.call_partial),
    _row("itemgetter()", (o.itemgetter.__call__, o.attrgetter.__call__), operators.call_getter),
    _row("cached()", CACHED.__call__, operators.call_cached),
    _row("copy", copy.copy, operators.shallow_copy, K.SEQUENCE | K.DICT | K.SET | K.PLAIN_NUMBER),
    _row("deepcopy", copy.deepcopy, operators.deep_copy, K.ANY),
    # Iteration
    _row("iter(sequence)", iter, iteration.of_sequence, K.SEQUENCE),
    _row("iter(dict)", iter, iteration.of_keys, K.DICT | K.SET | K.COUNTER),
    _row("iter(view)", iter, iteration.of_view, K.VIEW),
    _row("iter(range)", iter, iteration.of_range, K.RANGE),
    _row("iter(text)", iter, iteration.of_text, K.TEXT),
    _row("iter(iterator)", iter, iteration.of_iterator, K.ITERATOR),
    _row("iter(constant)", iter, iteration.of_constant, _CONSTANT),
    _row("next", next, prelude.next_, K.ITERATOR),
    _row("zip", zip, iteration.zip_),
    _row("enumerate", enumerate, iteration.enumerate_),
    _row("reversed", reversed, iteration.reversed_, K.COLLECTION & ~K.SET | K.TEXT | K.ARRAY),
    _row("map", map, prelude.map_),
    _row("starmap", itertools.starmap, prelude.starmap),
    _row("filter", filter, prelude.filter_),
    _row("any all", (any, all), prelude.any_or_all),
    _row("min max", (min, max), sequences.extreme),
    _row("sum", sum, sequences.total),
    _row("math.prod", math.prod, prelude.prod),
    _row("sorted", sorted, prelude.sorted_),
    _row("mean", (statistics.mean, statistics.fmean), sequences.mean),
    _row("reduce", functools.reduce, prelude.reduce),
    _row("bisect", (bisect.bisect_left, bisect.bisect_right), prelude.bisect_),
    _row("insort", bisect.insort, prelude.insort, K.LIST),
    _row("chain", itertools.chain, prelude.chain),
    _row("chain.from_iterable", itertools.chain.from_iterable, prelude.chain_from),
    _row("accumulate", itertools.accumulate, prelude.accumulate),
    _row("pairwise", itertools.pairwise, prelude.pairwise),
    _row("takewhile", (itertools.takewhile, itertools.dropwhile), prelude.take_or_drop),
    # Rules for any type
    _row("bool(collection)", bool, operators.truth_by_length, K.COLLECTION),
    _row(
        "bool(other)",
        bool,
        operators.truth_of_rest,
        K.NONE | K.TEXT | K.ITERATOR | K.FUNCTION | K.MODEL,
    ),
    _row("not", (o.not_, o.truth), operators.truth),
    _row("+=", operators.IN_PLACE, operators.in_place, K.ANY),
    _row("unlike compared", _COMPARISONS, operators.unlike, _BUILT_IN, _BUILT_IN),
    _row("None + x", _ARITHMETIC, operators.type_error, K.NONE, _BUILT_IN),
    _row("x + None", _ARITHMETIC, operators.type_error, _BUILT_IN & ~K.TEXT, K.NONE),
    _row("None[x]", (o.getitem, o.setitem, o.delitem, o.contains), operators.type_error, _SCALAR),
    _row("x[None]", (o.getitem, o.setitem), operators.type_error, K.SEQUENCE, K.NONE | K.TEXT),
    _row("iter(None)", (iter, len), operators.type_error, _SCALAR),
    _row("same", prelude.same, sequences.same, K.ANY, K.ANY),
    _row("in_any_order", prelude.in_any_order, iteration.in_any_order),
    _row("require_total_order", prelude.require_total_order, iteration.require_total_order),
    _row("abandon", prelude.abandon, Context.abandon),
    # Folded calls
    _folded(
        "operators",
        (*_COMPARISONS, *_of(o, "add sub truediv floordiv rshift and_ or_ xor matmul"), divmod),
        folding.cost_of_arrays,
    ),
    _folded(
        "subscripts",
        (o.getitem, o.contains, len, bool, dict.get),
        folding.cost_of_subscript,
        last=True,
    ),
    _folded("multiplication", [o.mul], folding.cost_of_repeat),
    _folded("powers", (o.pow, pow), folding.cost_of_power, most=3),
    _folded("left shift", [o.lshift], folding.cost_of_shift),
    _folded("templates", (o.mod, str.format, str.format_map), folding.cost_of_template),
    _folded("format", [format], folding.cost_of_spec),
    _folded("rounding", [round], folding.cost_of_rounding),
    _folded(
        "conversions",
        (int, float, complex, str, repr, ascii, bin, oct, hex, chr, ord, abs, range, slice),
    ),
    _folded(
        "signs and getters",
        _of(o, "neg pos invert abs index itemgetter attrgetter countOf indexOf"),
    ),
    _folded("reductions", (sum, min, max, sorted, any, all, issubclass, math.prod)),
    _folded("reversal", [reversed], last=True),
    _folded("counting", _of(math, "factorial comb perm ldexp"), folding.cost_of_counts),
    _folded(
        "more math",
        _of(
            math,
            "sqrt cbrt isqrt fabs exp exp2 expm1 log log2 log10 log1p pow sin cos tan asin acos "
            "atan atan2 sinh cosh tanh erf erfc gamma lgamma degrees radians hypot dist floor ceil "
            "trunc fmod modf frexp remainder copysign gcd lcm fsum sumprod isclose isnan isinf "
            "isfinite",
        ),
    ),
    _folded(
        "number methods",
        _of(int, "bit_length bit_count as_integer_ratio is_integer conjugate")
        + _of(float, "is_integer as_integer_ratio hex conjugate"),
    ),
    _folded(
        "text methods",
        _of(
            str,
            "capitalize casefold count endswith find index isalnum isalpha isascii isdecimal "
            "isdigit isidentifier islower isnumeric isspace istitle isupper lower lstrip partition "
            "removeprefix removesuffix rfind rindex rpartition rsplit rstrip split splitlines "
            "startswith strip swapcase title upper encode",
        ),
    ),
    _folded(
        "padding", _of(str, "center ljust rjust zfill") + [int.to_bytes], folding.cost_of_counts
    ),
    _folded("replacing", _of(str, "replace join translate maketrans"), folding.cost_of_product),
    _folded(
        "searches",
        (*(f for cls in (tuple, list, range) for f in _of(cls, "index count")), slice.indices),
    ),
    _folded("set algebra", (*sets.METHODS, *sets.TESTS)),
    _folded("views of others", _of(dict, "keys values items"), last=True),
    _folded(
        "collections",
        (
            *_of(collections, "deque OrderedDict"),
            *_of(collections.deque, "count index"),
            *_of(collections.OrderedDict, "keys values items"),
            *_of(MappingProxyType, "get keys values items"),
        ),
    ),
    _folded(
        "counters", (collections.Counter, *_of(collections.Counter, "most_common total")), last=True
    ),
    _folded("environment", (os.getenv, type(os.environ).get)),
    _folded("enums", [enum.EnumType.__call__], most=2),
    _folded(
        "fractions",
        (fractions.Fraction, *_of(fractions.Fraction, "limit_denominator as_integer_ratio")),
        folding.cost_of_exponent,
    ),
    _folded("decimals", (decimal.Decimal, *_of(decimal.Decimal, "quantize to_integral_value"))),
    _folded(
        "statistics",
        _of(statistics, "mean fmean median median_low median_high mode multimode")
        + _of(statistics, "stdev pstdev variance pvariance"),
    ),
    _folded("searching", (bisect.bisect_left, bisect.bisect_right)),
    _folded("islice", _of(itertools, "islice zip_longest compress batched repeat")),
    _folded(
        "combinations",
        _of(itertools, "product combinations combinations_with_replacement permutations"),
        folding.cost_of_counts,
    ),
    _folded(
        "NumPy of one",
        _of(
            np,
            "array asarray int64 float64 bool_ abs sign sqrt exp log floor ceil rint isnan sum "
            "prod mean median std var min max argmin argmax argsort sort cumsum diff unique any "
            "all count_nonzero",
        )
        + _of(
            np.ndarray,
            "tolist item copy sum prod mean std min max argmin argmax argsort cumsum any all",
        )
        + _of(np.generic, "item"),
        most=1,
    ),
    _folded(
        "NumPy of two",
        _of(np, "minimum maximum dot searchsorted digitize isin") + _of(np.ndarray, "take"),
        folding.cost_of_product,
        most=2,
    ),
    _folded("NumPy's rounding", (np.round, np.ndarray.astype), folding.cost_of_rounding, most=2),
    _folded("NumPy of three", _of(np, "clip where interp"), folding.cost_of_arrays, most=3),
    _folded("NumPy's ranges", _of(np, "arange zeros ones"), folding.cost_of_shapes, most=3),
    _folded("dollars", [to_cents]),
)


def key_of(function: object) -> Hashable:
    """Return the key for looking a function up in the table of calls that the compiler supports.

    A Python function's key is its code's id, so every named tuple's copy of a method has one key.
    """
    return id(function.__code__) if type(function) is FunctionType else function


BY_FUNCTION: dict[Hashable, list[Row]] = {}
for _each in ROWS:
    for _function in _each.functions:
        BY_FUNCTION.setdefault(key_of(_function), []).append(_each)
