"""A game as a table, by state and byte, found by playing the reference's own rules."""

from collections.abc import Callable, Hashable, Iterator
from enum import IntEnum
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._compiler.codegen.values import Array, Value
from crapsim._table.dice.streams import FACES_OF_BYTE, Faces
from crapsim.reference import play_round, play_three_dice

# An entry has a count of each event in its low bits, and the next state above them. Adding
# entries adds their counts, which fit for this many steps.
COUNT_BITS = 5
MOST_STEPS = 2**COUNT_BITS - 1
START, RESTING = 0, 1


class Event(IntEnum):
    ENDED = 0
    USED = 1  # the byte was a roll
    WON = 2
    WON_AT_ONCE = 3
    LOST_AT_ONCE = 4


_STATE_SHIFT = COUNT_BITS * len(Event)
History = tuple[Faces, ...]


def _tabulate(
    play: Callable[[Iterator[Faces]], Any],
    dice: Callable[[History], int],
    state_of: Callable[[History], Hashable],
) -> NDArray[np.uint32]:
    histories: list[History | None] = [(), None]
    states: dict[Hashable, int] = {}

    def entry(state: int, history: History | None, byte: int) -> int:
        if history is None or not (roll := FACES_OF_BYTE[dice(history)][byte]):
            return state << _STATE_SHIFT
        events, longer = [Event.USED], (*history, roll)
        try:
            won, state = play(iter(longer)).won, START
            events += [Event.ENDED, *[Event.WON] * won]
            events += [] if history else [Event.WON_AT_ONCE if won else Event.LOST_AT_ONCE]
        except StopIteration:
            state = states.setdefault(state_of(longer), len(histories))
            histories.extend([longer] * (state == len(histories)))
        return state << _STATE_SHIFT | sum(1 << COUNT_BITS * event for event in events)

    rows = [[entry(*each, byte) for byte in range(256)] for each in enumerate(histories)]
    return np.array(rows, np.uint32)


@cache
def automaton(kind: str) -> NDArray[np.uint32]:
    if kind == "three-dice":
        return _tabulate(
            lambda rolls: play_three_dice(rolls, rolls),
            lambda history: 3 if history else 1,
            lambda history: (history[0], len(history)),
        )
    return _tabulate(play_round, lambda _: 2, lambda history: sum(history[0]))


def entry_for(table: Array, state: Value, byte: Value) -> Value:
    return table[state << 8 | byte]


def state_after(entry: Value) -> Value:
    return entry >> _STATE_SHIFT


def count_in(entries: Value, event: Event) -> Value:
    shift: int = COUNT_BITS * event
    count: Value = entries >> shift & MOST_STEPS
    return count
