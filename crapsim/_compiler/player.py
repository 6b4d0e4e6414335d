"""Where a user's function meets the rules: the `Player` that it is handed while it is compiled."""

import inspect
from collections.abc import Callable
from functools import cache

from crapsim._compiler.frontend.constants import each_constant
from crapsim._compiler.frontend.trusted import Object, TrustingInterpreter
from crapsim._compiler.frontend.values import (
    MISSING,
    Model,
    Native,
    NotCompilable,
    Text,
    Value,
    expect,
)
from crapsim._compiler.lists import ListReader
from crapsim._strategy.player import Player

_signature = cache(inspect.signature)


class _Method:
    """Calls a method of the player once for each text that its arguments can be."""

    def __init__(
        self,
        context: TrustingInterpreter,
        lists: ListReader,
        player: Object,
        method: Callable[..., Value],
    ) -> None:
        self._context, self._lists, self._player, self._method = context, lists, player, method

    def call(self, /, *args: Value, **keywords: Value) -> Value:
        bound = self._context.in_python(
            _signature(self._method).bind, self._player, *args, **keywords
        )
        return self._with_texts(list(expect(inspect.BoundArguments, bound).arguments.items()), ())

    def _with_texts(self, rest: list[tuple[str, Value]], known: tuple[Value, ...]) -> Value:
        context = self._context
        if not rest:
            return context.follow(self._method, *known)
        (name, value), *others = rest
        go_on: Callable[[Value], Value] = lambda x: self._with_texts(others, (*known, x))  # noqa: E731
        if name == "bets":
            return context.each(value, lambda text: self._lists.each_text(text, go_on))
        if name in ("name", "state"):
            return each_constant(context, value, go_on)
        if self._method is Player.odds:  # its amount may be text
            return context.each(
                value,
                lambda x: each_constant(context, x, go_on) if isinstance(x, Text) else go_on(x),
            )
        return go_on(value)


class CompiledPlayer(Model):
    cls = Player

    def __init__(
        self, context: TrustingInterpreter, lists: ListReader, turn: Value, memory: Value
    ) -> None:
        self._context, self._lists = context, lists
        self._player = Object(Player, context.guard, _turn=turn, _counts=None, memory=memory)

    @property
    def memory(self) -> Value:
        return self._player["memory"]

    def attribute(self, name: str) -> Value:
        if name.startswith("_"):
            raise NotCompilable(f"it reads player.{name}", "use the player's public names")
        if not hasattr(Player, name):
            return MISSING
        if callable(method := getattr(Player, name)):
            return Native(_Method(self._context, self._lists, self._player, method).call)
        return self._context.given(self._context.attribute(self._player, name))

    def set_attribute(self, name: str, value: Value) -> None:
        if name != "memory":
            self._context.abandon()
        cell = self._player.cells[name]
        cell.value = self._context.written(cell, value, cell.value)
