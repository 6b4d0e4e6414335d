"""Python's operators and subscripts, for any mixture of constants and symbolic values."""

import operator
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

import numpy as np

from crapsim._frontend import numbers, prelude
from crapsim._frontend.containers import (
    SETS,
    collected,
    contents,
    each_constant,
    item_at,
    length_of,
    look_up,
    make_list,
    position,
    required,
    reshaped,
    rewrite,
    settled,
    store,
)
from crapsim._frontend.context import Context
from crapsim._frontend.merge import as_seq, merge, plain
from crapsim._frontend.numbers import BINARY, COMPARISONS, as_node, is_number
from crapsim._frontend.values import (
    MISSING,
    DeadPath,
    Dict,
    Instance,
    List,
    Model,
    NotCompilable,
    Seq,
    Slice,
    Stream,
    Text,
    Value,
    cases_of,
    is_constant,
)
from crapsim._ir.budget import OverBudget
from crapsim._ir.node import Node
from crapsim._ir.ops import Op

_SET_OPERATORS = {
    "|": prelude.union,
    "&": prelude.intersection,
    "-": prelude.difference,
    "^": prelude.symmetric_difference,
}
_PYTHON_TYPES = {"bool": bool, "int": int, "float": float}

CHANGES_OUTSIDE = (
    "it changes an object that is not a list, dict or set of its own",
    "keep what changes in those, in player.memory",
)
_MAX_COMBINATIONS = 1500
_USE_INT = "put int() or bool() around them"
_UNARY: dict[str, Any] = {"-": operator.neg, "+": operator.pos, "~": operator.inv}


def type_of(value: Value) -> type:
    if isinstance(value, Node):
        return _PYTHON_TYPES[value.type]
    if isinstance(value, Seq | Dict | Instance):
        return value.kind
    if isinstance(value, Model):
        return value.stands_for
    return {List: list, Text: str}.get(type(value), type(value))


def _both(kind: Any, a: Value, b: Value) -> bool:
    return issubclass(type_of(a), kind) and issubclass(type_of(b), kind)


def joined_text(pieces: list[Value]) -> Value:
    parts = [
        part for piece in pieces for part in (piece.parts if isinstance(piece, Text) else [piece])
    ]
    known = all(isinstance(part, str) for part in parts)
    return "".join(map(str, parts)) if known else Text(tuple(parts))


class Operators(Context):
    def call(self, function: Value, /, *args: Value, **keywords: Value) -> Value:
        raise NotImplementedError

    def evaluate(self, function: Callable[..., Any], *args: Value) -> Value:
        """Call a pure function of Python's own, on each combination of its arguments' values."""

        tried = count()

        def run(*constants: Any) -> Value:
            if next(tried) == _MAX_COMBINATIONS:
                raise NotCompilable(
                    "the arguments take too many values", "use built-ins, or write the loop out"
                )
            try:
                return function(*constants)
            except (NotCompilable, DeadPath, OverBudget):
                raise
            except Exception as error:
                self.fail(error)

        return self.each_of(args, run, lambda value, then: each_constant(self, value, then))

    def adopted(self, value: Value) -> Value:
        """Take over a list, dict or set that was just made, so that the function may change it."""
        if type(value) is list:
            return make_list(self, value)
        if type(value) in (dict, set):
            table = Dict(self.guard, type(value))
            for key in value:
                store(self, table, key, value[key] if type(value) is dict else True)
            return table
        return value

    def truth(self, value: Value) -> Node:
        def one(x: Value) -> Value:
            if isinstance(x, Seq | List | Dict) or (isinstance(x, Stream) and not x.single_use):
                x = length_of(self, x)
            if isinstance(x, Node):
                return x if x.type == "bool" else x.ne(0)
            if isinstance(x, Instance) and not {"__bool__", "__len__"}.isdisjoint(dir(x.kind)):
                raise NotCompilable(f"it tests the truth of a {x.kind.__name__}")
            return self.evaluate(bool, x) if is_constant(x) else True

        return self.graph.node(self.each(value, one))

    def identical(self, left: Value, right: Value) -> Node:
        graph, found = self.graph, []
        for first, a in cases_of(left, graph.true):
            for second, b in cases_of(right, graph.true):
                same = graph.node(a is b)
                if type_of(a) is type_of(b) is bool:
                    self.refuse_if_numpy("compares booleans with `is`", "use ==")
                if (
                    type_of(a) is type_of(b)
                    and a is not b
                    and not (is_constant(a) and is_constant(b))
                ):
                    if type_of(a) is bool:
                        same = graph.node(numbers.compare(self, "==", a, b))
                    elif isinstance(a, Node | Seq | Text) or isinstance(b, Node | Seq | Text):
                        raise NotCompilable("it compares values with `is`", "use ==")
                found.append(first & second & same)
        return graph.some(found)

    def unary(self, symbol: str, value: Value) -> Value:
        def one(x: Value) -> Value:
            if type_of(x) is bool:
                self.refuse_if_numpy(f"applies {symbol} to a boolean", "use `not`")
            if not isinstance(x, Node):
                return self.evaluate(_UNARY[symbol], x)
            x = as_node(self, x)
            return x if symbol == "+" else -x if symbol == "-" else -1 - x

        return self.each(value, one)

    def binary(self, symbol: str, left: Value, right: Value) -> Value:
        return self.each_of((left, right), lambda a, b: self._binary(symbol, a, b))

    def _binary(self, symbol: str, a: Value, b: Value) -> Value:
        if symbol.endswith("="):
            symbol = symbol[:-1]
            if isinstance(a, list | dict | set | np.ndarray):
                raise NotCompilable(*CHANGES_OUTSIDE)
            if isinstance(a, List):
                new = (
                    collected(self, b, a.contents) if symbol == "+" else self._binary(symbol, a, b)
                )
                rewrite(self, a, contents(self, new))
                return a
            if isinstance(a, Dict) and a.kind is not frozenset:
                new = self._binary(symbol, a, b)
                for key in a.entries | new.entries:
                    self._copy_entry(a, new, key)
                return a
        self.met_numpy |= isinstance(a, np.generic) or isinstance(b, np.generic)
        if _both(bool | np.bool_, a, b) and symbol not in "&|^":
            self.refuse_if_numpy("calculates with two booleans", _USE_INT)
        if is_constant(a) and is_constant(b):
            return self.evaluate(lambda: self.adopted(BINARY[symbol](a, b)))
        if is_number(a) and is_number(b):
            result = numbers.binary(self, symbol, a, b)
            if result is not None:
                return result
        elif a is None or b is None:
            self.fail(TypeError())
        elif symbol == "+" and _both(str, a, b):
            return joined_text([a, b])
        elif symbol == "+" and (_both(tuple, a, b) or _both(list, a, b)):
            return self._like(a, collected(self, b, as_seq(self.graph, contents(self, a), tuple)))
        elif symbol == "*" and isinstance(a, Seq | List) and type(b) is int:
            return self._like(a, reshaped(self, contents(self, a), lambda items: items * b))
        elif symbol in _SET_OPERATORS and _both(SETS, a, b):
            return self.call(_SET_OPERATORS[symbol], a, b)
        elif symbol == "|" and _both(dict, a, b):
            return self.call(prelude.dict_union, a, b)
        return self.evaluate(lambda x, y: self.adopted(BINARY[symbol](x, y)), a, b)

    def _copy_entry(self, target: Dict, source: Dict, key: Value) -> None:
        self.each(source.entries.get(key, MISSING), lambda value: store(self, target, key, value))

    def _like(self, model: Value, seq: Seq) -> Value:
        return make_list(self, seq) if type_of(model) is list else settled(seq)

    def compare(self, symbol: str, left: Value, right: Value) -> Value:
        return self.each_of((left, right), lambda a, b: self._compare(symbol, a, b))

    def _compare(self, symbol: str, a: Value, b: Value) -> Value:
        if is_constant(a) and is_constant(b):
            return self.evaluate(COMPARISONS[symbol], a, b)
        if all(is_number(x) or isinstance(x, np.integer) for x in (a, b)):
            return numbers.compare(self, symbol, a, b)
        if symbol == "!=":
            return plain(~self.truth(self._compare("==", a, b)))
        if symbol in (">", ">="):
            return self._compare(symbol.replace(">", "<"), b, a)
        if _both(tuple, a, b) or _both(list, a, b):
            if symbol == "<=":
                return plain(~self.truth(self._compare("<", b, a)))
            return self.call(
                prelude.sequence_less if symbol == "<" else prelude.sequences_equal, a, b
            )
        if _both(SETS, a, b):
            sizes = self._compare(symbol, length_of(self, a), length_of(self, b))
            return plain(self.truth(sizes) & self.truth(self.call(prelude.issubset, a, b)))
        if symbol == "==" and _both(dict, a, b):
            return self.call(prelude.dicts_equal, a, b)
        simple = (type(None), int, float, str, tuple, list, dict, set, frozenset)
        if _both(simple, a, b) and not _both(str, a, b):
            return False if symbol == "==" else self.fail(TypeError())
        return self.evaluate(COMPARISONS[symbol], a, b)

    def contains(self, container: Value, item: Value) -> Node:
        def one(box: Value) -> Value:
            if isinstance(box, Dict) or (type(box) is dict and not is_constant(item)):
                return plain(~self.identical(look_up(self, box, item), MISSING))
            if isinstance(box, range) and not is_constant(item):
                return self.each(item, lambda x: in_range(box, x))
            if type_of(box) is str or (is_constant(box) and is_constant(item)):
                return self.evaluate(operator.contains, box, item)
            return self.call(prelude.contains, box, item)

        def in_range(box: range, x: Value) -> Value:
            if not isinstance(x, Node) or x.type != "int" or not box:
                return self.call(prelude.contains, box, x)
            return (
                (x >= min(box[0], box[-1]))
                & (x <= max(box[0], box[-1]))
                & ((x - box[0]) % box.step).eq(0)
            )

        return self.truth(self.each(container, one))

    def sliced(self, *bounds: Value) -> Value:
        return slice(*bounds) if all(map(is_constant, bounds)) else Slice(bounds)

    def _resolved(self, box: Value, key: Value) -> Value:
        """Turn a slice into a choice of ordinary ones. All bounds past an end are alike."""
        if not isinstance(key, Slice):
            return key
        most = (
            len(contents(self, box).items) + 1
            if isinstance(box, Seq | List | tuple | list)
            else None
        )

        def clamped(bound: Value) -> Value:
            if most is None or not isinstance(bound, Node) or bound.type != "int":
                return bound
            return plain(self.graph.apply(Op.MAX, self.graph.apply(Op.MIN, bound, most), -most))

        return self.evaluate(slice, *(self.each(bound, clamped) for bound in key.bounds))

    def get_item(self, container: Value, key: Value) -> Value:
        return self.each(container, lambda box: self._get_item(box, key))

    def _get_item(self, box: Value, key: Value) -> Value:
        if isinstance(box, Dict) or (type(box) is dict and not is_constant(key)):
            return required(self, look_up(self, box, key), KeyError())
        special = getattr(type_of(box), "__getitem__", None)
        if isinstance(box, Instance) or self.is_users(special):
            return self.call(special, box, key)

        def one(index: Value) -> Value:
            if isinstance(box, np.ndarray) and box.ndim == 1 and isinstance(index, Node):
                if index.type == "bool":  # NumPy takes it as a mask
                    raise NotCompilable("it indexes an array with a boolean", _USE_INT)
                items = as_seq(self.graph, list(map(self._as_python, box)), tuple)
                return item_at(self, items, as_node(self, index))
            if isinstance(box, Seq | List | tuple | list) and isinstance(index, slice):
                return self._like(
                    box, reshaped(self, contents(self, box), lambda items: items[index])
                )
            if isinstance(box, Seq | List) or (
                isinstance(box, tuple | list) and isinstance(index, Node)
            ):
                if not is_number(index):
                    self.fail(TypeError())
                return item_at(self, contents(self, box), as_node(self, index))
            if isinstance(box, Mapping) and hasattr(box, "default_factory") and index not in box:
                raise NotCompilable(*CHANGES_OUTSIDE)
            return self.evaluate(lambda x, i: self._as_python(x[i]), box, index)

        return self.each(self._resolved(box, key), one)

    def is_users(self, function: Value) -> bool:
        raise NotImplementedError

    def set_item(self, container: Value, key: Value, value: Value) -> None:
        """Assign to a subscript, or with `MISSING` delete it."""

        def in_list(box: List, index: Value) -> None:
            seq = box.contents
            if isinstance(index, slice) or value is MISSING:
                new = MISSING if value is MISSING else collected(self, value)
                rewrite(self, box, as_seq(self.graph, self._spliced(seq, index, new)))
                return
            if not is_number(index):
                self.fail(TypeError())
            at, now = position(self, seq, as_node(self, index)), self.writing(box)
            items = tuple(merge(now & at.eq(i), value, x) for i, x in enumerate(seq.items))
            box.contents = Seq(tuple, items, seq.length)

        def one(box: Value) -> None:
            if isinstance(box, List):
                self.each(self._resolved(box, key), lambda index: in_list(box, index))
            elif isinstance(box, Dict) and box.kind is dict:
                if value is MISSING:
                    self._get_item(box, key)
                store(self, box, key, value)
            elif isinstance(box, Instance) or hasattr(type_of(box), "__setitem__"):
                raise NotCompilable(*CHANGES_OUTSIDE)
            else:
                self.fail(TypeError())

        self.each(container, one)

    def _spliced(self, seq: Seq, index: Value, new: Value) -> Value:
        def with_items(at: Value, inserted: Value) -> Seq:
            def change(items: tuple[Value, ...]) -> list[Value]:
                result = list(items)
                if inserted is MISSING:
                    self.evaluate(lambda: result.__delitem__(at))
                else:
                    self.evaluate(lambda: result.__setitem__(at, inserted))
                return result

            return reshaped(self, seq, change)

        if index == slice(None) and new is not MISSING:
            return new
        if new is MISSING:
            return each_constant(self, index, lambda at: with_items(at, MISSING))
        return self.each_number(new.length, lambda length: with_items(index, new.items[:length]))

    def formatted(
        self, value: Value, conversion: Callable[[Any], str] | None, spec: Value
    ) -> Value:
        def one(x: Value) -> Value:
            if isinstance(x, Node) and x.type != "bool" and spec == "":
                return Text((x,))
            if isinstance(x, Text) and spec == "" and conversion in (None, str):
                return x
            return self.evaluate(
                lambda y, how: format(conversion(y) if conversion else y, how), x, spec
            )

        return self.each(value, one)

    def _as_python(self, value: Any) -> Any:
        """Only Python's numbers merge. Narrower types of NumPy's stay, as they wrap and round."""
        if not isinstance(value, np.int64 | np.float64 | np.bool_):
            return value
        self.met_numpy = True
        return value.item()
