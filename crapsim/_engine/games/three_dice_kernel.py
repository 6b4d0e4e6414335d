"""Three-dice games, 32 at a time."""

from crapsim._base.jit import kernel
from crapsim._engine.games.blocks_kernel import (
    BURST,
    BlockBuffers,
    Kept,
    code_at,
    deal,
    draw_burst,
    note,
    reduce_quota,
    take_quota,
    write_rows,
)
from crapsim._engine.simd.draws import Sampler
from crapsim._engine.simd.generator import advance, open_block
from crapsim._engine.simd.vectors import add_up, as_bytes, filled, unless
from crapsim._table.dice.streams import BLOCK, Key

_END_TRIPLES = 216 - 128
_TRIES = 5


@kernel
def play_three_dice(
    key: Key,
    first_block: int,
    n: int,
    kept: Kept | None,
    workspace: BlockBuffers,
    sampler: Sampler | None,
) -> tuple[int, int]:
    """Count the wins and the rolls in `n` games. Fair dice have no sampler."""
    scratch, owed, writing = workspace.scratch, workspace.owed, workspace.writing
    all_wins = all_rolls = 0
    for start in range(0, n, BLOCK):
        state = open_block(key, first_block + start // BLOCK, workspace.words)
        unplayed = deal(n - start, owed, writing, start)
        target = tries = filled(0)
        while unplayed:
            left = quota = take_quota(owed, scratch)
            wins = rolls = filled(0)
            if sampler is not None:
                state = draw_burst(state, sampler, workspace)
            for step in range(BURST):
                between_games = tries == 0
                if sampler is not None:
                    code = code_at(workspace.codes, step, between_games)
                else:
                    word, state = advance(state)
                    code = as_bytes(word)
                face = code & 0x70
                drawn = unless(between_games & (face < 0x60), left == 0)
                rolled = unless(code < _END_TRIPLES, between_games)
                # A triple's high four bits name the face that it shows twice, if any.
                won = rolled & ((code & -0x10) == target)
                target = unless(target, between_games) | between_games & (face | -0x80)
                tries = unless(tries + rolled, won)
                ended = rolled & (tries == 0)
                tries = tries | drawn & _TRIES
                left = left + ended
                wins = wins - won
                rolls = rolls - rolled
                if kept is not None:
                    note(workspace.trace, step, code, drawn | rolled, ended, won)
            if kept is not None:
                write_rows(workspace.trace, writing, kept)
            reduce_quota(owed, scratch, quota - left)
            unplayed -= add_up(quota - left)
            all_wins += add_up(wins)
            all_rolls += add_up(rolls)
    return all_wins, all_rolls
