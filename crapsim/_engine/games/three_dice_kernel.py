"""Three-dice games, a game to each byte of a vector."""

from collections.abc import Callable

from crapsim._compiler.codegen.cpu import CpuKernel, cpu_kernel
from crapsim._compiler.codegen.values import Value
from crapsim._engine.dice.generator import Generator
from crapsim._engine.dice.sampler import KernelSampler
from crapsim._engine.games.blocks import BURST, Played, deal, next_draws
from crapsim._table.dice.streams import FACE_OF_BYTE, TRIPLE_OF_BYTE

_END_TRIPLES = 216 - 128
_TRIES = 5
_STEPS_AT_ONCE = 10  # of unfair dice, so that the draws and the guide fit in the nearest cache


class ThreeDice:
    """It counts wins and rolls."""

    counts = 2

    def __init__(self, k: CpuKernel, fair: bool) -> None:
        self._k, self._lanes = k, k.target.vector_bits // 8
        self._target, self._tries = (k.variable(0, 8, self._lanes) for _ in range(2))
        self._pairs = None if fair else k.kept(BURST * self._lanes, 16)

    @property
    def _is_between_games(self) -> Value:
        return (self._tries & 7 if self._k.target.permutes_bytes else self._tries).eq(0)

    def begin_burst(self, generator: Generator) -> None:
        if self._pairs:
            k, size = self._k, _STEPS_AT_ONCE * self._lanes
            draws = k.kept(size, 32)
            with k.count(0, self._pairs.size, size) as first:
                with k.count(0, size, self._lanes) as at:
                    draws[at] = next_draws(generator)
                KernelSampler(k).fill(draws, self._pairs.after(first), size)

    def draw(self, generator: Generator, step: Value) -> Value:
        if not self._pairs:
            return generator.word().view(8)
        pairs = self._pairs.vector(step * self._lanes, self._lanes)
        return self._is_between_games.choose(pairs.to(8), (pairs >> 8).to(8))

    def play(self, code: Value, playing: Value | None) -> Played:
        play = self._by_lookups if self._k.target.permutes_bytes else self._by_comparisons
        between_games = self._is_between_games
        may_begin = between_games if playing is None else between_games & playing
        return play(code, code < _END_TRIPLES, between_games, may_begin)

    def _by_comparisons(
        self, code: Value, is_roll: Value, between_games: Value, may_begin: Value
    ) -> Played:
        # A triple's high four bits name the face that it shows twice, if any.
        target, face, rolled = self._target.now(), code & 0x70 | 0x80, is_roll & ~between_games
        drawn, won = may_begin & (face < 0xE0), rolled & (code & 0xF0).eq(target)
        tries = won.choose(0, self._tries + rolled.to(8, signed=True))
        self._target.set(between_games.choose(face, target))
        self._tries.set(tries | drawn.choose(self._k.cast(_TRIES, 8)))
        ended = rolled & tries.eq(0)
        return Played(drawn | rolled, ended, won, (ended, won, rolled))

    def _by_lookups(
        self, code: Value, is_roll: Value, between_games: Value, may_begin: Value
    ) -> Played:
        """`_tries` has the number too, above its low three bits."""
        k, top, game = self._k, (code.view(16) >> 2).view(8), self._tries.now()
        doubles = [sum({x for x in t if t.count(x) > 1}) << 3 for t in TRIPLE_OF_BYTE[::4]]
        begun = k.lookup(top, [x[0] << 3 | _TRIES if x else 0 for x in FACE_OF_BYTE[::4]])
        case = game ^ k.lookup(top, doubles)  # the tries, with bits above them unless it wins

        def looked_up(rule: Callable[[int, bool], int]) -> Value:
            entries = [int(rule(x & 7, x < 8)) if x & 7 else 0 for x in range(64)]
            return is_roll.choose(k.lookup(case, entries))

        after = game - looked_up(lambda tries, wins: tries if wins else 1)
        self._tries.set(may_begin.choose(begun, after))
        ended, won = looked_up(lambda tries, wins: wins or tries == 1), looked_up(lambda _, x: x)
        pair = looked_up(lambda tries, wins: (wins or tries == 1) | wins << 4)
        rolled = is_roll & ~between_games
        return Played(may_begin & begun.ne(0) | rolled, ended, won, (pair, rolled))


@cpu_kernel
def play_three_dice(k: CpuKernel, fair: bool, keep: bool) -> None:
    deal(k, ThreeDice(k, fair), keep)
