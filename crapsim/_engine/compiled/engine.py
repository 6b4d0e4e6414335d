"""Plays sessions with a strategy's machine code."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._compiler.codegen.cpu import RING, SESSION_LANES, compile_step
from crapsim._compiler.ir.program import FACE_SHIFT, FINISHED, STATUS
from crapsim._compiler.step import Compiled
from crapsim._engine.compiled.lanes_kernel import IDLE, Lanes, Outputs, play_lanes
from crapsim._engine.simd.draws import Sampler
from crapsim._strategy import statistics as s
from crapsim._table.dice.streams import PAIR_OF_BYTE, Key

CODE_OF_BYTE = np.array([sum(p) | min(p, default=0) << FACE_SHIFT for p in PAIR_OF_BYTE], np.uint8)

_INSTRUCTIONS_PER_CHECK = 10**8  # about 20 ms
_CACHE_LINE = 64


def _aligned(rows: int, bits: int) -> NDArray[np.integer]:
    size = rows * SESSION_LANES * bits // 8
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(f"i{bits // 8}").reshape(rows, -1)


class CompiledEngine:
    def __init__(self, compiled: Compiled, bits: int, sampler: Sampler | None) -> None:
        self.compiled, program = compiled, compiled.fitted(bits)
        self.step, self._sampler = compile_step(program, bits), sampler
        self._steps = _INSTRUCTIONS_PER_CHECK // len(program.instructions)
        rows, terms, weights = self.step.rows, [], list[int]()
        for term in compiled.terms:
            terms.append(
                (rows[term.amount], rows[term.picker] if term.picker else -1, len(weights))
            )
            weights += term.weights
        self._outputs = Outputs(
            rows[STATUS],
            np.array([rows[each.name] for each in s.STATISTICS], np.int64),
            np.array([compiled.chip if each.is_money else 1 for each in s.STATISTICS], np.int64),
            np.array(terms, np.int64).reshape(-1, 3),
            np.array(weights, np.int64),
        )

    def totals_of(self, state: Mapping[str, Any]) -> s.Totals:
        """Read one session's variables, as the kernel does when it has finished."""
        scaled = zip(s.NAMES, self._outputs.scales.tolist(), strict=False)
        expected = sum(
            state[term.amount] * term.weights[state[term.picker] if term.picker else 0]
            for term in self.compiled.terms
        )
        return {name: state[name] * scale for name, scale in scaled} | {"expected": expected}

    def play(
        self,
        key: Key,
        first: int,
        columns: NDArray[np.int64],
        totals: NDArray[np.int64],
        check: Callable[[], None],
        rolls: float = math.inf,
    ) -> None:
        """Play the sessions `first + columns`, or as many of them as about so many rolls allow."""
        column, filled, point, progress = np.zeros((4, SESSION_LANES), np.int64)
        bits = self.step.bits
        state, ring = _aligned(self.step.size, bits), _aligned(RING, bits).ravel()
        state[self._outputs.status], column[:] = FINISHED, IDLE
        lanes = Lanes(
            state, ring, np.empty((SESSION_LANES, 4), np.uint64), column, filled, point, progress
        )
        fixed = self.step.function.address, lanes, self._outputs, CODE_OF_BYTE, self._sampler
        while rolls > 0 and not play_lanes(*fixed, key, first, columns, totals, self._steps):
            check()
            rolls -= self._steps * SESSION_LANES
