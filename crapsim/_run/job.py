"""`Job`, the interface that a simulation implements, and `Record`, a run's settings and totals."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from threading import Event
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._run.tally import Tally, merge
from crapsim._table.dice.streams import STREAM_FORMAT

Columns = dict[str, NDArray[Any]]
Settings = dict[str, Any]
Check = Callable[[], None]  # raises an error if the run has been cancelled
Played = tuple[Tally, Columns]  # the tally of some trials, and arrays with an entry for each


def joined_columns(pieces: list[Columns]) -> Columns:
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in (pieces or [{}])[0]}


class Chunk(NamedTuple):
    """What a worker hands back for a range of trials."""

    tally: Tally
    columns: list[Columns]  # an entry for each call of `play`, if the trials are kept
    seconds: float
    notices: list[str]


@dataclass(frozen=True)
class Record:
    """The settings and the tally of a run's first `n` trials, as plain data.

    A result is made from one, and a checkpoint stores one.
    """

    kind: str
    seed: int | None
    settings: Settings
    n: int = 0
    tally: Tally = field(default_factory=dict)
    partial: bool = False
    fingerprint: str | None = None
    precision: float | None = None
    stream_format: int = STREAM_FORMAT
    marks: tuple[tuple[int, str], ...] = ()  # digests of the totals after 1, 2, 4, ... trials
    walk_away_goal: bool = False  # formats 1 and 2 counted every bet towards the goal
    side_pays: tuple[float, ...] = ()  # this and the next are copied from the job
    rules_version: int = 0


class Job(ABC):
    """A game with its settings. Trial `i` depends only on those, the seed and `i`."""

    kind: str
    trial_bytes: int  # memory that one kept trial takes
    grain = 1  # chunks end on multiples of this where they can
    least = 1  # the smallest chunk that keeps the kernel busy
    least_seconds = 0.0  # the shortest chunk that is worth its tally
    piece = 2**17  # the most trials that `play` takes at once, which bounds memory
    kept_piece: int | None = None  # a smaller piece for trials that are kept, if that is quicker
    max_trials = 10**15
    # For each strategy, the largest sum of one side bet's pays. Chances are rounded in the
    # expected net, and large pays magnify that.
    side_pays: tuple[float, ...] = ()
    # It goes up when a rule of play is corrected, so that older checkpoints are played again.
    rules_version = 0
    planned = 0  # the trials of the whole run, if they are known

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def play(self, seed: int, start: int, stop: int, keep: bool, check: Check) -> Played:
        """Play trials `start` to `stop`, calling `check` often so that it can cancel them."""

    def headlines(self, tally: Tally) -> list[int]:
        """Return the counts of trials, such as wins, whose rates must be known to `precision=`."""
        return [tally["wins"]]

    def fingerprint(self) -> str | None:
        """Return a hash of the user's compiled code, by which a checkpoint notices a change."""
        return None

    def user_code(self) -> list[object]:
        """Return the user's functions, which workers may be unable to import."""
        return []

    def notices(self) -> list[str]:
        """Say what the user should know about the speed of this run, if anything."""
        return []

    def run(
        self, seed: int, start: int, stop: int, keep: bool, cancel: Event | None = None
    ) -> Chunk:
        """Play a chunk of trials, in pieces that bound its memory, and time it."""

        def check() -> None:
            if cancel and cancel.is_set():
                raise CancelledError

        began = perf_counter()
        total: Tally = {}
        kept, piece = [], (keep and self.kept_piece) or self.piece
        while start < stop:
            check()
            end = min(stop, start - start % self.grain + piece)
            tally, columns = self.play(seed, start, end, keep, check)
            total = merge(total, tally)
            if keep:
                kept.append(columns)
            start = end
        return Chunk(total, kept, perf_counter() - began, self.notices())
