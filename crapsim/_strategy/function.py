"""A plain Python function as one part of a strategy."""

import inspect
import sys
import traceback
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from crapsim._base.checks import shown, unknown
from crapsim._base.files import read_text
from crapsim._base.money import MoneyOverflow
from crapsim._base.usercode import source_file
from crapsim._strategy import counters
from crapsim._strategy.memory import freeze, thaw
from crapsim._strategy.player import Player
from crapsim._table.turn import Turn
from crapsim._table.view import Untracked


class _Kept(NamedTuple):
    """What a function's part carries from one roll to the next."""

    memory: Hashable = ()
    counts: counters.Counts = ()


def _blame(error: BaseException, file: str | None) -> str:
    """Describe an error in a user's code, with the last line of theirs that it passed."""
    lines = [
        frame.lineno
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename == file
    ]
    where = f" ({Path(file).name}, line {lines[-1]})" if file and lines else ""
    kind = "" if type(error) is ValueError else f"{type(error).__name__}: "
    return f"{where}: {kind}{error}"


@dataclass(frozen=True, eq=False)
class Function:
    function: Callable[[Player], object]
    name: str
    from_user: bool = True
    ignores_point = False

    def __str__(self) -> str:
        return self.name

    def act(self, turn: Turn, kept: Any) -> Hashable:
        memory, before = kept or _Kept()
        counts = counters.advance(turn, before)
        player = Player(turn, thaw(memory), counts)
        try:
            returned = self.function(player)
            if returned is not None and not isinstance(returned, bool):
                raise ValueError(
                    f"it returned {shown(returned)}; make bets by calling player.bet or "
                    "player.keep, and return nothing"
                )
            memory = freeze(player.memory)
        except MoneyOverflow:
            raise
        except (Exception, SystemExit) as error:
            if not turn.untracked:
                raise ValueError(
                    f"strategy {self.name}{_blame(error, source_file(self.function))}"
                ) from error
        if turn.untracked:  # even if a bare `except:` swallowed it
            raise Untracked(turn.untracked)
        return _Kept(memory, tuple(sorted(counts.items()))) if memory or counts else None


def from_callable(function: Callable[..., object], name: str | None = None) -> Function:
    name = name or getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    try:
        inspect.signature(function).bind(None)
    except (TypeError, ValueError):
        raise TypeError(f"strategy function {name} must take one argument, the player") from None
    return Function(function, str(name))


def load_from_file(path: Path, name: str) -> object:
    """Run a Python file, with its folder importable, and return one of its names."""
    source = read_text(path, "strategy file", 10)
    module = ModuleType("crapsim_strategy_file")
    module.__file__ = file = str(path.resolve())
    folder = str(path.resolve().parent)
    if folder not in sys.path:  # for good, since a function may import when it is called
        sys.path.append(folder)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise ValueError(f"cannot load {path}{_blame(error, file)}") from error
    finally:
        sys.modules.pop(module.__name__, None)
    names = [key for key in vars(module) if not key.startswith("__")]
    if name not in names:
        raise (
            unknown(f"name in {path}:", name, names)
            if names
            else ValueError(f"{path} defines nothing")
        )
    return getattr(module, name)
