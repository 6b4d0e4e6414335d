"""A remembered Python value, spread over variables: a tag for its kind, and its numbers."""

import enum
import numbers
from collections.abc import Hashable
from typing import Any

import numpy as np

from crapsim._compiler.variables import Variables
from crapsim._frontend import containers
from crapsim._frontend.calls import Interpreter
from crapsim._frontend.merge import kind_of, merge_cases, plain
from crapsim._frontend.operators import type_of
from crapsim._frontend.values import (
    MISSING,
    Case,
    Choice,
    Dict,
    List,
    NotCompilable,
    Seq,
    Text,
    Value,
    cases_of,
)
from crapsim._ir.domain import MAX_VALUES, Domain
from crapsim._strategy.memory import key_order

_MAX_DEPTH = 6
_MAX_RECORD = 4  # the items of a longer tuple are taken to be alike
_NUMBERS = ("bool", "int", "float")
_TABLES = (dict, set, frozenset)


class Shape:
    """The kinds of value that one place in memory has been seen to hold."""

    def __init__(self, group: str, depth: int = 0) -> None:
        if depth > _MAX_DEPTH:
            raise NotCompilable("its memory nests ever deeper", "keep a flat list there")
        self._group, self._depth = group, depth
        self._kinds: dict[Hashable, Any] = {}  # with a constant's value, or a container's class
        self._children: dict[int, dict[Hashable, Shape]] = {}

    def _child(self, variables: Variables, tag: int, key: Hashable) -> "Shape":
        children = self._children.setdefault(tag, {})
        if key not in children:
            children[key] = Shape(f"{self._group}.{tag}[{key!r}]", self._depth + 1)
            variables.changed = True
        return children[key]

    def load(self, context: Interpreter, variables: Variables, name: str) -> Value:
        which = variables.read(f"{name}.kind", group=self._group)
        cases = []
        for tag, (kind, example) in enumerate(self._kinds.items()):
            if not which.domain.allows(tag):
                continue
            own, group, children = (
                f"{name}.{tag}",
                f"{self._group}.{tag}",
                self._children.get(tag, {}),
            )
            value = example
            if kind in _NUMBERS:
                value = plain(variables.read(own, kind, group))  # type: ignore[arg-type]
            elif kind in _TABLES:
                value = Dict(context.graph.true, example)
                for key in sorted(children, key=key_order):
                    value.entries[key] = children[key].load(context, variables, f"{own}[{key!r}]")
                    value.order.append(Case(containers.has_key(context, value, key), key))
            elif isinstance(example, type):
                length = variables.read(f"{own}.length", group=group)
                items = tuple(
                    (children.get(None) or children[i]).load(context, variables, f"{own}[{i}]")
                    for i in range(int(length.domain.high))
                )
                value = Seq(tuple if example is list else example, items, length)
                value = (
                    List(context.graph.true, value)
                    if example is list
                    else containers.settled(value)
                )
            cases.append(Case(which.eq(tag), value))
        return Choice(tuple(cases)) if len(cases) > 1 else cases[0].value

    def save(
        self,
        context: Interpreter,
        variables: Variables,
        name: str,
        value: Value,
        initial: bool = False,
    ) -> None:
        cases = context.attempts(cases_of(value, context.graph.true), lambda x: _stored(context, x))
        by_kind: dict[Hashable, list[Case]] = {}
        for outer, choice in cases or [Case(context.graph.true, None)]:
            for inner, each in cases_of(choice, context.graph.true):
                by_kind.setdefault(_kind(each), []).append(Case(outer & inner, each))
        tags = []
        for kind, alike in by_kind.items():
            example = alike[0].value
            if kind not in self._kinds:
                self._kinds[kind] = (
                    type_of(example) if isinstance(example, Seq | List | Dict) else example
                )
                variables.changed = True
            if len(self._kinds) > MAX_VALUES:
                key = self._group.partition("[")[2].partition("]")[0]
                raise NotCompilable(
                    f"the text in player.memory[{key}] takes too many values",
                    "remember numbers, or a list of them",
                )
            tag, where = list(self._kinds).index(kind), context.graph.some(c for c, _ in alike)
            tags.append(Case(where, tag))
            with context.assuming(where):
                self._save_kind(context, variables, f"{name}.{tag}", tag, alike, initial)
        every_tag = Domain.between(0, len(self._kinds) - 1)
        variables.write(
            f"{name}.kind", merge_cases(tags), group=self._group, initial=initial, widest=every_tag
        )

    def _save_kind(
        self,
        context: Interpreter,
        variables: Variables,
        name: str,
        tag: int,
        alike: list[Case],
        initial: bool,
    ) -> None:
        group, example = f"{self._group}.{tag}", alike[0].value
        if kind_of(example) in _NUMBERS:
            variables.write(name, merge_cases(alike), group=group, initial=initial)
        elif isinstance(example, Dict):
            keys = [
                *self._children.get(tag, ()),
                *(key for _, each in alike for key in each.entries),
            ]
            for key in dict.fromkeys(keys):
                entry = merge_cases([Case(c, each.entries.get(key, MISSING)) for c, each in alike])
                self._child(variables, tag, key).save(
                    context, variables, f"{name}[{key!r}]", entry, initial
                )
        elif isinstance(example, Seq | List):
            seq = merge_cases([Case(c, containers.contents(context, each)) for c, each in alike])
            length, most = seq.length, len(seq.items)
            if group in variables.widened and most > context.capacity:
                most = max(context.capacity, int(variables.domains[group].high))
                context.abandon_past_capacity(length > most, "a list in memory can grow long")
            length = context.graph.assume(length, Domain(0, most))
            variables.write(
                f"{name}.length",
                length,
                group=group,
                initial=initial,
                widest=Domain.between(0, context.capacity),
            )
            known = variables.domains.get(group, length.domain)
            uniform = (
                None in self._children.get(tag, ()) or most > _MAX_RECORD or known.low != known.high
            )
            for i, item in enumerate(seq.items[: int(length.domain.high)]):
                with context.assuming(length > i):
                    child = self._child(variables, tag, None if uniform else i)
                    child.save(context, variables, f"{name}[{i}]", item, initial)


def _kind(value: Value) -> Any:
    if isinstance(value, Seq | List | Dict):
        return type_of(value)
    return kind_of(value) if kind_of(value) in _NUMBERS else (type(value), value)


def _stored(context: Interpreter, value: Value) -> Value:
    """Convert a value as the reference does when it freezes it."""
    value = context.adopted(value.item() if isinstance(value, np.generic) else value)
    if isinstance(value, Text):
        return containers.each_constant(context, value, str)
    if isinstance(value, frozenset):
        return containers.make_dict(context, frozenset, [(member, True) for member in value])
    if type(value) is tuple or (isinstance(value, tuple) and hasattr(value, "_make")):
        return containers.contents(context, value)
    simple = isinstance(value, numbers.Number | str | enum.Enum) and value == value
    if (
        simple
        or value is None
        or value is MISSING
        or kind_of(value) in ("bool", "int")
        or isinstance(value, Seq | List | Dict)
    ):
        return value
    if getattr(value, "type", None) != "float":
        context.abandon()
    context.abandon_if(value.ne(value))
    return value
