"""The kernels that play seeded games, at many tables side by side.

They repeat two steps, which make a *pass*. `fill` makes a NumPy array of dice, with 32 rows of
rolls and a column for each of 128 tables. A `resolve_...` function then plays those rows. Its loop
over the columns works on bytes and has no branch, so LLVM turns it into vector instructions. Counts
are bytes too, so they are added up after every few passes, which make a *burst*.

A roll is a *code*: one signed byte of a random stream. The codes are in an order that lets a
few comparisons find the total (see `_table/dice/streams.py`). For example, the 42 codes from -128
to -87 are 4 if even and 10 if odd, and the 42 from 40 to 81 are sevens. So a table that reads -128
and then 40 sets the point 4 and sevens out.

LLVM gives no sign when it cannot vectorize a loop, so a test reads the compiled code. To pass it:

- Keep the arrays in one NumPy record, so that LLVM knows where each of them lies.
- Cast values back to 8 bits, and join conditions with `&` and `|`.
- Switch code off by an argument that is None. numba then compiles that case without the code.
"""

from typing import Any

import numba
import numpy as np
from numpy import int8, int32, int64, uint8, uint16, uint32, uint64
from numpy.typing import NDArray

from crapsim._base.aligned import aligned_zeros
from crapsim._base.jit import helper, kernel, loop
from crapsim._table.dice.model import DRAW_BITS
from crapsim._table.dice.sampler import GUIDE_BITS, RUN_BITS, UNSURE, Sampler
from crapsim._table.dice.streams import (
    BLOCK,
    GAMES_PER_LANE,
    GOLDEN,
    LANES,
    LANES_PER_STREAM,
    MIXERS,
    WARM_UP,
    Key,
)
from crapsim._table.game_rules import LAST_ROLL_COUNTED

Array = NDArray[Any]
Tables = Any  # a record that `new_tables` makes

# The dice of one pass fit in the processor's first cache, and a step's numbers in its registers.
COLUMNS, ROWS, ROWS_PER_STEP = 128, 32, 4
# A burst is as many passes as a count in one byte can hold.
PASSES_PER_BURST, MOST_WALK_PASSES = 255 // ROWS, 127 // ROWS
BURSTS_PER_CALL = 2000  # some milliseconds, after which Python can answer Ctrl-C
COUNTS = 5  # kinds of event that a game may count, besides the rounds that end on each roll

# The codes of 4 and 10 come first, taking turns. Then come 5 and 9, and so on. Codes past the
# craps are no roll. Each of the 36 outcomes has seven codes.
END_4_10, END_5_9, END_6_8, END_7, END_11, END_CRAPS = (
    int8(7 * outcomes - 128) for outcomes in (6, 14, 24, 30, 32, 36)
)
# The first codes of three dice show a face twice, 16 codes for each face.
END_DOUBLES, END_TRIPLES = int8(6 * 16 - 128), int8(216 - 128)
USED, ENDED, WON = 1, 2, 4  # the bits of an event, which says what a code did
# What is kept of a game: its last event, its first code, and how many codes it used.
KEPT = np.dtype([("event", uint8), ("first", uint8), ("used", int32)], align=True)
NOT_IN_GUIDE = UNSURE << 8 | UNSURE  # both bytes of an entry of `Sampler.guide`


def new_tables(streams: int, **fields: Any) -> Array:
    """Allocate the working memory of a kernel that plays 128 craps tables side by side.

    It is an array of two NumPy records of zeros. Each has the state of `streams` random generators,
    room for 32 rolls at every table, and the given `fields`.
    """
    rows = ROWS * COLUMNS // 8 // streams
    layout = {
        "words": (uint64, (rows, streams)),
        **dict.fromkeys(("a", "b", "c", "counter"), (uint64, streams)),  # the generator's state
        "both_codes": (uint16, ROWS * COLUMNS),
        "later_codes": (int8, (ROWS, COLUMNS)),
        **fields,
    }
    # Two more fields lie at offset 0, and show the bytes of `words` in other sizes.
    views = {"codes": ((int8, (ROWS, COLUMNS)), 0), "draws": ((uint32, (rows, streams, 2)), 0)}
    placed: Any = np.dtype(list(layout.items())).fields
    return aligned_zeros(2, np.dtype(placed | views))


# Dice


@helper
def mix(word: uint64) -> uint64:
    """Scramble a 64-bit word, as the generator SplitMix64 does."""
    word = (word ^ word >> uint64(30)) * uint64(MIXERS[0])
    word = (word ^ word >> uint64(27)) * uint64(MIXERS[1])
    return word ^ word >> uint64(31)


@loop
def fill(at: Tables, rows: int | int64) -> None:
    """Fill `rows` rows of `at.words` with random words from SFC64, one generator to a column."""
    for first in range(0, rows, ROWS_PER_STEP):
        top = uint64(first) % uint64(len(at.words))
        for stream in range(len(at.a)):
            a, b, c, counter = at.a[stream], at.b[stream], at.c[stream], at.counter[stream]
            for row in range(ROWS_PER_STEP):
                at.words[top + uint64(row), stream] = word = a + b + counter
                a, b, counter = b ^ b >> uint64(11), c + (c << uint64(3)), counter + uint64(1)
                c = (c << uint64(24) | c >> uint64(40)) + word
            at.a[stream], at.b[stream], at.c[stream], at.counter[stream] = a, b, c, counter


@loop
def open_streams(at: Tables, key: Key, first: int) -> None:
    """Seed the tables' random generators from `key`, as streams `first`, `first + 1`, and on."""
    for stream in range(len(at.a)):
        offset = uint64(first + stream) * uint64(GOLDEN)
        at.a[stream], at.b[stream] = mix(key[0] + offset), mix(key[1] + offset)
        at.c[stream], at.counter[stream] = mix(key[2] + offset), 1
    fill(at, int64(WARM_UP))  # for a bare constant, numba would compile `fill` again


@helper
def code_at(at: Tables, sampler: Sampler | None, row: int, column: int, is_first: bool) -> Any:
    """Read the byte that stands for one roll at one table.

    Unfair dice have a `sampler`, and may have other chances on a game's first roll than later.
    """
    code = at.codes[uint64(row), column]
    if sampler is None:
        return code
    later = at.later_codes[uint64(row), column]
    # With `if`, LLVM may choose which array to read, and then cannot vectorize the caller.
    return int8((code & -int8(is_first)) | (later & -int8(not is_first)))


# The rules


@helper
def craps_roll(point: Any, code: Any, may_begin: bool) -> tuple[Any, ...]:
    """Play one roll of craps, given as a byte `code`, with no branch.

    `point` is a tag that stands for the point's number, or 0 on a come-out. A new round starts only
    if `may_begin`. Return the next tag, whether the roll won, whether it lost, and five flags to
    count: it began a round, was played, was a come-out but no craps, set a point, and made the
    point.
    """
    is_box, is_roll = code < END_6_8, code < END_CRAPS
    # The tags of box numbers are -8 to -3, and other rolls get -2 or -1, which match no point.
    pair = int8(-int8(code < END_4_10) - int8(code < END_5_9) - int8(is_box))
    tag = int8(int8(code | -2) + pair + pair)  # a code's last bit tells 4 from 10, and so on
    is_on, coming_out = point != 0, (point == 0) & may_begin
    made, seven = tag == point, is_box ^ (code < END_7)
    # Naturals and craps follow from these three by subtraction, which is left until the end.
    began, no_craps = coming_out & is_roll, coming_out & (code < END_11)
    sets_point = coming_out & is_box
    won, lost = (no_craps ^ sets_point) | made, (began ^ no_craps) | (is_on & seven)
    point = int8((int8(0) if made | seven else point) | (tag if sets_point else int8(0)))
    return point, won, lost, (began, is_roll & (is_on | may_begin), no_craps, sets_point, made)


@helper
def three_dice_roll(left: Any, number: Any, code: Any, may_begin: bool, tries: int8) -> Any:
    """Play one random byte of a three-dice game, with no branch.

    If no tries are `left`, the byte draws the next game's number. Otherwise it rolls three dice.
    Return the tries left, the number, and whether the byte began a game, won, and was a roll.
    """
    # A number is kept as the top four bits of the codes that show it twice.
    between_games, face = left == 0, int8(code & 0x70 | -0x80)
    began = between_games & may_begin & (face < END_DOUBLES)
    rolled = ~between_games & (code < END_TRIPLES)
    won = ~between_games & (int8(code & -0x10) == number)
    left = int8((int8(0) if won else int8(left - rolled)) | (int8(tries) if began else int8(0)))
    return left, face if between_games else number, began, won, rolled


# Rounds and three-dice games. Each column is dealt a number of games to play.


def dealt_tables(fair: bool) -> Array:
    """Allocate the zeroed arrays for playing rounds or three-dice games at 128 tables at once."""
    tables = new_tables(
        streams := COLUMNS // LANES_PER_STREAM,
        **dict.fromkeys(("state", "number"), (int8, COLUMNS)),  # the point, or the tries left
        lane=(int32, COLUMNS),
        to_begin=(int32, COLUMNS),
        quota=(uint8, COLUMNS),  # of games to begin in this burst
        counts=(uint8, (COUNTS + 2 * LAST_ROLL_COUNTED, COLUMNS)),
        events=(uint8, (ROWS, COLUMNS)),
        # What `keep_games` and `count_by_roll` know of the game in play.
        **dict.fromkeys(("finished", "word"), (int64, COLUMNS)),
        notes=(int64, (ROWS, COLUMNS + 8)),  # longer rows do not compete for lines of the cache
        length=(uint8, COLUMNS),
        totals=(int64, COUNTS + 2 * LAST_ROLL_COUNTED),
        lanes_dealt=int64,
    )
    # Which lane of the stream format a column plays. Unfair draws come out in another order.
    tables["lane"] = np.arange(COLUMNS).reshape(streams, -1).ravel("C" if fair else "F")
    return tables


@loop
def resolve_rounds(at: Tables, sampler: Sampler | None, careful: bool | None) -> None:
    """Play the next 32 rolls of craps at each of 128 tables, and count what happens.

    If `careful` is set, no table begins more rounds than it has left to play. It then also writes
    what each roll did in `events`, and zeroes the stored byte of each roll that did not begin a
    round.
    """
    counts = at.counts
    for first in range(0, ROWS, ROWS_PER_STEP):
        for column in range(COLUMNS):
            point, begun, rolls = at.state[column], counts[0, column], counts[1, column]
            not_craps, points_set = counts[2, column], counts[3, column]
            points_made = counts[4, column]
            for step in range(ROWS_PER_STEP):
                code = code_at(at, sampler, first + step, column, point == 0)
                may_begin = (careful is None) | (begun != at.quota[column])
                point, won, lost, counted = craps_roll(point, code, may_begin)
                began, rolled, no_craps, sets_point, made = counted
                begun, rolls = uint8(begun + began), uint8(rolls + rolled)
                not_craps, points_set = uint8(not_craps + no_craps), uint8(points_set + sets_point)
                points_made = uint8(points_made + made)
                if careful is not None:
                    event = USED * rolled | ENDED * (won | lost) | WON * won
                    at.events[uint64(first + step), column] = event
                    at.codes[uint64(first + step), column] = code if began else int8(0)
            at.state[column], counts[0, column], counts[1, column] = point, begun, rolls
            counts[2, column], counts[3, column] = not_craps, points_set
            counts[4, column] = points_made


@loop
def resolve_three_dice(
    at: Tables, sampler: Sampler | None, careful: bool | None, tries: int8
) -> None:
    """Play the next 32 random bytes of three-dice games at each of 128 tables, and count wins.

    If `careful` is set, no table begins more games than it has left to play, and what each byte did
    is recorded.
    """
    counts = at.counts
    for first in range(0, ROWS, ROWS_PER_STEP):
        for column in range(COLUMNS):
            left, number = at.state[column], at.number[column]
            begun, rolls, wins = counts[0, column], counts[1, column], counts[2, column]
            for step in range(ROWS_PER_STEP):
                code = code_at(at, sampler, first + step, column, left == 0)
                may_begin = (careful is None) | (begun != at.quota[column])
                left, number, began, won, rolled = three_dice_roll(
                    left, number, code, may_begin, tries
                )
                begun, rolls, wins = uint8(begun + began), uint8(rolls + rolled), uint8(wins + won)
                if careful is not None:
                    event = USED * (began | rolled) | ENDED * (rolled & (left == 0)) | WON * won
                    at.events[uint64(first + step), column] = event
                    at.codes[uint64(first + step), column] = code if began else int8(0)
            at.state[column], at.number[column] = left, number
            counts[0, column], counts[1, column], counts[2, column] = begun, rolls, wins


@loop
def keep_games(at: Tables, kept: Array) -> None:
    """Copy the games that ended in the last 32 rolls into `kept`, for a run with `keep=True`.

    A game is one 64-bit word, laid out like `KEPT`. Each table's series of games has its own row.
    """
    for row in range(ROWS):
        for column in range(COLUMNS):
            event, first_code = at.events[row, column], uint8(at.codes[row, column])
            word = at.word[column] + (int64(event & USED) << 32 | int64(first_code) << 8)
            at.notes[row, column] = word | event
            at.word[column] = 0 if event & ENDED else word
    # Every step overwrites the place of the game in play, and a game's end moves on from it.
    for column in range(COLUMNS):
        lane = at.lanes_dealt - COLUMNS + at.lane[column]
        if lane < len(kept):
            games, finished = kept[lane], uint64(at.finished[column])
            for row in range(ROWS):
                games[finished] = note = at.notes[row, column]
                finished += uint64(note // ENDED & 1)
            at.finished[column] = finished


@loop
def count_by_roll(at: Tables) -> None:
    """Count the rounds that were lost and won on their first roll, their second, and so on.

    This reads the `events` of the last 32 rolls at each table, and overwrites them.
    """
    for row in range(ROWS):
        for column in range(COLUMNS):
            event = at.events[row, column]
            length = min(uint8(at.length[column] + (event & USED)), uint8(LAST_ROLL_COUNTED))
            ending = uint8(2 * length + (event >= WON))
            at.events[row, column] = ending if event & ENDED else uint8(0)
            at.length[column] = uint8(0) if event & ENDED else length
    for kind in range(2 * LAST_ROLL_COUNTED):
        for column in range(COLUMNS):
            count = at.counts[COUNTS + kind, column]
            for row in range(ROWS):
                count = uint8(count + (at.events[row, column] == uint8(kind + 2)))
            at.counts[COUNTS + kind, column] = count


@numba.njit(inline="always")  # inlining saves a third of a second of compiling
def deal(at: Tables, key: Key, block: int, games: int) -> None:
    """Give each of the 128 tables its next share of the run: a random stream, and games to play."""
    open_streams(at, key, (block * LANES + at.lanes_dealt) // LANES_PER_STREAM)
    for column in range(COLUMNS):
        lane = at.lanes_dealt + at.lane[column]
        first_game = lane // LANES * BLOCK + lane % LANES
        at.to_begin[column] = max(0, min((games - first_game + LANES - 1) // LANES, GAMES_PER_LANE))
        at.finished[column] = 0
    at.lanes_dealt += COLUMNS


@kernel
def play_dealt(
    tables: Array,
    key: Key,
    block: int,
    games: int,
    tries: int8 | None,
    sampler: Sampler | None,
    by_roll: bool | None,
    kept: Array | None,
) -> bool:
    """Play `games` rounds, or three-dice games if `tries` is given, at 128 tables side by side.

    The first is game `block * BLOCK` of the run. This pauses every few milliseconds, so call it
    again while it returns True. The tables' `totals` count the games and their rolls, and then the
    other events of `craps_roll`, or else the wins. With `by_roll`, the losses and the wins on each
    roll follow, in turn. A row of `kept` needs a spare word at its end.
    """
    at = tables[0]
    for _ in range(BURSTS_PER_CALL):
        # Give each column its quota for this burst. Once all are idle, deal them the next lanes.
        fewest, busy = 255, False
        for column in range(COLUMNS):
            at.quota[column] = quota = min(at.to_begin[column], 255)
            fewest, busy = min(fewest, quota), busy | (quota != 0) | (at.state[column] != 0)
        if not busy:
            if at.lanes_dealt * GAMES_PER_LANE >= games:
                return False
            deal(at, key, block, games)
            continue
        # While no column is near its last game, and only counts are wanted, passes can be plain.
        is_plain = fewest == 255 and by_roll is None and kept is None
        for _ in range(PASSES_PER_BURST):
            if sampler is None:
                fill(at, len(at.words))
            if sampler is not None:
                fill_unfairly(at, sampler)
            if tries is None:
                if is_plain:
                    resolve_rounds(at, sampler, None)
                else:
                    resolve_rounds(at, sampler, True)
            if tries is not None:
                if is_plain:
                    resolve_three_dice(at, sampler, None, tries)
                else:
                    resolve_three_dice(at, sampler, True, tries)
            if kept is not None:
                keep_games(at, kept)
            if by_roll is not None:
                count_by_roll(at)
        # Empty the counts of this burst into the totals.
        for column in range(COLUMNS):
            at.to_begin[column] -= at.counts[0, column]
        for kind in range(COUNTS if by_roll is None else len(at.totals)):
            total = 0
            for column in range(COLUMNS):
                total += at.counts[kind, column]
                at.counts[kind, column] = 0
            at.totals[kind] += total
    return True


# Walks. Each has a stream of its own, and a column takes the next walk when its own has ended.


def walk_tables() -> Array:
    """Allocate the zeroed working memory of `play_walks`.

    The first record is for play. The second holds random generators that are ready for new walks.
    """
    return new_tables(
        COLUMNS,
        **dict.fromkeys(("walk", "balance", "games"), (int64, COLUMNS)),  # walks count from 1
        **dict.fromkeys(("point", "origin", "limit", "wins", "losses", "free"), (int8, COLUMNS)),
        begun=int64,
        finished=int64,
    )


@loop
def transpose(at: Tables) -> None:
    """Rearrange random bytes so that each stream's bytes run down one column, for one table.

    A 64-bit word holds eight rolls of one stream, side by side, so eight words are a square of 8 by
    8 bytes. Swapping halves, then quarters and then single bytes between pairs of words transposes
    it.
    """
    squares = COLUMNS // 8
    for row in range(len(at.words)):
        for square in range(squares):
            for stage in range(3):
                apart, bits = 4 >> stage, uint64(32 >> stage)
                even = ~uint64(0) // ((uint64(1) << bits) + uint64(1))  # every other piece
                for pair in range(4):
                    i = (pair + (pair & -apart)) * squares + square
                    x, y = at.words[row, i], at.words[row, i + apart * squares]
                    at.words[row, i] = x & even | y << bits & ~even
                    at.words[row, i + apart * squares] = x >> bits & even | y & ~even


@loop
def resolve_walks(at: Tables, sampler: Sampler | None) -> None:
    """Play the next 32 rolls of craps in each of 128 walks. One at its goal or at zero waits."""
    for first in range(0, ROWS, ROWS_PER_STEP):
        for column in range(COLUMNS):
            point, wins, losses = at.point[column], at.wins[column], at.losses[column]
            for step in range(ROWS_PER_STEP):
                code = code_at(at, sampler, first + step, column, point == 0)
                may_begin = int8(wins - losses) < at.limit[column]
                point, won, lost, _ = craps_roll(point, code, may_begin)
                wins, losses = int8(wins + won), int8(losses + lost)
            at.point[column], at.wins[column], at.losses[column] = point, wins, losses


@kernel
def play_walks(
    tables: Array,
    key: Key,
    first: int,
    start: int,
    goal: int,
    passes: int,
    sampler: Sampler | None,
    won: Array,
    games: Array,
) -> bool:
    """Play the bankroll walks from number `first` on, and fill `won` and `games` for each.

    This pauses every few milliseconds, so call it again while it returns True. `start` and `goal`
    are counted in bets. Finished walks are replaced after every `passes` passes of 32 rolls.
    """
    at, opened = tables[0], tables[1]
    for _ in range(BURSTS_PER_CALL):
        # List the columns whose walks have ended, write those down, and begin the next walks.
        free = 0
        for column in range(COLUMNS):
            at.free[uint64(free)] = column
            free += int(uint64(at.balance[column] - 1) >= uint64(goal - 1))  # at 0 or the goal
        for index in range(free):
            place = uint64(at.free[index])
            if at.walk[place]:
                walk = uint64(at.walk[place] - 1)
                won[walk], games[walk] = at.balance[place] == goal, at.games[place]
                at.walk[place], at.finished = 0, at.finished + 1
            if at.begun < len(won):
                new, stream = uint64(at.begun % COLUMNS), place
                if new == 0:
                    open_streams(opened, key, first + at.begun)
                if sampler is None:  # the stream that `transpose` moves to this column
                    stream = place % uint64(8) * uint64(COLUMNS // 8) + place // uint64(8)
                at.a[stream], at.b[stream] = opened.a[new], opened.b[new]
                at.c[stream], at.counter[stream] = opened.c[new], opened.counter[new]
                at.begun += 1
                at.walk[place], at.balance[place], at.games[place] = at.begun, start, 0
        if at.finished == len(won):
            return False
        # Wins less losses are counted in a byte, from an origin that makes "broke" come out as
        # 127, the largest value. One comparison with `limit` then stops a walk at either end.
        for column in range(COLUMNS):
            down, up = min(at.balance[column], 127), min(goal - at.balance[column], 127)
            at.origin[column] = at.wins[column] = int8(127 + down)
            at.limit[column], at.losses[column] = int8(127 + down + up), 0
        for _ in range(passes):
            if sampler is None:
                fill(at, len(at.words))
                transpose(at)
            if sampler is not None:
                fill_unfairly(at, sampler)
            resolve_walks(at, sampler)
        # Add the burst's results to each walk.
        for column in range(COLUMNS):
            wins, losses = int8(at.wins[column] - at.origin[column]), at.losses[column]
            at.balance[column] += wins - losses
            at.games[column] += wins + losses
    return True


# Unfair dice


@loop
def search(sampler: Sampler, draw: uint32) -> uint16:
    """Turn a random number into a roll of unfair dice by binary search, where table lookup fails.

    Return two bytes, like an entry of `Sampler.guide`: the roll if it is a game's first, and the
    roll if it is a later one.
    """
    both = uint16(0)
    for row in range(2):
        run = uint64(0)
        for bit in range(RUN_BITS - 1, -1, -1):
            run += uint64(sampler.ends[row, run + uint64((1 << bit) - 1)] <= draw) << uint64(bit)
        both |= uint16(uint16(sampler.byte_of[row, run]) << 8 * row)
    return both


@loop
def fill_unfairly(at: Tables, sampler: Sampler) -> None:
    """Roll unfair dice 32 times for each table. Each roll takes one random 32-bit number.

    A number gets one code in `codes`, for use as a game's first roll, and one in `later_codes`.
    """
    rows, streams = at.words.shape
    size = 2 * rows * streams
    for quarter in range(4):
        fill(at, rows)
        # Look each draw up by its top bits.
        found = at.both_codes[quarter * size :]
        for line in range(2 * rows):
            for stream in range(streams):
                top = at.draws[line // 2, stream, line % 2] >> DRAW_BITS - GUIDE_BITS
                found[line * streams + stream] = sampler.guide[uint64(top)]
        # Few draws are not in the guide. Counting them first lets most groups be skipped.
        for first in range(0, size, COLUMNS):
            lacking, place = uint16(0), first
            for offset in range(COLUMNS):
                lacking = uint16(lacking + (found[uint64(first + offset)] == NOT_IN_GUIDE))
            while lacking:
                if found[uint64(place)] == NOT_IN_GUIDE:
                    line, stream = divmod(place, streams)
                    found[place] = search(sampler, at.draws[line // 2, stream, line % 2])
                    lacking -= 1
                place += 1
    # Split each entry into the code for a game's first roll and the code for a later one.
    for row in range(ROWS):
        for column in range(COLUMNS):
            both = at.both_codes[row * COLUMNS + column]
            at.codes[row, column], at.later_codes[row, column] = both, both >> 8


# One table's rolls, in order


@kernel
def look_up(raw: Array, table: Array, out: Array) -> int:
    """Write `table[byte]` to `out` for each byte, leaving out zeros. Return how many remain."""
    count = uint64(0)
    for byte in raw:
        out[count] = value = table[byte]
        count += uint64(value != 0)
    return int(count)


@kernel
def roll_unfairly(draws: Array, sampler: Sampler, point: int, codes: Array) -> int:
    """Turn random 32-bit numbers into one table's unfair rolls, as bytes in `codes`.

    The chances may depend on the point, so the byte that stands for it is passed in, and returned
    for the next call.
    """
    tag = int8(point)
    for i, draw in enumerate(draws):
        both = sampler.guide[draw >> DRAW_BITS - GUIDE_BITS]
        both = search(sampler, draw) if both == NOT_IN_GUIDE else both
        coming_out = (tag == 0) & (sampler.points != 0)
        codes[i] = code = int8(both >> 8 * (not coming_out))
        if sampler.points:
            tag = craps_roll(tag, code, True)[0]
    return int(tag)
