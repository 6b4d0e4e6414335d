"""Builds and checks a strategy's machine code, for each integer width and list length needed.

The narrowest build is the fastest, and a session that outgrows one is played again by the next.
"""

import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import NamedTuple

from crapsim._base.collector import collector_paused
from crapsim._base.errors import Disagreement
from crapsim._compiler.frontend.values import NotCompilable
from crapsim._compiler.inputs import Family
from crapsim._compiler.ir.fit import DoesNotFit
from crapsim._compiler.parts import place_of
from crapsim._compiler.step import CAPACITIES, Compiled, compile_session
from crapsim._engine.compiled.check import check_code
from crapsim._engine.compiled.engine import CompiledEngine
from crapsim._engine.compiled.step_kernel import Inputs
from crapsim._run.job import Check
from crapsim._strategy.setup import Setup
from crapsim._strategy.states.purity import StateMonitor
from crapsim._table.dice.sampler import Sampler
from crapsim._table.side_rule import TOO_MANY_MEMORIES


class Variant(NamedTuple):
    """The limits of one build of a strategy's machine code: list length and integer width."""

    capacity: int
    bits: int


_SHORT, _LONG = CAPACITIES
VARIANTS = (Variant(_SHORT, 16), Variant(_SHORT, 32), Variant(_LONG, 32), Variant(_LONG, 64))


class Variants:
    """One strategy's programs and machine code, each built when first needed and then kept.

    They serve a whole `family`, if there is one. `setup` is then its first member, and the code is
    checked on the `sample` of members.
    """

    def __init__(
        self,
        setup: Setup,
        sampler: Sampler,
        monitor: StateMonitor,
        family: Family | None = None,
        sample: Sequence[tuple[Setup, Inputs]] = (),
    ) -> None:
        self._family, self._sample = family, sample
        self._setup, self._sampler, self._monitor = setup, sampler, monitor
        self._lock = threading.RLock()
        self._programs: dict[int, Compiled | NotCompilable] = {}
        self._code: dict[Variant, CompiledEngine | None] = {}
        self.failure: Disagreement | None = None  # set if code fails its check; no more is built

    def program(self, check: Check, capacity: int = CAPACITIES[0]) -> Compiled | NotCompilable:
        """Return the strategy compiled for lists of up to `capacity` items, or why it cannot be."""
        with self._lock:
            if capacity not in self._programs:
                try:
                    self._programs[capacity] = compile_session(
                        self._setup, capacity, check, self._family
                    )
                except NotCompilable as problem:
                    self._programs[capacity] = problem
                except CancelledError:
                    raise
                except Exception as fault:  # a fault in the compiler: slower engines can still play
                    self._programs[capacity] = refusal = NotCompilable(
                        f"crapsim's compiler failed on it ({fault!r})", "please report that"
                    )
                    refusal.where = place_of(self._setup)
            return self._programs[capacity]

    def _program_of(self, variant: Variant, check: Check) -> Compiled | None:
        """Return the compiled strategy for one integer width and list length.

        Return None if it cannot be compiled, or if a smaller build already covers it.
        """
        first = self.program(check)
        if not isinstance(first, Compiled):
            return None
        own = self.program(check, variant.capacity) if first.bounded else first
        own = own if isinstance(own, Compiled) else first
        return None if variant == (_LONG, 32) and own is first else own

    def code(self, variant: Variant, check: Check) -> CompiledEngine | None:
        """Return tested machine code for one integer width and list length, or None if unusable."""
        with self._lock:
            if variant not in self._code:
                self._code[variant] = None if self.failure else self._build(variant, check)
            return self._code[variant]

    def _build(self, variant: Variant, check: Check) -> CompiledEngine | None:
        if not (compiled := self._program_of(variant, check)):
            return None
        try:
            with collector_paused():
                code = CompiledEngine(compiled, variant.bits, self._sampler)
                check_code(self._setup, code, check, self._sample)
        except DoesNotFit:
            return None
        except Disagreement as failure:
            self._monitor.check_all()  # raises if the fault is the strategy's own hidden state
            self.failure = failure
            return None
        return code

    def obstacle(self, check: Check) -> str:
        """Explain to the user why machine code plays none of the sessions, or only some of them."""
        first, name = self.program(check), place_of(self._setup)
        if not isinstance(first, Compiled):
            return str(first)
        if self.failure:
            return f"{name}its machine code failed its check"
        if not any(self._code.values()):
            return f"{name}its amounts are huge; scale them down"
        for spot in first.spots:
            if spot.kind in self._setup.house.cut_side_bets:
                return f"side bet {spot.kind}: {TOO_MANY_MEMORIES}"
        name = f"strategy {self._setup.strategy.text}: "
        if first.bounded:
            return f"{name}{first.bounded}; keep it to {CAPACITIES[-1]} at most"
        return name + (first.costly or "its numbers grow huge, or it catches errors; avoid that")
