"""How a packed table and a session in progress lie in their arrays of 64-bit words.

The table is one growing array, and a state is its address there. A zero word means
"not worked out yet": the kernel then returns, and Python fills it in.
"""

from crapsim import _money
from crapsim._table import limits

MAX_CENTS = _money.MAX_CENTS
GOAL, RUIN, STOP_LOSS, LEFT, LAST_SHOOTER = map(int, list(limits.Stop)[:5])

# A money record: what one roll, or stopping, does to one part.
NET, CASH, WAGERED, SEVEN_OUT = range(4)

# A shortcut record: a roll and the move after it, as 8 ints in 4 words. Each is a
# quantity that the hot loop adds up and watches for passing a limit. NEED is at least
# the fall in cash at any moment of the move. CLOCK counts seven-outs, or during the
# run-out the money that leaves the layout.
GAIN, LOSS, NEED, OUTLAY, STAKES, CLOCK, DRAWDOWN, ROLLS = range(8)
# No limit is higher, and neither a roll's sum over parts nor the layout at the start
# is larger, so 32 bits cannot overflow.
MAX_LIMIT = 2**29 - 1
# Address 0 holds a record with more rolls than any limit allows; the next does nothing.
STAND_STILL = 4

# After those: the session's limits, each byte's kind of roll, and each part's first state.
PARTS, WIDTH, BUY_IN, WINNING_NET, LOSING_NET, SHOOTERS, LAST_ROLL, LAST_STOP = range(8, 16)
KIND_OF_BYTE = 16
FIRST_STATES = KIND_OF_BYTE + 256

# A ready state is two rows of links, by kind of roll; a link is `state << 32 | record`.
# The first row, WIDTH long, holds shortcuts for when cash is ample, and ends with one
# for bytes that are no roll. The second holds the rolls alone.

# A settled state: its tree of moves, and a link for stopping here.
MOVES, CLOSING = range(2)

# A move: the money for which it holds, four subtrees for other money, and what it does.
LOW_CASH, HIGH_CASH, LOW_NET, HIGH_NET, SUBTREES = range(5)
READY, SPENT, SKIPPED, REDUCED, CLIPPED, LEAVING = range(8, 14)

# A session_state is a session in progress. It starts with the fields of `Totals`.
S_NET, S_ROLLS, S_WAGERED, S_DRAWDOWN, S_OUTLAY, S_STOP, S_SKIPPED, S_REDUCED, S_CLIPPED = range(9)
TOTALS = 9
S_CASH, S_PEAK, S_SEVEN_OUTS, S_FINISHED, S_PHASE, S_NEXT_BYTE, S_END_BYTE = range(9, 16)
S_MISSING_PART, S_MISSING_ADDRESS, S_MISSING_CASH = range(16, 19)
S_STREAM, S_DICE, S_STATES, S_NEXT_STATES, STATE_SIZE = 20, 32, 64, 192, 320
DICE_WORDS = 32
MAX_ROLLS_AT_ONCE = 8 * DICE_WORDS

STARTING, BETTING, ROLLING = range(3)
DONE, PAUSED, NEEDS_ROLL, NEEDS_MOVE, NEEDS_CLOSE, OVERFLOW = range(6)
