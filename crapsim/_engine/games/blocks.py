"""Writes the kernel of a game that is dealt to the lanes of blocks, one block or two to a vector.

Each lane owes a quota of whole games: cutting lanes off after a number of rolls
would drop the long games. Lanes count in bytes, so they play in bursts too short
to overflow one.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from crapsim._compiler.codegen.cpu import CpuKernel
from crapsim._compiler.codegen.values import Array, Register, Value, joined
from crapsim._engine.dice.generator import Generator
from crapsim._table.dice.streams import BLOCK, GAMES_PER_LANE, LANES, LANES_PER_STREAM

_NIBBLE = 15
BURST = 16 * _NIBBLE
_MOST_COUNTS = 5
KEPT_FIELDS = 3  # for each game: whether it was won, the bytes that it used, and the first of them
_USED, _ENDED, _WON = 1, 2, 4


class Played(NamedTuple):
    """What a byte did in each lane. Each field is a condition, or a byte that is 0 or 1."""

    used: Value
    ended: Value
    won: Value
    # `ended`, and then what the tally counts. Here a byte has two events, in a nibble each.
    counted: tuple[Value, ...]


class Game(Protocol):
    def begin_burst(self, generator: Generator) -> None: ...
    def draw(self, generator: Generator, step: Value) -> Value:
        """Return the next byte of each lane."""

    def play(self, code: Value, playing: Value | None) -> Played:
        """Lanes that are not `playing` are between games, and begin none."""


def plus(count: Value, event: Value) -> Value:
    """A masked addition is one instruction, where making a byte of a condition would be two."""
    return event.choose(count + 1, count) if event.bits == 1 else count + event


class _Counts:
    """Each lane's count of some events, in bytes. Those in nibbles must be emptied in time."""

    def __init__(self, k: CpuKernel, lanes: int) -> None:
        self._bytes = [k.variable(0, 8, lanes) for _ in range(_MOST_COUNTS)]
        self._nibbles = [k.variable(0, 8, lanes) for _ in range(_MOST_COUNTS // 2)]
        self._used = self._pairs = 0

    def add(self, events: tuple[Value, ...]) -> None:
        """Bytes come before conditions."""
        self._pairs = sum(event.bits > 1 for event in events)
        self._used = len(events) + self._pairs
        own = self._nibbles[: self._pairs] + self._bytes[2 * self._pairs : self._used]
        for count, event in zip(own, events, strict=True):
            count.set(plus(count, event))

    def empty_nibbles(self) -> None:
        for i, pair in enumerate(self._nibbles[: self._pairs]):
            self._bytes[2 * i].add(pair & _NIBBLE)
            self._bytes[2 * i + 1].add(pair >> 4)
            pair.set(0)

    @property
    def totals(self) -> list[Register]:
        return self._bytes[: self._used]


def added_up(counts: Value) -> Value:
    return counts.to(16).reduced("add").to(64)


def next_draws(generator: Generator) -> Value:
    """Take four words of each stream, which is a 32-bit draw for each lane."""
    words = [generator.word() for _ in range(4)]
    streams = words[0].lanes
    return joined(words).shuffle(i * streams + x for x in range(streams) for i in range(4)).view(32)


class _KeptGames:
    """Keeps a row for each game. A burst's steps are noted, and turned into rows after it."""

    def __init__(self, k: CpuKernel, lanes: int) -> None:
        self._k, self._lanes, self._kept = k, lanes, k.array("kept", 32)
        self._codes, self._events = (k.kept(BURST * lanes, 8) for _ in range(2))
        self.writing = k.kept(lanes)  # each lane's next row

    def note(self, at: Value, code: Value, step: Played) -> None:
        self._codes[at * self._lanes] = code
        flags = (step.used, _USED), (step.ended, _ENDED), (step.won, _WON)
        self._events[at * self._lanes] = sum(where.to(8) * flag for where, flag in flags)

    def write(self, start: Value) -> None:
        """The rows start as zeros, and that of an unfinished game has what is known so far."""
        k = self._k
        with k.count(0, self._lanes) as lane:
            rows = (start + (lane // LANES + 1) * BLOCK).least(self._kept.size // KEPT_FIELDS)
            row = k.variable(self.writing[lane])
            with k.when(row < rows):
                used, first = (k.variable(self._kept[KEPT_FIELDS * row + i], 32) for i in (1, 2))
                with k.count(lane, BURST * self._lanes, self._lanes) as at:
                    event, kept = self._events[at], self._kept.after(KEPT_FIELDS * row)
                    first.add(self._codes[at] - first & -used.eq(0).to(32))
                    used.add(event & _USED)
                    kept[0], kept[1], kept[2] = event >> 2, used, first
                    used.set(used & (event >> 1 & 1) - 1)
                    row.add((event & _ENDED) * (LANES // _ENDED))
                    k.break_if(row >= rows)
                self.writing[lane] = row


def deal(
    k: CpuKernel,
    game: Game,
    keep: bool,
    watch: Callable[[Value, Played], None] = lambda at, step: None,
    after_burst: Callable[[Array], None] = lambda counts: None,
) -> None:
    """Play `games` from the start of `block`, and add to `counts` what the game counts."""
    lanes, games, counts = k.target.vector_bits // 8, k.number("games"), k.array("counts")
    generator = Generator.new(k, lanes // LANES_PER_STREAM)
    rows = _KeptGames(k, lanes) if keep else None
    places = k.vector([x // LANES * BLOCK + x % LANES for x in range(lanes)], 32)
    owed = k.variable(0, 16, lanes)

    def burst(is_near_the_end: bool) -> None:
        left, found = k.copy_of(owed.least(BURST).to(8)), _Counts(k, lanes)
        with k.count(0, BURST, _NIBBLE) as first:
            with k.count(0, _NIBBLE) as step:
                code = game.draw(generator, at := first + step)
                played = game.play(code, left.ne(0) if is_near_the_end else None)
                left.add(-played.ended.to(8))
                found.add(played.counted)
                watch(at, played)
                if rows:
                    rows.note(at, code, played)
            found.empty_nibbles()
        ended, *totals = found.totals
        owed.set(owed - ended)
        for index, total in enumerate(totals):
            counts.add(index, added_up(total))

    with k.count(0, games, lanes * GAMES_PER_LANE) as start:
        streams = (k.number("block") + start // BLOCK) * (LANES // LANES_PER_STREAM)
        generator.open(k.array("key"), streams + k.vector(range(lanes // LANES_PER_STREAM), 64))
        dealt = (games - start).least(lanes * GAMES_PER_LANE).to(32)
        owed.set(((dealt - places + (LANES - 1)).most(0) // LANES).least(GAMES_PER_LANE))
        if rows:
            rows.writing[0] = start + places
        with k.loop():
            k.break_if(~owed.ne(0).any())
            game.begin_burst(generator)
            if rows:  # keeping them takes most of the time
                burst(True)
                rows.write(start)
            else:
                with k.when(is_near_the_end := (owed < BURST).any()):
                    burst(True)
                with k.when(~is_near_the_end):
                    burst(False)
            after_burst(counts)
