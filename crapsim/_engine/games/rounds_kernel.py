"""Craps rounds, a round to each byte of a vector."""

from functools import reduce

from crapsim._compiler.codegen.cpu import CpuKernel, cpu_kernel
from crapsim._compiler.codegen.values import Array, Value, joined
from crapsim._engine.dice.generator import Generator
from crapsim._engine.dice.sampler import KernelSampler
from crapsim._engine.games.blocks import BURST, Played, added_up, deal, plus
from crapsim._engine.games.round_rules import RoundRules
from crapsim._table.dice.model import COARSE_BITS, DRAW_BITS
from crapsim._table.dice.streams import LANES_PER_STREAM
from crapsim._table.games import LAST_ROLL_COUNTED

# The last of the first runs of 4, 10, 5, 9, 6, 8, 7 and 11, among the draws of unfair dice. In
# steps of 27, the bytes meet each of those in turn, and sevens have room for two steps.
_LAST_RUNS, _SEVENS, _LAST_OF_CRAPS = (2, 5, 9, 13, 18, 23, 29, 31), 29, 35
_STEP, _A_CRAPS_BYTE = 27, 121


def _coarse_ends(sampler: KernelSampler, row: int) -> dict[int, Value]:
    """Return where some runs end, in a draw's top bits."""
    runs, shift = (*_LAST_RUNS, _LAST_OF_CRAPS), DRAW_BITS - COARSE_BITS
    return {run: (sampler.end_of_run(row, run) >> shift).to(16) for run in runs}


class Rounds(RoundRules):
    """`rows` is as in `Sampler`."""

    def __init__(self, k: CpuKernel, rows: int) -> None:
        super().__init__(k)
        lanes, streams = range(self.point.lanes), self.point.lanes // LANES_PER_STREAM
        # Where each lane's draw lies, among four words of every stream.
        self._place_of = [x % 8 // 2 * 2 * streams + x // 8 * 2 + x % 2 for x in lanes]
        self._coarse_ends = [_coarse_ends(KernelSampler(k), row) for row in range(rows)]

    def begin_burst(self, generator: Generator) -> None:
        pass

    def draw(self, generator: Generator, step: Value) -> Value:
        if not self._coarse_ends:
            return generator.word().view(8)
        draws = joined([generator.word() for _ in range(4)]).view(DRAW_BITS)
        tops = (draws >> DRAW_BITS - COARSE_BITS).to(16)
        first, *later = (self._byte_of_kind(tops, ends) for ends in self._coarse_ends)
        codes = self._k.copy_of(self.is_off.choose(first, *later) if later else first)
        unsure = tops >= reduce(Value.least, (ends[_LAST_OF_CRAPS] for ends in self._coarse_ends))
        with self._k.when(unsure.any(), rarely=True):
            codes.set(self._mended(codes, draws, unsure))
        return codes.now()

    def _byte_of_kind(self, tops: Value, ends: dict[int, Value]) -> Value:
        """Find a byte that plays as the draw does. Comparisons settle all but a few draws."""
        code = self._k.cast(_A_CRAPS_BYTE, 16, tops.lanes)
        for run in _LAST_RUNS:
            code = (tops < ends[run]).choose(code - _STEP * (1 + (run == _SEVENS)), code)
        return code.to(8).shuffle(self._place_of)

    def _mended(self, codes: Value, draws: Value, unsure: Value) -> Value:
        k, lanes = self._k, codes.lanes
        own, is_on, mended = (k.scratch(lanes, bits) for bits in (DRAW_BITS, 8, 8))
        own[0], is_on[0], mended[0] = draws, ~self.is_off, codes
        lane_at = k.constants(map(self._place_of.index, range(lanes)), 8)
        with k.each_bit(unsure.as_bits()) as place:
            lane = lane_at[place]
            mended[lane] = KernelSampler(k).byte(own[place], is_on[lane])
        return mended.vector(0, lanes)


@cpu_kernel
def play_rounds(k: CpuKernel, rows: int, keep: bool, by_roll: bool) -> None:
    """With `by_roll`, the losses and the wins on each roll follow the other counts, in turn."""
    rounds, lanes = Rounds(k, rows), k.target.vector_bits // 8
    if not by_roll:
        deal(k, rounds, keep)
        return
    length, endings = k.variable(0, 8, lanes), k.kept(BURST * lanes, 8)

    def note_endings(at: Value, step: Played) -> None:
        rolls = plus(length, step.used).least(LAST_ROLL_COUNTED)
        endings[at * lanes] = step.ended.ne(0).choose(plus(rolls + rolls, step.won))
        length.set(step.ended.ne(0).choose(0, rolls))

    def count_endings(counts: Array) -> None:
        together = 6
        with k.count(0, 2 * LAST_ROLL_COUNTED, together) as first:
            sums = [k.variable(0, 8, lanes) for _ in range(together)]
            kinds = [k.cast(first + (2 + i), 8, lanes) for i in range(together)]
            with k.count(0, endings.size, lanes) as at:
                row = endings.vector(at, lanes)
                for total, kind in zip(sums, kinds, strict=True):
                    total.set(plus(total, row.eq(kind)))
            for i, total in enumerate(sums):
                counts.add(first + (Rounds.counts + i), added_up(total))

    deal(k, rounds, keep, note_endings, count_endings)
