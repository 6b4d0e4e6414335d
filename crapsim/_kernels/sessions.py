"""Casino sessions: one kernel that walks any strategy's packed table.

It knows no bet. It adds up money, applies the stop rules, and returns to Python for
whatever the table does not hold yet. A step that returns has changed nothing.
"""

import numpy as np
from numpy.typing import NDArray

from crapsim._dice.streams import Key
from crapsim._kernels import words as w
from crapsim._kernels.generator import advance, open_stream
from crapsim._kernels.jit import helper, i64, kernel, u64
from crapsim._kernels.vectors import Vector, any_above, as_ints, lane, load, maximum, pack_ints

Words = NDArray[np.int64]
Bytes = NDArray[np.uint8]  # the seat again, to read its dice

_GO_ON = -1
_MAX_WAGERED = 2**61


@helper
def _at(array: Words, index: int) -> int:
    return array[u64(index)]  # unsigned: no test for wrap-around


@helper
def _state(link: int) -> int:
    return link >> 32


@helper
def _record(link: int) -> int:
    return link & 0xFFFFFFFF


@helper
def _sit_down(table: Words, seat: Words, key: Key, session: int) -> None:
    for field in range(w.S_FINISHED):
        seat[field] = 0
    seat[w.S_CASH] = table[w.BUY_IN]
    seat[w.S_NEXT_BYTE] = seat[w.S_END_BYTE] = 0
    stream = open_stream(key, session)
    for i in range(4):
        seat[w.S_STREAM + i] = stream[i]
    for part in range(table[w.PARTS]):
        seat[w.S_STATES + part] = table[w.FIRST_STATES + part]


@helper
def _draw_dice(table: Words, seat: Words) -> int:
    """Draw about as many bytes as the session is likely to need, and count them."""
    shooters = min(table[w.SHOOTERS] - seat[w.S_SEVEN_OUTS], 32)
    likely = 0 if seat[w.S_STOP] else min(table[w.LAST_ROLL] - seat[w.S_ROLLS], 9 * shooters)
    words = min(likely // 8 + 4, w.DICE_WORDS)
    at = w.S_STREAM
    stream = (u64(seat[at]), u64(seat[at + 1]), u64(seat[at + 2]), u64(seat[at + 3]))
    for i in range(words):
        seat[w.S_DICE + i], stream = advance(stream)
    for i in range(4):
        seat[at + i] = stream[i]
    seat[w.S_NEXT_BYTE], seat[w.S_END_BYTE] = 8 * w.S_DICE, 8 * (w.S_DICE + words)
    return 8 * words


@helper
def _kind_of_roll(table: Words, seat_bytes: Bytes, at: int) -> int:
    return _at(table, w.KIND_OF_BYTE + i64(seat_bytes[u64(at)]))


@helper
def _limits(table: Words, seat: Words) -> Vector:
    """Say how far each quantity of a shortcut record may rise with no stop rule to apply."""
    net, cash, most = seat[w.S_NET], seat[w.S_CASH], w.MAX_LIMIT
    gain, loss = min(w.MAX_CENTS - net, most), min(w.MAX_CENTS + net, most)
    on_layout = table[w.BUY_IN] + net - cash
    if seat[w.S_STOP]:
        clock, rolls = on_layout - 1, w.MAX_ROLLS_AT_ONCE
    else:
        gain = min(gain, table[w.WINNING_NET] - net - 1)
        loss = min(loss, net - table[w.LOSING_NET] - 1)
        clock = table[w.SHOOTERS] - seat[w.S_SEVEN_OUTS] - 1
        rolls = min(table[w.LAST_ROLL] - seat[w.S_ROLLS] - 1, w.MAX_ROLLS_AT_ONCE)
    rolls *= on_layout <= most
    return pack_ints((gain, loss, min(cash, most), most, most, min(clock, most), most, rolls))


@helper
def _take_shortcuts(table: Words, seat: Words, seat_bytes: Bytes, parts: int) -> None:
    """Play the bytes at hand until one needs a closer look. This is the hot loop."""
    limits, low = _limits(table, seat), -(2**31)
    floors = pack_ints((low, low, low, low, low, low, 0, low))  # a drawdown ends at a new peak
    sums = highest = pack_ints((0, 0, 0, 0, 0, 0, 0, 0))
    # Two parts stay in registers; the others take turns between two rows of the seat.
    first, second = seat[w.S_STATES], seat[w.S_STATES + 1]
    now, following = w.S_STATES, w.S_NEXT_STATES
    at, end = seat[w.S_NEXT_BYTE], seat[w.S_END_BYTE]
    while at < end:
        kind = _kind_of_roll(table, seat_bytes, at)
        link = other = _at(table, first + kind)
        step = as_ints(load(table, _record(link)))
        for part in range(1, parts):
            if part == 1:
                further = other = _at(table, second + kind)
            else:
                further = _at(table, _at(seat, now + part) + kind)
                seat[u64(following + part)] = _state(further)
            step = step + as_ints(load(table, _record(further)))
        if any_above(sums + step, limits):
            break
        sums = maximum(sums + step, floors)
        highest = maximum(highest, sums)
        first, second, now, following = _state(link), _state(other), following, now
        at += 1
    if at == seat[w.S_NEXT_BYTE]:
        return
    for part in range(2, parts):
        seat[w.S_STATES + part] = seat[now + part]
    seat[w.S_STATES], seat[w.S_STATES + 1], seat[w.S_NEXT_BYTE] = first, second, at
    net, cash, peak = seat[w.S_NET], seat[w.S_CASH], seat[w.S_PEAK]
    deepest = max(lane(highest, w.DRAWDOWN), peak - net + lane(highest, w.LOSS))
    seat[w.S_DRAWDOWN] = max(seat[w.S_DRAWDOWN], deepest)
    seat[w.S_PEAK] = max(peak, net + lane(highest, w.GAIN))
    seat[w.S_OUTLAY] = max(seat[w.S_OUTLAY], table[w.BUY_IN] - cash + lane(highest, w.OUTLAY))
    seat[w.S_NET], seat[w.S_CASH] = net + lane(sums, w.GAIN), cash - lane(sums, w.OUTLAY)
    seat[w.S_WAGERED] += lane(sums, w.STAKES)
    seat[w.S_SEVEN_OUTS] += lane(sums, w.CLOCK)  # means nothing, and is not read, after the stop
    seat[w.S_ROLLS] += lane(sums, w.ROLLS)


@helper
def _missing(seat: Words, what: int, part: int, address: int) -> int:
    seat[w.S_MISSING_PART], seat[w.S_MISSING_ADDRESS] = part, address
    return what


@helper
def _go_to_next_states(seat: Words, parts: int) -> None:
    for part in range(parts):
        seat[w.S_STATES + part] = seat[w.S_NEXT_STATES + part]


@helper
def _roll(table: Words, seat: Words, seat_bytes: Bytes, parts: int) -> int:
    """Settle one roll."""
    offset = table[w.WIDTH] + _kind_of_roll(table, seat_bytes, seat[w.S_NEXT_BYTE])
    net, cash, wagered, seven_out = seat[w.S_NET], seat[w.S_CASH], seat[w.S_WAGERED], 0
    for part in range(parts):
        address = seat[w.S_STATES + part] + offset
        link = _at(table, address)
        if not link:
            return _missing(seat, w.NEEDS_ROLL, part, address)
        seat[w.S_NEXT_STATES + part] = _state(link)
        net += _at(table, _record(link) + w.NET)
        cash += _at(table, _record(link) + w.CASH)
        wagered += _at(table, _record(link) + w.WAGERED)
        seven_out += _at(table, _record(link) + w.SEVEN_OUT)
    if abs(net) > w.MAX_CENTS:
        return w.OVERFLOW
    _go_to_next_states(seat, parts)
    seat[w.S_NET], seat[w.S_CASH], seat[w.S_WAGERED] = net, cash, wagered
    seat[w.S_PEAK] = max(seat[w.S_PEAK], net)
    seat[w.S_DRAWDOWN] = max(seat[w.S_DRAWDOWN], seat[w.S_PEAK] - net)
    seat[w.S_SEVEN_OUTS] += seven_out
    seat[w.S_ROLLS] += 1
    seat[w.S_NEXT_BYTE] += 1
    seat[w.S_PHASE] = w.BETTING
    return _GO_ON


@helper
def _find_move(table: Words, slot: int, cash: int, net: int) -> int:
    """Return the address of the word that points to the move for this money, or is zero."""
    scrambled = u64(cash + 3 * net) * u64(0x9E3779B97F4A7C15)
    while _at(table, slot):
        move = _at(table, slot)
        low_cash, high_cash = _at(table, move + w.LOW_CASH), _at(table, move + w.HIGH_CASH)
        low_net, high_net = _at(table, move + w.LOW_NET), _at(table, move + w.HIGH_NET)
        if cash < low_cash or cash > high_cash:
            side = i64(cash > high_cash)
        elif net < low_net or net > high_net:
            side = 2 + i64(net > high_net)
        else:
            break
        if low_cash == high_cash or low_net == high_net:
            # Single amounts arrive nearly sorted, which would make the tree a list.
            side = i64(scrambled >> u64(62))
            scrambled = scrambled << u64(2) | scrambled >> u64(62)
        slot = move + w.SUBTREES + side
    return slot


@helper
def _bet(table: Words, seat: Words, parts: int) -> int:
    """Apply the stop rules, in the reference's order, and make the moves if none holds."""
    net, cash = seat[w.S_NET], seat[w.S_CASH]
    empty_handed = table[w.BUY_IN] + net  # the cash if nothing is on the layout
    playing = not seat[w.S_STOP]
    if playing and net >= table[w.WINNING_NET]:
        return _stop(table, seat, parts, w.GOAL)
    skipped = reduced = clipped = leaving = 0
    for part in range(parts):
        slot = _find_move(table, seat[w.S_STATES + part] + w.MOVES, cash, net)
        move = _at(table, slot)
        if not move:
            seat[w.S_MISSING_CASH] = cash
            return _missing(seat, w.NEEDS_MOVE, part, slot)
        seat[w.S_NEXT_STATES + part] = _at(table, move + w.READY)
        cash -= _at(table, move + w.SPENT)
        skipped += _at(table, move + w.SKIPPED)
        reduced += _at(table, move + w.REDUCED)
        clipped += _at(table, move + w.CLIPPED)
        leaving += _at(table, move + w.LEAVING)
    if playing:
        if cash == empty_handed and seat[w.S_CASH] == empty_handed and skipped:
            return _stop(table, seat, parts, w.RUIN)
        if net <= table[w.LOSING_NET]:
            return _stop(table, seat, parts, w.STOP_LOSS)
        if leaving:
            return _stop(table, seat, parts, w.LEFT)
        if seat[w.S_SEVEN_OUTS] == table[w.SHOOTERS]:
            return _stop(table, seat, parts, w.LAST_SHOOTER)
        if seat[w.S_ROLLS] == table[w.LAST_ROLL]:
            return _stop(table, seat, parts, table[w.LAST_STOP])
    if empty_handed - cash > w.MAX_CENTS:
        return w.OVERFLOW
    _go_to_next_states(seat, parts)
    seat[w.S_CASH] = cash
    seat[w.S_OUTLAY] = max(seat[w.S_OUTLAY], table[w.BUY_IN] - cash)
    seat[w.S_SKIPPED] += skipped
    seat[w.S_REDUCED] += reduced
    seat[w.S_CLIPPED] += clipped
    seat[w.S_PHASE] = w.ROLLING
    return _GO_ON


@helper
def _stop(table: Words, seat: Words, parts: int, reason: int) -> int:
    """Take down what may come down, leaving the bets to roll out."""
    cash = seat[w.S_CASH]
    for part in range(parts):
        address = seat[w.S_STATES + part] + w.CLOSING
        link = _at(table, address)
        if not link:
            return _missing(seat, w.NEEDS_CLOSE, part, address)
        seat[w.S_NEXT_STATES + part] = _state(link)
        cash += _at(table, _record(link) + w.CASH)
    _go_to_next_states(seat, parts)
    seat[w.S_CASH], seat[w.S_STOP], seat[w.S_PHASE] = cash, reason, w.ROLLING
    return _GO_ON


@helper
def _play(
    table: Words,
    seat: Words,
    seat_bytes: Bytes,
    key: Key,
    first: int,
    totals: Words,
    rolls: int,
    parts: int,
) -> int:
    while True:
        if seat[w.S_PHASE] == w.STARTING:
            if seat[w.S_FINISHED] == totals.shape[1]:
                return w.DONE
            _sit_down(table, seat, key, first + seat[w.S_FINISHED])
            seat[w.S_PHASE] = w.BETTING
        if seat[w.S_PHASE] == w.BETTING:
            status = _bet(table, seat, parts)
            if status != _GO_ON:
                return status
        if seat[w.S_WAGERED] > _MAX_WAGERED:
            return w.OVERFLOW
        if seat[w.S_STOP] and seat[w.S_CASH] == table[w.BUY_IN] + seat[w.S_NET]:
            for field in range(w.TOTALS):
                totals[field, seat[w.S_FINISHED]] = seat[field]
            seat[w.S_FINISHED] += 1
            seat[w.S_PHASE] = w.STARTING
            continue
        if seat[w.S_NEXT_BYTE] == seat[w.S_END_BYTE]:
            if rolls <= 0:
                return w.PAUSED
            rolls -= _draw_dice(table, seat)
        _take_shortcuts(table, seat, seat_bytes, parts)
        if seat[w.S_NEXT_BYTE] < seat[w.S_END_BYTE]:
            status = _roll(table, seat, seat_bytes, parts)
            if status != _GO_ON:
                return status


@kernel
def play_sessions(
    table: Words, seat: Words, seat_bytes: Bytes, key: Key, first: int, totals: Words, rolls: int
) -> int:
    """Go on with sessions `first` onward, a column of `totals` each, for about `rolls` rolls."""
    parts = table[w.PARTS]
    if parts == 1:  # a constant count unrolls the loops over parts
        return _play(table, seat, seat_bytes, key, first, totals, rolls, i64(1))
    if parts == 2:
        return _play(table, seat, seat_bytes, key, first, totals, rolls, i64(2))
    return _play(table, seat, seat_bytes, key, first, totals, rolls, parts)
