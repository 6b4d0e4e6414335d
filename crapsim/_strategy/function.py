"""A plain Python function as one part of a strategy."""

import inspect
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

from crapsim._base.checks import shown
from crapsim._base.money import MoneyOverflow
from crapsim._base.tracking import Untracked
from crapsim._base.usercode import blame, source_file
from crapsim._strategy import counters
from crapsim._strategy.player import Player
from crapsim._table.house import House
from crapsim._table.memory import freeze, thaw
from crapsim._table.turn import Turn


class _Kept(NamedTuple):
    """What a function's part carries from one roll to the next."""

    memory: Hashable = ()
    counts: counters.Counts = ()


@dataclass(frozen=True, eq=False)
class Function:
    function: Callable[[Player], object]
    name: str
    from_user: bool = True

    def __str__(self) -> str:
        return self.name

    def ignores_point(self, house: House) -> bool:
        return False

    def start(self, house: House) -> Hashable:
        return None

    def act(self, turn: Turn, kept: Any) -> Hashable:
        memory, before = kept or _Kept()
        counts = counters.advance(turn, before)
        player = Player(turn, thaw(memory), dict(counts))
        try:
            returned = self.function(player)
            if returned is not None and not isinstance(returned, bool):
                raise ValueError(
                    f"it returned {shown(returned)}; make bets by calling player.bet or "
                    "player.keep, and return nothing"
                )
            turn.memory = memory = freeze(player.memory, "player.memory")
        except MoneyOverflow:
            raise
        except (Exception, SystemExit) as error:
            if not turn.untracked:
                raise ValueError(
                    f"strategy {self.name}{blame(error, source_file(self.function))}"
                ) from error
        if turn.untracked:  # even if a bare `except:` swallowed it
            raise Untracked(turn.untracked)
        return _Kept(memory, counts) if memory or counts else None


def from_callable(function: Callable[..., object], name: str | None = None) -> Function:
    name = name or getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    try:
        inspect.signature(function).bind(None)
    except (TypeError, ValueError):
        raise TypeError(f"strategy function {name} must take one argument, the player") from None
    return Function(function, str(name))
