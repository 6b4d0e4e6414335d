"""SFC64, for one stream or for a vector of four."""

from typing import Any

from crapsim._base.jit import helper, u64
from crapsim._engine.simd.vectors import Vector, load
from crapsim._table.dice.streams import GOLDEN, MIXERS, WARM_UP, Key

_GOLDEN, _FIRST, _SECOND = u64(GOLDEN), u64(MIXERS[0]), u64(MIXERS[1])

State = tuple[Any, Any, Any, Any]


@helper
def advance(state: State) -> tuple[Any, State]:
    """Return the next word and state. numba would make `uint64 + 1` signed, hence the casts."""
    a, b, c, counter = state
    word = a + b + counter
    turned = c << u64(24) | c >> u64(40)
    return word, (b ^ b >> u64(11), c + (c << u64(3)), turned + word, counter + u64(1))


@helper
def _mix(word: Any) -> Any:
    word = (word ^ word >> u64(30)) * _FIRST
    word = (word ^ word >> u64(27)) * _SECOND
    return word ^ word >> u64(31)


@helper
def open_stream(key: Key, index: int) -> State:
    offset = u64(index) * _GOLDEN
    state = (_mix(key[0] + offset), _mix(key[1] + offset), _mix(key[2] + offset), u64(1))
    for _ in range(WARM_UP):
        _, state = advance(state)
    return state


@helper
def open_block(key: Key, block: int, scratch: Key) -> tuple[Vector, Vector, Vector, Vector]:
    """Open a block's four streams side by side. `scratch` holds 16 words."""
    for i in range(4):
        scratch[i], scratch[4 + i], scratch[8 + i], scratch[12 + i] = open_stream(
            key, block * 4 + i
        )
    return load(scratch, 0), load(scratch, 4), load(scratch, 8), load(scratch, 12)
