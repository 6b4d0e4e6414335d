"""Which engines play a run. All give the same results, so this is only about speed.

The choice is made once, by a trial on the run's first sessions. It goes by counted work and
never by the clock, so a run takes the same path each time, on any number of threads.
"""

import math
import os
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from crapsim._base.checks import one_of

VARIABLE = "CRAPSIM_ENGINE"
ENGINES = ("auto", "compiled", "tables", "reference")

# What work costs, in microseconds on a typical machine. Only the ratios matter.
_ENTRY = 21  # filling a table's entry, by a roll or a turn on the reference
_ENTRIES_PER_NEW_ROLL = 3
_SHORTCUT, _SHORTCUT_PER_PART = 0.0016, 0.0009  # a roll in the tables' hot loop
_SESSION, _SESSION_PER_PART = 0.06, 0.035  # its start and end there, beyond machine code's
_ENTRIES_IN_CACHE, _MOST_SLOWING = 150_000, 3  # so many entries double that, up to this factor
_CLOSE_LOOK, _CLOSE_LOOK_PER_PART = 0.02, 0.012  # a roll outside it
_STEP, _STEP_PER_INSTRUCTION = 0.02, 0.00022  # a step of machine code, which is a roll a lane
# Compiling and checking, which grow faster than the program does.
_BUILD, _BUILD_PER_INSTRUCTION, _BUILD_PER_SQUARE = 110_000, 400, 0.8
_TRANSLATING = 0.5  # making the program, before that, as a share of it
_FEWEST_INSTRUCTIONS, _INSTRUCTIONS_PER_SPOT, _TYPICAL_INSTRUCTIONS = 120, 40, 500
QUICKER_IN_256_BITS = 4 / 3  # processors have more units for such vectors
_TYPICAL_LANES = 8  # for calling a run slow, which must not depend on the machine
# The first variant has the most lanes, and may leave enough to need the next too. On average,
# that adds this share of a build.
_RISK_OF_NARROW = 0.2
_WORTH_TRYING = 0.35  # a variant is dropped if it abandons more than this share

PATIENCE = 28_000  # the cost of filling tables after which the compiler is asked too
# Tables may be filled until that has cost this share of what they could save.
_FILLING_SHARE = 0.4
_FORECAST_SHARE = 0.34  # the growth of tables slows, so about this much of a forecast is filled
# By this many entries, tables must have played a roll for each, or states seldom recur.
_SETTLING = 4800
_GUESSED = 4  # the weight, in sessions, of the first guess of a session's length
_UNSEEN = 0.2  # abandoned sessions that a trial is taken to have missed
_FEWEST_ROLLS = 8000  # needed to measure the cost of a roll on the tables
SLOW = 2_000_000  # the cost of filling tables above which a run may be called slow
_TRIAL_SHARE, _FEWEST_SESSIONS, _MOST_SESSIONS, MOST_ROLLS = 128, 2048, 2**16, 10**7


def forced_engine() -> str:
    name = os.environ.get(VARIABLE) or "auto"
    one_of(VARIABLE, name, ENGINES)
    return name


class TableWork(NamedTuple):
    """The work of the tables so far."""

    rolls: int = 0
    sessions: int = 0
    entries: int = 0
    close_looks: int = 0


class Outline(NamedTuple):
    """What the choice needs to know of a strategy's program."""

    instructions: int
    has_few_states: bool


def list_of_bets(spots: int, progressions: int) -> Outline:
    """Guess the outline of a list. Even with progressions, its states soon recur."""
    more = _INSTRUCTIONS_PER_SPOT * (spots - 1 + progressions)
    return Outline(_FEWEST_INSTRUCTIONS + more, has_few_states=True)


class Trial(Protocol):
    """The first sessions of a run. Each call plays those that no machine code has finished."""

    @property
    def left(self) -> int: ...

    def on_tables(self, give_up: Callable[[TableWork], bool]) -> None: ...

    def on_code(self, variant: int) -> bool:
        """Return False if there is no such code."""

    def outline(self) -> Outline | None: ...

    def guess(self) -> Outline | None:
        """Foretell the outline where that is easy, since it takes a translation."""


class EnginePlan(NamedTuple):
    variants: tuple[int, ...]  # of machine code, in turn; the tables play what they leave
    is_slow: bool = False


def trial_size(sessions: int, rolls_each: int) -> int:
    share = max(_FEWEST_SESSIONS, min(sessions // _TRIAL_SHARE, _MOST_SESSIONS))
    return min(sessions, share, max(1, MOST_ROLLS // rolls_each))


class _Tables:
    """Forecasts what the tables would cost, from the way in which they have grown."""

    def __init__(self, sessions: float, rolls_each: int, parts: int) -> None:
        self._sessions, self._guess, self._parts = sessions, rolls_each, parts
        self._history = [TableWork()]

    def note(self, counts: TableWork) -> None:
        self._history.append(counts)

    @property
    def now(self) -> TableWork:
        return self._history[-1]

    @property
    def rolls(self) -> float:
        """Those of the whole run."""
        now = self.now
        return self._sessions * (now.rolls + _GUESSED * self._guess) / (now.sessions + _GUESSED)

    @property
    def spent(self) -> float:
        return _ENTRY * self.now.entries

    @property
    def at_best(self) -> float:
        slowing = min(1 + self.now.entries / _ENTRIES_IN_CACHE, _MOST_SLOWING)
        to_roll = self.rolls * (_SHORTCUT + _SHORTCUT_PER_PART * self._parts) * slowing
        return to_roll + self._sessions * (_SESSION + _SESSION_PER_PART * self._parts)

    @property
    def are_settling(self) -> bool:
        """Say whether each entry serves more and more rolls, as it does where states recur."""
        return self.now.rolls * _SETTLING > self.now.entries**2

    def _after(self, rolls: float) -> TableWork:
        return self._history[bisect_right(self._history, rolls, key=lambda x: x.rolls) - 1]

    def to_fill(self) -> float:
        """Each fourfold rise in rolls is taken to multiply the new entries as the last did."""
        now = self.now
        early, middle = self._after(now.rolls / 16), self._after(now.rolls / 4)
        recent, before = now.entries - middle.entries, middle.entries - early.entries
        growth = min(max(recent / max(before, 1), 1.01), 4)
        steps = max(0, math.log(self.rolls / max(now.rolls, 1), 4))
        return float(_ENTRY * recent * growth * (growth**steps - 1) / (growth - 1))

    def to_walk(self) -> float:
        now = self.now
        middle = self._after(now.rolls / 4)
        share = (now.close_looks - middle.close_looks) / max(now.rolls - middle.rolls, 1)
        return self.at_best + self.rolls * share * (
            _CLOSE_LOOK + _CLOSE_LOOK_PER_PART * self._parts
        )


def _to_build(instructions: int) -> float:
    return _BUILD + (_BUILD_PER_INSTRUCTION + _BUILD_PER_SQUARE * instructions) * instructions


def _on_code(instructions: int, rolls: float, lanes: float) -> float:
    return rolls / lanes * (_STEP + _STEP_PER_INSTRUCTION * instructions)


class _Chooser:
    def __init__(
        self, trial: Trial, sessions: int, rolls_each: int, parts: int, lanes: Sequence[float]
    ) -> None:
        self._lanes, self._guess = lanes, trial.guess()
        self._trial, self._sessions, self._size = trial, sessions, trial.left
        self._rolls_each, self._parts = rolls_each, parts
        self._tables = _Tables(sessions, rolls_each, parts)
        self._code_was_tried = self._is_translated = False

    def _outline(self) -> Outline | None:
        self._is_translated = True
        return self._trial.outline()

    def _try_tables(self, tables: _Tables, enough: Callable[[], bool]) -> None:
        def give_up(counts: TableWork) -> bool:
            tables.note(counts)
            return counts.rolls > MOST_ROLLS or enough()

        self._trial.on_tables(give_up)

    def _on_variants(self, instructions: int) -> list[float]:
        """Forecast the run's cost if it starts with the first variant, and with the second."""
        build, rolls = _to_build(instructions), self._tables.rolls
        narrow, wide = (build + _on_code(instructions, rolls, x) for x in self._lanes[:2])
        to_translate = 0 if self._is_translated else _TRANSLATING * build
        return [to_translate + narrow + _RISK_OF_NARROW * build, to_translate + wide]

    def _code_is_cheaper(self, outline: Outline) -> bool:
        tables = self._tables
        to_play = _FORECAST_SHARE * tables.to_fill() + tables.to_walk()
        return to_play > min(self._on_variants(outline.instructions))

    def _may_stake(self, instructions: int) -> bool:
        tables = self._tables
        is_known = tables.are_settling and tables.now.rolls > _FEWEST_ROLLS
        saving = min(self._on_variants(instructions)) - (
            tables.to_walk() if is_known else tables.at_best
        )
        return tables.spent < _FILLING_SHARE * saving

    def _tables_have_lost(self) -> bool:
        tables = self._tables
        likely = self._guess.instructions if self._guess else _TYPICAL_INSTRUCTIONS
        if tables.spent <= PATIENCE or (tables.are_settling and self._may_stake(likely)):
            return False
        if not (outline := self._guess or self._outline()):
            return tables.spent > SLOW
        is_promising = outline.has_few_states or tables.are_settling
        patient = is_promising and self._may_stake(outline.instructions)
        return not patient and self._code_is_cheaper(outline)

    def prefers_code(self) -> bool:
        self._try_tables(self._tables, self._tables_have_lost)
        if not self._code_is_cheaper(self._guess or Outline(_FEWEST_INSTRUCTIONS, False)):
            return False  # without a look at the program
        outline = self._outline()
        return bool(outline and self._code_is_cheaper(outline))

    def variants(self, all_of_them: bool) -> tuple[int, ...]:
        """Add variants while the sessions that are left would cost more than another build."""
        trial, chosen, self._code_was_tried = self._trial, list[int](), True
        instructions = (trial.outline() or Outline(0, False)).instructions
        build, (narrow, wide) = _to_build(instructions), self._on_variants(instructions)
        for variant in range(0 if all_of_them or narrow < wide else 1, len(self._lanes)):
            rolls = self._tables.rolls * (trial.left + _UNSEEN) / self._size
            # The first variant always has the second behind it, whatever a trial has seen.
            are_few = variant > 1 and _ENTRIES_PER_NEW_ROLL * _ENTRY * rolls < build
            if chosen and are_few and not all_of_them:
                break
            before = trial.left
            if chosen and not before:
                chosen.append(variant)  # it is built only if some session needs it
            elif trial.on_code(variant):
                if before - trial.left > _WORTH_TRYING * self._size:
                    chosen.clear()
                chosen.append(variant)
        return tuple(chosen)

    def is_slow(self) -> bool:
        """Say whether the sessions that no code finishes keep the tables filling."""
        trial, tables = self._trial, self._tables
        if not trial.left:
            return False
        if self._code_was_tried:
            share = trial.left / self._size
            tables = _Tables(self._sessions * share, self._rolls_each, self._parts)
            self._try_tables(tables, lambda: tables.spent > SLOW)
        on_code = _on_code(_TYPICAL_INSTRUCTIONS, self._tables.rolls, _TYPICAL_LANES)
        is_slow = tables.spent + tables.to_fill() > max(SLOW, 2 * on_code)
        return is_slow and (self._code_was_tried or not trial.outline())


def choose(
    trial: Trial, forced: str, sessions: int, rolls_each: int, parts: int, lanes: Sequence[float]
) -> EnginePlan:
    """Plan a run of so many sessions, which may have about `rolls_each` rolls.

    `lanes` has those of each variant of machine code, weighed by how quick its steps are.
    """
    if forced in ("tables", "reference"):
        return EnginePlan(())
    choice = _Chooser(trial, sessions, rolls_each, parts, lanes)
    on_code = forced == "compiled" or choice.prefers_code()
    chosen = choice.variants(forced == "compiled") if on_code else ()
    return EnginePlan(chosen, bool(chosen or forced == "auto") and choice.is_slow())
