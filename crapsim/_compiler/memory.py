"""Stores what a strategy remembers between rolls (nested Python values) in numeric variables.

Each stored value has a *tag*, a variable that says which kind of value it is now. Each kind then
has variables of its own: one for a number, a length and items for a list, and a stored value for
each key of a dict. A string or None needs only its tag. For example, a key that holds None or an
int takes two variables, the tag and the int.
"""

import enum
import numbers
from collections.abc import Hashable
from typing import Any

import numpy as np

from crapsim._compiler.frontend.context import Context
from crapsim._compiler.frontend.dicts import has_key, make_dict
from crapsim._compiler.frontend.folding import adopted, each_constant
from crapsim._compiler.frontend.kinds import Kind, class_of, described, is_record, kind_of
from crapsim._compiler.frontend.merge import NUMBERS, merge_cases, plain
from crapsim._compiler.frontend.numbers import not_a_number, number
from crapsim._compiler.frontend.seq import contents, settled
from crapsim._compiler.frontend.values import (
    MISSING,
    Case,
    Dict,
    List,
    NotCompilable,
    Seq,
    Text,
    Value,
    cases_of,
    expect,
    is_constant,
    one_of,
)
from crapsim._compiler.ir.domain import MAX_VALUES, Domain
from crapsim._compiler.ir.node import Node
from crapsim._compiler.variables import Variables
from crapsim._table.memory import key_order, remembered

_MAX_DEPTH = 6
LONGEST_RECORD = 4  # the items of a longer tuple share one `Shape`
_TABLES = (dict, set, frozenset)


class Shape:
    """The types that one entry of `player.memory` has held, and how numeric variables store them.

    It saves a value into a compiled program's variables and loads it back. Lists and dicts have a
    further `Shape` for their items. `group` names the entry, and variables with the same group
    share one range of values. A tuple of up to `longest` items keeps their ranges apart.
    """

    def __init__(
        self, variables: Variables, group: str, longest: float = LONGEST_RECORD, depth: int = 0
    ) -> None:
        if depth > _MAX_DEPTH:
            raise NotCompilable("its memory nests ever deeper", "keep a flat list there")
        self._variables, self._group, self._longest, self._depth = variables, group, longest, depth
        # By kind, in the order of their tags: a constant's value, or a container's class.
        self._kinds: dict[Hashable, Any] = {}
        self._children: dict[int, dict[Hashable, Shape]] = {}

    def _child(self, tag: int, key: Hashable) -> "Shape":
        children = self._children.setdefault(tag, {})
        if key not in children:
            group = f"{self._group}.{tag}[{key!r}]"
            children[key] = Shape(self._variables, group, self._longest, self._depth + 1)
            self._variables.changed = True
        return children[key]

    def load(self, context: Context, name: str) -> Value:
        """Rebuild a value of `player.memory` from the numeric variables that start with `name`."""
        which = self._variables.read(f"{name}.kind", group=self._group)
        cases = []
        for tag, (kind, example) in enumerate(self._kinds.items()):
            if not which.domain.allows(tag):
                continue
            own, group = f"{name}.{tag}", f"{self._group}.{tag}"
            children = self._children.get(tag, {})
            value = example
            if kind in NUMBERS:
                value = plain(self._variables.read(own, NUMBERS[kind], group))
            elif kind in _TABLES:
                value = Dict(context.graph.true, example)
                for key in sorted(children, key=key_order):
                    value.entries[key] = children[key].load(context, f"{own}[{key!r}]")
                    value.order.append(Case(has_key(context, value, key), key))
                sure = all(case.condition is context.graph.true for case in value.order)
                value.real = {case.value for case in value.order} if sure and kind is set else None
            elif isinstance(example, type):
                length = self._variables.read(f"{own}.length", group=group)
                items = tuple(
                    (children.get(None) or children[i]).load(context, f"{own}[{i}]")
                    for i in range(int(length.domain.high))
                )
                value = Seq(tuple if example is list else example, items, length)
                value = List(context.graph.true, value) if example is list else settled(value)
            cases.append(Case(which.eq(tag), value))
        return one_of(cases)

    def save(self, context: Context, name: str, value: Value, initial: bool = False) -> None:
        """Store a value of `player.memory`, and its type, in the variables that start with `name`.

        With `initial`, it is the value at the start of a session.
        """
        # Sort the value's alternatives by kind.
        cases = context.attempts(cases_of(value, context.graph.true), lambda x: _stored(context, x))
        by_kind: dict[Hashable, list[Case]] = {}
        for outer, choice in cases or [Case(context.graph.true, None)]:
            for inner, each in cases_of(choice, context.graph.true):
                by_kind.setdefault(_kind(each), []).append(Case(outer & inner, each))
        # Write each kind's variables under its own condition, and then the tag.
        tags = []
        for kind, alike in by_kind.items():
            example = alike[0].value
            if kind not in self._kinds:
                is_container = isinstance(example, Seq | List | Dict)
                self._kinds[kind] = class_of(example) if is_container else example
                self._variables.changed = True
            if len(self._kinds) > MAX_VALUES:
                key = self._group.partition("[")[2].partition("]")[0]
                raise NotCompilable(
                    f"the text in player.memory[{key}] takes too many values",
                    "remember numbers, or a list of them",
                )
            tag, where = list(self._kinds).index(kind), context.graph.some(c for c, _ in alike)
            tags.append(Case(where, tag))
            with context.assuming(where):
                self._save_kind(context, f"{name}.{tag}", tag, alike, initial)
        every_tag = Domain.between(0, len(self._kinds) - 1)
        which = self._where_used(context, merge_cases(tags))
        self._variables.write(f"{name}.kind", which, self._group, initial, every_tag)

    def _keys(self, context: Context, tag: int, tables: list[Case]) -> list[Hashable]:
        """List every key that this dict or set inside `player.memory` has been seen to have."""
        keys = {key: key for key in self._children.get(tag, ())}
        for where, table in tables:
            for inserted, given in expect(Dict, table).order:
                try:
                    key = given if type(given) is str else remembered(given)
                except ValueError:
                    context.abandon_if(where & inserted)
                    continue
                if repr(keys.setdefault(key, key)) != repr(key):
                    raise NotCompilable(f"its memory has the keys {keys[key]!r} and {key!r}")
                if not isinstance(key, str) and "frozenset(" in repr(key):  # its order may change
                    raise NotCompilable("a key in its memory holds a frozenset")
        return list(keys)

    def _save_kind(
        self, context: Context, name: str, tag: int, alike: list[Case], initial: bool
    ) -> None:
        """Store a number, dict or list from `player.memory` in the variables kept for its type."""
        group, example = f"{self._group}.{tag}", alike[0].value
        if class_of(example) in NUMBERS:
            number = self._where_used(context, merge_cases(alike))
            self._variables.write(name, number, group, initial)
        elif isinstance(example, Dict):
            for key in self._keys(context, tag, alike):
                entries = [Case(c, expect(Dict, x).entries.get(key, MISSING)) for c, x in alike]
                child = self._child(tag, key)
                child.save(context, f"{name}[{key!r}]", merge_cases(entries), initial)
                if int in child._kinds:
                    self._variables.may_count.add(f"{child._group}.{[*child._kinds].index(int)}")
        elif isinstance(example, Seq | List):
            seq = expect(Seq, merge_cases([Case(c, contents(context, x)) for c, x in alike]))
            length, most = seq.length, len(seq.items)
            # A list that has grown pass after pass is held to the capacity.
            if group in self._variables.widened and most > context.capacity:
                most = max(context.capacity, int(self._variables.domains[group].high))
                context.abandon_past_capacity(length > most, "a list in memory can grow long")
            length = context.graph.assume(length, Domain(0, most))
            stored, widest = self._where_used(context, length), Domain.between(0, context.capacity)
            self._variables.write(f"{name}.length", stored, group, initial, widest)
            known = self._variables.domains.get(group, length.domain)
            # The items share one shape, unless this is a short record of fixed length.
            was_uniform = None in self._children.get(tag, ())
            uniform = was_uniform or most > self._longest or known.low != known.high
            for i, item in enumerate(seq.items[: int(length.domain.high)]):
                with context.assuming(length > i):
                    child = self._child(tag, None if uniform else i)
                    child.save(context, f"{name}[{i}]", item, initial)

    def _where_used(self, context: Context, value: Value) -> Node:
        """Return a number of `player.memory` to store, zeroed for the exact solver if it is unused.

        Leftover values then cannot make two equal `player.memory` dicts look different.
        """
        number = context.node(value)
        if not self._variables.clears_unused or number.is_constant:
            return number
        return context.guard.choose(number, context.graph.false if number.type == "bool" else 0)


def _kind(value: Value) -> Hashable:
    """Return the key that groups values of `player.memory` which are stored in the same way.

    Numbers and containers go by their class. Any other value, such as a string, is its own group.
    """
    cls = class_of(value)
    return cls if cls in NUMBERS or not is_constant(value) else (cls, repr(value))


def _stored(context: Context, value: Value) -> Value:
    """Normalize a value put in `player.memory`, as the plain-Python engine does.

    A NumPy number becomes Python's own, for example. If the value is not allowed there, the session
    is handed to that engine, which reports the error.
    """
    kind = kind_of(value := value.item() if isinstance(value, np.generic) else value)
    if kind in Kind.NUMBER & ~Kind.INT_ENUM:
        context.abandon_if(not_a_number(context, value))
        return plain(number(context, value))
    if isinstance(value, Text):
        return each_constant(context, value, str)
    if type(value) is frozenset:
        return make_dict(context, frozenset, [(member, True) for member in value])
    if kind in Kind.TUPLE | Kind.OBJECT and (kind is Kind.TUPLE or is_record(class_of(value))):
        return contents(context, value)
    if kind in Kind.LIST | Kind.DICT | Kind.SET:
        if is_constant(value := adopted(context, value)):
            context.too_costly()
        return value
    if kind in Kind.NONE | Kind.TEXT or value is MISSING or isinstance(value, enum.Enum):
        return value
    if kind is Kind.LIBRARY and isinstance(value, numbers.Number) and value == value:
        return value
    if isinstance(value, numbers.Number | str | tuple):
        raise NotCompilable(f"it remembers a {described(value)}")
    return context.abandon()
