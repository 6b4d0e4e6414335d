"""Craps rounds, a round to each byte of a vector."""

from functools import reduce

from crapsim._compiler.codegen.cpu import CpuKernel, cpu_kernel
from crapsim._compiler.codegen.values import Array, Value, joined
from crapsim._engine.dice.generator import Generator
from crapsim._engine.dice.sampler import KernelSampler
from crapsim._engine.games.blocks import BURST, Played, added_up, deal, plus
from crapsim._engine.games.round_rules import RoundRules
from crapsim._table.dice.model import COARSE_BITS, DRAW_BITS
from crapsim._table.games import LAST_ROLL_COUNTED

# The last of the first runs of 4, 10, 5, 9, 6, 8, 7 and 11, among the draws of unfair dice. In
# steps of 27, the bytes meet each of those in turn, and sevens have room for two steps.
_LAST_RUNS, _STEP, _SEVENS, _LAST_OF_CRAPS = (2, 5, 9, 13, 18, 23, 29, 31), 27, 29, 35


class Rounds(RoundRules):
    def __init__(self, k: CpuKernel, rows: int) -> None:
        super().__init__(k)
        self._rows, self._lanes = rows, self.point.lanes

    def begin_burst(self, generator: Generator) -> None:
        if self._rows:
            sampler, runs = KernelSampler(self._k), (*_LAST_RUNS, _LAST_OF_CRAPS)
            self._coarse_ends = [
                {
                    run: (sampler.end_of_run(row, run) >> DRAW_BITS - COARSE_BITS).to(16)
                    for run in runs
                }
                for row in range(self._rows)
            ]

    def draw(self, generator: Generator, step: Value) -> Value:
        if not self._rows:
            return generator.word().view(8)
        # Comparisons find a byte that plays as the draw does, for all but a few draws.
        k, streams, lanes = self._k, self._lanes // 8, range(self._lanes)
        draws = joined([generator.word() for _ in range(4)]).view(32)
        place_of = [lane % 8 // 2 * 2 * streams + lane // 8 * 2 + lane % 2 for lane in lanes]
        tops = (draws >> DRAW_BITS - COARSE_BITS).to(16)
        by_row = []
        for ends in self._coarse_ends:
            code = k.cast(121, 16, self._lanes)
            for run in _LAST_RUNS:
                code = (tops < ends[run]).choose(code - _STEP * (1 + (run == _SEVENS)), code)
            by_row.append(code.to(8).shuffle(place_of))
        sure = reduce(Value.least, (ends[_LAST_OF_CRAPS] for ends in self._coarse_ends))
        codes = k.copy_of(self.is_off.choose(*by_row) if self._rows > 1 else by_row[0])
        with k.when((unsure := tops >= sure).any(), rarely=True):
            own, points, mended = (
                k.scratch(self._lanes, 32),
                k.scratch(self._lanes, 8),
                k.scratch(self._lanes, 8),
            )
            own[0], points[0], mended[0] = draws, ~self.is_off, codes
            lane_at = k.constants(sorted(lanes, key=place_of.__getitem__), 8)
            with k.each_bit(unsure.as_bits()) as place:
                lane = lane_at[place]
                mended[lane] = KernelSampler(k).byte(own[place], points[lane])
            codes.set(mended.vector(0, self._lanes))
        return codes.now()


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
