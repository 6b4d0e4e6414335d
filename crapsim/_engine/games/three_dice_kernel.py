"""Three-dice games, a game to each byte of a vector."""

from crapsim._compiler.codegen.cpu import CpuKernel, cpu_kernel
from crapsim._compiler.codegen.values import Value
from crapsim._engine.dice.generator import Generator
from crapsim._engine.dice.sampler import KernelSampler
from crapsim._engine.games.blocks import BURST, Played, deal, next_draws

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
        return self._tries.eq(0).choose(pairs.to(8), (pairs >> 8).to(8))

    def play(self, code: Value, may_begin: Value | None) -> Played:
        target, tries = self._target.now(), self._tries.now()
        # A triple's high four bits name the face that it shows twice, if any.
        between_games, face = tries.eq(0), code & 0x70 | 0x80
        drawn = between_games & (face < 0xE0)
        if may_begin is not None:
            drawn &= may_begin
        rolled = ~between_games & (code < _END_TRIPLES)
        won = rolled & (code & 0xF0).eq(target)
        tries = won.choose(0, rolled.choose(tries - 1, tries))
        self._target.set(between_games.choose(face, target))
        self._tries.set(drawn.choose(_TRIES, tries))
        return Played(drawn | rolled, rolled & tries.eq(0), won, (won, rolled))


@cpu_kernel
def play_three_dice(k: CpuKernel, fair: bool, keep: bool) -> None:
    deal(k, ThreeDice(k, fair), keep)
