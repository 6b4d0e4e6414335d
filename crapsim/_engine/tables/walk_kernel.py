"""Casino sessions: one kernel that walks any strategy's packed table.

It knows no bet. It adds up money, applies the stop rules, and returns to Python for
whatever the table does not hold yet. A step that returns has changed nothing.
"""

import numpy as np
from numpy.typing import NDArray

from crapsim._base.jit import helper, i64, kernel, u64
from crapsim._base.money import MAX_CENTS
from crapsim._engine.simd.draws import Sampler, halves, next_byte
from crapsim._engine.simd.generator import advance, open_stream
from crapsim._engine.simd.intrinsics import acquire, byte_at, follow
from crapsim._engine.simd.vectors import Vector, any_above, as_ints, lane, load, maximum, pack_ints
from crapsim._engine.tables import layout as w
from crapsim._strategy import statistics as s
from crapsim._table.dice.streams import Key
from crapsim._table.limits import Ends, Stop
from crapsim._table.stopping import why_stop

Words = NDArray[np.int64]
Bytes = NDArray[np.uint8]  # the session's words again, to write its dice

_GO_ON = -1
_MAX_WAGERED = 2**61

_why_stop = helper(why_stop)


@helper
def _ends(table: Words) -> Ends:
    nets = table[w.WINNING_NET], table[w.LOSING_NET]
    return Ends(*nets, table[w.SHOOTERS], table[w.LAST_ROLL], table[w.LAST_STOP])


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
def _start_session(table: Words, session: Words, key: Key, index: int) -> None:
    for field in range(w.S_FINISHED):
        session[field] = 0
    session[w.S_CASH] = table[w.BUY_IN]
    session[w.S_NEXT_BYTE] = session[w.S_END_BYTE] = 0
    stream = open_stream(key, index)
    for i in range(4):
        session[w.S_STREAM + i] = stream[i]
    for part in range(table[w.PARTS]):
        session[w.S_STATES + part] = table[w.FIRST_STATES + part]


@helper
def _draw_dice(table: Words, session: Words, dice: Bytes, sampler: Sampler | None) -> int:
    """Draw about as many bytes as the session is likely to need, and count them."""
    shooters = min(table[w.SHOOTERS] - session[w.S_SEVEN_OUTS], 32)
    likely = 0 if session[s.STOP] else min(table[w.LAST_ROLL] - session[s.ROLLS], 9 * shooters)
    words = min(likely // 8 + 4, w.DICE_WORDS)
    at = w.S_STREAM
    stream = (
        u64(session[at]),
        u64(session[at + 1]),
        u64(session[at + 2]),
        u64(session[at + 3]),
    )
    if sampler is None:
        for i in range(words):
            session[w.S_DICE + i], stream = advance(stream)
    else:
        words, point = (
            min(words - 2, w.DICE_WORDS // 2),
            session[w.S_DICE_POINT],
        )  # unfair dice cost more, so draw fewer to spare
        for i in range(8 * w.S_DICE, 8 * (w.S_DICE + words), 2):
            word, stream = advance(stream)
            low, high = halves(word)
            dice[u64(i)], point = next_byte(sampler, low, point)
            dice[u64(i + 1)], point = next_byte(sampler, high, point)
        session[w.S_DICE_POINT] = point
    for i in range(4):
        session[at + i] = stream[i]
    session[w.S_NEXT_BYTE], session[w.S_END_BYTE] = 8 * w.S_DICE, 8 * (w.S_DICE + words)
    return 8 * words


@helper
def _kind_of_roll(table: Words, session: Words, at: int) -> int:
    return _at(table, w.KIND_OF_BYTE + byte_at(session, at))


@helper
def _limits(table: Words, session: Words) -> Vector:
    """Say how far each quantity of a shortcut record may rise with no stop rule to apply."""
    net, cash, most = session[s.NET], session[w.S_CASH], w.MAX_LIMIT
    gain, loss = min(MAX_CENTS - net, most), min(MAX_CENTS + net, most)
    on_layout = table[w.BUY_IN] + net - cash
    if session[s.STOP]:
        clock, rolls = on_layout - 1, w.MAX_ROLLS_AT_ONCE
    else:
        gain = min(gain, table[w.WINNING_NET] - net - 1)
        loss = min(loss, net - table[w.LOSING_NET] - 1)
        clock = table[w.SHOOTERS] - session[w.S_SEVEN_OUTS] - 1
        rolls = min(table[w.LAST_ROLL] - session[s.ROLLS] - 1, w.MAX_ROLLS_AT_ONCE)
    # With contract bets up, play may go on above the goal. Such rolls must leave the hot loop.
    rolls *= on_layout <= most and gain >= 0
    gain = max(gain, 0)
    return pack_ints((gain, loss, min(cash, most), most, most, min(clock, most), most, rolls))


@helper
def _take_shortcuts(table: Words, session: Words, parts: int) -> None:
    """Play the bytes at hand until one needs a closer look. This is the hot loop."""
    limits, floors = _limits(table, session), as_ints(load(table, w.FLOORS))
    sums = highest = pack_ints((0, 0, 0, 0, 0, 0, 0, 0))
    # Two parts stay in registers; the others take turns between two rows of the session.
    first, second = session[w.S_STATES], session[w.S_STATES + 1]
    now, following = w.S_STATES, w.S_NEXT_STATES
    at, end = session[w.S_NEXT_BYTE], session[w.S_END_BYTE]
    expected = 0
    while at < end:
        kind = _kind_of_roll(table, session, at)
        link = other = follow(table, first, kind)
        share = _at(table, _record(link) + w.EXPECTED)
        step = as_ints(load(table, _record(link)))
        for part in range(1, parts):
            if part == 1:
                further = other = follow(table, second, kind)
            else:
                further = follow(table, _at(session, now + part), kind)
                session[u64(following + part)] = _state(further)
            step = step + as_ints(load(table, _record(further)))
            share += _at(table, _record(further) + w.EXPECTED)
        if any_above(sums + step, limits):
            break
        sums = maximum(sums + step, floors)
        highest, expected = maximum(highest, sums), expected + share
        first, second, now, following = _state(link), _state(other), following, now
        at += 1
    if at == session[w.S_NEXT_BYTE]:
        return
    for part in range(2, parts):
        session[w.S_STATES + part] = session[now + part]
    session[w.S_STATES], session[w.S_STATES + 1], session[w.S_NEXT_BYTE] = (
        first,
        second,
        at,
    )
    net, cash, peak = session[s.NET], session[w.S_CASH], session[w.S_PEAK]
    deepest = max(lane(highest, w.DRAWDOWN), peak - net + lane(highest, w.LOSS))
    session[s.DRAWDOWN] = max(session[s.DRAWDOWN], deepest)
    session[w.S_PEAK] = max(peak, net + lane(highest, w.GAIN))
    session[s.OUTLAY] = max(session[s.OUTLAY], table[w.BUY_IN] - cash + lane(highest, w.OUTLAY))
    session[s.NET], session[w.S_CASH] = (
        net + lane(sums, w.GAIN),
        cash - lane(sums, w.OUTLAY),
    )
    session[s.EXPECTED] += expected
    session[s.WAGERED] += lane(sums, w.STAKES)
    session[w.S_SEVEN_OUTS] += lane(sums, w.CLOCK)  # means nothing, and is not read, after the stop
    session[s.ROLLS] += lane(sums, w.ROLLS)


@helper
def _missing(session: Words, what: int, part: int, address: int) -> int:
    session[w.S_MISSING_PART], session[w.S_MISSING_ADDRESS] = part, address
    return what


@helper
def _plus(expected: int, share: int) -> int:
    return w.TOO_LARGE if w.TOO_LARGE in (expected, share) else expected + share


@helper
def _roll(table: Words, session: Words, parts: int) -> int:
    """Settle one roll."""
    offset = table[w.WIDTH] + _kind_of_roll(table, session, session[w.S_NEXT_BYTE])
    net = session[s.NET]
    for part in range(parts):
        address = session[w.S_STATES + part] + offset
        link = acquire(table, address)
        if not link:
            return _missing(session, w.NEEDS_ROLL, part, address)
        session[w.S_NEXT_STATES + part] = link
        net += _at(table, _record(link) + w.NET)
    if abs(net) > MAX_CENTS:
        return w.OVERFLOW
    for part in range(parts):
        link = session[w.S_NEXT_STATES + part]
        session[w.S_STATES + part], record = _state(link), _record(link)
        session[w.S_CASH] += _at(table, record + w.CASH)
        session[w.S_SEVEN_OUTS] += _at(table, record + w.SEVEN_OUT)
        session[s.EXPECTED] = _plus(session[s.EXPECTED], _at(table, record + w.EXPECTED))
        for i, row in enumerate(w.PER_ROLL):
            session[u64(row)] += _at(table, record + w.ROLL_SUMS + i)
    session[w.S_PEAK] = max(session[w.S_PEAK], net)
    session[s.DRAWDOWN] = max(session[s.DRAWDOWN], session[w.S_PEAK] - net)
    session[s.ROLLS] += 1
    session[w.S_CLOSE_LOOKS] += 1
    session[w.S_NEXT_BYTE] += 1
    session[w.S_PHASE] = w.BETTING
    return _GO_ON


@helper
def _find_move(table: Words, slot: int, cash: int, net: int) -> tuple[int, int]:
    """Return the move for this money, or zero, and the address of the word that was read."""
    scrambled = u64(cash + 3 * net) * u64(0x9E3779B97F4A7C15)
    move = acquire(table, slot)
    while move:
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
        move = acquire(table, slot)
    return move, slot


@helper
def _bet(table: Words, session: Words, parts: int) -> int:
    """Make the parts' moves, unless a stop rule holds."""
    net, cash = session[s.NET], session[w.S_CASH]
    empty_handed = table[w.BUY_IN] + net  # the cash if nothing is on the layout
    playing = not session[s.STOP]
    if playing and net >= table[w.WINNING_NET]:
        walk_away = net
        for part in range(parts):
            walk_away -= _at(table, session[w.S_STATES + part] + w.IN_CONTRACTS)
        if walk_away >= table[w.WINNING_NET]:
            return _stop(table, session, parts, Stop.GOAL)
    skipped = leaving = 0
    for part in range(parts):
        move, slot = _find_move(table, session[w.S_STATES + part] + w.MOVES, cash, net)
        if not move:
            session[w.S_MISSING_CASH] = cash
            return _missing(session, w.NEEDS_MOVE, part, slot)
        session[w.S_NEXT_STATES + part] = move
        cash -= _at(table, move + w.SPENT)
        skipped += _at(table, move + w.SKIPPED)
        leaving += _at(table, move + w.LEAVING)
    if playing:
        broke = cash == empty_handed and session[w.S_CASH] == empty_handed and skipped > 0
        stop = _why_stop(
            _ends(table), net, broke, leaving > 0, session[w.S_SEVEN_OUTS], session[s.ROLLS]
        )
        if stop:
            return _stop(table, session, parts, stop)
    if empty_handed - cash > MAX_CENTS:
        return w.OVERFLOW
    for part in range(parts):
        move = session[w.S_NEXT_STATES + part]
        session[w.S_STATES + part] = _at(table, move + w.READY)
        session[s.EXPECTED] = _plus(session[s.EXPECTED], _at(table, move + w.MOVE_EXPECTED))
        for i, row in enumerate(w.PER_TURN):
            session[u64(row)] += _at(table, move + w.MOVE_SUMS + i)
    session[w.S_CASH] = cash
    session[s.OUTLAY] = max(session[s.OUTLAY], table[w.BUY_IN] - cash)
    session[w.S_PHASE] = w.ROLLING
    return _GO_ON


@helper
def _stop(table: Words, session: Words, parts: int, reason: int) -> int:
    """Take down what may come down, leaving the bets to roll out."""
    closing = w.CLOSING_AT_GOAL if reason == Stop.GOAL else w.CLOSING
    cash, expected = session[w.S_CASH], session[s.EXPECTED]
    for part in range(parts):
        address = session[w.S_STATES + part] + closing
        link = acquire(table, address)
        if not link:
            return _missing(session, w.NEEDS_CLOSE, part, address)
        session[w.S_NEXT_STATES + part] = _state(link)
        cash += _at(table, _record(link) + w.CASH)
        expected = _plus(expected, _at(table, _record(link) + w.EXPECTED))
    for part in range(parts):
        session[w.S_STATES + part] = session[w.S_NEXT_STATES + part]
    session[s.EXPECTED] = expected
    session[w.S_CASH], session[s.STOP], session[w.S_PHASE] = (
        cash,
        reason,
        w.ROLLING,
    )
    return _GO_ON


@helper
def _play(
    table: Words,
    session: Words,
    dice: Bytes,
    sampler: Sampler | None,
    key: Key,
    first: int,
    columns: Words,
    totals: Words,
    rolls: int,
    parts: int,
) -> int:
    while True:
        if session[w.S_PHASE] == w.STARTING:
            if session[w.S_FINISHED] == len(columns):
                return w.DONE
            _start_session(table, session, key, first + columns[session[w.S_FINISHED]])
            session[w.S_PHASE] = w.BETTING
        if session[w.S_PHASE] == w.BETTING and abs(session[s.EXPECTED]) <= s.MAX_EXPECTED:
            status = _bet(table, session, parts)
            if status != _GO_ON:
                return status
        if session[s.WAGERED] > _MAX_WAGERED:
            return w.OVERFLOW
        too_large = abs(session[s.EXPECTED]) > s.MAX_EXPECTED
        nothing_up = session[w.S_CASH] == table[w.BUY_IN] + session[s.NET]
        if too_large or (session[s.STOP] and nothing_up):
            session[s.STOP] *= not too_large
            for field in range(s.TOTALS):
                totals[field, columns[session[w.S_FINISHED]]] = session[field]
            session[w.S_FINISHED] += 1
            session[w.S_PLAYED] += session[s.ROLLS]
            session[w.S_PHASE] = w.STARTING
            continue
        if session[w.S_NEXT_BYTE] == session[w.S_END_BYTE]:
            if rolls <= 0:
                return w.PAUSED
            rolls -= _draw_dice(table, session, dice, sampler)
        _take_shortcuts(table, session, parts)
        if session[w.S_NEXT_BYTE] < session[w.S_END_BYTE]:
            status = _roll(table, session, parts)
            if status != _GO_ON:
                return status


@kernel
def play_sessions(
    table: Words,
    session: Words,
    dice: Bytes,
    sampler: Sampler | None,
    key: Key,
    first: int,
    columns: Words,
    totals: Words,
    rolls: int,
) -> int:
    """Go on with the sessions `first + columns`, for about `rolls` rolls.

    A session whose expected net is too large for a word is left with a stop of zero.
    """
    parts = table[w.PARTS]
    if parts == 1:  # a constant count unrolls the loops over parts
        return _play(table, session, dice, sampler, key, first, columns, totals, rolls, i64(1))
    if parts == 2:
        return _play(table, session, dice, sampler, key, first, columns, totals, rolls, i64(2))
    return _play(table, session, dice, sampler, key, first, columns, totals, rolls, parts)
