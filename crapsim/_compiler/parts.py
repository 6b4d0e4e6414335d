"""Compiles the betting of each listed bet (such as "pass 10") or user's function in a strategy.

What it remembers between rolls is loaded from variables before it bets, and saved afterwards. A
function is handed a stand-in for its `Player`, whose methods lead into crapsim's own rules.
"""

import inspect
import numbers
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from crapsim._base.usercode import code_of
from crapsim._compiler.frontend.dicts import has_key
from crapsim._compiler.frontend.folding import each_constant
from crapsim._compiler.frontend.kinds import Kind, kind_of
from crapsim._compiler.frontend.merge import merge
from crapsim._compiler.frontend.trusted import Object, TrustingInterpreter
from crapsim._compiler.frontend.values import (
    MISSING,
    Dict,
    Model,
    Native,
    NotCompilable,
    Service,
    Text,
    Value,
    expect,
)
from crapsim._compiler.ir.node import OverBudget
from crapsim._compiler.lists import ListReader
from crapsim._compiler.memory import Shape
from crapsim._compiler.replacements import Replacements
from crapsim._compiler.variables import as_layout, begin_slot, save_layout
from crapsim._strategy.compose import Part
from crapsim._strategy.function import Function
from crapsim._strategy.player import Player
from crapsim._strategy.setup import Setup
from crapsim._strategy.standing import Standing
from crapsim._table.bets import Spot

_signature = cache(inspect.signature)


class _CompiledPlayer(Model):
    """The `player` that a user's function is handed while it is being compiled.

    It exposes the public names of `Player`, and compiles them as crapsim's own code.
    """

    cls = Player

    def __init__(
        self, context: TrustingInterpreter, lists: ListReader, turn: Value, memory: Value
    ) -> None:
        self._context, self._lists = context, lists
        self._player = Object(Player, context.guard, _turn=turn, _counts=None, memory=memory)
        self.memory = self._player.cells["memory"]

    def attribute(self, name: str) -> Value:
        if name.startswith("_"):
            raise NotCompilable(f"it reads player.{name}", "use the player's public names")
        if not hasattr(Player, name):
            return MISSING
        if callable(method := getattr(Player, name)):
            return Native(partial(self._call, method))
        return self._context.given(self._context.attribute(self._player, name))

    def set_attribute(self, name: str, value: Value) -> None:
        if name != "memory":
            self._context.abandon()
        self._context.assign(self.memory, value)

    def _call(self, method: Callable[..., Value], /, *args: Value, **keywords: Value) -> Value:
        """Compile a call of a `Player` method, once for each string that its text arguments can be.

        The rules need a real string to tell which bet is meant.
        """
        context = self._context
        bound = context.in_python(_signature(method).bind, self._player, *args, **keywords)
        arguments = list(expect(inspect.BoundArguments, bound).arguments.items())

        def split_next(*known: Value) -> Value:
            if len(known) == len(arguments):
                return context.follow(method, *known)
            name, value = arguments[len(known)]
            go_on = partial(split_next, *known)
            if name == "bets":
                return context.each(value, lambda text: self._lists.each_text(text, go_on))
            if name in ("name", "state"):
                return each_constant(context, value, go_on)
            if method is Player.odds:  # its amount may be text
                return context.each(
                    value,
                    lambda x: each_constant(context, x, go_on) if isinstance(x, Text) else go_on(x),
                )
            return go_on(value)

        return split_next()


@dataclass
class Findings:
    """What the compiler has found that a strategy's listed bet or function can bet and remember."""

    part: Part
    name: str
    shape: Shape
    # The bets that it can make, each with the mode (on, off or as usual) that it first has.
    spots: dict[Spot, int] = field(default_factory=dict)


def _location(part: Function, line: str = "") -> str:
    """Return the start of a message about a user's function: its name, and a file and line.

    The line is the function's first, unless another is given.
    """
    code = code_of(part.function)
    if code and not line:
        line = f"{Path(code.co_filename).name}, line {code.co_firstlineno}"
    return f"strategy {part.name} ({line}): " if line else f"strategy {part.name}: "


def place_of(setup: Setup) -> str:
    """Return the start of a message about a strategy: its name, and its function's line."""
    own = [part for part in setup.strategy.parts if isinstance(part, Function) and part.from_user]
    return _location(own[0]) if len(own) == 1 else f"strategy {setup.strategy.text}: "


def too_large(where: str) -> NotCompilable:
    """Make the error for a strategy that takes too much work to compile.

    `where` starts the message.
    """
    advice = "work out large tables outside the function, and use fewer calculated names and keys"
    return NotCompilable("it has too many steps or cases", advice, where)


class CompiledPart(Service):
    """Compiles the betting of one listed bet (such as "pass 10") or function of a strategy.

    `own` is the bet in chips, or the function, and may hold inputs. `first` is the same with the
    numbers of the family's first member.
    """

    def __init__(
        self, replacements: Replacements, findings: Findings, own: Value, first: Any
    ) -> None:
        self._own, self._first = own, first
        self._context, self._variables = replacements.context, replacements.variables
        self._replacements, self._findings, self._name = replacements, findings, findings.name

    def act(self, turn: Object, _: object) -> None:
        """Compile the bets that this listed bet or function makes between two rolls.

        A bet that the compiler has not seen before is recorded, so that the strategy is compiled
        again with variables for it.
        """
        context, replacements, part = self._context, self._replacements, self._findings.part
        replacements.part, replacements.found = self._name, {}
        if isinstance(part, Function):
            self._call(part, turn)
        else:
            self._bet(turn)
        for spot, mode in replacements.found.items():
            if spot not in self._findings.spots:
                # The next pass has a slot for it, and starts from the stakes that this one saw.
                begin_slot(self._variables, f"{self._name} {spot}", mode)
                if made := expect(Dict, turn["_bets"]).entries.pop(spot, None):
                    save_layout(self._variables, self._name, as_layout(context.graph, [made]))
                self._findings.spots[spot], self._variables.changed = mode, True

    def _bet(self, turn: Object) -> None:
        """Compile the betting of a listed entry, loading and then saving what it remembers."""
        context, house = self._context, turn["house"]
        act = context.attribute(self._own, "act")
        if (first := self._first.start(house)) is None:
            context.call_own(act, turn, None)
            return
        memory = self._load(first)
        # A variable starts at one value, so each member sets its own before the first roll. An
        # entry with steps does that itself, for every shooter.
        if self._own is not self._first and isinstance(self._first, Standing):
            total = context.node(context.attribute(turn["_last"], "total"))
            own = context.call_own(context.attribute(self._own, "start"), house)
            memory = merge(total.eq(0), own, memory)
        self._save(context.call_own(act, turn, memory))

    def _load(self, first: Value) -> Value:
        """Read what this listed bet or function remembers between rolls from its variables.

        `first` is what it remembers at the start of a session.
        """
        shape = self._findings.shape
        shape.save(self._context, self._name, first, initial=True)
        return shape.load(self._context, self._name)

    def _save(self, memory: Value) -> None:
        self._findings.shape.save(self._context, self._name, memory)

    def _call(self, part: Function, turn: Object) -> None:
        """Compile a call of a user's function, loading and then saving `player.memory`."""
        context = self._context
        try:
            player = _CompiledPlayer(context, self._replacements.lists, turn, self._load({}))
            context.when(
                context.graph.true,
                lambda: context.each(context.call(self._own, player), self._check_return),
            )
            context.each(player.memory.value, self._check_keys)
            self._save(player.memory.value)
        except NotCompilable as problem:
            problem.where = _location(part, problem.where.removesuffix(": "))
            raise
        except (OverBudget, RecursionError):
            raise too_large(_location(part, context.where.removesuffix(": "))) from None

    def _check_return(self, value: Value) -> None:
        if kind_of(value) not in Kind.NONE | Kind.BOOL:
            self._context.abandon()

    def _check_keys(self, memory: Value) -> None:
        if not isinstance(memory, Dict) or memory.cls is not dict:
            raise NotCompilable("it replaces player.memory", "change its keys instead")
        for key in memory.entries:
            if not isinstance(key, str | numbers.Real | np.bool_):
                self._context.abandon_if(has_key(self._context, memory, key))
