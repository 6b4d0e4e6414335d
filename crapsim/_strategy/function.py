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


class _Carried(NamedTuple):
    """What a strategy function carries from one roll to the next: its memory and its counters."""

    memory: Hashable = ()
    counts: counters.Counts = ()


@dataclass(frozen=True, eq=False)
class Function:
    """A part of a strategy that is a Python function, which is called with a `Player` each turn.

    `from_user` is False for the catalogue's functions, which need no check for purity.
    """

    function: Callable[[Player], object]
    name: str
    from_user: bool = True

    def __str__(self) -> str:
        return self.name

    def ignores_point(self, house: House) -> bool:
        """Say whether this part plays alike with any point. A function is never assumed to."""
        return False

    def start(self, house: House) -> Hashable:
        """Return what the part remembers when a session begins, which for a function is nothing."""
        return None

    def act(self, turn: Turn, kept: Any) -> Hashable:
        """Call the function for one turn, and return what it carries to the next.

        An error in the function is raised again with the strategy's name and the user's line.
        """
        memory, before = kept or _Carried()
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
        return _Carried(memory, counts) if memory or counts else None


def from_callable(function: Callable[..., object], name: str | None = None) -> Function:
    """Make a part of a user's function, checking that it takes one argument."""
    name = name or getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    try:
        inspect.signature(function).bind(None)
    except (TypeError, ValueError):
        raise TypeError(f"strategy function {name} must take one argument, the player") from None
    return Function(function, str(name))
