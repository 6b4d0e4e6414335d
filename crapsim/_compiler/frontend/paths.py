"""The paths through one call, and the order in which they are followed.

A branch on a value that depends on play makes two paths. The one that is further back always
goes next, so paths that meet again wait for each other and merge. Loops are unrolled.
"""

from dataclasses import dataclass

from crapsim._compiler.frontend.context import Context
from crapsim._compiler.frontend.merge import merge
from crapsim._compiler.frontend.values import MISSING, Case, Items, Symbolic, Value
from crapsim._compiler.ir.node import Node


@dataclass(eq=False)
class Snapshot:
    """A stream's items, which hold until there are more than some number of writes."""

    stream: Items
    writes: int
    items: list[Case] | None = None


@dataclass(frozen=True)
class Cursor(Symbolic):
    """Where a `for` loop stands."""

    source: Snapshot
    position: int = 0

    def parts(self) -> tuple[Items]:
        return (self.source.stream,)


@dataclass
class Path:
    at: int
    guard: Node
    stack: list[Value]
    variables: dict[str, Value]

    def branch(self, at: int, guard: Node) -> "Path":
        return Path(at, guard, list(self.stack), dict(self.variables))


class Agenda:
    """Paths that wait, by the position at which they may go on."""

    def __init__(self, context: Context, loop_ends: dict[int, int]) -> None:
        self._context, self._loop_ends = context, loop_ends
        self._waiting: dict[tuple[int, int], list[Path]] = {}

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def is_due(self, at: int) -> bool:
        """Say whether some path must go before one that stands at this position."""
        return bool(self._waiting) and min(self._waiting) <= (at, 0)

    def add(self, path: Path, looping: bool = False) -> None:
        if path.guard is path.guard.graph.false:
            return
        # A path that goes round a loop waits for the rest of the body, and inner loops go first.
        key = (self._loop_ends[path.at], 2**30 - path.at) if looping else (path.at, 0)
        others = self._waiting.setdefault(key, [])
        for i, other in enumerate(others):
            if _cursors(other) == _cursors(path):
                others[i] = self._merged(path, other)
                return
        others.append(path)

    def take(self) -> Path:
        key = min(self._waiting)
        path = self._waiting[key].pop()
        if not self._waiting[key]:
            del self._waiting[key]
        return path

    def _merged(self, a: Path, b: Path) -> Path:
        context = self._context
        test = context.graph.telling_apart(a.guard, b.guard)

        def one(x: Value, y: Value) -> Value:
            if x is y or isinstance(x, Cursor):
                return x
            context.guard = a.guard
            x = context.given(x)
            context.guard = b.guard
            return merge(test, x, context.given(y))

        guard = context.guard
        stack = [one(x, y) for x, y in zip(a.stack, b.stack, strict=True)]
        variables = {
            name: one(a.variables.get(name, MISSING), b.variables.get(name, MISSING))
            for name in a.variables | b.variables
        }
        context.guard = guard
        return Path(a.at, a.guard | b.guard, stack, variables)


def _cursors(path: Path) -> list[Cursor]:
    return [value for value in path.stack if isinstance(value, Cursor)]
