"""Wraps a plain Python function so that it can play as one member of a strategy."""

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
    """What a strategy function keeps between rolls: `player.memory`, and counts such as hits."""

    memory: Hashable = ()
    counts: counters.Counts = ()


@dataclass(frozen=True, eq=False)
class Function:
    """A Python function that plays in a strategy, and is called with a `Player` before each roll.

    `from_user` is False for built-in strategies, which need no check for side effects. `params`
    records the values that `tune` or `--param` has bound to the function.
    """

    function: Callable[[Player], object]
    name: str
    from_user: bool = True
    params: dict[str, Any] | None = None
    bets = ()  # it lists none, unlike the other parts of a strategy

    def __str__(self) -> str:
        return self.name

    def ignores_point(self, house: House) -> bool:
        """Say whether the bets made never depend on the point. A function's always might."""
        return False

    def start(self, house: House) -> Hashable:
        """Return the values stored when a session begins, which for a function is None."""
        return None

    def act(self, turn: Turn, kept: Any) -> Hashable:
        """Let the function place its bets for one roll, and return the values it keeps for later.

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
    """Wrap a user's function to play in a strategy."""
    name = name or getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    return Function(function, str(name))


def require_one_argument(part: Function) -> None:
    """Refuse a function that cannot be called with the player alone."""
    problem = f"strategy function {part.name} must take one argument, the player"
    try:
        (signature := inspect.signature(part.function)).bind_partial(None)
    except (TypeError, ValueError):
        raise TypeError(problem) from None
    for each in list(signature.parameters.values())[1:]:
        if each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            raise TypeError(f"{problem}, and {no_value(each.name)}")


def no_value(name: str) -> str:
    """Say that a parameter has no value, and how to give it one."""
    return (
        f"{name} has no value; give it one (--param {name}=VALUE), "
        f"or give tune its values (--vary {name}=1,2,3)"
    )
