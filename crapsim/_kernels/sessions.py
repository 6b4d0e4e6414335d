"""Casino sessions: one kernel that walks any strategy's packed table.

It knows no bet. It adds up money, applies the stop rules, and returns to Python for
whatever the table does not hold yet. A step that returns has changed nothing.
"""

import numpy as np
from numpy.typing import NDArray

from crapsim._dice.streams import Key
from crapsim._kernels import layout as w
from crapsim._kernels.generator import advance, open_stream
from crapsim._kernels.jit import helper, i64, kernel, u64
from crapsim._kernels.vectors import Vector, any_above, as_ints, lane, load, maximum, pack_ints

Words = NDArray[np.int64]
Bytes = NDArray[np.uint8]  # the session_state again, to read its dice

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
def _start_session(table: Words, session_state: Words, key: Key, session: int) -> None:
    for field in range(w.S_FINISHED):
        session_state[field] = 0
    session_state[w.S_CASH] = table[w.BUY_IN]
    session_state[w.S_NEXT_BYTE] = session_state[w.S_END_BYTE] = 0
    stream = open_stream(key, session)
    for i in range(4):
        session_state[w.S_STREAM + i] = stream[i]
    for part in range(table[w.PARTS]):
        session_state[w.S_STATES + part] = table[w.FIRST_STATES + part]


@helper
def _draw_dice(table: Words, session_state: Words) -> int:
    """Draw about as many bytes as the session is likely to need, and count them."""
    shooters = min(table[w.SHOOTERS] - session_state[w.S_SEVEN_OUTS], 32)
    likely = (
        0
        if session_state[w.S_STOP]
        else min(table[w.LAST_ROLL] - session_state[w.S_ROLLS], 9 * shooters)
    )
    words = min(likely // 8 + 4, w.DICE_WORDS)
    at = w.S_STREAM
    stream = (
        u64(session_state[at]),
        u64(session_state[at + 1]),
        u64(session_state[at + 2]),
        u64(session_state[at + 3]),
    )
    for i in range(words):
        session_state[w.S_DICE + i], stream = advance(stream)
    for i in range(4):
        session_state[at + i] = stream[i]
    session_state[w.S_NEXT_BYTE], session_state[w.S_END_BYTE] = 8 * w.S_DICE, 8 * (w.S_DICE + words)
    return 8 * words


@helper
def _kind_of_roll(table: Words, state_bytes: Bytes, at: int) -> int:
    return _at(table, w.KIND_OF_BYTE + i64(state_bytes[u64(at)]))


@helper
def _limits(table: Words, session_state: Words) -> Vector:
    """Say how far each quantity of a shortcut record may rise with no stop rule to apply."""
    net, cash, most = session_state[w.S_NET], session_state[w.S_CASH], w.MAX_LIMIT
    gain, loss = min(w.MAX_CENTS - net, most), min(w.MAX_CENTS + net, most)
    on_layout = table[w.BUY_IN] + net - cash
    if session_state[w.S_STOP]:
        clock, rolls = on_layout - 1, w.MAX_ROLLS_AT_ONCE
    else:
        gain = min(gain, table[w.WINNING_NET] - net - 1)
        loss = min(loss, net - table[w.LOSING_NET] - 1)
        clock = table[w.SHOOTERS] - session_state[w.S_SEVEN_OUTS] - 1
        rolls = min(table[w.LAST_ROLL] - session_state[w.S_ROLLS] - 1, w.MAX_ROLLS_AT_ONCE)
    rolls *= on_layout <= most
    return pack_ints((gain, loss, min(cash, most), most, most, min(clock, most), most, rolls))


@helper
def _take_shortcuts(table: Words, session_state: Words, state_bytes: Bytes, parts: int) -> None:
    """Play the bytes at hand until one needs a closer look. This is the hot loop."""
    limits, low = _limits(table, session_state), -(2**31)
    floors = pack_ints((low, low, low, low, low, low, 0, low))  # a drawdown ends at a new peak
    sums = highest = pack_ints((0, 0, 0, 0, 0, 0, 0, 0))
    # Two parts stay in registers; the others take turns between two rows of the session_state.
    first, second = session_state[w.S_STATES], session_state[w.S_STATES + 1]
    now, following = w.S_STATES, w.S_NEXT_STATES
    at, end = session_state[w.S_NEXT_BYTE], session_state[w.S_END_BYTE]
    while at < end:
        kind = _kind_of_roll(table, state_bytes, at)
        link = other = _at(table, first + kind)
        step = as_ints(load(table, _record(link)))
        for part in range(1, parts):
            if part == 1:
                further = other = _at(table, second + kind)
            else:
                further = _at(table, _at(session_state, now + part) + kind)
                session_state[u64(following + part)] = _state(further)
            step = step + as_ints(load(table, _record(further)))
        if any_above(sums + step, limits):
            break
        sums = maximum(sums + step, floors)
        highest = maximum(highest, sums)
        first, second, now, following = _state(link), _state(other), following, now
        at += 1
    if at == session_state[w.S_NEXT_BYTE]:
        return
    for part in range(2, parts):
        session_state[w.S_STATES + part] = session_state[now + part]
    session_state[w.S_STATES], session_state[w.S_STATES + 1], session_state[w.S_NEXT_BYTE] = (
        first,
        second,
        at,
    )
    net, cash, peak = session_state[w.S_NET], session_state[w.S_CASH], session_state[w.S_PEAK]
    deepest = max(lane(highest, w.DRAWDOWN), peak - net + lane(highest, w.LOSS))
    session_state[w.S_DRAWDOWN] = max(session_state[w.S_DRAWDOWN], deepest)
    session_state[w.S_PEAK] = max(peak, net + lane(highest, w.GAIN))
    session_state[w.S_OUTLAY] = max(
        session_state[w.S_OUTLAY], table[w.BUY_IN] - cash + lane(highest, w.OUTLAY)
    )
    session_state[w.S_NET], session_state[w.S_CASH] = (
        net + lane(sums, w.GAIN),
        cash - lane(sums, w.OUTLAY),
    )
    session_state[w.S_WAGERED] += lane(sums, w.STAKES)
    session_state[w.S_SEVEN_OUTS] += lane(
        sums, w.CLOCK
    )  # means nothing, and is not read, after the stop
    session_state[w.S_ROLLS] += lane(sums, w.ROLLS)


@helper
def _missing(session_state: Words, what: int, part: int, address: int) -> int:
    session_state[w.S_MISSING_PART], session_state[w.S_MISSING_ADDRESS] = part, address
    return what


@helper
def _go_to_next_states(session_state: Words, parts: int) -> None:
    for part in range(parts):
        session_state[w.S_STATES + part] = session_state[w.S_NEXT_STATES + part]


@helper
def _roll(table: Words, session_state: Words, state_bytes: Bytes, parts: int) -> int:
    """Settle one roll."""
    offset = table[w.WIDTH] + _kind_of_roll(table, state_bytes, session_state[w.S_NEXT_BYTE])
    net, cash, wagered, seven_out = (
        session_state[w.S_NET],
        session_state[w.S_CASH],
        session_state[w.S_WAGERED],
        0,
    )
    for part in range(parts):
        address = session_state[w.S_STATES + part] + offset
        link = _at(table, address)
        if not link:
            return _missing(session_state, w.NEEDS_ROLL, part, address)
        session_state[w.S_NEXT_STATES + part] = _state(link)
        net += _at(table, _record(link) + w.NET)
        cash += _at(table, _record(link) + w.CASH)
        wagered += _at(table, _record(link) + w.WAGERED)
        seven_out += _at(table, _record(link) + w.SEVEN_OUT)
    if abs(net) > w.MAX_CENTS:
        return w.OVERFLOW
    _go_to_next_states(session_state, parts)
    session_state[w.S_NET], session_state[w.S_CASH], session_state[w.S_WAGERED] = net, cash, wagered
    session_state[w.S_PEAK] = max(session_state[w.S_PEAK], net)
    session_state[w.S_DRAWDOWN] = max(session_state[w.S_DRAWDOWN], session_state[w.S_PEAK] - net)
    session_state[w.S_SEVEN_OUTS] += seven_out
    session_state[w.S_ROLLS] += 1
    session_state[w.S_NEXT_BYTE] += 1
    session_state[w.S_PHASE] = w.BETTING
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
def _bet(table: Words, session_state: Words, parts: int) -> int:
    """Apply the stop rules, in the reference's order, and make the moves if none holds."""
    net, cash = session_state[w.S_NET], session_state[w.S_CASH]
    empty_handed = table[w.BUY_IN] + net  # the cash if nothing is on the layout
    playing = not session_state[w.S_STOP]
    if playing and net >= table[w.WINNING_NET]:
        return _stop(table, session_state, parts, w.GOAL)
    skipped = reduced = clipped = leaving = 0
    for part in range(parts):
        slot = _find_move(table, session_state[w.S_STATES + part] + w.MOVES, cash, net)
        move = _at(table, slot)
        if not move:
            session_state[w.S_MISSING_CASH] = cash
            return _missing(session_state, w.NEEDS_MOVE, part, slot)
        session_state[w.S_NEXT_STATES + part] = _at(table, move + w.READY)
        cash -= _at(table, move + w.SPENT)
        skipped += _at(table, move + w.SKIPPED)
        reduced += _at(table, move + w.REDUCED)
        clipped += _at(table, move + w.CLIPPED)
        leaving += _at(table, move + w.LEAVING)
    if playing:
        if cash == empty_handed and session_state[w.S_CASH] == empty_handed and skipped:
            return _stop(table, session_state, parts, w.RUIN)
        if net <= table[w.LOSING_NET]:
            return _stop(table, session_state, parts, w.STOP_LOSS)
        if leaving:
            return _stop(table, session_state, parts, w.LEFT)
        if session_state[w.S_SEVEN_OUTS] == table[w.SHOOTERS]:
            return _stop(table, session_state, parts, w.LAST_SHOOTER)
        if session_state[w.S_ROLLS] == table[w.LAST_ROLL]:
            return _stop(table, session_state, parts, table[w.LAST_STOP])
    if empty_handed - cash > w.MAX_CENTS:
        return w.OVERFLOW
    _go_to_next_states(session_state, parts)
    session_state[w.S_CASH] = cash
    session_state[w.S_OUTLAY] = max(session_state[w.S_OUTLAY], table[w.BUY_IN] - cash)
    session_state[w.S_SKIPPED] += skipped
    session_state[w.S_REDUCED] += reduced
    session_state[w.S_CLIPPED] += clipped
    session_state[w.S_PHASE] = w.ROLLING
    return _GO_ON


@helper
def _stop(table: Words, session_state: Words, parts: int, reason: int) -> int:
    """Take down what may come down, leaving the bets to roll out."""
    cash = session_state[w.S_CASH]
    for part in range(parts):
        address = session_state[w.S_STATES + part] + w.CLOSING
        link = _at(table, address)
        if not link:
            return _missing(session_state, w.NEEDS_CLOSE, part, address)
        session_state[w.S_NEXT_STATES + part] = _state(link)
        cash += _at(table, _record(link) + w.CASH)
    _go_to_next_states(session_state, parts)
    session_state[w.S_CASH], session_state[w.S_STOP], session_state[w.S_PHASE] = (
        cash,
        reason,
        w.ROLLING,
    )
    return _GO_ON


@helper
def _play(
    table: Words,
    session_state: Words,
    state_bytes: Bytes,
    key: Key,
    first: int,
    totals: Words,
    rolls: int,
    parts: int,
) -> int:
    while True:
        if session_state[w.S_PHASE] == w.STARTING:
            if session_state[w.S_FINISHED] == totals.shape[1]:
                return w.DONE
            _start_session(table, session_state, key, first + session_state[w.S_FINISHED])
            session_state[w.S_PHASE] = w.BETTING
        if session_state[w.S_PHASE] == w.BETTING:
            status = _bet(table, session_state, parts)
            if status != _GO_ON:
                return status
        if session_state[w.S_WAGERED] > _MAX_WAGERED:
            return w.OVERFLOW
        if (
            session_state[w.S_STOP]
            and session_state[w.S_CASH] == table[w.BUY_IN] + session_state[w.S_NET]
        ):
            for field in range(w.TOTALS):
                totals[field, session_state[w.S_FINISHED]] = session_state[field]
            session_state[w.S_FINISHED] += 1
            session_state[w.S_PHASE] = w.STARTING
            continue
        if session_state[w.S_NEXT_BYTE] == session_state[w.S_END_BYTE]:
            if rolls <= 0:
                return w.PAUSED
            rolls -= _draw_dice(table, session_state)
        _take_shortcuts(table, session_state, state_bytes, parts)
        if session_state[w.S_NEXT_BYTE] < session_state[w.S_END_BYTE]:
            status = _roll(table, session_state, state_bytes, parts)
            if status != _GO_ON:
                return status


@kernel
def play_sessions(
    table: Words,
    session_state: Words,
    state_bytes: Bytes,
    key: Key,
    first: int,
    totals: Words,
    rolls: int,
) -> int:
    """Go on with sessions `first` onward, a column of `totals` each, for about `rolls` rolls."""
    parts = table[w.PARTS]
    if parts == 1:  # a constant count unrolls the loops over parts
        return _play(table, session_state, state_bytes, key, first, totals, rolls, i64(1))
    if parts == 2:
        return _play(table, session_state, state_bytes, key, first, totals, rolls, i64(2))
    return _play(table, session_state, state_bytes, key, first, totals, rolls, parts)
