"""What a strategy's functions change in `player.memory`, roll by roll."""

import enum
import math
from typing import Any, NamedTuple

from crapsim._strategy.compose import Strategy
from crapsim._strategy.function import Function
from crapsim._table.memory import thaw
from crapsim._table.turn import Turn


class Change(NamedTuple):
    """A key's new value. What JSON and a table cannot hold is there as text."""

    function: str  # empty if the strategy has only one
    key: object
    value: object
    text: str | None  # None if the key was deleted

    @property
    def name(self) -> str:
        return f"{self.function} {self.key}".lstrip()


def _plain(value: object) -> object:
    is_plain = value is None or type(value) in (int, bool, str)
    return value if is_plain or (type(value) is float and math.isfinite(value)) else _shown(value)


def _shown(value: object) -> str:
    return str(value) if isinstance(value, enum.Enum) else repr(value)


class MemoryLog:
    def __init__(self, strategy: Strategy) -> None:
        parts = enumerate(strategy.parts)
        names = {i: part.name for i, part in parts if isinstance(part, Function)}
        if not names:
            raise ValueError(f"only a function has a memory to show, and {strategy.text} is none")
        is_clear = len(set(names.values())) == len(names)
        self._names = {
            i: "" if len(names) == 1 else name if is_clear else f"{name} {i + 1}"
            for i, name in names.items()
        }
        self._now: dict[tuple[int, object], str] = {}
        self._changes: dict[int, list[Change]] = {}  # by the rolls before them

    def take(self, rolls: int, turns: list[Turn]) -> None:
        values = {(i, k): v for i in self._names for k, v in thaw(turns[i].memory).items()}
        before, self._now = self._now, {place: _shown(value) for place, value in values.items()}
        if changed := [x for x in self._now | before if before.get(x) != self._now.get(x)]:
            self._changes[rolls] = [
                Change(self._names[i], _plain(k), _plain(values.get((i, k))), self._now.get((i, k)))
                for i, k in changed
            ]

    def in_words(self, rolls: int) -> str:
        return ", ".join(
            f"{each.name} " + ("deleted" if each.text is None else f"= {each.text}")
            for each in self._changes.get(rolls, ())
        )

    def as_data(self, rolls: int) -> list[dict[str, object]]:
        return [
            ({"function": each.function} if each.function else {})
            | {"key": each.key}
            | ({"deleted": True} if each.text is None else {"value": each.value})
            for each in self._changes.get(rolls, ())
        ]

    def columns(self, rolls: int) -> dict[str, list[Any]]:
        """Give each key's value after each roll, or None while it has none."""
        now: dict[str, object] = {}
        rows = []
        for count in range(rolls + 1):
            for each in self._changes.get(count, ()):
                now = now | {f"{each.function} memory[{each.key!r}]".lstrip(): each.value}
            rows.append(now)
        return {name: [row.get(name) for row in rows[1:]] for name in now}
